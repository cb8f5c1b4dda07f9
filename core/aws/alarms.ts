// Reads the state of CloudWatch alarms.
import { CloudWatchClient, paginateDescribeAlarms } from '@aws-sdk/client-cloudwatch';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';

export interface Alarm {
  state: string;
  reason: string;
  /** When its state last changed, in epoch milliseconds. */
  changedAt?: number;
}

/** Metric and composite alarms by name. One that does not exist is left out. */
export async function readAlarms(aws: Aws, names: readonly string[]): Promise<Map<string, Alarm>> {
  const alarms = await inBatches(names, 100, (AlarmNames) =>
    collect(
      paginateDescribeAlarms(
        { client: aws.client(CloudWatchClient) },
        { AlarmNames, AlarmTypes: ['MetricAlarm', 'CompositeAlarm'] },
      ),
      (page) => [...(page.MetricAlarms ?? []), ...(page.CompositeAlarms ?? [])],
    ),
  );
  return new Map(
    alarms.map((alarm) => [
      alarm.AlarmName ?? '',
      {
        state: alarm.StateValue ?? '',
        reason: alarm.StateReason ?? '',
        changedAt: alarm.StateUpdatedTimestamp?.getTime(),
      },
    ]),
  );
}
