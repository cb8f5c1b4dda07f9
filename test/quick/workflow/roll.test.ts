// What surrounds a poll, and the cleanup command, which polls without the service.
import { describe, expect, it } from 'vitest';
import { undoRun } from '../../../core/workflow/cleanup-command.ts';
import { readLocks } from '../../../core/workflow/documents/fleet-state.ts';
import { pollStep } from '../../../core/workflow/roll.ts';
import { NEW_AMI } from '../../support/scenario.ts';
import { fleetWith, on, spec } from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, GROUP, onBench, START } from '../kit/index.ts';
import { alertsOf } from '../kit/ledger.ts';
import { BLAMELESS, type Refresh, start } from '../kit/refresh.ts';
import { stateOf, theirSetting, theirVersion } from '../launch/support.ts';

const OLD_VERSION_FAILS = { code: 'old-version-fails', message: 'Neither version boots.' };
const poll = (bench: Bench, { execution }: Refresh) =>
  pollStep(bench, { runId: 'run-1', owner: execution.arn, polls: 4 });

async function prepared(bench: Bench): Promise<Refresh> {
  const refresh = start(bench);
  await refresh.plan();
  await refresh.step('CreateVersion');
  return refresh;
}

describe('a poll', () => {
  it('says when the next is due, forgets earlier errors, and announces progress only when there is some', () =>
    onBench([(s) => s.withSlack()], async (bench) => {
      const refresh = await prepared(bench);
      await refresh.change({ errors: 2 });
      bench.notices.length = 0;
      const { waitSeconds, ...state } = await poll(bench, refresh);
      const found = { group: GROUP, replaced: 0, total: 2 };
      expect(state).toMatchObject({
        runId: 'run-1',
        polls: 5,
        done: false,
        found,
        failSafe: { groups: [{ name: GROUP }] },
      });
      expect(waitSeconds).toBeGreaterThan(0);
      await poll(bench, refresh);
      expect([(await refresh.run()).errors, bench.notices]).toEqual([0, [{ type: 'progress', runId: 'run-1' }]]);
    }));

  it('of a rollout that has ended is the last', () =>
    onBench([], async (bench) => {
      expect(await poll(bench, await start(bench).endRollout())).toMatchObject({ done: true, waitSeconds: 0 });
    }));

  it('fails if it cannot save, and goes on if only its notice is lost', () =>
    onBench([(s) => s.withSlack()], async (bench) => {
      const refresh = await prepared(bench);
      bench.fail('dynamodb:PutItem', 'InternalServerError', 500);
      expect((await errorOf(poll(bench, refresh))).name).toBe('InternalServerError');
      bench.intercept('dynamodb:PutItem');
      bench.fail('lambda:Invoke', 'ServiceException', 500);
      expect((await poll(bench, refresh)).done).toBe(false);
      expect(bench.logs.at(-1)).toMatchObject({
        level: 'WARN',
        message: expect.stringContaining('A progress notice was lost'),
      });
    }));

  it("ends within the function's minute although a read never answers", () =>
    onBench([], async (bench) => {
      const refresh = await prepared(bench);
      bench.intercept('ecs:ListTasks', () => new Promise(() => {}));
      expect((await poll(bench, refresh)).done).toBe(false);
      expect(Date.now() - START).toBeLessThan(48_000);
      expect(bench.logs).toContainEqual(expect.objectContaining({ message: "Reading the cluster's tasks failed" }));
    }));

  it('cancels the refresh if someone has repointed the group, and keeps their setting', () =>
    onBench([on('$Default')], async (bench) => {
      const refresh = await prepared(bench);
      await poll(bench, refresh);
      await theirVersion(bench);
      await theirSetting(bench, { LaunchTemplate: spec('3') });
      for (let state = await poll(bench, refresh); !state.done; state = await poll(bench, refresh))
        await bench.wait(state.waitSeconds);
      const message = expect.stringContaining(`Someone else changed what ${GROUP} launches`);
      expect(await refresh.close()).toMatchObject({ outcome: 'cancelled', cause: { message } });
      expect(await stateOf(bench)).toBe('3: old* new old');
    }));

  it('announces a failed control when the rollout has ended, in case the poll that found it died', () =>
    onBench([], async (bench) => {
      const warnings = [{ code: 'earlier', message: '' }, OLD_VERSION_FAILS];
      const refresh = await start(bench).beginRollout({ warnings });
      await poll(bench, refresh);
      expect(alertsOf(bench)).toEqual([]);
      await poll(bench, await refresh.endRollout({ verdict: BLAMELESS }));
      expect(alertsOf(bench)).toEqual([
        { type: 'alert', ...OLD_VERSION_FAILS, key: 'run-1', runId: 'run-1', fleet: 'shop', imageId: NEW_AMI },
      ]);
    }));

  it('sends no alert for a rollout that has ended with other warnings', () =>
    onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout({ warnings: [{ code: 'earlier', message: '' }] });
      await poll(bench, await refresh.endRollout());
      expect(bench.notices).toEqual([]);
    }));

  // No read succeeds, so nothing moves. The failing reads are forgotten before each poll, or they would end the rollout.
  const ROLLING = { is: 'rolling', group: GROUP, since: START, batch: { is: 'clear', healthy: [] } };
  it.each<[string, object, number, object?]>([
    ['half an hour', {}, 1800],
    ['ten minutes more than readyTimeout', { readyTimeout: '30m' }, 2400],
    ["ten minutes more than the trial's duration", { trial: { duration: '1h' }, pause: '2h' }, 4200],
    ['ten minutes more than the pause between batches', { trial: { duration: '2h' }, pause: '1h' }, 4200, ROLLING],
  ])('announces a stall once, after %s', (_, rollout, seconds, phase) =>
    onBench([fleetWith({ rollout })], async (bench) => {
      const refresh = await start(bench).beginRollout(phase && { phase });
      const stalls = async (): Promise<object[]> => {
        const { progress } = await refresh.run();
        await refresh.change({ progress: { ...progress, troubles: [] } });
        await poll(bench, refresh);
        return bench.notices.filter(({ type }) => type === 'stalled');
      };
      bench.fail('autoscaling:DescribeAutoScalingGroups', 'InternalFailure', 500);
      await bench.wait(seconds - 1);
      expect(await stalls()).toEqual([]);
      await bench.wait(1);
      await stalls();
      expect(await stalls()).toEqual([{ type: 'stalled', runId: 'run-1', since: START }]);
    }),
  );

  it('announces no stall during a long bake', () =>
    onBench([fleetWith({ rollout: { bakeTime: '3h' } })], async (bench) => {
      const refresh = await start(bench).beginRollout({ phase: { is: 'baking', since: START } });
      bench.fail('autoscaling:DescribeAutoScalingGroups', 'InternalFailure', 500);
      await bench.wait(7200);
      await poll(bench, refresh);
      expect([(await refresh.run()).progress.phase.is, bench.notices]).toEqual(['baking', []]);
    }));
});

describe('the cleanup command', () => {
  function cleanUp(edits: Edit[], before: (bench: Bench) => Promise<Refresh>) {
    return onBench([on('$Latest'), ...edits], async (bench) => {
      const { execution } = await before(bench);
      const pauses: number[] = [];
      const record = await undoRun(bench, 'run-1', 'alice', (seconds) => bench.wait(pauses[pauses.push(seconds) - 1]));
      expect(await readLocks(bench.table)).toEqual({});
      const warnings = bench.logs.flatMap(({ level, message }) => (level === 'WARN' ? message : []));
      const { LifecycleHooks: hooks, Parameters } = bench.cloud.account.snapshot();
      return {
        record,
        pauses,
        warnings,
        hooks,
        Parameters,
        ending: execution.ending,
        notices: bench.notices,
        state: await stateOf(bench),
      };
    });
  }

  it('stops the execution, and polls until the hooks are gone', async () => {
    const { record, notices, pauses, ...rest } = await cleanUp([], async (bench) => {
      const refresh = await prepared(bench);
      await poll(bench, refresh);
      return refresh;
    });
    expect(record).toMatchObject({
      outcome: 'cancelled',
      cause: { message: 'Cancelled by alice: cleaned up by hand.' },
    });
    const ending = { status: 'ABORTED', cause: expect.stringContaining('alice took the refresh over') };
    expect(rest).toMatchObject({ hooks: [], warnings: [], state: '$Latest: old* new old', ending });
    expect(notices).toContainEqual({ type: 'record', record });
    expect(pauses[0]).toBeGreaterThan(0);
    expect(pauses[0]).toBeLessThan(60);
  });

  it('waits for a step that may still write', async () => {
    expect(await cleanUp([], prepared)).toMatchObject({ pauses: [60], state: '$Latest: old* new old' });
  });

  it('publishes a rollout that had succeeded, and leaves an execution that has ended', async () => {
    const result = await cleanUp([fleetWith({ publish: '/shop/ami' })], async (bench) => {
      const refresh = await start(bench).endRollout();
      await refresh.stop({ status: 'TIMED_OUT' });
      bench.fail('states:StopExecution', 'AccessDeniedException');
      return refresh;
    });
    expect(result).toMatchObject({
      record: { outcome: 'succeeded' },
      pauses: [],
      warnings: [],
      Parameters: [{ Value: NEW_AMI }],
    });
  });

  it('ends the run even if it may neither stop the execution nor notify', async () => {
    const { warnings } = await cleanUp([], (bench) => {
      bench.fail('states:StopExecution', 'AccessDeniedException');
      bench.fail('lambda:Invoke', 'AccessDeniedException');
      return prepared(bench);
    });
    expect(warnings).toEqual([
      expect.stringMatching(/^Stop arn:.*run-1 yourself/),
      expect.stringMatching(/^Nobody was notified/),
    ]);
  });
});
