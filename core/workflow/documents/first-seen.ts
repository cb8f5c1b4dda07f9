// A document in the table, with facts about AMIs that AWS cannot tell later, or only with extra calls. The dispatcher,
// the scheduled function that starts automatic refreshes, stores each when it first sees it.
import type { Table } from '../../store/table.ts';

/** Times are epoch milliseconds. */
export interface FirstSeen {
  /** By AMI. EC2 stops listing a deregistered AMI even while instances run it, so its name and date are kept here. */
  images: Record<string, { name?: string; createdAt: number }>;
  /**
   * By fleet: the AMI that its `image.parameter` last held. If the parameter goes back to an older AMI, this one is
   * barred.
   */
  offered: Record<string, { parameter: string; imageId: string; createdAt: number }>;
  /** By AMI: how its Image Builder build ended. */
  builds: Record<string, 'passed' | 'failed'>;
  /**
   * From version 0.1.0, by fleet and AMI: since when all the fleet's instances had run it. The dispatcher moves these
   * into each fleet's list of proven AMIs.
   */
  settled: Record<string, Record<string, number>>;
}

/** The sort key keeps the name under which released versions stored this document. */
const KEY = { pk: 'dispatch', sk: 'sightings' };
const NONE: FirstSeen = { images: {}, offered: {}, builds: {}, settled: {} };

export async function readFirstSeen(table: Table): Promise<FirstSeen> {
  return { ...NONE, ...(await table.get<FirstSeen>(KEY))?.body };
}

export async function updateFirstSeen(table: Table, change: (stored: FirstSeen) => FirstSeen): Promise<void> {
  await table.update<FirstSeen>(KEY, (stored) => change({ ...NONE, ...stored }));
}
