// Rolls a refresh back when Auto Scaling cannot launch instances at all, for a reason such as a KMS key, a quota or a
// lack of capacity. No host reaches the gate then, so only the group's scaling activities show the failure.
import { ageOf, type Context, forEachGroup, type GroupContext } from '../../context.ts';
import { diagnoseLaunches } from '../../diagnosis/diagnose.ts';
import { rollBack, waitFor } from '../../effects.ts';
import { isLaunching, isLeaving } from '../../state/host.ts';
import { verdictOf } from '../../state/rollout.ts';
import { failedLaunchesOf } from '../group/launches.ts';
import { isCurrent, needsRefresh } from '../group/replacement.ts';

/** How long launches may keep failing, unless the reason is a lack of EC2 capacity. */
const FAILING_LAUNCH_LIMIT_SECONDS = 120;

/**
 * Goes back when launches fail before they reach the gate. A working group logs such failures too, and its activities
 * do not say who asked for a launch. So only those count that came while the refresh had nothing else to wait for.
 */
export const watchLaunches = forEachGroup((context, group) => {
  const { rollout, config } = context;
  // Once the rollout has decided to go back (its verdict), only the group whose hosts are being replaced matters.
  if (verdictOf(rollout) && !isCurrent(context, group)) return [];
  // Only hosts that served or that we rejected show progress. One that the group's own hook rejected is a failed
  // launch.
  const handled = Object.values(rollout.hosts).filter(
    ({ group: name, times }) => name === group.name && (times.served ?? times.rejected) !== undefined,
  );
  if (!awaitsLaunch(context, group) || handled.some(isLeaving)) return [];
  const lastProgressAt = Math.max(0, ...handled.map(({ times }) => times.gone ?? times.served ?? 0));
  const failed = failedLaunchesOf(context, group)?.filter(({ startedAt }) => startedAt >= lastProgressAt) ?? [];
  const [newest] = failed;
  if (!newest) return [];
  // Capacity often comes back by itself; a key or a permission does not.
  const lacksCapacity = newest.kind === 'no-capacity';
  const limitSeconds = lacksCapacity ? config.readyTimeout : FAILING_LAUNCH_LIMIT_SECONDS;
  const isOverdue =
    !group.hosts.some(isLaunching) && ageOf(context, failed.at(-1)?.startedAt ?? context.now) >= limitSeconds;
  if (!isOverdue && (lacksCapacity || failed.length <= config.maxFailures))
    return [waitFor('a launch that keeps failing')];
  return [rollBack('launch-failed', diagnoseLaunches(group.name, newest.text))];
});

/** Names the wait while the group needs a host and none is coming or going. Most polls do not read why none comes. */
export const nameLaunchWait = forEachGroup((context, group) => {
  const isChanging = group.hosts.some((host) => isLaunching(host) || isLeaving(host));
  return awaitsLaunch(context, group) && !isChanging
    ? [waitFor(`Auto Scaling to launch an instance in ${group.name}`)]
    : [];
});

/** Whether the group needs a host, and has none that has passed its checks and is about to enter service. */
function awaitsLaunch(context: Context, group: GroupContext): boolean {
  const { capacityInService, desired } = group.group;
  const holdsOne = group.hosts.some(({ state }) => state.is === 'held' || state.is === 'admitted');
  return !holdsOne && (needsRefresh(context, group) || capacityInService < desired);
}
