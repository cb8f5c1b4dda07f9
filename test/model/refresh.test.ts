import { describe, expect, test } from 'vitest';
import { HOUR, NEW_AMI, OLD_AMI, type Scenario } from '../support/scenario.ts';
import { type Driver, GROUP, LAUNCH_FIRST, refusalOf, start } from './support.ts';

const assume = (switches: object) => (scenario: Scenario) => Object.assign(scenario.world, { assume: switches });
const gated = (driver: Driver): Driver =>
  driver.hook('in', 'LAUNCHING', { HeartbeatTimeout: 7200 }).hook('out', 'TERMINATING').useNewVersion();
const counts = (driver: Driver): number[] =>
  ['Pending:Wait', 'InService', 'Terminating:Wait'].map((state) => driver.ids(state).length);

describe('batches', () => {
  test.each([
    [{ MinHealthyPercentage: 100, MaxHealthyPercentage: 150 }, [2, 4, 0]],
    [{ MinHealthyPercentage: 100, MaxHealthyPercentage: 110 }, [1, 4, 0]],
    [{ MinHealthyPercentage: 100, MaxHealthyPercentage: 100 }, [1, 4, 0]],
    [{ MinHealthyPercentage: 100 }, [1, 3, 1]],
    [{ MinHealthyPercentage: 50, MaxHealthyPercentage: 100 }, [2, 2, 2]],
    [{ MinHealthyPercentage: 75, MaxHealthyPercentage: 150 }, [3, 3, 1]],
    [{}, [1, 3, 1]],
  ])('%j begins with [launching, in service, terminating] = %j', (preferences, expected) => {
    expect(counts(gated(start()).startRefresh(preferences))).toEqual(expected);
  });

  test.each([
    [true, [0, 4, 2]],
    [false, [2, 4, 2]],
  ])(
    'an admitted instance lets an old one go; nextBatchWaitsForTermination: %s',
    (nextBatchWaitsForTermination, expected) => {
      const driver = gated(start(assume({ nextBatchWaitsForTermination }))).startRefresh();
      const [first, second] = driver.ids('Pending:Wait');
      expect(counts(driver.complete('in', first))).toEqual([1, 4, 1]);
      expect(counts(driver.complete('in', second))).toEqual(expected);
    },
  );

  test.each([
    [false, 1],
    [true, 2],
  ])('launching past MaxSize follows the assumption surgePastMaxSize: %s', (surgePastMaxSize, launched) => {
    const driver = start((scenario) => {
      assume({ surgePastMaxSize })(scenario);
      scenario.group.MaxSize = 5;
    });
    expect(gated(driver).startRefresh().ids('Pending:Wait')).toHaveLength(launched);
  });

  test.each([
    ['oldest', 0],
    ['newest', 3],
  ])('the instance that is terminated first follows the assumption victim: %s', (victim, index) => {
    const driver = gated(start(assume({ victim })));
    const old = driver.ids();
    expect(driver.startRefresh({}).ids('Terminating:Wait')).toEqual([old[index]]);
  });

  test('an abandoned instance is replaced, and costs no old one', () => {
    const driver = gated(start()).startRefresh();
    expect(counts(driver.complete('in', driver.ids('Pending:Wait')[0], 'ABANDON').wait(1))).toEqual([2, 4, 1]);
    expect(driver.refresh()).toMatchObject({ Status: 'InProgress', PercentageComplete: 0 });
  });

  test('a scale-out in the middle is served, and a scale-in takes old instances', () => {
    const driver = gated(start()).startRefresh();
    expect(counts(driver.scale(6))).toEqual([4, 4, 0]);
    expect(counts(driver.scale(3))).toEqual([4, 3, 1]);
  });

  test('skip matching leaves what is already new', () => {
    const driver = start();
    const fresh = driver.launchOne();
    driver.startRefresh({ ...LAUNCH_FIRST, SkipMatching: true }).waitUntilQuiet();
    expect(driver.ids()).toContain(fresh);
    expect(driver.images()).toEqual(Array(5).fill(NEW_AMI));
  });

  test('the warm pool is replaced after the live instances', () => {
    const driver = start(({ group }) => Object.assign(group, { WarmPoolConfiguration: {} }));
    driver.useNewVersion().startRefresh().waitUntilQuiet();
    const ends = driver.rows('instance').flatMap(({ state }) => (state.endsWith('Terminated') ? state : []));
    expect(ends).toEqual([...Array(4).fill('Terminated'), ...Array(4).fill('Warmed:Terminated')]);
    expect(
      driver.call('autoscaling:DescribeWarmPool', GROUP).Instances.map((each) => each.LaunchTemplate.Version),
    ).toEqual(Array(4).fill('2'));
  });
});

describe("AWS's defaults", () => {
  test('wait out the grace period for each instance, and replace a fleet with hosts that never register', () => {
    const driver = start((scenario) =>
      Object.assign(scenario.fault('agent-never-registers').group, { HealthCheckGracePeriod: 300 }),
    );
    driver.useNewVersion().startRefresh({}).waitUntilQuiet();
    expect([driver.now, driver.refresh().Status, driver.fewestTasks()]).toEqual([1200, 'Successful', 0]);
  });

  test.each([
    ['Wait', 'Failed', OLD_AMI],
    ['Ignore', 'Successful', OLD_AMI],
    ['Refresh', 'Successful', NEW_AMI],
  ])(
    'protected instances are treated as ScaleInProtectedInstances %s says',
    (ScaleInProtectedInstances, status, image) => {
      const driver = start(({ group }) => Object.assign(group, { NewInstancesProtectedFromScaleIn: true }));
      driver.useNewVersion().startRefresh({ ScaleInProtectedInstances }).waitUntilQuiet();
      expect([driver.refresh().Status, driver.images()]).toEqual([status, Array(4).fill(image)]);
    },
  );
});

describe('endings', () => {
  test.each([
    [true, 'Failed'],
    [false, 'InProgress'],
  ])(
    'whether an hour on a hook fails the refresh follows the assumption holdRunsOutTheHour: %s',
    (holdRunsOutTheHour, status) => {
      const driver = gated(start(assume({ holdRunsOutTheHour }))).startRefresh();
      expect(driver.wait(HOUR - 1).refresh().Status).toBe('InProgress');
      expect(driver.wait(1).refresh().Status).toBe(status);
    },
  );

  test.each([
    [true, [2, 2, 2]],
    [false, [2, 4, 0]],
  ])('a cancel leaves a surplus; trimWhilePending: %s', (trimWhilePending, expected) => {
    const driver = gated(start(assume({ trimWhilePending }))).startRefresh();
    driver.call('autoscaling:CancelInstanceRefresh', { ...GROUP, WaitForTransitioningInstances: false });
    expect([driver.refresh().Status, counts(driver)]).toEqual(['Cancelled', expected]);
  });

  test('by default a cancel waits for held instances, and no other refresh can start', () => {
    const driver = gated(start()).startRefresh();
    driver.call('autoscaling:CancelInstanceRefresh', GROUP);
    expect(refusalOf(() => driver.startRefresh())).toMatch('InstanceRefreshInProgress');
    for (const id of driver.ids('Pending:Wait')) driver.complete('in', id, 'ABANDON');
    expect(driver.refresh().Status).toBe('Cancelled');
    expect(refusalOf(() => driver.call('autoscaling:CancelInstanceRefresh', GROUP))).toMatch(
      'ActiveInstanceRefreshNotFound',
    );
  });

  test('checkpoints pause, and a last one under 100 leaves old instances', () => {
    const preferences = { ...LAUNCH_FIRST, CheckpointPercentages: [25, 75], CheckpointDelay: 2 * HOUR };
    const driver = start().useNewVersion().startRefresh(preferences);
    expect(driver.wait(HOUR + 1).refresh()).toMatchObject({ Status: 'InProgress', PercentageComplete: 25 });
    expect(driver.waitUntilQuiet().refresh()).toMatchObject({ Status: 'Successful', InstancesToUpdate: 1 });
  });

  test('a desired configuration is saved only on success, and locks the setting until then', () => {
    const driver = start();
    driver.startRefresh(
      { ...LAUNCH_FIRST, BakeTime: 600 },
      { DesiredConfiguration: { LaunchTemplate: driver.newVersion() } },
    );
    expect([driver.refresh().Status, driver.group().LaunchTemplate.Version]).toEqual(['Baking', '1']);
    expect(refusalOf(() => driver.useNewVersion())).toMatch(
      'An active instance refresh with a desired configuration exists',
    );
    expect(driver.waitUntilQuiet().group().LaunchTemplate.Version).toBe('2');
  });

  test('an alarm rolls a refresh back to the saved setting', () => {
    const driver = start(({ world }) => Object.assign(world, { MetricAlarms: [{ AlarmName: 'errors' }] }));
    const preferences = {
      ...LAUNCH_FIRST,
      BakeTime: 600,
      AutoRollback: true,
      AlarmSpecification: { Alarms: ['errors'] },
    };
    driver.startRefresh(preferences, { DesiredConfiguration: { LaunchTemplate: driver.newVersion() } });
    driver.account.applyEvent({ at: 0, type: 'alarm', name: 'errors', state: 'ALARM' });
    expect([driver.waitUntilQuiet().refresh().Status, driver.images()]).toEqual([
      'RollbackSuccessful',
      Array(4).fill(OLD_AMI),
    ]);
  });

  test('there is no rollback without a desired configuration', () => {
    const driver = gated(start()).startRefresh();
    expect(refusalOf(() => driver.call('autoscaling:RollbackInstanceRefresh', GROUP))).toMatch(
      'IrreversibleInstanceRefresh',
    );
  });
});

test.each<[string, object, (scenario: Scenario) => unknown]>([
  ['a maximum without a minimum', { MaxHealthyPercentage: 120 }, () => {}],
  ['bounds over 100 apart', { MinHealthyPercentage: 50, MaxHealthyPercentage: 200 }, () => {}],
  [
    'skip matching with instance requirements',
    { SkipMatching: true },
    ({ launch }) => Object.assign(launch, { InstanceRequirements: {} }),
  ],
])('refuses %s', (_, preferences, change) => {
  expect(refusalOf(() => start(change).startRefresh(preferences))).toMatch('ValidationError');
});

test('1,000 hosts roll under managed draining with every task kept', () => {
  const driver = start((scenario) => {
    scenario.hosts(1000).world.capacityProviders = [
      { name: 'shop', autoScalingGroupProvider: { autoScalingGroupArn: 'shop-hosts' } },
    ];
    scenario.world.timing = { jitter: 0.3 };
  });
  driver
    .useNewVersion()
    .startRefresh({ ...LAUNCH_FIRST, InstanceWarmup: 120 })
    .waitUntilQuiet();
  expect(new Set(driver.images())).toEqual(new Set([NEW_AMI]));
  expect(driver.fewestTasks()).toBe(2000);
  expect(driver.rows('instance').filter((row) => row.tasksKilled === 0)).toHaveLength(1000);
});
