// Reads #cloud-config user data for the lint. It adds the commands, file writes and mistakes to `boot`, which is the
// lint's model of what the user data does. Whatever it cannot follow goes into `boot.unread`.
import { isAlias, isMap, isNode, isScalar, isSeq, type Pair, Scalar, visit, type YAMLMap } from 'yaml';
import { nearest } from '../../config/wording.ts';
import { type Boot, linesOf, locator, type SourceText, type Stage, sourceOn, UNKNOWN_TEXT } from './boot.ts';
import { lintError, lintWarning } from './finding.ts';
import { mergeList } from './merge.ts';
import { checkSetting } from './placeholders.ts';
import { parseLikePyYaml, sourceOf, type YamlReader } from './pyyaml.ts';
import { readShell } from './shell.ts';
import { readFile } from './write-files.ts';

const RULE = 'cloud-config-invalid';
/** In the order that cloud-init runs them. */
const LISTS = ['bootcmd', 'write_files', 'mounts', 'packages', 'runcmd'] as const;
const COMMON_KEYS = [...LISTS, 'package_update', 'package_upgrade', 'ssh_authorized_keys', 'yum_repos'];
/** The shell and write_files readers look for unfilled placeholders under these keys. */
const CHECKED_ELSEWHERE = ['bootcmd', 'runcmd', 'write_files'];
/** cloud-init fills in the placeholders of these itself. */
const OWN_TEMPLATES = ['ntp', 'phone_home', 'final_message', 'apt'];

/** The items of a YAML list as text. UNKNOWN_TEXT stands for one that is not a scalar. */
function wordsOf(list: unknown, reader: YamlReader): string[] {
  const words = isSeq(list) ? list.items.map(reader.resolve) : [];
  return words.map((word) => (isScalar(word) ? sourceOf(word, reader).text : UNKNOWN_TEXT));
}

/** One item of bootcmd or runcmd as shell text. The item may be a string, or a list of words. */
function commandOf(item: unknown, key: string, reader: YamlReader): SourceText[] {
  if (isScalar(item) && item.value === null) return [];
  if (isScalar(item) && typeof item.value === 'string') return [sourceOf(item, reader)];
  if (isSeq(item)) {
    const words = wordsOf(item, reader);
    const hasArgumentsInFirstItem = /^[\w/.-]+ \S/.test(words[0] ?? '');
    const hasShellOperator = words[0] !== 'eval' && words.some((word) => /^(?:>>?|\||&&)$/.test(word));
    if (hasArgumentsInFirstItem || hasShellOperator) {
      const message =
        'cloud-init quotes each item of a list, so a space, ">" or "|" in it is plain text. Write one string.';
      reader.boot.findings.push(lintWarning(RULE, reader.lineOf(item), message));
    }
    return [sourceOn(words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' '), reader.lineOf(item))];
  }
  const reading = isMap(item) ? 'a mapping, because of its ": " or braces' : 'a number or a boolean';
  const message = `YAML reads this command as ${reading}, and cloud-init then runs nothing in ${key}. Put it in quotes.`;
  reader.boot.findings.push(lintError(RULE, reader.lineOf(item), message));
  reader.boot.unread.push(String(item));
  return [];
}

/** cloud-init joins the items into one script. */
function readCommands(items: unknown[], key: string, stage: Stage, reader: YamlReader): void {
  const lines = items.flatMap((item) => commandOf(item, key, reader)).flatMap(linesOf);
  const lineOf = (index: number): number => (lines[index] ?? lines.at(-1))?.line ?? 1;
  if (stage === 'runcmd') reader.boot.scripts++;
  readShell({ text: lines.map(({ text }) => text).join('\n'), lineOf }, reader.boot, stage);
}

function readList(key: (typeof LISTS)[number], pair: Pair, reader: YamlReader): void {
  const list = reader.resolve(pair.value);
  if (!list || (isScalar(list) && !list.value) || (isMap(list) && list.items.length === 0)) return;
  const { boot, lineOf } = reader;
  if (!isSeq(list)) {
    // cloud-init takes a single package as a list of one.
    if (key === 'packages' && isScalar(list) && /^\S+$/.test(String(list.value))) return;
    const message = `${key} must be a list, or cloud-init fails on it. Put each item on its own line, after "- ".`;
    boot.findings.push(lintError(RULE, lineOf(pair.key), message));
    boot.unread.push(String(list));
    return;
  }
  const items = list.items.map(reader.resolve);
  if (key === 'bootcmd' || key === 'runcmd') readCommands(items, key, key === 'bootcmd' ? 'early' : 'runcmd', reader);
  else if (key === 'write_files') for (const file of items) readFile(file, reader);
  else if (key === 'mounts') {
    for (const item of items) {
      // Where the options are left out, cloud-init gives its own.
      const source = sourceOn([...wordsOf(item, reader), UNKNOWN_TEXT].slice(0, 6).join(' '), lineOf(item));
      boot.writes.push({ path: '/etc/fstab', source, replaces: false, conditional: false, stage: 'write_files' });
    }
  }
}

function readSettings(root: YAMLMap, headerMergeType: string, reader: YamlReader): void {
  const { boot, lineOf } = reader;
  const pairs = new Map<string, Pair>();
  for (const pair of root.items) {
    const key = String(pair.key);
    const meant = COMMON_KEYS.includes(key) ? undefined : nearest(key, COMMON_KEYS);
    if (pairs.has(key)) {
      const message = `${key} is given twice, and cloud-init drops the first. Join the two.`;
      boot.findings.push(lintWarning(RULE, lineOf(pair.key), message));
    } else if (meant && !/^(?:apt|repo)_/.test(key)) {
      boot.findings.push(lintWarning(RULE, lineOf(pair.key), `cloud-init ignores "${key}". Did you mean "${meant}"?`));
    }
    pairs.set(key, pair);
    if (CHECKED_ELSEWHERE.includes(key) || OWN_TEMPLATES.includes(key) || !isNode(pair.value)) continue;
    visit(pair.value, { Scalar: (_, scalar) => checkSetting(sourceOf(scalar, reader), boot) });
  }
  // With `[scripts-user, always]`, cloud-init runs the scripts again at every boot.
  boot.repeats ||= /scripts.user\W+always/.test(String(pairs.get('cloud_final_modules')?.value));
  const mergeType = String((pairs.get('merge_how') ?? pairs.get('merge_type'))?.value ?? headerMergeType);
  for (const key of LISTS) {
    const pair = pairs.get(key);
    if (pair) mergeList(boot, key, lineOf(pair.key), mergeType, () => readList(key, pair, reader));
  }
}

/** Keeps aliases from multiplying the work. */
const MAX_ALIASES = 100;

export function readCloudConfig(source: SourceText, boot: Boot, mergeType = ''): void {
  const text = source.text.replace(/\r(?=\n|$)/g, '');
  const lineAt = locator({ ...source, text });
  const { document, problem } = parseLikePyYaml(text);
  const root = document.contents;
  if (!problem && (!root || (isScalar(root) && root.value === null))) return;
  if (problem && !problem.isCertain) {
    const message =
      'A bracket, quote or block runs on over lines that are not indented, so lint stops here. Indent them.';
    boot.findings.push(lintWarning(RULE, lineAt(problem.offset), message));
    boot.unread.push(text);
    return;
  }
  if (problem || !isMap(root)) {
    const reason = problem ? `not valid YAML (${problem.reason})` : 'not a mapping of keys such as runcmd';
    const message = `This is ${reason}, so cloud-init ignores the whole cloud-config. Check indentation and quotes.`;
    boot.findings.push(lintError(RULE, lineAt(problem?.offset ?? root?.range[0] ?? 0), message));
    boot.unread.push(text);
    return;
  }
  let aliases = 0;
  readSettings(root, mergeType, {
    boot,
    lineOf: (node) => lineAt((isNode(node) && node.range?.[0]) || 0),
    resolve: (node) => (isAlias(node) ? (aliases++ < MAX_ALIASES && node.resolve(document)) || new Scalar(null) : node),
  });
}
