// Runs scripts on instances with Systems Manager Run Command, and reads their results.
import {
  type CommandInvocation,
  GetCommandInvocationCommand,
  paginateDescribeInstanceInformation,
  paginateListCommandInvocations,
  SendCommandCommand,
  SSMClient,
} from '@aws-sdk/client-ssm';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';

export const INSTANCES_PER_COMMAND = 50;

/** PowerShell exits with 0 unless the script says otherwise. This line makes it fail when its last command failed. */
const POWERSHELL_ENDING = 'if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }';
/**
 * The bounds of `executionTimeout`. AWS's documents reject a longer one, and the agent treats a shorter one as an hour.
 */
const EXECUTION_TIMEOUT_SECONDS = { min: 5, max: 172_800 };

const MAX_INVOCATIONS_SEARCHED = 200;
/**
 * ListCommandInvocations cuts output at 2,500 characters, including its note that it did. Shorter output is complete.
 */
const COMPLETE_OUTPUT_BYTES = 2400;
const RUNNING_STATUSES = ['Pending', 'InProgress', 'Delayed', 'Cancelling'];
/**
 * Signs that a reboot interrupted a script: a shutdown ends it with SIGTERM (143), and a restarted agent that finds no
 * result reports -1 or the message below.
 */
const INTERRUPTED_EXIT_CODES = [-1, 143];
const INTERRUPTED_MESSAGE = /document process failed unexpectedly/;

export interface Script {
  text: string;
  powerShell: boolean;
  /** In seconds. */
  timeout: number;
  comment: string;
  /**
   * SendCommand takes no idempotency token, so this one is appended to the comment, where `findCommand` looks for it.
   */
  token: string;
}

/**
 * A command's result on one instance. `cut-off` means that the script gave no result: the command was not delivered, or
 * the host rebooted while it ran.
 */
export interface Invocation {
  outcome: 'running' | 'passed' | 'failed' | 'cut-off';
  details: string;
  /** The beginning of the output. If `isOutputCut` is true, `readCommandOutput` may return more. */
  output: string;
  isOutputCut: boolean;
}

/** Those of the instances whose SSM agent is online. */
export async function readManaged(aws: Aws, instanceIds: readonly string[]): Promise<Set<string>> {
  const config = { client: aws.client(SSMClient), pageSize: 50 };
  const known = await inBatches(instanceIds, 50, (Values) =>
    collect(
      paginateDescribeInstanceInformation(config, { Filters: [{ Key: 'InstanceIds', Values }] }),
      (page) => page.InstanceInformationList,
    ),
  );
  return new Set(
    known.flatMap(({ InstanceId, PingStatus }) => (InstanceId && PingStatus === 'Online' ? [InstanceId] : [])),
  );
}

/** The command's ID, or undefined if SSM cannot reach one of the instances. */
export async function sendCommand(aws: Aws, InstanceIds: string[], script: Script): Promise<string | undefined> {
  const seconds = Math.min(EXECUTION_TIMEOUT_SECONDS.max, Math.max(EXECUTION_TIMEOUT_SECONDS.min, script.timeout));
  const commands = script.powerShell ? [script.text, POWERSHELL_ENDING] : [script.text];
  const command = new SendCommandCommand({
    InstanceIds,
    DocumentName: script.powerShell ? 'AWS-RunPowerShellScript' : 'AWS-RunShellScript',
    Parameters: { commands, executionTimeout: [String(seconds)] },
    TimeoutSeconds: Math.max(30, seconds),
    // A comment holds 100 characters, and the token must stay whole.
    Comment: `${script.comment.slice(0, 99 - script.token.length)} ${script.token}`,
    // By default the first instance that fails stops the command for the rest.
    MaxErrors: '100%',
  });
  const reply = await unless((error) => isNamed(error, 'InvalidInstanceId'), aws.client(SSMClient).send(command));
  return reply?.Command?.CommandId;
}

/** The ID of the command that was sent with this token. */
export async function findCommand(aws: Aws, InstanceId: string, token: string): Promise<string | undefined> {
  const config = { client: aws.client(SSMClient), pageSize: 50 };
  let left = MAX_INVOCATIONS_SEARCHED;
  for await (const { CommandInvocations = [] } of paginateListCommandInvocations(config, { InstanceId })) {
    const found = CommandInvocations.find(({ Comment }) => Comment?.endsWith(token));
    left -= CommandInvocations.length;
    if (found || left <= 0) return found?.CommandId;
  }
  return undefined;
}

/** A command's results, by instance ID. The map can be empty just after the command was sent. */
export async function readInvocations(aws: Aws, CommandId: string): Promise<Map<string, Invocation>> {
  const config = { client: aws.client(SSMClient), pageSize: 50 };
  const invocations = await unless(
    (error) => isNamed(error, 'InvalidCommandId'),
    collect(paginateListCommandInvocations(config, { CommandId, Details: true }), (page) => page.CommandInvocations),
  );
  return new Map(invocations?.map((each) => [each.InstanceId ?? '', invocationOf(each)]));
}

function invocationOf(listed: CommandInvocation): Invocation {
  const output = listed.CommandPlugins?.[0]?.Output ?? '';
  const isOutputCut = output === '' || Buffer.byteLength(output) > COMPLETE_OUTPUT_BYTES;
  return { outcome: outcomeOf(listed), details: listed.StatusDetails ?? '', output, isOutputCut };
}

function outcomeOf({ Status, StatusDetails = '', CommandPlugins }: CommandInvocation): Invocation['outcome'] {
  if (Status === 'Success') return 'passed';
  if (!Status || RUNNING_STATUSES.includes(Status)) return 'running';
  if (/^Execution ?Timed ?Out$/.test(StatusDetails)) return 'failed';
  const { ResponseCode = -1, Output = '' } = CommandPlugins?.[0] ?? {};
  return Status !== 'Failed' || INTERRUPTED_EXIT_CODES.includes(ResponseCode) || INTERRUPTED_MESSAGE.test(Output)
    ? 'cut-off'
    : 'failed';
}

/**
 * A script's standard output and error. Empty if SSM has none: this call can lag behind the listing, and the instance
 * may be gone.
 */
export async function readCommandOutput(aws: Aws, CommandId: string, InstanceId: string): Promise<string> {
  const call = aws.client(SSMClient).send(new GetCommandInvocationCommand({ CommandId, InstanceId }));
  const reply = await unless((error) => isNamed(error, 'InvocationDoesNotExist', 'InvalidInstanceId'), call);
  return [reply?.StandardOutputContent, reply?.StandardErrorContent].filter(Boolean).join('\n');
}
