// An account's records in AWS's own shapes, for `init` and `snapshot`. Nothing here writes.
import {
  AutoScalingClient,
  type AutoScalingGroup,
  DescribeLifecycleHooksCommand,
  type LaunchConfiguration,
  type LifecycleHook,
  paginateDescribeAutoScalingGroups,
  paginateDescribeLaunchConfigurations,
} from '@aws-sdk/client-auto-scaling';
import {
  EC2Client,
  type Image,
  type LaunchTemplateVersion,
  paginateDescribeImages,
  paginateDescribeLaunchTemplateVersions,
  paginateDescribeSecurityGroups,
  paginateDescribeSubnets,
  type SecurityGroup,
  type Subnet,
} from '@aws-sdk/client-ec2';
import {
  type CapacityProvider,
  type Cluster,
  DescribeCapacityProvidersCommand,
  DescribeClustersCommand,
  DescribeServicesCommand,
  ECSClient,
  paginateListServices,
  type Service,
} from '@aws-sdk/client-ecs';
import {
  ElasticLoadBalancingV2Client,
  paginateDescribeTargetGroups,
  type TargetGroup,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import { collect, forEachCall, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';
import { FILTER_VALUES } from './shapes.ts';

export interface GroupRecords {
  AutoScalingGroups: AutoScalingGroup[];
  LaunchConfigurations: LaunchConfiguration[];
  LifecycleHooks: LifecycleHook[];
  TargetGroups: TargetGroup[];
}

export async function readGroupRecords(aws: Aws): Promise<GroupRecords> {
  const client = aws.client(AutoScalingClient);
  const groups = await collect(
    paginateDescribeAutoScalingGroups({ client, pageSize: 100 }, {}),
    (page) => page.AutoScalingGroups,
  );
  const configurations = new Set(
    groups
      .flatMap((group) => [group, ...(group.Instances ?? [])])
      .flatMap((each) => each.LaunchConfigurationName ?? []),
  );
  const [LaunchConfigurations, hooks, TargetGroups] = await Promise.all([
    inBatches([...configurations], 50, (LaunchConfigurationNames) =>
      collect(
        paginateDescribeLaunchConfigurations({ client }, { LaunchConfigurationNames }),
        (page) => page.LaunchConfigurations,
      ),
    ),
    forEachCall(groups, ({ AutoScalingGroupName }) =>
      client.send(new DescribeLifecycleHooksCommand({ AutoScalingGroupName })),
    ),
    // One at a time: a group can name a target group that was deleted, and that fails the whole call.
    inBatches([...new Set(groups.flatMap((group) => group.TargetGroupARNs ?? []))], 1, (TargetGroupArns) => {
      const pages = paginateDescribeTargetGroups(
        { client: aws.client(ElasticLoadBalancingV2Client) },
        { TargetGroupArns },
      );
      return unless(
        (error) => isNamed(error, 'TargetGroupNotFoundException'),
        collect(pages, (page) => page.TargetGroups),
      );
    }),
  ]);
  return {
    AutoScalingGroups: groups,
    LaunchConfigurations,
    LifecycleHooks: hooks.flatMap((reply) => reply.LifecycleHooks ?? []),
    TargetGroups,
  };
}

/** Each is `<template ID>:<version or alias>`. One that was deleted is left out. */
export async function readVersionRecords(aws: Aws, sources: readonly string[]): Promise<LaunchTemplateVersion[]> {
  const isMissing = (error: unknown): boolean =>
    isNamed(error, 'InvalidLaunchTemplateId.NotFound', 'InvalidLaunchTemplateId.VersionNotFound');
  const found = await inBatches([...new Set(sources)], 1, ([source = '']) => {
    const [LaunchTemplateId, ...Versions] = source.split(':');
    const pages = paginateDescribeLaunchTemplateVersions(
      { client: aws.client(EC2Client) },
      { LaunchTemplateId, Versions },
    );
    return unless(
      isMissing,
      collect(pages, (page) => page.LaunchTemplateVersions),
    );
  });
  return [
    ...new Map(found.map((version) => [`${version.LaunchTemplateId}:${version.VersionNumber}`, version])).values(),
  ];
}

export function readImageRecords(aws: Aws, ids: readonly string[]): Promise<Image[]> {
  return inBatches([...new Set(ids)], FILTER_VALUES, (Values) => {
    const request = { Filters: [{ Name: 'image-id', Values }], IncludeDeprecated: true, IncludeDisabled: true };
    return collect(paginateDescribeImages({ client: aws.client(EC2Client) }, request), (page) => page.Images);
  });
}

export async function readNetworkRecords(aws: Aws): Promise<{ Subnets: Subnet[]; SecurityGroups: SecurityGroup[] }> {
  const config = { client: aws.client(EC2Client), pageSize: 1000 };
  const [Subnets, SecurityGroups] = await Promise.all([
    collect(paginateDescribeSubnets(config, {}), (page) => page.Subnets),
    collect(paginateDescribeSecurityGroups(config, {}), (page) => page.SecurityGroups),
  ]);
  return { Subnets, SecurityGroups };
}

export interface ClusterRecords {
  clusters: Cluster[];
  services: Service[];
  capacityProviders: CapacityProvider[];
}

export async function readClusterRecords(aws: Aws, names: readonly string[]): Promise<ClusterRecords> {
  const client = aws.client(ECSClient);
  const clusters = await inBatches(
    names,
    100,
    async (batch) => (await client.send(new DescribeClustersCommand({ clusters: batch }))).clusters,
  );
  const services = await forEachCall(names, async (cluster) => {
    const arns = await collect(
      paginateListServices({ client, pageSize: 100 }, { cluster }),
      (page) => page.serviceArns,
    );
    return inBatches(
      arns,
      10,
      async (batch) => (await client.send(new DescribeServicesCommand({ cluster, services: batch }))).services,
    );
  });
  const providers = new Set(
    clusters.flatMap((cluster) => cluster.capacityProviders ?? []).filter((name) => !name.startsWith('FARGATE')),
  );
  const capacityProviders = await inBatches(
    [...providers],
    1,
    async (batch) =>
      (await client.send(new DescribeCapacityProvidersCommand({ capacityProviders: batch }))).capacityProviders,
  );
  return { clusters, services: services.flat(), capacityProviders };
}
