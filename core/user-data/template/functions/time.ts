// Terraform's `formatdate`, `timeadd` and `timecmp`. `define` takes a checker for each argument, and then the
// implementation. `countWork` charges a cost against the template's limit on evaluation steps.
import { fail } from '../failure.ts';
import { countWork } from '../limits.ts';
import { fromCount } from '../values/number.ts';
import { define, type Library, textArgument } from './define.ts';
import { formatOffset, formatTimestamp, formatZone, pad, parseTimestamp, type Time, wallClock } from './timestamps.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const NANOS_PER_UNIT: ReadonlyMap<string, number> = new Map(
  Object.entries({ ns: 1, us: 1e3, '\u00b5s': 1e3, '\u03bcs': 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 }),
);

export const timeFunctions: Library = {
  formatdate: define([textArgument, textArgument], (pattern, timestamp) =>
    formatDate(pattern, parseTimestamp(timestamp)),
  ),
  timeadd: define([textArgument, textArgument], (timestamp, duration) => {
    const time = parseTimestamp(timestamp);
    return formatTimestamp({ ...time, nanoseconds: time.nanoseconds + parseGoDuration(duration) });
  }),
  timecmp: define([textArgument, textArgument], (a, b) =>
    fromCount(Math.sign(Number(parseTimestamp(a).nanoseconds - parseTimestamp(b).nanoseconds))),
  ),
};

function formatDate(pattern: string, time: Time): string {
  countWork(40 + pattern.length);
  const verbs = dateVerbs(time);
  return pattern.replace(/''|'(?:[^']|'')*'?|([a-zA-Z])\1*/g, (piece, letter) => {
    if (letter)
      return verbs.get(piece) ?? fail(`"${piece.slice(0, 9)}" is not a date verb. Put text in single quotes.`);
    if (piece.length === 1 || !piece.endsWith("'")) fail('The format has an unclosed quote.');
    return piece === "''" ? "'" : piece.slice(1, -1).replaceAll("''", "'");
  });
}

function dateVerbs(time: Time): ReadonlyMap<string, string> {
  const date = wallClock(time);
  const hour = date.getUTCHours();
  const [month = '', weekday = ''] = [MONTHS[date.getUTCMonth()], WEEKDAYS[date.getUTCDay()]];
  const numbers = Object.entries({
    M: date.getUTCMonth() + 1,
    D: date.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: date.getUTCMinutes(),
    s: date.getUTCSeconds(),
  });
  return new Map([
    ...numbers.flatMap(([letter, number]) =>
      [1, 2].map((width) => [letter.repeat(width), pad(number, width)] as const),
    ),
    ...Object.entries({
      YY: pad(date.getUTCFullYear() % 100, 2),
      YYYY: pad(date.getUTCFullYear(), 4),
      MMM: month.slice(0, 3),
      MMMM: month,
      EEE: weekday.slice(0, 3),
      EEEE: weekday,
      AA: hour < 12 ? 'AM' : 'PM',
      aa: hour < 12 ? 'am' : 'pm',
      Z: formatZone(time),
      ZZZ: time.offsetMinutes === 0 ? 'UTC' : formatOffset(time, ''),
      ZZZZ: formatOffset(time, ''),
      ZZZZZ: formatOffset(time, ':'),
    }),
  ]);
}

/** In nanoseconds. Go takes the fraction of each part through a double. */
function parseGoDuration(duration: string): bigint {
  countWork(duration.length);
  const invalid = (): never =>
    fail('Expected a duration such as "1h30m", in units from ns to h, of at most 292 years.');
  const parts = duration.replace(/^[+-]/, '');
  if (parts === '0') return 0n;
  let total = 0n;
  for (const [part, whole = '', fraction = '', unit = ''] of parts.matchAll(/(?=.)(\d*)(?:\.(\d*))?([^\d.]*)/gs)) {
    const nanos = NANOS_PER_UNIT.get(unit);
    if (!nanos || !/\d/.test(part) || Number(whole) > 2 ** 63) return invalid();
    const digits = fraction.slice(0, 18);
    total += BigInt(whole) * BigInt(nanos) + BigInt(Math.trunc(Number(digits) * (nanos / 10 ** digits.length)));
  }
  const signed = duration.startsWith('-') ? -total : total;
  return parts && BigInt.asIntN(64, signed) === signed ? signed : invalid();
}
