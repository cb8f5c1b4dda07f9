// The states of the refresh state machine in which a planned refresh waits: for approval, and then in the queue, for
// the fleet's time window, the fleets that come before it and a free `maxConcurrent` slot.
//
// A "run" is one refresh's stored state, and its "signals" are what operators have asked of it, such as a cancel or an
// approval. A run is "displaced" if an urgent rollback has taken its fleet's lock. In a result, `next` chooses the next
// state, and `found` is shown in the execution's history.
import { wakeTask } from '../aws/executions.ts';
import { formatDuration } from '../config/duration.ts';
import { nextOpening } from '../config/window.ts';
import { Refusal, refusal } from '../model/errors.ts';
import { cancelledBy, isAutomatic } from '../model/record.ts';
import { announce, announceBestEffort } from './announce.ts';
import { askLedger, refuseFor } from './ask-ledger.ts';
import { whyPaused } from './claim.ts';
import type { StepResult } from './cursor.ts';
import { whyDisplaced } from './displace.ts';
import { updateLocks, whyNoFreeSlot } from './documents/fleet-state.ts';
import { readSignals, type Signals, updateSignals } from './documents/runs.ts';
import { awaitEarlierFleets } from './earlier-fleets.ts';
import type { OwnedRun } from './owned-run.ts';
import { discoveryOf, refuseIfChanged, runPreflight } from './planning.ts';
import type { RefreshService } from './service.ts';

/**
 * How long a queued refresh waits for an earlier environment that cannot be reached, or a fleet whose health is
 * unknown.
 */
const MAX_INCONCLUSIVE_WAIT_MS = 3_600_000;
const MIN_POLL_SECONDS = 30;
/** A slot can come free at any moment, so a queued refresh polls at least this often. */
const MAX_QUEUE_POLL_SECONDS = 300;

/** The run was cancelled before its rollout began. */
class Cancelled extends Error {
  override readonly name = 'Cancelled';
}

/** Ends the run if someone has cancelled it or asked to roll it back. Otherwise returns its signals. */
export async function stopIfCancelled(service: RefreshService, owned: OwnedRun): Promise<Signals> {
  const signals = await readSignals(service.table, owned.run.id);
  if (!signals.cancel) return signals;
  const ending = cancelledBy(signals.cancel);
  await owned.save({ ending });
  throw new Cancelled(ending.cause.message);
}

/**
 * Stores the task token and asks for approval. The token only wakes the execution: the decision is read from the table.
 */
export async function awaitApprovalStep(
  service: RefreshService,
  { run }: OwnedRun,
  taskToken: string,
): Promise<StepResult> {
  const signals = await updateSignals(service.table, run.id, (known) => ({ ...known, taskToken }));
  if (signals.decision || signals.cancel || (await whyDisplaced(service, run))) await wakeTask(service.aws, taskToken);
  else await announce(service, { type: 'approval', runId: run.id });
  return {};
}

/** Runs once the wait for approval has ended, by a signal or its timeout. Only an approval lets the refresh go on. */
export async function checkApprovalStep(service: RefreshService, owned: OwnedRun): Promise<StepResult> {
  const { fleet, plan, id } = owned.run;
  const { decision } = await stopIfCancelled(service, owned);
  // A rejection is recorded even if a rollback has since taken the lock, so that the change is not offered again.
  const displaced = decision?.approved === false ? undefined : await whyDisplaced(service, owned.run);
  if (displaced) throw new Refusal([displaced]);
  const subject = `${plan?.imageId} for ${fleet.name}`;
  const next = 'Start a refresh to ask again.';
  if (!decision)
    throw refusal(
      'not-approved',
      `Nobody approved ${subject} within ${formatDuration(fleet.approval?.timeout ?? 0)}. ${next}`,
    );
  if (!decision.approved) {
    throw refusal(
      'not-approved',
      `${decision.by} rejected ${subject}${decision.reason ? ` (${decision.reason})` : ''}. ${next}`,
    );
  }
  await owned.save({ stage: 'awaiting-turn', approvedBy: decision.by });
  await announceBestEffort(service, { type: 'progress', runId: id });
  return { found: { approvedBy: decision.by } };
}

/**
 * One poll of a queued refresh. An approval can come days after the plan, so the window, the locks and every preflight
 * check are evaluated again. So is the ledger, the fleet's list of which AMIs are proven or barred.
 */
export async function takeTurnStep(service: RefreshService, owned: OwnedRun): Promise<StepResult> {
  const { fleet, request, id, plan, updatedAt } = owned.run;
  await stopIfCancelled(service, owned);
  const obstacle = (await whyPaused(service, fleet.name)) ?? (await whyDisplaced(service, owned.run));
  if (obstacle) throw new Refusal([obstacle]);

  const now = Date.now();
  // Poll after 1% of the time waited so far. That keeps even months of waiting within Step Functions' history limit.
  const waitedSeconds = (now - updatedAt) / 1000;
  const pollSeconds = Math.max(MIN_POLL_SECONDS, waitedSeconds / 100);
  const closedForSeconds =
    fleet.window && isAutomatic(request.trigger) ? (nextOpening(fleet.window, now) - now) / 1000 : 0;
  if (closedForSeconds > 0)
    return {
      next: 'wait',
      waitSeconds: Math.ceil(Math.min(closedForSeconds, pollSeconds)),
      found: { waitingFor: 'the window' },
    };

  const earlierRun = request.awaitTurn ? await awaitEarlierFleets(service, owned.run) : undefined;
  if (earlierRun)
    return {
      next: 'wait',
      waitSeconds: Math.ceil(Math.min(pollSeconds, MAX_QUEUE_POLL_SECONDS)),
      found: { waitingFor: earlierRun },
    };

  if (!plan) throw new Error(`Refresh ${id} has not been through Preflight.`);
  // A deploy during the wait may have excluded the AMI.
  const { exclude = [] } = service.deployment.fleets.find(({ name }) => name === fleet.name)?.image ?? {};
  if (plan.changes?.includes('ImageId') && exclude.includes(plan.imageId))
    throw refusal('image-not-found', `AMI ${plan.imageId} is now listed in image.exclude of ${fleet.name}.`);
  const query = { fleet, request, discovery: discoveryOf(owned.run), plan };
  // Reading what earlier environments have proven is slow. A person's start waits for them only if it asked to queue
  // (`awaitTurn`) or named a launch template version.
  const asksEnvironments = isAutomatic(request.trigger) || request.awaitTurn === true || request.version !== undefined;
  const { objection } = await askLedger(service.aws, service.table, query, { asksEnvironments });
  const inconclusiveSince = objection?.isInconclusive ? (owned.run.inconclusiveSince ?? now) : undefined;
  if (inconclusiveSince !== owned.run.inconclusiveSince) await owned.save({ inconclusiveSince });
  if (objection?.isInconclusive && now - (inconclusiveSince ?? now) < MAX_INCONCLUSIVE_WAIT_MS)
    return { next: 'wait', waitSeconds: 60, found: { waitingFor: objection.message } };
  if (objection) refuseFor(objection, fleet, plan.imageId);

  const { maxConcurrent } = service.deployment;
  // The run holds its fleet's lock already. Marking that `rolling` takes the cluster and a slot too.
  const locks = await updateLocks(service.table, (known) => {
    const lock = known[fleet.name];
    if (lock?.runId !== id || lock.rolling || whyNoFreeSlot(known, fleet.name, fleet.cluster, maxConcurrent))
      return undefined;
    return { ...known, [fleet.name]: { ...lock, rolling: true } };
  });
  if (locks[fleet.name]?.runId !== id || !locks[fleet.name]?.rolling) {
    const waitingFor = whyNoFreeSlot(locks, fleet.name, fleet.cluster, maxConcurrent);
    return {
      next: 'wait',
      waitSeconds: Math.ceil(Math.min(pollSeconds, MAX_QUEUE_POLL_SECONDS)),
      found: { waitingFor },
    };
  }
  const current = await runPreflight(service, owned.run);
  refuseIfChanged(owned.run, plan.userDataDigest, current);
  await owned.save({ plan: current });
  return { next: 'change' };
}
