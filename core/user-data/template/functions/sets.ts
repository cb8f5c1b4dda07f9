// Terraform's set functions. `define` takes a checker for each argument, and then the implementation.
import { fail } from '../failure.ts';
import { checkSize, countWork } from '../limits.ts';
import { convert, sharedType } from '../values/convert.ts';
import { identity, set } from '../values/equality.ts';
import { DYNAMIC, memberTypes, sameType, setOf, type Type } from '../values/types.ts';
import { list, type Sequence, tuple, typeOf, type Value } from '../values/value.ts';
import { commonType, positionsIn } from './collections.ts';
import { anySet, define, elementType, type Library, sequence, variadic } from './define.ts';

export const setFunctions: Library = {
  setunion: variadic([anySet], anySet, (first, rest) => combine(first, rest, union)),
  setintersection: variadic([anySet], anySet, (first, rest) =>
    combine(first, rest, (a, b) => a.filter((item) => has(b, item))),
  ),
  setsubtract: define([anySet, anySet], (first, second) =>
    combine(first, [second], (a, b) => a.filter((item) => !has(b, item))),
  ),
  setproduct: variadic([sequence, sequence], sequence, (first, second, rest) => product([first, second, ...rest])),
};

/** `identity` is a text that equal values share, and `positionsIn` indexes a sequence by it. */
function has(values: Sequence, item: Value): boolean {
  return positionsIn(values).has(identity(item));
}

/** Converts the sets to one element type, and folds them with `operation`. */
function combine(
  first: Sequence,
  rest: readonly Sequence[],
  operation: (a: readonly Value[], b: Sequence) => readonly Value[],
): Value {
  const typed = [first, ...rest].filter((values) => values.items.length > 0 || elementType(values).kind !== 'dynamic');
  const element = typed.length > 0 ? commonType(typed.map(elementType)) : DYNAMIC;
  const converted = (values: Sequence): Sequence => sequence(convert(values, setOf(element)));
  const [start, others] = [converted(first), rest.map(converted)];
  if (others.some(({ type }) => !sameType(type, start.type))) fail('Expected sets of one type.');
  return set(elementType(start), others.reduce(operation, start.items));
}

/** Every combination of one element from each argument. The result is a list if no argument is a set. */
function product(factors: readonly Sequence[]): Value {
  const elements = factors.map(({ type }) => (memberTypes(type).length > 0 ? commonType(memberTypes(type)) : DYNAMIC));
  const count = factors.some(({ items }) => items.length === 0) ? 0 : factors.reduce((n, f) => n * f.items.length, 1);
  checkSize(count * factors.length);
  const rows = Array.from({ length: count }, (_, row) => {
    let stride = count;
    return tuple(
      factors.map(({ items }, index) => {
        stride /= items.length;
        return convert(items[Math.floor(row / stride) % items.length] as Value, elements[index] ?? DYNAMIC);
      }),
    );
  });
  const type: Type | undefined = count > 0 ? sharedType(rows.map(typeOf)) : { kind: 'tuple', elements };
  if (!type) fail('Expected the elements of each argument to be of one type.');
  return factors.some((factor) => factor.type.kind === 'set') ? set(type, rows) : list(type, rows);
}

function union(a: readonly Value[], b: Sequence): Value[] {
  countWork(a.length + b.items.length);
  return [...a, ...b.items];
}
