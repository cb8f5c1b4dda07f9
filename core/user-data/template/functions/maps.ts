// Terraform's functions on maps and objects. `define` takes a checker for each argument, and then the implementation.
// `variadic` also takes one for the remaining arguments. The checker `ordered` accepts a list or tuple, and `texts` a
// list of strings.
import { fail, unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';
import { convert, mismatch } from '../values/convert.ts';
import { listOf, mapValues, STRING, sameType } from '../values/types.ts';
import { list, Mapping, map, Null, object, Sequence, stringList, tuple, typeOf, type Value } from '../values/value.ts';
import {
  define,
  elementType,
  type Library,
  mapping,
  nullable,
  ordered,
  textArgument,
  texts,
  variadic,
} from './define.ts';

export const mapFunctions: Library = {
  keys: define([mapping], ({ type, entries }) => {
    const keys = [...entries.keys()];
    return type.kind === 'map' ? list(STRING, keys) : tuple(keys);
  }),
  values: define([mapping], (source) => {
    const values = [...source.entries.values()];
    return source.type.kind === 'map' ? list(elementType(source), values) : tuple(values);
  }),
  lookup: variadic([mapping, textArgument], nullable, (source, key, [fallback, extra]) => {
    if (extra !== undefined) fail('Expected 2 or 3 arguments.');
    const converted = fallback === undefined ? undefined : convert(fallback, elementType(source));
    return source.entries.get(key) ?? converted ?? fail('No element has this key, and there is no default.');
  }),
  merge: variadic([], nullable, merge),
  zipmap: define([texts, ordered], zip),
  transpose: define([mapping], transpose),
};

/** The result is a map only if all arguments are maps of one type. */
function merge(sources: readonly Value[]): Value {
  const entries = new Map<string, Value>();
  let checksTypes = true;
  for (const source of sources) {
    const { kind } = typeOf(source);
    // Terraform stops checking types at a bare null, and then accepts whatever has no elements.
    if (kind === 'dynamic') checksTypes = false;
    const isEmpty = source instanceof Null || (source instanceof Sequence && source.items.length === 0);
    if (source instanceof Mapping) {
      countWork(source.entries.size);
      for (const [key, value] of source.entries) entries.set(key, value);
    } else if (!isEmpty || (checksTypes && kind !== 'map' && kind !== 'object')) {
      if (kind === 'set' && !checksTypes) unsupported('Merging a set is not supported.');
      mismatch('a map or object', source);
    }
  }
  const [first, ...rest] = sources.map(typeOf);
  const isMap = first?.kind === 'map' && rest.every((type) => sameType(type, first));
  return isMap ? map(first.element, entries) : object(entries);
}

function zip(keys: readonly string[], values: Sequence): Value {
  if (keys.length !== values.items.length) fail(`There are ${keys.length} keys but ${values.items.length} values.`);
  const entries = keys.map((key, index) => [key, values.items[index] as Value] as const);
  return values.type.kind === 'list' ? map(elementType(values), entries) : object(entries);
}

function transpose({ entries }: Mapping): Value {
  const keysByValue = new Map<string, string[]>();
  for (const [key, values] of entries) {
    for (const value of texts(values)) {
      const keys = keysByValue.get(value) ?? [];
      keys.push(key);
      keysByValue.set(value, keys);
    }
  }
  return map(listOf(STRING), mapValues(keysByValue, stringList));
}
