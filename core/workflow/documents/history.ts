// Each fleet's history: the record of every refresh and rollback. Its entries never expire.
import type { RestorePoint } from '../../model/plan.ts';
import type { RefreshRecord } from '../../model/record.ts';
import { decodeItem, type Item } from '../../store/item.ts';
import type { Table } from '../../store/table.ts';

export interface HistoryEntry {
  record: RefreshRecord;
  /** The launch settings that the `rollback` command restores, for a refresh that left its groups changed. */
  restorePoint?: RestorePoint;
}

const PREFIX = 'history#';

/** A refresh's first entry is never overwritten, so that a retry does not change its end time. */
export async function addToHistory(table: Table, entry: HistoryEntry): Promise<void> {
  const { fleet, startedAt, id } = entry.record;
  await table.update<HistoryEntry>({ pk: PREFIX + fleet, sk: `${startedAt}#${id}` }, (known) =>
    known ? undefined : entry,
  );
}

/** Newest first. `since` is the earliest start, as `toISOString` writes it. */
export async function readHistory(
  table: Table,
  fleet: string,
  limit?: number,
  since?: string,
): Promise<HistoryEntry[]> {
  const found = await table.list<HistoryEntry>(PREFIX + fleet, { newestFirst: true, from: since, limit });
  return found.map((stored) => stored.body);
}

/** Newest first, for a search that ends early. */
export async function* historyOf(table: Table, fleet: string): AsyncIterable<HistoryEntry> {
  for await (const { body } of table.each<HistoryEntry>(PREFIX + fleet, { newestFirst: true, pageSize: 10 }))
    yield body;
}

/** False for a refresh that never began to change the fleet, and for a `try` that passed and put everything back. */
export function setOutToChange({ outcome }: RefreshRecord): boolean {
  return outcome === 'succeeded' || outcome === 'cancelled' || outcome === 'rolled-back' || outcome === 'failed';
}

/** The records among a table's raw items, by start time. */
export function recordsAmong(items: readonly Item[]): RefreshRecord[] {
  return items
    .filter((item) => item.pk?.S?.startsWith(PREFIX))
    .map((item) => decodeItem<HistoryEntry>(item).body.record)
    .sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
}
