// Reads EFS file systems, access points and mount targets.
import {
  DescribeMountTargetSecurityGroupsCommand,
  EFSClient,
  paginateDescribeAccessPoints,
  paginateDescribeFileSystems,
  paginateDescribeMountTargets,
} from '@aws-sdk/client-efs';
import type { Tags } from '../model/fleet.ts';
import { collect, forEachCall } from './batches.ts';
import type { Aws } from './connection.ts';
import { toTags } from './shapes.ts';

export interface FileSystem {
  id: string;
  creationToken: string;
  state: string;
  tags: Tags;
}

export interface AccessPoint {
  id: string;
  fileSystemId: string;
  state: string;
  tags: Tags;
}

export interface MountTarget {
  id: string;
  state: string;
  subnetId: string;
  vpcId?: string;
  zone?: string;
  zoneId?: string;
  address?: string;
  securityGroupIds: string[];
}

/** EFS cannot filter by tags, so a lookup reads them all. */
export async function readFileSystems(aws: Aws): Promise<FileSystem[]> {
  const pages = paginateDescribeFileSystems({ client: aws.client(EFSClient) }, {});
  return (await collect(pages, (page) => page.FileSystems)).map((system) => ({
    id: system.FileSystemId ?? '',
    creationToken: system.CreationToken ?? '',
    state: system.LifeCycleState ?? '',
    tags: toTags(system.Tags),
  }));
}

export async function readAccessPoints(aws: Aws): Promise<AccessPoint[]> {
  const pages = paginateDescribeAccessPoints({ client: aws.client(EFSClient) }, {});
  return (await collect(pages, (page) => page.AccessPoints)).map((point) => ({
    id: point.AccessPointId ?? '',
    fileSystemId: point.FileSystemId ?? '',
    state: point.LifeCycleState ?? '',
    tags: toTags(point.Tags),
  }));
}

export async function readMountTargets(aws: Aws, FileSystemId: string): Promise<MountTarget[]> {
  const pages = paginateDescribeMountTargets({ client: aws.client(EFSClient) }, { FileSystemId });
  const targets = await collect(pages, (page) => page.MountTargets);
  return forEachCall(targets, async ({ MountTargetId = '', ...target }) => ({
    id: MountTargetId,
    state: target.LifeCycleState ?? '',
    subnetId: target.SubnetId ?? '',
    vpcId: target.VpcId,
    zone: target.AvailabilityZoneName,
    zoneId: target.AvailabilityZoneId,
    address: target.IpAddress,
    // EFS answers IncorrectMountTargetState for a target that is not available.
    securityGroupIds: target.LifeCycleState === 'available' ? await readSecurityGroupIds(aws, MountTargetId) : [],
  }));
}

async function readSecurityGroupIds(aws: Aws, MountTargetId: string): Promise<string[]> {
  const reply = await aws.client(EFSClient).send(new DescribeMountTargetSecurityGroupsCommand({ MountTargetId }));
  return reply.SecurityGroups ?? [];
}
