// Parses and prints numbers with exactly the digits that Terraform gives, by following Go's big.Float. A `BigFloat` is
// `magnitude / 2^scale`, rounded to `precision` bits. A number that was written out has FULL_PRECISION.
import { unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';
import { type BigFloat, bitLength, FULL_PRECISION, infinity, outOfRange, rounded, roundedRatio } from './number.ts';

/** `0.digits * 10^point`, without trailing zeros. Zero has no digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

const MAX_DIGITS = 10_000;
const EVERYDAY_PLACES = 20;
const EVERYDAY_UNIT = 10n ** BigInt(EVERYDAY_PLACES);
const NUMBER = /^([+-]?)(?:([Ii]nf)|(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+)|[pP]([+-]?\d+))?)$/;

/** Accepts what Go's big.ParseFloat does in base 10. */
export function parseNumber(text: string): BigFloat | undefined {
  const match = NUMBER.exec(text);
  if (!match) return undefined;
  const [, sign, infinite, whole = '', fraction = '', tens = '0', twos = '0'] = match;
  const negative = sign === '-';
  if (infinite) return infinity(negative);
  checkDigitCount(text);
  const power = Number(tens) - fraction.length;
  if (Math.abs(power) > MAX_DIGITS || Math.abs(Number(twos)) > MAX_DIGITS) outOfRange();
  const digits = BigInt(whole + fraction);
  const factor = 10n ** BigInt(Math.abs(power));
  const scale = 0 - Number(twos);
  if (power >= 0) return rounded(negative, digits * factor, scale, FULL_PRECISION);
  return roundedRatio(negative, [digits, factor], scale, FULL_PRECISION);
}

export function checkDigitCount(text: string): void {
  if (text.length > MAX_DIGITS) unsupported('Numbers of more than 10,000 digits are not supported.');
  countWork(text.length / 4);
}

/** How a number appears in a template: no exponent, and as few digits as identify it. */
export function numberText(number: BigFloat): string {
  if (number.isWhole && number.magnitude <= Number.MAX_SAFE_INTEGER) {
    return `${number.negative ? '-' : ''}${number.magnitude}`;
  }
  return formatFloat(number, 'f');
}

/** Go's %e, %f and %g. Without a precision, uses as few digits as identify the number. */
export function formatFloat(number: BigFloat, style: 'e' | 'f' | 'g', precision?: number): string {
  if (number.infinite) return number.negative ? '-Inf' : '+Inf';
  const sign = number.negative ? '-' : '';
  if (precision === undefined) {
    const decimal = everydayDecimal(number) ?? shortest(number);
    return sign + (style === 'f' ? fixed(decimal) : general(decimal, 6));
  }
  const exact = toDecimal(number.magnitude, number.scale);
  if (style === 'f') return sign + fixed(roundToNearest(exact, exact.point + precision), precision);
  if (style === 'e') return sign + scientific(roundToNearest(exact, precision + 1), precision);
  return sign + general(roundToNearest(exact, precision || 1), precision || 1);
}

function toDecimal(magnitude: bigint, scale: number): Decimal {
  if (magnitude === 0n) return { digits: '', point: 0 };
  const digits = String(scale > 0 ? magnitude * 5n ** BigInt(scale) : magnitude << BigInt(-scale));
  countWork(digits.length / 4 + (digits.length / 100) ** 2);
  return { digits: withoutTrailing('0', digits), point: digits.length - Math.max(scale, 0) };
}

/** A quick way to what `shortest` gives for a number such as 0.1, whose exact expansion has 500 digits. */
function everydayDecimal({ magnitude, scale, precision }: BigFloat): Decimal | undefined {
  const bits = bitLength(magnitude);
  if (scale === 0 || precision < FULL_PRECISION || bits - scale > 64) return undefined;
  countWork(15);
  const widened = magnitude * EVERYDAY_UNIT;
  const nearest = (widened + (1n << BigInt(scale - 1))) >> BigInt(scale);
  const error = (widened - (nearest << BigInt(scale))) << BigInt(precision + 1 - bits);
  if (error >= EVERYDAY_UNIT || -error >= EVERYDAY_UNIT) return undefined;
  const digits = String(nearest);
  return { digits: withoutTrailing('0', digits), point: digits.length - EVERYDAY_PLACES };
}

/** Cuts the digits at the first place where they stay between the two halfway points to the neighbouring numbers. */
function shortest({ magnitude, scale, precision }: BigFloat): Decimal {
  const exact = toDecimal(magnitude, scale);
  if (magnitude === 0n) return exact;
  const shift = precision + 1 - bitLength(magnitude);
  const doubled = magnitude << BigInt(shift);
  const lower = toDecimal(doubled - 1n, scale + shift).digits;
  const upper = toDecimal(doubled + 1n, scale + shift).digits;
  // A halfway point itself rounds back to this number only if the number's last bit is even.
  const includesBounds = (doubled & 2n) === 0n;
  for (let length = 1; length <= exact.digits.length; length++) {
    const [low = 0, own = 0, high = 0] = [lower, exact.digits, upper].map((digits) => Number(digits[length - 1] ?? 0));
    const mayRoundDown = low !== own || (includesBounds && length === lower.length);
    const mayRoundUp = own !== high && (includesBounds || own + 1 < high || length < upper.length);
    if (mayRoundDown) return mayRoundUp ? roundToNearest(exact, length) : roundDown(exact, length);
    if (mayRoundUp) return roundUp(exact, length);
  }
  return exact;
}

function roundToNearest(decimal: Decimal, length: number): Decimal {
  if (length < 0) return decimal;
  const rest = decimal.digits.slice(length);
  const goesUp = rest === '5' ? Number(decimal.digits[length - 1]) % 2 === 1 : rest > '5';
  return goesUp ? roundUp(decimal, length) : roundDown(decimal, length);
}

function roundDown({ digits, point }: Decimal, length: number): Decimal {
  const kept = withoutTrailing('0', digits.slice(0, length));
  return { digits: kept, point: kept ? point : 0 };
}

function roundUp({ digits, point }: Decimal, length: number): Decimal {
  if (length >= digits.length) return { digits, point };
  const kept = withoutTrailing('9', digits.slice(0, length));
  return kept ? { digits: `${kept.slice(0, -1)}${Number(kept.at(-1)) + 1}`, point } : { digits: '1', point: point + 1 };
}

function fixed({ digits, point }: Decimal, places = Math.max(digits.length - point, 0)): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits;
  return places > 0 ? `${whole}.${fraction.slice(0, places).padEnd(places, '0')}` : whole;
}

function scientific({ digits, point }: Decimal, places: number): string {
  const exponent = digits ? point - 1 : 0;
  const size = String(Math.abs(exponent)).padStart(2, '0');
  return `${fixed({ digits, point: 1 }, places)}e${exponent < 0 ? '-' : '+'}${size}`;
}

function general(decimal: Decimal, maxWholeDigits: number): string {
  const needsExponent = decimal.point < -3 || decimal.point > maxWholeDigits;
  return needsExponent ? scientific(decimal, decimal.digits.length - 1) : fixed(decimal);
}

function withoutTrailing(digit: string, digits: string): string {
  let end = digits.length;
  while (digits[end - 1] === digit) end--;
  return digits.slice(0, end);
}
