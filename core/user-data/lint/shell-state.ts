// The state that the lint keeps while it follows a shell script from top to bottom, without running it.
import type { SyntaxNode } from 'unbash';
import { type Boot, type Flow, type SourceText, sourceOn } from './boot.ts';
import type { OutputFile } from './shell-output.ts';
import type { Variables } from './shell-words.ts';

const MAX_SINKS = 4;

/** What applies to the code being followed at present. `shell` is shared by the whole script. */
export interface ShellContext {
  /** The conditions (`guard`) and loops around the code, and the `stage` of cloud-init in which it runs. */
  flow: Flow;
  /** The files that standard output goes to. */
  sinks: string[];
  /** How many function calls and nested scripts deep the code is. */
  depth: number;
  text: string;
  lineAt(offset: number): number;
  shell: Shell;
}

export interface Shell {
  /** The lint's model of the user data, to which commands and file writes are added. */
  boot: Boot;
  variables: Variables;
  /**
   * By name. `home` is where the function was defined, and `wraps` is true if it runs its arguments, as a retry does.
   */
  functions: Map<string, { body: SyntaxNode; home: ShellContext; wraps: boolean; called: boolean }>;
  /**
   * The functions and files that have been followed, each with its circumstances, such as in the background or under a
   * condition. Following each such pair only once keeps the work linear.
   */
  followed: Set<string>;
  /** How many more characters of code in strings and files may be parsed. */
  allowance: number;
  /** The `exit` or `return` that may have ended the code being followed. */
  earlyExit?: string;
  /** `set -e` is in force. */
  stopsOnError: boolean;
  /** What was written to each path. */
  files: Map<string, SourceText[]>;
}

export const within = (context: ShellContext, change: Partial<Flow>): ShellContext => ({
  ...context,
  flow: { ...context.flow, ...change },
});

export function remember(path: string, source: SourceText, { files }: Shell): void {
  if (!files.has(path)) files.set(path, []);
  files.get(path)?.push(source);
}

export function write(path: string, source: SourceText, replaces: boolean, { shell, flow }: ShellContext): void {
  if (path.startsWith('/dev/')) return;
  remember(path, source, shell);
  shell.boot.writes.push({ path, source, replaces, conditional: flow.guard !== undefined, stage: flow.stage });
}

/** Opens the files that a command's output is redirected to, and returns a context whose output goes there. */
export function redirected(context: ShellContext, targets: OutputFile[], line: number): ShellContext {
  if (targets.length === 0) return context;
  for (const { path, replaces } of targets) write(path, sourceOn('', line), replaces, context);
  return { ...context, sinks: targets.slice(0, MAX_SINKS).map(({ path }) => path) };
}
