import { expect, test } from 'vitest';
import { holdsInvariants } from '../support/invariants.ts';
import { HOUR, MINUTE, NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play, type Trace } from '../support/trace.ts';
import { type Actions, hostsAt, servingAt } from './support.ts';

/** Three hosts without ECS, replaced one at a time. The hand-over fails on hosts of `imageId`. */
function failingHandOver(imageId: string, period: object = {}): Scenario {
  const scenario = new Scenario().manual().withoutEcs().hosts(3).execute(5);
  scenario.config.notify = { topic: 'arn:aws:sns:us-east-1:111122223333:ops', outcomes: ['failed'] };
  scenario.fleet.steps = [{ name: 'hand-over', when: 'terminate', run: 'hand-over' }];
  scenario.fleet.rollout = { bakeTime: '0s' };
  return scenario.fault('command-fails', { imageId, command: 'hand-over', ...period });
}

const alertsOf = (trace: Trace): string[] =>
  trace.messages('sns').flatMap((body) => (JSON.stringify(body).includes('host-kept') ? JSON.stringify(body) : []));
const leavingAt = (trace: Trace, second: number): number =>
  hostsAt(trace, second).filter(({ state }) => state === 'Terminating:Wait').length;
const endOf = (trace: Trace): number =>
  (Date.parse(trace.refreshes.at(-1)?.endedAt ?? '') - Date.parse(trace.before.startTime)) / 1000;

test('a host is kept while its step fails, and no other goes', async () => {
  const trace = await play(failingHandOver(OLD_AMI, { until: 2 * HOUR }));
  expect(leavingAt(trace, 2 * HOUR)).toBe(1);
  expect(servingAt(trace, 2 * HOUR).toSorted()).toEqual([OLD_AMI, OLD_AMI, NEW_AMI]);
  expect(alertsOf(trace)).toHaveLength(1);
  expect(trace.outcomes).toEqual(['succeeded']);
  holdsInvariants(trace);
});

test('the command in the alert releases the host, and the refresh goes on', async () => {
  const runCommand: Actions[number]['act'] = async ({ cloud }) => {
    const alert = JSON.stringify(cloud.timeline.filter((row) => row.type === 'message' && row.channel === 'sns'));
    const flag = (name: string): string | undefined => new RegExp(`--${name} ([\\w-]+)`).exec(alert)?.[1];
    await cloud.gateway.call('autoscaling:CompleteLifecycleAction', {
      AutoScalingGroupName: flag('auto-scaling-group-name'),
      LifecycleHookName: flag('lifecycle-hook-name'),
      InstanceId: flag('instance-id'),
      LifecycleActionResult: flag('lifecycle-action-result'),
    });
  };
  const trace = await play(failingHandOver(OLD_AMI, { until: HOUR }), {
    actions: [{ at: 20 * MINUTE, act: runCommand }],
  });
  expect(servingAt(trace, 40 * MINUTE).toSorted()).toEqual([OLD_AMI, NEW_AMI, NEW_AMI]);
  expect(alertsOf(trace)).toHaveLength(2);
});

test('a kept host does not block a cancel', async () => {
  const trace = await play(failingHandOver(OLD_AMI).slashCommand(HOUR, 'cancel shop'));
  expect(trace.outcomes).toEqual(['cancelled']);
  expect(endOf(trace)).toBeLessThan(HOUR + 5 * MINUTE);
  holdsInvariants(trace);
});

test('a kept host does not block a rollback', async () => {
  const trace = await play(failingHandOver(NEW_AMI).execute(HOUR, { rollback: true }));
  expect(trace.outcomes).toEqual(['succeeded', 'succeeded']);
  expect(endOf(trace)).toBeLessThan(HOUR + 20 * MINUTE);
  holdsInvariants(trace);
});

test('a refresh that rolls back by itself restores the fleet at once, and keeps the hosts until their step passes', async () => {
  const scenario = failingHandOver(NEW_AMI, { until: 2 * HOUR });
  scenario.fleet.rollout = { batchSize: 1, bakeTime: '1h', alarms: ['errors'] };
  scenario.world.MetricAlarms = [{ AlarmName: 'errors', StateValue: 'OK' }];
  const input = { AlarmName: 'errors', StateValue: 'ALARM', StateReason: 'test' };
  const trace = await play(scenario.event(HOUR / 2, 'call', { operation: 'cloudwatch:SetAlarmState', input }));
  expect(servingAt(trace, HOUR)).toEqual(Array(3).fill(OLD_AMI));
  expect(leavingAt(trace, 2 * HOUR)).toBe(3);
  expect(trace.outcomes).toEqual(['rolled-back: alarm']);
  holdsInvariants(trace);
});
