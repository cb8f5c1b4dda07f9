// Reads what shows whether an instance came up, and why not: scaling activities, status checks and console output.
import { AutoScalingClient, paginateDescribeScalingActivities } from '@aws-sdk/client-auto-scaling';
import {
  DescribeInstancesCommand,
  EC2Client,
  GetConsoleOutputCommand,
  paginateDescribeInstanceStatus,
} from '@aws-sdk/client-ec2';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { classifyLaunchFailure, isNamed, type LaunchFailure, skippingInvalidInstances, unless } from './errors.ts';

export interface FailedLaunch extends LaunchFailure {
  startedAt: number;
  /** The activity's description and status message, which name the instance if there was one. */
  text: string;
}

const ACTIVITIES_READ = 100;
const ENDED_STATUSES = ['Successful', 'Failed', 'Cancelled'];

/** Launches that failed since the given time and since the last one that worked, newest first. */
export async function readFailedLaunches(
  aws: Aws,
  AutoScalingGroupName: string,
  since: number,
): Promise<FailedLaunch[]> {
  const failed: FailedLaunch[] = [];
  let read = 0;
  const config = { client: aws.client(AutoScalingClient), pageSize: ACTIVITIES_READ };
  for await (const page of paginateDescribeScalingActivities(config, { AutoScalingGroupName })) {
    for (const { StartTime, StatusCode, StatusMessage, Description = '' } of page.Activities ?? []) {
      // Activities in progress are listed first, however old they are.
      if (!ENDED_STATUSES.includes(StatusCode ?? '')) continue;
      const startedAt = StartTime?.getTime() ?? 0;
      const isLaunch = Description.startsWith('Launching');
      if (startedAt < since || (isLaunch && StatusCode === 'Successful') || ++read > ACTIVITIES_READ) return failed;
      if (isLaunch) {
        const text =
          StatusMessage && !Description.includes(StatusMessage) ? `${Description}: ${StatusMessage}` : Description;
        failed.push({ startedAt, text, ...classifyLaunchFailure(text) });
      }
    }
  }
  return failed;
}

/** Why Auto Scaling terminated an instance. */
export type TerminationCause = 'refresh' | 'load-balancer' | 'status-check' | 'other';

/**
 * Patterns in a scaling activity's cause. A host that was stopped, or marked unhealthy by a person, matches none and is
 * `other`.
 */
const CAUSE_PATTERNS: [TerminationCause, RegExp][] = [
  ['load-balancer', /ELB system health check failure/i],
  ['status-check', /EC2 instance status checks? failure/i],
  ['refresh', /instance refresh/i],
];

/**
 * The termination cause of each instance, by ID. One whose termination is not among the latest activities is left out.
 */
export async function readTerminationCauses(
  aws: Aws,
  AutoScalingGroupName: string,
  instanceIds: readonly string[],
): Promise<Map<string, TerminationCause>> {
  const wanted = new Set(instanceIds);
  const causes = new Map<string, TerminationCause>();
  // Each replaced instance adds two activities, a launch and a termination, so the search goes back that much further.
  let left = ACTIVITIES_READ + 2 * wanted.size;
  const config = { client: aws.client(AutoScalingClient), pageSize: ACTIVITIES_READ };
  for await (const { Activities = [] } of paginateDescribeScalingActivities(config, { AutoScalingGroupName })) {
    for (const { Description = '', Cause = '' } of Activities) {
      const id = /^Terminating .*?\b(i-\w+)/.exec(Description)?.[1] ?? '';
      if (wanted.delete(id)) causes.set(id, CAUSE_PATTERNS.find(([, words]) => words.test(Cause))?.[0] ?? 'other');
    }
    left -= Activities.length;
    if (wanted.size === 0 || left <= 0) break;
  }
  return causes;
}

/** Those of the instances whose system and instance status checks both pass. */
export async function readPassingStatusChecks(aws: Aws, instanceIds: readonly string[]): Promise<Set<string>> {
  const config = { client: aws.client(EC2Client) };
  // Auto Scaling can list a new instance before EC2 does, and one unknown ID fails the whole call.
  const statuses = await inBatches(instanceIds, 100, (batch) =>
    skippingInvalidInstances('InvalidInstanceID.NotFound', batch, (InstanceIds) =>
      collect(paginateDescribeInstanceStatus(config, { InstanceIds }), (page) => page.InstanceStatuses),
    ),
  );
  const passing = statuses.filter(
    (status) => status.InstanceStatus?.Status === 'ok' && status.SystemStatus?.Status === 'ok',
  );
  return new Set(passing.map((status) => status.InstanceId ?? ''));
}

export async function readConsole(aws: Aws, InstanceId: string): Promise<string> {
  const read = (Latest?: boolean): Promise<{ Output?: string }> =>
    aws.client(EC2Client).send(new GetConsoleOutputCommand({ InstanceId, Latest }));
  // Only Nitro instances give the latest output; the others give what was buffered at boot.
  const reply = (await unless((error) => isNamed(error, 'UnsupportedOperation'), read(true))) ?? (await read());
  return Buffer.from(reply.Output ?? '', 'base64').toString();
}

/** Who ended an instance. A `request` came from a person, a tool or Auto Scaling; EC2 does not say which. */
export interface Interruption {
  by: 'ec2' | 'request';
  message: string;
}

/**
 * Why an instance was ended, if the reason says nothing about its AMI: a Spot interruption, a hardware fault or a
 * request.
 */
export async function readInterruption(aws: Aws, instanceId: string): Promise<Interruption | undefined> {
  const command = new DescribeInstancesCommand({ Filters: [{ Name: 'instance-id', Values: [instanceId] }] });
  const { StateReason } = (await aws.client(EC2Client).send(command)).Reservations?.[0]?.Instances?.[0] ?? {};
  const { Code = '', Message: message = Code } = StateReason ?? {};
  if (Code.startsWith('Server.')) return { by: 'ec2', message };
  return Code.startsWith('Client.UserInitiated') ? { by: 'request', message } : undefined;
}
