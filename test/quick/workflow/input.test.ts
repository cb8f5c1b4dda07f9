import { expect, it } from 'vitest';
import { readInput } from '../../../core/workflow/input.ts';
import { NEW_AMI } from '../../support/scenario.ts';

const DEFAULTS = {
  dryRun: false,
  force: false,
  ignoreQuarantine: false,
  rollback: false,
  trialOnly: false,
  trigger: 'manual',
};
const mistakesIn = (fields: object): string[] => readInput({ fleet: 'shop', ...fields }).mistakes;

it('an input with only a fleet is a manual refresh', () => {
  expect(readInput({ fleet: 'shop' })).toEqual({ request: { fleet: 'shop', ...DEFAULTS }, mistakes: [] });
});

it('the valid fields of a bad input are kept, and takeOver is returned apart from the request', () => {
  const { request, takeOver } = readInput({ fleet: 'shop', requestedBy: 'alice', force: 1, takeOver: 'run' });
  expect([request, takeOver]).toEqual([{ fleet: 'shop', ...DEFAULTS, requestedBy: 'alice' }, 'run']);
});

it.each([
  { fleet: 'a_b.c-1'.padEnd(100, 'x'), imageId: NEW_AMI, version: 1, trigger: 'schedule', reason: 'x'.repeat(1000) },
  { rollback: true, undoes: 'run' },
  { pinOnly: true, trigger: 'schedule', dryRun: false },
  { keepImage: true, trialOnly: true, awaitTurn: true, rollback: false },
])('%j is valid', (fields) => expect(mistakesIn(fields)).toEqual([]));

it.each([
  ['fleet', ['', 'a b', ' a', 'a ', 'x'.repeat(101), 1], "a fleet's name"],
  ['imageId', ['ami', [NEW_AMI]], 'an AMI ID such as'],
  ['version', [0, -1, 1.5, '1'], "a launch template version's number"],
  ['force', ['true', 1], 'true or false'],
  ['reason', ['x'.repeat(1001), ['x']], 'text of at most 1000 characters'],
  ['trigger', ['cron'], 'one of event, schedule, manual'],
])('a bad value of %s is reported under that key', (key, values, expected) => {
  const mistake = expect.stringMatching(new RegExp(`"${key}" is .+\\. It must be ${expected}`));
  for (const value of values) expect(mistakesIn({ [key]: value })).toEqual([mistake]);
});

it.each([[null], ['shop'], [['shop']], [{}]])('the input %j is reported as naming no fleet', (input) => {
  expect(readInput(input)).toMatchObject({
    request: { fleet: '' },
    mistakes: [expect.stringContaining('names no fleet')],
  });
});

it.each(['imageID', 'constructor'])('the key %s is unknown', (key) => {
  expect(mistakesIn({ [key]: 1 })).toEqual([expect.stringMatching(new RegExp(`unknown key .${key}.*imageId`))]);
});

it.each([
  [{ trialOnly: true, rollback: true }, 'a rollback has no trial'],
  [{ awaitTurn: true, rollback: true }, 'a rollback never waits'],
  [{ keepImage: true, imageId: NEW_AMI }, 'each chooses the AMI'],
  [{ keepImage: true, rollback: true }, 'a rollback restores the AMI too'],
  [{ version: 2, rollback: true }, 'a rollback goes to the version that ran before'],
  [{ takeOver: 'run', dryRun: true }, '"takeOver" takes no options'],
  [{ pinOnly: true, rollback: true }, '"pinOnly" takes no options'],
  [{ pointBack: true, dryRun: true }, '"pointBack" takes no options'],
  [{ undoes: 'run' }, '"undoes" goes with "rollback"'],
  [{ undoes: 'run', rollback: true, imageId: NEW_AMI }, 'without "imageId"'],
])('the keys of %j are reported as conflicting', (fields, words) =>
  expect(mistakesIn(fields)).toEqual([expect.stringContaining(words)]),
);
