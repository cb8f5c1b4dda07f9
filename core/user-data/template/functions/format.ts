// Terraform's `format` and `formatlist`. A verb is one placeholder of the pattern, such as `%-5.2f`. `variadic` takes
// checkers for the fixed arguments, one for the rest, and then the implementation.
import { fail } from '../failure.ts';
import { checkSize, countWork, TextBuilder } from '../limits.ts';
import { asBool, asNumber, asString } from '../values/convert.ts';
import { encodeJson } from '../values/json.ts';
import { BigFloat } from '../values/number.ts';
import { formatFloat } from '../values/number-text.ts';
import { graphemes } from '../values/unicode.ts';
import { Sequence, stringList, type Value } from '../values/value.ts';
import { bigInteger, type Library, nullable, textArgument, variadic } from './define.ts';

interface Verb {
  readonly letter: string;
  readonly flags: string;
  readonly width: number;
  readonly precision?: number;
}

/** Plain text, `%%`, a verb with its flags, width, precision, `[index]` and letter, or a stray `%`. */
const PIECE = /([^%]+)|%%|%([-+#0 ]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?([a-zA-Z])|%/g;
const BASES: Readonly<Record<string, readonly [radix: number, prefix: string]>> = {
  b: [2, '0b'],
  o: [8, '0'],
  d: [10, ''],
  x: [16, '0x'],
  X: [16, '0x'],
};

export const formatFunctions: Library = {
  format: variadic([textArgument], nullable, format),
  formatlist: variadic([textArgument], nullable, formatEach),
};

function formatEach(pattern: string, args: readonly Value[]): Value {
  const lengths = new Set(args.filter((arg) => arg instanceof Sequence).map(({ items }) => items.length));
  if (lengths.size > 1) fail('The lists differ in length.');
  const [length = 1] = lengths;
  let size = 0;
  const lines = Array.from({ length }, (_, index) => {
    const row = args.map((arg) => (arg instanceof Sequence ? (arg.items[index] as Value) : arg));
    const line = format(pattern, row);
    size += line.length;
    checkSize(size);
    return line;
  });
  return stringList(lines);
}

function format(pattern: string, args: readonly Value[]): string {
  const output = new TextBuilder();
  let position = 0;
  let highest = 0;
  countWork(args.length);
  for (const [piece, plain, flags = '', width = '0', precision, index, letter] of pattern.matchAll(PIECE)) {
    countWork(5 + flags.length);
    if (!letter) {
      output.add(
        plain ?? (piece === '%%' ? '%' : fail('The format has a % without a verb. Write %% for a percent sign.')),
      );
      continue;
    }
    position = index ? Number(index) : position + 1;
    highest = Math.max(highest, position);
    const verb = { letter, flags, width: Number(width), precision: precision === undefined ? undefined : +precision };
    checkSize(Math.max(verb.width, verb.precision ?? 0));
    output.add(formatValue(verb, args[position - 1] ?? fail(`There is no value for ${piece}.`)));
  }
  if (highest < args.length) fail(`The format uses ${highest} of the ${args.length} values.`);
  return output.text;
}

function formatValue(verb: Verb, value: Value): string {
  const base = BASES[verb.letter];
  if (base) return formatInteger(verb, bigInteger(value), base);
  if ('eEfgG'.includes(verb.letter)) return formatFraction(verb, asNumber(value));
  switch (verb.letter) {
    case 't':
      return String(asBool(value));
    case 's':
      return padText(verb, shorten(verb, asString(value)));
    case 'q':
      return padText(verb, encodeJson(shorten(verb, asString(value))));
    case 'v':
      if (verb.flags.includes('#')) return padText(verb, encodeJson(value));
      if (value instanceof BigFloat) return padText(verb, formatFloat(value, 'g'));
      return padText(verb, typeof value === 'string' ? value : encodeJson(value));
    default:
      return fail(`%${verb.letter} is not a format verb.`);
  }
}

function shorten({ precision }: Verb, string: string): string {
  return precision ? graphemes(string).slice(0, precision).join('') : string;
}

function padText({ flags, width }: Verb, string: string): string {
  if (width === 0) return string;
  const padding = (flags.includes('0') ? '0' : ' ').repeat(Math.max(0, width - graphemes(string).length));
  return flags.includes('-') ? string + padding : padding + string;
}

function formatInteger(verb: Verb, integer: bigint, [radix, prefix]: readonly [number, string]): string {
  const { flags, precision } = verb;
  if (integer === 0n && precision === 0) return '';
  const lead = signOf(verb, integer < 0n) + (flags.includes('#') ? prefix : '');
  const digits = (integer < 0n ? -integer : integer).toString(radix).padStart(precision ?? 0, '0');
  const padded = padNumber(verb, lead, digits, precision === undefined && !flags.includes('-'));
  return verb.letter === 'X' ? padded.toUpperCase() : padded;
}

function formatFraction(verb: Verb, number: BigFloat): string {
  if (number.infinite) {
    const sign = signOf({ ...verb, flags: verb.flags.includes(' ') ? ' ' : '+' }, number.negative);
    return padNumber(verb, sign, 'Inf', false);
  }
  const style = verb.letter.toLowerCase() as 'e' | 'f' | 'g';
  const digits = formatFloat(number.withSign(false), style, verb.precision ?? (style === 'g' ? undefined : 6));
  return padNumber(verb, signOf(verb, number.negative), style === verb.letter ? digits : digits.toUpperCase(), true);
}

function signOf({ flags }: Verb, negative: boolean): string {
  return negative ? '-' : (['+', ' '].find((flag) => flags.includes(flag)) ?? '');
}

function padNumber({ flags, width }: Verb, lead: string, digits: string, allowsZeros: boolean): string {
  if (allowsZeros && flags.includes('0')) return lead + digits.padStart(width - lead.length, '0');
  return flags.includes('-') ? (lead + digits).padEnd(width) : (lead + digits).padStart(width);
}
