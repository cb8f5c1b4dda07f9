// A "run" is one refresh's stored state in the table. Only one execution at a time may write it, so that an execution
// from which the refresh has been taken over cannot go on changing the fleet.
import type { Stored } from '../store/item.ts';
import type { Table } from '../store/table.ts';
import { type Run, readRun, writeRun } from './documents/runs.ts';

/** Another execution, or an operator, has taken the run over. */
class Superseded extends Error {
  override readonly name = 'Superseded';
}

/** A run, and the right to change it. A save fails if anyone else has written it since. */
export interface OwnedRun {
  readonly run: Run;
  save(change: Partial<Run>): Promise<void>;
}

export function asOwnedRun(table: Table, loaded: Stored<Run>): OwnedRun {
  let stored = loaded;
  return {
    get run() {
      return stored.body;
    },
    async save(change) {
      stored = await writeRun(table, { ...stored.body, ...change }, stored.revision);
    },
  };
}

export async function loadOwned(table: Table, runId: string, owner: string): Promise<OwnedRun> {
  const stored = await readRun(table, runId);
  if (stored?.body.execution !== owner)
    throw new Superseded(`Refresh ${runId} now belongs to ${stored?.body.execution}.`);
  return asOwnedRun(table, stored);
}

/**
 * Whether hooks, drains or other temporary changes to a group may still be in place. `progress` is the rollout's state.
 */
export function isRolling({ progress }: Run): boolean {
  return progress !== undefined && progress.phase.is !== 'done';
}
