// The rules that need only a script's parse tree: shell-syntax, slash-comment and the shell's placeholders.
import { type Command, forEachChild, type HereDoc, type ParsedScript, type SyntaxNode } from 'unbash';
import { type Boot, locator, type Source, sourceAt, withoutComments } from './boot.ts';
import { error, type Finding, warning } from './finding.ts';
import { bareWords, checkCommandText, checkExpansion, checkFileContent } from './placeholders.ts';

const COMMENT_START = /^(?:\/\/+(?![\w.-]+\/)|\/\*+$)/;
/** For these, `//` is an ordinary argument. */
const TAKES_SLASHES = /^(?:echo|printf|e?grep|sed|awk|tr|cut|expr|jq|yq|xmllint|bazel|test|\[)$/;
/** What lies within these runs whenever they do, and in the same shell. */
const PLAIN = new Set<SyntaxNode['type']>(['Script', 'Statement', 'Command', 'Assignment', 'Word', 'DoubleQuoted']);

function slashComment(command: Command, line: number, stopsOnError: boolean): Finding | undefined {
  const fix = 'Start a comment with "#".';
  if (COMMENT_START.test(command.name?.text ?? '')) {
    const message = 'The shell has no such comments: it runs this line as a command, which fails';
    return stopsOnError
      ? error('slash-comment', line, `${message}, and "set -e" then ends the script. ${fix}`)
      : warning('slash-comment', line, `${message}. ${fix}`);
  }
  const slashes = command.args.slice(0, -1).find(({ text }) => text === '//');
  if (!slashes) return undefined;
  const followsRedirect = command.redirects.some(({ pos }) => pos < slashes.pos);
  if (TAKES_SLASHES.test(command.name?.value ?? '') && !followsRedirect) return undefined;
  return warning('slash-comment', line, `The shell passes "//" and the words after it to the command. ${fix}`);
}

function unclosedHereDoc({ closing, delimiter, body }: HereDoc, line: number): Finding | undefined {
  if (closing || !delimiter) return undefined;
  const message =
    `This here-document never ends, so the rest of the script becomes its text and does not run. ` +
    `Put ${delimiter.value} on a line of its own, with no space before or after it.`;
  const losesNothing = body.text.trimEnd().split('\n').at(-1)?.trim() === delimiter.value;
  return (losesNothing ? warning : error)('shell-syntax', line, message);
}

/** The shell reads no further than an `exit` at the top level, and scripts keep data behind it. */
function endOf(script: ParsedScript): number {
  const exit = script.commands.find(({ command }) => command.type === 'Command' && command.name?.value === 'exit');
  return exit?.end ?? Number.POSITIVE_INFINITY;
}

/** Whether `set` or a shebang turns an option on. Undefined where it does not name it. */
function optionIn(line: string, letter: string, name: string): boolean | undefined {
  const sign = new RegExp(` ([-+])[a-zA-Z]*(?:${letter}|o ${name})`).exec(line)?.[1];
  return sign === undefined ? undefined : sign === '-';
}

export function checkSyntax(script: ParsedScript, source: Source, boot: Boot): void {
  const lineAt = locator(source);
  const end = endOf(script);
  const code = withoutComments(source.text);
  const names = bareWords(code);
  const importsVariables = /(?:^|[;&|({ \t])(?:source|eval|\.) |\bexport \$\(|\bdeclare /m.test(code);
  const isSet = (name: string): boolean => importsVariables || names.has(name);
  const shebang = /^#!.*/.exec(source.text)?.[0] ?? '';
  let stopsOnError = optionIn(shebang, 'e', 'errexit') ?? false;
  let stopsOnUnset = optionIn(shebang, 'u', 'nounset') ?? false;

  function add(finding?: Finding): void {
    if (finding) boot.findings.push(finding);
  }

  function checkCommand(command: Command, isPlain: boolean): void {
    const line = lineAt(command.pos);
    const words = [command.name ?? [], command.args].flat().map(({ text }) => text);
    if (words[0] === 'set') {
      // One that may not run, or runs in a subshell, turns nothing on for certain.
      const after = (before: boolean, given = before): boolean => given && (isPlain || before);
      stopsOnError = after(stopsOnError, optionIn(words.join(' '), 'e', 'errexit'));
      stopsOnUnset = after(stopsOnUnset, optionIn(words.join(' '), 'u', 'nounset'));
    }
    add(slashComment(command, line, isPlain && stopsOnError));
    checkCommandText(sourceAt(source.text.slice(command.pos, command.end), line), boot);
  }

  function visit(node: SyntaxNode, isPlain: boolean): void {
    if (node.pos > end) return;
    if (node.type === 'Script') {
      // Inside escaped backticks, positions count in another text.
      if (node.source !== undefined) return;
      // Later errors follow from the first.
      const [first] = node.errors ?? [];
      if (first && first.pos <= end) {
        const message = `The shell cannot parse this (${first.message}), so the script stops here. Correct the syntax.`;
        add(error('shell-syntax', lineAt(Math.min(first.pos, source.text.trimEnd().length)), message));
      }
    } else if (node.type === 'Command') checkCommand(node, isPlain);
    else if (node.type === 'ParameterExpansion') {
      const namesCluster = /ECS_CLUSTER=["']?$/.test(source.text.slice(Math.max(0, node.pos - 13), node.pos));
      add(checkExpansion(node, lineAt(node.pos), isSet, isPlain && (stopsOnUnset || namesCluster)));
    } else if (node.type === 'SimpleExpansion' && source.text.startsWith('$${', node.pos)) {
      const message = 'Outside a template the shell reads "$${" as its process ID and a brace. Write one "$", or';
      add(warning('unresolved-placeholder', lineAt(node.pos), `${message} name the file under "template".`));
    } else if (node.type === 'HereDoc') {
      add(unclosedHereDoc(node, lineAt(node.pos)));
      checkFileContent(sourceAt(withoutComments(node.body.text), lineAt(node.body.pos)), boot);
    }
    forEachChild(node, (child) => visit(child, isPlain && PLAIN.has(node.type)));
  }
  visit(script, true);
}
