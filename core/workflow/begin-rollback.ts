// The first step of the `rollback` command: it finds the settings to restore, checks them against the ledger (the
// fleet's list of what is known about each AMI), and quarantines the change that it undoes. A "restore point" holds
// those launch settings, by group. A "restriction" is a quarantine, or a withdrawal, which bars an AMI without blaming
// it.
import { forEachCall } from '../aws/batches.ts';
import { createSourceReader, imageOf, readInventory } from '../launch/inventory.ts';
import { refusal } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import type { RestorePoint } from '../model/plan.ts';
import { readFleetGroups } from '../planning/discover.ts';
import { readBans, readLedger } from './documents/fleet-state.ts';
import type { Run } from './documents/runs.ts';
import { quarantineUndone } from './going-back.ts';
import { type Restriction, restrictionOn } from './ledger/standing.ts';
import { findImageToReturnTo, requireRollbackTarget, startInstead } from './rollback-target.ts';
import type { RefreshService } from './service.ts';

/**
 * Returns the settings to restore. `leaveImageId` is the AMI that `quarantine --rollback` wants the fleet to leave. If
 * the fleet no longer uses it, there is nothing to do, and the result is undefined.
 */
export async function beginRollback(service: RefreshService, run: Run): Promise<RestorePoint | undefined> {
  const { fleet, request } = run;
  const { leaveImageId } = request;
  if (leaveImageId && !isInUse(await readImagesInUse(service, fleet), leaveImageId)) return undefined;

  const query = leaveImageId ? { ...request, imageId: await findReplacement(service, fleet, leaveImageId) } : request;
  const target = await requireRollbackTarget(service.table, fleet, query);
  await refuseRestrictedRollback(service, run, target.restorePoint);
  const { lastChange } = target;
  // Naming the AMI of the last successful refresh restores that refresh's own settings, so it does not undo it.
  const keepsLastRefresh = lastChange?.outcome === 'succeeded' && lastChange.imageId === request.imageId;
  // `quarantine --rollback` has already quarantined the AMI for every fleet.
  if (lastChange && !keepsLastRefresh && !leaveImageId && !request.dryRun)
    await quarantineUndone(service, run, lastChange, target.imageId);
  return target.restorePoint;
}

/**
 * Refuses a rollback that would bring a quarantined or withdrawn AMI to a group. A group that uses only that AMI
 * already may stay on it, so that a change of its other settings can still be undone.
 */
export async function refuseRestrictedRollback(
  service: RefreshService,
  { fleet, request }: Run,
  restorePoint: RestorePoint,
): Promise<void> {
  if (request.ignoreQuarantine) return;
  const restrictionFor = await readRestrictions(service, fleet);
  const restoredImageIds = Object.values(restorePoint).map(({ imageId }) => imageId);
  if (!restoredImageIds.some(restrictionFor)) return;

  const imagesInUse = await readImagesInUse(service, fleet);
  for (const [group, { imageId }] of Object.entries(restorePoint)) {
    const restriction = restrictionFor(imageId);
    const changesImage = imagesInUse.get(group)?.some((id) => id !== imageId);
    if (!restriction || !changesImage) continue;
    const earlier = await findImageToReturnTo(
      service.table,
      fleet.name,
      (id) => restoredImageIds.includes(id) || isInUse(imagesInUse, id) || !!restrictionFor(id),
    );
    const instead = earlier
      ? `To go back further: fleet-refresh rollback ${fleet.name} --to ${earlier}`
      : startInstead(fleet);
    const message = `${fleet.name} would go back to ${imageId}, and ${restriction.message}.`;
    throw refusal('image-quarantined', `${message} To go there all the same, add --ignore-quarantine. ${instead}`);
  }
}

/** The most recent other AMI in the fleet's history that is neither quarantined nor withdrawn. */
async function findReplacement(service: RefreshService, fleet: Fleet, leaveImageId: string): Promise<string> {
  const restrictionFor = await readRestrictions(service, fleet);
  const isRuledOut = (imageId: string): boolean => imageId === leaveImageId || !!restrictionFor(imageId);
  const imageId = await findImageToReturnTo(service.table, fleet.name, isRuledOut);
  if (imageId) return imageId;
  throw refusal('bad-input', `History shows ${fleet.name} on no AMI that it could go back to. ${startInstead(fleet)}`);
}

async function readRestrictions(
  { table }: RefreshService,
  fleet: Fleet,
): Promise<(imageId: string) => Restriction | undefined> {
  const [ledger, bans] = await Promise.all([readLedger(table, fleet.name), readBans(table)]);
  return (imageId) => restrictionOn(ledger, bans, { imageId });
}

/** By group: the AMIs that its hosts run, its warm pool included, and the one that it would launch. */
type ImagesInUse = Map<string, (string | undefined)[]>;

async function readImagesInUse({ aws }: RefreshService, fleet: Fleet): Promise<ImagesInUse> {
  const read = createSourceReader(aws);
  const inventories = await forEachCall(await readFleetGroups(aws, fleet), (group) => readInventory(aws, read, group));
  return new Map(inventories.map((it) => [it.group.name, [imageOf(it), ...it.cohorts.map(({ imageId }) => imageId)]]));
}

function isInUse(imagesInUse: ImagesInUse, imageId: string): boolean {
  return [...imagesInUse.values()].flat().includes(imageId);
}
