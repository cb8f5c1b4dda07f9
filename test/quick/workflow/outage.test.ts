// The parts of the workflow that answer an outage or another tool, and need the account.
import { expect, test } from 'vitest';
import { addToHistory } from '../../../core/workflow/documents/history.ts';
import { readFormerSettings, readLastSetting } from '../../../core/workflow/former-settings.ts';
import { pollStep } from '../../../core/workflow/roll.ts';
import { NEW_AMI } from '../../support/scenario.ts';
import { fleetWith, instances, on, spec, version } from '../kit/edits.ts';
import { awsError, GROUP, onBench } from '../kit/index.ts';
import { BLAMELESS, start } from '../kit/refresh.ts';

test('a poll that has drained a host returns the new fail-safe plan, although the table then fails', () =>
  onBench([], async (bench) => {
    const refresh = start(bench);
    await refresh.plan();
    await refresh.step('CreateVersion');
    const poll = () => pollStep(bench, { runId: 'run-1', owner: refresh.execution.arn, polls: 0 });
    // A failed action is stored after the poll has acted, which gives this poll a second save to fail.
    bench.intercept('ecs:UpdateContainerInstancesState', () => {
      bench.fail('dynamodb:PutItem', 'InternalServerError', 500);
      throw awsError('ServerException', undefined, 500);
    });
    let state = await poll();
    while (bench.inputsOf('ecs:UpdateContainerInstancesState').length === 0) {
      await bench.wait(state.waitSeconds);
      state = await poll();
    }
    expect(state).toMatchObject({
      done: false,
      waitSeconds: 1,
      failSafe: { groups: [{ reactivate: [expect.any(String)] }] },
    });
    const message = expect.stringContaining('after it had saved its decision: InternalServerError');
    expect(bench.logs).toContainEqual({ level: 'WARN', message, fields: { runId: 'run-1' } });
  }));

test("a fleet's former launch settings are read from the restore points in its history", () =>
  onBench([], async (bench) => {
    await start(bench).finish();
    await start(bench, { imageId: 'ami-0123456789abcdef0' }).finish();
    expect(await readFormerSettings(bench.table, 'shop')).toEqual([{ LaunchTemplate: spec('1') }]);
  }));

test.each([
  ['schedule', false, 'refused'],
  ['schedule', true, 'succeeded'],
  ['execution', false, 'succeeded'],
])(
  'a refresh by %s of a group set to user data that no host runs (we pointed it there: %s) ends %s',
  (trigger, wasOurs, outcome) => {
    const theirs = [version({ UserData: btoa('#!/bin/sh\necho theirs\n') }), on('2'), instances(1, 1)];
    return onBench([...theirs, fleetWith({ automatic: true })], async (bench) => {
      const restorePoint = { [GROUP]: { setting: { LaunchTemplate: spec(wasOurs ? '2' : '1') } } };
      await addToHistory(bench.table, { record: { fleet: 'shop', id: 'earlier', startedAt: '2026' }, restorePoint });
      const input = trigger === 'schedule' ? { trigger, imageId: NEW_AMI } : {};
      expect((await start(bench, input).finish()).outcome).toBe(outcome);
    });
  },
);

test.each([
  ['went back', { launch: { is: 'pointed', to: 'back' } }, 'back'],
  ['could not go back', { launch: { is: 'left' } }, 'forward'],
  ["was left on another tool's version", { launch: { is: 'left' }, theirs: { setting: {}, since: 0 } }, 'back'],
])('the last setting of a group that %s in a failed refresh', (_, ended, side) =>
  onBench([], async (bench) => {
    const refresh = await start(bench).endRollout({ verdict: { ...BLAMELESS, outcome: 'failed' } });
    const { progress, launch } = await refresh.run();
    await refresh.change({ progress: { ...progress, groups: [{ ...progress.groups[0], ...ended }] } });
    await refresh.close();
    expect(await readLastSetting(bench.table, 'shop', GROUP)).toEqual(launch.groups[GROUP][side].setting);
  }),
);
