// The commands that start an execution: `start`, `try`, `plan` and `rollback`. A command's `order` is its input.
import { startExecution } from '../../aws/executions.ts';
import type { ExecutionInput } from '../../model/request.ts';
import { readLocks } from '../../workflow/documents/fleet-state.ts';
import { findRunToRollBack, isPlainRollback, requestRollback } from '../../workflow/request-rollback.ts';
import { findRollbackTarget } from '../../workflow/rollback-target.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { executionName } from '../dispatch/names.ts';
import { describePlace } from './outcome.ts';
import type { Command, Declined, Started } from './types.ts';

/**
 * Starts the execution without checking the fleet. The execution does that, so that a refusal gets into the history.
 */
export async function start(service: RefreshService, command: Command, fleet: string): Promise<Started | Declined> {
  // `until` and `lift` belong to other commands, and are not part of an execution's input.
  const { action, runId: undoes, until: _, lift: __, ...options } = command.order;
  const input: ExecutionInput = {
    ...options,
    fleet,
    trigger: command.trigger,
    requestedBy: command.by,
    ...(action === 'try' && { trialOnly: true }),
    ...(action === 'plan' && { dryRun: true }),
    ...(action === 'rollback' && { rollback: true, undoes }),
  };
  // A plain rollback names no AMI or refresh to go back to, so it applies to the refresh that is under way, if any.
  const rollingBack = isPlainRollback(input) ? await rollBackRunningRefresh(service, command, fleet) : undefined;
  if (rollingBack) return rollingBack;
  const destination = input.rollback ? await describeRollbackTarget(service, input) : '';
  if (typeof destination !== 'string') return destination;

  const runId = executionName(`${fleet}-${action}`, command.requestId);
  const execution = await startExecution(service.aws, service.address.refreshMachine, runId, input);
  const work = `${options.dryRun ? 'dry run of a ' : ''}${action === 'start' ? 'refresh' : action} of ${fleet}${destination}`;
  return {
    result: 'started',
    message: `Started a ${work} in ${describePlace(service.aws)}: ${runId}.`,
    runId,
    execution,
  };
}

/**
 * During a refresh, `rollback` starts no execution. It asks that refresh to roll back, and the refresh's record reports
 * it.
 */
async function rollBackRunningRefresh(
  service: RefreshService,
  { by, order }: Command,
  fleet: string,
): Promise<Started | undefined> {
  const run = await findRunToRollBack(service, fleet);
  if (!run || !(await requestRollback(service, run.id, { by, reason: order.reason }))) return undefined;
  // `progress` is unset until the refresh begins to replace hosts.
  const consequence = run.progress
    ? 'Its new instances are replaced, and its change is quarantined for this fleet.'
    : 'It has changed nothing yet. To undo the refresh before it, roll back again.';
  const message = `Rolling back ${run.id} in ${describePlace(service.aws)}. ${consequence}`;
  return { result: 'started', message, runId: run.id, execution: run.execution };
}

/**
 * Describes where a rollback will go, such as " from ami-1 to ami-2". A rollback that names the refresh to undo is
 * declined if that refresh can no longer be undone.
 */
async function describeRollbackTarget({ table }: RefreshService, input: ExecutionInput): Promise<string | Declined> {
  const { fleet, undoes } = input;
  const lock = (await readLocks(table))[fleet];
  const target = lock
    ? { is: 'missing' as const, message: `Fleet ${fleet} is busy with ${lock.runId}. Wait for it, or cancel it.` }
    : await findRollbackTarget(table, input);
  if (target.is !== 'found' && undoes) return { result: 'conflict', message: target.message };
  if (target.is !== 'found') return target.is === 'already-undone' ? ' that will change nothing' : '';
  const from = target.lastChange?.imageId;
  if (from === target.imageId && !input.imageId) return ` to its earlier launch settings on ${from}`;
  return `${from && from !== target.imageId ? ` from ${from}` : ''} to ${target.imageId}`;
}
