// Finds the deployed service, and sends commands to it.
import { randomUUID } from 'node:crypto';
import type { Aws } from '../../core/aws/connection.ts';
import { isNamed } from '../../core/aws/errors.ts';
import { invokeNow, whenAwake } from '../../core/aws/functions.ts';
import { readParameters } from '../../core/aws/parameters.ts';
import { InputError } from '../../core/model/errors.ts';
import { openTable } from '../../core/store/table.ts';
import type { Command, CommandInput, CommandResult } from '../../core/triggers/commands/types.ts';
import type { ServiceAddress, ServiceConnection } from '../../core/workflow/service.ts';
import { SERVICE_PARAMETER } from '../../functions/catalog.ts';
import { connectAsOperator } from '../connect.ts';
import { type AwsOptions, commandLine } from '../options.ts';
import { printWarnings } from '../output.ts';

export interface Session extends ServiceConnection {
  /** The ARN of whoever runs the command. */
  caller: string;
  /** A command to suggest, with this one's --profile and --region. */
  commandLine(words: string): string;
}

async function findService(aws: Aws): Promise<ServiceAddress> {
  const parameter = (await readParameters(aws, [SERVICE_PARAMETER])).get(SERVICE_PARAMETER);
  if (parameter) return JSON.parse(parameter.value);
  throw new Error(
    `fleet-refresh is not deployed in account ${aws.account}, region ${aws.region}. Run "fleet-refresh deploy", or check --profile and --region.`,
  );
}

/**
 * Connects to the deployed service. `table` names the table of a stack that has been removed. The session then has no
 * functions or state machines, so only commands that need nothing but the table work.
 */
export async function openSession(options: AwsOptions & { table?: string }): Promise<Session> {
  const aws = await connectAsOperator(options);
  const { account, region, partition, caller } = aws;
  const gone = { refreshMachine: '', stepMachine: '', commandFunction: '', notifyFunction: '' };
  const address = options.table
    ? { account, region, partition, table: options.table, ...gone }
    : await findService(aws);
  const log: Session['log'] = (level, message) => printWarnings(level === 'INFO' ? [] : [message]);
  return {
    aws,
    address,
    caller,
    log,
    table: openTable(aws, address.table),
    commandLine: (words) => commandLine(words, options),
  };
}

/**
 * Sends a command to the deployed service, which judges it by the deployed fleet file and not the local one. Throws if
 * the service declines it.
 */
export async function send<Kind extends 'started' | 'done' | 'status'>(
  { aws, address, caller }: Session,
  order: CommandInput,
): Promise<Extract<CommandResult, { result: Kind }>> {
  const command: Command = { order, by: caller, trigger: 'manual', requestId: randomUUID() };
  const reply = await whenAwake(
    // Each action has its own alias, so that IAM can grant one action without the others.
    () => invokeNow<CommandResult>(aws, `${address.commandFunction}:${order.action}`, command),
    () => printWarnings(['Lambda is reactivating the service, which has been idle. That can take a few minutes.']),
  ).catch((cause: Error) => {
    // Only a missing or failing function suggests that the service is down. Other errors, such as a denial, pass
    // unchanged.
    const isFromSdk = '$metadata' in cause;
    const isFunctionMissing = isFromSdk && isNamed(cause, 'ResourceNotFoundException');
    const hasFunctionFailed = !isFromSdk && cause.name === 'Error';
    if (!isFunctionMissing && !hasFunctionFailed) throw cause;
    const advice = 'If the service is down, "watch", "history FLEET" and "cleanup" work without it.';
    throw new Error(`${cause.message.replace(/\.?$/, '.')} ${advice}`, { cause });
  });
  if (reply.result === 'bad-input') throw new InputError(reply.message.replace(/^(?=until:|reason:)/, '--'));
  if (reply.result === 'conflict') throw new Error(reply.message);
  return reply as Extract<CommandResult, { result: Kind }>;
}
