// start and rollback.
import type { CommandOptions } from '../options.ts';
import { printJson, printLines, printNotes } from '../output.ts';
import { follow } from './follow.ts';
import { reportRecord } from './records.ts';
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
  if (!options.detach) {
    printNotes([started.message]);
    reportRecord(await follow(session, fleet, started), options);
  } else if (options.json) printJson(started);
  else printLines([started.message, `To follow it: fleet-refresh watch ${fleet}`]);
}
