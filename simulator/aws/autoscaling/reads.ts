import type * as sdk from '@aws-sdk/client-auto-scaling';
import { filtered } from '../ec2/listing.ts';
import { pageOf } from '../paging.ts';
import { arnOf } from '../place.ts';
import type { AwsService, Operation } from '../service.ts';
import { checkRange, invalid } from './errors.ts';
import type { Group } from './group.ts';
import type { Groups } from './groups.ts';
import { zonesOf } from './members.ts';
import type { Member } from './pool.ts';

export function describeGroup(group: Group, members: readonly Member[]): sdk.AutoScalingGroup {
  const { attributes, name } = group;
  return {
    AvailabilityZoneDistribution: { CapacityDistributionStrategy: 'balanced-best-effort' },
    DefaultCooldown: 300,
    HealthCheckType: 'EC2',
    CreatedTime: new Date(group.dependencies.environment.startedAt),
    InstanceLifecyclePolicy: { RetentionTriggers: { TerminateHookAbandon: 'terminate' } },
    LoadBalancerNames: [],
    ...attributes,
    ...group.setting,
    AutoScalingGroupARN: group.arn,
    AvailabilityZones: zonesOf(group),
    Instances: members.map(describeMember),
    WarmPoolSize: attributes.WarmPoolConfiguration && group.warm.capacity + group.warm.weights.aside,
    Tags: attributes.Tags.map((tag) => ({
      ResourceId: name,
      ResourceType: 'auto-scaling-group',
      PropagateAtLaunch: true,
      ...tag,
    })),
  };
}

/** As on AWS, an instance's AMI is reported only if an override chose it. */
function describeMember(member: Member): sdk.Instance {
  const { machine } = member;
  return {
    InstanceId: machine.id,
    InstanceType: machine.data.InstanceType,
    AvailabilityZone: machine.zone,
    LifecycleState: member.state,
    HealthStatus: member.healthy ? 'Healthy' : 'Unhealthy',
    ProtectedFromScaleIn: member.pool.isWarm ? undefined : member.protected,
    WeightedCapacity: member.weighted ? String(member.weight) : undefined,
    ...member.source,
  };
}

export function groupReads(groups: Groups): AwsService {
  const { environment, settings } = groups.dependencies;
  const visible = (members: Iterable<Member>): Member[] =>
    [...members].filter(({ machine }) => environment.isVisible(machine.createdAt));
  const page = <Item>(
    items: readonly Item[],
    keyOf: (item: Item) => string,
    { NextToken, MaxRecords }: { NextToken?: string | undefined; MaxRecords?: number | undefined },
    { byDefault = 50, most = 100 } = {},
  ): { items: Item[]; next: string | undefined } =>
    pageOf(environment.context, items, keyOf, { token: NextToken, requested: MaxRecords, byDefault, most });

  return {
    DescribeAutoScalingGroups: {
      fields: ['AutoScalingGroupNames', 'IncludeInstances', 'Filters', 'MaxRecords', 'NextToken'],
      writes: false,
      run(input) {
        const { AutoScalingGroupNames: names = [], IncludeInstances = true } = input;
        if (names.length > Math.max(50, input.MaxRecords ?? 0))
          throw invalid('The number of group names that may be passed in is limited to 50, or to MaxRecords.');
        const asked = names.length > 0 ? [...new Set(names)].flatMap((name) => groups.get(name) ?? []) : groups.all();
        const found = filtered(
          asked.map((group) => ({ group, Tags: group.attributes.Tags })),
          input.Filters,
        );
        const { items, next } = page(found, ({ group }) => group.name, input);
        const described = items.map(({ group }) =>
          describeGroup(group, IncludeInstances ? visible(group.live.members) : []),
        );
        return { AutoScalingGroups: described, NextToken: next };
      },
    } satisfies Operation<sdk.AutoScalingGroupNamesType, sdk.AutoScalingGroupsType>,

    DescribeWarmPool: {
      fields: ['AutoScalingGroupName', 'MaxRecords', 'NextToken'],
      writes: false,
      run(input) {
        const { warm, attributes } = groups.require(input);
        const { items, next } = page(visible(warm.members), ({ machine }) => machine.id, input, { most: 50 });
        return {
          WarmPoolConfiguration: attributes.WarmPoolConfiguration,
          Instances: items.map(describeMember),
          NextToken: next,
        };
      },
    } satisfies Operation<sdk.DescribeWarmPoolType, sdk.DescribeWarmPoolAnswer>,

    DescribeLaunchConfigurations: {
      fields: ['LaunchConfigurationNames', 'MaxRecords', 'NextToken'],
      writes: false,
      run(input) {
        const { LaunchConfigurationNames: names = [] } = input;
        checkRange('launchConfigurationNames', names.length, 0, 50);
        const found = [...settings.configurations.values()].filter(
          (each) => names.length === 0 || names.includes(each.LaunchConfigurationName),
        );
        const { items, next } = page(found, (each) => each.LaunchConfigurationName, input);
        // AWS returns empty strings for what a configuration leaves unset, and detailed monitoring is on by default.
        const LaunchConfigurations = items.map((each) => ({
          LaunchConfigurationARN: arnOf(
            groups.dependencies.environment.world,
            'autoscaling',
            `launchConfiguration:0:launchConfigurationName/${each.LaunchConfigurationName}`,
          ),
          KeyName: '',
          KernelId: '',
          RamdiskId: '',
          UserData: '',
          BlockDeviceMappings: [],
          InstanceMonitoring: { Enabled: true },
          EbsOptimized: false,
          ...each,
          CreatedTime: each.CreatedTime ?? new Date(environment.startedAt),
        }));
        return { LaunchConfigurations, NextToken: next };
      },
    } satisfies Operation<sdk.LaunchConfigurationNamesType, sdk.LaunchConfigurationsType>,

    DescribeScalingActivities: {
      fields: ['AutoScalingGroupName', 'IncludeDeletedGroups', 'MaxRecords', 'NextToken'],
      writes: false,
      run(input) {
        const asked = input.AutoScalingGroupName ? [groups.require(input)] : groups.all();
        const activities = asked.flatMap((group) => group.activities.list());
        const { items, next } = page(activities, (each) => each.ActivityId ?? '', input, { byDefault: 100 });
        return { Activities: items, NextToken: next };
      },
    } satisfies Operation<sdk.DescribeScalingActivitiesType, sdk.ActivitiesType>,

    DescribeInstanceRefreshes: {
      fields: ['AutoScalingGroupName', 'InstanceRefreshIds', 'MaxRecords', 'NextToken'],
      writes: false,
      run(input) {
        const { InstanceRefreshIds: ids = [] } = input;
        const found = groups
          .require(input)
          .refreshes.filter(
            ({ id, requestedAt }) => environment.isVisible(requestedAt) && (ids.length === 0 || ids.includes(id)),
          );
        const { items, next } = page(found.reverse(), (refresh) => refresh.id, input);
        return { InstanceRefreshes: items.map((refresh) => refresh.describe()), NextToken: next };
      },
    } satisfies Operation<sdk.DescribeInstanceRefreshesType, sdk.DescribeInstanceRefreshesAnswer>,
  };
}
