// Finds the cancelled refreshes that people must be told about.
import type { RefreshRecord } from '../../model/record.ts';
import type { Table } from '../../store/table.ts';
import { JANITOR, readSignals } from '../../workflow/documents/runs.ts';

/**
 * True if the refresh was cancelled by another tool or by a stopped execution, and not by an operator's command. No
 * automatic retry follows a cancel, so people must be told, or the fleet would stay unpatched unnoticed.
 */
export async function isUnrequestedCancel(table: Table, { id, outcome }: RefreshRecord): Promise<boolean> {
  if (outcome !== 'cancelled') return false;
  const { cancel } = await readSignals(table, id);
  // `JANITOR` is the sender of the cancel that fleet-refresh itself stores when it cleans up after a stopped execution.
  return cancel === undefined || cancel.by === JANITOR;
}
