import { expect, test } from 'vitest';
import { NEW_AMI, OLD_AMI } from '../support/scenario.ts';
import { GROUP, LAUNCH_FIRST, refusalOf, start } from './support.ts';

function refreshing(world: object, hosts = 1) {
  const driver = start((scenario) => Object.assign(scenario.hosts(hosts).withoutEcs().world, world));
  const begin = () =>
    driver.startRefresh(LAUNCH_FIRST, { DesiredConfiguration: { LaunchTemplate: driver.newVersion() } });
  return { driver, begin };
}

test('a refresh is pending, waits for the new host to settle, and ends when the old one has shut down', () => {
  const { driver, begin } = refreshing({ timing: { refreshStart: 10, settle: 75, terminate: 30 } });
  const [old] = driver.ids();
  const stateOfOld = () =>
    driver.call('ec2:DescribeInstances', { InstanceIds: [old] }).Reservations[0].Instances[0].State;
  begin().wait(9);
  const { Status, StartTime, PercentageComplete } = driver.refresh();
  expect([Status, StartTime, PercentageComplete]).toEqual(['Pending', undefined, undefined]);
  driver.wait(80);
  expect(stateOfOld()).toEqual({ Name: 'shutting-down', Code: 32 });
  driver.waitUntilQuiet();
  expect(
    driver
      .rows('instance')
      .slice(1)
      .map(({ at, state }) => `${at} ${state}`),
  ).toEqual(['10 Pending', '10 InService', '85 Terminating', '115 Terminated']);
  expect([driver.now, driver.refresh().Status, stateOfOld().Name]).toEqual([115, 'Successful', 'terminated']);
});

test('a pending refresh can be cancelled, but not rolled back', () => {
  const { driver, begin } = refreshing({ timing: { refreshStart: 10 } });
  begin();
  expect(refusalOf(() => driver.call('autoscaling:RollbackInstanceRefresh', GROUP))).toMatch('RefreshNotFound');
  driver.call('autoscaling:CancelInstanceRefresh', GROUP);
  expect([driver.wait(60).refresh().Status, driver.images()]).toEqual(['Cancelled', [OLD_AMI]]);
});

test("a rollback waits for a new host's health data before it terminates that host", () => {
  const { driver, begin } = refreshing({ timing: { settle: 75 } });
  begin().wait(10).call('autoscaling:RollbackInstanceRefresh', GROUP);
  driver.waitUntilQuiet();
  expect(driver.rows('instance').filter(({ state }) => state === 'Terminated')).toMatchObject([
    { at: 75, imageId: NEW_AMI },
  ]);
});

test.each([
  [true, []],
  [false, [60, 60, 120, 120]],
])('if hookHoldsRefresh is %s, old hosts go at %j while the new ones are held', (hookHoldsRefresh, seconds) => {
  const { driver, begin } = refreshing({ assume: { hookHoldsRefresh } }, 4);
  driver.hook('gate', 'LAUNCHING');
  begin().wait(600);
  expect(driver.rows('instance').flatMap(({ at, state }) => (state === 'Terminated' ? at : []))).toEqual(seconds);
});

test('the timeline has the desired capacity at the start and at each change', () => {
  const driver = start();
  driver.wait(10).scale(6).wait(10).scale(6);
  driver.call('autoscaling:UpdateAutoScalingGroup', { ...GROUP, MaxSize: 5 });
  driver.wait(10).call('autoscaling:TerminateInstanceInAutoScalingGroup', {
    InstanceId: driver.ids()[0],
    ShouldDecrementDesiredCapacity: true,
  });
  expect(driver.rows('desired').map(({ at, desired }) => [at, desired])).toEqual([
    [0, 4],
    [10, 6],
    [20, 5],
    [30, 4],
  ]);
});
