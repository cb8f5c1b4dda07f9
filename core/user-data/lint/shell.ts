// Follows a shell script for the lint, in the order that it would run, and adds each command and each file write to
// `boot`, the lint's model of what the user data does. Nothing is run. A context's `flow` holds the conditions and
// loops around a command, and `within` copies a context with those changed. A command's `guard` is the text of the
// condition that it runs under, and is unset if it is certain to run. `sinks` are the files that its output goes to.
// UNKNOWN_TEXT stands for text that only the instance knows.
import { type Command, forEachChild, type Pipeline, type SyntaxNode } from 'unbash';
import { type Boot, locator, type SourceText, type Stage, sourceAt, sourceOn, UNKNOWN_TEXT } from './boot.ts';
import { lintWarning } from './finding.ts';
import { countsTries, forget, isPlainAction, PASSES_INPUT, waitsForSuccess } from './shell-idioms.ts';
import { copyDestination, outputOf, redirectTargets, teeTargets } from './shell-output.ts';
import { parseShell } from './shell-parse.ts';
import { positionOf } from './shell-position.ts';
import { redirected, remember, type Shell, type ShellContext, within, write } from './shell-state.ts';
import { checkSyntax, optionIn } from './shell-syntax.ts';
import { assignedValue, baseName, hereDocValue, operandsOf, unwrap, wordValue } from './shell-words.ts';

const SHELL = /^(?:ba|da|a)?sh$/;
/** How far functions and scripts that call one another are followed. */
const MAX_CALL_DEPTH = 8;
/** How much nested code may be parsed, beyond the script's own length. */
const MIN_ALLOWANCE_CHARS = 65_536;

export function isShellScript(text: string): boolean {
  const interpreter = /^(?:#cloud-boothook)?\s*#! *(?:\S*\/env +(?:-\S+ +)?)?(\S+)/.exec(text)?.[1];
  return interpreter === undefined || SHELL.test(baseName(interpreter));
}

function shebangStopsOnError(text: string): boolean | undefined {
  return optionIn(/^#!.*/.exec(text)?.[0] ?? '', 'e', 'errexit');
}

/**
 * Whether this function or file has yet to be followed in these circumstances. It also marks it as followed. `detached`
 * means in the background, and `timed` under `timeout`.
 */
function isFirstTime(name: string, { flow, depth, shell, sinks }: ShellContext): boolean {
  const key = JSON.stringify([name, flow.detached, flow.timed, !flow.guard, flow.loop?.bounded, sinks.length > 0]);
  return depth < MAX_CALL_DEPTH && !shell.followed.has(key) && Boolean(shell.followed.add(key));
}

/** Follows a function or another script. A `return`, or another script's `exit`, does not end the caller. */
function enter(node: SyntaxNode, context: ShellContext): void {
  const { earlyExit } = context.shell;
  walk(node, context);
  if (context.shell.earlyExit !== 'exit' || node.type === 'Script') context.shell.earlyExit = earlyExit;
}

/** Parses and follows nested code, such as the argument of `eval` or `sh -c`. */
function run(source: SourceText, context: ShellContext): void {
  context.shell.allowance -= source.text.length + 1;
  if (context.depth >= MAX_CALL_DEPTH || context.shell.allowance < 0) return;
  const text = source.text.replaceAll(UNKNOWN_TEXT, () => '${UNKNOWN}');
  const script = parseShell(text);
  if (!script) return;
  const { stopsOnError } = context.shell;
  context.shell.stopsOnError = shebangStopsOnError(text) ?? stopsOnError;
  enter(script, { ...context, text, lineAt: locator({ ...source, text }), depth: context.depth + 1 });
  context.shell.stopsOnError = stopsOnError;
}

function callFunction(name: string, context: ShellContext): void {
  const known = context.shell.functions.get(name);
  if (!known || !isFirstTime(name, context)) return;
  known.called = true;
  enter(known.body, { ...context, text: known.home.text, lineAt: known.home.lineAt, depth: context.depth + 1 });
}

/** Follows the code that a command runs: a string, its input, or a script that the user data wrote. */
function followCode(
  [path = '', ...args]: string[],
  input: SourceText | undefined,
  line: number,
  context: ShellContext,
): void {
  const name = baseName(path);
  const isShell = SHELL.test(name) || ['su', 'source', '.'].includes(name);
  const inline = isShell ? args.find((_, index) => /^-[a-z]*c$/.test(args[index - 1] ?? '')) : undefined;
  const code = name === 'eval' ? args.join(' ') : inline;
  if (code !== undefined) run(sourceAt(code, line), context);
  else if (name === 'trap') run(sourceAt(args[0] ?? '', line), within(context, { guard: 'trap', isFollowed: false }));
  else if (isShell && input) run(input, context);
  else {
    const file = isShell ? operandsOf(args)[0] : path;
    if (!file?.startsWith('/') || file.includes(UNKNOWN_TEXT) || !isFirstTime(file, context)) return;
    const scripts = context.shell.files.get(file)?.filter(({ text }) => isShellScript(text));
    for (const script of scripts ?? []) run(script, context);
  }
}

function inputOf({ redirects }: Command, { shell, lineAt }: ShellContext): SourceText | undefined {
  const input = redirects.findLast(({ type }) => type !== 'Redirect');
  if (input?.type === 'HereDoc') return sourceAt(hereDocValue(input, shell.variables), lineAt(input.body.pos));
  return input?.target && sourceAt(wordValue(input.target, shell.variables), lineAt(input.pos));
}

function wordsOf({ name, args }: Command, { shell }: ShellContext): string[] {
  return [name ?? [], args].flat().map((word) => wordValue(word, shell.variables));
}

function nameOf(node: SyntaxNode, context: ShellContext): string {
  return node.type === 'Command' ? baseName(unwrap(wordsOf(node, context), () => false).words[0] ?? '') : '';
}

function walkCommand(command: Command, outer: ShellContext): void {
  const { boot, variables, functions } = outer.shell;
  forEachChild(command, (child) => walk(child, { ...outer, sinks: [] }));
  const line = outer.lineAt(command.pos);
  const written = wordsOf(command, outer);
  // Strip wrappers such as sudo, and the script's own functions that run their arguments, as a retry does.
  const { words, timed, detached } = unwrap(written, (name) => functions.get(name)?.wraps ?? false);
  const [path = '', ...args] = words;
  const name = baseName(path);
  const input = inputOf(command, outer);
  const { flow } = outer;
  const hasInput = flow.hasInput || input !== undefined;
  const flowing = within(outer, { timed: flow.timed || timed, detached: flow.detached || detached, hasInput });
  // A tee that reads a pipe was opened with its pipeline.
  const targets = [...(input ? teeTargets(words) : []), ...redirectTargets(command.redirects, variables)];
  const context = redirected(flowing, targets, line);

  if (written[0] !== path) callFunction(written[0] ?? '', context);
  if (functions.has(path)) {
    callFunction(path, context);
    return;
  }
  const { stopsOnError } = outer.shell;
  if (name) boot.calls.push({ ...context.flow, name, args, line, stopsOnError });
  if (name === 'set') outer.shell.stopsOnError = optionIn(words.join(' '), 'e', 'errexit') ?? stopsOnError;
  const printed = outputOf(name, args);
  // Any other command, such as envsubst or sed, makes something else of its input.
  const output =
    (PASSES_INPUT.test(name) && input) ||
    (outer.text.slice(command.pos, command.end).includes('\n') ? sourceAt : sourceOn)(printed, line);
  for (const sink of context.sinks) write(sink, output, false, context);
  const destination = copyDestination(name, args);
  if (destination) write(destination, sourceOn(UNKNOWN_TEXT, line), false, context);
  followCode(words, input, line, context);
  // Commands such as `read` and `source` may give variables values that only the instance knows.
  forget(name, args, variables);
  // After an `exit` or `return`, the rest of the script may not run. A conditional `exit 1` is only error handling, so
  // the rest still counts as certain.
  if (name === 'return' || (name === 'exit' && (!flow.guard || (args[0] ?? '0') === '0')))
    outer.shell.earlyExit ??= name;
}

function walkPipeline(pipeline: Pipeline, outer: ShellContext): void {
  const { commands, pos } = pipeline;
  const tees = commands.flatMap((command) =>
    command.type === 'Command' ? teeTargets(unwrap(wordsOf(command, outer), () => false).words) : [],
  );
  const last = commands.at(-1);
  const ends = last?.type === 'Command' ? redirectTargets(last.redirects, outer.shell.variables) : [];
  const context = redirected(outer, [...tees, ...ends], outer.lineAt(pos));
  const lastFilter = commands.findLastIndex((command) => !PASSES_INPUT.test(nameOf(command, outer)));
  for (const [index, command] of commands.entries()) {
    const piped = within(context, { hasInput: index > 0 || context.flow.hasInput });
    walkChild(pipeline, command, index < lastFilter ? { ...piped, sinks: [] } : piped);
  }
}

function walkChild(parent: SyntaxNode, child: SyntaxNode, context: ShellContext): void {
  walk(child, within(context, positionOf(parent, child)));
}

function walk(node: SyntaxNode, outer: ShellContext): void {
  const context = outer.shell.earlyExit && !outer.flow.guard ? within(outer, { guard: outer.shell.earlyExit }) : outer;
  const { flow, shell } = context;
  const text = (): string => context.text.slice(node.pos, node.end);
  const children = (inner: ShellContext): void => forEachChild(node, (child) => walkChild(node, child, inner));
  const guarded = (): ShellContext => within(context, { guard: flow.guard ?? text() });
  const looping = (bounded: boolean): ShellContext =>
    within(context, {
      loop:
        flow.loop?.bounded === false
          ? flow.loop
          : { line: context.lineAt(node.pos), bounded, guarded: flow.guard !== undefined },
    });

  if (node.type === 'Command') walkCommand(node, context);
  else if (node.type === 'Pipeline') walkPipeline(node, context);
  else if (node.type === 'Statement' && node.background) children(within(context, { detached: true }));
  else if (node.type === 'If' || node.type === 'Case') children(guarded());
  else if (node.type === 'While') {
    const waiting = waitsForSuccess(text()) ? looping(countsTries(text())) : context;
    walkChild(node, node.clause, waiting);
    walk(
      node.body,
      /^while +(?:true|:)[\s;]/.test(text()) ? waiting : within(waiting, { guard: flow.guard ?? text() }),
    );
  } else if (node.type === 'For') {
    shell.variables.delete(node.name.value);
    const mayBeEmpty = node.wordlist?.every((word) => /[$`*]/.test(word.text)) ?? true;
    children(mayBeEmpty ? within(looping(true), { guard: flow.guard ?? text() }) : looping(true));
  } else if (node.type === 'ArithmeticFor') children(looping(node.test !== undefined));
  else if (node.type === 'AndOr') {
    const later = guarded();
    // In `mkdir a && cd a && test -f b && run`, only the commands after the first real test are conditional.
    const firstTest = node.commands.findIndex(
      ({ pos, end }, index) => node.operators[index] !== '&&' || !isPlainAction(context.text.slice(pos, end)),
    );
    for (const [index, command] of node.commands.entries())
      walkChild(node, command, index <= firstTest ? context : later);
  } else if (node.type === 'Redirected') {
    walk(node.command, redirected(context, redirectTargets(node.redirects, shell.variables), context.lineAt(node.pos)));
  } else if (node.type === 'Function') {
    const wraps = /(?:^|[;&|!]|\b(?:until|if|do|while))[ \t]*"?\$\{?@/m.test(text());
    shell.functions.set(node.name.value, { body: node.body, home: context, wraps, called: false });
  } else {
    children(context);
    if (node.type !== 'Assignment') return;
    const isCertain = flow.guard === undefined && !flow.loop;
    shell.variables.set(node.name, isCertain ? assignedValue(node, shell.variables) : UNKNOWN_TEXT);
  }
}

export function readShell(original: SourceText, boot: Boot, stage: Stage): void {
  const source = { ...original, text: original.text.replace(/\r(?=\n|$)/g, '') };
  const script = parseShell(source.text);
  if (!script) {
    const message = 'This script is nested too deeply, so it was not checked. Flatten it.';
    boot.findings.push(lintWarning('shell-syntax', source.lineOf(0), message));
    boot.unread.push(source.text);
    return;
  }
  checkSyntax(script, source, boot);
  // What follows a syntax error is a guess, so the script also counts as code that could not be followed.
  if (script.errors?.length) boot.unread.push(source.text);

  const shell: Shell = {
    boot,
    variables: new Map(),
    functions: new Map(),
    followed: new Set(),
    allowance: source.text.length + MIN_ALLOWANCE_CHARS,
    stopsOnError: shebangStopsOnError(source.text) ?? false,
    files: new Map(),
  };
  for (const file of boot.writes.filter(({ stage }) => stage === 'write_files'))
    remember(file.path, file.source, shell);
  const flow = { stage, detached: false, timed: false };
  const context = { flow, sinks: [], depth: 0, text: source.text, lineAt: locator(source), shell };
  walk(script, context);
  // A function with no visible call may still be reached, but nothing says that the script waits for it.
  for (const [name, { called }] of [...shell.functions]) {
    if (!called) callFunction(name, within(context, { detached: true, guard: name }));
  }
}
