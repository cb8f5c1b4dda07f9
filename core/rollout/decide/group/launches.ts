// Picks out, from a group's scaling activities, the launches that failed before our launch hook could hold them, such
// as for lack of capacity. The rollout goes back if those keep coming.
import type { FailedLaunch } from '../../../aws/evidence.ts';
import { ifKnown } from '../../../model/read.ts';
import type { Context, GroupContext } from '../../context.ts';

/** Newest first. Undefined if this poll did not read the activities. */
export function failedLaunchesOf({ rollout }: Context, group: GroupContext): FailedLaunch[] | undefined {
  // Auto Scaling also lists as failed a launch that we rejected, which has been judged already, and one that a scale-in
  // or a Spot reclaim ended after the instance had appeared. Neither counts.
  const isAccountedFor = ({ instanceId = '', kind }: FailedLaunch): boolean => {
    const host = rollout.hosts[instanceId];
    if (!host) return false;
    return kind === 'rejected-by-hook' ? (host.times.rejected ?? host.failure) !== undefined : kind !== 'bad-setting';
  };
  return ifKnown(group.failedLaunches)?.filter((launch) => !isAccountedFor(launch));
}
