import { describe, expect, it } from 'vitest';
import { readLocks } from '../../core/workflow/documents/fleet-state.ts';
import { EndlessSimulation } from '../../simulator/runner/index.ts';
import { holdsInvariants, keepsCapacity, killsNoTask } from '../support/invariants.ts';
import { HOUR, NEW_AMI, OLD_AMI, Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';

describe('a simulation', () => {
  it('is the same for the same seed, under every random fault', async () => {
    const scenario = new Scenario().fault('throttle', { rate: 0.1 }).fault('lambda-crash', { rate: 0.05 });
    scenario.world.timing = { jitter: 0.3 };
    const report = async (seed: number): Promise<string> => JSON.stringify(await play(scenario, { seed }));
    const first = await report(3);
    expect(await report(3)).toBe(first);
    expect(await report(4)).not.toBe(first);
  });

  it('ends when its refresh has, and keeps the stack out of the world', async () => {
    const trace = await play(new Scenario());
    holdsInvariants(trace);
    expect(trace.outcomes).toEqual(['succeeded']);
    const endedAt = (Date.parse(trace.refreshes[0].endedAt) - Date.parse(trace.before.startTime)) / 1000;
    expect(trace.extras.seconds - endedAt).toBeLessThan(120);
    expect(trace.after.Parameters).toEqual([]);
  });

  it('ends at once when nothing happens, and otherwise not before `until`', async () => {
    expect((await play(new Scenario().manual())).extras.seconds).toBe(0);
    const { extras, usage } = await play(new Scenario().manual().until(HOUR + 10));
    expect([extras.seconds, usage.lambdaInvocations]).toEqual([HOUR + 10, 12]);
  });

  it('that does not end says what is under way', async () => {
    const error = await play(new Scenario(), { patience: 60 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(EndlessSimulation);
    expect(error.message).toMatch(/second 65.*execution:fleet-refresh:/);
  });

  it("goes on after AWS turns down the world's call, and stops at one that is not modelled", async () => {
    const call = (operation: string) =>
      play(new Scenario().manual().event(1, 'call', { operation, input: { AutoScalingGroupName: 'shop-hosts' } }));
    expect((await call('autoscaling:CancelInstanceRefresh')).extras.rejections.join()).toContain(
      'ActiveInstanceRefreshNotFound',
    );
    await expect(call('autoscaling:DescribeLoadBalancers')).rejects.toThrow(
      /call event at second 1.*DescribeLoadBalancers/,
    );
  });

  it('lets an operator look and deploy on the way', async () => {
    const scenario = new Scenario().until(HOUR);
    const automatic = scenario.toDeployment();
    scenario.fleet.automatic = false;
    const locked: string[][] = [];
    const look = async ({ table }) => locked.push(Object.keys(await readLocks(table)));
    const actions = [
      { at: 900, act: look },
      { at: 1000, act: ({ deploy }) => deploy(automatic) },
      { at: 1400, act: look },
    ];
    expect((await play(scenario, { actions })).outcomes).toEqual(['succeeded']);
    expect(locked).toEqual([[], ['shop']]);
  });

  it("fails a user's function only where a fault says so", async () => {
    const scenario = new Scenario();
    scenario.fleet.steps = [{ name: 'smoke', invoke: 'arn:aws:lambda:us-east-1:111122223333:function:smoke' }];
    expect((await play(scenario)).outcomes).toEqual(['succeeded']);
    expect((await play(scenario.fault('command-fails', { command: 'smoke' }))).outcomes).toEqual([
      'rolled-back: step-failed',
    ]);
  });
});

describe('the plain instance refresh', () => {
  it('breaks the invariants with a broken AMI', async () => {
    const trace = await play(new Scenario().fault('agent-never-registers'), { baseline: 'native' });
    expect([trace.refreshes, trace.images(), trace.usage.lambdaInvocations]).toEqual([[], [NEW_AMI], 0]);
    expect(() => keepsCapacity(trace)).toThrow('fell to 0');
    expect(() => killsNoTask(trace)).toThrow('with tasks on them');
  });

  it('rolls every kind of configured group, and no other', async () => {
    const scenario = new Scenario();
    const [mixed, configured] = ['mixed', 'configured', 'other'].map((name) => scenario.addFleet(name).group);
    delete scenario.config.fleets.other;
    mixed.MixedInstancesPolicy = { LaunchTemplate: { LaunchTemplateSpecification: mixed.LaunchTemplate } };
    configured.LaunchConfigurationName = 'old';
    scenario.world.LaunchConfigurations = [{ LaunchConfigurationName: 'old', ImageId: OLD_AMI }];
    for (const group of [mixed, configured]) delete group.LaunchTemplate;
    const trace = await play(scenario, { baseline: 'native' });
    const images = ['shop', 'mixed', 'configured', 'other'].flatMap((name) => trace.images(`${name}-hosts`));
    expect(images).toEqual([NEW_AMI, NEW_AMI, NEW_AMI, OLD_AMI]);
  });
});
