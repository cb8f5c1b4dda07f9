// start and rollback.
import type { CommandOptions } from '../options.ts';
import { printJson, printLines, printNotes } from '../output.ts';
import { followPastChecks, followToEnd } from './follow.ts';
import { describeRecord, exitBy, reportRecord } from './records.ts';
import { openSession, send } from './service.ts';

interface Options extends CommandOptions {
  image?: string;
  force?: boolean;
  ignoreQuarantine?: boolean;
  reason?: string;
  detach?: boolean;
}

export async function start(action: 'start' | 'plan' | 'rollback', fleet: string, options: Options): Promise<void> {
  const { image: imageId, force, ignoreQuarantine, reason } = options;
  const session = await openSession(options);
  const started = await send<'started'>(session, { action, fleet, imageId, force, ignoreQuarantine, reason });
  printNotes([started.message]);
  if (!options.detach) return reportRecord(await followToEnd(session, { fleet, ...started }), options);

  const { record } = await followPastChecks(session, { fleet, ...started });
  if (options.json) printJson({ ...started, record });
  else if (record) printLines(describeRecord(record));
  else printLines([`It passed its checks. To follow it: ${session.commandLine(`watch ${fleet}`)}`]);
  if (record) exitBy(record);
}
