// The commands that signal a refresh that is under way: `approve`, `reject` and `cancel`. A signal is stored in the
// table, where the refresh's execution reads it. A command's `order` is its input.
import { wakeTask } from '../../aws/executions.ts';
import { readLocks } from '../../workflow/documents/fleet-state.ts';
import { type Run, readRun, readSignals, type Signals, updateSignals } from '../../workflow/documents/runs.ts';
import type { ServiceConnection } from '../../workflow/service.ts';
import type { Command, Declined, Done } from './types.ts';

const conflict = (message: string): Declined => ({ result: 'conflict', message });

export async function signal(service: ServiceConnection, command: Command, fleet: string): Promise<Done | Declined> {
  const { action, runId } = command.order;
  // A fleet's lock names the refresh that is under way in it. `readRun` gives that refresh's stored state.
  const lock = (await readLocks(service.table))[fleet];
  if (runId !== undefined && runId !== lock?.runId) {
    return conflict(`${runId} is not under way in ${fleet}, so there is nothing to ${action}.`);
  }
  if (!lock) return conflict(`No refresh of ${fleet} is under way, so there is nothing to ${action}.`);

  const run = (await readRun(service.table, lock.runId))?.body;
  if (run?.ending) return conflict(`${run.id} is already ending (${run.ending.outcome}).`);
  if (action === 'cancel' && (await readSignals(service.table, lock.runId)).cancel?.rollback)
    return conflict(`${lock.runId} is already being rolled back.`);
  if (action === 'cancel') return cancel(service, command, lock.runId);
  if (run?.stage !== 'awaiting-approval') {
    return conflict(`${lock.runId} does not await approval. To stop it, use: cancel ${fleet}`);
  }
  return decide(service, command, run);
}

async function cancel(service: ServiceConnection, { by, order }: Command, runId: string): Promise<Done> {
  await send(service, runId, (signals) => (signals.cancel ? undefined : { cancel: { by, reason: order.reason } }));
  return {
    result: 'done',
    message: `Cancelling ${runId}. New instances that are in service stay, and those that have not passed their checks are terminated.`,
    runId,
  };
}

async function decide(service: ServiceConnection, { by, order }: Command, run: Run): Promise<Done | Declined> {
  const imageId = run.plan?.imageId;
  if (order.imageId !== undefined && order.imageId !== imageId) {
    return conflict(`Fleet ${run.fleet.name} awaits approval of ${imageId}, not ${order.imageId}.`);
  }
  const approved = order.action === 'approve';
  if (approved && run.fleet.approval?.allowSelf === false && by === run.request.requestedBy) {
    return conflict(`${by} started ${run.id}, and approval.allowSelf is false. Ask someone else to approve it.`);
  }
  const signals = await send(service, run.id, ({ decision, cancel }) =>
    decision || cancel ? undefined : { decision: { approved, by, reason: order.reason } },
  );
  if (signals.cancel) return conflict(`${signals.cancel.by} has cancelled ${run.id}.`);
  if (signals.decision?.approved !== approved) {
    return conflict(`${signals.decision?.by} has already ${approved ? 'rejected' : 'approved'} ${run.id}.`);
  }
  const message = `${approved ? 'Approved' : 'Rejected'} ${imageId} for ${run.fleet.name}.`;
  return { result: 'done', message, runId: run.id };
}

/**
 * Stores a signal and wakes the execution. It wakes it even if the signal was already stored, because an earlier
 * attempt may have died between the two steps.
 */
async function send(
  { aws, table }: ServiceConnection,
  runId: string,
  addition: (signals: Signals) => Signals | undefined,
): Promise<Signals> {
  const signals = await updateSignals(table, runId, (known) => {
    const added = addition(known);
    return added && { ...known, ...added };
  });
  if (signals.taskToken) await wakeTask(aws, signals.taskToken);
  return signals;
}
