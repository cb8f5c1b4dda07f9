// When another tool changes a group's launch setting during a rollout, this finds a setting that keeps that tool's
// change and leaves out our unproven one. It runs before each poll. The rollout stores the other tool's setting as
// `theirs`, this adds `theirs.safe`, and the poll then points the group at that.
import { isOnAlias } from '../launch/setting.ts';
import { settingWithoutOurChange } from '../launch/take-out.ts';
import { messageOf } from '../model/errors.ts';
import type { LaunchSetting } from '../model/group.ts';
import type { OwnedRun } from './owned-run.ts';
import type { ServiceConnection } from './service.ts';

/**
 * A failure is stored and does not stop the poll, which still has lifecycle hooks to answer. The rollout sets the
 * deadline.
 */
export async function findSafeSettings({ aws, log }: ServiceConnection, owned: OwnedRun): Promise<void> {
  const { id, fleet, request, launch, progress } = owned.run;
  if (!progress?.groups.some(({ theirs }) => theirs && !theirs.safe)) return;

  async function safeSetting(group: string, theirs: LaunchSetting): Promise<LaunchSetting> {
    // The group's new (`forward`) and old (`back`) launch settings.
    const directions = launch?.groups[group];
    if (!directions) return theirs;
    // With `follow`, the other tool makes all the versions, and a rollback goes to a version that has been proven
    // before. So their setting is safe, unless it is $Latest or $Default.
    if (fleet.follow || request.rollback) return isOnAlias(theirs) ? directions.back.setting : theirs;
    return settingWithoutOurChange(aws, id, theirs, directions);
  }

  const groups = [];
  for (const group of progress.groups) {
    const { name, theirs } = group;
    if (!theirs || theirs.safe) {
      groups.push(group);
      continue;
    }
    try {
      groups.push({ ...group, theirs: { ...theirs, safe: await safeSetting(name, theirs.setting) } });
    } catch (error) {
      log('WARN', `Could not take this refresh's change out of what ${name} launches`, {
        runId: id,
        why: messageOf(error),
      });
      groups.push({ ...group, theirs: { ...theirs, failure: messageOf(error) } });
    }
  }
  await owned.save({ progress: { ...progress, groups } });
}
