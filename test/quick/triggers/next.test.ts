import { describe, expect, test } from 'vitest';
import type { Fleet } from '../../../core/model/fleet.ts';
import { nextFor } from '../../../core/triggers/dispatch/next.ts';
import { observedLedgerEdit } from '../../../core/triggers/dispatch/observe.ts';
import type { FleetSnapshot, StackSnapshot } from '../../../core/triggers/dispatch/types.ts';
import type { Lock } from '../../../core/workflow/documents/fleet-state.ts';
import { type Attempt, EMPTY_LEDGER } from '../../../core/workflow/documents/ledger.ts';
import { Scenario } from '../../support/scenario.ts';

const DAY_MS = 86_400_000;
const NOW = 10 * DAY_MS;
const [STANDARD] = new Scenario().toDeployment().fleets as [Fleet];
/** `v3` was created on day 3. */
const IMAGES = Object.fromEntries([1, 2, 3, 9].map((day) => [`v${day}`, { createdAt: day * DAY_MS }]));

interface Given {
  runs?: string[];
  offered?: string[];
  attempts?: Attempt[];
  rules?: Partial<Fleet>;
}

function fleet(
  name: string,
  { runs = ['v1'], offered = ['v3', 'v2', 'v1'], attempts = [], rules }: Given,
): FleetSnapshot {
  return {
    fleet: { ...STANDARD, name, cluster: name, ...rules },
    groups: [{ name, desired: runs.length, images: new Map(runs.map((id) => [id, 1])), steady: true }],
    ledger: {
      ...EMPTY_LEDGER,
      attempts,
      proofs: attempts.flatMap(({ imageId, provenAt: at }) =>
        at ? { imageId, source: 'refresh', at, soakingSince: at } : [],
      ),
    },
    candidates: offered.map((imageId) => ({ imageId, createdAt: IMAGES[imageId]?.createdAt ?? 0 })),
  };
}

/** Such as `v3`, `v3 soak` or `up-to-date`. */
function next(given: Given, staging: Given = {}, state: Partial<StackSnapshot> = {}): string {
  const fleets = [fleet('web', given), fleet('staging', staging)] as const;
  const firstSeen = { images: IMAGES, offered: {}, builds: {}, settled: {} };
  const snapshot = {
    now: NOW,
    maxConcurrent: 2,
    locks: {},
    pauses: {},
    bans: {},
    firstSeen,
    storedFirstSeen: firstSeen,
    ...state,
  };
  // The dispatcher first saw all this a day ago.
  const rules = fleets.map((each) => each.fleet);
  for (const each of fleets)
    each.ledger = observedLedgerEdit({ ...snapshot, now: NOW - DAY_MS }, each, rules)(each.ledger);
  const byName = new Map(fleets.map((each) => [each.fleet.name, each]));
  const { imageId, blocker } = nextFor({ ...snapshot, fleets: byName }, fleets[0]);
  return [imageId, blocker?.code].filter(Boolean).join(' ');
}

const tried = (imageId: string, outcome: Attempt['outcome']): Attempt => ({ imageId, outcome, endedAt: 0 });
const short = (imageId: string, at: number): Attempt => ({ ...tried(imageId, 'rolled-back'), retry: { count: 1, at } });
const proven = (imageId: string, day: number): Attempt => ({ ...tried(imageId, 'succeeded'), provenAt: day * DAY_MS });
const lock = (cluster: string, rolling = true): Lock => ({ runId: 'r', execution: 'e', cluster, rolling, since: 0 });
const minAge = (days: number): Partial<Fleet> => ({ image: { ...STANDARD.image, minAge: days * 86_400 } });
const after = (days: number): Given => ({ rules: { after: [{ fleet: 'staging', soak: days * 86_400 }] } });

test.each<[string, Given, string]>([
  ['the newest AMI is next', {}, 'v3'],
  ['a fleet on the newest has nothing to do', { runs: ['v3'] }, 'up-to-date'],
  ['a fleet that is partly on the newest gets the rest', { runs: ['v1', 'v3'] }, 'v3'],
  ['no instance is taken back to an older AMI', { runs: ['v1', 'v9'] }, 'up-to-date'],
  ['an AMI of unknown age is replaced', { runs: ['gone'] }, 'v3'],
  ['a rule that matches nothing says so', { offered: [] }, 'no-image'],
  ['a cancelled AMI is not tried again', { runs: ['v1', 'v3'], attempts: [tried('v3', 'cancelled')] }, 'tried'],
  ['a revert by another tool is left alone', { attempts: [proven('v3', 4)] }, 'tried'],
  [
    'a bad AMI that is withdrawn brings no older one',
    { offered: ['v2'], attempts: [tried('v3', 'rolled-back')] },
    'tried',
  ],
  ['the AMI after a bad one is taken', { attempts: [tried('v2', 'rolled-back')] }, 'v3'],
  ['a young AMI does not hold up one that is old enough', { offered: ['v9', 'v3'], rules: minAge(2) }, 'v3'],
  ['a shortage of capacity is waited out', { attempts: [short('v3', NOW + 1)] }, 'v3 capacity'],
  ['an AMI is tried again once the wait after a capacity shortage is over', { attempts: [short('v3', NOW)] }, 'v3'],
  ['a newer AMI does not wait for the retry of an older one', { attempts: [short('v2', NOW + 1)] }, 'v3'],
  [
    'a failed try keeps its AMI out, and no older one',
    { attempts: [{ ...tried('v3', 'rolled-back'), trialOnly: true }] },
    'v2',
  ],
  ['a young AMI waits', { offered: ['v9'], rules: minAge(2) }, 'v9 min-age'],
  ['a manual fleet waits for a person', { rules: { automatic: false } }, 'v3 manual'],
  [
    'a closed window delays the next AMI',
    { rules: { window: { cron: '0 5 * * *', duration: 60, timezone: 'UTC' } } },
    'v3 window',
  ],
])('%s', (_, given, expected) => {
  expect(next(given)).toBe(expected);
});

describe('after', () => {
  test.each<[string, number, Given, string]>([
    ['waits for the proof', 0, {}, 'v3 after'],
    ['follows the proof', 0, { runs: ['v3'], attempts: [proven('v3', 9)] }, 'v3'],
    ['waits for the soak', 2, { runs: ['v3'], attempts: [proven('v3', 9)] }, 'v3 soak'],
    [
      'takes what has soaked, though staging moved on',
      2,
      { runs: ['v3'], attempts: [proven('v2', 8), proven('v3', 9)] },
      'v2',
    ],
    ['takes the last good AMI', 0, { runs: ['v2'], attempts: [proven('v2', 8), tried('v3', 'rolled-back')] }, 'v2'],
    ['counts an AMI that staging always ran', 1, { runs: ['v3'] }, 'v3'],
    ['soaks that AMI from when it was first seen', 2, { runs: ['v3'] }, 'v3 soak'],
    [
      'does not count a success that no instance tested',
      0,
      { runs: ['v3'], attempts: [tried('v3', 'succeeded')] },
      'v3 after',
    ],
    ['drops a proof when staging is taken back', 0, { runs: ['v1'], attempts: [proven('v3', 9)] }, 'v3 after'],
  ])('%s', (_, soakDays, staging, expected) => {
    expect(next(after(soakDays), staging)).toBe(expected);
  });

  test('does not count a refresh that is still baking', () => {
    const locks = { staging: lock('staging') };
    expect(next(after(0), { runs: ['v3'] }, { locks })).toBe('v3 after');
  });
});

test('a pause holds a fleet until its end', () => {
  expect(next({}, {}, { pauses: { '*': { by: 'ann', since: 0 } } })).toBe('v3 paused');
  expect(next({}, {}, { pauses: { web: { by: 'ann', since: 0, until: NOW } } })).toBe('v3');
});

test('a refresh needs a slot and its cluster, except to ask for approval', () => {
  const full = { locks: { a: lock('a'), b: lock('b') } };
  expect(next({}, {}, full)).toBe('v3 turn');
  expect(next({}, {}, { locks: { a: lock('web') } })).toBe('v3 turn');
  expect(next({}, {}, { locks: { a: lock('web', false), b: lock('b') } })).toBe('v3');
  expect(next({ rules: { approval: { timeout: 60 } } }, {}, full)).toBe('v3');
});
