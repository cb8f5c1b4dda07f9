// The account as a world file, which loads again.
import type * as scaling from '@aws-sdk/client-auto-scaling';
import type { LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import type * as ecs from '@aws-sdk/client-ecs';
import type { Groups } from './autoscaling/groups.ts';
import { describeGroup } from './autoscaling/reads.ts';
import { describeCluster } from './ecs/cluster-operations.ts';
import type { Clusters } from './ecs/clusters.ts';
import { describeHost } from './ecs/host-operations.ts';
import type { Platform, PlatformSnapshot } from './platform/index.ts';
import type { World } from './world/index.ts';

type Unchanged =
  'tasksPerInstance' | 'placement' | 'LaunchConfigurations' | 'ScalingPolicies' | 'TargetGroups' | 'capacityProviders';

export interface Snapshot
  extends PlatformSnapshot,
    Pick<
      World,
      Unchanged | 'account' | 'region' | 'startTime' | 'Images' | 'LifecycleHooks' | 'Subnets' | 'SecurityGroups'
    > {
  LaunchTemplateVersions: LaunchTemplateVersion[];
  AutoScalingGroups: scaling.AutoScalingGroup[];
  clusters: ecs.Cluster[];
  services: ecs.Service[];
  taskDefinitions: ecs.TaskDefinition[];
  containerInstances: ecs.ContainerInstance[];
}

export function snapshotOf(groups: Groups, clusters: Clusters, platform: Platform): Snapshot {
  const { environment, ec2 } = groups.dependencies;
  const { tasksPerInstance, placement, LaunchConfigurations, TargetGroups, capacityProviders } = environment.world;
  const versions = ec2.templates.all().flatMap((template) => [...template.versions.values()]);
  return structuredClone({
    account: environment.world.account,
    region: environment.world.region,
    startTime: new Date().toISOString(),
    tasksPerInstance,
    placement,
    Images: ec2.images.all().filter((image) => image.State !== 'deregistered'),
    LaunchTemplateVersions: versions.map((version) => ({
      ...ec2.templates.describe(version),
      ...(version.template.tags.length > 0 && { Tags: version.template.tags }),
    })),
    LaunchConfigurations,
    AutoScalingGroups: groups.all().map((group) => {
      const described = describeGroup(group, [...group.live.members]);
      const Instances = described.Instances?.map((each) => ({
        ...each,
        ImageId: group.members.get(each.InstanceId ?? '')?.machine.imageId,
        ...(!group.managed && { SsmManaged: false }),
      }));
      return { ...described, Instances };
    }),
    LifecycleHooks: groups.all().flatMap((group) => group.hooks.all()),
    ScalingPolicies: environment.world.ScalingPolicies,
    TargetGroups,
    Subnets: [...ec2.network.subnets.values()],
    SecurityGroups: [...ec2.network.securityGroups.values()],
    ...platform.snapshot(),
    clusters: clusters.all().map(describeCluster),
    services: clusters.all().flatMap(({ services }) => [...services.values()].map((service) => service.describe())),
    taskDefinitions: clusters.definitions.listed,
    capacityProviders,
    containerInstances: clusters
      .all()
      .flatMap((cluster) => cluster.registered().map((host) => describeHost(host, clusters))),
  });
}
