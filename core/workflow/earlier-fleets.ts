// `start --all` queues a refresh for every fleet, and keeps the order that the fleet file's `after` sets. A queued
// refresh waits for those of the fleets before it to succeed, but not for their soak, the time for which they must then
// stay healthy. A "run" is one refresh's stored state, and its "record" is its result.
import { refusal } from '../model/errors.ts';
import { failsExecution, type RefreshRecord } from '../model/record.ts';
import { readLocks } from './documents/fleet-state.ts';
import { historyOf } from './documents/history.ts';
import type { Run } from './documents/runs.ts';
import type { ServiceConnection } from './service.ts';

/**
 * Returns what the run still waits for, if anything. Throws a refusal if a refresh that it waited for did not succeed.
 */
export async function awaitEarlierFleets(
  { table }: ServiceConnection,
  { fleet, startedAt }: Run,
): Promise<string | undefined> {
  if (fleet.after.length === 0) return undefined;
  // A run releases its lock after storing its record, so the outcome of an unlocked fleet is already in the history.
  const locks = await readLocks(table);
  const busy = fleet.after.find((rule) => locks[rule.fleet]);
  if (busy) return `the refresh of ${busy.fleet}`;

  for (const rule of fleet.after) {
    const last = await lastRefreshOf(table, rule.fleet);
    if (last && Date.parse(last.endedAt) >= startedAt && stopsLaterFleets(last)) {
      const why = `${fleet.name} comes after ${rule.fleet}, whose ${last.kind} ${last.id} ended ${last.outcome}.`;
      throw refusal('not-proven', `${why} To go on all the same: fleet-refresh start ${fleet.name}`);
    }
  }
  return undefined;
}

export function stopsLaterFleets({ outcome, kind }: RefreshRecord): boolean {
  return failsExecution(outcome) || outcome === 'cancelled' || kind === 'rollback';
}

/** The fleet's newest record, apart from dry runs and starts refused as busy, which would hide the real outcome. */
async function lastRefreshOf(table: ServiceConnection['table'], fleet: string): Promise<RefreshRecord | undefined> {
  for await (const { record } of historyOf(table, fleet)) {
    if (!record.dryRun && record.cause?.code !== 'busy') return record;
  }
  return undefined;
}
