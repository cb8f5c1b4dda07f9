// The `rollback` command while a refresh is under way. It starts no rollback of its own, and instead stores a request
// that the running refresh (the "run") reads at its next poll, and then rolls itself back.
import { wakeTask } from '../aws/executions.ts';
import type { RefreshRequest } from '../model/request.ts';
import { verdictOf } from '../rollout/state/rollout.ts';
import { readLocks } from './documents/fleet-state.ts';
import { type Run, readRun, updateSignals } from './documents/runs.ts';
import type { ServiceConnection } from './service.ts';

/**
 * True for a rollback with no options. One that names an AMI or a refresh must not be applied to whatever is under way.
 */
export function isPlainRollback({ rollback, dryRun, imageId, undoes, leaveImageId }: Partial<RefreshRequest>): boolean {
  return rollback === true && !dryRun && !imageId && !undoes && !leaveImageId;
}

/** The refresh, or run of the `try` command, that holds the fleet's lock, if it can still end `rolled-back`. */
export async function findRunToRollBack({ table }: ServiceConnection, fleet: string): Promise<Run | undefined> {
  const lock = (await readLocks(table))[fleet];
  const run = lock && (await readRun(table, lock.runId))?.body;
  return run && canRollBack(run) ? run : undefined;
}

export function canRollBack({ request, ending, progress }: Run): boolean {
  // `pinOnly` and `pointBack` runs replace no host, and `ending` means that the outcome is already decided.
  if (request.rollback || request.pinOnly || request.pointBack || ending) return false;
  // The rollout has not begun.
  if (!progress) return true;
  // A cancel keeps the new hosts that are in service. Only a rollback after its end takes those away.
  return progress.phase.is !== 'done' && !verdictOf(progress)?.keepsNewHosts;
}

/** Signals the run to roll back. Returns false if a plain cancel came first. */
export async function requestRollback(
  { aws, table }: ServiceConnection,
  runId: string,
  cancelRequest: { by: string; reason?: string },
): Promise<boolean> {
  const { cancel, taskToken } = await updateSignals(table, runId, (known) =>
    known.cancel ? undefined : { ...known, cancel: { ...cancelRequest, rollback: true } },
  );
  if (taskToken) await wakeTask(aws, taskToken);
  return cancel?.rollback === true;
}
