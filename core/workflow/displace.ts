// A refresh can hold its fleet's lock for days while it waits for approval or in the queue. The rollback that
// `quarantine --rollback` starts cannot wait that long, so it takes the lock, and the refresh is refused as `busy`. That
// refusal is not an attempt at the refresh's change, so automatic triggers offer the change again after the rollback.
import { wakeTask } from '../aws/executions.ts';
import type { Problem } from '../model/errors.ts';
import { type Lock, type Locks, readLocks } from './documents/fleet-state.ts';
import { type Run, readRun, readSignals } from './documents/runs.ts';
import type { ServiceConnection } from './service.ts';

/** The ID of the refresh (the "run") that holds this lock, if it is only waiting for approval or in the queue. */
export async function findQueuedRun({ table }: ServiceConnection, lock: Lock | undefined): Promise<string | undefined> {
  const { id, stage } = (lock && (await readRun(table, lock.runId))?.body) ?? {};
  return stage === 'awaiting-approval' || stage === 'awaiting-turn' ? id : undefined;
}

/** The locks without that of the queued run. If that run has since begun to roll, it keeps its lock. */
export function withoutQueuedRun(locks: Locks, queuedRunId: string | undefined): Locks {
  return Object.fromEntries(Object.entries(locks).filter(([, { runId, rolling }]) => rolling || runId !== queuedRunId));
}

/** A refresh that awaits approval does not poll, so it must be woken to find that its lock is gone. */
export async function wakeDisplacedRun({ aws, table }: ServiceConnection, lock: Lock | undefined): Promise<void> {
  if (!lock?.displacedRunId) return;
  const { taskToken } = await readSignals(table, lock.displacedRunId);
  if (taskToken) await wakeTask(aws, taskToken);
}

/** The cause with which a queued refresh ends if a rollback has taken its lock. */
export async function whyDisplaced({ table }: ServiceConnection, { id, fleet }: Run): Promise<Problem | undefined> {
  if ((await readLocks(table))[fleet.name]?.runId === id) return undefined;
  const why = `This refresh had not begun, and gave way to a rollback of ${fleet.name} from a quarantined AMI.`;
  const next = fleet.automatic
    ? "If its change is the fleet's next, it starts again by itself after the rollback. Otherwise start it again."
    : 'Start it again after the rollback.';
  return { code: 'busy', message: `${why} ${next}` };
}
