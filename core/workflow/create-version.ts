// The CreateVersion state of a refresh, between its plan and its rollout. It asks the ledger (the fleet's list of
// proven and barred AMIs) one last time whether the change is allowed, and then makes the refresh's first write: the
// new launch template versions. `owned.run` is the refresh's stored state.
import { writeParameter } from '../aws/parameters.ts';
import { createVersions } from '../launch/create.ts';
import { sourcesOf } from '../model/group.ts';
import type { Plan } from '../model/plan.ts';
import { readLaunchJournal } from '../planning/launch-journal.ts';
import { stopIfCancelled } from './approval.ts';
import { askLedger, refuseFor } from './ask-ledger.ts';
import { refuseRestrictedRollback } from './begin-rollback.ts';
import type { StepResult } from './cursor.ts';
import type { Run } from './documents/runs.ts';
import { withdrawNewerImages } from './going-back.ts';
import type { OwnedRun } from './owned-run.ts';
import { discoveryOf } from './planning.ts';
import type { RefreshService } from './service.ts';

export async function createVersionStep(service: RefreshService, owned: OwnedRun): Promise<StepResult> {
  const { aws, deployment } = service;
  const { id, fleet, plan } = owned.run;
  if (!plan) throw new Error(`Refresh ${id} has not been through Preflight.`);
  const discovery = discoveryOf(owned.run);
  await stopIfCancelled(service, owned);

  // The run may have waited for days, and this is the last moment at which a refusal leaves nothing to undo.
  if (!owned.run.launchJournal) await refuseIfLedgerObjects(service, owned.run, plan);
  // If this takes the fleet back to an older AMI, bar the newer ones, so that they are not rolled out again.
  const imageCreatedAt = await withdrawNewerImages(service, owned.run, plan);

  // The journal records the settings to restore. A retry of this step must keep the first one, read before any write.
  const launchJournal =
    owned.run.launchJournal ?? (await readLaunchJournal(aws, fleet, deployment.files, discovery, plan));
  await owned.save({ stage: 'changing', launchJournal, imageCreatedAt });
  // If the fleet's `publish` parameter does not exist yet, it starts with the AMI that the fleet runs now.
  if (fleet.publish && plan.previousImageId)
    await writeParameter(aws, fleet.publish, plan.previousImageId, { overwrite: false });
  const launch = await createVersions(aws, fleet, deployment.files, discovery, launchJournal, id);
  await owned.save({ launch });
  const versions = new Set(Object.values(launch.groups).flatMap(({ forward }) => sourcesOf(forward.setting)));
  return { found: { versions: [...versions].slice(0, 20) } };
}

async function refuseIfLedgerObjects(service: RefreshService, run: Run, plan: Plan): Promise<void> {
  const { fleet, request } = run;
  const discovery = discoveryOf(run);
  // Only a rollback has a restore point: the launch settings that it goes back to.
  if (discovery.restorePoint) return refuseRestrictedRollback(service, run, discovery.restorePoint);
  const query = { fleet, request, discovery, plan };
  const { objection } = await askLedger(service.aws, service.table, query, { asksEnvironments: false });
  if (objection) refuseFor(objection, fleet, plan.imageId);
}
