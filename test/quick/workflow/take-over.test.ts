import { describe, expect, it } from 'vitest';
import { readLocks, updateLocks } from '../../../core/workflow/documents/fleet-state.ts';
import { readSignals, updateSignals } from '../../../core/workflow/documents/runs.ts';
import { takeOver } from '../../../core/workflow/take-over.ts';
import { type Bench, errorOf, onBench } from '../kit/index.ts';
import { BLAMED, type Refresh, start } from '../kit/refresh.ts';

const NOTHING = { runId: 'run-1', next: 'nothing' };
const janitor = (bench: Bench, runId = 'run-1'): Refresh => start(bench, { takeOver: runId });

async function planned(bench: Bench): Promise<Refresh> {
  const refresh = start(bench);
  await refresh.plan();
  return refresh;
}

async function expectOwner(bench: Bench, run: Refresh, owner: Refresh): Promise<void> {
  const owners = [(await readLocks(bench.table)).shop.execution, (await run.run()).execution];
  expect(owners).toEqual([owner.execution.arn, owner.execution.arn]);
}

describe('a takeover execution leaves a run alone', () => {
  it('while its execution is running', () =>
    onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout();
      expect(await janitor(bench).step('Claim')).toEqual(NOTHING);
      await expectOwner(bench, refresh, refresh);
      expect(await readSignals(bench.table, 'run-1')).toEqual({});
    }));

  it('once the run has given up its lock', () =>
    onBench([], async (bench) => {
      await start(bench).finish({ verdict: BLAMED });
      expect(await janitor(bench).step('Claim')).toEqual(NOTHING);
      const next = start(bench, { ignoreQuarantine: true });
      await next.plan();
      await next.stop();
      expect(await janitor(bench).step('Claim')).toEqual(NOTHING);
      await expectOwner(bench, next, next);
    }));

  it('if another takeover gets the lock first', () =>
    onBench([], async (bench) => {
      const refresh = await planned(bench);
      await refresh.stop();
      const [first, second] = [janitor(bench), janitor(bench)];
      bench.intercept('states:DescribeExecution', async (_, proceed) => {
        bench.intercept('states:DescribeExecution');
        await first.step('Claim');
        return proceed();
      });
      expect(await second.step('Claim')).toEqual(NOTHING);
      await expectOwner(bench, refresh, first);
    }));

  it('if the run ends at that very moment', () =>
    onBench([], async (bench) => {
      await (await planned(bench)).stop();
      bench.intercept('states:DescribeExecution', (_, proceed) => updateLocks(bench.table, () => ({})).then(proceed));
      expect(await janitor(bench).step('Claim')).toEqual(NOTHING);
      expect(await readLocks(bench.table)).toEqual({});
    }));

  it('while an operator is cleaning it up, unless they have been silent for three minutes', () =>
    onBench([], async (bench) => {
      await (await planned(bench)).stop();
      await takeOver(bench, 'run-1', 'operator alice', { by: 'alice', reason: 'by hand.' });
      await bench.wait(179);
      expect(await janitor(bench).step('Claim')).toEqual(NOTHING);
      await bench.wait(1);
      expect((await janitor(bench).step('Claim')).next).toBe('wait');
    }));
});

describe('a takeover execution takes over', () => {
  it.each([
    ['ABORTED', 'stopped'],
    ['TIMED_OUT', 'ended early'],
  ])('a run whose execution is %s, and cancels it', (status, how) =>
    onBench([], async (bench) => {
      const refresh = await planned(bench);
      await refresh.stop({ status });
      const heir = janitor(bench);
      for (const _ of [1, 2])
        expect(await heir.step('Claim')).toEqual({ runId: 'run-1', next: 'wait', waitSeconds: 1 });
      await expectOwner(bench, refresh, heir);
      expect(await errorOf(refresh.step('CreateVersion'))).toMatchObject({
        name: 'Superseded',
        message: `Refresh run-1 now belongs to ${heir.execution.arn}.`,
      });
      const message = `Cancelled by Step Functions: its execution was ${how}.`;
      expect(await heir.close()).toMatchObject({ id: 'run-1', outcome: 'cancelled', cause: { message } });
      expect(await readLocks(bench.table)).toEqual({});
    }),
  );

  it('a run that a person had cancelled, and keeps their name in its cause', () =>
    onBench([], async (bench) => {
      const refresh = await planned(bench);
      await updateSignals(bench.table, 'run-1', () => ({ cancel: { by: 'alice' } }));
      await refresh.stop();
      await janitor(bench).step('Claim');
      expect((await refresh.run()).ending?.cause?.message).toBe('Cancelled by alice.');
    }));

  it('a run whose last step may still be creating versions, and waits for that step', () =>
    onBench([], async (bench) => {
      const refresh = await planned(bench);
      await refresh.step('CreateVersion');
      await refresh.stop();
      expect(await janitor(bench).step('Claim')).toMatchObject({ next: 'wait', waitSeconds: 60 });
    }));

  it('a rollout, which the polls then undo', () =>
    onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout();
      await refresh.change({ errors: 2 });
      await refresh.stop();
      expect(await janitor(bench).step('Claim')).toMatchObject({ runId: 'run-1', next: 'roll' });
      const { ending, errors } = await refresh.run();
      expect([ending, errors]).toEqual([undefined, 0]);
      expect((await readSignals(bench.table, 'run-1')).cancel?.by).toBe('Step Functions');
    }));

  it('a rollout that has ended, whose outcome stands', () =>
    onBench([], async (bench) => {
      await (await start(bench).endRollout()).stop();
      const heir = janitor(bench);
      expect(await heir.step('Claim')).toMatchObject({ next: 'wait', waitSeconds: 1 });
      expect((await heir.close()).outcome).toBe('succeeded');
    }));
});
