import {
  Alarm,
  type AlarmProps,
  AlarmStatusWidget,
  Dashboard,
  GraphWidget,
  type IMetric,
  LogQueryWidget,
  MathExpression,
  Metric,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { Duration, Stack } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { FUNCTIONS } from '../functions/catalog.ts';
import type { Functions } from './functions.ts';
import { logGroupName, SERVICE_NAME } from './names.ts';
import { DISPATCH_INTERVAL } from './rules.ts';

const NAMESPACE = 'FleetRefresh';
const HOUR = Duration.hours(1);
const OVERDUE_FOR_HOURS = 24;
/** A refusal is announced at once. The alarm waits three days, which leaves a weekend to fix it. */
const REFUSED_FOR_HOURS = 72;

export interface Alarms {
  readonly failedRefresh: Alarm;
  readonly silentLock: Alarm;
  readonly overdueImage: Alarm;
  readonly refusedFleet: Alarm;
}

export function createAlarms(scope: Construct, topicArn: string | undefined): Alarms {
  const create = (
    name: string,
    metricName: string,
    props: Omit<AlarmProps, 'metric' | 'threshold'>,
    period = DISPATCH_INTERVAL,
  ): Alarm => {
    const metric = new Metric({ namespace: NAMESPACE, metricName, statistic: 'Maximum', period });
    const alarm = new Alarm(scope, name, { alarmName: `${SERVICE_NAME}-${name}`, metric, threshold: 1, ...props });
    if (topicArn) alarm.addAlarmAction({ bind: () => ({ alarmActionArn: topicArn }) });
    return alarm;
  };
  return {
    failedRefresh: create('failed-refresh', 'FailedRefreshes', {
      alarmDescription: 'A refresh rolled back or failed. "fleet-refresh history" says why, and what to do.',
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
    }),
    // The dispatcher reports this metric on every scheduled run, so missing data means that the service itself is down.
    silentLock: create('silent-lock', 'SilentLocks', {
      alarmDescription:
        'A refresh has stopped reporting, or the service is not running. ' +
        'Its hook may be blocking every launch in the group: see "fleet-refresh status" and "fleet-refresh cleanup".',
      evaluationPeriods: 3,
      treatMissingData: TreatMissingData.BREACHING,
    }),
    // A fleet is often overdue when the service is first deployed, so its first refresh gets a day.
    // Missing data counts as fine here, or CloudWatch would fire on the first few hours alone.
    overdueImage: create(
      'overdue-ami',
      'OverdueFleets',
      {
        alarmDescription:
          'For a day, a fleet has run an AMI older than its maxAge. "fleet-refresh status" says what blocks it.',
        evaluationPeriods: OVERDUE_FOR_HOURS,
        treatMissingData: TreatMissingData.NOT_BREACHING,
      },
      HOUR,
    ),
    refusedFleet: create(
      'refused-fleet',
      'RefusedFleets',
      {
        alarmDescription: 'For three days, a fleet has been refused its next AMI. "fleet-refresh status" says why.',
        evaluationPeriods: REFUSED_FOR_HOURS,
        treatMissingData: TreatMissingData.NOT_BREACHING,
      },
      HOUR,
    ),
  };
}

export function createDashboard(scope: Construct, alarms: Alarms, functions: Functions): void {
  const graph = (title: string, left: IMetric[]): GraphWidget => new GraphWidget({ title, left, width: 12 });
  const errors = FUNCTIONS.map((name) => functions[name].metricErrors({ label: name }));
  new Dashboard(scope, 'Dashboard', {
    // Dashboard names are global to the account, so the name includes the region.
    dashboardName: `${SERVICE_NAME}-${Stack.of(scope).region}`,
    defaultInterval: Duration.days(14),
    widgets: [
      [new AlarmStatusWidget({ title: 'Alarms', alarms: Object.values(alarms), width: 24 })],
      [
        graph('Refreshes by outcome', [search('Refreshes', 'Fleet,Outcome', 'Sum')]),
        graph('Minutes a refresh took', [search('Duration', 'Fleet', 'Maximum', 60)]),
      ],
      [
        graph('Days since the oldest running AMI was made', [search('ImageAge', 'Fleet', 'Maximum', 86_400)]),
        graph('Function errors', errors),
      ],
      [
        new LogQueryWidget({
          title: 'Warnings and errors',
          width: 24,
          logGroupNames: FUNCTIONS.map(logGroupName),
          queryLines: [
            'fields @timestamp, functionName, fleet, message',
            'filter level in ["WARN", "ERROR"]',
            'sort @timestamp desc',
            'limit 50',
          ],
        }),
      ],
    ],
  });
}

/** A search finds every fleet's series, so the dashboard does not grow with the fleet file. */
function search(metric: string, dimensions: string, statistic: string, divisor?: number): IMetric {
  const series = `SEARCH('{${NAMESPACE},${dimensions}} MetricName="${metric}"', '${statistic}', ${HOUR.toSeconds()})`;
  return new MathExpression({ expression: divisor ? `${series} / ${divisor}` : series, label: '', period: HOUR });
}
