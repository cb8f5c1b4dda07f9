import { setTimeout } from 'node:timers/promises';
import { readExecution } from '../../core/aws/executions.ts';
import { InputError } from '../../core/model/errors.ts';
import type { RefreshRecord } from '../../core/model/record.ts';
import { undoRun } from '../../core/workflow/cleanup-command.ts';
import { type Lock, readLocks } from '../../core/workflow/documents/fleet-state.ts';
import { readRun } from '../../core/workflow/documents/runs.ts';
import { OPERATOR } from '../../core/workflow/take-over.ts';
import { EXIT_FAILED, withFarewell } from '../failure.ts';
import type { CommandOptions } from '../options.ts';
import { printJson, printLines, printNotes } from '../output.ts';
import { createDisplay } from './display.ts';
import { describeRecord } from './records.ts';
import { openSession, type Session, send } from './service.ts';

/** A rollout saves its run at least twice a minute, so one that has been silent for this long has stopped. */
const SILENCE_MS = 5 * 60_000;
/** Polls come more often here than in the service: a person is waiting, and no state transitions are billed. */
const MAX_POLL_INTERVAL_SECONDS = 5;

interface Options extends CommandOptions {
  force?: boolean;
  table?: string;
}

export async function cleanup(fleet: string | undefined, options: Options): Promise<void> {
  const session = await openSession(options);
  const locks = Object.entries(await readLocks(session.table)).filter(
    ([name]) => fleet === undefined || name === fleet,
  );
  if (locks.length === 0 && fleet !== undefined && !options.table) await checkName(session, fleet);
  if (locks.length === 0)
    printNotes([`No refresh${fleet ? ` of ${fleet}` : ''} is open, so there is nothing to undo.`]);

  const records: RefreshRecord[] = [];
  for (const [name, lock] of locks) {
    if (!options.force && (await isAlive(session, lock))) {
      printNotes([
        `The service is still working on ${lock.runId}. Use "${session.commandLine(`cancel ${name}`)}", or --force to take it over.`,
      ]);
      process.exitCode = EXIT_FAILED;
      continue;
    }
    printNotes([`Undoing ${lock.runId}. Keep this running: it answers the group's hooks now.`]);
    records.push(await undo(session, lock));
  }
  if (options.json) printJson({ refreshes: records });
  else printLines(records.flatMap(describeRecord));
  if (records.some(({ outcome }) => outcome === 'failed')) process.exitCode = EXIT_FAILED;
}

async function undo(session: Session, { runId }: Lock): Promise<RefreshRecord> {
  const display = createDisplay(session.commandLine);
  const farewell = (): void => {
    display.close();
    printNotes([`${runId} is not undone yet, and its hooks may block launches. Run the same command again.`]);
  };
  const record = await withFarewell(farewell, () =>
    undoRun(session, runId, session.caller, (seconds, run) => {
      display.show(run);
      return setTimeout((run.progress ? Math.min(seconds, MAX_POLL_INTERVAL_SECONDS) : seconds) * 1000);
    }),
  );
  display.close();
  return record;
}

async function isAlive({ aws, table }: Session, { runId, execution }: Lock): Promise<boolean> {
  const run = (await readRun(table, runId))?.body;
  if (run?.execution.startsWith(OPERATOR)) return false;
  const silent = run?.stage === 'changing' && Date.now() - run.updatedAt > SILENCE_MS;
  return !silent && (await readExecution(aws, execution))?.status === 'RUNNING';
}

/** Throws if the service knows no such fleet. Any other error is ignored, since the service may be down. */
async function checkName(session: Session, fleet: string): Promise<void> {
  await send(session, { action: 'status', fleet }).catch((error: Error) => {
    if (error instanceof InputError) throw error;
  });
}
