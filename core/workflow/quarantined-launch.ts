// Words the alerts about a group that another tool has set to launch a quarantined change, outside any refresh. One
// says that the group has been pointed back at its earlier version, and the other why it could not be.
import { type LaunchSetting, sourcesOf } from '../model/group.ts';
import type { Alert } from '../model/notice.ts';
import type { Destination } from '../model/plan.ts';
import type { Restriction } from './ledger/standing.ts';

export interface QuarantinedLaunch {
  fleet: string;
  group: string;
  setting: LaunchSetting;
  imageId?: string;
  /** The quarantine that covers what the group launches. */
  restriction: Restriction;
}

function describeLaunch({ group, setting, restriction }: QuarantinedLaunch): string {
  return `Group ${group} was set to launch ${sourcesOf(setting).join(', ')} with no gate, and ${restriction.message}.`;
}

const ADVICE = 'Correct the code that did this, or its next apply does so again. CloudTrail shows who it was.';

export function pointedBackAlert(runId: string, launch: QuarantinedLaunch, { setting, imageId }: Destination): Alert {
  const done = `It has been pointed back at ${sourcesOf(setting).join(', ')} (${imageId}), which it launched before.`;
  const check = `To find hosts that it launched meanwhile: fleet-refresh status ${launch.fleet}`;
  return alertOf(launch, `${runId} ${launch.group}`, [describeLaunch(launch), done, ADVICE, check]);
}

/** The group could not be pointed back. The key makes this one alert for each version that the group is left on. */
export function notPointedBackAlert(launch: QuarantinedLaunch, obstacle: string): Alert {
  const key = `${launch.group} ${sourcesOf(launch.setting)} ${launch.imageId} ${launch.restriction.at}`;
  const left = `It has not been pointed back, because ${obstacle.replace(/\.?$/, '.')}`;
  return alertOf(launch, key, [describeLaunch(launch), left, 'Point it at a version that works.']);
}

function alertOf({ fleet, imageId }: QuarantinedLaunch, key: string, lines: string[]): Alert {
  return { type: 'alert', fleet, code: 'quarantined-version', key, imageId, message: lines.join('\n') };
}
