// Reads that tell whether, and why not, an instance came up.
import { AutoScalingClient, paginateDescribeScalingActivities } from '@aws-sdk/client-auto-scaling';
import { EC2Client, GetConsoleOutputCommand, paginateDescribeInstanceStatus } from '@aws-sdk/client-ec2';
import { DescribeServicesCommand, ECSClient } from '@aws-sdk/client-ecs';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed, unless, withoutRefused } from './errors.ts';

export interface FailedLaunch {
  startedAt: number;
  /** The activity's description and status message, which name the instance if there was one. */
  text: string;
}

const ACTIVITIES_READ = 100;
const ENDED = ['Successful', 'Failed', 'Cancelled'];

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
      if (!ENDED.includes(StatusCode ?? '')) continue;
      const startedAt = StartTime?.getTime() ?? 0;
      const isLaunch = Description.startsWith('Launching');
      if (startedAt < since || (isLaunch && StatusCode === 'Successful') || ++read > ACTIVITIES_READ) return failed;
      if (isLaunch) {
        const text =
          StatusMessage && !Description.includes(StatusMessage) ? `${Description}: ${StatusMessage}` : Description;
        failed.push({ startedAt, text });
      }
    }
  }
  return failed;
}

/** Those of the instances whose system and instance status checks both pass. */
export async function readPassingStatusChecks(aws: Aws, instanceIds: readonly string[]): Promise<Set<string>> {
  const config = { client: aws.client(EC2Client) };
  // EC2 can be slower than Auto Scaling to know of a new instance.
  const statuses = await inBatches(instanceIds, 100, (batch) =>
    withoutRefused('InvalidInstanceID.NotFound', batch, (InstanceIds) =>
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

/** The newest event of each service. */
export async function readServiceEvents(aws: Aws, cluster: string, names: readonly string[]): Promise<string[]> {
  return inBatches(names, 10, async (services) => {
    const reply = await aws.client(ECSClient).send(new DescribeServicesCommand({ cluster, services }));
    return reply.services?.flatMap((service) => service.events?.[0]?.message ?? []);
  });
}
