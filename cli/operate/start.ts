// The commands `start`, `try` and `rollback`, which each start a run and follow it.
import type { CommandInput } from '../../core/triggers/commands/types.ts';
import { EXIT_FAILED } from '../failure.ts';
import type { CommandOptions } from '../options.ts';
import { printJson, printLines, printNotes } from '../output.ts';
import { deadlineOf, followAlone, reportFollowResult } from './follow.ts';
import { describeOutcome, setExitCode } from './records.ts';
import { openSession, send } from './service.ts';

export interface StartOptions extends CommandOptions {
  image?: string;
  keepImage?: boolean;
  fromVersion?: number;
  force?: boolean;
  ignoreQuarantine?: boolean;
  dryRun?: boolean;
  reason?: string;
  detach?: boolean;
  timeout?: number;
}

export function commandInputOf(action: CommandInput['action'], fleet: string, options: StartOptions): CommandInput {
  const { image: imageId, keepImage, fromVersion: version, force, ignoreQuarantine, reason, dryRun } = options;
  return {
    action,
    fleet,
    imageId,
    keepImage,
    version,
    force,
    ignoreQuarantine,
    reason,
    ...(action === 'rollback' && { dryRun }),
  };
}

export async function start(action: CommandInput['action'], fleet: string, options: StartOptions): Promise<void> {
  const { detach } = options;
  const deadline = deadlineOf(options);
  const session = await openSession(options);
  const started = await send<'started'>(session, commandInputOf(action, fleet, options));
  printNotes([started.message]);
  const target = { fleet, ...started };
  const followed = await followAlone(session, target, { detach, deadline });
  if (!detach || followed.timedOut) {
    reportFollowResult(followed, target, options);
    const { kind, outcome } = followed.record ?? {};
    // `rollback` during a refresh rolls that refresh back, so here the outcome `rolled-back` means success.
    if (action === 'rollback' && kind === 'refresh') process.exitCode = outcome === 'rolled-back' ? 0 : EXIT_FAILED;
    return;
  }

  const { record } = followed;
  if (options.json) printJson({ ...started, record });
  else if (record) printLines(describeOutcome(record, session.commandLine));
  else printLines([`It passed its checks. To follow it: ${session.commandLine(`watch --id ${started.runId}`)}`]);
  if (record) setExitCode(record);
}
