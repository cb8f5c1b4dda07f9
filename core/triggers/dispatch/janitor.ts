// Finds the locks of executions that have died, and starts an execution to clean up after each. A lock is the table's
// entry that reserves a fleet for one refresh, and a "run" is that refresh's stored state.
import { forEachCall } from '../../aws/batches.ts';
import { readExecution, startExecution } from '../../aws/executions.ts';
import type { ExecutionInput } from '../../model/request.ts';
import { type Lock, type Locks, readLocks } from '../../workflow/documents/fleet-state.ts';
import { readRun } from '../../workflow/documents/runs.ts';
import type { ServiceConnection } from '../../workflow/service.ts';
import type { ErrorCollector } from './error-collector.ts';
import { nameForTick } from './names.ts';

/**
 * A run that has not written for this long has stopped reporting. It also covers the time for which Step Functions may
 * not list a new execution.
 */
const MAX_SILENCE_MS = 15 * 60_000;

/**
 * Step Functions runs no Catch for an execution that is stopped or times out, so its lock stays. For each such lock
 * this starts a takeover, an execution that cleans up and ends the refresh. Returns the `SilentLocks` metric: how many
 * locks were left behind, could not be checked, or belong to a rollout that has stopped reporting.
 */
export async function sweepLocks(service: ServiceConnection, locks: Locks, failures: ErrorCollector): Promise<number> {
  const silent = await forEachCall(Object.entries(locks), async ([fleet, lock]) => {
    return (await failures.attempt(`check the lock of ${fleet}`, () => sweep(service, fleet, lock))) ?? true;
  });
  return silent.filter(Boolean).length;
}

/** Starts a takeover if the lock's execution has ended. Returns whether the lock counts towards `SilentLocks`. */
async function sweep({ aws, table, address, log }: ServiceConnection, fleet: string, lock: Lock): Promise<boolean> {
  const now = Date.now();
  const status = (await readExecution(aws, lock.execution))?.status;
  if (status === undefined && now - lock.since < MAX_SILENCE_MS) return false;
  if (status === 'RUNNING') {
    // Only a refresh that is changing the fleet writes at every poll. One that waits for approval may be quiet for
    // days.
    const run = lock.rolling ? (await readRun(table, lock.runId))?.body : undefined;
    return run?.stage === 'changing' && now - run.updatedAt > MAX_SILENCE_MS;
  }
  // The execution may have released its lock and ended normally since the locks were read.
  if ((await readLocks(table))[fleet]?.execution !== lock.execution) return false;

  // A failed takeover raises the event that leads back here. To avoid a loop, the name allows one takeover of a run
  // every five minutes. If a person stopped the execution, the next takeover starts at once.
  const name = nameForTick(`${fleet}-takeover`, status === 'ABORTED' ? lock.execution : lock.runId, now);
  const input: ExecutionInput = { fleet, takeOver: lock.runId };
  const execution = await startExecution(aws, address.refreshMachine, name, input);
  log('WARN', `The execution of ${lock.runId} ended and left its lock.`, { fleet, status, takenOverBy: execution });
  return true;
}
