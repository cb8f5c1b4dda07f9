// Reads VPC subnets and security groups.
import {
  EC2Client,
  type Filter,
  type IpPermission,
  paginateDescribeSecurityGroups,
  paginateDescribeSubnets,
} from '@aws-sdk/client-ec2';
import type { Tags } from '../model/fleet.ts';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { MAX_FILTER_VALUES, toTags } from './shapes.ts';

export interface Subnet {
  id: string;
  vpcId?: string;
  zone: string;
  zoneId?: string;
  cidr?: string;
}

/** One rule of a security group, with the peers that it allows. */
export interface Permission {
  protocol: string;
  fromPort?: number;
  toPort?: number;
  groupIds: string[];
  cidrs: string[];
  /** True if the rule also allows a prefix list or an IPv6 range. */
  hasOtherPeers: boolean;
}

export interface SecurityGroup {
  id: string;
  name: string;
  vpcId?: string;
  tags: Tags;
  ingress: Permission[];
  egress: Permission[];
}

export async function readSubnets(aws: Aws, ids: readonly string[]): Promise<Subnet[]> {
  const subnets = await inBatches([...new Set(ids)], MAX_FILTER_VALUES, (Values) =>
    collect(
      paginateDescribeSubnets({ client: aws.client(EC2Client) }, { Filters: [{ Name: 'subnet-id', Values }] }),
      (page) => page.Subnets,
    ),
  );
  return subnets.map((subnet) => ({
    id: subnet.SubnetId ?? '',
    vpcId: subnet.VpcId,
    zone: subnet.AvailabilityZone ?? '',
    zoneId: subnet.AvailabilityZoneId,
    cidr: subnet.CidrBlock,
  }));
}

export function readSecurityGroups(aws: Aws, ids: readonly string[]): Promise<SecurityGroup[]> {
  return inBatches([...new Set(ids)], MAX_FILTER_VALUES, (Values) =>
    describeGroups(aws, [{ Name: 'group-id', Values }]),
  );
}

export function findSecurityGroups(
  aws: Aws,
  { name, tags = {} }: { name?: string; tags?: Tags },
): Promise<SecurityGroup[]> {
  const filters = Object.entries(tags).map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));
  return describeGroups(aws, name === undefined ? filters : [{ Name: 'group-name', Values: [name] }, ...filters]);
}

async function describeGroups(aws: Aws, Filters: Filter[]): Promise<SecurityGroup[]> {
  const pages = paginateDescribeSecurityGroups({ client: aws.client(EC2Client) }, { Filters });
  return (await collect(pages, (page) => page.SecurityGroups)).map((group) => ({
    id: group.GroupId ?? '',
    name: group.GroupName ?? '',
    vpcId: group.VpcId,
    tags: toTags(group.Tags),
    ingress: (group.IpPermissions ?? []).map(toPermission),
    egress: (group.IpPermissionsEgress ?? []).map(toPermission),
  }));
}

function toPermission(rule: IpPermission): Permission {
  return {
    protocol: rule.IpProtocol ?? '',
    fromPort: rule.FromPort,
    toPort: rule.ToPort,
    groupIds: rule.UserIdGroupPairs?.flatMap((pair) => pair.GroupId ?? []) ?? [],
    cidrs: rule.IpRanges?.flatMap((range) => range.CidrIp ?? []) ?? [],
    hasOtherPeers: Boolean(rule.PrefixListIds?.length || rule.Ipv6Ranges?.length),
  };
}
