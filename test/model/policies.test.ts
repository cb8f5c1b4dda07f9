import { expect, test } from 'vitest';
import { type Driver, GROUP, refusalOf, start } from './support.ts';

function withPolicy(policy: object = {}): Driver {
  const Alarms = [{ AlarmName: 'busy' }];
  const ScalingPolicies = [
    { ...GROUP, PolicyName: 'up', AdjustmentType: 'ChangeInCapacity', ScalingAdjustment: 1, Alarms, ...policy },
  ];
  return start(({ world }) =>
    Object.assign(world, { ScalingPolicies, MetricAlarms: [{ AlarmName: 'busy', StateValue: 'OK' }] }),
  );
}

function alarm(driver: Driver, StateValue = 'ALARM'): Driver {
  driver.call('cloudwatch:SetAlarmState', { AlarmName: 'busy', StateValue, StateReason: 'a test' });
  return driver;
}

const changes = (driver: Driver) =>
  driver
    .rows('desired')
    .slice(1)
    .map(({ at, desired }) => `${desired} at ${at}`);

test('simple scaling acts once a cooldown for as long as its alarm fires', () => {
  const driver = alarm(withPolicy({ Cooldown: 120 })).wait(250);
  alarm(driver, 'OK').wait(600);
  expect(changes(driver)).toEqual(['5 at 0', '6 at 120', '7 at 240']);
  expect(driver.call('autoscaling:DescribeScalingActivities', GROUP).Activities[0].Cause).toMatch(
    'a monitor alarm busy in state ALARM triggered policy up changing the desired capacity from 6 to 7.',
  );
});

test('simple scaling pauses while a hook holds an instance, and its cooldown starts when its own instance is admitted', () => {
  const driver = withPolicy().hook('gate', 'LAUNCHING').scale(5);
  const admit = () => driver.complete('gate', driver.ids('Pending:Wait')[0]);
  alarm(driver).wait(1000);
  admit().wait(1000);
  admit().wait(1000);
  expect(changes(driver)).toEqual(['5 at 0', '6 at 1000', '7 at 2300']);
});

test('simple scaling stops while AlarmNotification is suspended', () => {
  const driver = withPolicy();
  const request = { ...GROUP, ScalingProcesses: ['AlarmNotification'] };
  for (const _ of [1, 2]) driver.call('autoscaling:SuspendProcesses', request);
  expect(alarm(driver).wait(100).group().SuspendedProcesses).toEqual([
    { ProcessName: 'AlarmNotification', SuspensionReason: expect.stringMatching(/^User suspended at \S+Z$/) },
  ]);
  driver.call('autoscaling:ResumeProcesses', request);
  expect([changes(driver), driver.group().SuspendedProcesses]).toEqual([['5 at 100'], []]);
  expect(
    refusalOf(() => driver.call('autoscaling:SuspendProcesses', { ...GROUP, ScalingProcesses: ['Alarms'] })),
  ).toMatch('ValidationError');
});

test.each([
  [{ AdjustmentType: 'ExactCapacity', ScalingAdjustment: 99 }, 8],
  [{ AdjustmentType: 'PercentChangeInCapacity', ScalingAdjustment: -10 }, 3],
  [{ AdjustmentType: 'PercentChangeInCapacity', ScalingAdjustment: 70 }, 6],
  [{ Enabled: false }, 4],
  [{ PolicyType: 'TargetTrackingScaling' }, 4],
])('the policy %j takes four hosts to %i', (policy, desired) => {
  expect(alarm(withPolicy(policy)).group().DesiredCapacity).toBe(desired);
});

test('policies are described by group and type', () => {
  const driver = withPolicy();
  const described = (PolicyTypes) =>
    driver.call('autoscaling:DescribePolicies', { ...GROUP, PolicyTypes }).ScalingPolicies;
  expect([described(['SimpleScaling']), described(['StepScaling'])]).toMatchObject([
    [{ PolicyName: 'up', Enabled: true }],
    [],
  ]);
});
