// What a snapshot says of a fleet, and what follows from it, on snapshots that are written out by hand.
import { describe, expect, it } from 'vitest';
import {
  describeFleet,
  describeImage,
  describePhase,
  summarizeFleet,
} from '../../../core/triggers/commands/describe.ts';
import { hasQuarantines, quarantinedLaunchesOf } from '../../../core/triggers/dispatch/launches.ts';
import { hasFreeSlot, isWaitingFor, needsPin, nextFor } from '../../../core/triggers/dispatch/next.ts';
import { isOverdue, onlyHealthyImage, runningImages } from '../../../core/triggers/dispatch/running.ts';
import { Scenario } from '../../support/scenario.ts';
import { spec } from '../kit/edits.ts';
import { type Loose, onBench, TEMPLATE } from '../kit/index.ts';
import { attempt, ledgerWith, order, proof, quarantine } from '../kit/ledger.ts';
import { start } from '../kit/refresh.ts';

const NOW = 10_000;
const [FLEET] = new Scenario().toDeployment().fleets;
const IMAGES = { v1: { createdAt: 1000 }, v2: { createdAt: 2000 }, v3: { createdAt: 3000 } };
const FOLLOWS = { follow: 'latest' };
const LATEST = {
  imageId: 'v2',
  createdAt: 2000,
  versions: { numbers: { lt: 2 }, digest: 'd' },
  behind: ['g'],
  otherImageIds: [],
};
const LOCKS = { locks: { shop: { runId: 'run-1', rolling: true } } };

const group = (counts: object, more: object = {}): Loose => ({
  name: 'g',
  desired: 1,
  steady: true,
  images: new Map(Object.entries(counts)),
  ...more,
});

function subject({ rules, facts, ...more }: Loose = {}): Loose {
  const candidates = [{ imageId: 'v2', createdAt: 2000 }];
  return { fleet: { ...FLEET, ...rules }, groups: [group({ v1: 1 })], ledger: ledgerWith(facts), candidates, ...more };
}

function snapshot(subjects: Loose[], { builds = {}, ...more }: Loose = {}): Loose {
  const fleets = new Map(subjects.map((each) => [each.fleet.name, each]));
  return {
    now: NOW,
    maxConcurrent: 1,
    locks: {},
    pauses: {},
    bans: {},
    upstream: new Map(),
    firstSeen: { images: IMAGES, builds },
    fleets,
    ...more,
  };
}

function blockerOf(given: object, state: object = {}, ...others: Loose[]): string | undefined {
  const own = subject(given);
  const { blocker } = nextFor(snapshot([own, ...others], state), own);
  return blocker && `${blocker.code}: ${blocker.message}`;
}

describe('what blocks a fleet', () => {
  const following = { rules: FOLLOWS, latest: LATEST };
  const retried = (retry: object) => ({
    facts: { attempts: [attempt('v2', 'rolled-back', { retry: { count: 1, at: NOW + 1, ...retry } })] },
  });
  const BUILT = { candidates: [{ imageId: 'v2', createdAt: 2000, build: 'arn' }] };

  it.each<[object, object, RegExp | undefined]>([
    [{}, LOCKS, /^busy: run-1 is under way$/],
    [{ candidates: [] }, {}, /^no-image: no AMI matches its image rule$/],
    [{ groups: [group({ v2: 1 })] }, {}, /^up-to-date: no AMI is newer than what it runs$/],
    [{ groups: [group({ v1: 1, v3: 1 })] }, {}, /^up-to-date: some instances run an AMI that is newer than v2$/],
    [
      { facts: { attempts: [attempt('v2', 'cancelled')] } },
      {},
      /^tried: v2 has been tried already, and is not repeated automatically \(cancelled\)$/,
    ],
    [BUILT, { builds: { v2: 'failed' } }, /^untested: v2 failed Image Builder's tests$/],
    [BUILT, { builds: { v2: 'passed' } }, undefined],
    [{ rules: { automatic: false } }, {}, /^manual: it has automatic: false, so only people start its refreshes$/],
    [{}, { pauses: { shop: { by: 'ann' } } }, /^paused: ann paused it$/],
    [retried({}), {}, /^capacity: its last refresh could not launch instances/],
    [retried({ code: 'alarm' }), {}, /^retry: its last refresh rolled back without blame on the change \(alarm\)/],
    [{ rules: { window: { cron: '0 5 * * *', duration: 60, timezone: 'UTC' } } }, {}, /^window: its window is closed$/],
    [
      { facts: { refusal: { imageId: 'v2', code: 'no-proof', message: 'Why.' } } },
      {},
      /^refused: a check fails.*\(no-proof\): Why\.$/,
    ],
    [{ ...following, latest: { ...LATEST, behind: [] } }, {}, /^up-to-date: it has taken the latest, version 2 of lt$/],
    [{ ...following, latest: { ...LATEST, behind: [] }, groups: [] }, {}, undefined],
    [
      { ...following, facts: { attempts: [attempt('v2', 'cancelled', LATEST)] } },
      {},
      /^tried: version 2 of lt has been tried already/,
    ],
    [
      { ...following, latest: { ...LATEST, otherImageIds: ['v3'] }, facts: { quarantines: [quarantine('v3')] } },
      {},
      /^quarantined: a version also names v3, and /,
    ],
    [
      { ...following, latest: { ...LATEST, otherImageIds: ['v1', 'v3'] }, facts: { quarantines: [quarantine('v1')] } },
      {},
      undefined,
    ],
  ])('with the settings %j and the state %j', (given, state, expected) => {
    expect(blockerOf(given, state)).toEqual(expected && expect.stringMatching(expected));
  });

  it.each<[string, object, object, RegExp | undefined]>([
    ['has taken its own', {}, {}, undefined],
    ['has not', { latest: LATEST }, {}, /^after: staging has not taken its own latest version$/],
    ['is still rolling it', {}, { locks: { staging: {} } }, /^after: staging has not taken/],
    [
      'is still soaking it',
      { facts: { attempts: [attempt('v1', 'succeeded', { ...LATEST, endedAt: NOW })] } },
      {},
      /^soak/,
    ],
    ['has soaked it undisturbed', { facts: { proofs: [proof('v1', NOW)] } }, {}, undefined],
    ['has had its soak restarted', { facts: { proofs: [proof('v1', 0, { soakingSince: NOW })] } }, {}, /^soak/],
  ])('that follows its template, after an earlier fleet that %s', (_, staging, state, expected) => {
    const earlier = subject({ rules: { ...FOLLOWS, name: 'staging' }, latest: { ...LATEST, behind: [] }, ...staging });
    const own = { rules: { ...FOLLOWS, after: [{ fleet: 'staging', soak: 5 }] }, latest: { ...LATEST, imageId: 'v1' } };
    expect(blockerOf(own, state, earlier)).toEqual(expected && expect.stringMatching(expected));
  });
});

it('a fleet counts as waiting for an AMI only if it would take that AMI', () => {
  const waits = (given: object, imageId: string): boolean => isWaitingFor(snapshot([]), subject(given), imageId);
  expect([waits({}, 'v2'), waits({}, 'v3'), waits({ facts: { quarantines: [quarantine('v2')] } }, 'v2')]).toEqual([
    true,
    false,
    false,
  ]);
  expect([waits({ latest: LATEST }, 'v3'), waits({ latest: { ...LATEST, behind: [] } }, 'v2')]).toEqual([true, false]);
});

it('one group on $Latest or $Default is enough to need a pin, and a start needs both the lock and a slot', () => {
  expect(needsPin(snapshot([]), subject({ rules: FOLLOWS, groups: [group({}), group({}, { isOnAlias: true })] }))).toBe(
    true,
  );
  const turns = [{}, { shop: {} }, { blog: { rolling: true } }].map((locks) =>
    hasFreeSlot({ locks, maxConcurrent: 1 }, FLEET),
  );
  expect(turns).toEqual([true, false, false]);
});

it("a fleet's AMIs are counted over all its groups, and it is healthy on one only if every non-empty group is", () => {
  expect(runningImages({ groups: [group({ v1: 1, v2: 3, v3: 2 }), group({ v3: 2 })] })).toEqual(['v3', 'v2', 'v1']);
  const beside = (other: object) => onlyHealthyImage(subject({ groups: [group({ v1: 1 }), other] }));
  expect([beside(group({ v2: 0 }, { desired: 0 })), beside(group({ v1: 1 }, { steady: false }))]).toEqual([
    'v1',
    undefined,
  ]);
  const overdue = (maxAge?: number) =>
    isOverdue(snapshot([]), subject({ rules: { image: { maxAge } }, groups: [group({ v1: 1, v3: 1 })] }));
  expect([overdue(8), overdue(9), overdue()]).toEqual([true, false, false]);
});

describe('a group that launches a quarantined change', () => {
  const [OWN, OTHER] = [`${TEMPLATE}:2`, `${TEMPLATE}:1`];

  it.each<[string, object, string[], string[], boolean]>([
    ['image', {}, ['v2'], [OTHER], false],
    ['image', FOLLOWS, ['v2'], [OTHER], false],
    ['image', {}, ['v2', 'v1'], [OWN], true],
    ['image', {}, [], [], true],
    ['change', {}, ['v2'], [OTHER], false],
    ['change', FOLLOWS, ['v2'], [OTHER], true],
    ['settings', {}, ['v2'], [OWN, OTHER], true],
    ['settings', {}, ['v2'], [OWN], false],
  ])('of the kind %s, under %j, with hosts on %j and %j', (kind, rules, images, sources, isExposed) => {
    const quarantinedLaunch = { setting: { LaunchTemplate: spec('2') }, imageId: 'v2', restriction: { kind } };
    const groups = [group({}, { quarantinedLaunch, sources, instances: new Map(images.entries()) })];
    expect(quarantinedLaunchesOf(subject({ rules, groups }))).toEqual(
      isExposed ? [{ fleet: 'shop', group: 'g', ...quarantinedLaunch }] : [],
    );
  });

  it('is not looked for where nothing is quarantined', () => expect(hasQuarantines(ledgerWith(), {})).toBe(false));
});

describe('status', () => {
  const image = (imageId: string, instanceIds: string[]) => ({ imageId, instances: instanceIds.length, instanceIds });
  const statusOf = (groups: object[], more: object = {}): Loose => ({
    fleet: 'shop',
    nextImageId: 'v3',
    groups: groups.map((each) => ({ name: 'g', drift: [], images: [], ...each })),
    ...more,
  });

  it('has words of its own for each phase', () => {
    const phases =
      'awaiting-approval awaiting-turn starting trial baking cancelling rolling-back control cleaning-up ended'.split(
        ' ',
      );
    expect(phases.map(describePhase).join(', ')).toBe(
      'awaiting approval, queued, starting, on trial, baking, cancelling, rolling back, checking the old version, cleaning up, ending',
    );
  });

  it("lists each group's instances by AMI, and its drift", () => {
    const drift = ['behind-version', 'unpinned', 'launches-other', 'reverted'];
    const groups = [
      { drift },
      { images: [image('v1', [])] },
      { images: [image('v1', ['i-1'])] },
      { images: [image('v1', ['i-1']), image('v2', ['i-2'])] },
    ];
    expect(
      describeFleet(statusOf(groups, { last: { kind: 'refresh', outcome: 'succeeded', endedAt: 'noon' } })),
    ).toEqual([
      "g: no instances; behind its template's latest version; on $Latest or $Default, so it launches new versions with no gate; would launch another AMI; taken off the AMI of its last refresh",
      'g: 0 × v1 (age unknown)',
      'g: 1 × v1 (age unknown)',
      '  i-1',
      'g: 1 × v1 (age unknown), 1 × v2 (age unknown)',
      '  v1: i-1',
      '  v2: i-2',
      'Last: refresh, succeeded at noon',
      'Next: v3, within five minutes',
    ]);
  });

  it('says when there is no way back, and when nothing runs an AMI', () => {
    expect(summarizeFleet(statusOf([{}], { rollback: { available: false } }))).toEqual([
      'shop',
      '-',
      'no way back',
      'v3',
    ]);
    expect(describeImage({})).toEqual(['Instances that run this AMI: none']);
  });

  it('shows the run under way and a pause', () =>
    onBench([(s) => s.addFleet('blog')], async (bench) => {
      const refresh = start(bench, { trialOnly: true, requestedBy: 'ann' });
      await refresh.plan();
      await order(bench, { action: 'pause', fleet: 'blog', until: '2026-03-03T09:00Z' });
      const { message, fleets } = await order(bench, { action: 'status' });
      const [shop, blog] = ['shop', 'blog'].map((name) => fleets.find(({ fleet }) => fleet === name));
      const since = '2026-03-02T09:00:00.000Z';
      const { imageId } = (await refresh.run()).plan;
      expect(message).toMatch(/: 1 under way, 0 overdue\.$/);
      expect(shop.run).toMatchObject({
        id: 'run-1',
        kind: 'refresh',
        trialOnly: true,
        imageId,
        requestedBy: 'ann',
        startedAt: since,
      });
      expect([shop.pause, shop.after, blog.pause]).toEqual([
        undefined,
        undefined,
        { by: 'ann', since, until: '2026-03-03T09:00:00.000Z' },
      ]);
      expect(shop.groups[0].images[0].createdAt).toBe('2026-01-15T00:00:00.000Z');
    }));
});
