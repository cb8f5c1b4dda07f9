import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HOUR } from '../support/scenario.ts';
import { addService, balance, CHECKED, define, described, happen, service, TargetGroupArn } from './ecs-support.ts';
import { start } from './support.ts';

const drawn = fc.record({
  container: fc.constantFrom({}, CHECKED, { ...CHECKED, memory: 3000 }),
  networkMode: fc.constantFrom('bridge', 'awsvpc'),
  minimumHealthyPercent: fc.constantFrom(50, 100),
  drainStartsFirst: fc.boolean(),
  fault: fc.constantFrom('tasks-crash', 'tasks-hang', 'tasks-unhealthy'),
  acts: fc.array(fc.tuple(fc.constantFrom('launch', 'drain', 'deploy', 'break', 'protect'), fc.nat(120)), {
    minLength: 3,
    maxLength: 8,
  }),
});

// One test for each world, since each installs a clock.
test.each(fc.sample(drawn, { seed: 1, numRuns: 25 }))(
  'a service keeps its minimum, and recovers once the faults are over (%#)',
  (given) => {
    const { minimumHealthyPercent, networkMode, drainStartsFirst } = given;
    const driver = start((scenario) => {
      define(scenario.hosts(6), { ...given.container, portMappings: [{ containerPort: 8080 }] }, { networkMode });
      addService(balance(define(scenario, { memory: 200 }, {}, 'logs')), 'logs', { schedulingStrategy: 'DAEMON' });
      Object.assign(scenario.service, { desiredCount: 6, deploymentConfiguration: { minimumHealthyPercent } });
      Object.assign(scenario.fault(given.fault, { until: 1000 }).world, { assume: { drainStartsFirst } });
    });
    const originals = driver.ids();
    for (const [act, seconds] of given.acts) {
      if (act === 'launch') driver.launchOne();
      if (act === 'drain') driver.setStatus(originals[seconds % 6], 'DRAINING');
      if (act === 'deploy') happen(driver, 'deploy', {});
      if (act === 'break') happen(driver, 'deploy', { broken: true, seconds }).wait(seconds);
      if (act === 'protect') happen(driver, 'protect', { seconds: 300 });
      for (const { remainingResources } of driver.wait(seconds).account.snapshot().containerInstances)
        expect(remainingResources?.[1]?.integerValue).toBeGreaterThanOrEqual(0);
    }
    for (const id of originals) driver.setStatus(id, 'ACTIVE');
    driver.wait(HOUR).waitUntilQuiet();

    const healthy = driver.rows('tasks').flatMap((row) => (row.service === service ? row.healthy : []));
    expect([Math.min(...healthy) >= (6 * minimumHealthyPercent) / 100, healthy.at(-1)]).toEqual([true, 6]);
    expect(described(driver)).toMatchObject({ pendingCount: 0, deployments: [{ rolloutState: 'COMPLETED' }] });
    expect(described(driver, 'logs').runningCount).toBe(driver.ids().length);
    const { TargetHealthDescriptions } = driver.call('elasticloadbalancing:DescribeTargetHealth', { TargetGroupArn });
    expect(TargetHealthDescriptions).toMatchObject(Array(6).fill({ TargetHealth: { State: 'healthy' } }));
  },
);
