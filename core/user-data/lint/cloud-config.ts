import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Pair,
  parseDocument,
  Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { nearest } from '../../config/wording.ts';
import { textOf } from '../content.ts';
import { type Boot, linesOf, locator, type Source, type Stage, sourceAt, sourceOn, UNKNOWN } from './boot.ts';
import { error, warning } from './finding.ts';
import { checkFileContent, checkSetting, isLiteralFile } from './placeholders.ts';
import { readShell } from './shell.ts';

const RULE = 'cloud-config-invalid';
/** In the order that cloud-init runs them. */
const LISTS = ['bootcmd', 'write_files', 'mounts', 'packages', 'runcmd'] as const;
const COMMON_KEYS = [...LISTS, 'package_update', 'package_upgrade', 'ssh_authorized_keys', 'yum_repos'];
const CHECKED_ELSEWHERE = ['bootcmd', 'runcmd', 'write_files'];
/** cloud-init fills in the placeholders of these itself. */
const OWN_TEMPLATES = ['ntp', 'phone_home', 'final_message', 'apt'];

interface Reader {
  boot: Boot;
  lineOf(node: unknown): number;
  /** Follows an alias. */
  resolve(node: unknown): unknown;
}

function sourceOf(scalar: Scalar, { lineOf }: Reader): Source {
  const text = typeof scalar.value === 'string' ? scalar.value : (scalar.source ?? '');
  return scalar.type === 'BLOCK_LITERAL' ? sourceAt(text, lineOf(scalar) + 1) : sourceOn(text, lineOf(scalar));
}

function commandOf(item: unknown, key: string, reader: Reader): Source[] {
  if (isScalar(item) && item.value === null) return [];
  if (isScalar(item) && typeof item.value === 'string') return [sourceOf(item, reader)];
  if (isSeq(item)) {
    const words = item.items.map(reader.resolve).map((word) => (isScalar(word) ? sourceOf(word, reader).text : ''));
    return [sourceOn(words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' '), reader.lineOf(item))];
  }
  const reading = isMap(item) ? 'a mapping, because of its ": " or braces' : 'a number or a boolean';
  const message = `YAML reads this command as ${reading}, and cloud-init then runs nothing in ${key}. Put it in quotes.`;
  reader.boot.findings.push(error(RULE, reader.lineOf(item), message));
  reader.boot.unread.push(String(item));
  return [];
}

/** cloud-init joins the items into one script. */
function readCommands(items: unknown[], key: string, stage: Stage, reader: Reader): void {
  const lines = items.flatMap((item) => commandOf(item, key, reader)).flatMap(linesOf);
  const lineOf = (index: number): number => (lines[index] ?? lines.at(-1))?.line ?? 1;
  readShell({ text: lines.map(({ text }) => text).join('\n'), lineOf }, reader.boot, stage);
}

function contentToWrite(file: YAMLMap, reader: Reader): Source {
  const content = reader.resolve(file.get('content', true));
  if (!isScalar(content)) return sourceOn(file.has('source') ? UNKNOWN : '', reader.lineOf(file));
  const source = sourceOf(content, reader);
  if (content.value instanceof Uint8Array || /b(?:ase)?64/i.test(String(file.get('encoding')))) {
    return sourceOn(textOf(Buffer.from(source.text, 'base64')), reader.lineOf(content));
  }
  const check = isLiteralFile(String(file.get('path')), source.text) ? checkSetting : checkFileContent;
  check(source, reader.boot);
  return source;
}

function readFile(file: unknown, reader: Reader): void {
  const { boot, lineOf } = reader;
  const path = isMap(file) ? reader.resolve(file.get('path', true)) : undefined;
  if (!isMap(file) || !isScalar(path)) {
    if (isMap(file) && file.has('<<')) return;
    const message = 'This write_files item has no path, so cloud-init cannot write it. Give it "path" and "content".';
    boot.findings.push(error(RULE, lineOf(file), message));
    return;
  }
  const content = reader.resolve(file.get('content', true));
  if (isMap(content) || isSeq(content)) {
    const message = 'This content is not text, so cloud-init fails to write the file. Start it with "content: |".';
    boot.findings.push(error(RULE, lineOf(content), message));
  }
  const write = { path: String(path.value), conditional: false, stage: 'write_files' } as const;
  boot.writes.push(
    { ...write, source: sourceOn('', lineOf(path)), replaces: file.get('append') !== true },
    { ...write, source: contentToWrite(file, reader), replaces: false },
  );
}

function readList(key: (typeof LISTS)[number], pair: Pair | undefined, reader: Reader): void {
  const list = reader.resolve(pair?.value);
  if (!list || (isScalar(list) && list.value === null)) return;
  const { boot, lineOf } = reader;
  if (!isSeq(list)) {
    // cloud-init takes a single package as a list of one.
    if (key === 'packages' && isScalar(list) && /^\S+$/.test(String(list.value))) return;
    const message = `${key} must be a list, or cloud-init fails on it. Put each item on its own line, after "- ".`;
    boot.findings.push(error(RULE, lineOf(pair?.key), message));
    boot.unread.push(String(list));
    return;
  }
  const items = list.items.map(reader.resolve);
  if (key === 'bootcmd' || key === 'runcmd') readCommands(items, key, key === 'bootcmd' ? 'early' : 'runcmd', reader);
  else if (key === 'write_files') for (const file of items) readFile(file, reader);
  else if (key === 'mounts') {
    const source = sourceOn(list.items.join('\n'), lineOf(list));
    boot.writes.push({ path: '/etc/fstab', source, replaces: false, conditional: false, stage: 'write_files' });
  }
}

function readSettings(root: YAMLMap, reader: Reader): void {
  const { boot, lineOf } = reader;
  const pairs = new Map<string, Pair>();
  for (const pair of root.items) {
    const key = String(pair.key);
    const meant = COMMON_KEYS.includes(key) ? undefined : nearest(key, COMMON_KEYS);
    if (pairs.has(key)) {
      const message = `${key} is given twice, and cloud-init drops the first. Join the two.`;
      boot.findings.push(warning(RULE, lineOf(pair.key), message));
    } else if (meant && !/^(?:apt|repo)_/.test(key)) {
      boot.findings.push(warning(RULE, lineOf(pair.key), `cloud-init ignores "${key}". Did you mean "${meant}"?`));
    }
    pairs.set(key, pair);
    if (CHECKED_ELSEWHERE.includes(key) || OWN_TEMPLATES.includes(key) || !isNode(pair.value)) continue;
    visit(pair.value, { Scalar: (_, scalar) => checkSetting(sourceOf(scalar, reader), boot) });
  }
  boot.repeats ||= /scripts.user\W+always/.test(String(pairs.get('cloud_final_modules')?.value));
  for (const key of LISTS) readList(key, pairs.get(key), reader);
}

/** PyYAML lets brackets and quotes run on over lines that are not indented, which the YAML standard does not. */
function mayPassPyYaml({ message }: YAMLError, text: string): boolean {
  const count = (character: string): number => text.split(character).length - 1;
  if (/^Flow .* sufficiently indented/.test(message)) return count('[') === count(']') && count('{') === count('}');
  const quote = /^Missing closing (["'])quote/.exec(message)?.[1];
  return quote !== undefined && count(quote) % 2 === 0;
}

/** Keeps aliases from multiplying the work. */
const MAX_ALIASES = 100;

export function readCloudConfig(source: Source, boot: Boot): void {
  const text = source.text.replace(/\r(?=\n|$)/g, '');
  const lineAt = locator({ ...source, text });
  // cloud-init uses PyYAML, which reads YAML 1.1 and lets a repeated key win.
  const document = parseDocument(text, { version: '1.1', uniqueKeys: false, prettyErrors: false });
  const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  const root = document.contents;
  if (!problem && (!root || (isScalar(root) && root.value === null))) return;
  if (problem && mayPassPyYaml(problem, text)) {
    const message = 'A bracket or quote runs on over lines that are not indented, so lint stops here. Indent them.';
    boot.findings.push(warning(RULE, lineAt(problem.pos[0]), message));
    boot.unread.push(text);
    return;
  }
  if (problem || !isMap(root)) {
    const reason = problem ? `not valid YAML (${problem.message})` : 'not a mapping of keys such as runcmd';
    const message = `This is ${reason}, so cloud-init ignores the whole cloud-config. Check indentation and quotes.`;
    boot.findings.push(error(RULE, lineAt(problem?.pos[0] ?? root?.range[0] ?? 0), message));
    boot.unread.push(text);
    return;
  }
  let aliases = 0;
  readSettings(root, {
    boot,
    lineOf: (node) => lineAt((isNode(node) && node.range?.[0]) || 0),
    resolve: (node) => (isAlias(node) ? (aliases++ < MAX_ALIASES && node.resolve(document)) || new Scalar(null) : node),
  });
}
