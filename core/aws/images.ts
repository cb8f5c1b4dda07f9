// Reads AMIs from EC2.
import {
  type Image as AwsImage,
  type DescribeImagesRequest,
  EC2Client,
  paginateDescribeImages,
} from '@aws-sdk/client-ec2';
import type { Tags } from '../model/fleet.ts';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { MAX_FILTER_VALUES, toTags } from './shapes.ts';

export interface Image {
  id: string;
  name?: string;
  description?: string;
  state: string;
  /** In epoch milliseconds, as is `deprecatedAt`. */
  createdAt: number;
  deprecatedAt?: number;
  ownerId: string;
  ownerAlias?: string;
  /** The AMI that this one was copied from. Unset for an AMI that was created from an instance. */
  copyOf?: string;
  tags: Tags;
  architecture: string;
  windows: boolean;
  bootMode?: string;
  enaSupport: boolean;
  requiresImdsTokens: boolean;
  /** False when the account's Allowed AMIs setting rules it out. */
  allowed: boolean;
  rootDevice?: string;
  /** Its EBS volumes, by device. */
  disks: Record<string, { snapshotId?: string; sizeGiB?: number }>;
  rootDeviceType?: string;
  virtualization?: string;
  /** The public SSM parameter that names it. */
  publicParameter?: string;
  /** Patterns of the instance types that the AMI's owner declares. An empty `supportedTypes` means all. */
  supportedTypes: string[];
  unsupportedTypes: string[];
}

/** Missing images are left out: one unknown entry in `ImageIds` would fail the whole call, but a filter does not. */
export function readImages(aws: Aws, ids: readonly string[]): Promise<Image[]> {
  return inBatches([...new Set(ids)], MAX_FILTER_VALUES, (Values) =>
    describe(aws, { Filters: [{ Name: 'image-id', Values }], IncludeDeprecated: true, IncludeDisabled: true }),
  );
}

/** One owner's images that have any of these names or tag keys. */
export function findImages(aws: Aws, owner: string, by: 'name' | 'tag-key', values: string[]): Promise<Image[]> {
  return inBatches(values, MAX_FILTER_VALUES, (Values) =>
    describe(aws, { Owners: [owner], Filters: [{ Name: by, Values }] }),
  );
}

function describe(aws: Aws, request: DescribeImagesRequest): Promise<Image[]> {
  const pages = paginateDescribeImages({ client: aws.client(EC2Client) }, request);
  return collect(pages, (page) => page.Images?.map(toImage));
}

function toImage(image: AwsImage): Image {
  const disks = (image.BlockDeviceMappings ?? []).flatMap(({ DeviceName, Ebs }) =>
    Ebs ? [[DeviceName, { snapshotId: Ebs.SnapshotId, sizeGiB: Ebs.VolumeSize }]] : [],
  );
  const { SupportedInstanceTypes = [], UnsupportedInstanceTypes = [] } = image.InstanceTypeSpecification ?? {};
  return {
    id: image.ImageId ?? '',
    name: image.Name,
    description: image.Description,
    state: image.State ?? '',
    createdAt: image.CreationDate ? Date.parse(image.CreationDate) : 0,
    deprecatedAt: image.DeprecationTime ? Date.parse(image.DeprecationTime) : undefined,
    ownerId: image.OwnerId ?? '',
    ownerAlias: image.ImageOwnerAlias,
    copyOf: image.SourceInstanceId ? undefined : image.SourceImageId,
    tags: toTags(image.Tags),
    architecture: image.Architecture ?? '',
    // The API says `windows`, and the SDK's type `Windows`.
    windows: image.Platform?.toLowerCase() === 'windows',
    bootMode: image.BootMode,
    // EC2 leaves this field out for an AMI that was registered without ENA support.
    enaSupport: image.EnaSupport ?? false,
    requiresImdsTokens: image.ImdsSupport === 'v2.0',
    allowed: image.ImageAllowed ?? true,
    rootDevice: image.RootDeviceName,
    disks: Object.fromEntries(disks),
    rootDeviceType: image.RootDeviceType,
    virtualization: image.VirtualizationType,
    // EC2 leaves out the leading slash.
    publicParameter: image.PublicSsmParameterName?.replace(/^\/?/, '/'),
    supportedTypes: SupportedInstanceTypes.flatMap((item) => item.InstanceType ?? []),
    unsupportedTypes: UnsupportedInstanceTypes.flatMap((item) => item.InstanceType ?? []),
  };
}

/** Why EC2 would not launch an AMI, worded to follow the AMI's ID in a sentence. Undefined if it would. */
export function whyNotLaunchable(image: Image | undefined): string | undefined {
  if (!image) return 'does not exist in this region, or is not shared with this account';
  if (image.state !== 'available') return `is ${image.state}, not available`;
  return image.allowed ? undefined : "is ruled out by the account's Allowed AMIs setting";
}
