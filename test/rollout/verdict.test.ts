// Whole refreshes, for the parts of proof and blame that need Auto Scaling and ECS to play along.
import { describe, expect, test } from 'vitest';
import { holdsInvariants, keepsOriginals, keepsTasksRunning, leavesNothingBehind } from '../support/invariants.ts';
import { HOUR, NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play, type Trace } from '../support/trace.ts';

const STOPS_FIRST = { deploymentConfiguration: { minimumHealthyPercent: 0, maximumPercent: 100 } };

function withService(scenario: Scenario, serviceName: string, fields = {}): Scenario {
  scenario.world.services.push({ serviceName, clusterArn: 'shop', desiredCount: 1, ...fields });
  return scenario;
}

const launchesOf = (trace: Trace, imageId: string): string[] => [
  ...new Set(
    trace
      .rows('instance')
      .flatMap((row) => (row.imageId === imageId && row.at > 0 && row.state === 'Pending' ? row.id : [])),
  ),
];
const warningsOf = (trace: Trace): string[] => trace.refreshes[0].warnings.map(({ code }) => code);

describe('the control', () => {
  test('is a fresh host of the old AMI that runs a task, and is then terminated', async () => {
    const trace = await play(new Scenario().hosts(2).fault('tasks-crash'));
    const [{ control, quarantined }] = trace.refreshes;
    expect([control, quarantined]).toEqual([{ result: 'passed', instanceId: launchesOf(trace, OLD_AMI)[0] }, true]);
    expect(trace.rows('task').some(({ host, healthy }) => host === control.instanceId && healthy)).toBe(true);
    holdsInvariants(trace);
    keepsOriginals(trace);
    keepsTasksRunning(trace);
  });

  test('that fails clears the AMI, is announced once, and the AMI rolls an hour later', async () => {
    const scenario = new Scenario().hosts(1).until(2 * HOUR);
    scenario.config.notify = { topic: 'arn:aws:sns:us-east-1:111122223333:pager', outcomes: ['failed'] };
    for (const imageId of [OLD_AMI, NEW_AMI]) scenario.fault('boot-fails', { imageId, from: 1, until: 1500 });
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['rolled-back: boot-failed', 'succeeded']);
    expect([trace.refreshes[0].control.result, trace.refreshes[0].quarantined]).toEqual(['failed', undefined]);
    expect(trace.messages('sns').map((body) => JSON.stringify(body))).toEqual([
      expect.stringContaining('either version'),
    ]);
    holdsInvariants(trace);
  });

  test('is not run for a service that must stop a task to move it, so the quarantine is unconfirmed', async () => {
    const scenario = withService(new Scenario().hosts(1), 'queue', STOPS_FIRST);
    const trace = await play(scenario.fault('tasks-crash', { service: 'queue' }));
    expect(trace.refreshes[0]).toMatchObject({ control: { result: 'unavailable' }, quarantined: true });
    expect(trace.diagnosis).toContain('unconfirmed');
    expect(launchesOf(trace, OLD_AMI)).toEqual([]);
    keepsOriginals(trace);
  });

  test('for a late failure is a host that the rollback launched, watched for as long as the failure took', async () => {
    const trace = await play(new Scenario().hosts(2).fault('agent-disconnects', { after: 500 }));
    const [{ control, endedAt, startedAt }] = trace.refreshes;
    expect([trace.outcomes, control.result]).toEqual([['rolled-back: agent-disconnected'], 'passed']);
    expect(launchesOf(trace, OLD_AMI)).toHaveLength(2);
    const joined = trace.rows('agent').find(({ id }) => id === control.instanceId).at;
    expect((Date.parse(endedAt) - Date.parse(startedAt)) / 1000 - joined).toBeGreaterThan(500);
    leavesNothingBehind(trace);
  });
});

describe('an empty group', () => {
  const empty = () => new Scenario().withoutEcs().hosts(0);

  test('proves the AMI on one host, and is empty again', async () => {
    const trace = await play(empty());
    expect([trace.outcomes, launchesOf(trace, NEW_AMI).length]).toEqual([['succeeded'], 1]);
    expect([trace.group().DesiredCapacity, trace.group().Instances]).toEqual([0, []]);
    expect(warningsOf(trace)).not.toContain('unproven');
    leavesNothingBehind(trace);
  });

  test('rejects a broken AMI, with a control, and is empty again', async () => {
    const trace = await play(empty().fault('boot-fails'));
    expect([trace.outcomes, trace.refreshes[0].control.result]).toEqual([['rolled-back: boot-failed'], 'passed']);
    expect([trace.group().DesiredCapacity, trace.group().Instances]).toEqual([0, []]);
    leavesNothingBehind(trace);
  });

  test('keeps the size that something else gives it meanwhile', async () => {
    const scenario = empty().event(400, 'scale', { group: 'shop-hosts', desired: 2 });
    scenario.group.MaxSize = 4;
    const trace = await play(scenario);
    expect([trace.outcomes, trace.group().DesiredCapacity]).toEqual([['succeeded'], 2]);
  });

  test('that is switched off is left alone until it is switched on', async () => {
    const input = { AutoScalingGroupName: 'shop-hosts', MaxSize: 1 };
    const scenario = empty().event(700, 'call', { operation: 'autoscaling:UpdateAutoScalingGroup', input }).until(2400);
    scenario.group.MaxSize = 0;
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['refused: group-not-ready', 'succeeded']);
    expect(trace.fleetWrites[0].at).toBeGreaterThan(700);
  });
});

describe('each service', () => {
  test('that is tied to one zone is tried in the first batch that has a host there', async () => {
    const placementConstraints = [{ type: 'memberOf', expression: 'attribute:ecs.availability-zone == us-east-1b' }];
    const trace = await play(withService(new Scenario(), 'zonal', { placementConstraints }));
    expect([trace.outcomes, trace.refreshes[0].evidence.untried]).toEqual([['succeeded'], []]);
    holdsInvariants(trace);
    keepsTasksRunning(trace);
  });

  test('is not proven by a daemon while it is scaled to zero', async () => {
    const scenario = withService(new Scenario().hosts(1), 'logs', {
      schedulingStrategy: 'DAEMON',
      desiredCount: undefined,
    });
    scenario.service.desiredCount = 0;
    const trace = await play(scenario);
    expect([trace.outcomes, trace.refreshes[0].evidence.services]).toEqual([['succeeded'], ['logs']]);
    expect(warningsOf(trace)).toContain('unproven');
  });

  test('may crash for a while in the bake, if it recovers by itself, and the bake then starts again', async () => {
    const scenario = new Scenario().hosts(1);
    scenario.world.faults.push({ kind: 'service-flaky', service: 'shop-app', every: 15, from: 600, until: 750 });
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['succeeded']);
    expect(trace.extras.seconds).toBeGreaterThan(750 + 900);
  });
});
