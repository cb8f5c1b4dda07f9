// The first state of a refresh's execution. It validates the input, takes the fleet's lock, and stores the "run": the
// refresh's state in the table. The cursor that it returns tells the state machine where to go `next`.
import { findFleet } from '../config/find-fleet.ts';
import { messageOf } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import type { Cause } from '../model/record.ts';
import type { RefreshRequest } from '../model/request.ts';
import type { Cursor } from './cursor.ts';
import { findQueuedRun, wakeDisplacedRun, withoutQueuedRun } from './displace.ts';
import {
  type Lock,
  type Locks,
  pauseOf,
  readLocks,
  readPauses,
  updateLocks,
  whyNoFreeSlot,
} from './documents/fleet-state.ts';
import { type Run, readRun, writeRun } from './documents/runs.ts';
import { readInput } from './input.ts';
import { asOwnedRun } from './owned-run.ts';
import { recordWithoutRun } from './record.ts';
import { findRunToRollBack, isPlainRollback, requestRollback } from './request-rollback.ts';
import { whyNoRollback } from './rollback-target.ts';
import type { RefreshService } from './service.ts';
import { takeOverFromExecution } from './take-over.ts';

/** How long a rollback for `quarantine --rollback` waits for its fleet and its cluster. */
const MAX_ROLLBACK_WAIT_MS = 24 * 3_600_000;

export async function claim(
  service: RefreshService,
  execution: string,
  input: unknown,
  startedAt: number,
): Promise<Cursor> {
  const { table } = service;
  const id = execution.slice(execution.lastIndexOf(':') + 1);
  const { request, takeOver, mistakes } = readInput(input);
  const refuse = (message: string): Promise<Cursor> =>
    recordWithoutRun(service, { id, request, startedAt }, { code: 'bad-input', message });
  if (mistakes.length > 0) return refuse(mistakes.join('\n'));
  // A takeover needs only the stored run, so it works even if the fleet has since been removed from the fleet file.
  if (takeOver !== undefined) return takeOverFromExecution(service, request.fleet, takeOver, execution);

  let fleet: Fleet;
  try {
    fleet = findFleet(service.deployment, request.fleet);
  } catch (error) {
    return refuse(messageOf(error));
  }
  if (await rollsBackRunningRefresh(service, id, request)) return { runId: id, next: 'nothing' };
  // `quarantine --rollback` names the AMI that the fleet must leave.
  const isForQuarantine = request.leaveImageId !== undefined;
  const mayWait = isForQuarantine && Date.now() - startedAt < MAX_ROLLBACK_WAIT_MS;
  const waitForSlot: Cursor = { runId: id, next: 'claim', waitSeconds: waitSecondsAfter(Date.now() - startedAt) };
  const locks = isForQuarantine ? await readLocks(table) : {};
  // A rollback for a quarantine may take the lock from a refresh that is only waiting for approval or in the queue.
  const queuedRunId = await findQueuedRun(service, locks[fleet.name]);
  // Wait before the run is stored, so that an execution which is stopped while it waits leaves nothing behind.
  if (mayWait && whyBusy(withoutQueuedRun(locks, queuedRunId), { id, fleet, request }, service)) return waitForSlot;

  const run: Run = { id, execution, request, fleet, startedAt, updatedAt: startedAt, stage: 'planning', warnings: [] };
  const stored = (await readRun(table, id)) ?? (await writeRun(table, run, 0));
  // Step Functions allows a name to be used again after 90 days, but the stored run of that name is kept for longer.
  if (stored.body.startedAt !== startedAt)
    return refuse(`An earlier refresh is named ${id}. Give the execution another name.`);

  const owned = asOwnedRun(table, stored);
  const ending = owned.run.ending ?? (await acquireLock(service, owned.run, queuedRunId));
  if (mayWait && ending?.cause?.code === 'busy') return waitForSlot;
  const end = ending ? { ending } : await whyNoRollback(table, request);
  if (!end) return { runId: id, next: 'plan' };
  await owned.save(end);
  return { runId: id, next: 'record' };
}

/** Waits 1% of the time waited so far. That keeps a day of waiting within Step Functions' history limit. */
function waitSecondsAfter(waitedMs: number): number {
  const waitedSeconds = waitedMs / 1000;
  return Math.ceil(Math.max(15, waitedSeconds / 100));
}

/**
 * A rollback with no options, of a fleet that is being refreshed, only asks that refresh to roll back. Returns true if
 * it has done so, in which case it gets no run of its own.
 */
async function rollsBackRunningRefresh(service: RefreshService, id: string, request: RefreshRequest): Promise<boolean> {
  if (!isPlainRollback(request)) return false;
  const refresh = await findRunToRollBack(service, request.fleet);
  if (!refresh || (await readRun(service.table, id))) return false;
  return requestRollback(service, refresh.id, { by: request.requestedBy ?? `execution ${id}`, reason: request.reason });
}

export function needsApproval(fleet: Fleet, request: RefreshRequest): boolean {
  return fleet.approval !== undefined && !request.rollback && !request.dryRun;
}

/**
 * Takes the fleet's lock, if it is free or `queuedRunId` holds it. If the fleet is paused or busy, returns the refusal
 * instead.
 */
async function acquireLock(service: RefreshService, run: Run, queuedRunId: string | undefined): Promise<Run['ending']> {
  const { id: runId, execution, fleet, request, startedAt: since } = run;
  const { table } = service;
  const paused = request.rollback || request.dryRun ? undefined : await whyPaused(service, fleet.name);
  if (paused) return { outcome: 'refused', cause: paused };

  const lock: Lock = { runId, execution, cluster: fleet.cluster, rolling: rollsAtOnce(run), since };
  const take = (stored: Locks): Locks | undefined => {
    const others = withoutQueuedRun(stored, queuedRunId);
    if (others[fleet.name] || whyBusy(others, run, service)) return undefined;
    return { ...others, [fleet.name]: { ...lock, displacedRunId: stored[fleet.name]?.runId } };
  };
  const locks = request.dryRun ? await readLocks(table) : await updateLocks(table, take);
  const busy = whyBusy(locks, run, service);
  if (busy) {
    const message = `Fleet ${fleet.name} cannot start: ${busy}. Wait for that to end, or cancel it.`;
    return { outcome: 'refused', cause: { code: 'busy', message } };
  }
  await wakeDisplacedRun(service, locks[fleet.name]);
  return undefined;
}

type Claimant = Pick<Run, 'id' | 'fleet' | 'request'>;

/**
 * Whether the run needs its cluster and a `maxConcurrent` slot from the start, and not only after a wait for approval
 * or in the queue (`awaitTurn`).
 */
function rollsAtOnce({ fleet, request }: Claimant): boolean {
  const replacesNoHost = request.dryRun || request.pinOnly || request.pointBack;
  return !replacesNoHost && !request.awaitTurn && !needsApproval(fleet, request);
}

function whyBusy(locks: Locks, claimant: Claimant, { deployment }: RefreshService): string | undefined {
  const { id, fleet, request } = claimant;
  const holder = locks[fleet.name];
  if (holder) return holder.runId === id ? undefined : `refresh ${holder.runId} of this fleet is under way`;
  // A rollback is urgent enough to go over maxConcurrent, but two refreshes never share a cluster.
  const limit = request.rollback ? Number.POSITIVE_INFINITY : deployment.maxConcurrent;
  return rollsAtOnce(claimant) ? whyNoFreeSlot(locks, fleet.name, fleet.cluster, limit) : undefined;
}

export async function whyPaused({ table }: RefreshService, fleet: string): Promise<Cause<'paused'> | undefined> {
  const pause = pauseOf(await readPauses(table), fleet, Date.now());
  if (!pause) return undefined;
  const until = pause.until === undefined ? '' : ` until ${new Date(pause.until).toISOString()}`;
  const reason = pause.reason ? ` (${pause.reason})` : '';
  return { code: 'paused', message: `Fleet ${fleet} was paused by ${pause.by}${until}${reason}. Resume it first.` };
}
