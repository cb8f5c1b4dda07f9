import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextOpening } from '../../core/config/window.ts';

const opening = (cron: string, hours: number, now: string, timezone = 'Europe/Berlin'): string =>
  new Date(nextOpening({ cron, duration: hours * 3600, timezone }, Date.parse(now)))
    .toISOString()
    .replace(':00.000', '');

test.each([
  ['before it opens', '2026-01-05T12:59Z', '2026-01-05T13:00Z'],
  ['as it opens', '2026-01-05T13:00Z', '2026-01-05T13:00Z'],
  ['in its last minute', '2026-01-05T13:59Z', '2026-01-05T13:59Z'],
  ['as it closes', '2026-01-05T14:00Z', '2026-01-12T13:00Z'],
  ['when summer time begins in between', '2026-03-24T00:00Z', '2026-03-30T12:00Z'],
])('a weekly window is right about whether it is open, and when it next opens, %s', (_, now, expected) => {
  expect(opening('0 14 * * MON', 1, now)).toBe(expected);
});

test('a window stays open past midnight', () => {
  expect(opening('0 23 * * FRI', 4, '2026-01-10T01:30Z')).toBe('2026-01-10T01:30Z');
});

test.each(['30 2 * * *', '30 2,14 * * *'])('%s opens at the end of the hour that summer time skips', (cron) => {
  expect(opening(cron, 1, '2026-03-29T00:00Z')).toBe('2026-03-29T01:00Z');
  expect(opening(cron, 1, '2026-03-29T01:59Z')).toBe('2026-03-29T01:59Z');
});

test('a window in the hour that repeats when summer time ends opens once, for its real duration', () => {
  expect(opening('0 2 * * *', 0.5, '2026-10-25T00:10Z')).toBe('2026-10-25T00:10Z');
  expect(opening('0 2 * * *', 0.5, '2026-10-25T00:40Z')).toBe('2026-10-26T01:00Z');
  expect(opening('0 2 * * *', 0.5, '2026-10-25T01:10Z')).toBe('2026-10-26T01:00Z');
  expect(opening('0 2 * * *', 0.5, '2026-10-25T01:40Z')).toBe('2026-10-26T01:00Z');
});

test('a date that never comes never opens', () => {
  expect(nextOpening({ cron: '0 2 30 2 *', duration: 60, timezone: 'UTC' }, 0)).toBe(Number.POSITIVE_INFINITY);
});

test('a window is open at the time that it says it opens, around any clock change', () => {
  const changes = ['2026-03-08', '2026-03-29', '2026-04-05', '2026-10-04', '2026-10-25', '2026-11-01'];
  fc.assert(
    fc.property(
      fc.constantFrom(...changes),
      fc.integer({ min: -86_400_000, max: 86_400_000 }),
      fc.constantFrom('Europe/Berlin', 'America/New_York', 'Australia/Lord_Howe'),
      fc.integer({ min: 0, max: 3 }),
      (day, offset, timezone, hour) => {
        const window = { cron: `15 ${hour} * * *`, duration: 1800, timezone };
        const now = Date.parse(day) + offset;
        const opens = nextOpening(window, now);
        expect(opens - now).toBeLessThanOrEqual(25 * 3_600_000);
        expect(nextOpening(window, opens)).toBe(opens);
      },
    ),
    { seed: 5, numRuns: 150 },
  );
});
