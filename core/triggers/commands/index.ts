// The entry point for every operator command, whether it comes from the command line, Slack or the webhook.
import { InputError } from '../../model/errors.ts';
import { readLocks } from '../../workflow/documents/fleet-state.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { parseCommandInput } from './command-input.ts';
import { pause, resume } from './pause.ts';
import { quarantine } from './quarantine.ts';
import { signal } from './signal.ts';
import { start } from './start.ts';
import { status } from './status.ts';
import type { Command, CommandInput, CommandResult } from './types.ts';

/** How long a request's result is stored. A webhook sender may repeat a message for days. */
const KEEP_RECEIPT_MS = 30 * 24 * 3_600_000;

/** Stored under the request's ID, so that a repeated request returns the first result and does not act again. */
interface Receipt {
  /** The command's input: its action and options. */
  order: CommandInput;
  result?: CommandResult;
}

/** Sends the result to where the command came from. */
type Reply = (service: RefreshService, replyTo: string, result: CommandResult) => Promise<void>;

/** Carries out a command once, however often it arrives. */
export async function runCommand(service: RefreshService, command: Command, reply: Reply): Promise<CommandResult> {
  try {
    parseCommandInput(command.order, service.deployment);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { result: 'bad-input', message: error.message };
  }
  if (command.order.action === 'status') return answer(service, command, reply);

  // The receipt is stored first and gets its result last. If this function dies in between, the retry runs the stored
  // input. `table.update` writes nothing when its callback returns undefined, so the first receipt always stays.
  const key = { pk: `request#${command.requestId}`, sk: 'receipt' };
  const expiresAt = Date.now() + KEEP_RECEIPT_MS;
  const first = await bindToRun(service, command.order);
  const receipt = await service.table.update<Receipt>(
    key,
    (known) => (known ? undefined : { order: first }),
    expiresAt,
  );
  if (receipt?.result) return receipt.result;

  const order = receipt?.order ?? first;
  const result = await answer(service, { ...command, order }, reply);
  await service.table.update<Receipt>(key, (known) => (known?.result ? undefined : { order, result }), expiresAt);
  return result;
}

/**
 * Adds the ID of the refresh that is under way to an `approve`, `reject` or `cancel` that names none. The ID is stored
 * with the input, so a retry of the command cannot act on a later refresh.
 */
async function bindToRun({ table }: RefreshService, order: CommandInput): Promise<CommandInput> {
  const { action, fleet = '', runId } = order;
  if (runId !== undefined || !['approve', 'reject', 'cancel'].includes(action)) return order;
  return { ...order, runId: (await readLocks(table))[fleet]?.runId };
}

/** Carries out the command, logs its result, and sends that to `replyTo` if there is one. */
async function answer(service: RefreshService, command: Command, reply: Reply): Promise<CommandResult> {
  const result = await act(service, command);
  const { by, trigger, order } = command;
  service.log('INFO', result.message, { ...order, by, trigger, result: result.result });
  if (command.replyTo) await reply(service, command.replyTo, result);
  return result;
}

function act(service: RefreshService, command: Command): Promise<CommandResult> {
  const { action, fleet = '' } = command.order;
  switch (action) {
    case 'start':
    case 'try':
    case 'plan':
    case 'rollback':
      return start(service, command, fleet);
    case 'approve':
    case 'reject':
    case 'cancel':
      return signal(service, command, fleet);
    case 'quarantine':
      return quarantine(service, command, command.order.imageId ?? '');
    case 'pause':
      return pause(service.table, command);
    case 'resume':
      return resume(service.table, command);
    case 'status':
      return status(service, command.order);
  }
}
