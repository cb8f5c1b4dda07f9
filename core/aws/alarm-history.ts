// Reads a CloudWatch alarm's history, to catch an alarm that fired and cleared between two checks.
import { CloudWatchClient, paginateDescribeAlarmHistory } from '@aws-sdk/client-cloudwatch';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';

/** Whether an alarm has gone into ALARM after `since`, in epoch milliseconds, whatever its state is now. */
export async function hasFiredSince(aws: Aws, AlarmName: string, since: number): Promise<boolean> {
  const pages = paginateDescribeAlarmHistory(
    { client: aws.client(CloudWatchClient) },
    {
      AlarmName,
      AlarmTypes: ['MetricAlarm', 'CompositeAlarm'],
      HistoryItemType: 'StateUpdate',
      StartDate: new Date(since),
    },
  );
  const items = await collect(pages, (page) => page.AlarmHistoryItems);
  return items.some(({ HistoryData = '{}' }) => JSON.parse(HistoryData).newState?.stateValue === 'ALARM');
}
