// Compares what a group's instances run with what a refresh would launch. A source is a launch template version or a
// launch configuration. A cohort is the instances that came from one source with one AMI.
import type { Image } from '../aws/images.ts';
import type { LaunchData } from '../aws/launch-templates.ts';
import { type LaunchSetting, launchesAlike } from '../model/group.ts';
import type { ImageChange } from '../model/launch-journal.ts';
import { changedFields, changesTo, fingerprintOf, hasImageAlias } from './data.ts';
import { type Cohort, type Inventory, imageOf, type Launch, type LaunchSource } from './inventory.ts';
import { overridesOf, withOverrideImage, withVersions } from './setting.ts';

/** The source that a refresh builds on, and the data that it makes of it. */
export interface SourceDiff {
  source: LaunchSource;
  /** The AMI to put in, and what that means for the block device mappings. Unset if the source is rolled as it is. */
  change?: ImageChange;
  data: LaunchData;
  /** A hash of `data`. */
  fingerprint: string;
}

/** A group as it is, beside the setting that it is to get. */
export interface GroupDiff {
  /** What the group launches now (its `setting` and `sources`), and what its instances run (`cohorts`). */
  inventory: Inventory;
  setting: LaunchSetting;
  imageId: string;
  sourceDiffs: SourceDiff[];
}

/** The diff of an ordinary refresh, which puts an AMI, and perhaps user data, on the sources. */
export function diffToImage(
  inventory: Inventory,
  { setting, sources }: Launch,
  image: Image,
  userData: Uint8Array | undefined,
  images: Map<string, Image>,
): GroupDiff {
  const sourceDiffs = sources.map((source) => {
    const change = imageChange(source, images.get(source.imageId ?? ''), image);
    const replaced = [...inventory.cohorts, source].map(({ imageId }) => images.get(imageId ?? ''));
    return diffSource(source, { ...change, ...rootDeviceChange(source, replaced, image) }, userData);
  });
  return { inventory, setting: withOverrideImage(setting, image.id), imageId: image.id, sourceDiffs };
}

/**
 * A template that was created from an AMI names that AMI's snapshots. Unless they are dropped, they override the new
 * AMI's volumes.
 */
function imageChange(source: LaunchSource, before: Image | undefined, image: Image): ImageChange {
  if (source.imageId === image.id) return { imageId: image.id };
  const imageSnapshots = Object.entries(before?.disks ?? {}).flatMap(([device, { snapshotId }]) =>
    snapshotId && image.disks[device] ? snapshotId : [],
  );
  return { imageId: image.id, rootDevice: image.rootDevice, imageSnapshots };
}

/** The names that AMIs give their root device: https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/device_naming.html */
const ROOT_DEVICE_NAMES = ['/dev/xvda', '/dev/sda1'];

/**
 * A template's size and encryption apply to the root volume only under the AMI's own root device name. An entry of
 * `replaced` is undefined for an AMI that has been deregistered, which may have had either name.
 */
function rootDeviceChange(source: LaunchSource, replaced: (Image | undefined)[], image: Image): Partial<ImageChange> {
  const mapped = source.data.BlockDeviceMappings?.flatMap((disk) => (disk.Ebs ? disk.DeviceName : [])) ?? [];
  if (!image.rootDevice || mapped.includes(image.rootDevice)) return {};
  const formerRootDevice = replaced
    .flatMap((old) => old?.rootDevice ?? ROOT_DEVICE_NAMES)
    .find((device) => mapped.includes(device));
  return formerRootDevice ? { rootDevice: image.rootDevice, formerRootDevice } : {};
}

/**
 * The diff of a rollback to sources that launched `imageId` at the time. A `resolve:ssm:` alias may name another AMI by
 * now, so it is replaced with that ID.
 */
export function diffToRestorePoint(inventory: Inventory, { setting, sources }: Launch, imageId: string): GroupDiff {
  const sourceDiffs = sources.map((source) =>
    diffSource(source, { imageId: hasImageAlias(source.data) ? imageId : (source.imageId ?? imageId) }),
  );
  return { inventory, setting, imageId, sourceDiffs };
}

/** The diff of a fleet with `follow`: another tool makes its template versions, and they are rolled out unchanged. */
export function diffAsItIs(inventory: Inventory, base: Launch): GroupDiff {
  const sourceDiffs = base.sources.map((source) => diffSource(source));
  return { inventory, setting: base.setting, imageId: imageOf(base) ?? '', sourceDiffs };
}

function diffSource(source: LaunchSource, change?: ImageChange, userData?: Uint8Array): SourceDiff {
  const data = { ...source.data, ...changesTo(source.data, change, userData) };
  return { source, change, data, fingerprint: fingerprintOf(data) };
}

/** False where another tool makes the template's versions. */
export function mayMakeVersions({ sourceDiffs }: GroupDiff): boolean {
  return sourceDiffs.some(({ change }) => change);
}

/** A source's data with the AMI that its instances really run, in a form that can be compared with the wanted data. */
function asLaunched(diff: GroupDiff, { data: wanted }: SourceDiff, data: LaunchData, imageId?: string): LaunchData {
  // If the wanted data keeps a `resolve:ssm:` alias, the AMI does not count as a change, whatever the alias resolves
  // to.
  if (hasImageAlias(wanted)) return data;
  // An AMI in a mixed instances override takes precedence over the template's.
  const isWanted = overridesOf(diff.setting).some((override) => imageId && override.ImageId === imageId);
  return { ...data, ImageId: isWanted ? wanted.ImageId : imageId };
}

function hasTemplateOf({ source }: SourceDiff, other: LaunchSource | undefined): boolean {
  return source.version?.templateId === other?.version?.templateId;
}

export function isOutdated(diff: GroupDiff, { source, imageId }: Cohort): boolean {
  return !diff.sourceDiffs.some(
    (wanted) =>
      source &&
      hasTemplateOf(wanted, source) &&
      fingerprintOf(asLaunched(diff, wanted, source.data, imageId)) === wanted.fingerprint,
  );
}

export function countOutdated(diff: GroupDiff, force: boolean): number {
  return diff.inventory.cohorts.reduce((sum, cohort) => sum + (force || isOutdated(diff, cohort) ? cohort.size : 0), 0);
}

/** Whether the group would now launch something other than what is wanted, whatever its instances run. */
export function settingDiffers({ inventory, setting, sourceDiffs }: GroupDiff): boolean {
  const isAsWanted = ({ data, imageId }: LaunchSource, n: number): boolean => {
    const wanted = sourceDiffs[n];
    return fingerprintOf(wanted?.change ? { ...data, ImageId: imageId } : data) === wanted?.fingerprint;
  };
  const withoutVersions = (of: LaunchSetting): LaunchSetting => withVersions(of, []);
  return (
    !inventory.sources.every(isAsWanted) || !launchesAlike(withoutVersions(inventory.setting), withoutVersions(setting))
  );
}

/** What some instances run, beside what takes their place. */
interface Replacement {
  from: LaunchData;
  to: LaunchData;
  fromImageId?: string;
}

/**
 * What `wanted` replaces, outdated cohorts first and then by size. If it replaces no instance, the group's current
 * source is compared.
 */
export function replacementsOf(diff: GroupDiff, wanted: SourceDiff): [Replacement, ...Replacement[]] {
  const { sourceDiffs, inventory } = diff;
  const own = inventory.sources[sourceDiffs.indexOf(wanted)] ?? inventory.sources[0];
  const successorOf = ({ source }: Cohort): SourceDiff | undefined =>
    sourceDiffs.find((each) => each.source.name === source?.name) ??
    sourceDiffs.find((each) => hasTemplateOf(each, source)) ??
    sourceDiffs[0];
  const replace = ({ source = own, imageId }: Pick<Cohort, 'source' | 'imageId'>): Replacement => {
    const from = asLaunched(diff, wanted, source.data, imageId);
    return { from, to: wanted.data, fromImageId: imageId };
  };
  const ifNoInstances = { imageId: imageOf({ ...inventory, sources: [own] }) };
  const [first = ifNoInstances, ...others] = inventory.cohorts
    .filter((cohort) => successorOf(cohort) === wanted)
    .sort((a, b) => Number(isOutdated(diff, b)) - Number(isOutdated(diff, a)));
  return [replace(first), ...others.map(replace)];
}

/** A top-level launch template field in which some of a group's instances differ from their replacements. */
export interface FieldChange {
  group: string;
  field: keyof LaunchData;
  from: unknown;
  to: unknown;
}

export function fieldChangesOf(diff: GroupDiff): FieldChange[] {
  const group = diff.inventory.group.name;
  const changes = diff.sourceDiffs
    .flatMap((sourceDiff) => replacementsOf(diff, sourceDiff))
    .flatMap(({ from, to }) =>
      changedFields(from, to).map((field) => ({ group, field, from: from[field], to: to[field] })),
    );
  return [...new Map(changes.map((change) => [JSON.stringify(change), change])).values()];
}
