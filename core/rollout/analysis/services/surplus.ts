// For a drain that is stuck during a rollback: tells an ECS service whose tasks cannot move for lack of room from one
// whose replacement tasks are failing. Only the first kind may have its surplus tasks stopped.
import { ageOf, type Context, replicasOf } from '../../context.ts';

/** ECS waits up to 27 minutes before it tries again to start a task that keeps failing. */
const RETRIED_WITHIN_SECONDS = 1800;

/**
 * True if the hosts that stay in service run the service well, and ECS is not trying to start more of its tasks there.
 * It has then run out of room. False unless this poll read the tasks of all those hosts.
 */
export function hasFilledFleet(context: Context, service: string): boolean {
  const byHost = context.hosts.filter(({ state }) => state.is === 'serving').map((host) => replicasOf(context, host));
  const tasks = byHost.flatMap((each) => each ?? []).filter((task) => task.service === service);
  // `lived` is the seconds from the task's creation to its crash.
  const failsToStart = context.rollout.evidence.crashes.some(
    (crash) =>
      crash.service === service &&
      crash.lived < context.config.readyTimeout &&
      ageOf(context, crash.at) < RETRIED_WITHIN_SECONDS,
  );
  const runsWell = tasks.length > 0 && tasks.every(({ state }) => state.is === 'healthy');
  return !byHost.includes(undefined) && runsWell && !failsToStart;
}
