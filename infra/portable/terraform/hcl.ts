// Writes HCL as `terraform fmt` would leave it.
import { randomUUID } from 'node:crypto';

/**
 * Marks the start and end of a Terraform expression inside a string. It is random, so that no user's text can contain
 * it.
 */
const MARK = randomUUID();
const MAX_LINE_LENGTH = 100;
const INDENT = '  ';

export type Value = string | number | boolean | null | Call | Value[] | Mapping;
export type Mapping = { [key: string]: Value | undefined };
/** Undefined entries are left out. A list of blocks repeats the block. */
export type Body = Record<string, Value | Block | Block[] | undefined>;

export class Call {
  readonly name: string;
  readonly argument: Value;

  constructor(name: string, argument: Value) {
    this.name = name;
    this.argument = argument;
  }
}

export class Block {
  readonly body: Body;

  constructor(body: Body) {
    this.body = body;
  }
}

/**
 * Marks `source` as a Terraform expression. Like a CDK token, the result can be used alone or inside a longer string.
 */
export function expression(source: string): string {
  return `${MARK}${source}${MARK}`;
}

export function expressionsIn(body: Body): string[] {
  return JSON.stringify(body)
    .split(MARK)
    .filter((_, index) => index % 2 === 1);
}

/** Writes a top-level block. `header` is the text before the brace, such as `resource "aws_iam_role" "guard"`. */
export function writeBlock(header: string, body: Body, comment?: string): string {
  const comments = comment?.split('\n').map((line) => `# ${line}`) ?? [];
  return `${[...comments, blockOf(header, body, '')].join('\n')}\n`;
}

function blockOf(header: string, body: Body, indent: string): string {
  const inner = indent + INDENT;
  const sections: (string | [string, string][])[] = [];
  for (const [key, value] of Object.entries(body)) {
    if (value === undefined) continue;
    const blocks = [value].flat().filter((item) => item instanceof Block);
    if (blocks.length > 0) {
      sections.push(...blocks.map((block) => blockOf(key, block.body, inner)));
      continue;
    }
    const text = writeValue(value as Value, inner, key.length);
    const last = sections.at(-1);
    const standsApart = key === 'depends_on' || text.includes('\n');
    if (Array.isArray(last) && !standsApart) last.push([key, text]);
    else sections.push(standsApart ? aligned([[key, text]], inner) : [[key, text]]);
  }
  const texts = sections.map((section) => (Array.isArray(section) ? aligned(section, inner) : section));
  return texts.length > 0 ? `${indent}${header} {\n${texts.join('\n\n')}\n${indent}}` : `${indent}${header} {}`;
}

/**
 * Writes `key = value` lines. As `terraform fmt` does, it lines up the equals signs of neighbouring one-line values.
 */
function aligned(pairs: [string, string][], indent: string): string {
  const runs: [string, string][][] = [[]];
  for (const pair of pairs) {
    if (pair[1].includes('\n')) runs.push([pair], []);
    else runs.at(-1)?.push(pair);
  }
  const lines = runs.flatMap((run) => {
    const width = Math.max(...run.map(([key]) => columnsOf(key)));
    return run.map(([key, text]) => `${indent}${key}${' '.repeat(width - columnsOf(key))} = ${text}`);
  });
  return lines.join('\n');
}

function columnsOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...new Intl.Segmenter('en').segment(text)].length;
}

/** Writes a value, on one line if it fits. `usedColumns` is how much of that line its key has taken. */
function writeValue(value: Value, indent: string, usedColumns = 0): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Call)
    return `${value.name}(${writeValue(value.argument, indent, usedColumns + value.name.length)})`;

  const inner = indent + INDENT;
  const fits = (line: string): boolean =>
    !line.includes('\n') && indent.length + usedColumns + line.length <= MAX_LINE_LENGTH;
  if (Array.isArray(value)) {
    const items = value.map((item) => writeValue(item, inner));
    const line = `[${items.join(', ')}]`;
    const isOneString = value.length === 1 && typeof value[0] === 'string';
    return fits(line) || isOneString ? line : `[\n${items.map((item) => `${inner}${item},\n`).join('')}${indent}]`;
  }
  const pairs = Object.entries(value).flatMap(([key, item]): [string, string][] =>
    item === undefined ? [] : [[keyOf(key), writeValue(item, inner, key.length)]],
  );
  if (pairs.length === 0) return '{}';
  const line = `{ ${pairs.map((pair) => pair.join(' = ')).join(', ')} }`;
  return fits(line) && pairs.length <= 2 ? line : `{\n${aligned(pairs, inner)}\n${indent}}`;
}

function keyOf(key: string): string {
  return /^(?!for$)[A-Za-z_]\w*$/.test(key) ? key : quoted(key);
}

function quoted(text: string): string {
  // The parts alternate between literal text and expressions, and begin and end with text.
  const parts = text.split(MARK);
  const isOneExpression = parts.length === 3 && parts[0] === '' && parts[2] === '';
  if (isOneExpression) return String(parts[1]);
  const isLast = (index: number): boolean => index === parts.length - 1;
  return `"${parts.map((part, index) => (index % 2 === 1 ? `\${${part}}` : escaped(part, isLast(index)))).join('')}"`;
}

/**
 * Escapes literal text. A `$` or `%` is written as a Unicode escape where it would start `${` or `%{`, or would turn an
 * expression that follows it into the literal `$${`.
 */
function escaped(text: string, isLast: boolean): string {
  const special = isLast ? /["\\\p{Cc}]|[$%](?=[$%]*\{)/gu : /["\\\p{Cc}]|[$%](?=[$%]*(?:\{|$))/gu;
  const short: Record<string, string> = { '"': '\\"', '\\': '\\\\', '\n': '\\n' };
  return text.replace(special, (found) => short[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
