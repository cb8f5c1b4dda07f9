// The model that the user data lint works on. A `Boot` lists the commands that user data runs and the files that it
// writes, whatever its format. A reader for each format fills it in, without running anything, and the lint rules then
// check it.
import type { LintFinding } from './finding.ts';

/** Stands for text that is known only on the instance, such as a command's output. */
export const UNKNOWN_TEXT = '\0';

/** In cloud-init's order. `early` is bootcmd and boothooks, which run at every boot before systemd's basic target. */
export const STAGES = ['early', 'write_files', 'per-boot', 'script', 'runcmd'] as const;
export type Stage = (typeof STAGES)[number];

export interface SourceText {
  text: string;
  /** Takes the index of a line of `text`, counted from 0, and gives its line number in the whole user data. */
  lineOf(index: number): number;
}

/** The circumstances in which a command runs. */
export interface Flow {
  stage: Stage;
  /** True if the command runs in the background, so that the script does not wait for it. */
  detached: boolean;
  /** True if the command runs under `timeout`. */
  timed: boolean;
  /**
   * The text of the outermost `if`, `case`, `&&`, `||` or early `exit` that decides whether the command runs. Unset if
   * it is certain to run.
   */
  guard?: string;
  /** True if a pipe, a here-document or a here-string supplies its standard input. */
  hasInput?: boolean;
  /**
   * The loop around the command. It is `bounded` if it ends by itself, and `guarded` if it runs only under a condition.
   */
  loop?: { line: number; bounded: boolean; guarded: boolean };
  /** More of its script runs after it. */
  isFollowed?: boolean;
  /** The script looks at its exit status, as `if` and `||` do, so a failure does not end the script. */
  isTested?: boolean;
}

export interface CommandCall extends Flow {
  /** Without its folder, and without wrappers such as sudo. */
  name: string;
  args: string[];
  line: number;
  /** `set -e` is in force. */
  stopsOnError: boolean;
}

/** Text that the user data writes to a file. */
export interface Write {
  path: string;
  source: SourceText;
  /** True if the write empties the file first, as `>` does. */
  replaces: boolean;
  /** True if the write happens only under a condition. */
  conditional: boolean;
  stage: Stage;
}

export interface ClusterSetting {
  value: string;
  line: number;
  conditional?: boolean;
}

export interface Boot {
  calls: CommandCall[];
  writes: Write[];
  /** The ECS cluster settings of Windows and Bottlerocket, which have no ecs.config. */
  clusters: ClusterSetting[];
  /**
   * Code that no reader could follow, such as a Python script. UNKNOWN_TEXT stands for code that is fetched at boot.
   */
  unread: string[];
  platform: 'linux' | 'windows' | 'bottlerocket';
  /** How many scripts cloud-init runs at the end of the boot. Each runcmd is one. */
  scripts: number;
  /** True if cloud-init is set to run the scripts again at every boot. */
  repeats: boolean;
  /**
   * For each cloud-config list, such as `runcmd`, the calls, writes and findings that came from it. If a later MIME
   * part replaces that list, they are removed again.
   */
  lists: Map<string, object[]>;
  findings: LintFinding[];
}

export function emptyBoot(): Boot {
  return {
    calls: [],
    writes: [],
    clusters: [],
    unread: [],
    platform: 'linux',
    scripts: 0,
    repeats: false,
    lists: new Map(),
    findings: [],
  };
}

/** Text that begins at `firstLine` of the user data, and keeps its line breaks. */
export function sourceAt(text: string, firstLine: number): SourceText {
  return { text, lineOf: (index) => firstLine + index };
}

/** Text whose lines cannot be told apart in the user data, because it was encoded or put together. */
export function sourceOn(text: string, line: number): SourceText {
  return { text, lineOf: () => line };
}

export function linesOf({ text, lineOf }: SourceText): { text: string; line: number }[] {
  return text.split('\n').map((line, index) => ({ text: line, line: lineOf(index) }));
}

/** Returns a function that gives the user data's line number for an offset in the source, by binary search. */
export function locator({ text, lineOf }: SourceText): (offset: number) => number {
  const breaks = Array.from(text.matchAll(/\n/g), (match) => match.index);
  return (offset) => {
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return lineOf(low);
  };
}

export function withoutComments(text: string): string {
  return text.replace(/(^|[ \t])#.*/gm, '$1');
}
