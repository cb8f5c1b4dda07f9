// Takes over a refresh whose execution was stopped or timed out. Such an execution runs no Catch, so another execution
// or an operator must undo its changes. The "run" is the refresh's stored state, and names the one execution that may
// act on it.
import { readExecution } from '../aws/executions.ts';
import { cancelledBy } from '../model/record.ts';
import type { Cursor } from './cursor.ts';
import { readLocks, updateLocks } from './documents/fleet-state.ts';
import { JANITOR, readRun, updateRun, updateSignals } from './documents/runs.ts';
import { failSafePlanOf } from './fail-safe.ts';
import { isRolling, loadOwned, type OwnedRun } from './owned-run.ts';
import type { ServiceConnection } from './service.ts';

/**
 * The time limit of the `prepare` Lambda function, which runs CreateVersion: a step that was running when its execution
 * died can write for this long.
 */
export const STEP_TIMEOUT_SECONDS = 60;

/** The prefix of a run's `execution` when an operator's `cleanup` command owns it. */
export const OPERATOR = 'operator ';
/** If an operator's `cleanup` has not written for this long, an execution may take the run over again. */
const OPERATOR_TIMEOUT_MS = 180_000;

/**
 * Takes the run over, unless it has ended, its execution is still running, or someone else has taken it over first. The
 * result tells the state machine what to do `next`. Its `failSafe` lists what to undo if fleet-refresh itself goes
 * down.
 */
export async function takeOverFromExecution(
  connection: ServiceConnection,
  fleet: string,
  runId: string,
  execution: string,
): Promise<Cursor> {
  const { aws, table } = connection;
  const nothingToDo: Cursor = { runId, next: 'nothing' };
  const lock = (await readLocks(table))[fleet];
  if (lock?.runId !== runId) return nothingToDo;
  const previous = lock.execution === execution ? undefined : await readExecution(aws, lock.execution);
  if (previous?.status === 'RUNNING' || (await isOperatorCleaningUp(table, runId))) return nothingToDo;
  const locks = await updateLocks(table, (now) =>
    now[fleet]?.execution === lock.execution ? { ...now, [fleet]: { ...lock, execution } } : undefined,
  );
  if (locks[fleet]?.execution !== execution) return nothingToDo;

  const how = previous?.status === 'ABORTED' ? 'stopped' : 'ended early';
  const { run } = await takeOver(connection, runId, execution, {
    by: JANITOR,
    reason: `its execution was ${how}.`,
  });
  if (isRolling(run)) return { runId, next: 'roll', failSafe: failSafePlanOf(run, Date.now()) };
  return { runId, next: 'wait', waitSeconds: mayStillWrite(run) ? STEP_TIMEOUT_SECONDS : 1 };
}

async function isOperatorCleaningUp(table: ServiceConnection['table'], runId: string): Promise<boolean> {
  const run = (await readRun(table, runId))?.body;
  return run?.execution.startsWith(OPERATOR) === true && Date.now() - run.updatedAt < OPERATOR_TIMEOUT_MS;
}

/** Makes `owner` the only one who can act on the run, and asks the run to cancel. */
export async function takeOver(
  { table }: ServiceConnection,
  runId: string,
  owner: string,
  cancel: { by: string; reason: string },
): Promise<OwnedRun> {
  const signals = await updateSignals(table, runId, (known) => (known.cancel ? undefined : { ...known, cancel }));
  // The old owner's last poll may still write the run, so use an update that retries on a conflict.
  await updateRun(table, runId, (run) => {
    const ending = run.ending ?? (run.progress ? undefined : cancelledBy(signals.cancel ?? cancel));
    return { ...run, execution: owner, ending, errors: 0 };
  });
  return loadOwned(table, runId, owner);
}

/**
 * Whether the run's CreateVersion step may still be running, and create a version after the cleanup has looked. That
 * step saves `launchJournal` before it creates any, and the rollout's first poll then sets `progress`.
 */
export function mayStillWrite({ launchJournal, progress }: OwnedRun['run']): boolean {
  return launchJournal !== undefined && progress === undefined;
}
