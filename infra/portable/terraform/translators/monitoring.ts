import { json, type ResourceTranslator, tags } from '../translator.ts';

export const MONITORING_TRANSLATORS: Record<string, ResourceTranslator> = {
  'AWS::CloudWatch::Alarm': {
    type: 'aws_cloudwatch_metric_alarm',
    file: 'monitoring',
    attributes: { Ref: 'alarm_name', Arn: 'arn' },
    translate: ({ Properties: alarm }) => [
      {
        body: {
          alarm_name: alarm.AlarmName,
          alarm_description: alarm.AlarmDescription,
          namespace: alarm.Namespace,
          metric_name: alarm.MetricName,
          statistic: alarm.Statistic,
          period: alarm.Period,
          comparison_operator: alarm.ComparisonOperator,
          threshold: alarm.Threshold,
          evaluation_periods: alarm.EvaluationPeriods,
          treat_missing_data: alarm.TreatMissingData,
          alarm_actions: alarm.AlarmActions,
          tags,
        },
      },
    ],
  },

  'AWS::CloudWatch::Dashboard': {
    type: 'aws_cloudwatch_dashboard',
    file: 'monitoring',
    attributes: {},
    translate: ({ Properties: dashboard }) => [
      { body: { dashboard_name: dashboard.DashboardName, dashboard_body: json(dashboard.DashboardBody) } },
    ],
  },
};
