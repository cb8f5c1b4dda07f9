import { describe, expect, test } from 'vitest';
import { undoRun } from '../../core/workflow/cleanup-command.ts';
import { readLocks } from '../../core/workflow/documents/fleet-state.ts';
import { holdsInvariants, keepsOriginals, keepsTasksRunning, leavesNothingBehind } from '../support/invariants.ts';
import { HOUR, NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';
import { LAUNCH_KINDS, TRAITS } from './kinds.ts';

const GROUP = { AutoScalingGroupName: 'shop-hosts' };

function withAlarmAt(at: number, scenario = new Scenario()): Scenario {
  scenario.fleet.rollout = { alarms: ['errors'], bakeTime: '1h' };
  scenario.world.MetricAlarms = [{ AlarmName: 'errors', StateValue: 'OK' }];
  return scenario.event(at, 'alarm', { name: 'errors', state: 'ALARM' });
}

describe('a rollback', () => {
  test('removes no host while a batch step fails, and the rollback command finishes it later', async () => {
    const scenario = withAlarmAt(1500, new Scenario().hosts(2)).until(2 * HOUR);
    scenario.fleet.steps = [{ name: 'quorum', when: 'batch', run: 'check-quorum', timeout: '5m' }];
    scenario.fault('command-fails', { imageId: NEW_AMI, command: 'check-quorum', from: 1500, until: HOUR });
    const trace = await play(scenario.execute(HOUR, { rollback: true }));
    expect([trace.outcomes, trace.images()]).toEqual([['failed: rollback-failed', 'succeeded'], [OLD_AMI]]);
    const firstLoss = trace.rows('instance').find((row) => row.imageId === NEW_AMI && row.state === 'Terminating');
    expect(firstLoss?.at).toBeGreaterThan(HOUR);
    leavesNothingBehind(trace);
  });

  test('keeps a host that had tasks for as long as ECS cannot be read, and lets the group scale out', async () => {
    const scenario = new Scenario().hosts(2).until(3 * HOUR);
    for (const operation of ['ecs:ListTasks', 'ecs:DescribeContainerInstances'])
      scenario.fault('call-fails', { operation, code: 'AccessDeniedException', from: 200, until: 6000 });
    scenario.fleet.automatic = false;
    const input = { ...GROUP, DesiredCapacity: 3 };
    scenario.execute(10).event(1800, 'call', { operation: 'autoscaling:UpdateAutoScalingGroup', input });
    const trace = await play(scenario);
    const first = (wanted: string) => trace.rows('instance').find(({ state, at }) => state === wanted && at > 0)?.at;
    expect(first('InService')).toBeLessThan(2000);
    expect(first('Terminated')).toBeGreaterThan(6000);
    expect([trace.outcomes, trace.images()]).toEqual([['rolled-back: access-denied'], [OLD_AMI]]);
    holdsInvariants(trace);
  });

  test('costs a group that terminates first no host if its batch step fails from the start', async () => {
    const scenario = new Scenario().withoutEcs().hosts(3).until(HOUR);
    scenario.fleet.rollout = { minHealthyPercentage: 66 };
    scenario.fleet.steps = [{ name: 'quorum', when: 'batch', run: 'check-quorum', timeout: '5m' }];
    const trace = await play(scenario.fault('command-fails', { imageId: OLD_AMI, command: 'check-quorum' }));
    expect([trace.outcomes, trace.originalsLost()]).toEqual([['rolled-back: step-failed'], []]);
    holdsInvariants(trace);
  });

  test('is not needed in a group that terminates first if its batch step passes', async () => {
    const scenario = new Scenario().withoutEcs().hosts(3);
    scenario.fleet.rollout = { minHealthyPercentage: 66 };
    scenario.fleet.steps = [{ name: 'quorum', when: 'batch', run: 'check-quorum', timeout: '5m' }];
    expect((await play(scenario)).outcomes).toEqual(['succeeded']);
  });

  test.each(Object.entries(LAUNCH_KINDS))('after the last host restores a group on %s', async (_, kind) => {
    const scenario = withAlarmAt(1500, new Scenario().hosts(2));
    kind(scenario);
    const trace = await play(scenario);
    expect([trace.outcomes, trace.images(), trace.originalsLost().length]).toEqual([
      ['rolled-back: alarm'],
      [OLD_AMI],
      2,
    ]);
    holdsInvariants(trace);
    keepsTasksRunning(trace);
  });

  test.each(['a launch configuration', 'instance requirements', 'an image from a parameter'] as const)(
    'half-way spares the old hosts of a group on %s, where AWS cannot skip them',
    async (kind) => {
      const scenario = withAlarmAt(300);
      LAUNCH_KINDS[kind](scenario);
      const trace = await play(scenario);
      expect([trace.outcomes, trace.images(), trace.originalsLost().length]).toEqual([
        ['rolled-back: alarm'],
        [OLD_AMI],
        1,
      ]);
      holdsInvariants(trace);
    },
  );

  test('covers the groups that had finished, and leaves those that had not begun', async () => {
    const scenario = withAlarmAt(560, new Scenario().hosts(2));
    scenario.fleet.group = { tags: { fleet: 'shop' } };
    scenario.group.Tags = [{ Key: 'fleet', Value: 'shop', PropagateAtLaunch: true }];
    for (const name of ['shop-more', 'shop-rest']) {
      scenario.world.AutoScalingGroups.push({ ...scenario.group, AutoScalingGroupName: name });
    }
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['rolled-back: alarm']);
    expect([trace.originalsLost().length, trace.firstLaunch(NEW_AMI, 'shop-rest')]).toEqual([2, undefined]);
    holdsInvariants(trace);
  });

  test.each([
    [
      'is gone',
      (s: Scenario) => s.event(1400, 'call', { operation: 'ec2:DeregisterImage', input: { ImageId: OLD_AMI } }),
    ],
    ['no longer boots', (s: Scenario) => s.fault('boot-fails', { imageId: OLD_AMI, launches: [1, 2, 3, 4, 5] })],
  ])('keeps the working hosts if the old AMI %s', async (_, breakIt) => {
    const trace = await play(breakIt(withAlarmAt(1500)));
    expect([trace.outcomes, trace.images()]).toEqual([['failed: rollback-failed'], [NEW_AMI]]);
    expect(trace.diagnosis).toMatch(/(?=[\s\S]*keeps its working instances)(?=[\s\S]*The alarm errors)/);
    expect(trace.group().LaunchTemplate?.Version).toBe('2');
    holdsInvariants(trace);
  });

  test('is started again if another tool cancels it', async () => {
    const trace = await play(
      withAlarmAt(1500).event(1700, 'call', { operation: 'autoscaling:CancelInstanceRefresh', input: GROUP }),
    );
    expect([trace.outcomes, trace.images()]).toEqual([['rolled-back: alarm'], [OLD_AMI]]);
    holdsInvariants(trace);
  });

  test('that has to leave a group on the failed AMI says that the group may be broken', async () => {
    const scenario = new Scenario().fault('boot-fails');
    const trace = await play(
      scenario.event(30, 'call', { operation: 'ec2:DeregisterImage', input: { ImageId: OLD_AMI } }),
    );
    expect([trace.outcomes, trace.images()]).toEqual([['failed: rollback-failed'], [OLD_AMI]]);
    expect(trace.diagnosis).toContain('may be broken');
    leavesNothingBehind(trace);
  });

  test('follows when the first of two groups goes bad in the bake', async () => {
    const scenario = new Scenario().hosts(2).fault('agent-disconnects', { launches: [1, 2], after: 1200 });
    Object.assign(scenario.fleet, { group: { tags: { fleet: 'shop' } }, rollout: { bakeTime: '30m' } });
    scenario.group.Tags = [{ Key: 'fleet', Value: 'shop', PropagateAtLaunch: true }];
    scenario.world.AutoScalingGroups.push({ ...scenario.group, AutoScalingGroupName: 'shop-more' });
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['rolled-back: agent-disconnected']);
    expect([trace.images(), trace.images('shop-more')]).toEqual([[OLD_AMI], [OLD_AMI]]);
  });

  test.each([
    [[5], 'succeeded', NEW_AMI],
    [[5, 6, 7], 'rolled-back: never-registered', OLD_AMI],
  ])('when launches %j fail to register in the bake, the refresh ends as %s', async (launches, outcome, image) => {
    const scenario = new Scenario().fault('agent-never-registers', { launches });
    scenario.fleet.rollout = { bakeTime: '20m', readyTimeout: '3m' };
    const trace = await play(scenario.event(800, 'scale', { group: 'shop-hosts', desired: 5 }));
    expect([trace.outcomes, trace.images(), trace.after.containerInstances.length]).toEqual([[outcome], [image], 5]);
  });

  test("leaves an admitted host registered while the group's own hook still holds it", async () => {
    const scenario = withAlarmAt(260);
    TRAITS['a launch hook'](scenario);
    scenario.world.LifecycleHooks[0].HeartbeatTimeout = 500;
    const trace = await play(scenario);
    expect([trace.outcomes, trace.images()]).toEqual([['rolled-back: alarm'], [OLD_AMI]]);
    const newHost = trace.rows('instance').find(({ imageId }) => imageId === NEW_AMI)?.id;
    expect(trace.rows('agent').find(({ id, connected }) => id === newHost && !connected)?.at).toBeGreaterThan(500);
    holdsInvariants(trace);
  });

  test('below 100% healthy kills no task on a rejected host that has nowhere to drain to', async () => {
    const scenario = new Scenario().fault('command-fails', { command: 'late' });
    scenario.service.desiredCount = 14;
    scenario.fleet.rollout = { minHealthyPercentage: 50 };
    scenario.fleet.steps = [{ name: 'late', run: 'late' }];
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['rolled-back: step-failed']);
    holdsInvariants(trace);
  });
});

describe('a drain', () => {
  test.each([{ taskStart: 500 }, { taskStop: 500 }])('past its deadline names the service: %j', async (timing) => {
    const scenario = new Scenario();
    scenario.world.timing = timing;
    scenario.fleet.rollout = { drainTimeout: '3m' };
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['rolled-back: drain-timeout']);
    expect(trace.diagnosis).toContain('shop-app');
    holdsInvariants(trace);
    // The trial does not wait for old tasks to stop.
    expect(trace.originalsLost()).toHaveLength('taskStop' in timing ? 1 : 0);
  });

  test('waits hours for a standalone task, and says that it is waiting', async () => {
    const scenario = new Scenario().hosts(2).withSlack();
    scenario.world.jobs = [{ cluster: 'shop', seconds: 3 * HOUR }];
    const trace = await play(scenario);
    expect(trace.outcomes).toEqual(['succeeded']);
    expect(JSON.stringify(trace.messages('slack'))).toContain('the standalone task');
    holdsInvariants(trace);
  });

  test('stops a standalone task at the deadline if the fleet says so', async () => {
    const scenario = new Scenario().hosts(2);
    scenario.world.jobs = [{ cluster: 'shop', seconds: 3 * HOUR }];
    scenario.fleet.rollout = { standaloneTasks: 'stop', drainTimeout: '4m' };
    const trace = await play(scenario);
    expect(trace.refreshes.map(({ outcome, warnings }) => [outcome, warnings[0].code])).toEqual([
      ['succeeded', 'task-stopped'],
    ]);
    holdsInvariants(trace);
  });
});

describe('an interruption', () => {
  test.each([5.8, 6.2, 6.6, 7, 7.5, 8, 100, 250, 300])(
    'by a stop at second %d is cleaned up by the janitor',
    async (at) => {
      const scenario = new Scenario().event(at, 'stop', { fleet: 'shop' }).until(1200);
      LAUNCH_KINDS.$Latest(scenario);
      const trace = await play(scenario);
      expect(trace.outcomes).toEqual(['cancelled']);
      holdsInvariants(trace);
      keepsTasksRunning(trace);
    },
  );

  test('by a stop during a rollback does not stop the rollback', async () => {
    const trace = await play(withAlarmAt(1500).event(1700, 'stop', { fleet: 'shop' }).until(HOUR));
    expect([trace.outcomes, trace.images()]).toEqual([['rolled-back: alarm'], [OLD_AMI]]);
    holdsInvariants(trace);
  });

  test("by another tool's cancel costs no old host, although AWS trims at once", async () => {
    const input = { ...GROUP, WaitForTransitioningInstances: false };
    const trace = await play(
      new Scenario().event(30, 'call', { operation: 'autoscaling:CancelInstanceRefresh', input }),
    );
    expect(trace.outcomes).toEqual(['cancelled']);
    holdsInvariants(trace);
    keepsOriginals(trace);
  });

  test('by another tool that repoints the group leaves its choice in place', async () => {
    const scenario = new Scenario();
    const [first] = scenario.world.LaunchTemplateVersions;
    scenario.world.LaunchTemplateVersions.push({ ...first, VersionNumber: 2, DefaultVersion: false });
    const input = { ...GROUP, LaunchTemplate: { LaunchTemplateId: first.LaunchTemplateId, Version: '2' } };
    const trace = await play(scenario.event(60, 'call', { operation: 'autoscaling:UpdateAutoScalingGroup', input }));
    expect([trace.outcomes, trace.group().LaunchTemplate?.Version]).toEqual([['cancelled'], '2']);
    holdsInvariants(trace);
  });

  test('by a revert in the bake is no success', async () => {
    const scenario = withAlarmAt(5000);
    const input = { ...GROUP, LaunchTemplate: { ...scenario.group.LaunchTemplate } };
    const trace = await play(scenario.event(1500, 'call', { operation: 'autoscaling:UpdateAutoScalingGroup', input }));
    expect(trace.outcomes).toEqual(['cancelled']);
  });

  test('by a cancel stops the tasks that only the surge had room for', async () => {
    const scenario = new Scenario().event(150, 'stop', { fleet: 'shop' });
    scenario.service.desiredCount = 18;
    const trace = await play(scenario);
    expect(trace.refreshes.map(({ outcome, warnings }) => [outcome, warnings.at(-1)?.code])).toEqual([
      ['cancelled', 'task-stopped'],
    ]);
    expect(trace.extras.seconds).toBeLessThan(2 * HOUR);
    expect(trace.rows('instance').filter(({ tasksKilled }) => tasksKilled)).toEqual([]);
    keepsOriginals(trace);
  });

  test('by a cancel lets those tasks finish while they have task protection', async () => {
    const scenario = new Scenario().event(150, 'stop', { fleet: 'shop' });
    scenario.service.desiredCount = 18;
    const trace = await play(scenario.event(3000, 'protect', { service: 'shop-app', seconds: 1800 }));
    expect([trace.outcomes, trace.images()]).toEqual([['cancelled'], [OLD_AMI]]);
    expect(trace.rows('instance').findLast(({ state }) => state === 'Terminated')?.at).toBeGreaterThan(4800);
  });

  test('by a scale-out into the raised maximum gets more room, and gives it all back', async () => {
    const scenario = new Scenario().event(200, 'scale', { group: 'shop-hosts', desired: 5 });
    scenario.group.MaxSize = 4;
    const trace = await play(scenario);
    expect([trace.outcomes, trace.group().MaxSize, trace.extras.seconds < HOUR]).toEqual([['succeeded'], 4, true]);
    holdsInvariants(trace);
  });

  test('by a new maximum keeps that maximum', async () => {
    const scenario = new Scenario();
    scenario.group.MaxSize = 4;
    const input = { ...GROUP, MaxSize: 7 };
    const trace = await play(scenario.event(200, 'call', { operation: 'autoscaling:UpdateAutoScalingGroup', input }));
    expect([trace.outcomes, trace.group().MaxSize]).toEqual([['succeeded'], 7]);
  });

  test('by a deploy does not change the refresh', async () => {
    const changed = new Scenario();
    changed.fleet.steps = [{ name: 'added', run: 'added' }];
    changed.files['boot.sh.tpl'] += '# added\n';
    const deployment = changed.toDeployment();
    const scenario = new Scenario().fault('command-fails', { command: 'added' });
    const trace = await play(scenario, { actions: [{ at: 60, act: (operator) => operator.deploy(deployment) }] });
    expect([trace.outcomes, trace.after.LaunchTemplateVersions.length]).toEqual([['succeeded'], 2]);
  });

  test('by an operator who cleans up takes the refresh from the service', async () => {
    const trace = await play(new Scenario(), {
      actions: [
        {
          at: 150,
          async act(operator) {
            const { runId } = (await readLocks(operator.table)).shop;
            await undoRun(
              operator,
              runId,
              'alice',
              (seconds) => new Promise((done) => setTimeout(done, seconds * 1000)),
            );
          },
        },
      ],
    });
    expect([trace.outcomes, trace.diagnosis]).toEqual([['cancelled'], 'Cancelled by alice: cleaned up by hand.']);
    leavesNothingBehind(trace);
    keepsOriginals(trace);
  });
});
