import { expect, test } from 'vitest';
import { EMPTY_LEDGER as NOTHING } from '../../../core/workflow/documents/ledger.ts';
import { isDoneWith } from '../../../core/workflow/ledger/attempts.ts';
import { withEndedRun } from '../../../core/workflow/ledger/ended-run.ts';

const HOUR = 3_600_000;
const SHORTAGE = { outcome: 'rolled-back', cause: { code: 'launch-failed' } };
const BROKEN = { outcome: 'rolled-back', cause: { code: 'tasks-failing' }, blamesImage: true };

/** The ledger after a run on `ami` has ended at that hour. */
function after(ledger, hour: number, ending, request = {}, fleet = { automatic: true }) {
  const kind = request.rollback ? 'rollback' : 'refresh';
  const endedAt = new Date(hour * HOUR).toISOString();
  const record = { ...ending, imageId: 'ami', kind, trigger: 'manual', endedAt, warnings: [] };
  return withEndedRun(ledger, {
    run: { fleet, request, plan: { userDataDigest: 'digest' } },
    record,
    ending,
    cancel: ending.cancel,
  });
}

test('the wait after a capacity shortage doubles from an hour to a day, even if a run is recorded twice', () => {
  let [ledger, hour] = [NOTHING, 0];
  const waits = Array.from({ length: 7 }, () => {
    ledger = after(after(ledger, hour, SHORTAGE), hour, SHORTAGE);
    const { at } = ledger.attempts[0].retry;
    expect([isDoneWith(ledger, { imageId: 'ami' }, at - 1), isDoneWith(ledger, { imageId: 'ami' }, at)]).toEqual([
      true,
      false,
    ]);
    const wait = at / HOUR - hour;
    hour += wait;
    return wait;
  });
  expect(waits).toEqual([1, 2, 4, 8, 16, 24, 24]);
  expect(ledger.quarantines).toEqual([]);
});

test('a refresh that could not go back is tried again only if the old version failed the same check', () => {
  const retryOf = (result: string) =>
    after(NOTHING, 0, { outcome: 'failed', cause: { code: 'rollback-failed' }, control: { result } }).attempts[0].retry;
  expect([retryOf('failed')?.at, retryOf('unavailable')]).toEqual([HOUR, undefined]);
});

test.each([
  ['a cancelled retry', after(after(NOTHING, 0, SHORTAGE), 1, { outcome: 'cancelled' })],
  ['a retry that had nothing to do', after(after(NOTHING, 0, SHORTAGE), 1, { outcome: 'unchanged' })],
  ['a capacity shortage whose rollback failed', after(NOTHING, 0, { ...SHORTAGE, outcome: 'failed' })],
  ['a capacity shortage in a fleet with automatic: false', after(NOTHING, 0, SHORTAGE, {}, { automatic: false })],
  ['a rollback that a person ordered', after(NOTHING, 0, { ...SHORTAGE, cause: { code: 'ordered' } })],
  [
    'a capacity shortage that someone cancelled during its rollback',
    after(NOTHING, 0, { ...SHORTAGE, cancel: { by: 'ann' } }),
  ],
  ['a bypassed gate', after(NOTHING, 0, { ...SHORTAGE, cause: { code: 'gate-bypassed' } })],
  ['a rejected retry', after(after(NOTHING, 0, SHORTAGE), 1, { outcome: 'refused', cause: { code: 'not-approved' } })],
  [
    'a second failure after one that cost an old host',
    after(after(NOTHING, 0, { ...SHORTAGE, wasCostly: true }), 1, SHORTAGE),
  ],
  ['a capacity shortage in a rollback', after(NOTHING, 0, SHORTAGE, { rollback: true })],
  ['a capacity shortage with a quarantined AMI', after(after(NOTHING, 0, BROKEN), 1, SHORTAGE)],
])('%s is not tried again', (_, ledger) => {
  expect(isDoneWith(ledger, { imageId: 'ami' }, 1000 * HOUR)).toBe(true);
});

test('an attempt that cost an old host gets one retry, even if it is recorded twice', () => {
  const costly = { outcome: 'rolled-back', cause: { code: 'service-error' }, wasCostly: true };
  expect(isDoneWith(after(after(NOTHING, 0, costly), 0, costly), { imageId: 'ami' }, HOUR)).toBe(false);
});

test('the services that failed tries left unproven must be proven until a refresh succeeds', () => {
  const leaving = (...untried) => ({ ...SHORTAGE, evidence: { services: [], untried } });
  const twice = after(after(NOTHING, 0, leaving('api')), 1, leaving('cron'));
  expect(twice.attempts[0].owedServices).toEqual(['api', 'cron']);
  expect(after(NOTHING, 0, { ...leaving('api'), outcome: 'cancelled' }).attempts[0].owedServices).toEqual(['api']);
  expect(after(twice, 2, { outcome: 'succeeded' }).attempts[0].owedServices).toBeUndefined();
});

test.each([{ outcome: 'trial-passed' }, { outcome: 'cancelled' }, SHORTAGE])(
  'a try that ends $outcome proves nothing, and leaves its AMI to automatic triggers',
  (ending) => expect(after(NOTHING, 0, ending, { trialOnly: true })).toEqual(NOTHING),
);

test('a try quarantines a broken AMI, and a try that passes ends that quarantine but not one from a refresh', () => {
  const ledger = after(NOTHING, 0, BROKEN, { trialOnly: true });
  expect(ledger).toMatchObject({ attempts: [{ trialOnly: true }], quarantines: [{ code: 'tasks-failing' }] });
  const passed = (before) => after(before, 1, { outcome: 'trial-passed' }, { trialOnly: true });
  expect(passed(ledger)).toEqual(NOTHING);
  expect(passed(after(NOTHING, 0, BROKEN)).quarantines).toHaveLength(1);
});
