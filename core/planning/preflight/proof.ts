// Checks two of the things that show whether a change works: that the group has room for the trial, and that the
// fleet's alarms exist and are not firing already.
import { readAlarms } from '../../aws/alarms.ts';
import type { Aws } from '../../aws/connection.ts';
import type { Fleet } from '../../model/fleet.ts';
import { type Group, healthyBounds, surgeSize } from '../../model/group.ts';
import { type Finding, problem, warning } from './findings.ts';

/** The trial runs on the first batch's extra hosts (the surge), so this warns if there are none, or too few. */
export function checkTrial({ cluster, rollout }: Fleet, group: Group): Finding[] {
  const { trial } = rollout;
  if (!cluster || trial.hosts === 0 || group.desired === 0) return [];
  const { minHealthyPercentage: min, maxHealthyPercentage: max } = healthyBounds(group.desired, rollout);
  const surge = surgeSize(group.desired, min, max);
  const hasBatchSize = rollout.batchSize !== undefined;
  if (surge === 0) {
    const message = `At ${min}% to ${max}% healthy, group ${group.name} loses old hosts as the new ones launch, so there is no trial.`;
    return [
      warning(
        'no-trial',
        `${message} Raise ${hasBatchSize ? 'minHealthyPercentage' : 'maxHealthyPercentage'} to get one.`,
      ),
    ];
  }
  if ((trial.hosts === '100%' ? group.desired : Math.min(trial.hosts, group.desired)) <= surge) return [];
  const message = `trial.hosts is ${trial.hosts}, but the first batch adds only ${surge} to group ${group.name}, so the trial is limited to that.`;
  return [
    warning(
      'trial-capped',
      `${message} Raise ${hasBatchSize ? 'batchSize' : 'maxHealthyPercentage'} for a larger one.`,
    ),
  ];
}

export async function checkAlarms(aws: Aws, { rollout }: Fleet): Promise<Finding[]> {
  const alarms = await readAlarms(aws, rollout.alarms);
  return rollout.alarms.flatMap((name) => {
    const alarm = alarms.get(name);
    if (!alarm)
      return problem('group-not-ready', `${aws.region} has no alarm ${name}. Create it, or correct rollout.alarms.`);
    if (alarm.state === 'ALARM')
      return problem(
        'group-not-ready',
        `Alarm ${name} is in ALARM already${alarm.reason && ` (${alarm.reason})`}, and would roll the refresh back at once. Start again when it has cleared.`,
      );
    return alarm.state === 'OK'
      ? []
      : warning('alarm-no-data', `Alarm ${name} is in ${alarm.state}, so it may not notice a bad AMI.`);
  });
}
