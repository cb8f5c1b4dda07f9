// Validates a StartInstanceRefresh request, and fills in AWS's defaults for the preferences that it leaves out.
import type { RefreshPreferences } from '@aws-sdk/client-auto-scaling';
import { isAlias } from '../ec2/launcher.ts';
import { checkRange, invalid } from './errors.ts';
import type { Group } from './group.ts';
import { referencesOf, type Setting } from './settings.ts';

export type Preferences = RefreshPreferences & { MinHealthyPercentage: number; InstanceWarmup: number };

const TWO_DAYS_SECONDS = 172_800;

export function preferencesOf(group: Group, given: RefreshPreferences, desired: Setting | undefined): Preferences {
  const { MinHealthyPercentage: min, MaxHealthyPercentage: max, CheckpointPercentages: checkpoints } = given;
  checkRange('minHealthyPercentage', min, 0, 100);
  checkRange('maxHealthyPercentage', max, 100, 200);
  checkRange('instanceWarmup', given.InstanceWarmup, 0, 2 ** 31);
  checkRange('checkpointDelay', given.CheckpointDelay, 0, TWO_DAYS_SECONDS);
  checkRange('bakeTime', given.BakeTime, 0, TWO_DAYS_SECONDS);
  if (max !== undefined && (min === undefined || max - min > 100))
    throw invalid('MaxHealthyPercentage needs MinHealthyPercentage, and may exceed it by at most 100.');
  if (checkpoints?.some((value, n) => value > 100 || value <= (checkpoints[n - 1] ?? 0)))
    throw invalid('CheckpointPercentages must be unique, ascending and from 1 to 100.');
  if (given.CheckpointDelay !== undefined && !checkpoints)
    throw invalid('CheckpointDelay needs CheckpointPercentages.');
  if (given.AutoRollback && (!desired || !isReversible(group)))
    throw invalid('AutoRollback needs a desired configuration, and a group on a numbered launch template version.');
  if ((desired || given.SkipMatching) && choosesAtLaunch(group, desired ?? group.setting))
    throw invalid(
      'DesiredConfiguration and SkipMatching are not supported with instance requirements or an SSM parameter as the AMI.',
    );
  if (given.SkipMatching && !desired && group.setting.LaunchConfigurationName)
    throw invalid('SkipMatching needs a desired configuration when the group uses a launch configuration.');
  checkAlarms(group, given.AlarmSpecification?.Alarms ?? []);

  const { InstanceMaintenancePolicy: policy, DefaultInstanceWarmup, HealthCheckGracePeriod } = group.attributes;
  const set = (value: number | undefined): number | undefined => (value === -1 ? undefined : value);
  return {
    SkipMatching: false,
    AutoRollback: false,
    // ScaleInProtectedInstances and StandbyInstances default to Wait, but are described only when given.
    AlarmSpecification: {},
    ...given,
    MinHealthyPercentage: min ?? set(policy?.MinHealthyPercentage) ?? 90,
    MaxHealthyPercentage: max ?? set(policy?.MaxHealthyPercentage),
    InstanceWarmup: given.InstanceWarmup ?? set(DefaultInstanceWarmup) ?? HealthCheckGracePeriod,
  };
}

/** Whether AWS could roll an instance refresh back to the group's saved launch setting. */
export function isReversible(group: Group): boolean {
  const onAlias = referencesOf(group.setting).some(({ Version = '$Default' }) => Version.startsWith('$'));
  return !onAlias && !choosesAtLaunch(group, group.setting);
}

function choosesAtLaunch({ dependencies }: Group, setting: Setting): boolean {
  return dependencies.settings.optionsOf(setting).some(({ anyType, data }) => anyType || isAlias(data.ImageId));
}

function checkAlarms({ dependencies }: Group, names: readonly string[]): void {
  checkRange('alarms', names.length, 0, 10);
  const bad = names.find((name) => dependencies.alarmState(name) !== 'OK');
  if (bad) throw invalid(`The alarm ${bad} does not exist or is not in the OK state.`);
}
