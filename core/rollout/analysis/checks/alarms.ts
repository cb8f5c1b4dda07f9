// Watches the CloudWatch alarms that the fleet names in `rollout.alarms`. One that goes off rolls the refresh back, and
// one without data delays the next batch. They are ignored once the refresh has decided to go back (its "verdict").
import { ifKnown } from '../../../model/read.ts';
import { ageOf, type Context, type Rule } from '../../context.ts';
import { setRollout, warn } from '../../effects.ts';
import { type Rollout, verdictOf } from '../../state/rollout.ts';

/** An alarm counts as deleted only after it has been missing for this long. One empty reply does not show that. */
const MISSING_FOR_SECONDS = 90;

/**
 * Notes when CloudWatch first listed each of the fleet's alarms (`since`), when it last did, and when it was last OK.
 */
export const noteAlarms: Rule = ({ rollout, config, snapshot, now }) => {
  const read = ifKnown(snapshot.alarms);
  if (!read || config.alarms.length === 0 || verdictOf(rollout)) return [];
  const alarms = config.alarms.map((name) => {
    const known = rollout.alarms.find((each) => each.name === name) ?? { name, readAt: now };
    const alarm = read.get(name);
    const since = known.since ?? known.readAt;
    return alarm ? { name, since, readAt: now, okAt: alarm.state === 'OK' ? now : known.okAt } : known;
  });
  const warnings = config.alarms
    .filter((name) => read.get(name)?.state === 'INSUFFICIENT_DATA')
    .map((name) => warn('alarm-without-data', `The alarm ${name} had no data during the refresh.`));
  return [setRollout({ alarms }), ...warnings];
};

/** The name of an alarm that has gone off, or no longer exists. */
export function failedAlarm(context: Context): string | undefined {
  const read = ifKnown(context.snapshot.alarms);
  if (!read) return undefined;
  const hasFailed = ({ name, readAt }: Rollout['alarms'][number]): boolean =>
    read.has(name) ? read.get(name)?.state === 'ALARM' : ageOf(context, readAt) >= MISSING_FOR_SECONDS;
  return context.rollout.alarms.find(hasFailed)?.name;
}

/**
 * The name of an alarm that was not read, or whose data has stopped. The hosts that it watches may have stopped
 * reporting, so the rollout waits. It waits for data only until `readyTimeout`, since an alarm that counts errors has
 * none when all is well.
 */
export function alarmWithoutData(context: Context): string | undefined {
  const { rollout, config, snapshot } = context;
  if (verdictOf(rollout)) return undefined;
  return config.alarms.find((name) => {
    const state = ifKnown(snapshot.alarms)?.get(name)?.state;
    const okAt = rollout.alarms.find((each) => each.name === name)?.okAt;
    return state === undefined || (state !== 'OK' && okAt !== undefined && ageOf(context, okAt) < config.readyTimeout);
  });
}
