// `quarantine --rollback` in a fleet whose refresh to another AMI is waiting.
import { expect, test } from 'vitest';
import { readLocks } from '../../../core/workflow/documents/fleet-state.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
import { type Bench, errorOf, onBench } from '../kit/index.ts';
import { automatic, ledgerOf, nextImage, order, startsOf, ticks } from '../kit/ledger.ts';
import { awaitingApproval, type Refresh, running, start } from '../kit/refresh.ts';

const BY_DISPATCHER = { imageId: NEXT_AMI, trigger: 'schedule' };
const holderOf = async ({ table }: Bench) => (await readLocks(table)).shop?.runId;
const wakings = (bench: Bench) => bench.inputsOf('states:SendTaskSuccess').length;

/** Runs `body` on a fleet that has taken the new AMI, and that needs approval from then on if `needsApproval` is set. */
const onNewImage = (needsApproval: boolean, body: (bench: Bench) => Promise<void>, edits = [automatic]) =>
  onBench([nextImage, ...edits], async (bench) => {
    await start(bench, { imageId: NEW_AMI }).finish();
    if (needsApproval) bench.fleet.approval = { timeout: 86_400 };
    await body(bench);
  });

/** Bans the new AMI, and returns its rollback, which has not run a step yet. */
async function banWithRollback(bench: Bench): Promise<Refresh> {
  await order(bench, { action: 'quarantine', imageId: NEW_AMI, rollback: true });
  return running(bench).at(-1);
}

test('the rollback goes ahead of a refresh that awaits approval, which then starts again by itself', () =>
  onNewImage(true, async (bench) => {
    bench.deployment.slack = { channel: 'C1', secret: 'slack', operators: [] };
    const refresh = await awaitingApproval(bench, BY_DISPATCHER);
    const rollback = await banWithRollback(bench);
    expect([(await rollback.plan()).next, wakings(bench)]).toEqual(['change', 1]);

    refresh.cursor.runId = 'run-2';
    await errorOf(refresh.step('CheckApproval'));
    bench.notices.length = 0;
    expect((await refresh.close()).cause).toEqual({ code: 'busy', message: expect.stringContaining('by itself') });
    // Slack's request for approval must stop showing its buttons.
    expect(bench.notices).toEqual([{ type: 'progress', runId: 'run-2' }]);
    expect(await holderOf(bench)).toBe(rollback.cursor.runId);

    expect(await rollback.finish()).toMatchObject({ outcome: 'succeeded', imageId: OLD_AMI });
    await ticks(bench, 1);
    expect(startsOf(bench).at(-1)).toEqual({ fleet: 'shop', ...BY_DISPATCHER });
  }));

test('a queued refresh of a fleet without automatic refreshes gives way, and says to start it again', () =>
  onNewImage(
    false,
    async (bench) => {
      const refresh = start(bench, { awaitTurn: true });
      await refresh.plan();
      await (await banWithRollback(bench)).plan();
      expect((await refresh.finish()).cause).toEqual({
        code: 'busy',
        message: expect.stringMatching(/Start it again after the rollback\.$/),
      });
    },
    [],
  ));

test('a refresh that loses its lock before it has asked for approval does not ask', () =>
  onNewImage(true, async (bench) => {
    bench.intercept('states:SendTaskSuccess', () => ({}));
    const refresh = start(bench, BY_DISPATCHER);
    await refresh.plan();
    await (await banWithRollback(bench)).plan();
    bench.notices.length = 0;
    await refresh.step('AwaitApproval', {}, 'token');
    expect([wakings(bench), bench.notices]).toEqual([1, []]);
  }));

test('a rollback that dies after it took the lock wakes the refresh when it is retried', () =>
  onNewImage(true, async (bench) => {
    await awaitingApproval(bench, BY_DISPATCHER);
    const rollback = await banWithRollback(bench);
    bench.fail('states:SendTaskSuccess', 'InternalFailure', 500);
    await errorOf(rollback.step('Claim'));
    bench.intercept('states:SendTaskSuccess', () => ({}));
    expect([(await rollback.step('Claim')).next, wakings(bench)]).toEqual(['plan', 2]);
  }));

test('a rejection that came just before the rollback still counts', () =>
  onNewImage(true, async (bench) => {
    const refresh = await awaitingApproval(bench, BY_DISPATCHER);
    await order(bench, { action: 'reject', fleet: 'shop' });
    await (await banWithRollback(bench)).plan();
    refresh.cursor.runId = 'run-2';
    await errorOf(refresh.step('CheckApproval'));
    await refresh.close();
    expect((await ledgerOf(bench)).attempts.at(-1)).toMatchObject({ imageId: NEXT_AMI, outcome: 'refused' });
  }));

test('a refresh that loses its lock in the middle of a poll of the queue does not begin', () =>
  onNewImage(false, async (bench) => {
    const refresh = start(bench, { awaitTurn: true });
    await refresh.plan();
    const rollback = await banWithRollback(bench);
    bench.intercept('ec2:DescribeImages', async (_, proceed) => {
      bench.intercept('ec2:DescribeImages');
      await rollback.step('Claim');
      return proceed();
    });
    expect(await refresh.step('TakeTurn')).toMatchObject({ next: 'wait' });
    expect(await errorOf(refresh.step('TakeTurn'))).toMatchObject({ code: 'busy' });
  }));

test.each<[string, (refresh: Refresh) => Promise<unknown>]>([
  ['is still being planned', (refresh) => refresh.step('Claim')],
  ['has just left the queue', async (refresh) => (await refresh.plan()) && refresh.step('TakeTurn')],
])('the rollback waits for a refresh that %s', (_, advance) =>
  onNewImage(false, async (bench) => {
    await advance(start(bench, { awaitTurn: true }));
    const rollback = await banWithRollback(bench);
    expect([(await rollback.step('Claim')).next, await holderOf(bench)]).toEqual(['claim', 'run-2']);
  }),
);

test('a rollback to a named AMI does not take the lock of a queued refresh', () =>
  onNewImage(false, async (bench) => {
    await start(bench, { awaitTurn: true }).plan();
    expect((await start(bench, { rollback: true, imageId: OLD_AMI }).finish()).cause?.code).toBe('busy');
  }));
