import { isIP } from 'node:net';
import type * as sdk from '@aws-sdk/client-ec2';
import ipaddr from 'ipaddr.js';
import type { Environment } from '../environment.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import { DEFAULT_VPC } from '../world/compute.ts';
import type { World } from '../world/index.ts';
import { subnetIdsOf } from '../world/names.ts';
import { byIds, ec2Page, filtered } from './listing.ts';

export type Subnet = World['Subnets'][number] & { AvailabilityZone: string };
type SecurityGroup = World['SecurityGroups'][number];
type Rule = SecurityGroup['IpPermissions'][number];

/** An instance's place in the network, which decides what it can mount. */
export interface Attachment {
  subnet: Subnet | undefined;
  zone: string;
  securityGroupIds: readonly string[];
}

const NFS_PORT = 2049;

export class Network {
  readonly subnets = new Map<string, Subnet>();
  readonly securityGroups = new Map<string, SecurityGroup>();
  private readonly world: World;

  constructor({ world }: Environment) {
    this.world = world;
    // If the world lists no subnets, those that its groups name are created, each in a zone of its own.
    const implied = world.AutoScalingGroups.flatMap((group) =>
      subnetIdsOf(group).map((SubnetId, n) => ({
        SubnetId,
        VpcId: DEFAULT_VPC,
        AvailabilityZone: group.AvailabilityZones?.[n] ?? `${world.region}${'abcdef'[n % 6]}`,
      })),
    );
    for (const subnet of [...world.Subnets, ...implied])
      if (!this.subnets.has(subnet.SubnetId))
        this.subnets.set(subnet.SubnetId, {
          State: 'available',
          OwnerId: world.account,
          AvailabilityZone: `${world.region}a`,
          ...subnet,
        });
    for (const group of world.SecurityGroups)
      this.securityGroups.set(group.GroupId, { GroupName: group.GroupId, OwnerId: world.account, ...group });
  }

  securityGroupId(nameOrId: string): string {
    if (this.securityGroups.has(nameOrId)) return nameOrId;
    return this.world.SecurityGroups.find((group) => group.GroupName === nameOrId)?.GroupId ?? nameOrId;
  }

  /**
   * The mount helper's error, or undefined if the mount works. Anything that the world does not describe is assumed to
   * allow it.
   */
  mountError(fileSystemId: string, from: Attachment, via: string = from.zone): string | undefined {
    const exists = this.world.FileSystems.some(
      ({ FileSystemId, LifeCycleState }) => FileSystemId === fileSystemId && /available|updating/.test(LifeCycleState),
    );
    const targets = this.world.MountTargets.filter(
      (target) =>
        target.FileSystemId === fileSystemId &&
        target.LifeCycleState === 'available' &&
        (isIP(via)
          ? (target.IpAddress ?? via)
          : (target.AvailabilityZoneName ?? this.subnets.get(target.SubnetId)?.AvailabilityZone ?? via)) === via,
    );
    if (!exists || targets.length === 0)
      return `Failed to resolve "${fileSystemId}.efs.${this.world.region}.amazonaws.com" - check that your file system ID is correct`;
    const mayLeave = this.anyRule(from.securityGroupIds, 'IpPermissionsEgress', () => true);
    const mayEnter = targets.some(({ SecurityGroups = [] }) =>
      this.anyRule(SecurityGroups, 'IpPermissions', (rule) => admits(rule, from)),
    );
    return mayLeave && mayEnter ? undefined : 'mount.nfs4: Connection timed out';
  }

  private anyRule(
    groupIds: readonly string[],
    direction: 'IpPermissions' | 'IpPermissionsEgress',
    test: (rule: Rule) => boolean,
  ): boolean {
    const allows = (id: string): boolean =>
      this.securityGroups.get(id)?.[direction].some((rule) => coversNfs(rule) && test(rule)) ?? true;
    return groupIds.length === 0 || groupIds.some(allows);
  }
}

function coversNfs({ IpProtocol, FromPort = 0, ToPort = 65_535 }: Rule): boolean {
  return IpProtocol === '-1' || (['tcp', '6'].includes(IpProtocol) && FromPort <= NFS_PORT && NFS_PORT <= ToPort);
}

function admits(rule: Rule, { subnet, securityGroupIds }: Attachment): boolean {
  const overlaps = (cidr: string): boolean => {
    if (!subnet?.CidrBlock) return true;
    const [[range, rangeBits], [own, ownBits]] = [ipaddr.IPv4.parseCIDR(cidr), ipaddr.IPv4.parseCIDR(subnet.CidrBlock)];
    return own.match(range, Math.min(rangeBits, ownBits));
  };
  return (
    rule.PrefixListIds.length > 0 ||
    rule.UserIdGroupPairs.some(({ GroupId = '' }) => securityGroupIds.includes(GroupId)) ||
    rule.IpRanges.some(({ CidrIp }) => overlaps(CidrIp))
  );
}

export function networkOperations({ context }: Environment, { subnets, securityGroups }: Network): AwsService {
  const pick = <Item>(all: Map<string, Item>, ids: string[], code: string, noun: string): Item[] =>
    ids.length === 0
      ? [...all.values()]
      : byIds(
          ids,
          (id) => all.get(id),
          (missing) => new AwsError(code, `The ${noun} '${missing}' does not exist`),
        );
  return {
    DescribeSubnets: {
      fields: ['SubnetIds', 'Filters', 'MaxResults', 'NextToken'],
      writes: false,
      run(input) {
        const { SubnetIds: ids = [] } = input;
        const found = filtered(pick(subnets, ids, 'InvalidSubnetID.NotFound', 'subnet ID'), input.Filters, {
          'subnet-id': (subnet) => subnet.SubnetId,
          'vpc-id': (subnet) => subnet.VpcId,
          'availability-zone': (subnet) => subnet.AvailabilityZone,
          'default-for-az': (subnet) => subnet.DefaultForAz ?? false,
        });
        const page = ec2Page(context, found, (subnet) => subnet.SubnetId, input, { ids });
        return { Subnets: page.items, NextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeSubnetsRequest, sdk.DescribeSubnetsResult>,

    DescribeSecurityGroups: {
      fields: ['GroupIds', 'Filters', 'MaxResults', 'NextToken'],
      writes: false,
      run(input) {
        const { GroupIds: ids = [] } = input;
        const found = filtered(pick(securityGroups, ids, 'InvalidGroup.NotFound', 'security group'), input.Filters, {
          'group-id': (group) => group.GroupId,
          'group-name': (group) => group.GroupName,
          'vpc-id': (group) => group.VpcId,
        });
        const page = ec2Page(context, found, (group) => group.GroupId, input, { ids });
        return { SecurityGroups: page.items, NextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeSecurityGroupsRequest, sdk.DescribeSecurityGroupsResult>,
  };
}
