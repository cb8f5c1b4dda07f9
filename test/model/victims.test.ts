import { describe, expect, test } from 'vitest';
import { type Driver, GROUP, start, TEMPLATE } from './support.ts';

/** Hosts `i-0`, `i-1` and so on, oldest first, in the zones that the letters name. */
function inZones(letters: string, group: object = {}): Driver {
  const Instances = [...letters].map((zone, n) => ({ InstanceId: `i-${n}`, AvailabilityZone: `us-east-1${zone}` }));
  return start((scenario) => Object.assign(scenario.hosts(letters.length).withoutEcs().group, { Instances }, group));
}

const gone = (driver: Driver) =>
  driver.rows('instance').flatMap(({ id, state }) => (state === 'Terminating' ? id : []));
const causeOfExit = (driver: Driver, id: string) =>
  driver
    .call('autoscaling:DescribeScalingActivities', GROUP)
    .Activities.find(({ Description }) => Description === `Terminating EC2 instance: ${id}`).Cause;

describe('the instances that are terminated', () => {
  test('in a scale-in come from the fullest zone', () => {
    expect(gone(inZones('abbb').scale(1))).toEqual(['i-1', 'i-2', 'i-0']);
  });

  test('in a refresh come from the fullest zone, and launches go to the emptiest', () => {
    const driver = inZones('abbb').startRefresh({ MinHealthyPercentage: 100, MaxHealthyPercentage: 100 });
    expect(gone(driver.waitUntilQuiet())[0]).toBe('i-1');
    const zones = driver.group().Instances.map(({ AvailabilityZone }) => AvailabilityZone.at(-1));
    expect([zones[0], zones.toSorted().join('')]).toEqual(['a', 'aabb']);
  });

  test('may be of the newest version, if only that runs in the fullest zone', () => {
    const Instances = ['a1', 'b2', 'b2'].map(([zone, Version], n) => ({
      InstanceId: `i-${n}`,
      AvailabilityZone: `us-east-1${zone}`,
      LaunchTemplate: { ...TEMPLATE, Version },
    }));
    expect(gone(inZones('abb', { Instances }).scale(1))).toEqual(['i-1', 'i-0']);
  });

  test.each([
    [['NewestInstance'], 'i-2'],
    [['OldestInstance'], 'i-0'],
    [['OldestLaunchTemplate', 'NewestInstance'], 'i-1'],
  ])('follow the policies %j within a zone', (TerminationPolicies, victim) => {
    const Instances = ['1', '1', '2'].map((Version, n) => ({
      InstanceId: `i-${n}`,
      AvailabilityZone: 'us-east-1a',
      LaunchTemplate: { ...TEMPLATE, Version },
    }));
    expect(gone(inZones('aaa', { TerminationPolicies, Instances }).scale(2))).toEqual([victim]);
  });

  test('keep the share of Spot that a mixed policy asks for', () => {
    const MixedInstancesPolicy = {
      LaunchTemplate: { LaunchTemplateSpecification: TEMPLATE },
      InstancesDistribution: { OnDemandBaseCapacity: 2, OnDemandPercentageAboveBaseCapacity: 0 },
    };
    const driver = inZones('abab', { LaunchTemplate: undefined, MixedInstancesPolicy });
    const Filters = [{ Name: 'instance-lifecycle', Values: ['spot'] }];
    const spot = driver
      .call('ec2:DescribeInstances', { Filters })
      .Reservations.map((each) => each.Instances[0].InstanceId);
    expect([spot, gone(driver.scale(2))]).toEqual([
      ['i-2', 'i-3'],
      ['i-2', 'i-3'],
    ]);
  });

  test('with weights never take the group under its desired capacity, and a launch may take it past its maximum', () => {
    const Overrides = [{ InstanceType: 'm5.2xlarge', WeightedCapacity: '4' }];
    const MixedInstancesPolicy = { LaunchTemplate: { LaunchTemplateSpecification: TEMPLATE, Overrides } };
    const driver = inZones('a', { LaunchTemplate: undefined, MixedInstancesPolicy, DesiredCapacity: 4, MaxSize: 9 });
    expect([9, 5, 4].map((desired) => driver.scale(desired).ids().length)).toEqual([3, 2, 1]);
  });
});

test('a scale-in during a refresh has its own cause, and spares the surge', () => {
  const driver = inZones('abab').hook('gate', 'LAUNCHING').startRefresh().scale(3);
  expect(gone(driver)).toEqual(['i-0']);
  expect(causeOfExit(driver, 'i-0')).toMatch(
    /from 4 to 3\. {2}At \S+ an instance was taken out of service in response to a difference/,
  );
  driver.complete('gate', driver.ids('Pending:Wait')[0]);
  expect(causeOfExit(driver, gone(driver)[1])).toMatch(
    /^At \S+Z an instance was taken out of service in response to an instance refresh\.$/,
  );
});

test('a termination by hand says so, and one that shrinks the group takes no other host', () => {
  const driver = inZones('abab').hook('gate', 'LAUNCHING').startRefresh();
  driver.call('autoscaling:TerminateInstanceInAutoScalingGroup', {
    InstanceId: 'i-3',
    ShouldDecrementDesiredCapacity: true,
  });
  expect(gone(driver)).toEqual(['i-3']);
  expect(causeOfExit(driver, 'i-3')).toMatch('instance i-3 was taken out of service in response to a user request');
});
