// Reads Windows user data in <powershell> and <script> tags for the lint. It finds the ECS cluster that the script
// joins, and common mistakes. It uses patterns, as there is no PowerShell parser here. The results go into `boot`, the
// lint's model of what the user data does. UNKNOWN_TEXT stands for text that only the instance knows.
import { type Boot, locator, type SourceText, UNKNOWN_TEXT } from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';
import { WAITS_FOR_LOAD_BALANCER } from './load-balancer.ts';
import { checkPlainText } from './placeholders.ts';

const STRING = `@"\\r?\\n[\\s\\S]*?(?:\\n"@|$)|@'\\r?\\n[\\s\\S]*?(?:\\n'@|$)|"(?:\`.|[^"\`\\n])*"?|'[^'\\n]*'?`;
const STRING_OR_COMMENT = new RegExp(`${STRING}|<#[\\s\\S]*?(?:#>|$)|(?<![^\\s;>])#.*`, 'g');
const VALUE = `("[^"\\n]*"|'[^'\\n]*'|[^\\s;,<)}|]+)`;
const CLUSTER_SETTINGS = [
  `Initialize-ECSAgent\\b(?:[^\\n]|\`\\r?\\n){0,500}?-Cluster(?::|[\\s\`]+)${VALUE}`,
  `Initialize-ECSAgent +(?!-)${VALUE}`,
  `SetEnvironmentVariable\\( *["']ECS_CLUSTER["'] *, *${VALUE}`,
  `setx +(?:/m +)?ECS_CLUSTER +${VALUE}`,
].map((pattern) => new RegExp(pattern, 'gi'));

/** The line of a Linux script that writes to the agent's settings. */
export const LINUX_AGENT_CONFIG: RegExp = /^.*[\\/]etc[\\/]ecs[\\/]ecs\.config.*/gim;
const LINUX_COMMAND = /^[ \t]*(?:sudo|systemctl|yum|dnf|apt-get|chmod|chown)[ \t]/gm;
const HEALTH_WAITER = /\belb(?:v2)? wait (?:target|(?:any-)?instance)-in-service\b/i;
const HEALTH_QUERY = /\bGet-ELB2?(?:Target|Instance)Health\b|\belb(?:v2)? describe-(?:target|instance)-health\b/i;

/** PowerShell takes typographic quotes for plain ones, and a typographic dash for the start of a parameter. */
function withPlainPunctuation(text: string): string {
  return text
    .replace(/[\u2018-\u201B]/g, "'")
    .replace(/[\u201C-\u201E]/g, '"')
    .replace(/(?<=\s)[\u2013-\u2015]/g, '-');
}

const blank = (text: string): string => text.replace(/[^\n]/g, ' ');

const withoutPowerShellComments = (text: string): string =>
  withPlainPunctuation(text).replace(STRING_OR_COMMENT, (token) => (/^<?#/.test(token) ? blank(token) : token));

/** Lines that set nothing up: they close a block, write a log, report a result or start the agent. */
const SETS_NOTHING_UP =
  /^[\s{}]*(?:$|(?:catch|finally|else|exit|throw|Write-\w+|echo|Stop-Transcript)\b|(?:Re)?Start-Service\b.*ECS|.*\bcfn-signal\b)/i;

/** Whether a <powershell> script joins an ECS cluster as its last piece of work. Undefined if it joins none. */
export function endsByJoiningCluster(userData: string): boolean | undefined {
  const script = /<powershell>([\s\S]*?)<\/powershell>/i.exec(userData)?.[1] ?? '';
  const lines = withoutPowerShellComments(script)
    .replace(/`\r?\n/g, ' ')
    .replace(STRING_OR_COMMENT, (token) => token.replace(/[;\n]/g, ' '))
    .split(/[;\n]/);
  const joinsAt = lines.findLastIndex((line) => /\bInitialize-ECSAgent\b/i.test(line));
  return joinsAt < 0 ? undefined : lines.slice(joinsAt + 1).every((line) => SETS_NOTHING_UP.test(line));
}

function checkTags(code: string, lineAt: (offset: number) => number, boot: Boot): void {
  for (const tag of ['powershell', 'script']) {
    const opening = code.search(new RegExp(`^[ \\t\\uFEFF]*<${tag}>`, 'im'));
    if (opening < 0 || code.toLowerCase().includes(`</${tag}>`, opening)) continue;
    const message = `<${tag}> is never closed, so EC2Launch runs none of it. End the script with </${tag}>.`;
    boot.findings.push(lintError('no-header', lineAt(opening), message));
  }
}

function clusterOf(written: string): string {
  const isComputed = !written.startsWith("'") && /^[(@]|[$%!]/.test(written);
  // Within a string that another shell passes on, its quotes are escaped or doubled.
  return (!isComputed && written.replace(/["'\\`^]/g, '')) || UNKNOWN_TEXT;
}

export function readWindows(source: SourceText, boot: Boot): void {
  boot.platform = 'windows';
  checkTags(source.text, locator(source), boot);
  readPowerShell(source, boot);
}

export function readPowerShell(source: SourceText, boot: Boot): void {
  const lineAt = locator(source);
  const code = withoutPowerShellComments(source.text);
  // `unread` is code whose commands are not listed one by one, so other rules can only search its text.
  boot.unread.push(code);
  // Looks for template placeholders that nothing has filled in.
  checkPlainText({ ...source, text: code }, boot);

  const settings = CLUSTER_SETTINGS.flatMap((pattern) => [...code.matchAll(pattern)]).sort((a, b) => a.index - b.index);
  for (const { 1: written = '', index } of settings) {
    boot.clusters.push({ value: clusterOf(written), line: lineAt(index) });
  }
  boot.findings.push(...mistakesIn(code, lineAt));
}

function* mistakesIn(code: string, lineAt: (offset: number) => number): Generator<LintFinding> {
  const commands = code.replace(STRING_OR_COMMENT, blank);
  for (const { index } of commands.matchAll(/^[ \t]*\/\/(?![\w.-]+\/)/gm)) {
    const message = 'PowerShell runs "//" as a command, which fails. Start a comment with "#".';
    yield lintWarning('slash-comment', lineAt(index), message);
  }
  for (const { index } of code.matchAll(LINUX_AGENT_CONFIG)) {
    const message =
      "Only Linux's agent reads /etc/ecs/ecs.config. On Windows, set the cluster with Initialize-ECSAgent -Cluster, " +
      "and the agent's other settings as machine environment variables.";
    yield lintWarning('settings-invalid', lineAt(index), message);
  }
  for (const { index } of commands.matchAll(LINUX_COMMAND))
    yield lintWarning(
      'shell-syntax',
      lineAt(index),
      'This is a Linux command, which PowerShell on Windows does not have.',
    );
  const loops = /\b(?:while|until)\s*\(/i.test(commands);
  const wait = HEALTH_WAITER.exec(commands) ?? (loops ? HEALTH_QUERY.exec(commands) : null);
  if (wait && !/\bRegister-ELB|\bregister-(?:targets|instances)/i.test(commands))
    yield lintWarning('load-balancer-deadlock', lineAt(wait.index), WAITS_FOR_LOAD_BALANCER);
}
