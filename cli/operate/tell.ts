// approve, reject, cancel, pause and resume: each sends one command and prints the reply.
import type { CommandAction } from '../../core/model/fleet.ts';
import type { CommandOptions } from '../options.ts';
import { printJson, printLines } from '../output.ts';
import { openSession, send } from './service.ts';

interface Options extends CommandOptions {
  image?: string;
  reason?: string;
  until?: string;
  for?: number;
}

export async function tell(action: CommandAction, fleet: string | undefined, options: Options): Promise<void> {
  const until = options.for ? new Date(Date.now() + options.for * 1000).toISOString() : options.until;
  const reply = await send<'done'>(await openSession(options), {
    action,
    fleet,
    imageId: options.image,
    reason: options.reason,
    until,
  });
  if (options.json) printJson(reply);
  else printLines([reply.message]);
}
