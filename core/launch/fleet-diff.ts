// Compares every group of a fleet with what a refresh would make of it. Nothing here writes.
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { readGroups } from '../aws/groups.ts';
import { type Image, readImages, whyNotLaunchable } from '../aws/images.ts';
import { refusal } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import type { Group } from '../model/group.ts';
import type { Discovery } from '../model/plan.ts';
import { diffAsItIs, diffToImage, diffToRestorePoint, type GroupDiff } from './group-diff.ts';
import { createSourceReader, imageOf, type Launch, readInventory, readLaunch, type SourceReader } from './inventory.ts';
import { withNumbers } from './setting.ts';

/** A fleet's groups as they are, beside what a refresh would make of them. */
export interface FleetDiff {
  image: Image;
  /** One for each group, in the order in which they are refreshed. */
  groupDiffs: GroupDiff[];
  /** The account's other groups. */
  outsiders: Group[];
  /** By ID, the AMIs that the groups launch, run or go back to, where they still exist. */
  images: Map<string, Image>;
  readSource: SourceReader;
}

/**
 * Reads the fleet's groups and works out what each should launch: the template version that it builds on (`base`) with
 * the new AMI and user data. For a fleet with `follow`, another tool makes the versions, and the base is used
 * unchanged. `discovery` holds the AMI, the groups and any versions that were chosen for this refresh.
 */
export async function readFleetDiff(
  aws: Aws,
  fleet: Fleet,
  discovery: Discovery,
  userData: Uint8Array | undefined,
): Promise<FleetDiff> {
  const all = await readGroups(aws);
  const readSource = createSourceReader(aws);
  const members = await forEachCall(discovery.groups, async (name) => {
    const group = all.find((candidate) => candidate.name === name);
    if (!group)
      throw refusal('group-not-found', `Group ${name} was deleted while the refresh was planned. Start again.`);
    const inventory = await readInventory(aws, readSource, group);
    return { inventory, base: await readBase(readSource, group, discovery) };
  });
  // A group's `sources` are the template versions that it launches, and its `cohorts` are what its instances run.
  const imageIds = members.flatMap(({ inventory, base }) => [
    discovery.restorePoint?.[inventory.group.name]?.imageId,
    imageOf(inventory),
    imageOf(base),
    ...[...inventory.sources, ...inventory.cohorts, ...base.sources].map(({ imageId }) => imageId),
  ]);
  const found = await readImages(aws, [discovery.imageId, ...imageIds.filter((id) => id !== undefined)]);
  const images = new Map(found.map((each) => [each.id, each]));
  const image = images.get(discovery.imageId);
  if (!image)
    throw refusal('image-not-found', `AMI ${discovery.imageId} ${whyNotLaunchable(image)}. Choose another imageId.`);

  const groupDiffs = members.map(({ inventory, base }) => {
    if (fleet.follow) return diffAsItIs(inventory, base);
    const restorePoint = discovery.restorePoint?.[inventory.group.name];
    return restorePoint
      ? diffToRestorePoint(inventory, base, restorePoint.imageId)
      : diffToImage(inventory, base, image, userData, images);
  });
  const outsiders = all.filter((group) => !discovery.groups.includes(group.name));
  return { image, groupDiffs, outsiders, images, readSource };
}

/**
 * What a refresh builds on: for a rollback the setting that it returns to (the restore point), else the versions that
 * were chosen, else what the group launches now.
 */
function readBase(read: SourceReader, group: Group, { restorePoint, versions }: Discovery): Promise<Launch> {
  const point = restorePoint?.[group.name];
  if (!point) return readLaunch(read, group, withNumbers(group.setting, versions?.numbers ?? {}), 'Start again.');
  const fix = `Group ${group.name} cannot go back to it. Start a refresh with the imageId ${point.imageId} instead.`;
  return readLaunch(read, group, point.setting, fix);
}

export function templateIdsOf({ inventory }: GroupDiff): string[] {
  return [...new Set(inventory.sources.flatMap((source) => source.version?.templateId ?? []))];
}
