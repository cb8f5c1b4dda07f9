// Finds the deployed service, and passes orders to it.
import { randomUUID } from 'node:crypto';
import type { Aws } from '../../core/aws/connection.ts';
import { invokeNow } from '../../core/aws/functions.ts';
import { readParameters } from '../../core/aws/parameters.ts';
import type { Command, CommandResult, Order } from '../../core/commands/types.ts';
import { InputError } from '../../core/errors.ts';
import type { Connected, ServiceAddress } from '../../core/service.ts';
import { openTable } from '../../core/store/table.ts';
import { SERVICE_PARAMETER } from '../../functions/catalog.ts';
import { connectAsOperator } from '../connect.ts';
import type { AwsOptions } from '../options.ts';
import { printNotes } from '../output.ts';

export interface Session extends Connected {
  /** The ARN of whoever runs the command. */
  caller: string;
}

async function findService(aws: Aws): Promise<ServiceAddress> {
  const parameter = (await readParameters(aws, [SERVICE_PARAMETER])).get(SERVICE_PARAMETER);
  if (parameter) return JSON.parse(parameter.value);
  throw new Error(
    `fleet-refresh is not deployed in account ${aws.account}, region ${aws.region}. Run "fleet-refresh deploy", or check --profile and --region.`,
  );
}

/** `table` stands in for a stack that is gone: only what needs no more than the table works then. */
export async function openSession(options: AwsOptions & { table?: string }): Promise<Session> {
  const aws = await connectAsOperator(options);
  const { account, region, partition, caller } = aws;
  const gone = { refreshMachine: '', stepMachine: '', commandFunction: '', notifyFunction: '' };
  const address = options.table
    ? { account, region, partition, table: options.table, ...gone }
    : await findService(aws);
  const log: Session['log'] = (level, message) => printNotes(level === 'INFO' ? [] : [`warning: ${message}`]);
  return { aws, address, caller, log, table: openTable(aws, address.table) };
}

/** The deployed fleet file decides, and not the one on this machine. A declined order is thrown. */
export async function send<Kind extends 'started' | 'done' | 'status'>(
  { aws, address, caller }: Session,
  order: Order,
): Promise<Extract<CommandResult, { result: Kind }>> {
  const command: Command = { order, by: caller, trigger: 'manual', requestId: randomUUID() };
  const reply = await invokeNow<CommandResult>(aws, address.commandFunction, command);
  if (reply.result === 'bad-input') throw new InputError(reply.message);
  if (reply.result === 'conflict') throw new Error(reply.message);
  return reply as Extract<CommandResult, { result: Kind }>;
}
