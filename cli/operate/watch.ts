import { readLocks } from '../../core/store/fleet-state.ts';
import { readHistory } from '../../core/store/history.ts';
import type { CommandOptions } from '../options.ts';
import { printJson, printNotes } from '../output.ts';
import { follow } from './follow.ts';
import { reportRecord } from './records.ts';
import { openSession, send } from './service.ts';

export async function watch(fleet: string, options: CommandOptions): Promise<void> {
  const session = await openSession(options);
  // Asking the service first catches a misspelt name, and gives a refresh that was just started time to take its lock.
  await send(session, { action: 'status', fleet });
  const lock = (await readLocks(session.table))[fleet];
  if (lock) return reportRecord(await follow(session, fleet, lock), options);

  const [last] = await readHistory(session.table, fleet, 1);
  printNotes([last ? `No refresh of ${fleet} is under way. The last one:` : `${fleet} has had no refresh yet.`]);
  if (last) reportRecord(last.record, options);
  else if (options.json) printJson(null);
}
