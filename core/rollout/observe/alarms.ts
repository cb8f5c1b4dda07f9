// Reads the fleet's alarms, so that one which fired and cleared between two polls is not missed.

import { findFiringSince } from '../../aws/alarm-history.ts';
import { type Alarm, readAlarms } from '../../aws/alarms.ts';
import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import type { Rollout } from '../state/rollout.ts';

/** AWS does not say how soon an alarm's history lists a change of state, so the polls go on asking for this long. */
const HISTORY_LAG_MS = 60_000;

/**
 * The alarms by name. One that has fired since the rollout began to watch it is given in ALARM, whatever its state is
 * now. An alarm's history is read only if its timestamp shows a recent change of state.
 * https://docs.aws.amazon.com/AmazonCloudWatch/latest/APIReference/API_MetricAlarm.html
 */
export async function observeAlarms(
  aws: Aws,
  names: readonly string[],
  watched: Rollout['alarms'],
): Promise<Map<string, Alarm>> {
  const alarms = await readAlarms(aws, names);
  // An alarm that is firing now stops the refresh, and a failed read of another's history must not hide it.
  if ([...alarms.values()].some(({ state }) => state === 'ALARM')) return alarms;
  // `since` is when the rollout first read the alarm, and `readAt` when it last did.
  await forEachCall(watched, async ({ name, readAt, since = readAt }) => {
    const { changedAt = 0 } = alarms.get(name) ?? {};
    if (changedAt < Math.max(since, readAt - HISTORY_LAG_MS)) return;
    const firing = await findFiringSince(aws, name, since);
    if (firing) alarms.set(name, firing);
  });
  return alarms;
}
