// Reads a CloudWatch alarm's history, to catch an alarm that fired and cleared between two checks.
import { CloudWatchClient, paginateDescribeAlarmHistory } from '@aws-sdk/client-cloudwatch';
import type { Alarm } from './alarms.ts';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';

/** The alarm as it was on going into ALARM, if it has done so after `since`, in epoch milliseconds. */
export async function findFiringSince(aws: Aws, AlarmName: string, since: number): Promise<Alarm | undefined> {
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
  return items
    .map(({ HistoryData = '{}' }): Alarm => {
      const { newState }: { newState?: { stateValue?: string; stateReason?: string } } = JSON.parse(HistoryData);
      return { state: newState?.stateValue ?? '', reason: newState?.stateReason ?? '' };
    })
    .find(({ state }) => state === 'ALARM');
}
