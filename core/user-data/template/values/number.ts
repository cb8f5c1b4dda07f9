// Arbitrary-precision arithmetic that gives the same results as Terraform's, to the last bit. `countWork` charges its
// cost against the template's limit on evaluation steps.
import { fail, unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';

/** Bits in a number that was written out. Counts and indexes have 64, and results of `pow` and `log` 53. */
export const FULL_PRECISION = 512;
export const DOUBLE_PRECISION = 53;
const COUNT_PRECISION = 64;
const MAX_EXPONENT = 8192;
/** Whole numbers below this fit every precision, so they need no rounding. */
const SMALL_INTEGER_LIMIT = 2n ** 53n;

/**
 * Go's big.Float, which Terraform computes with: `magnitude / 2^scale`, rounded to `precision` bits with ties to even.
 * The scale is 0 for whole numbers and only for them.
 */
export class BigFloat {
  constructor(
    readonly negative: boolean,
    readonly magnitude: bigint,
    readonly scale: number,
    readonly precision: number,
    readonly infinite = false,
  ) {}

  get isZero(): boolean {
    return this.magnitude === 0n;
  }

  get isWhole(): boolean {
    return this.scale === 0 && !this.infinite;
  }

  /** Rounded towards zero. */
  get truncated(): bigint {
    const whole = this.magnitude >> BigInt(this.scale);
    return this.negative ? -whole : whole;
  }

  withSign(negative: boolean): BigFloat {
    return new BigFloat(negative, this.magnitude, this.scale, this.precision, this.infinite);
  }
}

export function bitLength(magnitude: bigint): number {
  const hex = magnitude.toString(16);
  // Four bits for each hex digit, less the leading zeros of the first one. `clz32` counts 28 more of those.
  return hex.length * 4 - (Math.clz32(Number.parseInt(hex.charAt(0), 16)) - 28);
}

export function infinity(negative: boolean, precision = FULL_PRECISION): BigFloat {
  return new BigFloat(negative, 1n, 0, precision, true);
}

export function outOfRange(): never {
  return unsupported('Numbers beyond about 1e2400, or closer to zero than about 1e-2400, are not supported.');
}

/** Rounds `magnitude / 2^scale` to `precision` bits, and removes the zero bits at the end of its fraction. */
export function rounded(negative: boolean, magnitude: bigint, scale: number, precision: number): BigFloat {
  if (magnitude === 0n || (scale === 0 && magnitude < SMALL_INTEGER_LIMIT))
    return new BigFloat(negative, magnitude, 0, precision);
  const bits = bitLength(magnitude);
  countWork(6 + bits / 64);
  if (Math.abs(bits - scale) > MAX_EXPONENT) outOfRange();
  const excess = Math.max(0, bits - precision);
  const kept = excess > 0 ? shiftToNearestEven(magnitude, BigInt(excess)) : magnitude;
  const dropped = Math.min(scale - excess, trailingZeros(kept));
  return new BigFloat(negative, kept >> BigInt(dropped), scale - excess - dropped, precision);
}

/** Rounds `numerator / denominator / 2^scale`. */
export function roundedRatio(
  negative: boolean,
  [numerator, denominator]: readonly [bigint, bigint],
  scale: number,
  precision: number,
): BigFloat {
  const extra = Math.max(0, precision + 2 + bitLength(denominator) - bitLength(numerator));
  const widened = numerator << BigInt(extra);
  // One more bit records a remainder, so that a near tie is not taken for a tie.
  const quotient = ((widened / denominator) << 1n) | (widened % denominator === 0n ? 0n : 1n);
  return rounded(negative, quotient, scale + extra + 1, precision);
}

export function fromInteger(integer: bigint, precision = COUNT_PRECISION): BigFloat {
  return rounded(integer < 0n, integer < 0n ? -integer : integer, 0, precision);
}

export function fromCount(count: number): BigFloat {
  return fromInteger(BigInt(count));
}

export function add(a: BigFloat, b: BigFloat, precision = Math.max(a.precision, b.precision)): BigFloat {
  if (a.infinite && b.infinite && a.negative !== b.negative) fail('Opposite infinities cannot be added.');
  if (a.infinite || b.infinite) return infinity(a.infinite ? a.negative : b.negative, precision);
  const scale = Math.max(a.scale, b.scale);
  const sum = scaledTo(a, scale) + scaledTo(b, scale);
  return rounded(sum < 0n || (a.negative && b.negative), sum < 0n ? -sum : sum, scale, precision);
}

export function subtract(a: BigFloat, b: BigFloat, precision?: number): BigFloat {
  return add(a, b.withSign(!b.negative), precision);
}

/** Terraform multiplies at full precision, and keeps as many bits as the product needs. */
export function multiply(a: BigFloat, b: BigFloat): BigFloat {
  const { negative, magnitude, scale, infinite } = product(a, b, FULL_PRECISION);
  const needed = magnitude < SMALL_INTEGER_LIMIT ? 0 : bitLength(magnitude) - trailingZeros(magnitude);
  return new BigFloat(negative, magnitude, scale, Math.max(a.precision, b.precision, needed), infinite);
}

export function divide(a: BigFloat, b: BigFloat): BigFloat {
  const negative = a.negative !== b.negative;
  const precision = Math.max(a.precision, b.precision);
  if ((a.isZero && b.isZero) || (a.infinite && b.infinite)) fail('Zero or infinity cannot be divided by itself.');
  if (a.infinite || b.isZero) return infinity(negative, precision);
  if (b.infinite) return rounded(negative, 0n, 0, precision);
  return roundedRatio(negative, [a.magnitude, b.magnitude], a.scale - b.scale, precision);
}

export function remainder(a: BigFloat, b: BigFloat): BigFloat {
  if (a.infinite || b.infinite) fail('A division with infinity has no remainder.');
  if (b.isZero) return a;
  if (a.isWhole && b.isWhole && !a.negative && a.magnitude < SMALL_INTEGER_LIMIT) {
    return fromInteger(a.magnitude % b.magnitude, a.precision);
  }
  const times = fromInteger(divide(a, b).truncated, a.precision);
  return subtract(a, product(b, times, a.precision), a.precision);
}

export function compareNumbers(a: BigFloat, b: BigFloat): number {
  if (a.infinite || b.infinite) return infiniteSign(a) - infiniteSign(b);
  const scale = Math.max(a.scale, b.scale);
  return Math.sign(Number(scaledTo(a, scale) - scaledTo(b, scale)));
}

function product(a: BigFloat, b: BigFloat, precision: number): BigFloat {
  const negative = a.negative !== b.negative;
  if (!a.infinite && !b.infinite) return rounded(negative, a.magnitude * b.magnitude, a.scale + b.scale, precision);
  return a.isZero || b.isZero ? fail('Zero cannot be multiplied by infinity.') : infinity(negative, precision);
}

function infiniteSign({ infinite, negative }: BigFloat): number {
  return Number(infinite) * (negative ? -1 : 1);
}

function scaledTo(number: BigFloat, scale: number): bigint {
  const magnitude = number.magnitude << BigInt(scale - number.scale);
  return number.negative ? -magnitude : magnitude;
}

function trailingZeros(magnitude: bigint): number {
  return bitLength(magnitude & -magnitude) - 1;
}

function shiftToNearestEven(magnitude: bigint, bits: bigint): bigint {
  const kept = magnitude >> bits;
  const rest = magnitude - (kept << bits);
  const half = 1n << (bits - 1n);
  return rest > half || (rest === half && kept % 2n === 1n) ? kept + 1n : kept;
}
