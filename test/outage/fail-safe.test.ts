import { describe, expect, test } from 'vitest';
import { undoRun } from '../../core/workflow/cleanup-command.ts';
import { sleep } from '../../simulator/runner/clock.ts';
import { holdsInvariants, keepsOriginals, keepsTasksRunning, killsNoTask } from '../support/invariants.ts';
import { HOUR, MINUTE, NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play, type Trace } from '../support/trace.ts';
import { type Actions, hostsAt, OUTAGES, servingAt } from './support.ts';

const HALF_HOUR = 30 * MINUTE;
/** By this second a new host is held, and has the tasks of an old one that the trial has drained. */
const MID_TRIAL = 170;
const BACK_AT = 3 * HOUR;
const tableFails = OUTAGES['the table fails'];
const functionsFail = OUTAGES['no function starts'];

const started = (): Scenario => new Scenario().manual().execute(5);
const scaleTo = (scenario: Scenario, at: number, desired: number): Scenario =>
  scenario.event(at, 'scale', { group: 'shop-hosts', desired });
const calls = (trace: Trace, operation: string): number[] =>
  trace.rows('write').flatMap((row) => (row.operation === operation ? row.at : []));

/** An action that keeps what it reads, for the test to look at afterwards. */
function peek(at: number, operation: string, input: object): { action: Actions[number]; reply: () => unknown } {
  let reply: unknown;
  const act: Actions[number]['act'] = async ({ cloud }) => {
    reply = structuredClone(await cloud.gateway.call(operation, input));
  };
  return { action: { at, act }, reply: () => reply };
}
const GROUP = { AutoScalingGroupName: 'shop-hosts' };
const peekAtGroup = (at: number): ReturnType<typeof peek> =>
  peek(at, 'autoscaling:DescribeAutoScalingGroups', { AutoScalingGroupNames: ['shop-hosts'] });

test.each(Object.entries(OUTAGES))(
  'while %s, a scale-out is served in half an hour, by the old AMI',
  async (_, outage) => {
    const scenario = scaleTo(started(), 400, 7);
    const hooks = peek(BACK_AT - 1, 'autoscaling:DescribeLifecycleHooks', GROUP);
    const trace = await play(scenario, { actions: [...outage(scenario, MID_TRIAL, BACK_AT), hooks.action] });

    expect(servingAt(trace, MID_TRIAL + HALF_HOUR)).toEqual(Array(7).fill(OLD_AMI));
    expect(hooks.reply()).toEqual({ LifecycleHooks: [] });
    expect(trace.outcomes).toEqual(['rolled-back: service-error']);
    expect(trace.diagnosis).toContain('fail-safe');
    holdsInvariants(trace);
    keepsOriginals(trace);
    keepsTasksRunning(trace);
  },
);

test('an outage of a few minutes changes nothing', async () => {
  const scenario = started();
  const trace = await play(scenario, { actions: tableFails(scenario, MID_TRIAL, MID_TRIAL + 8 * MINUTE) });
  expect(trace.outcomes).toEqual(['succeeded']);
});

test('the table may fail between any two writes of a trial', async () => {
  const undisturbed = await play(started());
  const [drainedAt = 0] = calls(undisturbed, 'ecs:UpdateContainerInstancesState');
  const [gatedAt = 0] = calls(undisturbed, 'autoscaling:PutLifecycleHook');
  for (const from of [gatedAt, drainedAt]) {
    const scenario = scaleTo(started(), 400, 6);
    const draining = peek(HOUR, 'ecs:ListContainerInstances', { cluster: 'shop', status: 'DRAINING' });
    const trace = await play(scenario, {
      actions: [...tableFails(scenario, from, BACK_AT), { ...draining.action, at: 2 * HOUR }],
    });
    expect(servingAt(trace, from + HALF_HOUR)).toEqual(Array(6).fill(OLD_AMI));
    expect(draining.reply()).toMatchObject({ containerInstanceArns: [] });
    holdsInvariants(trace);
  }
});

test('a host with a long job is kept past the hour of its hook', async () => {
  const scenario = started();
  scenario.fleet.rollout = { trial: 0 };
  scenario.world.jobs = Array.from({ length: 4 }, () => ({ cluster: 'shop', seconds: 2.5 * HOUR }));
  const trace = await play(scenario, { actions: functionsFail(scenario, 300, BACK_AT) });
  expect(hostsAt(trace, 2 * HOUR).map(({ state }) => state)).toContain('Terminating:Wait');
  killsNoTask(trace);
});

test('a host whose terminate step has not run is kept until the step can run', async () => {
  const scenario = scaleTo(started().withoutEcs(), 200, 2);
  scenario.fleet.steps = [{ name: 'hand-over', when: 'terminate', run: 'hand-over' }];
  scenario.fleet.rollout = { batchSize: 1, pause: '1h' };
  const [leftAt = 0] = (await play(scenario))
    .rows('instance')
    .flatMap((row) => (row.state === 'Terminating:Wait' ? row.at : []));
  const trace = await play(scenario, { actions: functionsFail(scenario, leftAt, BACK_AT) });
  const gone = trace.rows('instance').filter((row) => row.imageId === OLD_AMI && row.state === 'Terminated');
  expect(Math.min(...gone.map(({ at }) => at))).toBeGreaterThan(BACK_AT);
});

describe('the fail-safe', () => {
  const launches = (version: string): object => ({ AutoScalingGroups: [{ LaunchTemplate: { Version: version } }] });

  test('abandons a held host only once its tasks have stopped', async () => {
    const scenario = started();
    Object.assign(scenario.world, { timing: { taskStop: 200 }, assume: { abandonFiresTerminationHook: false } });
    killsNoTask(await play(scenario, { actions: functionsFail(scenario, MID_TRIAL, HOUR) }));
  });

  test('does not point back at an AMI that is gone', async () => {
    const scenario = started().event(300, 'call', { operation: 'ec2:DeregisterImage', input: { ImageId: OLD_AMI } });
    const group = peekAtGroup(HOUR);
    const trace = await play(scaleTo(scenario, 400, 6), {
      actions: [...functionsFail(scenario, MID_TRIAL, BACK_AT), group.action],
    });
    expect(group.reply()).toMatchObject(launches('2'));
    expect(servingAt(trace, HOUR)).toHaveLength(6);
  });

  test("leaves another tool's version and instance refresh alone", async () => {
    const LaunchTemplateId = new Scenario().group.LaunchTemplate.LaunchTemplateId;
    const call = (at: number, operation: string, input: object): Scenario =>
      scenario.event(at, 'call', { operation, input });
    const scenario = started();
    call(300, 'ec2:CreateLaunchTemplateVersion', {
      LaunchTemplateId,
      SourceVersion: '1',
      LaunchTemplateData: { InstanceType: 'm6i.xlarge' },
    });
    call(301, 'autoscaling:CancelInstanceRefresh', { ...GROUP, WaitForTransitioningInstances: false });
    call(320, 'autoscaling:UpdateAutoScalingGroup', { ...GROUP, LaunchTemplate: { LaunchTemplateId, Version: '3' } });
    call(330, 'autoscaling:StartInstanceRefresh', {
      ...GROUP,
      Preferences: { MinHealthyPercentage: 100, MaxHealthyPercentage: 125 },
    });
    const group = peekAtGroup(HOUR);
    const trace = await play(scenario, { actions: [...functionsFail(scenario, MID_TRIAL, BACK_AT), group.action] });
    expect(group.reply()).toMatchObject(launches('3'));
    expect(calls(trace, 'autoscaling:CancelInstanceRefresh')).toEqual([]);
  });

  test('keeps the launch hook for as long as it cannot cancel the instance refresh', async () => {
    const scenario = started().fault('call-fails', {
      operation: 'autoscaling:CancelInstanceRefresh',
      code: 'InternalFailure',
      until: HALF_HOUR,
    });
    const trace = await play(scenario, { actions: functionsFail(scenario, MID_TRIAL, BACK_AT) });
    const [firstDeletion = 0] = calls(trace, 'autoscaling:DeleteLifecycleHook');
    expect(firstDeletion).toBeGreaterThan(HALF_HOUR);
    expect(firstDeletion).toBeLessThan(HOUR);
    keepsOriginals(trace);
  });

  test('points a mixed group back, and keeps a change to its instance types', async () => {
    const scenario = started();
    const LaunchTemplateSpecification = scenario.group.LaunchTemplate;
    scenario.group.LaunchTemplate = undefined;
    scenario.group.MixedInstancesPolicy = {
      LaunchTemplate: { LaunchTemplateSpecification, Overrides: [{ InstanceType: 'm6i.large' }] },
    };
    const Overrides = [{ InstanceType: 'm6i.large' }, { InstanceType: 'm6i.xlarge' }];
    const input = { ...GROUP, MixedInstancesPolicy: { LaunchTemplate: { Overrides } } };
    scenario.event(300, 'call', { operation: 'autoscaling:UpdateAutoScalingGroup', input });
    const group = peekAtGroup(HOUR);
    await play(scenario, { actions: [...functionsFail(scenario, MID_TRIAL, BACK_AT), group.action] });
    const LaunchTemplate = { LaunchTemplateSpecification: { Version: '1' }, Overrides };
    expect(group.reply()).toMatchObject({ AutoScalingGroups: [{ MixedInstancesPolicy: { LaunchTemplate } }] });
  });

  test('removes the gate from a group whose description is too large for a state', async () => {
    const scenario = started().withoutEcs().hosts(1100);
    scenario.world.pageSize = undefined;
    const trace = await play(scaleTo(scenario, 400, 1110), { actions: functionsFail(scenario, 40, HOUR) });
    expect(servingAt(trace, HALF_HOUR)).toEqual(Array(1110).fill(OLD_AMI));
  });

  test('leaves a fleet that is baking on the new AMI', async () => {
    const scenario = started();
    scenario.fleet.rollout = { bakeTime: '2h' };
    const trace = await play(scenario, { actions: tableFails(scenario, HOUR, BACK_AT) });
    expect(trace.outcomes).toEqual(['succeeded']);
    holdsInvariants(trace);
  });

  test('leaves a rollback on the version that it goes to, and the rollback goes on afterwards', async () => {
    const scenario = scaleTo(started().execute(HOUR, { rollback: true }), HOUR + 300, 6);
    const trace = await play(scenario, { actions: tableFails(scenario, HOUR + 40, BACK_AT) });
    expect(servingAt(trace, HOUR + HALF_HOUR).toSorted()).toEqual([OLD_AMI, OLD_AMI, ...Array(4).fill(NEW_AMI)]);
    expect(trace.outcomes).toEqual(['succeeded', 'succeeded']);
    holdsInvariants(trace);
  });

  test('abandons a held canary, and the group is empty again once the service is back', async () => {
    const scenario = started().hosts(0).fault('boot-fails');
    const trace = await play(scenario, { actions: functionsFail(scenario, 30, BACK_AT) });
    expect(servingAt(trace, HALF_HOUR)).toEqual([OLD_AMI]);
    expect([trace.outcomes, trace.group().DesiredCapacity]).toEqual([['rolled-back: service-error'], 0]);
    holdsInvariants(trace);
  });

  test.each(['boot-fails', 'tasks-crash'])(
    'abandons the control for %s, which is run again afterwards',
    async (kind) => {
      const controlAt =
        (await play(started().fault(kind))).rows('instance').find((row) => row.imageId === OLD_AMI && row.at > 0)?.at ??
        0;
      const scenario = scaleTo(started().fault(kind), controlAt + 300, 6);
      const trace = await play(scenario, { actions: functionsFail(scenario, controlAt + 20, BACK_AT) });
      expect(servingAt(trace, controlAt + HALF_HOUR)).toEqual(Array(6).fill(OLD_AMI));
      expect(trace.refreshes).toMatchObject([
        { outcome: 'rolled-back', quarantined: true, control: { result: 'passed' } },
      ]);
      holdsInvariants(trace);
      keepsOriginals(trace);
    },
  );

  test('stops when an operator cleans up', async () => {
    const scenario = started();
    const cleanUp: Actions[number] = {
      at: 12 * MINUTE,
      async act(operator) {
        const [execution] = operator.cloud.executions.all();
        await undoRun(operator, execution.name, 'alice', (seconds) => sleep(seconds * 1000));
        expect(operator.cloud.executions.all().filter(({ ending }) => !ending)).toEqual([]);
      },
    };
    const trace = await play(scenario, { actions: [...functionsFail(scenario, MID_TRIAL, BACK_AT), cleanUp] });
    expect(trace.outcomes).toEqual(['cancelled']);
    holdsInvariants(trace);
  });
});
