// Terraform's functions on lists and tuples. `define` takes a checker for each argument, and then the implementation.
import { fail, TemplateFailure, Unsupported } from '../failure.ts';
import { checkSize, countWork } from '../limits.ts';
import { convert, mismatch } from '../values/convert.ts';
import { identity } from '../values/equality.ts';
import { fromCount } from '../values/number.ts';
import { BOOL, STRING, type Type } from '../values/types.ts';
import { graphemes } from '../values/unicode.ts';
import { unify } from '../values/unify.ts';
import { list, Mapping, Null, Sequence, tuple, typeOf, type Value } from '../values/value.ts';
import {
  anyList,
  define,
  elementType,
  int64,
  integer,
  type Library,
  listParameter,
  nullable,
  ordered,
  present,
  sequence,
  textList,
  variadic,
} from './define.ts';

export const collectionFunctions: Library = {
  length: define([present], (value) => fromCount(lengthOf(value))),
  element: define([ordered, int64], ({ items }, index) => {
    if (items.length === 0) fail('The list is empty.');
    return items.at(Number(index % BigInt(items.length))) as Value;
  }),
  contains: define([sequence, present], (values, value) => positionsIn(values).has(identity(value))),
  index: define([ordered, present], (values, value) =>
    fromCount(positionsIn(values).get(identity(value)) ?? fail('The value is not in the list.')),
  ),
  one: define([sequence], (values) => {
    if (values.items.length > 1) fail('Expected at most one element.');
    return values.items[0] ?? new Null(elementType(values));
  }),
  alltrue: define([listParameter(BOOL)], ({ items }) => items.every((item) => item === true)),
  anytrue: define([listParameter(BOOL)], ({ items }) => items.includes(true)),
  compact: define([textList], ({ items }) =>
    list(
      STRING,
      items.filter((item) => item !== '' && !(item instanceof Null)),
    ),
  ),
  distinct: define([anyList], (values) =>
    sameKindAs(
      values,
      [...positionsIn(values).values()].map((index) => values.items[index] as Value),
    ),
  ),
  reverse: define([sequence], (values) => sameKindAs(values, values.items.toReversed())),
  flatten: define([sequence], (values) => tuple(flatten(values, []))),
  slice: define([ordered, integer, integer], (values, start, end) => {
    if (start < 0 || start > end || end > values.items.length) {
      fail(`The start and end must be in order, from 0 to the length, ${values.items.length}.`);
    }
    return sameKindAs(values, values.items.slice(start, end));
  }),
  chunklist: define([anyList, integer], chunk),
  concat: variadic([ordered], ordered, (first, rest) => concat([first, ...rest])),
  coalesce: variadic([], nullable, coalesce),
  coalescelist: variadic([], nullableList, (lists) => {
    const filled = lists.find((value) => value instanceof Sequence && value.items.length > 0);
    return filled ?? fail('Every list is empty.');
  }),
  matchkeys: define([anyList, anyList, anyList], matchKeys),
};

const positions = new WeakMap<Sequence, Map<string, number>>();

/**
 * Where each distinct element first appears, by its `identity`, a text that equal values share. It is kept, so that
 * `contains` in a loop is not quadratic.
 */
export function positionsIn(values: Sequence): ReadonlyMap<string, number> {
  let known = positions.get(values);
  if (!known) {
    known = new Map();
    for (const [index, key] of values.items.map(identity).entries()) if (!known.has(key)) known.set(key, index);
    positions.set(values, known);
  }
  return known;
}

export function commonType(types: readonly Type[]): Type {
  return unify(types) ?? fail('Expected values of one type.');
}

function lengthOf(value: Value): number {
  if (typeof value === 'string') return graphemes(value).length;
  if (value instanceof Mapping) return value.entries.size;
  return value instanceof Sequence ? value.items.length : mismatch('a string or a collection', value);
}

/** A tuple if the model is one, and otherwise a list. */
function sameKindAs(model: Sequence, items: readonly Value[]): Sequence {
  return model.type.kind === 'tuple' ? tuple(items) : list(elementType(model), items);
}

function nullableList(value: Value): Value {
  return ['list', 'tuple'].includes(typeOf(value).kind) ? value : mismatch('a list or tuple', value);
}

function flatten({ items }: Sequence, flat: Value[]): Value[] {
  countWork(items.length);
  for (const item of items) {
    if (item instanceof Sequence) flatten(item, flat);
    else flat.push(item);
  }
  return flat;
}

function chunk(values: Sequence, size: number): Value {
  if (size < 0) fail('The size must not be negative.');
  const { items } = values;
  const step = size || items.length;
  const chunks: Value[] = [];
  for (let start = 0; start < items.length; start += step)
    chunks.push(sameKindAs(values, items.slice(start, start + step)));
  return list(values.type, chunks);
}

function concat(sequences: readonly Sequence[]): Value {
  checkSize(sequences.reduce((size, values) => size + values.size - 1, 0));
  const types = sequences.map(({ type }) => type);
  const type = types.every(({ kind }) => kind === 'list') ? unify(types) : undefined;
  if (!type) return tuple(sequences.flatMap(({ items }) => items));
  const lists = sequences.map((values) => sequence(convert(values, type)));
  const filled = lists.filter(({ items }) => items.length > 0);
  return new Sequence(
    filled[0]?.type ?? type,
    filled.flatMap(({ items }) => items),
  );
}

function coalesce(values: readonly Value[]): Value {
  const type = commonType(values.map(typeOf));
  for (const value of values) {
    const converted = convertOrNull(value, type);
    if (!(converted instanceof Null) && (converted !== '' || type.kind !== 'string')) return converted;
  }
  return fail('Every argument is null or an empty string.');
}

/**
 * Terraform's coalesce passes over an argument that fails to convert. `Unsupported` is a limit of this renderer, where
 * Terraform might succeed, so it is never passed over.
 */
function convertOrNull(value: Value, type: Type): Value {
  try {
    return convert(value, type);
  } catch (error) {
    if (error instanceof TemplateFailure && !(error instanceof Unsupported)) return new Null(type);
    throw error;
  }
}

function matchKeys(values: Sequence, keys: Sequence, search: Sequence): Value {
  const type = commonType([keys.type, search.type]);
  if (values.items.length !== keys.items.length) fail('The values and the keys differ in length.');
  const wanted = positionsIn(sequence(convert(search, type)));
  const isWanted = sequence(convert(keys, type)).items.map((key) => wanted.has(identity(key)));
  return sameKindAs(
    values,
    values.items.filter((_, index) => isWanted[index]),
  );
}
