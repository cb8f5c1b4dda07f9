// The audit log of the `quarantine` and `quarantine --lift` commands, which ban an AMI for every fleet and end that
// ban. Its entries never expire.
import type { Table } from '../../store/table.ts';

const pk = 'ban-log';

export interface BanLogEntry {
  action: 'quarantined' | 'lifted';
  imageId: string;
  /** ISO 8601. */
  at: string;
  by: string;
  reason?: string;
}

export async function addToBanLog(table: Table, entry: BanLogEntry): Promise<void> {
  const key = { pk, sk: `${entry.at}#${entry.action}#${entry.imageId}` };
  await table.update<BanLogEntry>(key, (known) => (known ? undefined : entry));
}

/** Newest first. `since` is as `toISOString` writes it. */
export async function readBanLog(table: Table, limit?: number, since?: string): Promise<BanLogEntry[]> {
  return (await table.list<BanLogEntry>(pk, { newestFirst: true, from: since, limit })).map(({ body }) => body);
}
