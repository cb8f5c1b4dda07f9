import { expect, test } from 'vitest';
import { HOUR, type Scenario } from '../support/scenario.ts';
import { define, described, happen } from './ecs-support.ts';
import { type Driver, GROUP, start } from './support.ts';

function scaled(settings: object = {}, change: (scenario: Scenario) => unknown = () => {}): Driver {
  return start((scenario) => {
    const managed = { managedScaling: { status: 'ENABLED', ...settings }, managedTerminationProtection: 'ENABLED' };
    scenario.world.capacityProviders = [
      { name: 'shop', autoScalingGroupProvider: { autoScalingGroupArn: 'shop-hosts', ...managed } },
    ];
    scenario.group.NewInstancesProtectedFromScaleIn = true;
    scenario.service.capacityProviderStrategy = [{ capacityProvider: 'shop' }];
    change(define(scenario));
  });
}

const sizes = (driver: Driver): string[] =>
  driver
    .rows('desired')
    .slice(1)
    .map(({ at, desired }) => `${desired} at ${at}`);
const ask = (driver: Driver, desired: number): Driver => happen(driver, 'scale', { desired });

test('tasks that fit nowhere wait as PROVISIONING, and a run goes on until they have hosts', () => {
  const driver = ask(scaled(), 21);
  const waiting = driver.tasks().filter((task) => task.lastStatus === 'PROVISIONING');
  expect(waiting).toMatchObject(
    Array(5).fill({ containerInstanceArn: undefined, capacityProviderName: 'shop', launchType: 'EC2' }),
  );
  expect([sizes(driver.waitUntilQuiet()), described(driver).runningCount]).toEqual([['6 at 60'], 21]);
});

test('the next scale-out waits for the warm-up, keeps to the step, and stops at MaxSize', () => {
  const driver = ask(scaled({ maximumScalingStepSize: 3 }), 60).waitUntilQuiet();
  expect([sizes(driver), described(driver).pendingCount]).toEqual([['7 at 60', '8 at 360'], 28]);
});

test('an empty group goes to two hosts', () => {
  const driver = scaled({}, (scenario) => Object.assign(scenario.hosts(0).group, { MaxSize: 8 }));
  expect(sizes(ask(driver.wait(600), 1).waitUntilQuiet())).toEqual(['2 at 660']);
});

test('a target under 100 keeps spare hosts', () => {
  expect(sizes(scaled({ targetCapacity: 70 }).wait(HOUR))).toEqual(['6 at 60']);
});

test.each<[string, (scenario: Scenario) => unknown]>([
  ['have a launch type', ({ service }) => Object.assign(service, { launchType: 'EC2', capacityProviderStrategy: [] })],
  ['are too big for the type', ({ world }) => (world.taskDefinitions[0].memory = 9000)],
])('no host is added for tasks that %s', (_, change) => {
  expect(sizes(ask(scaled({}, change), 30).wait(600))).toEqual([]);
});

test("a service that names no strategy takes its cluster's", () => {
  const driver = scaled({}, ({ world, service }) => {
    world.clusters[0].defaultCapacityProviderStrategy = service.capacityProviderStrategy;
    delete service.capacityProviderStrategy;
  });
  expect(sizes(ask(driver, 17).waitUntilQuiet())).toEqual(['5 at 60']);
});

test('after 15 low readings the empty hosts go, under half at a time and not below MinSize', () => {
  const driver = scaled({}, (scenario) => {
    scenario.hosts(8).service.desiredCount = 1;
    scenario.group.MinSize = 2;
  });
  const [busy] = driver.ids();
  expect(sizes(driver.wait(HOUR))).toEqual(['5 at 900', '3 at 960', '2 at 1020']);
  expect([driver.ids().length, driver.ids()[0], driver.fewestTasks()]).toEqual([2, busy, 1]);
});

test('a scale-in lifts the protection of a host that has only just emptied', () => {
  const driver = scaled({}, ({ service }) => (service.desiredCount = 3));
  expect(ask(driver.wait(800), 2).wait(200).ids()).toHaveLength(2);
});

test('suspending AlarmNotification stops it, and the provider still shows it', () => {
  const driver = scaled();
  const processes = { ...GROUP, ScalingProcesses: ['AlarmNotification'] };
  driver.call('autoscaling:SuspendProcesses', processes);
  expect([sizes(ask(driver, 20).wait(600)), driver.account.isQuiet()]).toEqual([[], true]);
  const [provider] = driver.call('ecs:DescribeCapacityProviders', { capacityProviders: ['shop'] }).capacityProviders;
  expect(provider.autoScalingGroupProvider.managedScaling).toMatchObject({ status: 'ENABLED', targetCapacity: 100 });
  driver.call('autoscaling:ResumeProcesses', processes);
  expect(sizes(driver.wait(60))).toEqual(['5 at 660']);
});

test.each([
  [true, ['5 at 0', '4 at 900']],
  [false, ['5 at 0']],
])(
  'whether a held host leads to a scale-in follows the assumption scalingCountsHeld: %s',
  (scalingCountsHeld, expected) => {
    const driver = scaled({}, ({ world }) => Object.assign(world, { assume: { scalingCountsHeld } }));
    expect(sizes(driver.hook('gate', 'LAUNCHING').scale(5).wait(1000))).toEqual(expected);
  },
);
