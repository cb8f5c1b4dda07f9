import { expect, test } from 'vitest';
import { OUTCOMES } from '../../../core/model/record.ts';
import {
  countsAsLastRefresh,
  describeOrigin,
  whatHappened,
  whatToDo,
} from '../../../core/triggers/commands/outcome.ts';
import { recordOf } from '../../support/record.ts';
import { NEW_AMI, OLD_AMI } from '../../support/scenario.ts';

test.each(OUTCOMES)('the first line of %s names the fleet', (outcome) => {
  expect(whatHappened(recordOf({ outcome }))).toContain('shop');
});

test.each([
  [{ outcome: 'rolled-back' }, /nothing to undo.*`start shop`$/],
  [{ outcome: 'rolled-back', quarantined: true }, new RegExp(`\`start shop --image ${NEW_AMI} --ignore-quarantine\``)],
  [{ outcome: 'rolled-back', imageId: OLD_AMI }, /`start shop --keep-image`$/],
  [{ outcome: 'rolled-back', kind: 'rollback' }, new RegExp(`\`rollback shop --to ${NEW_AMI}\``)],
  [
    { outcome: 'cancelled', instances: { added: ['i-1'], removed: [] } },
    new RegExp(`finish it: \`start shop --image ${NEW_AMI}\`\nTo undo it: \`rollback shop\``),
  ],
  [{ outcome: 'cancelled', imageId: OLD_AMI, force: true }, /finish it: `start shop --keep-image --force`/],
  [{ outcome: 'cancelled', imageId: null }, /finish it: `start shop`/],
  [{ outcome: 'trial-passed', imageId: OLD_AMI, version: 3 }, /`start shop --keep-image --from-version 3`$/],
  [{ outcome: 'rolled-back', quarantined: true, imageId: OLD_AMI }, /With new user data: `start shop --keep-image`/],
  [
    { outcome: 'rolled-back', quarantined: true, imageId: OLD_AMI, follow: 'latest' },
    /Make a launch template version.*: `start shop`\n/,
  ],
  [
    { outcome: 'rolled-back', quarantined: true, version: 3 },
    /--from-version NUMBER`\n.*--from-version 3 --ignore-quarantine`$/,
  ],
])('the next step after %j', (fields, next) => {
  expect(whatToDo(recordOf(fields), (words) => `\`${words}\``)).toMatch(next);
});

test.each([
  ['rolled-back', 'tasks-failing', true],
  ['refused', 'image-not-found', true],
  ['refused', 'image-quarantined', false],
  ['refused', 'busy', false],
  ['unchanged', undefined, false],
])('whether status shows %s (%s) as the last refresh', (outcome, code, shown) => {
  expect(countsAsLastRefresh(recordOf({ outcome, cause: code && { code, message: '' } }))).toBe(shown);
});

test('a change that keeps the AMI is not described as a move to it', () => {
  const record = recordOf({ outcome: 'rolled-back', imageId: OLD_AMI, changes: ['UserData'] });
  expect(whatHappened(record)).toBe(
    'shop is back on its earlier launch settings: the refresh of UserData did not work, and was undone.',
  );
});

test.each([
  [{ trigger: 'schedule' }, 'Started by the schedule'],
  [{ trigger: 'manual' }, 'Started by a direct StartExecution, whose caller is in CloudTrail'],
  [{ trigger: 'chat', requestedBy: 'U1', approvedBy: 'U2' }, 'Started by U1 (chat); approved by U2'],
])('the record %j says who started it', (fields, origin) => expect(describeOrigin(recordOf(fields))).toBe(origin));
