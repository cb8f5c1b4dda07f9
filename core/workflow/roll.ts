// The Lambda function's side of each poll of a rollout. It loads the refresh's stored state (the "run"), runs the
// rollout's logic once, and sends the notices that are due. It returns the time to wait, and the latest plan for the
// fail-safe, the state machine that restores the groups if polls keep failing.
import { messageOf } from '../model/errors.ts';
import type { Warning } from '../model/record.ts';
import { configOf } from '../rollout/config.ts';
import type { PollDependencies } from '../rollout/dependencies.ts';
import { poll } from '../rollout/poll.ts';
import { viewOf } from '../rollout/view.ts';
import { announceBestEffort } from './announce.ts';
import { type Run, readSignals } from './documents/runs.ts';
import { failSafePlanOf, needsMoreUndoing } from './fail-safe.ts';
import { keptHostAlerts } from './kept-hosts.ts';
import { findSafeSettings } from './other-tool.ts';
import { isRolling, loadOwned, type OwnedRun } from './owned-run.ts';
import type { RefreshService, ServiceConnection } from './service.ts';

const MIN_STALL_SECONDS = 1800;
const STALL_MARGIN_SECONDS = 600;

export interface PollState {
  runId: string;
  /** The parent execution, which holds the lock. */
  owner: string;
  polls: number;
}

export async function pollStep(
  service: RefreshService,
  { runId, owner, polls }: PollState,
): Promise<PollState & Record<string, unknown>> {
  const owned = await loadOwned(service.table, runId, owner);
  const before = owned.run;
  const { headline: previousHeadline } = summaryOf(before);
  const waitSeconds = await pollOnce(service, owned).catch((error: unknown) => {
    // The table can fail after a poll has changed the groups. Return anyway, so that the execution gets the new
    // fail-safe plan. If the table is still down, the next poll fails.
    if (!needsMoreUndoing(before, owned.run)) throw error;
    service.log('WARN', `The poll failed after it had saved its decision: ${messageOf(error)}`, { runId });
    return 1;
  });
  // `errors` counts the polls in a row that have failed after all their retries.
  if (owned.run.errors) await owned.save({ errors: 0 });
  const { headline, ...found } = summaryOf(owned.run);
  if (headline !== previousHeadline) await announceBestEffort(service, { type: 'progress', runId });
  for (const alert of keptHostAlerts(before, owned.run, service.address.region))
    await announceBestEffort(service, alert);
  const since = stalledSince(owned.run);
  if (since !== undefined && since !== stalledSince(before))
    await announceBestEffort(service, { type: 'stalled', runId, since });
  await announceFailedControl(service, before, owned.run);
  const failSafe = failSafePlanOf(owned.run, Date.now());
  return {
    runId,
    owner,
    polls: polls + 1,
    done: waitSeconds === undefined,
    waitSeconds: waitSeconds ?? 0,
    found,
    failSafe,
  };
}

/** Returns the seconds to wait, or undefined when the rollout is over. */
export async function pollOnce(connection: ServiceConnection, owned: OwnedRun): Promise<number | undefined> {
  const { aws, table, address, log } = connection;
  // If another tool has changed a group's launch setting, first work out that setting without our change.
  await findSafeSettings(connection, owned);
  const dependencies: PollDependencies = {
    aws,
    log,
    config: configOf(owned.run),
    stepMachine: address.stepMachine,
    readCancel: async () => (await readSignals(table, owned.run.id)).cancel,
    save: (progress) => owned.save({ progress }),
  };
  return poll(dependencies, owned.run.progress);
}

/**
 * Alerts that the old version fails too. It is sent at once, and again at the end in case that poll died. People get it
 * once.
 */
async function announceFailedControl(service: RefreshService, before: Run, run: Run): Promise<void> {
  const warningOf = ({ progress }: Run): Warning | undefined =>
    progress?.warnings.find(({ code }) => code === 'old-version-fails');
  const warning = warningOf(run);
  if (!warning || (warningOf(before) && isRolling(run))) return;
  const { id, fleet, plan } = run;
  const about = { fleet: fleet.name, runId: id, imageId: plan?.imageId };
  await announceBestEffort(service, {
    type: 'alert',
    code: 'old-version-fails',
    key: id,
    message: warning.message,
    ...about,
  });
}

/** What the execution's history shows of this poll. A change of `headline` is worth a progress notice. */
function summaryOf(run: Run): Record<string, unknown> {
  const { phase, group, replaced, total, waitingFor } = viewOf(run);
  return { headline: `${phase} ${group} ${replaced}`, phase, group, replaced, total, waitingFor };
}

/** Since when the rollout has been stalled, if it is. Waits that the fleet file asks for do not count. */
function stalledSince(run: Run): number | undefined {
  const { progress } = run;
  if (!progress || progress.phase.is === 'baking') return undefined;
  const { readyTimeout, trial, pause } = configOf(run);
  // `movedAt` is when the rollout last made progress.
  const { polledAt, movedAt } = progress.clock;
  const expectedSeconds = Math.max(readyTimeout, progress.phase.is === 'trial' ? trial.duration : pause);
  const stallSeconds = Math.max(MIN_STALL_SECONDS, expectedSeconds + STALL_MARGIN_SECONDS);
  return polledAt - movedAt >= stallSeconds * 1000 ? movedAt : undefined;
}
