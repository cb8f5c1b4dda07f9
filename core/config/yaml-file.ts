// Reads a YAML or JSON file within its limits, and remembers the line of every key and list item.
import { isAlias, isMap, isNode, isScalar, isSeq, type Scalar } from 'yaml';
import { InputError, messageOf } from '../model/errors.ts';
import { readInputFile } from './input-file.ts';
import { formatPath, type Mistake, type Path } from './mistake.ts';
import { decodeText } from './text.ts';
import { MAX_DEPTH, parseYaml, TOO_DEEP } from './yaml-document.ts';

/** Limits on the file's size and its number of aliases. With the aliases written out it may be twice that size. */
interface Limits {
  megabytes: number;
  aliases: number;
}

/** The keys whose value is an AWS account ID, which may start with a zero. */
const ACCOUNT_KEYS: unknown[] = ['account', 'OwnerId'];

export interface YamlFile {
  value: unknown;
  mistakes: Mistake[];
  /** The line of the value at `path`, or of its nearest parent if that value is missing. */
  lineOf(path: Path): number;
}

/** The size in characters and the nesting depth of a node, with its aliases written out. */
interface Extent {
  size: number;
  depth: number;
}

/** What one pass over the document collects. */
interface Walk {
  limits: Limits;
  lines: Map<string, number>;
  anchors: Map<string, Extent>;
  aliases: number;
  mistakes: Mistake[];
  lineAt(node: unknown): number;
  refuse(node: unknown, message: string): never;
}

/** A number as a template prints it: no sign but a minus, no exponent, and no zero that could be left out. */
const PLAIN_NUMBER = /^(?!-0$)-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?$/;
/** A JavaScript number holds this many decimal digits for certain. */
const EXACT_DIGITS = 15;

function survivesAsTyped(value: number, typed: string): boolean {
  const digits = typed.replace(/\D/g, '').replace(/^0+/, '');
  return PLAIN_NUMBER.test(typed) && (digits.length <= EXACT_DIGITS || String(value) === typed);
}

/**
 * YAML reads `012345678901` and `1.10` as numbers, which loses digits. An account ID or a tag is always text, so it is
 * kept as typed. A template variable may be meant as either, so it is refused.
 */
function keepDigits(scalar: Scalar, path: Path, walk: Walk): void {
  const { value, source = '' } = scalar;
  if (typeof value !== 'number' && typeof value !== 'boolean') return;
  const isVariable = path.some((key, index) => key === 'vars' && path[index - 1] === 'userData');
  if (!isVariable) {
    if (path.at(-2) === 'tags' || path.at(-2) === 'owners' || ACCOUNT_KEYS.includes(path.at(-1))) scalar.value = source;
  } else if (typeof value === 'number' && !survivesAsTyped(value, source)) {
    const change = String(value) === source ? 'would be written out in full' : `would become ${value}`;
    walk.mistakes.push({ path, message: `${change}. Put it in quotes to keep it as ${source}.` });
    // Otherwise the schema would report a number that overflows a second time.
    scalar.value = source;
  }
}

/** The items of a list or mapping. `place` is the node whose line is reported for an item: in a mapping, its key. */
function childrenOf(node: unknown, path: Path, walk: Walk): [key: string | number, place: unknown, value: unknown][] {
  if (isSeq(node)) return node.items.map((item, index) => [index, item, item]);
  if (!isMap(node)) return [];
  const seen = new Set<string>();
  return node.items.map(({ key, value }) => {
    if (!isScalar(key)) return walk.refuse(key ?? node, 'a key must be plain text. Put a value with { or [ in quotes.');
    const name = key.source ?? String(key.value);
    if (name === '__proto__') walk.refuse(key, '"__proto__" is reserved. Use another name.');
    if (seen.has(name))
      walk.mistakes.push({ path: [...path, name], message: 'is given twice. Remove or rename one of them.' });
    seen.add(name);
    if (name !== '<<') key.value = name;
    return [name, key, value];
  });
}

/**
 * Measures a node as it would be with its aliases written out, without writing them out, since a few nested aliases can
 * expand to gigabytes. It also records each key's line and checks each number.
 */
function measure(node: unknown, path: Path, walk: Walk): Extent {
  if (path.length > MAX_DEPTH) walk.refuse(node, TOO_DEEP);
  if (isAlias(node)) {
    const { aliases } = walk.limits;
    if (++walk.aliases > aliases)
      walk.refuse(node, `there are over ${aliases} aliases, which is the limit. Use fewer.`);
    const unknown = `*${node.source} refers to no complete anchor above it. Put text that starts with * in quotes.`;
    return walk.anchors.get(node.source) ?? walk.refuse(node, unknown);
  }
  const anchor = isNode(node) ? node.anchor : undefined;
  if (anchor) walk.anchors.delete(anchor);
  if (isScalar(node)) keepDigits(node, path, walk);
  const extent = { size: 1 + (isScalar(node) ? String(node.value).length : 0), depth: 0 };
  for (const [key, place, value] of childrenOf(node, path, walk)) {
    const childPath = [...path, key];
    walk.lines.set(formatPath(childPath), walk.lineAt(place));
    const child = measure(value, childPath, walk);
    extent.size += child.size + (typeof key === 'string' ? key.length : 0);
    extent.depth = Math.max(extent.depth, child.depth + 1);
    if (path.length + extent.depth > MAX_DEPTH) walk.refuse(place, TOO_DEEP);
    if (extent.size > 2 * walk.limits.megabytes * 2 ** 20)
      walk.refuse(place, 'aliases expand the file past its limit. Use fewer.');
  }
  if (anchor) walk.anchors.set(anchor, extent);
  return extent;
}

export function readYamlFile(file: string, limits: Limits = { megabytes: 1, aliases: 5000 }): YamlFile {
  const text = decodeText(readInputFile(file, file, limits.megabytes), file);
  const { document, lineAt } = parseYaml(text.replace(/\r\n?/g, '\n'), file);
  const walk: Walk = {
    limits,
    lines: new Map(),
    anchors: new Map(),
    aliases: 0,
    mistakes: [],
    lineAt: (node) => lineAt((isNode(node) && node.range?.[0]) || 0),
    refuse(node, message) {
      throw new InputError(`${file}:${walk.lineAt(node)}: ${message}`);
    },
  };
  measure(document.contents, [], walk);
  const lineOf = (path: Path): number =>
    path.length === 0 ? 1 : (walk.lines.get(formatPath(path)) ?? lineOf(path.slice(0, -1)));
  try {
    return { value: document.toJS({ maxAliasCount: -1 }), mistakes: walk.mistakes, lineOf };
  } catch (cause) {
    throw new InputError(`${file}:1: this is not valid YAML: ${messageOf(cause)}.`, { cause });
  }
}
