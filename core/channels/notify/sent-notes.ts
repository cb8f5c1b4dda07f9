// Records in DynamoDB what each channel (EventBridge, SNS or Slack) has been sent. Lambda delivers a notice, such as
// that a refresh has ended, at least once, and people should get it only once.
import type { Table } from '../../store/table.ts';

/** The lease outlasts the notify function's timeout, and ends before Lambda's first retry, a minute after a crash. */
const LEASE_MS = 45_000;
const MAX_WAIT_FOR_LEASE_MS = 8_000;
const POLL_MS = 500;
/** How long the notes are stored. This is longer than any refresh waits between two notices. */
const KEEP_MS = 400 * 24 * 3_600_000;

interface Entry<Notes> {
  notes?: Notes;
  lease?: { holder: string; until: number };
}

/**
 * Calls `work` with the notes of what one channel has been sent about the refresh or alert `runId`. A lease keeps other
 * invocations out meanwhile. `work` updates the notes as it sends, and they are stored even if it then fails.
 */
export async function withSentNotes<Notes extends object>(
  table: Table,
  runId: string,
  channel: string,
  work: (notes: Partial<Notes>) => Promise<void>,
): Promise<void> {
  const key = { pk: `notices#${runId}`, sk: channel };
  const holder = crypto.randomUUID();
  const started = Date.now();
  // An atomic read and write, which gives the entry as it then stands. If `change` returns undefined, nothing is
  // written.
  const update = (
    change: (entry: Entry<Partial<Notes>>) => Entry<Partial<Notes>> | undefined,
  ): Promise<Entry<Partial<Notes>> | undefined> =>
    table.update<Entry<Partial<Notes>>>(key, (entry = {}) => change(entry), started + KEEP_MS);

  for (;;) {
    const entry = await update(({ notes, lease }) =>
      lease && lease.until > Date.now() ? undefined : { notes, lease: { holder, until: Date.now() + LEASE_MS } },
    );
    if (entry?.lease?.holder === holder) {
      const notes = entry.notes ?? {};
      return work(notes).finally(() => update(({ lease }) => (lease?.holder === holder ? { notes } : undefined)));
    }
    if (Date.now() - started > MAX_WAIT_FOR_LEASE_MS)
      throw new Error(`Another notice of ${runId} is being sent to ${channel}.`);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
