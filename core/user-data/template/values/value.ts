// The values that a Terraform template computes with.
import { checkNesting, checkSize, countWork } from '../limits.ts';
import { BigFloat } from './number.ts';
import { BOOL, DYNAMIC, describeType, listOf, mapOf, mapValues, NUMBER, STRING, type Type } from './types.ts';
import { compareText, normalize } from './unicode.ts';

/** Strings are in Unicode NFC, and a `BigFloat` is Terraform's arbitrary-precision number. */
export type Value = string | boolean | BigFloat | Null | Unknown | Sequence | Mapping;

export class Null {
  readonly isNull = true;
  constructor(readonly type: Type) {}
}

/**
 * Stands for an expression that failed in a place where the failure may yet be dropped. Its type still counts:
 * `true ? 1 : "${list[9]}!"` is the string "1".
 */
export class Unknown {
  readonly isUnknown = true;
  constructor(readonly type: Type) {}
}

export const NULL = new Null(DYNAMIC);
export const UNKNOWN = new Unknown(DYNAMIC);

/**
 * Values share their members, so a small template can describe a huge value. Each value's size is therefore checked as
 * it is made, and making it counts against the template's limit on evaluation steps.
 */
abstract class Container {
  readonly size: number = 1;
  readonly depth: number = 1;
  readonly isKnown: boolean = true;

  constructor(members: Iterable<Value>, keySize: number) {
    this.size += keySize;
    countWork(3);
    for (const member of members) {
      countWork(1);
      this.size += sizeOf(member);
      this.isKnown &&= isKnown(member);
      if (member instanceof Container) this.depth = Math.max(this.depth, member.depth + 1);
    }
    checkSize(this.size);
    // The object that holds the variables is one level that the user did not write.
    checkNesting(this.depth - 1);
  }
}

/** A tuple, a list or a set. */
export class Sequence extends Container {
  constructor(
    readonly type: Type,
    readonly items: readonly Value[],
  ) {
    super(items, 0);
  }
}

/** An object or a map, with its keys in order. */
export class Mapping extends Container {
  constructor(
    readonly type: Type,
    readonly entries: ReadonlyMap<string, Value>,
  ) {
    let keySize = 0;
    for (const key of entries.keys()) keySize += key.length;
    super(entries.values(), keySize);
  }
}

export function tuple(items: readonly Value[]): Sequence {
  return new Sequence({ kind: 'tuple', elements: items.map(typeOf) }, items);
}

export function list(element: Type, items: readonly Value[]): Sequence {
  return new Sequence(listOf(element), items);
}

export function stringList(texts: readonly string[]): Sequence {
  return list(STRING, texts.map(normalize));
}

/** The last of two equal keys wins. */
export function object(entries: Iterable<readonly [string, Value]>): Mapping {
  const sorted = sortedByKey(entries);
  return new Mapping({ kind: 'object', attributes: mapValues(sorted, typeOf) }, sorted);
}

export function map(element: Type, entries: Iterable<readonly [string, Value]>): Mapping {
  return new Mapping(mapOf(element), sortedByKey(entries));
}

export function typeOf(value: Value): Type {
  if (typeof value === 'string') return STRING;
  if (typeof value === 'boolean') return BOOL;
  return value instanceof BigFloat ? NUMBER : value.type;
}

/** A lower bound on the length of the value as JSON. */
export function sizeOf(value: Value): number {
  if (typeof value === 'string') return value.length + 1;
  return value instanceof Container ? value.size : 1;
}

export function isKnown(value: Value): boolean {
  return value instanceof Container ? value.isKnown : !(value instanceof Unknown);
}

export function describe(value: Value): string {
  return value instanceof Null ? 'null' : describeType(typeOf(value));
}

function sortedByKey(entries: Iterable<readonly [string, Value]>): Map<string, Value> {
  const sorted = [...entries].sort(([a], [b]) => compareText(a, b));
  countWork(4 + 4 * sorted.length);
  return new Map(sorted);
}
