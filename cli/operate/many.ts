// Follows the runs of several fleets at once, and sums them up.
import type { RefreshRecord } from '../../core/model/record.ts';
import { whatHappened } from '../../core/triggers/commands/outcome.ts';
import { describeFailure, EXIT_FAILED, EXIT_TIMED_OUT, withFarewell } from '../failure.ts';
import { paint, printJson, printLines, printNotes } from '../output.ts';
import { createDisplay } from './display.ts';
import { followRefresh, POLL_INTERVAL_MS, type RunToFollow } from './follow.ts';
import { colourOf, describeOutcome, isFine } from './records.ts';
import type { Session } from './service.ts';

export const POLLS_PER_SECOND = 10;

/** A fleet that has no record to show. */
export interface Unfinished {
  fleet: string;
  state: 'under-way' | 'timed-out' | 'not-started' | 'error';
  message: string;
  runId?: string;
}

export type Result = RefreshRecord | Unfinished;

/**
 * Follows one run to its end or, with `detach`, until it has passed preflight. It never throws, because one fleet's
 * failure must not hide the other results.
 */
export type FollowRun = (target: RunToFollow, options?: { detach?: boolean }) => Promise<Result>;

/** Runs `work`, which follows runs on one shared display. `farewell` is printed if the command is interrupted. */
export async function followMany(
  session: Session,
  { fleets, deadline, farewell }: { fleets: string[]; deadline: number; farewell: string[] },
  work: (followRun: FollowRun) => Promise<Result>[],
): Promise<Result[]> {
  const display = createDisplay(session.commandLine, fleets);
  const everyMs = Math.max(POLL_INTERVAL_MS, (1000 * fleets.length) / POLLS_PER_SECOND);
  const followRun: FollowRun = async (target, { detach } = {}) => {
    const { fleet, runId } = target;
    try {
      const { record, timedOut } = await followRefresh(session, target, display, { detach, deadline, everyMs });
      const message = `It is still running. To follow it: ${session.commandLine(`watch --id ${runId}`)}`;
      return record ?? { fleet, state: timedOut ? 'timed-out' : 'under-way', message, runId };
    } catch (error) {
      return { fleet, state: 'error', message: describeFailure(error), runId };
    }
  };
  const sayFarewell = (): void => {
    display.close();
    printNotes(farewell);
  };
  const results = await withFarewell(sayFarewell, () => Promise.all(work(followRun)));
  display.close();
  return results;
}

/** Prints the results as the command's own, and sets its exit status. */
export function reportResults(
  results: Result[],
  { commandLine }: Session,
  { json, isAlsoFine }: { json?: boolean; isAlsoFine?: (record: RefreshRecord) => boolean },
): void {
  const refreshes = results.filter((result) => 'outcome' in result);
  const unfinished = results.filter((result) => 'state' in result);
  const has = (state: Unfinished['state']): boolean => unfinished.some((each) => each.state === state);
  const wentWell = (record: RefreshRecord): boolean => isFine(record) || isAlsoFine?.(record) === true;
  if (has('timed-out')) process.exitCode = EXIT_TIMED_OUT;
  if (has('error') || !refreshes.every(wentWell)) process.exitCode = EXIT_FAILED;
  const details = refreshes
    .filter((record) => !wentWell(record) || record.warnings.length > 0)
    .flatMap((record) => [...describeOutcome(record, commandLine), '']);
  if (json) printJson({ refreshes, ...(unfinished.length > 0 && { unfinished }) });
  else printLines([...details, ...summaryOf(results)]);
}

function summaryOf(results: Result[]): string[] {
  const width = Math.max(...results.map(({ fleet }) => fleet.length));
  const rowOf = (result: Result): string =>
    'outcome' in result
      ? `${paint(colourOf(result.outcome), result.outcome.padEnd(11))}  ${whatHappened(result)}`
      : `${paint(result.state === 'error' ? 'red' : 'yellow', result.state.padEnd(11))}  ${result.message}`;
  return results.map((result) => `${result.fleet.padEnd(width)}  ${rowOf(result)}`);
}
