// Compares template values as Terraform does, and builds sets, which depend on that comparison. `countWork` charges
// each cost against the template's limit on evaluation steps.
import { countWork, countWorkOnText } from '../limits.ts';
import { BigFloat, compareNumbers } from './number.ts';
import { formatFloat, numberText } from './number-text.ts';
import { sameType, setOf, signature, type Type } from './types.ts';
import { compareText } from './unicode.ts';
import { Mapping, Null, Sequence, typeOf, Unknown, type Value } from './value.ts';

/** Pairs of a character and what Go writes after the backslash for it. */
const GO_ESCAPES = '\x07a\bb\ff\nn\rr\tt\vv""\\\\';

/** Terraform's `==`: no conversion, so a list never equals a tuple. All nulls are equal. */
export function equals(a: Value, b: Value): boolean {
  if (a instanceof Null || b instanceof Null) return a instanceof Null && b instanceof Null;
  if (typeof a === 'string') countWorkOnText(a.length);
  if (typeof a !== 'object' || a === b) return a === b;
  return sameType(typeOf(a), typeOf(b)) && content(a) === content(b);
}

/** A text that is the same for two values exactly when they are equal. */
export function identity(value: Value): string {
  return value instanceof Null ? '~' : signature(typeOf(value)) + content(value);
}

/** Drops repeats, and puts the rest in the order in which Terraform visits a set. */
export function set(element: Type, items: readonly Value[]): Sequence {
  const members = new Map<string, { value: Value; hash: string }>();
  for (const value of items) {
    const hash = typeof value === 'string' ? value : hashText(value);
    const key = hash + content(value);
    if (!members.has(key)) members.set(key, { value, hash });
  }
  countWork(members.size * Math.log2(members.size + 1));
  const sorted = [...members.values()].sort((a, b) => {
    if (a.value instanceof Null || b.value instanceof Null) return a.value instanceof Null ? 1 : -1;
    if (a.value instanceof BigFloat && b.value instanceof BigFloat) return compareNumbers(a.value, b.value);
    return compareText(a.hash, b.hash);
  });
  return new Sequence(
    setOf(element),
    sorted.map(({ value }) => value),
  );
}

/** A text that is the same for two values of one type exactly when they are equal. */
function content(value: Value): string {
  countWork(2);
  if (typeof value === 'string') countWorkOnText(value.length);
  if (typeof value !== 'object') return JSON.stringify(value);
  // Whole numbers are compared exactly, and fractions by how they print.
  if (value instanceof BigFloat) return value.isWhole ? String(value.truncated) : numberText(value);
  if (value instanceof Sequence) return `[${value.items.map(content).join()}]`;
  if (value instanceof Mapping) return `{${[...value.entries].flat().map(content).join()}}`;
  return '~';
}

/** Terraform orders a set of anything but strings and numbers by this text, which it also hashes. */
function hashText(value: Value): string {
  countWork(2);
  if (typeof value === 'string') return goQuote(value);
  if (typeof value === 'boolean') return value ? 'T' : 'F';
  if (value instanceof BigFloat) return formatFloat(value, 'g', 10);
  if (value instanceof Null) return '~';
  if (value instanceof Unknown) return '?';
  if (value instanceof Mapping && value.type.kind === 'map') {
    return `{${[...value.entries].map(([key, member]) => `${goQuote(key)}:${hashText(member)};`).join('')}}`;
  }
  const members = value instanceof Mapping ? [...value.entries.values()] : value.items;
  const text = members.map((member) => `${hashText(member)};`).join('');
  return 'element' in value.type ? `[${text}]` : `<${text}>`;
}

function goQuote(text: string): string {
  countWorkOnText(text.length);
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const short = GO_ESCAPES.indexOf(character);
    if (short >= 0) return `\\${GO_ESCAPES[short + 1]}`;
    const point = character.codePointAt(0) ?? 0;
    const hex = point.toString(16);
    if (point < 0x80) return `\\x${hex.padStart(2, '0')}`;
    return point > 0xffff ? `\\U${hex.padStart(8, '0')}` : `\\u${hex.padStart(4, '0')}`;
  });
  return `"${escaped}"`;
}
