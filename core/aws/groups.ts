// Reads and updates Auto Scaling groups, and converts AWS's description of one to our `Group`.
import {
  AutoScalingClient,
  type AutoScalingGroup,
  type Instance as AwsInstance,
  type LaunchTemplateSpecification,
  type MixedInstancesPolicy,
  paginateDescribeAutoScalingGroups,
  paginateDescribeWarmPool,
  ResumeProcessesCommand,
  SuspendProcessesCommand,
  UpdateAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import type { Group, Instance, LaunchSetting } from '../model/group.ts';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';

/** Every group of the account and region, or those of the given names that exist. */
export async function readGroups(aws: Aws, names?: readonly string[]): Promise<Group[]> {
  const read = (AutoScalingGroupNames?: string[]): Promise<AutoScalingGroup[]> =>
    collect(
      paginateDescribeAutoScalingGroups(
        { client: aws.client(AutoScalingClient), pageSize: 100 },
        { AutoScalingGroupNames },
      ),
      (page) => page.AutoScalingGroups,
    );
  return (await (names ? inBatches(names, 50, read) : read())).map(toGroup);
}

export async function readGroup(aws: Aws, name: string): Promise<Group | undefined> {
  return (await readGroups(aws, [name]))[0];
}

export async function readWarmPool(aws: Aws, AutoScalingGroupName: string): Promise<Instance[]> {
  const pages = paginateDescribeWarmPool({ client: aws.client(AutoScalingClient) }, { AutoScalingGroupName });
  return (await collect(pages, (page) => page.Instances)).map(toInstance);
}

export async function updateGroup(
  aws: Aws,
  AutoScalingGroupName: string,
  change: LaunchSetting & { MaxSize?: number; DesiredCapacity?: number },
): Promise<void> {
  await aws.client(AutoScalingClient).send(new UpdateAutoScalingGroupCommand({ AutoScalingGroupName, ...change }));
}

export async function setSuspended(
  aws: Aws,
  AutoScalingGroupName: string,
  process: string,
  suspended: boolean,
): Promise<void> {
  const input = { AutoScalingGroupName, ScalingProcesses: [process] };
  const client = aws.client(AutoScalingClient);
  await (suspended ? client.send(new SuspendProcessesCommand(input)) : client.send(new ResumeProcessesCommand(input)));
}

function toGroup(group: AutoScalingGroup): Group {
  const instances = (group.Instances ?? []).filter((instance) => !instance.LifecycleState?.startsWith('Warmed'));
  const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
  return {
    name: group.AutoScalingGroupName ?? '',
    arn: group.AutoScalingGroupARN ?? '',
    minSize: group.MinSize ?? 0,
    maxSize: group.MaxSize ?? 0,
    desired: group.DesiredCapacity ?? 0,
    setting: toSetting(group),
    instances: instances.map(toInstance),
    weighted:
      (group.DesiredCapacityType ?? 'units') !== 'units' ||
      overrides.some((override) => Number(override.WeightedCapacity ?? 1) !== 1),
    capacityInService: instances
      .filter((instance) => instance.LifecycleState === 'InService' && isHealthy(instance))
      .reduce((sum, instance) => sum + Number(instance.WeightedCapacity ?? 1), 0),
    hasWarmPool: group.WarmPoolConfiguration !== undefined,
    // A warm-up is cleared by setting it to -1.
    warmupSeconds: (group.DefaultInstanceWarmup ?? 0) > 0 ? group.DefaultInstanceWarmup : undefined,
    maintenancePolicy: toMaintenancePolicy(group),
    rebalancesCapacity: group.CapacityRebalance ?? false,
    protectsNewInstances: group.NewInstancesProtectedFromScaleIn ?? false,
    suspendedProcesses: group.SuspendedProcesses?.flatMap((process) => process.ProcessName ?? []) ?? [],
    subnetIds: group.VPCZoneIdentifier?.match(/[^,\s]+/g) ?? [],
    zones: group.AvailabilityZones ?? [],
    targetGroupArns: group.TargetGroupARNs ?? [],
    classicLoadBalancers: group.LoadBalancerNames ?? [],
    tags: Object.fromEntries((group.Tags ?? []).map((tag) => [tag.Key ?? '', tag.Value ?? ''])),
    unpropagatedTags: (group.Tags ?? []).flatMap((tag) => (tag.PropagateAtLaunch === false ? [tag.Key ?? ''] : [])),
    // AWS sets `Status` only while the group is being deleted.
    deleting: group.Status !== undefined,
  };
}

/** AWS describes an instance maintenance policy that was cleared as one whose two percentages are -1. */
function toMaintenancePolicy({ InstanceMaintenancePolicy: policy }: AutoScalingGroup): Group['maintenancePolicy'] {
  const { MinHealthyPercentage: min = -1, MaxHealthyPercentage: max = -1 } = policy ?? {};
  return min < 0 || max < 0 ? undefined : { minHealthyPercentage: min, maxHealthyPercentage: max };
}

const isHealthy = ({ HealthStatus }: AwsInstance): boolean => HealthStatus?.toLowerCase() === 'healthy';

function toInstance(instance: AwsInstance): Instance {
  const template = instance.LaunchTemplate;
  return {
    id: instance.InstanceId ?? '',
    state: instance.LifecycleState ?? '',
    healthy: isHealthy(instance),
    protected: instance.ProtectedFromScaleIn ?? false,
    instanceType: instance.InstanceType,
    source: template ? `${template.LaunchTemplateId}:${template.Version}` : instance.LaunchConfigurationName,
  };
}

function toSetting({ LaunchTemplate, MixedInstancesPolicy, LaunchConfigurationName }: AutoScalingGroup): LaunchSetting {
  if (MixedInstancesPolicy) return { MixedInstancesPolicy: policyById(MixedInstancesPolicy) };
  return LaunchTemplate ? { LaunchTemplate: byId(LaunchTemplate) } : { LaunchConfigurationName };
}

// AWS describes a template by ID and name, and refuses a request that holds both.
function byId({ LaunchTemplateId, Version }: LaunchTemplateSpecification): LaunchTemplateSpecification {
  return { LaunchTemplateId, Version };
}

function policyById(policy: MixedInstancesPolicy): MixedInstancesPolicy {
  const copy = structuredClone(policy);
  for (const holder of [copy.LaunchTemplate, ...(copy.LaunchTemplate?.Overrides ?? [])]) {
    if (holder?.LaunchTemplateSpecification)
      holder.LaunchTemplateSpecification = byId(holder.LaunchTemplateSpecification);
  }
  return copy;
}
