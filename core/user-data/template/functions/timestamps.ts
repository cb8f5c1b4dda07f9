// Parses and formats RFC 3339 timestamps as Terraform does, with nanoseconds and the original zone offset.
import { fail } from '../failure.ts';
import { countWork } from '../limits.ts';

export interface Time {
  /** Since 1970, in UTC. */
  readonly nanoseconds: bigint;
  readonly offsetMinutes: number;
}

const NANOS_PER_SECOND = 1_000_000_000n;
const RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.\d+)?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

export function parseTimestamp(text: string): Time {
  return timeFromFields(RFC_3339.exec(text)) ?? fail('Expected an RFC 3339 timestamp, such as 2026-01-31T09:00:00Z.');
}

/** Takes a match whose groups are the year to the second, and the zone. Gives undefined if there is no such time. */
export function timeFromFields(match: RegExpExecArray | null): Time | undefined {
  if (!match) return undefined;
  // Parsing counts against the template's limit on evaluation steps.
  countWork(20);
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = match.slice(1, 7).map((n) => Number(n ?? 0));
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  if (date.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second > 59) return undefined;
  const zone = match[7] ?? 'Z';
  const offsetMinutes = (zone.startsWith('-') ? -1 : 1) * (Number(zone.slice(1, 3)) * 60 + Number(zone.slice(4)));
  const seconds = date.setUTCHours(hour, minute - offsetMinutes, second) / 1000;
  const fraction = /\.(\d{1,9})/.exec(match[0])?.[1] ?? '';
  return { nanoseconds: BigInt(seconds) * NANOS_PER_SECOND + BigInt(fraction.padEnd(9, '0')), offsetMinutes };
}

/** A Date whose UTC fields hold the timestamp's local time, to the second. */
export function wallClock({ nanoseconds, offsetMinutes }: Time): Date {
  const seconds = nanoseconds / NANOS_PER_SECOND - (nanoseconds % NANOS_PER_SECOND < 0n ? 1n : 0n);
  return new Date((Number(seconds) + offsetMinutes * 60) * 1000);
}

export function formatOffset({ offsetMinutes }: Time, separator: string): string {
  const size = Math.abs(offsetMinutes);
  return `${offsetMinutes < 0 ? '-' : '+'}${pad(Math.floor(size / 60), 2)}${separator}${pad(size % 60, 2)}`;
}

export function formatZone(time: Time): string {
  return time.offsetMinutes === 0 ? 'Z' : formatOffset(time, ':');
}

export function formatTimestamp(time: Time): string {
  const date = wallClock(time);
  return pad(date.getUTCFullYear(), 4) + date.toISOString().slice(-20, -5) + formatZone(time);
}

export function pad(number: number, width: number): string {
  return (number < 0 ? '-' : '') + String(Math.abs(number)).padStart(width, '0');
}
