// Reads from a fleet's history what its groups used to launch. Preflight uses that to tell user data that the fleet has
// run before from someone's new edit. It also gives an empty group a setting to go back to from a quarantined one.
import { type LaunchSetting, launchesAlike } from '../model/group.ts';
import type { GroupProgress } from '../rollout/state/rollout.ts';
import type { Table } from '../store/table.ts';
import { historyOf, readHistory, setOutToChange } from './documents/history.ts';
import { readRun } from './documents/runs.ts';

const RECORDS_SEARCHED = 20;

/** What the fleet's groups launched before its recent refreshes, and so what we may have pointed them back to. */
export async function readFormerSettings(table: Table, fleet: string): Promise<LaunchSetting[]> {
  const entries = await readHistory(table, fleet, RECORDS_SEARCHED);
  return entries.flatMap(({ restorePoint = {} }) => Object.values(restorePoint).map(({ setting }) => setting));
}

/** What the group was left launching by the last refresh or rollback that set out to change it. */
export async function readLastSetting(table: Table, fleet: string, group: string): Promise<LaunchSetting | undefined> {
  for await (const { record } of historyOf(table, fleet)) {
    if (!setOutToChange(record)) continue;
    const { launch, progress } = (await readRun(table, record.id))?.body ?? {};
    // The group's new (`forward`) and old (`back`) settings in that refresh.
    const sides = launch?.groups[group];
    if (!sides) continue;
    const ended = progress?.groups.find(({ name }) => name === group);
    const isForward = record.outcome === 'succeeded' || (ended && couldNotGoBack(ended, sides.back.setting));
    return sides[isForward ? 'forward' : 'back'].setting;
  }
  return undefined;
}

/**
 * Whether a rollback left the group on the new version, as it does if the old AMI is gone or fails too. The rollout
 * then marks the setting as `left`. It does so too if another tool chose the setting (`theirs`), which counts here only
 * if that choice, without our change (`safe`), is the old version.
 */
function couldNotGoBack({ launch, theirs }: GroupProgress, back: LaunchSetting): boolean {
  return launch.is === 'left' && (!theirs || (theirs.safe !== undefined && launchesAlike(theirs.safe, back)));
}
