// Follows a run by polling the table. It only reads, so exiting the command does not affect the run.
import { setTimeout } from 'node:timers/promises';
import { readExecution } from '../../core/aws/executions.ts';
import type { RefreshRecord } from '../../core/model/record.ts';
import { readLocks } from '../../core/workflow/documents/fleet-state.ts';
import { type Run, readRun } from '../../core/workflow/documents/runs.ts';
import { EXIT_TIMED_OUT, withFarewell } from '../failure.ts';
import type { CommandOptions } from '../options.ts';
import { paint, printJson, printLines, printNotes } from '../output.ts';
import { createDisplay, type Display } from './display.ts';
import { executionLink, groupLink } from './links.ts';
import { reportRecord } from './records.ts';
import type { Session } from './service.ts';

export const POLL_INTERVAL_MS = 1000;
/**
 * The execution's status is read only at every tenth poll, because Step Functions' reads have a low rate limit that the
 * whole account shares.
 */
const POLLS_PER_EXECUTION_CHECK = 10;

export interface RunToFollow {
  fleet: string;
  runId: string;
  execution: string;
}

export interface FollowOptions {
  /** Return once the run has passed its checks. By then it holds its lock, so the next command will find it. */
  detach?: boolean;
  /** When to stop following, in epoch milliseconds. */
  deadline: number;
}

/** How following ended. If there is no record, the run is still going. */
export interface FollowResult {
  record?: RefreshRecord;
  timedOut?: true;
}

export function deadlineOf({ timeout = Number.POSITIVE_INFINITY }: { timeout?: number }): number {
  return Date.now() + timeout * 1000;
}

/** Follows one run, with a display of its own. */
export async function followAlone(
  session: Session,
  target: RunToFollow,
  options: FollowOptions,
): Promise<FollowResult> {
  const { aws, commandLine } = session;
  const link = (label: string, url: string): string => paint('dim', `${label}: ${url}`);
  if (!options.detach) printNotes([link('Execution', executionLink(aws, target.execution))]);
  const display = createDisplay(commandLine);
  const show = (run: Run): void => {
    const groups = run.plan?.hasWork ? run.plan.groups : [];
    for (const { name } of groups) display.noteOnce(link('Group', groupLink(aws, name)));
    display.show(run);
  };
  const farewell = (): void => {
    display.close();
    printNotes([
      `Exiting this command does not stop ${target.runId}.`,
      `  To follow it: ${commandLine(`watch ${target.fleet}`)}`,
      `  To stop it:   ${commandLine(`cancel ${target.fleet}`)}`,
    ]);
  };
  const result = await withFarewell(farewell, () => followRefresh(session, target, { ...display, show }, options));
  if (result.timedOut) farewell();
  else display.close();
  return result;
}

export async function followRefresh(
  session: Session,
  { fleet, runId, execution }: RunToFollow,
  display: Display,
  { detach, deadline, everyMs = POLL_INTERVAL_MS }: FollowOptions & { everyMs?: number },
): Promise<FollowResult> {
  for (let polls = 1; ; polls++) {
    // The execution is read before the run: if it has ended and the run is still missing, the run will never appear.
    const ended = polls % POLLS_PER_EXECUTION_CHECK === 0 ? await whyEnded(session, execution) : undefined;
    const run = (await readRun(session.table, runId))?.body;
    // The warning that a manual start skips the fleet's rules is shown at once, while there is still time to cancel.
    const skipped = run?.record ? undefined : run?.warnings.find(({ code }) => code === 'rules-skipped');
    if (skipped) display.noteOnce(paint('yellow', skipped.message));
    if (run && !detach) display.show(run);
    if (run && detach && !run.record && run.stage !== 'planning') return {};
    const record = run && (await recordOnceOver(session, run));
    if (record) return { record };
    if (ended && !run) throw new Error(`The execution ${ended} before it began a refresh.`);
    if (ended && run?.execution === execution) {
      const advice = `The service cleans up within five minutes. If it is down, run: ${session.commandLine(`cleanup ${fleet}`)}`;
      display.noteOnce(`The execution of ${runId} ${ended}. ${advice}`);
    }
    if (Date.now() >= deadline) return { timedOut: true };
    await setTimeout(Math.min(everyMs, deadline - Date.now()));
  }
}

/** Prints the result of a command that followed a run to its end, or for as long as it could. */
export function reportFollowResult(
  { record }: FollowResult,
  { runId, execution }: RunToFollow,
  options: CommandOptions,
): void {
  if (record) {
    reportRecord(record, options);
    return;
  }
  const message = `${runId} had not ended when --timeout ran out. It is still running.`;
  if (options.json) printJson({ result: 'timed-out', message, runId, execution });
  else printLines([message]);
  process.exitCode = EXIT_TIMED_OUT;
}

/**
 * The run's record, once its lock is released, so that the next command does not find the fleet busy. A failed refresh
 * can keep its lock, so its record is returned at once.
 */
async function recordOnceOver({ table }: Session, { id, fleet, record }: Run): Promise<RefreshRecord | undefined> {
  if (!record || record.outcome === 'failed') return record;
  return (await readLocks(table))[fleet.name]?.runId === id ? undefined : record;
}

async function whyEnded({ aws }: Session, arn: string): Promise<string | undefined> {
  const execution = await readExecution(aws, arn);
  if (!execution || ['RUNNING', 'SUCCEEDED'].includes(execution.status)) return undefined;
  return `ended ${execution.status}${execution.error ? ` (${execution.error})` : ''}`;
}
