import type * as sdk from '@aws-sdk/client-ssm';
import type { Machine, Machines } from '../ec2/machines.ts';
import type { Environment } from '../environment.ts';
import { pageOf } from '../paging.ts';
import { arnOf, publicArnOf } from '../place.ts';
import { AwsError, type AwsService, NotModelled, type Operation } from '../service.ts';
import { resourceTagKeys } from '../tags.ts';
import { type Command, Invocation } from './invocations.ts';

const PLUGINS: Record<string, string> = {
  'AWS-RunShellScript': 'aws:runShellScript',
  'AWS-RunPowerShellScript': 'aws:runPowerShellScript',
};
const PLATFORM_NAMES = { linux: 'Amazon Linux', windows: 'Microsoft Windows Server', bottlerocket: 'Bottlerocket' };

const MIN_TIMEOUT_SECONDS = 5;
const COUNT_OR_PERCENTAGE = /^([1-9]\d*|[1-9]\d?%|100%)$/;

/** SSM is slow to notice a missing agent, so a host that is rebooting stays online and accepts commands. */
function isOnline(machine: Machine | undefined): machine is Machine {
  return machine?.state === 'running' && machine.managed && (machine.rebootedAt ?? machine.onlineAt) <= Date.now();
}

function check(holds: boolean, message: string): void {
  if (!holds) throw new AwsError('ValidationException', message);
}

export function runCommandService(environment: Environment, machines: Machines): AwsService {
  const commands = new Map<string, Invocation[]>();
  const byInstance = new Map<string, Invocation[]>();
  machines.on('rebooting', ({ id }) => {
    for (const invocation of byInstance.get(id) ?? []) invocation.cutOff();
  });
  const visible = (commandId: string | undefined, instanceId: string | undefined): Invocation[] =>
    (commandId ? (commands.get(commandId) ?? []) : [...commands.values()].flat().reverse()).filter(
      ({ command, machine }) => environment.isVisible(command.sentAt) && (!instanceId || machine.id === instanceId),
    );

  return {
    DescribeInstanceInformation: {
      fields: ['Filters', 'MaxResults', 'NextToken'],
      writes: false,
      run({ Filters: [filter, ...others] = [], MaxResults, NextToken }) {
        if (others.length > 0 || (filter && filter.Key !== 'InstanceIds'))
          throw new NotModelled('DescribeInstanceInformation is modelled with one InstanceIds filter only.');
        const ids = filter?.Values;
        check(!ids || (ids.length >= 1 && ids.length <= 100), 'A filter takes from 1 to 100 values.');
        check((MaxResults ?? 5) >= 5, 'MaxResults must be at least 5.');
        const online = (ids?.map((id) => machines.get(id)) ?? machines.all()).filter(isOnline);
        const request = { token: NextToken, requested: MaxResults, byDefault: 10, most: 50 };
        const page = pageOf(environment.context, online, (machine) => machine.id, request);
        return { InstanceInformationList: page.items.map(informationOf), NextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeInstanceInformationRequest, sdk.DescribeInstanceInformationResult>,

    SendCommand: {
      fields: ['InstanceIds', 'DocumentName', 'Parameters', 'Comment', 'TimeoutSeconds', 'MaxConcurrency', 'MaxErrors'],
      writes: true,
      needs: ({ InstanceIds = [], DocumentName }) => [
        { action: 'ssm:SendCommand', resource: publicArnOf(environment.world, 'ssm', `document/${DocumentName}`) },
        ...InstanceIds.map((id) => ({
          action: 'ssm:SendCommand',
          resource: arnOf(environment.world, 'ec2', `instance/${id}`),
          context: resourceTagKeys('ssm:resourceTag', machines.get(id)?.tags),
        })),
      ],
      run(input) {
        const { InstanceIds = [] } = input;
        const command = commandOf(input, environment.uuid());
        const targets = InstanceIds.map((id) => machines.get(id));
        if (!targets.every(isOnline))
          throw new AwsError('InvalidInstanceId', 'Instances not in a valid state for account');
        if (command.document === 'AWS-RunShellScript' && targets.some(({ os }) => os === 'windows'))
          throw new AwsError('UnsupportedPlatformType', 'The document does not support the Windows platform type.');
        const invocations = targets.map((machine) => new Invocation(environment, command, machine));
        commands.set(command.id, invocations);
        for (const each of invocations)
          byInstance.set(each.machine.id, [...(byInstance.get(each.machine.id) ?? []), each]);
        const times = { RequestedDateTime: new Date(command.sentAt), ExpiresAfter: new Date(command.expiresAt) };
        return {
          Command: { CommandId: command.id, DocumentName: command.document, InstanceIds, Status: 'Pending', ...times },
        };
      },
    } satisfies Operation<sdk.SendCommandRequest, sdk.SendCommandResult>,

    ListCommandInvocations: {
      fields: ['CommandId', 'InstanceId', 'Details', 'MaxResults', 'NextToken'],
      writes: false,
      run({ CommandId, InstanceId, Details, MaxResults, NextToken }) {
        const request = { token: NextToken, requested: MaxResults, byDefault: 50, most: 50 };
        const keyOf = ({ command, machine }: Invocation): string => `${command.id} ${machine.id}`;
        const page = pageOf(environment.context, visible(CommandId, InstanceId), keyOf, request);
        const CommandInvocations = page.items.map((invocation) => ({
          ...summaryOf(invocation),
          RequestedDateTime: new Date(invocation.command.sentAt),
          CommandPlugins: Details ? [pluginOf(invocation)] : [],
        }));
        return { CommandInvocations, NextToken: page.next };
      },
    } satisfies Operation<sdk.ListCommandInvocationsRequest, sdk.ListCommandInvocationsResult>,

    GetCommandInvocation: {
      fields: ['CommandId', 'InstanceId'],
      writes: false,
      run({ CommandId, InstanceId }) {
        const [invocation] = visible(CommandId, InstanceId);
        if (!invocation)
          throw new AwsError('InvocationDoesNotExist', 'The command has no invocation on that instance.');
        return {
          ...summaryOf(invocation),
          ResponseCode: invocation.result.exitCode,
          StandardOutputContent: invocation.result.stdout.slice(0, 24_000),
          StandardErrorContent: invocation.result.stderr.slice(0, 8000),
        };
      },
    } satisfies Operation<sdk.GetCommandInvocationRequest, sdk.GetCommandInvocationResult>,
  };
}

function commandOf(input: sdk.SendCommandRequest, id: string): Command {
  const { InstanceIds = [], DocumentName: document = '', Comment: comment = '', TimeoutSeconds = 3600 } = input;
  const { MaxConcurrency = '50', MaxErrors = '0' } = input;
  const { commands, executionTimeout = ['3600'], workingDirectory, ...unknown } = input.Parameters ?? {};
  const timeoutSeconds = Number(executionTimeout[0]);
  if (!PLUGINS[document]) throw new NotModelled(`The document ${document} is not modelled.`);
  check(InstanceIds.length >= 1 && InstanceIds.length <= 50, 'InstanceIds must hold from 1 to 50 IDs.');
  check(comment.length <= 100, 'Comment must have at most 100 characters.');
  check(TimeoutSeconds >= 30 && TimeoutSeconds <= 2_592_000, 'TimeoutSeconds must be from 30 to 2592000.');
  check(COUNT_OR_PERCENTAGE.test(MaxConcurrency), 'MaxConcurrency must be a count or a percentage above zero.');
  check(/^0%?$/.test(MaxErrors) || COUNT_OR_PERCENTAGE.test(MaxErrors), 'MaxErrors must be a count or a percentage.');
  if (Object.keys(unknown).length > 0)
    throw new AwsError('InvalidParameters', `The document has no parameter ${Object.keys(unknown)}.`);
  if (!commands || !Number.isInteger(timeoutSeconds) || timeoutSeconds < 1 || timeoutSeconds > 172_800)
    throw new AwsError('InvalidParameters', 'The document needs commands, and an executionTimeout of 1 to 172800.');
  return {
    id,
    document,
    comment,
    script: commands.join('\n'),
    // The document accepts a shorter timeout than the agent does. The agent then uses its default of an hour.
    timeoutSeconds: timeoutSeconds < MIN_TIMEOUT_SECONDS ? 3600 : timeoutSeconds,
    sentAt: Date.now(),
    expiresAt: Date.now() + (TimeoutSeconds + timeoutSeconds) * 1000,
  };
}

function informationOf({ id, os }: Machine): sdk.InstanceInformation {
  return {
    InstanceId: id,
    PingStatus: 'Online',
    PlatformType: os === 'windows' ? 'Windows' : 'Linux',
    PlatformName: PLATFORM_NAMES[os],
    ResourceType: 'EC2Instance',
  };
}

function summaryOf({ command, machine, status, details }: Invocation): sdk.CommandInvocation {
  return {
    CommandId: command.id,
    InstanceId: machine.id,
    Comment: command.comment,
    DocumentName: command.document,
    Status: status,
    StatusDetails: details,
  };
}

/** A plugin's output is both streams, cut to their first 2,500 characters. */
function pluginOf({ command, status, details, result: { exitCode, stdout, stderr } }: Invocation): sdk.CommandPlugin {
  return {
    Name: PLUGINS[command.document],
    Status: status,
    StatusDetails: details,
    ResponseCode: exitCode,
    Output: (stderr ? `${stdout}\n----------ERROR-------\n${stderr}` : stdout).slice(0, 2500),
  };
}
