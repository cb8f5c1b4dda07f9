import { forEachCall } from '../../core/aws/batches.ts';
import { InputError } from '../../core/model/errors.ts';
import type { RefreshRecord } from '../../core/model/record.ts';
import { viewOf } from '../../core/rollout/view.ts';
import { readBanLog } from '../../core/workflow/documents/ban-log.ts';
import { readState } from '../../core/workflow/documents/fleet-state.ts';
import { readHistory } from '../../core/workflow/documents/history.ts';
import { readRun } from '../../core/workflow/documents/runs.ts';
import type { CommandOptions } from '../options.ts';
import { printJson, printLines, printNotes } from '../output.ts';
import { pageOfRun } from '../page/run.ts';
import { writePage } from '../page/write.ts';
import { describeQuarantine, describeRecord } from './records.ts';
import { openSession, type Session, send } from './service.ts';

const DEFAULT_LIMIT = 20;

interface Options extends CommandOptions {
  limit?: number;
  /** The earliest start time to list, as `toISOString` writes it. */
  since?: string;
  id?: string;
  html?: string;
}

export async function history(fleet: string | undefined, options: Options): Promise<void> {
  const session = await openSession(options);
  // With --since there is no default limit, so that an audit gets every refresh of the period.
  const { id, html, since, limit = since ? undefined : DEFAULT_LIMIT } = options;
  const records = id ? [await findRecord(session, fleet, id)] : await readRecords(session, fleet, limit, since);
  if (html) await draw(session, records, html);

  const quarantines = id ? [] : await readBanLog(session.table, limit, since);
  // If the list of refreshes was cut short, older quarantines are left out too, so that the list has no gap.
  const isCut = limit !== undefined && records.length === limit;
  const listedQuarantines = quarantines.filter(({ at }) => !isCut || at >= (records.at(-1)?.startedAt ?? ''));
  const entries = [
    ...records.map((record) => ({ at: record.startedAt, lines: describeRecord(record) })),
    ...listedQuarantines.map((entry) => ({ at: entry.at, lines: describeQuarantine(entry) })),
  ].sort((a, b) => b.at.localeCompare(a.at));

  if (options.json)
    printJson({ refreshes: records, ...(listedQuarantines.length > 0 && { quarantines: listedQuarantines }) });
  else if (entries.length === 0) printNotes([`No refresh has been recorded ${since ? `since ${since}` : 'yet'}.`]);
  else printLines(entries.flatMap(({ lines }, index) => [...(index > 0 ? [''] : []), ...lines]));
}

async function readRecords(
  session: Session,
  fleet: string | undefined,
  limit?: number,
  since?: string,
): Promise<RefreshRecord[]> {
  const fleets = fleet === undefined ? await everyFleet(session) : [fleet];
  const entries = await forEachCall(fleets, (name) => readHistory(session.table, name, limit, since));
  const records = entries.flat().map(({ record }) => record);
  // A fleet that has left the fleet file keeps its history, so a name is checked only if it has none.
  if (fleet !== undefined && records.length === 0 && (await readHistory(session.table, fleet, 1)).length === 0)
    await send(session, { action: 'status', fleet });
  return records.sort((a, b) => b.startedAt.localeCompare(a.startedAt)).slice(0, limit);
}

/**
 * Every fleet name that can have history: those in the fleet file, those that have left it, and the empty name under
 * which input without a fleet is recorded.
 */
async function everyFleet(session: Session): Promise<string[]> {
  const { fleets } = await send<'status'>(session, { action: 'status' });
  const { ledgers } = await readState(session.table);
  return [...new Set([...fleets.map(({ fleet }) => fleet), ...ledgers.keys(), ''])];
}

export async function findRecord(session: Session, fleet: string | undefined, id: string): Promise<RefreshRecord> {
  // The history is searched if the run is missing: runs expire, and one that was refused for its input was never
  // stored.
  const stored = (await readRun(session.table, id))?.body.record;
  const record = stored ?? (await readRecords(session, fleet)).find((each) => each.id === id);
  if (record && (fleet === undefined || record.fleet === fleet)) return record;
  throw new InputError(`History holds no refresh ${id}. "fleet-refresh history" lists the IDs.`);
}

async function draw({ table }: Session, records: RefreshRecord[], file: string): Promise<void> {
  for (const record of records) {
    const run = (await readRun(table, record.id))?.body;
    if (!run?.progress) continue;
    return writePage(file, pageOfRun(record, viewOf(run)));
  }
  throw new Error('None of these refreshes moved an instance in the last 420 days, so there is nothing to draw.');
}
