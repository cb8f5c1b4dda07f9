import type {
  AlarmHistoryItem,
  DescribeAlarmHistoryInput,
  DescribeAlarmHistoryOutput,
  DescribeAlarmsInput,
  DescribeAlarmsOutput,
  MetricAlarm,
  SetAlarmStateInput,
  StateValue,
} from '@aws-sdk/client-cloudwatch';
import type { Context } from '../context.ts';
import { pageOf } from '../paging.ts';
import { arnOf, type Place } from '../place.ts';
import { AwsError, type AwsService, NotModelled, type Operation } from '../service.ts';
import type { World } from '../world/index.ts';
import { alarmState } from '../world/platform.ts';
import { longAgo } from './resources.ts';

const MOST_NAMES = 100;

export interface Alarms {
  set(name: string, state: StateValue, reason?: string): void;
  stateOf(name: string): StateValue | undefined;
  snapshot(): MetricAlarm[];
}

export function createCloudWatch(world: World, context: Context): { service: AwsService; alarms: Alarms } {
  const alarms = new Map<string, MetricAlarm>(
    world.MetricAlarms.map((alarm) => [
      alarm.AlarmName,
      { AlarmArn: alarmArn(world, alarm.AlarmName), StateUpdatedTimestamp: longAgo(world), ...alarm },
    ]),
  );

  const DescribeAlarms: Operation<DescribeAlarmsInput, DescribeAlarmsOutput> = {
    fields: ['AlarmNames', 'AlarmTypes', 'StateValue', 'MaxRecords', 'NextToken'],
    writes: false,
    rate: { burst: 9, perSecond: 9 },
    needs({ AlarmNames, AlarmTypes }) {
      // Composite alarms are described only to a caller whose permission is scoped to `*`.
      const named = (AlarmNames?.length ? AlarmNames : ['*']).map((name) => alarmArn(world, name));
      const resources = AlarmTypes?.includes('CompositeAlarm') ? ['*'] : named;
      return resources.map((resource) => ({ action: 'cloudwatch:DescribeAlarms', resource }));
    },
    run({ AlarmNames = [], AlarmTypes = ['MetricAlarm'], StateValue, MaxRecords, NextToken }) {
      if (AlarmNames.length > MOST_NAMES) {
        throw new AwsError('ValidationError', `AlarmNames must have at most ${MOST_NAMES} members.`);
      }
      const matching = (AlarmTypes.includes('MetricAlarm') ? [...alarms.values()] : [])
        .filter(({ AlarmName = '' }) => AlarmNames.length === 0 || AlarmNames.includes(AlarmName))
        .filter((alarm) => StateValue === undefined || alarm.StateValue === StateValue);
      const request = { token: NextToken, requested: MaxRecords, byDefault: 50, most: 100 };
      const { items, next } = pageOf(context, matching, ({ AlarmName = '' }) => AlarmName, request);
      return { MetricAlarms: items, CompositeAlarms: [], NextToken: next };
    },
  };

  /** The alarms' history, newest first. Only changes of state are modelled. */
  const history: AlarmHistoryItem[] = [];

  const DescribeAlarmHistory: Operation<DescribeAlarmHistoryInput, DescribeAlarmHistoryOutput> = {
    fields: ['AlarmName', 'AlarmTypes', 'HistoryItemType', 'StartDate', 'MaxRecords', 'NextToken'],
    writes: false,
    needs({ AlarmName = '*', AlarmTypes }) {
      const resource = AlarmTypes?.includes('CompositeAlarm') ? '*' : alarmArn(world, AlarmName);
      return [{ action: 'cloudwatch:DescribeAlarmHistory', resource }];
    },
    run({
      AlarmName,
      AlarmTypes = ['MetricAlarm'],
      HistoryItemType = 'StateUpdate',
      StartDate,
      MaxRecords,
      NextToken,
    }) {
      const matching = (AlarmTypes.includes('MetricAlarm') && HistoryItemType === 'StateUpdate' ? history : [])
        .filter((item) => AlarmName === undefined || item.AlarmName === AlarmName)
        .filter(({ Timestamp }) => Number(Timestamp) >= Number(StartDate ?? 0));
      const request = { token: NextToken, requested: MaxRecords, byDefault: 100, most: 100 };
      const { items, next } = pageOf(context, matching, (item) => `${history.length - history.indexOf(item)}`, request);
      return { AlarmHistoryItems: items, NextToken: next };
    },
  };

  function set(
    name: string,
    StateValue: StateValue,
    StateReason = `The simulated metric moved the alarm to ${StateValue}.`,
  ): void {
    const alarm = alarms.get(name);
    if (!alarm) throw new NotModelled(`The world has no alarm ${name}.`);
    if (alarm.StateValue === StateValue) return;
    const now = new Date();
    const oldState = { stateValue: alarm.StateValue, stateReason: alarm.StateReason };
    history.unshift({
      AlarmName: name,
      AlarmType: 'MetricAlarm',
      Timestamp: now,
      HistoryItemType: 'StateUpdate',
      HistorySummary: `Alarm updated from ${alarm.StateValue} to ${StateValue}`,
      HistoryData: JSON.stringify({
        version: '1.0',
        oldState,
        newState: { stateValue: StateValue, stateReason: StateReason },
      }),
    });
    alarms.set(name, {
      ...alarm,
      StateValue,
      StateReason,
      StateUpdatedTimestamp: now,
      StateTransitionedTimestamp: now,
    });
  }

  return {
    service: { DescribeAlarmHistory, DescribeAlarms },
    alarms: { set, stateOf: (name) => alarms.get(name)?.StateValue, snapshot: () => [...alarms.values()] },
  };
}

/** The SetAlarmState operation. The state stays as it is set, whereas on AWS the metric would soon move it back. */
export function setAlarmState(
  context: Context,
  alarms: Alarms,
  set: Alarms['set'],
): Operation<SetAlarmStateInput, object> {
  return {
    fields: ['AlarmName', 'StateValue', 'StateReason', 'StateReasonData'],
    writes: true,
    needs: ({ AlarmName = '' }) => [{ action: 'cloudwatch:SetAlarmState', resource: alarmArn(context, AlarmName) }],
    run({ AlarmName = '', StateValue, StateReason }) {
      const { data: state } = alarmState.safeParse(StateValue);
      if (!state) throw new AwsError('ValidationError', `StateValue must be one of ${alarmState.options.join(', ')}.`);
      if (!alarms.stateOf(AlarmName))
        throw new AwsError('ResourceNotFound', `The alarm ${AlarmName} does not exist.`, 404);
      set(AlarmName, state, StateReason);
      return {};
    },
  };
}

function alarmArn(place: Place, name: string): string {
  return arnOf(place, 'cloudwatch', `alarm:${name}`);
}
