// A stopped or timed-out execution runs no Catch. Someone else has to end its run.
import { readExecution } from '../aws/executions.ts';
import { cancelledBy } from '../record.ts';
import type { Connected } from '../service.ts';
import { readLocks, updateLocks } from '../store/fleet-state.ts';
import { readRun, updateSignals } from '../store/runs.ts';
import type { Cursor } from './cursor.ts';
import { isRolling, type OwnedRun, own } from './owned-run.ts';

/** The `prepare` function's time limit: a step that was running when its execution died can write for this long. */
export const STEP_LIFETIME = 60;

export async function takeOverFromExecution(
  connected: Connected,
  fleet: string,
  runId: string,
  execution: string,
): Promise<Cursor> {
  const { aws, table } = connected;
  const nothingToDo: Cursor = { runId, next: 'nothing' };
  const lock = (await readLocks(table))[fleet];
  if (lock?.runId !== runId) return nothingToDo;
  const previous = lock.execution === execution ? undefined : await readExecution(aws, lock.execution);
  if (previous?.status === 'RUNNING') return nothingToDo;
  const locks = await updateLocks(table, (now) =>
    now[fleet]?.execution === lock.execution ? { ...now, [fleet]: { ...lock, execution } } : undefined,
  );
  if (locks[fleet]?.execution !== execution) return nothingToDo;

  const how = previous?.status === 'ABORTED' ? 'stopped' : 'ended early';
  const { run } = await takeOver(connected, runId, execution, {
    by: 'Step Functions',
    reason: `its execution was ${how}.`,
  });
  if (isRolling(run)) return { runId, next: 'roll' };
  return { runId, next: 'wait', waitSeconds: mayStillWrite(run) ? STEP_LIFETIME : 1 };
}

/** Makes `owner` the only one who can act on the run, and asks the run to cancel. */
export async function takeOver(
  { table }: Connected,
  runId: string,
  owner: string,
  cancel: { by: string; reason: string },
): Promise<OwnedRun> {
  const signals = await updateSignals(table, runId, (known) => (known.cancel ? undefined : { ...known, cancel }));
  const stored = await readRun(table, runId);
  if (!stored) throw new Error(`The lock names refresh ${runId}, which is not in the table.`);
  const owned = own(table, stored);
  const ending = owned.run.ending ?? (owned.run.progress ? undefined : cancelledBy(signals.cancel ?? cancel));
  await owned.save({ execution: owner, ending, errors: 0 });
  return owned;
}

export function mayStillWrite({ launchJournal, progress }: OwnedRun['run']): boolean {
  return launchJournal !== undefined && progress === undefined;
}
