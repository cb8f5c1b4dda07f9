// The calls with which a person creates an AMI, a launch template and a group in the simulated account.
import { expect, test } from 'vitest';
import { GROUP, refusalOf, start, TEMPLATE } from './support.ts';

const REQUEST = {
  AutoScalingGroupName: 'new',
  LaunchTemplate: TEMPLATE,
  MinSize: 1,
  MaxSize: 3,
  AvailabilityZones: ['us-east-1a'],
};

test('an image, a template and a group, made in turn, launch instances through their hooks', () => {
  const driver = start();
  const { ImageId } = driver.call('ec2:RegisterImage', { Name: 'mine', Architecture: 'arm64' });
  expect(driver.events).toMatchObject([{ detail: { ImageId, State: 'available' } }]);
  driver.call('ec2:CreateLaunchTemplate', {
    LaunchTemplateName: 'mine',
    LaunchTemplateData: { ImageId, InstanceType: 'm6g.large' },
  });
  driver.call('autoscaling:CreateAutoScalingGroup', {
    ...REQUEST,
    LaunchTemplate: { LaunchTemplateName: 'mine' },
    CapacityRebalance: true,
    LifecycleHookSpecificationList: [
      { LifecycleHookName: 'in', LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING' },
    ],
  });
  expect(driver.rows('instance').at(-1)).toMatchObject({ group: 'new', imageId: ImageId, state: 'Pending:Wait' });
  expect(driver.account.snapshot().AutoScalingGroups[1]).toMatchObject({ DesiredCapacity: 1, CapacityRebalance: true });
});

test.each([
  ['autoscaling:CreateAutoScalingGroup', { ...REQUEST, ...GROUP }, 'AlreadyExists'],
  ['autoscaling:CreateAutoScalingGroup', { ...REQUEST, DesiredCapacity: 4 }, 'must be between'],
  ['autoscaling:CreateAutoScalingGroup', { ...REQUEST, LaunchTemplate: undefined }, 'must contain either'],
  ['autoscaling:CreateAutoScalingGroup', { ...REQUEST, AvailabilityZones: [] }, 'At least one'],
  ['autoscaling:CreateAutoScalingGroup', { ...REQUEST, VPCZoneIdentifier: 'subnet-0' }, 'subnet-0'],
  ['autoscaling:CreateAutoScalingGroup', { ...REQUEST, TargetGroupARNs: ['arn:gone'] }, 'target groups'],
  ['autoscaling:CreateAutoScalingGroup', { ...REQUEST, TerminationPolicies: ['Oldest'] }, 'OldestInstance'],
  ['autoscaling:SetDesiredCapacity', { ...GROUP, DesiredCapacity: 9 }, 'above max value 8'],
  ['ec2:RegisterImage', { Name: 'shop-2026-01' }, 'InvalidAMIName.Duplicate'],
  ['ec2:RegisterImage', { Name: 'mine', Architecture: 'amd64' }, 'Architecture'],
  ['cloudwatch:SetAlarmState', { AlarmName: 'none', StateValue: 'ALARM' }, 'ResourceNotFound'],
])('%s refuses %j, and changes nothing', (operation, request, text) => {
  const driver = start();
  const before = driver.account.snapshot();
  expect(refusalOf(() => driver.call(operation, request))).toMatch(text);
  expect(driver.account.snapshot()).toEqual(before);
});
