// The steps before the first change: discovery, preflight, approval and the wait for a turn.
import { describe, expect, it } from 'vitest';
import { readLocks, updateLocks, updatePauses } from '../../../core/workflow/documents/fleet-state.ts';
import { updateSignals } from '../../../core/workflow/documents/runs.ts';
import { FILE_SYSTEM, NEW_AMI, OLD_AMI } from '../../support/scenario.ts';
import { fleetWith, following, instances, launching, on, version } from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, GROUP, onBench, START } from '../kit/index.ts';
import { alertsOf } from '../kit/ledger.ts';
import { awaitingApproval, BLAMED, type Refresh, start } from '../kit/refresh.ts';
import { stateOf } from '../launch/support.ts';

const APPROVAL = fleetWith({ approval: { timeout: '1h' } });
const SLACK: Edit = (s) => s.withSlack();
const pauseShop = ({ table }: Bench) => updatePauses(table, () => ({ shop: { by: 'ann', since: START } }));
const changeTemplate = ({ deployment }: Bench, text: string) =>
  Object.assign(deployment.files, { 'boot.sh.tpl': btoa(text) });
const OTHER_SCRIPT = "#!/bin/bash\necho 'ECS_CLUSTER=shop' >> /etc/ecs/ecs.config\n";

async function claimed(bench: Bench, input: object = {}): Promise<Refresh> {
  const refresh = start(bench, input);
  await refresh.step('Claim');
  return refresh;
}

describe('planning', () => {
  it("shows what it found in the execution's history, except the values of SSM parameters", () =>
    onBench(
      [
        (s) => Object.assign(s.fleet.discover, { key: { parameter: '/key' } }),
        (s) => (s.world.Parameters = [{ Name: '/key', Value: 'private' }]),
      ],
      async (bench) => {
        const refresh = await claimed(bench);
        expect((await errorOf(refresh.step('RenderUserData'))).message).toBe(
          'Refresh run-1 has not been through Discover.',
        );
        expect((await refresh.step('Discover')).found).toEqual({
          imageId: NEW_AMI,
          groups: [GROUP],
          media: FILE_SYSTEM,
        });
        const { found } = await refresh.step('RenderUserData');
        expect(found).toEqual({ userDataDigest: expect.stringMatching(/^\w{16,}$/) });
        expect(await refresh.run()).toMatchObject(found);
      },
    ));

  it.each<[string, Edit[], object, object, object]>([
    [
      'goes on to the change',
      [],
      {},
      { next: 'change', found: { outdated: 2, warnings: 0 } },
      { stage: 'planning', warnings: [] },
    ],
    [
      'asks for approval',
      [APPROVAL],
      {},
      { next: 'approve', waitSeconds: 3600 },
      { stage: 'awaiting-approval', approvalDeadline: START + 3_600_000 },
    ],
    ['waits for a turn', [], { awaitTurn: true }, { next: 'wait' }, { stage: 'awaiting-turn' }],
    ['ends a dry run', [APPROVAL], { dryRun: true }, { next: 'record' }, { ending: { outcome: 'planned' } }],
    [
      'finds nothing to do',
      [launching({ ImageId: NEW_AMI })],
      {},
      { next: 'record', found: { outdated: 0 } },
      { ending: { outcome: 'unchanged' } },
    ],
    [
      'goes on with nothing to change if it is forced',
      [launching({ ImageId: NEW_AMI })],
      { force: true },
      { next: 'change', found: { outdated: 2 } },
      {},
    ],
  ])('%s', (_, edits, input, cursor, run) =>
    onBench(edits, async (bench) => {
      const refresh = start(bench, input);
      expect(await refresh.plan()).toMatchObject(cursor);
      expect(await refresh.run()).toMatchObject({ plan: { imageId: NEW_AMI }, ...run });
    }),
  );

  it('warns a dry run of a pause', () =>
    onBench([], async (bench) => {
      await pauseShop(bench);
      expect(await start(bench, { dryRun: true }).finish()).toMatchObject({
        outcome: 'planned',
        warnings: [{ code: 'paused' }],
      });
    }));

  it.each<[object, string, string, string[]]>([
    [{}, 'change', '1: old* new', ['pinned']],
    [{ pinOnly: true }, 'record', '1: old* new', ['pinned']],
    [{ dryRun: true }, 'record', '$Latest: old* new', []],
  ])('for a fleet that follows, with %j, pins the group unless it is a dry run', (input, next, state, warnings) =>
    onBench([following, version({ ImageId: NEW_AMI }), on('$Latest'), instances(1, 1)], async (bench) => {
      const refresh = start(bench, input);
      expect([(await refresh.plan()).next, await stateOf(bench)]).toEqual([next, state]);
      expect((await refresh.run()).warnings.map(({ code }) => code)).toEqual(warnings);
      expect(bench.logs.filter(({ level }) => level === 'WARN').map(({ fields }) => fields)).toEqual(
        warnings.map((code) => ({ fleet: 'shop', code })),
      );
    }),
  );

  it('alerts once a day while a group cannot be pinned, and no longer once it is', () =>
    onBench([following, on('$Latest')], async (bench) => {
      const pin = () => start(bench, { pinOnly: true, trigger: 'schedule' }).finish();
      bench.fail('autoscaling:UpdateAutoScalingGroup', 'ValidationError');
      for (const seconds of [300, 86_400, 300]) {
        await pin();
        await bench.wait(seconds);
      }
      bench.intercept('autoscaling:UpdateAutoScalingGroup');
      await pin();
      const alerts = alertsOf(bench);
      expect(alerts).toMatchObject(Array(3).fill({ code: 'not-pinned', message: expect.stringContaining(GROUP) }));
      expect(alerts.map(({ key }) => key === alerts[0].key)).toEqual([true, true, false]);
    }));

  it('ends an automatic refresh as unchanged if the change has been attempted already', () =>
    onBench([], async (bench) => {
      await start(bench).finish({ verdict: BLAMED });
      expect((await start(bench, { trigger: 'schedule', imageId: NEW_AMI }).finish()).outcome).toBe('unchanged');
    }));

  it('refuses user data that cannot be rendered, or that a deploy changes between two steps', () =>
    onBench([], async (bench) => {
      const refresh = await claimed(bench);
      for (const step of ['Discover', 'RenderUserData'] as const) await refresh.step(step);
      changeTemplate(bench, OTHER_SCRIPT);
      expect(await errorOf(refresh.step('Preflight'))).toMatchObject({
        code: 'config-changed',
        message: expect.stringContaining('of shop changed'),
      });
      await refresh.close();
      changeTemplate(bench, '${missing}');
      expect((await start(bench).finish()).cause?.code).toBe('template-error');
    }));
});

describe('an approval', () => {
  it('is asked for once the token is stored', () =>
    onBench([APPROVAL], async (bench) => {
      await awaitingApproval(bench);
      expect([bench.notices, bench.inputsOf('states:SendTaskSuccess')]).toEqual([
        [{ type: 'approval', runId: 'run-1' }],
        [],
      ]);
    }));

  it.each([[{ decision: { approved: true, by: 'ann' } }], [{ cancel: { by: 'ann' } }]])(
    'that %j came before wakes the execution',
    (signals) =>
      onBench([APPROVAL], async (bench) => {
        await updateSignals(bench.table, 'run-1', () => signals);
        await awaitingApproval(bench);
        expect([bench.notices, bench.inputsOf('states:SendTaskSuccess')]).toMatchObject([[], [{ taskToken: 'token' }]]);
      }),
  );

  it.each([
    [undefined, `Nobody approved ${NEW_AMI} for shop within 1h. Start a refresh to ask again.`],
    [{ approved: false, by: 'ann' }, `ann rejected ${NEW_AMI} for shop. Start`],
    [{ approved: false, by: 'ann', reason: 'not today' }, `ann rejected ${NEW_AMI} for shop (not today). Start`],
  ])('with the answer %j refuses the refresh', (decision, words) =>
    onBench([APPROVAL], async (bench) => {
      const refresh = await awaitingApproval(bench);
      await updateSignals(bench.table, 'run-1', () => ({ decision }));
      await errorOf(refresh.step('CheckApproval'));
      expect((await refresh.close()).cause).toEqual({ code: 'not-approved', message: expect.stringContaining(words) });
    }),
  );

  it('lets the refresh go ahead, and its author is in the record', () =>
    onBench([APPROVAL, SLACK], async (bench) => {
      const refresh = await awaitingApproval(bench);
      await updateSignals(bench.table, 'run-1', () => ({ decision: { approved: true, by: 'ann' } }));
      expect([(await refresh.step('CheckApproval')).found, (await refresh.run()).stage]).toEqual([
        { approvedBy: 'ann' },
        'awaiting-turn',
      ]);
      for (const _ of [1, 2]) expect((await refresh.step('TakeTurn')).next).toBe('change');
      expect((await readLocks(bench.table)).shop).toMatchObject({ runId: 'run-1', rolling: true });
      expect((await refresh.finish()).approvedBy).toBe('ann');
      const progress = { type: 'progress', runId: 'run-1' };
      expect(bench.notices).toMatchObject([{ type: 'approval' }, progress, { type: 'record' }, progress]);
    }));
});

describe('a queued refresh', () => {
  async function waiting(bench: Bench, input: object = {}): Promise<Refresh> {
    const refresh = start(bench, { awaitTurn: true, ...input });
    await refresh.plan();
    return refresh;
  }

  /** How long it asks to wait, at once and after each of these many seconds. */
  async function waitsAfter(bench: Bench, refresh: Refresh, ...seconds: number[]): Promise<unknown[]> {
    const waits = [];
    for (const each of [0, ...seconds])
      waits.push((await bench.wait(each).then(() => refresh.step('TakeTurn'))).waitSeconds);
    return waits;
  }

  const NOON = fleetWith({ window: { cron: '0 12 * * *', duration: '1h' } });

  it('waits for its cluster, and polls ever less often, but at least every five minutes', () =>
    onBench([], async (bench) => {
      const refresh = await waiting(bench);
      await updateLocks(bench.table, (locks) => ({ ...locks, blog: { ...locks.shop, runId: 'other', rolling: true } }));
      expect(await waitsAfter(bench, refresh, 10_000, 30_000)).toEqual([30, 100, 300]);
      expect(refresh.cursor).toMatchObject({
        next: 'wait',
        found: { waitingFor: 'fleet blog is being refreshed in cluster shop' },
      });
      expect((await readLocks(bench.table)).shop.rolling).toBe(false);
    }));

  it('is refused once it has lost its lock, and takes no other', () =>
    onBench([], async (bench) => {
      const refresh = await waiting(bench);
      for (const locks of [{ shop: { runId: 'other', rolling: false } }, {}]) {
        await updateLocks(bench.table, () => locks);
        expect([(await errorOf(refresh.step('TakeTurn'))).code, await readLocks(bench.table)]).toEqual(['busy', locks]);
      }
    }));

  it('waits for the window if it is automatic', () =>
    onBench([NOON], async (bench) => {
      const refresh = await waiting(bench, { trigger: 'schedule' });
      expect(await waitsAfter(bench, refresh, 10_790)).toEqual([30, 10]);
      expect(refresh.cursor).toMatchObject({ next: 'wait', found: { waitingFor: 'the window' } });
      await bench.wait(10);
      expect((await refresh.step('TakeTurn')).next).toBe('change');
    }));

  it('skips the window if a person started it, and stores a fresh plan', () =>
    onBench([NOON], async (bench) => {
      const refresh = await waiting(bench);
      await bench.call('autoscaling:UpdateAutoScalingGroup', { AutoScalingGroupName: GROUP, DesiredCapacity: 3 });
      expect([(await refresh.step('TakeTurn')).next, (await refresh.run()).plan?.groups[0].desired]).toEqual([
        'change',
        3,
      ]);
    }));

  it.each<[string, (bench: Bench) => unknown, string]>([
    ['a pause', pauseShop, 'paused'],
    ['a cancel', ({ table }) => updateSignals(table, 'run-1', () => ({ cancel: { by: 'ann' } })), 'cancelled'],
    ['a deploy of other user data', (bench) => changeTemplate(bench, OTHER_SCRIPT), 'config-changed'],
    ['a deploy that excludes its AMI', ({ fleet }) => fleet.image.exclude.push(NEW_AMI), 'image-not-found'],
  ])('ends after %s', (_, act, code) =>
    onBench([(s) => s.addFleet('blog')], async (bench) => {
      const refresh = await waiting(bench);
      await act(bench);
      bench.deployment.fleets.reverse();
      await errorOf(refresh.step('TakeTurn'));
      expect([(await refresh.close()).cause?.code, await stateOf(bench)]).toEqual([code, '1 1: old* old*']);
    }),
  );

  it('may keep an excluded AMI that the fleet runs already', () =>
    onBench([(s) => (s.fleet.image.exclude = [OLD_AMI])], async (bench) => {
      const refresh = await waiting(bench, { keepImage: true, force: true });
      expect((await refresh.step('TakeTurn')).next).toBe('change');
    }));
});
