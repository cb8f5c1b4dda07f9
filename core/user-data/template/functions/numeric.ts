// Terraform's numeric functions. `define` takes a checker for each argument, and then the implementation. The checker
// `present` accepts anything but null. A `BigFloat` is Terraform's arbitrary-precision number, and `fromCount` makes
// one from a JavaScript integer.
import { fail } from '../failure.ts';
import { countWork } from '../limits.ts';
import { asNumber, mismatch } from '../values/convert.ts';
import { equals } from '../values/equality.ts';
import { add, type BigFloat, bitLength, compareNumbers, fromCount, fromInteger } from '../values/number.ts';
import { checkDigitCount } from '../values/number-text.ts';
import { NUMBER } from '../values/types.ts';
import { list, type Value } from '../values/value.ts';
import { define, integer, type Library, present, sequence, variadic } from './define.ts';
import { asDouble, fromDouble, logarithm, power } from './doubles.ts';

const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
/** The most elements that `range` may return, as in Terraform. */
const MAX_RANGE = 1024;

export const numericFunctions: Library = {
  abs: define([asNumber], (number) => number.withSign(false)),
  ceil: define([asNumber], (number) => roundWhole(number, number.negative ? 0n : 1n)),
  floor: define([asNumber], (number) => roundWhole(number, number.negative ? -1n : 0n)),
  signum: define([integer], (number) => fromCount(Math.sign(number))),
  min: variadic([asNumber], asNumber, (first, rest) =>
    rest.reduce((a, b) => (compareNumbers(b, a) < 0 ? b : a), first),
  ),
  max: variadic([asNumber], asNumber, (first, rest) =>
    rest.reduce((a, b) => (compareNumbers(b, a) > 0 ? b : a), first),
  ),
  sum: define([sequence], ({ items }) => {
    if (items.length === 0) fail('The list is empty.');
    countWork(2 * items.length);
    return items.map(asNumber).reduce((a, b) => add(a, b));
  }),
  pow: define([asDouble, asDouble], (base, exponent) => fromDouble(power(base, exponent))),
  log: define([asDouble, asDouble], (number, base) => fromDouble(logarithm(number) / logarithm(base))),
  parseint: define([present, integer], parseInteger),
  range: variadic([asNumber], asNumber, (first, [second, step, extra]) => {
    if (extra) fail('Expected 1, 2 or 3 arguments.');
    return second ? range(first, second, step) : range(fromDouble(0), first);
  }),
};

/** Rounds toward zero, and adds `adjustment` if that dropped a fraction. */
function roundWhole(number: BigFloat, adjustment: bigint): BigFloat {
  if (number.infinite) return number;
  return fromInteger(number.truncated + (number.isWhole ? 0n : adjustment), number.precision);
}

function parseInteger(text: Value, base: number): BigFloat {
  if (typeof text !== 'string') return mismatch('a string', text);
  if (base < 2 || base > DIGITS.length) fail(`The base must be from 2 to ${DIGITS.length}.`);
  const [, sign, digits = ''] = /^([+-]?)([\da-zA-Z]+)$/.exec(text) ?? [];
  checkDigitCount(digits);
  const values = [...(base > 36 ? digits : digits.toLowerCase())].map((digit) => DIGITS.indexOf(digit));
  if (!digits || values.some((value) => value >= base)) fail(`The text is not a whole number in base ${base}.`);
  countWork(values.length + values.length ** 2 / 1000);
  const magnitude = values.reduce((sum, value) => sum * BigInt(base) + BigInt(value), 0n);
  return fromInteger(sign === '-' ? -magnitude : magnitude, Math.max(64, bitLength(magnitude)));
}

function range(start: BigFloat, end: BigFloat, step = fromCount(compareNumbers(end, start) < 0 ? -1 : 1)): Value {
  const direction = step.negative && !step.isZero ? -1 : 1;
  const distanceLeft = (number: BigFloat): number => compareNumbers(end, number) * direction;
  if (distanceLeft(start) < 0) fail('The step leads away from the end.');
  const numbers: BigFloat[] = [];
  for (let next = start; distanceLeft(next) > 0; next = add(next, step)) {
    if (!next.isWhole && equals(next, end)) break;
    if (numbers.push(next) > MAX_RANGE) fail(`A range holds at most ${MAX_RANGE} numbers; that is Terraform's limit.`);
  }
  countWork(numbers.length);
  return list(NUMBER, numbers);
}
