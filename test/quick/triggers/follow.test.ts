// What is due in a fleet that follows its template.
import { describe, expect, test } from 'vitest';
import { readGroups } from '../../../core/aws/groups.ts';
import { readLatest } from '../../../core/triggers/dispatch/latest.ts';
import { needsPin, nextFor } from '../../../core/triggers/dispatch/next.ts';
import { EMPTY_LEDGER } from '../../../core/workflow/documents/ledger.ts';
import { wasAttemptedByRefresh } from '../../../core/workflow/ledger/attempts.ts';
import { withEndedRun } from '../../../core/workflow/ledger/ended-run.ts';
import { withQuarantine } from '../../../core/workflow/ledger/facts.ts';
import { NEW_AMI, OLD_AMI, Scenario } from '../../support/scenario.ts';
import { following, mixed, SECOND_TEMPLATE, spec, version } from '../kit/edits.ts';
import { onBench } from '../kit/index.ts';

const NOW = 1000;
const [STANDARD] = new Scenario().toDeployment().fleets;
const BROKEN = { outcome: 'rolled-back', cause: { code: 'tasks-failing' }, blamesImage: true };
const GOOD = { outcome: 'succeeded' };

/** Such as `B3`: content B as version 3. */
const versionsOf = ([digest, number]: string) => ({ digest, numbers: { lt: Number(number) } });

/** Each run is a version with its ending, or `rollback`. All of them are on one AMI. */
function ledgerOf(...runs) {
  return runs.reduce((ledger, given, n) => {
    const [version, ending] = given === 'rollback' ? [undefined, GOOD] : given;
    const run = {
      id: `run-${n}`,
      fleet: STANDARD,
      request: { rollback: !version },
      discovery: { versions: version && versionsOf(version) },
      plan: { userDataDigest: 'digest', changes: ending.outcome === 'unchanged' ? [] : ['InstanceType'] },
    };
    const kind = version ? 'refresh' : 'rollback';
    const record = {
      ...ending,
      imageId: 'ami',
      kind,
      trigger: 'schedule',
      endedAt: new Date(n + 1).toISOString(),
      warnings: [],
    };
    const undone = { ...ledger.attempts.at(-1), code: 'ordered', scope: 'settings', at: n, by: 'ann' };
    const once = withEndedRun(version ? ledger : withQuarantine(ledger, undone), { run, record, ending });
    expect(withEndedRun(once, { run, record, ending })).toEqual(once);
    return once;
  }, EMPTY_LEDGER);
}

function follower(name: string, latest: string, runs, rules = {}, imageId = 'ami') {
  return {
    fleet: { ...STANDARD, name, cluster: name, follow: 'latest', ...rules },
    groups: [{ name, desired: 1, images: new Map([['ami', 1]]), isOnAlias: true }],
    ledger: ledgerOf(...runs),
    candidates: [],
    latest: { imageId, createdAt: 0, versions: versionsOf(latest), behind: [name], otherImageIds: [] },
  };
}

function snapshotOf(...fleets) {
  const byName = new Map(fleets.map((each) => [each.fleet.name, each]));
  return {
    now: NOW,
    maxConcurrent: 2,
    locks: {},
    pauses: {},
    bans: {},
    fleets: byName,
    firstSeen: { images: {}, settled: {} },
  };
}

const next = (...fleets) => nextFor(snapshotOf(...fleets), fleets[0]).blocker?.code ?? 'due';

describe('the latest version', () => {
  const REFUSED = { outcome: 'refused', cause: { code: 'user-data-lint', message: '' } };

  test.each([
    ['is new', 'B2', [], 'due'],
    ['has rolled', 'B2', [['B2', GOOD]], 'up-to-date'],
    [
      'holds what the fleet runs',
      'B3',
      [
        ['B2', GOOD],
        ['B3', { outcome: 'unchanged' }],
      ],
      'up-to-date',
    ],
    ['repeats a broken one', 'B3', [['B2', BROKEN]], 'quarantined'],
    ['repeats it after a good one', 'B4', [['B2', BROKEN], ['C3', GOOD], 'rollback'], 'quarantined'],
    ['mends a broken one', 'C3', [['B2', BROKEN]], 'due'],
    [
      'returns to an earlier good one',
      'B4',
      [
        ['B2', GOOD],
        ['C3', GOOD],
      ],
      'due',
    ],
    ['repeats one that a person undid', 'C4', [['B2', GOOD], ['C3', GOOD], 'rollback'], 'quarantined'],
    ['returns to the one before that', 'B5', [['B2', GOOD], ['C3', GOOD], 'rollback', ['D4', GOOD]], 'due'],
    [
      'was left for an older number by hand',
      'B2',
      [
        ['B2', GOOD],
        ['A1', GOOD],
      ],
      'up-to-date',
    ],
    ['was cancelled', 'B2', [['B2', { outcome: 'cancelled' }]], 'tried'],
    ['found no capacity', 'B2', [['B2', { outcome: 'rolled-back', cause: { code: 'launch-failed' } }]], 'capacity'],
    ['fails a check', 'B2', [['B2', REFUSED]], 'refused'],
    ['follows one that failed a check', 'C3', [['B2', REFUSED]], 'due'],
  ])('that %s', (_, latest, runs, expected) => {
    expect(next(follower('web', latest, runs))).toBe(expected);
  });

  test.each([
    ['has not taken its own', [], 0, 'ami', 'after'],
    ['found its own broken', [['S2', BROKEN]], 0, 'ami', 'after'],
    ['has taken its own', [['S2', GOOD]], 0, 'ami', 'due'],
    ['has only just taken it', [['S2', GOOD]], 60, 'ami', 'soak'],
    ['has not run the new AMI', [['S2', GOOD]], 0, 'other', 'after'],
  ])('after a fleet that %s', (_, runs, soak, imageId, expected) => {
    const web = follower('web', 'B2', [], { after: [{ fleet: 'staging', soak }] }, imageId);
    expect(next(web, follower('staging', 'S2', runs))).toBe(expected);
  });
});

test.each([
  ['1', 'after'],
  ['2', 'due'],
])(
  "the proof of the first template's AMI does not cover a second template, on version %s of 2",
  async (Version, expected) => {
    const other = { InstanceType: 'm6i.large', LaunchTemplateSpecification: spec(Version, SECOND_TEMPLATE) };
    const seconds = [OLD_AMI, NEW_AMI].map((ImageId) => version({ ImageId }, SECOND_TEMPLATE));
    const edits = [following, version({ KeyName: 'new' }), ...seconds, mixed({ InstanceType: 'm5.large' }, other)];
    const [latest] = await onBench(edits, async ({ aws, fleet }) =>
      (await readLatest(aws, [{ fleet, groups: await readGroups(aws) }])).values(),
    );
    const web = { ...follower('web', 'B2', [], { afterEnvironments: [{ name: 'staging', soak: 0 }] }), latest };
    const upstream = new Map([['staging', { fleets: new Map([['web', { proofs: { [OLD_AMI]: 1 } }]]) }]]);
    expect(nextFor({ ...snapshotOf(web), upstream }, web).blocker?.code ?? 'due').toBe(expected);
  },
);

test('a broken change that leaves the AMI alone does not cost the AMI its proof', () => {
  expect(ledgerOf(['B2', GOOD], ['C3', BROKEN], ['D4', GOOD], 'rollback').proofs).toMatchObject([{ soakingSince: 1 }]);
  expect(wasAttemptedByRefresh(ledgerOf(['B2', BROKEN]), 'ami')).toBe(false);
});

test('the group of a following fleet is pinned, even if only people may start its refreshes', () => {
  const pins = (rules) => needsPin(snapshotOf(), follower('web', 'B2', [['B2', BROKEN]], rules));
  expect([pins({}), pins({ automatic: false }), pins({ follow: undefined })]).toEqual([true, true, false]);
});
