// The `quarantine` command. With --rollback it also follows each fleet's rollback from the AMI.
import type { CommandOptions } from '../options.ts';
import { printJson, printLines, printNotes } from '../output.ts';
import { deadlineOf } from './follow.ts';
import { followMany, type Result, reportResults } from './many.ts';
import { openSession, send } from './service.ts';

interface Options extends CommandOptions {
  rollback?: boolean;
  lift?: boolean;
  reason?: string;
  detach?: boolean;
  timeout?: number;
}

export async function quarantine(imageId: string, options: Options): Promise<void> {
  const { rollback, lift, reason } = options;
  const deadline = deadlineOf(options);
  const session = await openSession(options);
  const reply = await send<'done'>(session, { action: 'quarantine', imageId, rollback, lift, reason });
  if (!rollback || options.detach) return options.json ? printJson(reply) : printLines([reply.message]);

  printNotes([reply.message]);
  const { runs = [] } = reply;
  const fleets = [...new Set(runs.map(({ fleet }) => fleet))];
  const farewell = [
    'Running and queued rollbacks continue after this command exits.',
    `  To see them: ${session.commandLine('status')}`,
  ];
  const results = await followMany(session, { fleets, deadline, farewell }, (followRun) =>
    runs.map((run) => followRun(run)),
  );
  // A running refresh that the quarantine rolled back has done what was asked, so it counts as a success. That fleet's
  // queued rollback then has nothing to do, and is left out of the report.
  const isOrdered = (result: Result): boolean => 'outcome' in result && result.cause?.code === 'ordered';
  const turnedBack = results.filter(isOrdered).map(({ fleet }) => fleet);
  const isRedundant = (result: Result): boolean =>
    'outcome' in result && result.outcome === 'unchanged' && turnedBack.includes(result.fleet);
  reportResults(
    results.filter((result) => !isRedundant(result)),
    session,
    { json: options.json, isAlsoFine: isOrdered },
  );
}
