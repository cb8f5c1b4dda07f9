import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseWorld } from '../../simulator/aws/world/index.ts';
import { NEW_AMI } from '../support/scenario.ts';
import { start } from './support.ts';

const drawn = fc.record({
  hosts: fc.integer({ min: 0, max: 9 }),
  weights: fc.option(fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 1, maxLength: 3 })),
  warm: fc.boolean(),
  min: fc.constantFrom(0, 50, 90, 100),
  above: fc.constantFrom(0, 25, 50),
  scale: fc.record({ at: fc.nat(400), desired: fc.nat(9) }),
  assume: fc.record({
    victim: fc.constantFrom('oldest', 'newest', 'random'),
    nextBatchWaitsForTermination: fc.boolean(),
    surgePastMaxSize: fc.boolean(),
    trimWhilePending: fc.boolean(),
  }),
});

// One test for each world, since each installs a clock.
test.each(fc.sample(drawn, { seed: 1, numRuns: 120 }))('a refresh of any group comes to its end (%#)', (given) => {
  const driver = start((scenario) => {
    const { group, world } = scenario.hosts(given.hosts);
    Object.assign(world, { assume: given.assume, timing: { jitter: 0.4 } });
    group.MaxSize = 20;
    if (given.warm) group.WarmPoolConfiguration = { MinSize: 2, MaxGroupPreparedCapacity: 0 };
    if (!given.weights) return;
    const Overrides = given.weights.map((WeightedCapacity) => ({
      InstanceType: `m5.${WeightedCapacity}xlarge`,
      WeightedCapacity,
    }));
    group.MixedInstancesPolicy = { LaunchTemplate: { LaunchTemplateSpecification: group.LaunchTemplate, Overrides } };
    delete group.LaunchTemplate;
  });
  const version = driver.newVersion();
  const DesiredConfiguration = given.weights
    ? { MixedInstancesPolicy: { LaunchTemplate: { LaunchTemplateSpecification: version } } }
    : { LaunchTemplate: version };
  const MaxHealthyPercentage = Math.min(100 + given.above, 100 + given.min);
  driver
    .hook('in', 'LAUNCHING', { HeartbeatTimeout: 100, DefaultResult: 'CONTINUE' })
    .hook('out', 'TERMINATING', { HeartbeatTimeout: 40 });
  driver.startRefresh(
    { MinHealthyPercentage: given.min, MaxHealthyPercentage, InstanceWarmup: 20 },
    { DesiredConfiguration },
  );
  driver.wait(given.scale.at).scale(given.scale.desired).waitUntilQuiet();

  const weights = driver.group().Instances.map((each) => Number(each.WeightedCapacity ?? 1));
  const surplus = weights.reduce((sum, weight) => sum + weight, 0) - given.scale.desired;
  expect(driver.refresh().Status).toBe('Successful');
  expect(driver.images()).toEqual(weights.map(() => NEW_AMI));
  expect(surplus).toBeGreaterThanOrEqual(0);
  expect(surplus).toBeLessThan(Math.min(...weights));
  expect(parseWorld(JSON.parse(JSON.stringify(driver.account.snapshot()))).AutoScalingGroups).toHaveLength(1);
});
