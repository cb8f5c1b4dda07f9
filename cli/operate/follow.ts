// Follows a run to its record. It only reads, so leaving changes nothing.
import { setTimeout } from 'node:timers/promises';
import { readExecution } from '../../core/aws/executions.ts';
import type { RefreshRecord } from '../../core/record.ts';
import { readLocks } from '../../core/store/fleet-state.ts';
import { type Run, readRun } from '../../core/store/runs.ts';
import { paint, printNotes } from '../output.ts';
import { executionLink, groupLink } from './links.ts';
import { createProgress } from './progress.ts';
import type { Session } from './service.ts';

const LOOK_EVERY_MS = 1000;
/** Step Functions' own reads have a low rate limit, which everyone in the account shares. */
const LOOKS_PER_EXECUTION_CHECK = 10;
const EXIT_INTERRUPTED = 130;

export async function follow(
  session: Session,
  fleet: string,
  { runId, execution }: { runId: string; execution: string },
): Promise<RefreshRecord> {
  const { aws, table } = session;
  const progress = createProgress();
  process.once('SIGINT', () => {
    progress.close();
    printNotes([
      `The refresh goes on. To follow it: fleet-refresh watch ${fleet}. To stop it: fleet-refresh cancel ${fleet}`,
    ]);
    process.exit(EXIT_INTERRUPTED);
  });
  printNotes([paint('dim', `Execution: ${executionLink(aws, execution)}`, process.stderr)]);

  try {
    for (let looks = 1; ; looks++) {
      const run = (await readRun(table, runId))?.body;
      for (const group of run?.discovery?.groups ?? [])
        progress.noteOnce(paint('dim', `Group: ${groupLink(aws, group)}`, process.stderr));
      if (run) progress.show(run);
      if (run?.record && (await isOver(session, run))) return run.record;
      if (looks % LOOKS_PER_EXECUTION_CHECK === 0) {
        const ended = await whyEnded(session, run?.execution ?? execution);
        if (ended && !run) throw new Error(`The execution ${ended} before it began a refresh.`);
        if (ended)
          progress.noteOnce(
            `The execution ${ended}. The service cleans up within five minutes; if it is down, run: fleet-refresh cleanup ${fleet}`,
          );
      }
      await setTimeout(LOOK_EVERY_MS);
    }
  } finally {
    progress.close();
  }
}

/** The next command must not find the fleet busy. A refresh that failed can keep its lock. */
async function isOver({ table }: Session, { id, fleet, record }: Run): Promise<boolean> {
  return record?.outcome === 'failed' || (await readLocks(table))[fleet.name]?.runId !== id;
}

async function whyEnded({ aws }: Session, arn: string): Promise<string | undefined> {
  const execution = arn.startsWith('arn:') ? await readExecution(aws, arn) : undefined;
  if (!execution || ['RUNNING', 'SUCCEEDED'].includes(execution.status)) return undefined;
  return `ended ${execution.status}${execution.error ? ` (${execution.error})` : ''}`;
}
