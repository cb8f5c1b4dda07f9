// What a run leaves behind: its record, its metrics and its stored documents.
import { describe, expect, it } from 'vitest';
import type { Verdict } from '../../../core/rollout/state/rollout.ts';
import { addToBanLog, readBanLog } from '../../../core/workflow/documents/ban-log.ts';
import { readLocks, updateLocks } from '../../../core/workflow/documents/fleet-state.ts';
import { addToHistory, historyOf, readHistory, recordsAmong } from '../../../core/workflow/documents/history.ts';
import { readProofs, writeHeartbeat, writeProofs } from '../../../core/workflow/documents/proofs.ts';
import { runsAmong } from '../../../core/workflow/documents/runs.ts';
import { recordOf } from '../../support/record.ts';
import { NEW_AMI, OLD_AMI, START_TIME } from '../../support/scenario.ts';
import { following, secondGroup, spec, version } from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, GROUP, onBench, START } from '../kit/index.ts';
import { automatic } from '../kit/ledger.ts';
import { BLAMED, BLAMELESS, CANCELLED, type RolloutEnd, start } from '../kit/refresh.ts';

const ERROR = { error: { Cause: 'It broke.' } };
const FAILED = { outcome: 'failed', cause: { code: 'rollback-failed', message: 'Stuck.' }, blamesImage: false };
const TRIAL_PASSED = { outcome: 'trial-passed', blamesImage: false };
const SERVED = {
  hosts: {
    n1: { id: 'n1', side: 'new', state: { is: 'serving' }, lifecycle: 'InService', times: { launched: 1, served: 2 } },
  },
};
const itemsOf = ({ cloud }: Bench) => cloud.account.platform.tables.items('test');

it('a record says who asked for what, and is stored, announced and measured once', () =>
  onBench([], async (bench) => {
    const refresh = await start(bench, { force: true, requestedBy: 'ann', reason: 'a patch' }).endRollout();
    const record = await refresh.close();
    expect(record).toEqual({
      ...recordOf({
        id: 'run-1',
        trigger: 'manual',
        endedAt: '2026-03-02T09:05:00.000Z',
        startedAt: new Date(START_TIME).toISOString(),
      }),
      ...{ force: true, requestedBy: 'ann', reason: 'a patch', changes: ['ImageId'] },
      ...{ evidence: { services: [], untried: [] }, instances: { added: [], removed: [] } },
    });
    expect([refresh.cursor.next, bench.notices, await readLocks(bench.table)]).toEqual([
      'succeed',
      [{ type: 'record', record }],
      {},
    ]);
    await bench.wait(60);
    await updateLocks(bench.table, () => ({ shop: { runId: 'later' }, blog: { runId: 'other' } }));
    expect((await refresh.step('Record', ERROR)).record).toEqual(record);
    expect(Object.keys(await readLocks(bench.table))).toEqual(['shop', 'blog']);
    expect((await readHistory(bench.table, 'shop')).map((entry) => entry.record)).toEqual([record]);
    expect(bench.metrics).toEqual([
      ['Refreshes', 1, 'Count', { Fleet: 'shop', Outcome: 'succeeded' }],
      ['FailedRefreshes', 0, 'Count'],
      ['Duration', 300, 'Seconds', { Fleet: 'shop' }],
    ]);
  }));

it('a record says when the dispatcher tries again, and only if it will', () =>
  onBench([automatic], async (bench) => {
    const waitHoursAfter = async (input: object, verdict = BLAMELESS) => {
      await bench.wait(1);
      const { retryAt, endedAt } = await start(bench, input).finish({ verdict });
      return retryAt && (Date.parse(retryAt) - Date.parse(endedAt)) / 3_600_000;
    };
    expect([await waitHoursAfter({}), await waitHoursAfter({})]).toEqual([1, 2]);
    expect(await waitHoursAfter({ keepImage: true, force: true })).toBeUndefined();
    expect(await waitHoursAfter({}, BLAMED)).toBeUndefined();
  }));

it.each<[string, Edit[], object, boolean]>([
  ["a followed template's latest version", [following], {}, true],
  ['a version that a person named', [], { version: 2, imageId: NEW_AMI }, false],
  ['a try', [], { trialOnly: true }, false],
])(
  'after an earlier failure, the record of %s says whether the dispatcher will try it again',
  (_, edits, input, isRetried) =>
    onBench([automatic, version({ InstanceType: 'm6i.xlarge' }), ...edits], async (bench) => {
      await start(bench).finish({ verdict: BLAMELESS });
      await bench.wait(1);
      const { outcome, retryAt } = await start(bench, input).finish({ verdict: BLAMELESS });
      expect([outcome, retryAt !== undefined]).toEqual(['rolled-back', isRetried]);
    }),
);

it('the record of a dry run does not repeat the retry time of an earlier refresh', () =>
  onBench([automatic], async (bench) => {
    await start(bench).finish({ verdict: BLAMELESS });
    const { outcome, retryAt } = await start(bench, { dryRun: true }).finish();
    expect([outcome, retryAt]).toEqual(['planned', undefined]);
  }));

it('the record of a refresh that failed on both versions also says when it is tried again', () =>
  onBench([automatic], async (bench) => {
    const verdict: Verdict = { ...BLAMELESS, outcome: 'failed', control: { result: 'failed' } };
    const { retryAt, endedAt } = await start(bench).finish({ verdict });
    expect(Date.parse(retryAt) - Date.parse(endedAt)).toBe(3_600_000);
  }));

it.each([
  [{}, false],
  [SERVED, true],
])("a cancel's record says whether new instances entered service: %#", (rollout, kept) =>
  onBench([], async (bench) => {
    const refresh = await start(bench).beginRollout(rollout);
    expect((await refresh.finish({ verdict: CANCELLED })).keptNewInstances).toBe(kept);
  }),
);

it.each<[string, object, RolloutEnd, object, hasRestorePoint: boolean, failed: number]>([
  [
    'an unproven success',
    {},
    { isProven: false },
    {
      warnings: [
        {
          code: 'unproven',
          message: `No instance has run for long enough on ${NEW_AMI}, so it is neither published nor counted for "after".`,
        },
      ],
    },
    true,
    0,
  ],
  [
    'an unproven try',
    { trialOnly: true },
    { verdict: TRIAL_PASSED },
    { trialOnly: true, warnings: [{ message: `No instance has run for long enough on ${NEW_AMI}.` }] },
    false,
    0,
  ],
  [
    'a change that was to blame',
    {},
    { verdict: BLAMED },
    { quarantined: true, cause: BLAMED.cause, warnings: [] },
    false,
    1,
  ],
  ['a change that was not to blame', {}, { verdict: BLAMELESS }, { quarantined: undefined }, false, 1],
  ['a cancel', {}, { verdict: CANCELLED }, { outcome: 'cancelled' }, true, 0],
  ['a failure', {}, { verdict: FAILED }, { outcome: 'failed' }, true, 1],
])('the record of %s, after a new host has served', (_, input, end, expected, hasRestorePoint, failed) =>
  onBench([], async (bench) => {
    const refresh = await start(bench, input).beginRollout(SERVED);
    const record = await refresh.finish(end);
    for (const [key, value] of Object.entries(expected)) expect({ [key]: record[key] }).toMatchObject({ [key]: value });
    const [{ restorePoint }] = await readHistory(bench.table, 'shop');
    const back = {
      [GROUP]: {
        setting: { LaunchTemplate: expect.objectContaining(spec('1')) },
        imageId: OLD_AMI,
        skipMatching: true,
      },
    };
    expect([restorePoint, refresh.cursor.next]).toEqual([
      hasRestorePoint ? back : undefined,
      failed ? 'fail' : 'succeed',
    ]);
    expect([bench.metrics[1][1], bench.metrics.length]).toEqual([failed, record.outcome === 'succeeded' ? 3 : 2]);
  }),
);

it('neither a rollback nor a cancel before any host served leaves a restore point', () =>
  onBench([], async (bench) => {
    await start(bench).finish({ verdict: CANCELLED });
    await start(bench).finish();
    expect(await start(bench, { rollback: true }).finish({ verdict: BLAMED })).toMatchObject({
      kind: 'rollback',
      quarantined: undefined,
    });
    await start(bench, { rollback: true }).finish();
    expect(
      (await readHistory(bench.table, 'shop')).flatMap(({ record, restorePoint }) => (restorePoint ? record.id : [])),
    ).toEqual(['run-2']);
  }));

it.each([
  [[], [GROUP]],
  [[secondGroup()], []],
])('the record of a refusal before discovery lists a group only if the fleet file names it', (edits, groups) =>
  onBench(edits, async (bench) => {
    const imageId = 'ami-0dddddddddddddddd';
    expect(await start(bench, { imageId, dryRun: true }).finish()).toMatchObject({
      outcome: 'refused',
      dryRun: true,
      imageId,
      groups,
      previousImageId: null,
    });
    expect(bench.metrics).toEqual([]);
  }),
);

it("a record's cause and warnings are cut to a fixed size", () =>
  onBench([], async (bench) => {
    const refresh = await start(bench).endRollout({
      verdict: { ...BLAMED, cause: { code: 'alarm', message: 'x'.repeat(8001) } },
    });
    await refresh.change({
      warnings: Array.from({ length: 30 }, (_, n) => ({ code: 'w', message: 'y'.repeat(800 + n) })),
    });
    const { cause, warnings } = await refresh.close();
    expect([cause?.message, warnings.length]).toEqual([`${'x'.repeat(7999)}…`, 25]);
    expect(warnings.slice(0, 2).map(({ message }) => message)).toEqual(['y'.repeat(800), `${'y'.repeat(799)}…`]);
  }));

describe('when CleanUp kept failing,', () => {
  const TODO = /^Restoring the launch template aliases kept failing[\s\S]*Check both\./;

  it.each<[string, RolloutEnd, object]>([
    [
      'a success gets one warning',
      {},
      {
        outcome: 'succeeded',
        warnings: [{ code: 'earlier' }, { code: 'still-pinned', message: expect.stringMatching(TODO) }],
      },
    ],
    [
      'a refresh that rolled back ends as failed',
      { verdict: BLAMED },
      {
        outcome: 'failed',
        quarantined: true,
        cause: {
          code: 'rollback-failed',
          message: expect.stringMatching(/Check both\.\nIt was going back because: It did not boot/),
        },
      },
    ],
    ['a failure keeps its cause', { verdict: FAILED }, { cause: FAILED.cause }],
  ])('%s', (_, end, expected) =>
    onBench([], async (bench) => {
      const refresh = await start(bench).endRollout(end);
      await refresh.change({ warnings: ['earlier', 'still-pinned'].map((code) => ({ code, message: '' })) });
      expect((await refresh.step('Record', ERROR)).record).toMatchObject(expected);
    }),
  );

  it('nothing is added if the aliases were restored, or never touched', () =>
    onBench([], async (bench) => {
      const settled = await start(bench).endRollout({ verdict: BLAMELESS });
      await settled.step('CleanUp');
      expect((await settled.step('Record', ERROR)).record?.outcome).toBe('rolled-back');
      const refused = start(bench, { imageId: 'ami-0dddddddddddddddd' });
      await errorOf(refused.plan());
      expect((await refused.step('Record', ERROR)).record?.outcome).toBe('refused');
    }));

  it('a run whose hooks are still on keeps its lock', () =>
    onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout();
      await refresh.change({ ending: FAILED });
      await refresh.step('Record', ERROR);
      expect([(await refresh.run()).stage, (await readLocks(bench.table)).shop.runId]).toEqual(['changing', 'run-1']);
    }));
});

it.each<[string, object, (refresh) => Promise<unknown>, number | undefined]>([
  ['under way', {}, (refresh) => refresh.plan(), undefined],
  ['that is a dry run', { dryRun: true }, (refresh) => refresh.plan(), 420],
  ['that was automatic and rolled', { trigger: 'schedule' }, (refresh) => refresh.finish({ verdict: BLAMELESS }), 420],
  [
    'that was automatic and changed nothing',
    { trigger: 'schedule', imageId: OLD_AMI },
    (refresh) => refresh.finish(),
    7,
  ],
])('the stored document of a run %s has the right expiry', (_, input, act, days) =>
  onBench([], async (bench) => {
    await act(start(bench, input));
    const { expiresAt } = itemsOf(bench).find(({ sk }) => sk.S === 'run');
    expect(expiresAt && (expiresAt.N - START / 1000) / 86_400).toBe(days);
    expect(runsAmong(itemsOf(bench)).map(({ id }) => id)).toEqual(['run-1']);
  }),
);

describe('the table', () => {
  const day = (n: number): string => `2026-03-0${n}T00:00:00.000Z`;

  it('keeps history newest first, and the first entry of a run', () =>
    onBench([], async (bench) => {
      const { table } = bench;
      for (const [id, n, fleet] of [
        ['b', 2, 'shop'],
        ['c', 3, 'blog'],
        ['a', 1, 'shop'],
        ['d', 4, 'shop'],
      ])
        for (const reason of ['first', 'second'])
          await addToHistory(table, { record: recordOf({ id, fleet, reason, startedAt: day(n) }) });
      await updateLocks(table, () => ({}));
      const ids = (entries): string => entries.map(({ record }) => record.id).join('');
      expect([
        ids(await readHistory(table, 'shop')),
        ids(await readHistory(table, 'shop', 1)),
        ids(await readHistory(table, 'shop', 9, day(2))),
      ]).toEqual(['dba', 'd', 'db']);
      expect((await historyOf(table, 'shop')[Symbol.asyncIterator]().next()).value.record).toMatchObject({
        id: 'd',
        reason: 'first',
      });
      expect(recordsAmong(itemsOf(bench)).map(({ id }) => id)).toEqual(['a', 'b', 'c', 'd']);
    }));

  it('keeps the log of bans newest first, each entry once', () =>
    onBench([], async ({ table }) => {
      for (const [n, by] of [
        [1, 'ann'],
        [2, 'bob'],
        [1, 'again'],
      ])
        await addToBanLog(table, { action: 'quarantined', imageId: NEW_AMI, at: day(n), by });
      expect((await readBanLog(table)).map(({ by }) => by)).toEqual(['bob', 'ann']);
    }));

  it('lets a writer with older data remove a published proof, but neither restore one nor shorten its soak', () =>
    onBench([], async ({ table }) => {
      await writeProofs(table, 'shop', 10, { proofs: { gone: 1 } });
      await writeProofs(table, 'shop', 10, { proofs: { a: 5, b: 5 } });
      await writeProofs(table, 'shop', 9, { proofs: { a: 1, c: 1 } });
      await writeHeartbeat(table, 11);
      await table.put({ pk: 'proofs', sk: 'of-a-later-version' }, { asOf: 12 }, 0);
      expect(await readProofs(table)).toEqual({ checkedAt: 11, fleets: new Map([['shop', { proofs: { a: 5 } }]]) });
    }));
});
