// Compares and changes launch template data.
import { createHash } from 'node:crypto';
import type { LaunchData, TemplateVersion } from '../aws/launch-templates.ts';
import type { ImageChange } from '../model/launch-journal.ts';
import type { Versions } from '../model/plan.ts';
import { digestOf, isGzip } from '../user-data/content.ts';

export function userDataOf(data: LaunchData): Uint8Array {
  return Buffer.from(data.UserData ?? '', 'base64');
}

export function hasImageAlias(data: LaunchData): boolean {
  return data.ImageId?.startsWith('resolve:ssm:') ?? false;
}

/**
 * The fields that a new version must send on top of `source`, the version that it inherits from, to get the AMI in
 * `change` and the user data. With neither, they make a plain copy of it.
 */
export function changesTo(source: LaunchData, change?: ImageChange, userData?: Uint8Array): LaunchData {
  const changes: LaunchData = { ImageId: change?.imageId ?? source.ImageId };
  // A new version inherits its source's volumes without their snapshots, unless they are sent again.
  // https://docs.aws.amazon.com/cli/latest/reference/ec2/create-launch-template-version.html
  if (change?.formerRootDevice || source.BlockDeviceMappings?.some((disk) => disk.Ebs?.SnapshotId))
    changes.BlockDeviceMappings = source.BlockDeviceMappings?.map((disk) => mappingFor(disk, change));
  if (userData && !isSameArchive(userData, userDataOf(source)))
    changes.UserData = Buffer.from(userData).toString('base64');
  return changes;
}

type Mapping = NonNullable<LaunchData['BlockDeviceMappings']>[number];

/**
 * A block device mapping as the new AMI needs it: under that AMI's root device name, and without the old AMI's
 * snapshot.
 */
function mappingFor(disk: Mapping, change?: ImageChange): Mapping {
  if (!change || !disk.Ebs) return disk;
  const DeviceName = disk.DeviceName === change.formerRootDevice ? change.rootDevice : disk.DeviceName;
  const isFromImage = DeviceName === change.rootDevice || change.imageSnapshots?.includes(disk.Ebs.SnapshotId ?? '');
  return isFromImage ? { ...disk, DeviceName, Ebs: { ...disk.Ebs, SnapshotId: undefined } } : disk;
}

/**
 * Whether two gzip archives hold the same content. If so the existing bytes are kept: Terraform's gzip gives different
 * bytes from ours, and Terraform would see that as drift.
 */
function isSameArchive(a: Uint8Array, b: Uint8Array): boolean {
  return isGzip(a) && isGzip(b) && digestOf(a) === digestOf(b);
}

/** A hash that is equal for data that launches the same instance. Gzipped user data is compared by its content. */
export function fingerprintOf(data: LaunchData): string {
  return hash(JSON.stringify(comparable(data), canonical));
}

/** The top-level fields that give two sets of data different fingerprints, sorted. */
export function changedFields(from: LaunchData, to: LaunchData): (keyof LaunchData)[] {
  const [a, b] = [comparable(from), comparable(to)];
  return (Object.keys({ ...a, ...b }) as (keyof LaunchData)[])
    .filter((key) => JSON.stringify(a[key], canonical) !== JSON.stringify(b[key], canonical))
    .sort();
}

/** The versions' numbers, and one digest of their content that stays the same if they are created again. */
export function identify(versions: TemplateVersion[]): Versions {
  const contents = Object.fromEntries(versions.map(({ templateId, data }) => [templateId, fingerprintOf(data)]));
  return {
    numbers: Object.fromEntries(versions.map(({ templateId, number }) => [templateId, number])),
    digest: hash(JSON.stringify(contents, canonical)),
  };
}

function comparable(data: LaunchData): LaunchData {
  return { ...data, UserData: digestOf(userDataOf(data)) };
}

/** A JSON.stringify replacer that sorts keys and drops empty lists, so that equal data gives equal text. */
function canonical(_key: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value : undefined;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * An idempotency token that is the same for every attempt at one write of the refresh `runId`. Hashing keeps it within
 * EC2's length limit.
 */
export function clientToken(runId: string, ...write: (string | number)[]): string {
  return hash(JSON.stringify([runId, ...write]));
}

function hash(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
