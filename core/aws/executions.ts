// Starts, reads, stops and resumes Step Functions executions.
import {
  DescribeExecutionCommand,
  SendTaskSuccessCommand,
  SFNClient,
  StartExecutionCommand,
  StopExecutionCommand,
} from '@aws-sdk/client-sfn';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';

export interface Execution {
  status: string;
  output?: string;
  error?: string;
  cause?: string;
}

export function executionArn(stateMachineArn: string, name: string): string {
  return `${stateMachineArn.replace(':stateMachine:', ':execution:')}:${name}`;
}

/**
 * Returns the execution's ARN. Step Functions accepts each name once in 90 days, so repeating the call starts nothing.
 */
export async function startExecution(aws: Aws, stateMachineArn: string, name: string, input: unknown): Promise<string> {
  const command = new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(input) });
  await unless((error) => isNamed(error, 'ExecutionAlreadyExists'), aws.client(SFNClient).send(command));
  return executionArn(stateMachineArn, name);
}

/** Undefined if Step Functions does not know the execution, which can happen just after it was started. */
export async function readExecution(aws: Aws, arn: string): Promise<Execution | undefined> {
  const call = aws.client(SFNClient).send(new DescribeExecutionCommand({ executionArn: arn }));
  const reply = await unless((error) => isNamed(error, 'ExecutionDoesNotExist'), call);
  return reply && { status: reply.status ?? '', output: reply.output, error: reply.error, cause: reply.cause };
}

export async function stopExecution(aws: Aws, arn: string, cause: string): Promise<void> {
  await aws.client(SFNClient).send(new StopExecutionCommand({ executionArn: arn, cause }));
}

/** Resumes an execution that waits on a task token. Does nothing if the task was already answered or has timed out. */
export async function wakeTask(aws: Aws, taskToken: string): Promise<void> {
  const call = aws.client(SFNClient).send(new SendTaskSuccessCommand({ taskToken, output: '{}' }));
  await unless((error) => isNamed(error, 'TaskTimedOut', 'TaskDoesNotExist'), call);
}
