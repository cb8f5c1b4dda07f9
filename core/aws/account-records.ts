// Reads an account's Auto Scaling, EC2, load balancer and IAM resources unchanged, as AWS describes them. From these
// the `init` command writes a first fleet file, and `snapshot` a copy of the account for the simulator. Nothing here
// writes.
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
  DescribeTargetGroupAttributesCommand,
  DescribeTargetGroupsCommand,
  ElasticLoadBalancingV2Client,
  type TargetGroup,
  type TargetGroupAttribute,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import { GetInstanceProfileCommand, IAMClient, type InstanceProfile } from '@aws-sdk/client-iam';
import { collect, forEachCall, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';
import { MAX_FILTER_VALUES } from './shapes.ts';

export type TargetGroupRecord = TargetGroup & { Attributes?: TargetGroupAttribute[] };

export interface GroupRecords {
  AutoScalingGroups: AutoScalingGroup[];
  LaunchConfigurations: LaunchConfiguration[];
  LifecycleHooks: LifecycleHook[];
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
  const [LaunchConfigurations, hooks] = await Promise.all([
    inBatches([...configurations], 50, (LaunchConfigurationNames) =>
      collect(
        paginateDescribeLaunchConfigurations({ client }, { LaunchConfigurationNames }),
        (page) => page.LaunchConfigurations,
      ),
    ),
    forEachCall(groups, ({ AutoScalingGroupName }) =>
      client.send(new DescribeLifecycleHooksCommand({ AutoScalingGroupName })),
    ),
  ]);
  return {
    AutoScalingGroups: groups,
    LaunchConfigurations,
    LifecycleHooks: hooks.flatMap((reply) => reply.LifecycleHooks ?? []),
  };
}

/** Reads launch template versions, each given as `<template ID>:<version or alias>`. Deleted ones are left out. */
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
  return inBatches([...new Set(ids)], MAX_FILTER_VALUES, (Values) => {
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

/** Reads target groups with their attributes, one call each: a deleted target group would fail a call for several. */
export function readTargetGroupRecords(aws: Aws, arns: readonly string[]): Promise<TargetGroupRecord[]> {
  const client = aws.client(ElasticLoadBalancingV2Client);
  const read = async (TargetGroupArn = ''): Promise<TargetGroupRecord[]> => {
    const { TargetGroups = [] } = await client.send(
      new DescribeTargetGroupsCommand({ TargetGroupArns: [TargetGroupArn] }),
    );
    const { Attributes } = await client.send(new DescribeTargetGroupAttributesCommand({ TargetGroupArn }));
    return TargetGroups.map((group) => ({ ...group, Attributes }));
  };
  return inBatches([...new Set(arns)], 1, ([arn]) =>
    unless((error) => isNamed(error, 'TargetGroupNotFoundException'), read(arn)),
  );
}

/** Reads instance profiles, each given by name or ARN. Deleted ones are left out. */
export function readProfileRecords(aws: Aws, profiles: readonly string[]): Promise<InstanceProfile[]> {
  const names = new Set(profiles.map((profile) => profile.slice(profile.lastIndexOf('/') + 1)));
  return inBatches([...names], 1, async ([InstanceProfileName]) => {
    const call = aws.client(IAMClient).send(new GetInstanceProfileCommand({ InstanceProfileName }));
    const reply = await unless((error) => isNamed(error, 'NoSuchEntityException'), call);
    return reply?.InstanceProfile && [reply.InstanceProfile];
  });
}
