// A record in words: each sentence that people get, for the record that calls for it.
import { expect, it } from 'vitest';
import {
  countsAsLastRefresh,
  describeFacts,
  describeOrigin,
  explain,
  titleOf,
  whatHappened,
  whatToDo,
} from '../../../core/triggers/commands/outcome.ts';
import { recordOf } from '../../support/record.ts';

const record = (fields: object) => recordOf({ imageId: 'NEW', previousImageId: 'OLD', ...fields });
const quote = (words: string): string => `\`${words}\``;
const cause = (code: string) => ({ cause: { code, message: 'Because.' } });
const KEPT = { imageId: 'OLD' };
const HALFWAY = { outcome: 'cancelled', instances: { added: ['i-2'], removed: ['i-1'] } };

it.each([
  [{}, 'shop now runs NEW.'],
  [{ kind: 'rollback' }, 'shop is back on NEW.'],
  [KEPT, 'shop still runs OLD, on new instances: the refresh succeeded.'],
  [{ outcome: 'unchanged' }, 'Nothing was changed: shop already runs NEW.'],
  [{ outcome: 'unchanged', imageId: null }, 'Nothing was changed: shop has nothing to roll back.'],
  [
    { outcome: 'planned', kind: 'rollback' },
    'Nothing was changed in shop: the rollback to NEW passed its checks in a dry run.',
  ],
  [{ outcome: 'trial-passed' }, 'shop is back on OLD: NEW passed its trial.'],
  [{ outcome: 'trial-passed', ...KEPT }, 'shop is back on its earlier launch settings: the change passed its trial.'],
  [{ outcome: 'refused', dryRun: true }, 'Nothing was changed in shop: the refresh to NEW was refused in a dry run.'],
  [
    { outcome: 'refused', fleet: '', imageId: null, previousImageId: null },
    'Nothing was changed: the refresh was refused.',
  ],
  [{ outcome: 'cancelled', trialOnly: true }, 'shop is back on OLD: the try of NEW was cancelled.'],
  [HALFWAY, 'shop keeps the new instances that were already in service: the refresh to NEW was cancelled.'],
  [
    { outcome: 'rolled-back', ...cause('ordered') },
    'shop is back on OLD: the refresh to NEW was rolled back on request.',
  ],
  [
    { outcome: 'rolled-back', previousImageId: null },
    'shop is back on what it ran before: the refresh to NEW did not work, and was undone.',
  ],
  [{ outcome: 'failed' }, 'shop needs a person: the refresh to NEW did not work, and could not be undone.'],
])('the first line for the record %j says what happened', (fields, text) =>
  expect(whatHappened(record(fields))).toBe(text),
);

it.each([
  [{}, undefined],
  [{ outcome: 'refused' }, undefined],
  [{ outcome: 'cancelled', trialOnly: true }, undefined],
  [{ outcome: 'rolled-back', ...cause('ordered') }, /not repeated automatically.*`start shop --image NEW`$/],
  [{ quarantined: true }, /too late.*still runs it.*`rollback shop`$/],
  [
    { outcome: 'rolled-back', retryAt: '2026-03-02T10:00:00.000Z' },
    /by itself at 2026-03-02T10:00:00Z.*\n.*`start shop`$/,
  ],
  [{ ...HALFWAY, keptNewInstances: false }, /^To finish it: `start shop --image NEW`$/],
  [
    { outcome: 'rolled-back', quarantined: true, ...cause('ordered') },
    /quarantined for shop.*`quarantine NEW --lift`$/,
  ],
  [
    { outcome: 'rolled-back', quarantined: true },
    /^There is nothing to undo.*\nWith a new AMI, .*--image NEW: `start shop`\nIf the/,
  ],
  [
    { outcome: 'rolled-back', quarantined: true, version: 3, ...KEPT },
    /\nWith a launch template.*`start shop --keep-image --from-version NUMBER`/,
  ],
  [{ outcome: 'rolled-back', trialOnly: true }, /`try shop`$/],
  [{ outcome: 'rolled-back', kind: 'rollback', imageId: null }, /`rollback shop --to AMI`$/],
  [{ outcome: 'failed', quarantined: true }, /check what runs: `status shop`$/],
  [{ ...HALFWAY, kind: 'rollback' }, /^To finish it: `rollback shop --to NEW`$/],
])('the advice for the record %j names the next command', (fields, next) => {
  expect(whatToDo(record(fields), quote)).toEqual(next && expect.stringMatching(next));
});

it.each([
  [record({}), 'Refresh of shop'],
  [record({ kind: 'rollback' }), 'Rollback of shop'],
  [{ fleet: 'shop', rollback: true }, 'Rollback of shop'],
  [{ fleet: '', trialOnly: true }, 'Try of no fleet'],
])('the title of %j', (work, title) => expect(titleOf(work)).toBe(title));

it.each([[{ dryRun: true }], [{ outcome: 'planned' }], [cause('bad-input')], [cause('paused')]])(
  '%j is not shown as the last refresh',
  (fields) => {
    expect([countsAsLastRefresh(record({})), countsAsLastRefresh(record(fields))]).toEqual([true, false]);
  },
);

it("a record's audit lines leave out empty lists, and give the full count of shortened ones", () => {
  const ending = ['Started by the schedule', 'In account 111122223333, us-east-1: shop-1'];
  const empty = { changes: [], evidence: { services: [], untried: [] }, instances: { added: [], removed: [] } };
  expect([describeFacts(record({})), describeFacts(record(empty))]).toEqual([ending, ending]);
  const whole = { changes: ['ImageId'], evidence: { services: ['api'], untried: ['db'] }, ...HALFWAY };
  expect(describeFacts(record(whole))).toEqual([
    'Launch settings that differ: ImageId',
    'Ran healthy on the new hosts: api',
    'Not proven on the new hosts: db',
    'Instances added: i-2',
    'Instances removed: i-1',
    ...ending,
  ]);
  const cut = { instances: { added: Array(250).fill('i-2'), removed: [], counts: { added: 301, removed: 0 } } };
  expect(describeFacts(record(cut))[0]).toMatch(/^Instances added: i-2, .* and 281 more$/);
  expect(describeOrigin(record({ trigger: 'event', reason: 'a patch' }))).toBe('Started by an event; reason: a patch');
});

it('an explanation gives the cause, the next step and each warning', () => {
  const failed = record({ outcome: 'failed', ...cause('alarm'), warnings: [{ code: 'imds-v2', message: 'Mind.' }] });
  const [why, warning] = ['Why (alarm): Because.', 'Warning (imds-v2): Mind.'];
  expect(explain(failed, quote)).toEqual([why, expect.stringMatching(/^Next: Follow/), warning]);
  expect([explain(failed), explain(record({}), quote)]).toEqual([[why, warning], []]);
});
