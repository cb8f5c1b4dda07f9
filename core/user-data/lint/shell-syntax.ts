// The lint rules that need only a shell script's parse tree: shell-syntax, slash-comment and unresolved-placeholder.
// They add their findings to `boot`, the lint's model of the user data.
import { type Command, forEachChild, type HereDoc, type ParsedScript, type SyntaxNode } from 'unbash';
import { type Boot, locator, type SourceText, sourceAt, withoutComments } from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';
import { bareWords, checkCommandText, checkExpansion, checkFileContent } from './placeholders.ts';

const COMMENT_START = /^(?:\/\/+(?![\w.-]+\/)|\/\*+$)/;
/** For these, `//` is an ordinary argument. */
const TAKES_SLASHES = /^(?:echo|printf|e?grep|sed|awk|tr|cut|expr|jq|yq|xmllint|bazel|test|\[)$/;
/** What lies within these runs whenever they do, and in the same shell. */
const PLAIN = new Set<SyntaxNode['type']>(['Script', 'Statement', 'Command', 'Assignment', 'Word', 'DoubleQuoted']);
const CONDITIONAL = new Set<SyntaxNode['type']>(['If', 'Case', 'While', 'Function']);

function slashComment(command: Command, line: number, stopsOnError: boolean): LintFinding | undefined {
  const fix = 'Start a comment with "#".';
  if (COMMENT_START.test(command.name?.text ?? '')) {
    const message = 'The shell has no such comments: it runs this line as a command, which fails';
    return stopsOnError
      ? lintError('slash-comment', line, `${message}, and "set -e" then ends the script. ${fix}`)
      : lintWarning('slash-comment', line, `${message}. ${fix}`);
  }
  const slashes = command.args.slice(0, -1).find(({ text }) => text === '//');
  if (!slashes) return undefined;
  const followsRedirect = command.redirects.some(({ pos }) => pos < slashes.pos);
  if (TAKES_SLASHES.test(command.name?.value ?? '') && !followsRedirect) return undefined;
  return lintWarning('slash-comment', line, `The shell passes "//" and the words after it to the command. ${fix}`);
}

/** Finds typing mistakes that the shell parses without an error, but as something else than was meant. */
function mistyped({ name, args }: Command, line: number): LintFinding | undefined {
  const say = (message: string): LintFinding => lintWarning('shell-syntax', line, message);
  const words = [name ?? [], args].flat().map(({ text }) => text);
  if (/^[A-Za-z_]\w*$/.test(words[0] ?? '') && words[1] === '=' && !TAKES_SLASHES.test(words[0] ?? ''))
    return say(`With spaces around "=", the shell runs ${words[0]} as a command. Take them out.`);
  if (words.some((word) => /^(?:\w+=)?[\u2018\u201C]|^[\u2013\u2014]-?[a-z]|^[^"']*\u00A0/.test(word)))
    return say('This has a typographic quote, dash or space, which is plain text to the shell. Type it again.');
  return undefined;
}

function unclosedHereDoc({ closing, delimiter, body }: HereDoc, line: number): LintFinding | undefined {
  if (closing || !delimiter) return undefined;
  const message =
    `This here-document never ends, so the rest of the script becomes its text and does not run. ` +
    `Put ${delimiter.value} on a line of its own, with no space before or after it.`;
  // The shell takes the end of the script for the end of the text, which may be all that was meant.
  const lines = body.text.trimEnd().split('\n');
  const swallows = lines.slice(0, -1).some((text) => text.trim() === delimiter.value);
  return (swallows ? lintError : lintWarning)('shell-syntax', line, message);
}

function isFinal({ name, args }: Command): boolean {
  return name?.value === 'exit' || (name?.value === 'exec' && args.length > 0);
}

/** The shell reads no further than an `exit` or `exec` at the top level, and scripts keep data behind it. */
function endOf(script: ParsedScript): number {
  const exit = script.commands.find(({ command }) => command.type === 'Command' && isFinal(command));
  return exit?.end ?? Number.POSITIVE_INFINITY;
}

/** Whether `set` or a shebang turns an option on. Undefined where it does not name it. */
export function optionIn(line: string, letter: string, name: string): boolean | undefined {
  const sign = new RegExp(` ([-+])[a-zA-Z]*(?:${letter}|o ${name})`).exec(line)?.[1];
  return sign === undefined ? undefined : sign === '-';
}

export function checkSyntax(script: ParsedScript, source: SourceText, boot: Boot): void {
  const lineAt = locator(source);
  const end = endOf(script);
  const code = withoutComments(source.text);
  const names = bareWords(source.text.replace(/^[ \t]*#.*/gm, ''));
  const importsVariables = /(?:^|[;&|({ \t])(?:source|eval|\.)[ \t]|\bexport "?[$`]|\bdeclare /m.test(code);
  const isSet = (name: string): boolean => importsVariables || names.has(name);
  const shebang = /^#!.*/.exec(source.text)?.[0] ?? '';
  let stopsOnError = optionIn(shebang, 'e', 'errexit') ?? false;
  let stopsOnUnset = optionIn(shebang, 'u', 'nounset') ?? false;

  function add(finding?: LintFinding): void {
    if (finding) boot.findings.push(finding);
  }

  function checkCommand(command: Command, isTopLevel: boolean): void {
    const line = lineAt(command.pos);
    const words = [command.name ?? [], command.args].flat().map(({ text }) => text);
    if (words[0] === 'set') {
      // One that may not run, or runs in a subshell, turns nothing on for certain.
      const after = (before: boolean, given = before): boolean => given && (isTopLevel || before);
      stopsOnError = after(stopsOnError, optionIn(words.join(' '), 'e', 'errexit'));
      stopsOnUnset = after(stopsOnUnset, optionIn(words.join(' '), 'u', 'nounset'));
    }
    add(mistyped(command, line));
    add(slashComment(command, line, isTopLevel && stopsOnError));
    checkCommandText(sourceAt(source.text.slice(command.pos, command.end), line), boot);
  }

  // `isTopLevel` is true outside any block, pipeline or subshell. `alwaysRuns` is true outside any condition, loop or
  // function.
  function visit(node: SyntaxNode, isTopLevel: boolean, alwaysRuns: boolean): void {
    if (node.pos > end) return;
    if (node.type === 'Script') {
      // Inside escaped backticks, positions count in another text.
      if (node.source !== undefined) return;
      // Later errors follow from the first.
      const [first] = node.errors ?? [];
      if (first && first.pos <= end) {
        const message = `The shell cannot parse this (${first.message}), so the script stops here. Correct the syntax.`;
        add(lintError('shell-syntax', lineAt(Math.min(first.pos, source.text.trimEnd().length)), message));
      }
    } else if (node.type === 'Command') checkCommand(node, isTopLevel);
    else if (node.type === 'ParameterExpansion') {
      const namesCluster = /ECS_CLUSTER=["']?$/.test(source.text.slice(Math.max(0, node.pos - 13), node.pos));
      const finding = checkExpansion(node, lineAt(node.pos), isSet, isTopLevel && (stopsOnUnset || namesCluster));
      add(finding && !alwaysRuns ? { ...finding, severity: 'warning' } : finding);
    } else if (node.type === 'SimpleExpansion' && source.text.startsWith('$${', node.pos)) {
      const message = 'Outside a template the shell reads "$${" as its process ID and a brace. Write one "$", or';
      add(lintWarning('unresolved-placeholder', lineAt(node.pos), `${message} name the file under "template".`));
    } else if (node.type === 'HereDoc') {
      add(unclosedHereDoc(node, lineAt(node.pos)));
      checkFileContent(sourceAt(withoutComments(node.body.text), lineAt(node.body.pos)), boot);
    }
    const mayBeSkipped = (child: SyntaxNode): boolean =>
      node.type === 'AndOr' ? child !== node.commands[0] : CONDITIONAL.has(node.type);
    forEachChild(node, (child) => visit(child, isTopLevel && PLAIN.has(node.type), alwaysRuns && !mayBeSkipped(child)));
  }
  visit(script, true, true);
}
