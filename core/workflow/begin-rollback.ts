// The first step of the `rollback` command: it finds the settings to restore, and quarantines the change that it
// undoes.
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
import { findImageToReturnTo, requireRollbackTarget, startInstead } from './rollback.ts';
import type { RefreshService } from './service.ts';

/** Returns the settings to restore, or undefined if the fleet no longer uses the AMI that `leaveImageId` names. */
export async function beginRollback(service: RefreshService, run: Run): Promise<RestorePoint | undefined> {
  const { table } = service;
  const { fleet, request } = run;
  const [ledger, bans] = await Promise.all([readLedger(table, fleet.name), readBans(table)]);
  const restrictionFor = (imageId: string): Restriction | undefined => restrictionOn(ledger, bans, { imageId });
  const { leaveImageId } = request;
  if (leaveImageId) {
    if (!(await readImagesInUse(service, fleet)).includes(leaveImageId)) return undefined;
    const imageId = await findImageToReturnTo(table, fleet.name, (id) => id === leaveImageId || !!restrictionFor(id));
    if (imageId) return (await requireRollbackTarget(table, fleet, { fleet: fleet.name, imageId })).restorePoint;
    throw refusal(
      'bad-input',
      `History shows ${fleet.name} on no AMI that it could go back to. ${startInstead(fleet)}`,
    );
  }

  const target = await requireRollbackTarget(table, fleet, request);
  const restriction = request.ignoreQuarantine ? undefined : restrictionFor(target.imageId);
  // Undoing a change of settings keeps the fleet on its AMI, so it is allowed even if that AMI is restricted. History
  // alone cannot tell: another tool, or a rollback that was cancelled, may have moved hosts off the AMI since.
  const staysOnImage = async (): Promise<boolean> =>
    target.leaves?.imageId === target.imageId &&
    (await readImagesInUse(service, fleet)).every((imageId) => imageId === target.imageId);
  if (restriction && !(await staysOnImage())) {
    const other = await findImageToReturnTo(
      table,
      fleet.name,
      (id) => id === target.leaves?.imageId || !!restrictionFor(id),
    );
    const instead = other
      ? `To go back further: fleet-refresh rollback ${fleet.name} --to ${other}`
      : startInstead(fleet);
    const message = `${fleet.name} would go back to ${target.imageId}, and ${restriction.message}.`;
    throw refusal('image-quarantined', `${message} To go there all the same, add --ignore-quarantine. ${instead}`);
  }
  if (target.leaves && !request.dryRun) await quarantineUndone(service, run, target.leaves, target.imageId);
  return target.restorePoint;
}

/** The AMIs that the fleet's hosts run, warm pools included, and those that its groups would launch. */
async function readImagesInUse({ aws }: RefreshService, fleet: Fleet): Promise<(string | undefined)[]> {
  const read = createSourceReader(aws);
  const inventories = await forEachCall(await readFleetGroups(aws, fleet), (group) => readInventory(aws, read, group));
  return inventories.flatMap((it) => [imageOf(it), ...it.cohorts.map(({ imageId }) => imageId)]);
}
