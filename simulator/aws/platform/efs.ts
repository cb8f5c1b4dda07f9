import type * as sdk from '@aws-sdk/client-efs';
import type { Context } from '../context.ts';
import { pageOf } from '../paging.ts';
import { arnOf, type Place } from '../place.ts';
import { AwsError, type AwsService, type Operation, type Permission } from '../service.ts';
import type { World } from '../world/index.ts';
import { longAgo } from './resources.ts';

const PAGE_SIZE = 100;
const RESOURCE_TYPES = { FileSystem: 'file-system', AccessPoint: 'access-point' };

export interface EfsRecords {
  fileSystems: World['FileSystems'];
  mountTargets: World['MountTargets'];
  accessPoints: World['AccessPoints'];
}

/** The world's records, with the fields that AWS always returns. */
export function efsRecordsOf(world: World): EfsRecords {
  const subnets = new Map(
    world.Subnets.map((subnet) => [subnet.SubnetId, { AvailabilityZone: `${world.region}a`, ...subnet }]),
  );
  const nameOf = (tags: sdk.Tag[]): string | undefined => tags.find(({ Key }) => Key === 'Name')?.Value;
  return {
    fileSystems: world.FileSystems.map((fileSystem) => ({
      FileSystemArn: efsArn(world, 'FileSystem', fileSystem.FileSystemId),
      CreationToken: fileSystem.FileSystemId,
      CreationTime: longAgo(world),
      Name: nameOf(fileSystem.Tags),
      NumberOfMountTargets: world.MountTargets.filter((each) => each.FileSystemId === fileSystem.FileSystemId).length,
      PerformanceMode: 'generalPurpose',
      SizeInBytes: { Value: 6144 },
      OwnerId: world.account,
      ...fileSystem,
    })),
    mountTargets: world.MountTargets.map((target) => {
      const { VpcId, AvailabilityZone, AvailabilityZoneId } = subnets.get(target.SubnetId) ?? {};
      return { VpcId, AvailabilityZoneName: AvailabilityZone, AvailabilityZoneId, OwnerId: world.account, ...target };
    }),
    accessPoints: world.AccessPoints.map((point) => ({
      AccessPointArn: efsArn(world, 'AccessPoint', point.AccessPointId),
      Name: nameOf(point.Tags),
      OwnerId: world.account,
      ...point,
    })),
  };
}

export function createEfs({ fileSystems, mountTargets, accessPoints }: EfsRecords, context: Context): AwsService {
  const fileSystem = finder('FileSystem', fileSystems);
  const mountTarget = finder('MountTarget', mountTargets);
  const accessPoint = finder('AccessPoint', accessPoints);
  const paged = <Item>(items: Item[], keyOf: (item: Item) => string, token?: string, most = PAGE_SIZE): Page<Item> =>
    pageOf(context, items, keyOf, {
      token,
      requested: Math.min(most, PAGE_SIZE),
      byDefault: PAGE_SIZE,
      most: PAGE_SIZE,
    });

  const DescribeFileSystems: Operation<sdk.DescribeFileSystemsRequest, sdk.DescribeFileSystemsCommandOutput> = {
    fields: ['FileSystemId', 'CreationToken', 'Marker', 'MaxItems'],
    writes: false,
    needs: ({ FileSystemId }) => [permission(context, 'DescribeFileSystems', 'FileSystem', FileSystemId)],
    run({ FileSystemId, CreationToken, Marker, MaxItems }) {
      const matching = (FileSystemId ? [fileSystem(FileSystemId)] : fileSystems).filter(
        (each) => CreationToken === undefined || each.CreationToken === CreationToken,
      );
      const { items, next } = paged(matching, (each) => each.FileSystemId, Marker, MaxItems);
      return { FileSystems: items as sdk.FileSystemDescription[], Marker, NextMarker: next };
    },
  };

  function fileSystemOf({ FileSystemId, MountTargetId, AccessPointId }: sdk.DescribeMountTargetsRequest): string {
    if ([FileSystemId, MountTargetId, AccessPointId].filter(Boolean).length !== 1) {
      throw new AwsError('BadRequest', 'Specify one of FileSystemId, MountTargetId and AccessPointId.');
    }
    if (MountTargetId) return mountTarget(MountTargetId).FileSystemId;
    return (AccessPointId ? accessPoint(AccessPointId) : fileSystem(FileSystemId)).FileSystemId;
  }

  const DescribeMountTargets: Operation<sdk.DescribeMountTargetsRequest, sdk.DescribeMountTargetsResponse> = {
    fields: ['FileSystemId', 'MountTargetId', 'AccessPointId', 'Marker', 'MaxItems'],
    writes: false,
    needs: (input) => [
      permission(context, 'DescribeMountTargets', 'FileSystem', input.FileSystemId ?? fileSystemOf(input)),
    ],
    run(input) {
      const { MountTargetId, Marker } = input;
      const id = fileSystemOf(input);
      const matching = MountTargetId
        ? [mountTarget(MountTargetId)]
        : mountTargets.filter((each) => each.FileSystemId === id);
      const { items, next } = paged(matching, (each) => each.MountTargetId, Marker);
      return { MountTargets: items, Marker, NextMarker: next };
    },
  };

  const DescribeMountTargetSecurityGroups: Operation<
    sdk.DescribeMountTargetSecurityGroupsRequest,
    sdk.DescribeMountTargetSecurityGroupsResponse
  > = {
    fields: ['MountTargetId'],
    writes: false,
    needs: ({ MountTargetId }) => [
      permission(context, 'DescribeMountTargetSecurityGroups', 'FileSystem', mountTarget(MountTargetId).FileSystemId),
      { action: 'ec2:DescribeNetworkInterfaceAttribute', resource: '*' },
    ],
    run({ MountTargetId }) {
      const { LifeCycleState, SecurityGroups = [] } = mountTarget(MountTargetId);
      if (LifeCycleState !== 'deleted') return { SecurityGroups };
      throw new AwsError('IncorrectMountTargetState', `Mount target '${MountTargetId}' is deleted.`, 409);
    },
  };

  const DescribeAccessPoints: Operation<sdk.DescribeAccessPointsRequest, sdk.DescribeAccessPointsResponse> = {
    fields: ['FileSystemId', 'AccessPointId', 'NextToken', 'MaxResults'],
    writes: false,
    needs: ({ FileSystemId, AccessPointId }) => [
      permission(
        context,
        'DescribeAccessPoints',
        FileSystemId ? 'FileSystem' : 'AccessPoint',
        FileSystemId ?? AccessPointId,
      ),
    ],
    run({ FileSystemId, AccessPointId, NextToken, MaxResults }) {
      if (FileSystemId && AccessPointId)
        throw new AwsError('BadRequest', 'Specify FileSystemId or AccessPointId, not both.');
      const id = FileSystemId && fileSystem(FileSystemId).FileSystemId;
      const matching = AccessPointId
        ? [accessPoint(AccessPointId)]
        : accessPoints.filter((each) => !id || each.FileSystemId === id);
      const { items, next } = paged(matching, (each) => each.AccessPointId, NextToken, MaxResults);
      return { AccessPoints: items, NextToken: next };
    },
  };

  return { DescribeFileSystems, DescribeMountTargets, DescribeMountTargetSecurityGroups, DescribeAccessPoints };
}

type Page<Item> = ReturnType<typeof pageOf<Item>>;

/** EFS takes an ARN wherever it takes an ID. */
function idOf(reference: string): string {
  return reference.slice(reference.lastIndexOf('/') + 1);
}

function finder<Kind extends string, Item extends Record<`${Kind}Id`, string>>(
  kind: Kind,
  items: readonly Item[],
): (reference?: string) => Item {
  return (reference = '') => {
    const found = items.find((item) => item[`${kind}Id`] === idOf(reference));
    if (!found) throw new AwsError(`${kind}NotFound`, `${kind} '${reference}' does not exist.`, 404);
    return found;
  };
}

function efsArn(place: Place, kind: keyof typeof RESOURCE_TYPES, id: string): string {
  return arnOf(place, 'elasticfilesystem', `${RESOURCE_TYPES[kind]}/${id}`);
}

function permission(place: Place, operation: string, kind: keyof typeof RESOURCE_TYPES, reference = '*'): Permission {
  return { action: `elasticfilesystem:${operation}`, resource: efsArn(place, kind, idOf(reference)) };
}
