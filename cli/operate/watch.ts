import { executionArn, readExecution } from '../../core/aws/executions.ts';
import { InputError } from '../../core/model/errors.ts';
import { readLocks } from '../../core/workflow/documents/fleet-state.ts';
import { historyOf } from '../../core/workflow/documents/history.ts';
import { readRun } from '../../core/workflow/documents/runs.ts';
import type { CommandOptions } from '../options.ts';
import { printJson, printNotes } from '../output.ts';
import { deadlineOf, followAlone, type RunToFollow, reportFollowResult } from './follow.ts';
import { findRecord } from './history.ts';
import { reportRecord } from './records.ts';
import { openSession, type Session, send } from './service.ts';

interface Options extends CommandOptions {
  id?: string;
  timeout?: number;
}

export async function watch(fleet: string | undefined, options: Options): Promise<void> {
  // `--id` also takes an execution's ARN, which may be all that a pipeline has. The run's ID is its last part.
  const id = options.id?.split(':').at(-1);
  if (id === '' || !(id || fleet)) throw new InputError('Name the fleet to watch, or a refresh with --id.');
  const deadline = deadlineOf(options);
  const session = await openSession(options);
  const target = id ? await runNamed(session, id, fleet) : await runOf(session, fleet ?? '');
  if (target) {
    printNotes([`Watching ${target.runId}.`]);
    return reportFollowResult(await followAlone(session, target, { deadline }), target, options);
  }
  if (id) return reportRecord(await findRecord(session, fleet, id), options);

  for await (const last of historyOf(session.table, fleet ?? '')) {
    if (last.record.dryRun) continue;
    printNotes([`No refresh of ${fleet} is under way. The last one:`]);
    return reportRecord(last.record, options);
  }
  // Only the service can tell a misspelt name. It is asked last, since it may be down.
  await send(session, { action: 'status', fleet });
  printNotes([`${fleet} has had no refresh yet.`]);
  if (options.json) printJson(null);
}

async function runOf({ table }: Session, fleet: string): Promise<RunToFollow | undefined> {
  const lock = new Map(Object.entries(await readLocks(table))).get(fleet);
  return lock && { fleet, ...lock };
}

async function runNamed(session: Session, runId: string, fleet?: string): Promise<RunToFollow | undefined> {
  const execution = executionArn(session.address.refreshMachine, runId);
  const stored = async (): Promise<RunToFollow | undefined> => {
    const run = (await readRun(session.table, runId))?.body;
    if (run && fleet && run.fleet.name !== fleet)
      throw new InputError(`${runId} is a refresh of ${run.fleet.name}, not of ${fleet}.`);
    return run && { fleet: run.fleet.name, runId, execution: run.execution };
  };
  const target = await stored();
  if (target || !/^[\w-]{1,80}$/.test(runId)) return target;
  // An execution that has only just started has stored nothing yet.
  const isStarting = (await readExecution(session.aws, execution))?.status === 'RUNNING';
  return isStarting ? { fleet: fleet ?? 'FLEET', runId, execution } : stored();
}
