// The arithmetic of Terraform's `pow` and `log`, which it computes in doubles. Math.pow and Math.log differ from Go's
// in the last bit, so these take the same steps as Go does on x86-64. Everywhere else a template's number is a
// `BigFloat`, `magnitude / 2^scale` with arbitrary precision.
import { fail, unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';
import { asNumber } from '../values/convert.ts';
import { type BigFloat, DOUBLE_PRECISION, infinity, rounded } from '../values/number.ts';
import { formatFloat } from '../values/number-text.ts';
import type { Value } from '../values/value.ts';

const SMALLEST_NORMAL = 2 ** -1022;
const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
const ODD_TERMS = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
const EVEN_TERMS = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];

export function asDouble(value: Value): number {
  const number = asNumber(value);
  countWork(20);
  if (number.infinite) return number.negative ? -Infinity : Infinity;
  const nearest = rounded(number.negative, number.magnitude, number.scale, DOUBLE_PRECISION);
  const double = Number(formatFloat(nearest, 'e', 18));
  return Number.isFinite(double) ? checkNormal(double) : fail('The number is too large.');
}

export function fromDouble(double: number): BigFloat {
  if (Number.isNaN(double)) fail('The result is not a number.');
  const negative = double < 0 || Object.is(double, -0);
  if (!Number.isFinite(double)) return infinity(negative, DOUBLE_PRECISION);
  const [fraction, exponent] = splitDouble(Math.abs(double));
  return rounded(negative, BigInt(fraction * 2 ** 53), 53 - exponent, DOUBLE_PRECISION);
}

export function power(base: number, exponent: number): number {
  if (Math.abs(base) === 1 && !Number.isFinite(exponent)) return 1;
  if (base === 0 || base === 1 || !Number.isFinite(base) || Math.abs(exponent) >= 2 ** 63) return base ** exponent;
  if (Math.abs(exponent) === 0.5) return exponent > 0 ? Math.sqrt(base) : 1 / Math.sqrt(base);
  if (!Number.isInteger(exponent)) {
    if (base < 0) return Number.NaN;
    unsupported("A fractional power other than 0.5 is not supported: Terraform's last digit depends on the processor.");
  }
  // Exponentiation by squaring. Each number is kept as a fraction and a power of two, so that no step overflows.
  let [square, squareExponent] = splitDouble(base);
  let [result, resultExponent] = [1, 0];
  for (let bits = BigInt(Math.abs(exponent)); bits > 0n; bits >>= 1n) {
    if (bits & 1n) [result, resultExponent] = [result * square, resultExponent + squareExponent];
    const [fraction, carry] = splitDouble(square * square);
    [square, squareExponent] = [fraction, 2 * squareExponent + carry];
  }
  if (exponent < 0) [result, resultExponent] = [1 / result, -resultExponent];
  const half = Math.trunc(resultExponent / 2);
  return checkNormal(result * 2 ** half * 2 ** (resultExponent - half));
}

/** The natural logarithm, with the constants, variable names and order of operations of Go's math.Log. */
export function logarithm(number: number): number {
  if (number <= 0 || number === Infinity) return Math.log(number);
  const [fraction, exponent] = splitDouble(number);
  const [f, k] = fraction < Math.SQRT1_2 ? [fraction * 2 - 1, exponent - 1] : [fraction - 1, exponent];
  const s = f / (2 + f);
  const s2 = s * s;
  const s4 = s2 * s2;
  const polynomial = (terms: readonly number[]): number => terms.reduceRight((sum, term) => term + s4 * sum);
  const series = s2 * polynomial(ODD_TERMS) + s4 * polynomial(EVEN_TERMS);
  const halfSquare = 0.5 * f * f;
  return k * LN2_HIGH - (halfSquare - (s * (halfSquare + series) + k * LN2_LOW) - f);
}

function checkNormal(double: number): number {
  if (double !== 0 && Math.abs(double) < SMALLEST_NORMAL)
    unsupported('Numbers closer to zero than 1e-307 are not supported.');
  return double;
}

/** `fraction * 2^exponent`, with the size of the fraction from 0.5 up to 1. */
function splitDouble(double: number): [fraction: number, exponent: number] {
  if (double === 0) return [0, 0];
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(double);
  const head = bytes.readUInt16BE();
  // Keep the sign and the fraction bits, and set the 11 exponent bits to those of 0.5.
  bytes.writeUInt16BE((head & 0x800f) | 0x3fe0);
  return [bytes.readDoubleBE(), ((head & 0x7ff0) >> 4) - 1022];
}
