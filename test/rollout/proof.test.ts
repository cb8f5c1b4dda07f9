import { describe, expect, test } from 'vitest';
import { holdsInvariants, keepsOriginals, keepsTasksRunning, leavesNothingBehind } from '../support/invariants.ts';
import { NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play, type Trace } from '../support/trace.ts';
import { ECS_TRAITS, TRAITS } from './kinds.ts';

const CHECK_FUNCTION = 'arn:aws:lambda:us-east-1:111122223333:function:smoke-test';

function caught(trace: Trace, code: string): void {
  expect(trace.outcomes).toEqual([`rolled-back: ${code}`]);
  holdsInvariants(trace);
  keepsOriginals(trace);
}

const newHosts = (trace: Trace): string[] => [
  ...new Set(trace.rows('instance').flatMap((row) => (row.imageId === NEW_AMI ? [row.id] : []))),
];

describe('a new instance is held until it is proven', () => {
  test('a good AMI replaces every host, each only after another has registered', async () => {
    const trace = await play(new Scenario());
    expect(trace.outcomes).toEqual(['succeeded']);
    expect(trace.images()).toEqual([NEW_AMI]);
    holdsInvariants(trace);
    keepsTasksRunning(trace);
  });

  test('hosts that never register are all named', async () => {
    const trace = await play(new Scenario().hosts(8).fault('agent-never-registers'));
    caught(trace, 'never-registered');
    expect(newHosts(trace)).toHaveLength(2);
    for (const id of newHosts(trace)) expect(trace.diagnosis).toContain(id);
  });

  test('a failed mount is recognised and quoted, and a secret beside it is not', async () => {
    const console = 'mount.nfs4: access denied by server with password=hunter2hunter2\n';
    const trace = await play(new Scenario().fault('boot-fails', { console }));
    caught(trace, 'boot-failed');
    expect(trace.diagnosis).toMatch(/Mounting EFS failed[\s\S]*access denied by server/);
    expect(JSON.stringify([trace.refreshes, trace.extras.logs, trace.extras.runs])).not.toContain('hunter2');
  });

  test('user data that hangs is told apart from a missing agent', async () => {
    const scenario = new Scenario();
    scenario.world.timing = { boot: 1000 };
    const trace = await play(scenario);
    caught(trace, 'boot-failed');
    expect(trace.diagnosis).toContain('hung in its user data');
  });

  test('hosts in another cluster are found there, long before readyTimeout', async () => {
    const scenario = new Scenario();
    scenario.world.clusters.push({ clusterName: 'default' });
    scenario.files['boot.sh.tpl'] = '#!/bin/sh\n';
    scenario.fleet.userData.ignoreLint = ['cluster-missing'];
    const trace = await play(scenario);
    caught(trace, 'wrong-cluster');
    expect(trace.diagnosis).toContain('joined the cluster default');
    // That is for two hosts, one after the other, and the control. Each would otherwise get ten minutes.
    expect(trace.extras.seconds).toBeLessThan(500);
  });

  test('a lack of capacity is waited out for readyTimeout, and a KMS key is not', async () => {
    const failing = (message: string) => play(new Scenario().fault('launch-fails', { message }));
    const key = await failing('Client.InternalError: Client error on launch');
    const capacity = await failing('We currently do not have sufficient m6i.large capacity in the Availability Zone');
    for (const trace of [key, capacity]) caught(trace, 'launch-failed');
    expect(key.diagnosis).toContain('KMS');
    expect(capacity.diagnosis).toContain('no capacity');
    expect([key.extras.seconds < 400, capacity.extras.seconds > 600]).toEqual([true, true]);
  });

  test("launches that the group's own hook keeps rejecting fail the refresh", async () => {
    const scenario = new Scenario();
    TRAITS['a launch hook'](scenario);
    scenario.world.LifecycleHooks[0].DefaultResult = 'ABANDON';
    const trace = await play(scenario);
    caught(trace, 'launch-failed');
    expect(trace.diagnosis).toContain('own launch hook');
  });

  test('slow reads do not switch the cloud-init check off', async () => {
    caught(
      await play(new Scenario().fault('boot-fails').fault('stale-reads', { seconds: 100 }).until(1800)),
      'boot-failed',
    );
  });

  test('a host whose agent drops before it gets a task is not left registered', async () => {
    const trace = await play(new Scenario().fault('agent-disconnects', { launches: [4], after: 5 }));
    expect([trace.outcomes, trace.after.containerInstances.length]).toEqual([['succeeded'], 4]);
  });

  test('a target must turn healthy', async () => {
    const scenario = new Scenario().withoutEcs().fault('target-unhealthy');
    TRAITS['a target group'](scenario);
    caught(await play(scenario), 'target-unhealthy');
  });

  test('a target group in which no current host is healthy proves nothing, and the record says so', async () => {
    const scenario = new Scenario().fault('target-unhealthy').fault('target-unhealthy', { imageId: OLD_AMI });
    TRAITS['a target group'](scenario);
    const [{ outcome, warnings }] = (await play(scenario)).refreshes;
    expect([outcome, warnings.map(({ code }) => code)]).toEqual(['succeeded', ['target-unchecked']]);
  });

  test('no old host goes while an alarm has lost its data', async () => {
    const scenario = new Scenario().event(60, 'alarm', { name: 'errors', state: 'INSUFFICIENT_DATA' });
    scenario.fleet.rollout = { alarms: ['errors'] };
    scenario.world.MetricAlarms = [{ AlarmName: 'errors' }];
    caught(await play(scenario.event(500, 'alarm', { name: 'errors', state: 'ALARM' })), 'alarm');
  });

  test.each([
    ['ALARM', 'rolled-back: alarm'],
    ['INSUFFICIENT_DATA', 'succeeded'],
  ])('an alarm that is in %s for one second between two polls', async (state, outcome) => {
    const scenario = new Scenario().hosts(2).event(700, 'alarm', { name: 'errors', state });
    scenario.fleet.rollout = { alarms: ['errors'] };
    scenario.world.MetricAlarms = [{ AlarmName: 'errors' }];
    // This firing is over before the refresh begins, and must not count.
    scenario.event(1, 'alarm', { name: 'errors', state: 'ALARM' }).event(2, 'alarm', { name: 'errors', state: 'OK' });
    const trace = await play(scenario.event(701, 'alarm', { name: 'errors', state: 'OK' }).until(3000));
    expect(trace.outcomes).toEqual([outcome]);
  });

  test("a fleet whose current hosts cannot run the report's command still asks the new ones, and says so", async () => {
    const trace = await play(new Scenario().withoutEcs().fault('command-fails', { imageId: OLD_AMI }));
    expect(trace.outcomes).toEqual(['succeeded']);
    expect(trace.refreshes[0].warnings.map(({ code }) => code)).toContain('boot-unchecked');
    expect(trace.usage.apiCalls['ec2:DescribeInstanceStatus']).toBeUndefined();
    holdsInvariants(trace);
  });
});

describe.each([
  ['run', { run: 'smoke-test --all' }],
  ['invoke', { invoke: CHECK_FUNCTION }],
  ['task', { task: 'smoke-test' }],
])('a %s step', (_, work) => {
  const withStep = (step: object) => {
    const scenario = new Scenario().hosts(2);
    scenario.fleet.steps = [{ name: 'smoke', ...work, ...step }];
    return scenario;
  };

  test.each(['launch', 'terminate'])('at %s passes', async (when) => {
    const trace = await play(withStep({ when }));
    expect([trace.outcomes, trace.refreshes[0].warnings]).toEqual([['succeeded'], []]);
    holdsInvariants(trace);
  });

  test('that fails at launch costs no old host', async () => {
    const trace = await play(withStep({}).fault('command-fails', { command: 'smoke-test' }));
    caught(trace, 'step-failed');
    expect(trace.diagnosis).toContain('step smoke');
  });

  test('that fails at termination only warns if it may continue', async () => {
    const scenario = withStep({ when: 'terminate', onFailure: 'continue' });
    const lenient = await play(scenario.fault('command-fails', { imageId: OLD_AMI, command: 'smoke-test' }));
    expect(lenient.outcomes).toEqual(['succeeded']);
    expect(lenient.refreshes[0].warnings.filter(({ code }) => code === 'step-failed')).toHaveLength(2);
    holdsInvariants(lenient);
  });
});

test('a task step runs at termination even if ECS starts no task on a draining host', async () => {
  const scenario = new Scenario().hosts(2).fault('command-fails', { imageId: OLD_AMI, command: 'farewell' });
  scenario.world.assume = { startsTaskWhileDraining: false };
  scenario.fleet.steps = [{ name: 'last', when: 'terminate', task: 'farewell', onFailure: 'continue' }];
  const trace = await play(scenario);
  expect(trace.refreshes[0].warnings.map(({ message }) => /exit code/.test(message))).toEqual([true, true]);
  holdsInvariants(trace);
});

describe('maxFailures', () => {
  test.each([
    [[2, 4], 'succeeded'],
    [[2, 3, 5], 'rolled-back: boot-failed'],
    [[1], 'succeeded'],
    [[1, 2], 'rolled-back: boot-failed'],
  ])('with launches %j failing, one at a time, the refresh ends as %s', async (launches, outcome) => {
    const trace = await play(new Scenario().fault('boot-fails', { launches }));
    expect(trace.outcomes).toEqual([outcome]);
    holdsInvariants(trace);
    keepsTasksRunning(trace);
  });

  test('one admitted host that loses its agent is replaced', async () => {
    const trace = await play(new Scenario().hosts(8).fault('agent-disconnects', { launches: [3], after: 100 }));
    expect(trace.outcomes).toEqual(['succeeded']);
    expect(trace.after.containerInstances.map((host) => host.agentConnected)).toEqual(Array(8).fill(true));
  });

  test.each([4, 8])('admitted host %i, which alone cannot run tasks, makes way for a proven one', async (launch) => {
    const trace = await play(new Scenario().hosts(8).fault('tasks-crash', { launches: [launch] }));
    expect([trace.outcomes, newHosts(trace).length]).toEqual([['succeeded'], 9]);
    holdsInvariants(trace);
    keepsTasksRunning(trace);
  });

  test('a last host that cannot run tasks is replaced although ECS protects it', async () => {
    const scenario = new Scenario().hosts(2).fault('tasks-crash', { launches: [2], after: 5 });
    ECS_TRAITS['a capacity provider'](scenario);
    scenario.world.timing = { taskStart: 4, taskStop: 50 };
    const trace = await play(scenario);
    expect([trace.outcomes, newHosts(trace).length]).toEqual([['succeeded'], 3]);
    holdsInvariants(trace);
  });

  test('agents that all drop after their admission roll the fleet back', async () => {
    const trace = await play(new Scenario().fault('agent-disconnects', { after: 250 }));
    expect([trace.outcomes, trace.images()]).toEqual([['rolled-back: agent-disconnected'], [OLD_AMI]]);
  });
});

describe('the trial', () => {
  test.each(['spread', 'binpack'])('finds tasks that cannot start, with %s placement', async (placement) => {
    const scenario = new Scenario().fault('tasks-crash');
    scenario.world.placement = placement;
    const trace = await play(scenario);
    caught(trace, 'tasks-failing');
    keepsTasksRunning(trace);
    expect(trace.diagnosis).toContain('shop-app');
  });

  test('ends with its first batch, however many failures are allowed', async () => {
    const scenario = new Scenario().hosts(8).fault('tasks-crash');
    scenario.fleet.rollout = { maxFailures: 10 };
    const trace = await play(scenario);
    caught(trace, 'tasks-failing');
    expect(newHosts(trace).length).toBeLessThanOrEqual(3);
  });

  test('finds tasks that crash just before it would end', async () => {
    caught(await play(new Scenario().fault('tasks-crash', { after: 110 })), 'tasks-failing');
  });

  test('does not pass while the replacement of a crashed task is younger than that task was', async () => {
    const scenario = new Scenario().fault('tasks-crash', { after: 110 });
    scenario.service.desiredCount = 4;
    caught(await play(scenario), 'tasks-failing');
  });

  test('is not needed to notice crashing tasks, but without it old hosts are lost first', async () => {
    const scenario = new Scenario().fault('tasks-crash');
    scenario.fleet.rollout = { trial: { hosts: 0 } };
    const trace = await play(scenario);
    // One failed host decides nothing, so it takes a second batch.
    expect([trace.outcomes, trace.originalsLost().length]).toEqual([['rolled-back: tasks-failing'], 2]);
    holdsInvariants(trace);
    keepsTasksRunning(trace);
  });

  test('can outlast the hour after which AWS gives up', async () => {
    const scenario = new Scenario();
    scenario.fleet.rollout = { trial: { duration: '150m' } };
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['succeeded']);
    expect(trace.rows('instance').find(({ state }) => state.startsWith('Terminating'))?.at).toBeGreaterThan(9000);
    expect(trace.usage.apiCalls['autoscaling:StartInstanceRefresh']).toBeGreaterThan(1);
    holdsInvariants(trace);
  });

  test('as blue/green, empties every old host before one goes', async () => {
    const scenario = new Scenario();
    scenario.fleet.rollout = { maxHealthyPercentage: 200, trial: { hosts: '100%' } };
    const trace = await play(scenario);
    const firstToGo = trace.rows('instance').find(({ state }) => state.startsWith('Terminating'))?.at ?? 0;
    expect(trace.outcomes).toEqual(['succeeded']);
    expect(trace.rows('empty').filter(({ at }) => at <= firstToGo - 100)).toHaveLength(4);
  });
});

test('a run step is refused where the tags that choose the group do not reach its instances', async () => {
  const scenario = new Scenario();
  Object.assign(scenario.fleet, { group: { tags: { fleet: 'shop' } }, steps: [{ name: 'smoke', run: 'true' }] });
  scenario.group.Tags = [{ Key: 'fleet', Value: 'shop', PropagateAtLaunch: false }];
  const trace = await play(scenario);
  expect([trace.outcomes, trace.fleetWrites]).toEqual([['refused: access-denied'], []]);
  expect(trace.diagnosis).toContain('PropagateAtLaunch');
});

test('an AMI whose hosts Auto Scaling replaces as unhealthy in the bake is rolled back and blamed', async () => {
  const scenario = new Scenario().withoutEcs().fault('target-unhealthy', { after: 900 });
  TRAITS['a target group'](scenario);
  scenario.group.HealthCheckType = 'ELB';
  scenario.fleet.rollout = { bakeTime: '30m' };
  const trace = await play(scenario);
  expect(trace.outcomes).toEqual(['rolled-back: target-unhealthy']);
  expect(trace.diagnosis).toMatch("replaced for failing its load balancer's health check");
  expect(trace.images()).toEqual([OLD_AMI]);
  leavesNothingBehind(trace);
});
