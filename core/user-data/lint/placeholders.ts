// The lint rule unresolved-placeholder, for text that another tool was meant to replace before the instance saw it.
// Findings are added to `boot`, the lint's model of the user data. In the messages, a "template" is a user data file
// that the fleet file lists under `template`, and whose variables fleet-refresh fills in.
import type { ParameterExpansionPart } from 'unbash';
import { type Boot, locator, type SourceText } from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';

const RULE = 'unresolved-placeholder';
const FIX = 'Use a template variable, with its value under vars or discover.';

const CLOUDFORMATION = /\$\{(?:AWS::\w+|Token\[[\w.:-]+\])\}|\{\{resolve:[\w:/.-]+\}\}/g;
const TERRAFORM = /\$\{(?:var|local|module|data|aws_\w+)\.[\w.[\]-]+\}|%\{~? *(?:if |for |endif|endfor)/g;
const MUSTACHE = /\{\{ *(?!end\b|else\b)[A-Za-z_][\w.]* *\}\}/g;
const VARIABLE = /\$\{[a-z]\w*\}/g;
const FILL_IN = /<(?:your|YOUR|my|MY|insert|INSERT)[_-][\w-]+>|\b(?:REPLACE_?ME|CHANGE_?ME)\b/g;

/** These make or fill templates themselves, so placeholders among their arguments are meant. */
const TEMPLATING_COMMAND = /\b(?:sed|awk|perl|grep|envsubst|jq|ansible|docker|consul|gomplate|helm|aws ssm|python3?)\b/;
/** No program expands variables in these. */
const LITERAL_FILE = /\.(?:html?|txt)$|\/(?:ecs\.config|fstab|hosts|hostname|motd)$/;
const TEMPLATE_FILE = /!Sub\b|Fn::Sub|^ *(?:resource|variable|provider|output) "/m;

function report(patterns: RegExp[], source: SourceText, boot: Boot): void {
  const matches = patterns.flatMap((pattern) => [...source.text.matchAll(pattern)]);
  if (matches.length === 0) return;
  const lineAt = locator(source);
  for (const { 0: text, index } of matches) {
    const message = `${text} looks like a placeholder, but nothing fills it in, so the instance gets it as it is. ${FIX}`;
    boot.findings.push(lintWarning(RULE, lineAt(index), message));
  }
}

/** Checks a Windows script, or Bottlerocket's settings. */
export function checkPlainText(source: SourceText, boot: Boot): void {
  report([CLOUDFORMATION, TERRAFORM, MUSTACHE, FILL_IN], source, boot);
}

/** Checks a cloud-config value in which no shell will expand a variable. */
export function checkSetting(source: SourceText, boot: Boot): void {
  report([CLOUDFORMATION, TERRAFORM, MUSTACHE, FILL_IN, VARIABLE], source, boot);
}

export function isLiteralFile(path: string, content: string): boolean {
  return LITERAL_FILE.test(path) && !content.includes('<script');
}

/** Checks a file that the user data writes. It may be some program's own template, so fewer patterns count. */
export function checkFileContent(source: SourceText, boot: Boot): void {
  if (!TEMPLATE_FILE.test(source.text)) report([CLOUDFORMATION, TERRAFORM], source, boot);
}

export function checkCommandText(source: SourceText, boot: Boot): void {
  if (!TEMPLATING_COMMAND.test(source.text)) report([CLOUDFORMATION, TERRAFORM, MUSTACHE, FILL_IN], source, boot);
}

/** The words that appear without a `$`. Every variable that a script assigns, reads or loops over is among them. */
export function bareWords(script: string): Set<string> {
  return new Set(script.match(/(?<![\w$]|\$\{)[A-Za-z_]\w*|(?<=\$\{)\w+(?=:?=)/g));
}

/**
 * Checks one `${…}` in a shell script. `isSet` tells whether the script could have given a variable its value, and
 * `isNeeded` is true if the script fails without one.
 */
export function checkExpansion(
  { text, parameter, operation }: ParameterExpansionPart,
  line: number,
  isSet: (name: string) => boolean,
  isNeeded: boolean,
): LintFinding | undefined {
  if (text.match(CLOUDFORMATION)?.[0] === text) {
    const fix = text === '${AWS::Region}' ? 'Use ${region} in a template.' : FIX;
    const message = `Only CloudFormation fills in ${text}, and the shell makes it empty or fails on it. ${fix}`;
    return lintError(RULE, line, message);
  }
  if (/^\$\{[A-Za-z_][\w-]*(?:\.[\w[\]*-]+)+\}$/.test(text) && !/^\$\{\w+-/.test(text)) {
    const message = `${text} was meant for Terraform or CloudFormation. The shell stops at it with "bad substitution".`;
    return lintError(RULE, line, `${message} ${FIX}`);
  }
  const mayBeInherited = !/[a-z]/.test(parameter) || parameter.endsWith('_proxy');
  if (operation || !/^\$\{[A-Za-z]\w*\}$/.test(text) || mayBeInherited || isSet(parameter)) return undefined;
  const message = `Nothing in the script sets ${text}, so it has no value. If it is a template variable, name the file`;
  return (isNeeded ? lintError : lintWarning)(
    RULE,
    line,
    `${message} under "template", not "file", and do not escape it.`,
  );
}
