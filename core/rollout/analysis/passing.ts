// Whether a host has passed the check that another one failed. That decides whether a failure was one bad host or stops
// the refresh, and afterwards whether the control has passed.

import { ifKnown } from '../../model/read.ts';
import { type Context, tasksOf } from '../context.ts';
import { secondsBetween } from '../effects.ts';
import { type Host, isHealthy, isWarm } from '../state/host.ts';
import type { FailedCheck } from '../state/rollout.ts';
import { WARM_POOL_CHECKS } from './checks/index.ts';
import { secondsToOutlive } from './outlive.ts';

type Failed = Pick<FailedCheck, 'check' | 'afterSeconds' | 'services' | 'revision'>;

/**
 * Most checks are passed once, at launch. `tasks` and `health` go on for as long as a host is watched, so a host passes
 * those only by lasting longer than the failed one did (`afterSeconds`).
 */
export function hasPassed(context: Context, host: Host, failed: Failed): boolean {
  const { check, afterSeconds = 0 } = failed;
  const { state, times } = host;
  // A host with `skippedCheck` was let through a check that could not be made.
  if (host.failure?.check === check || host.skippedCheck) return false;
  const seconds = secondsToOutlive(context.config, afterSeconds);
  if (check === 'tasks') return isHealthy(host) && hasRunFor(context, host, failed, seconds);
  if (check === 'health') return secondsHealthy(context, host) >= seconds;
  if (isWarm(host) && !WARM_POOL_CHECKS.includes(check)) return false;
  // `times.proven` is when the host passed all its checks. One that is still `proving` lists those that it has passed.
  return times.proven !== undefined || (state.is === 'proving' && state.passed.includes(check));
}

/**
 * How long the host has been healthy: from passing its checks (`times.proven`) until now, or until it became degraded
 * (`unwellSince`), failed or terminated.
 */
export function secondsHealthy({ now }: Pick<Context, 'now'>, host: Host): number {
  const { times, unwellSince, failure } = host;
  if (times.proven === undefined || isWarm(host)) return 0;
  return secondsBetween(times.proven, Math.min(unwellSince ?? now, failure?.at ?? now, times.gone ?? now));
}

/** Whether a task of one of the failed services has been healthy on the host for this long. */
function hasRunFor(context: Context, host: Host, { services = [], revision }: Failed, seconds: number): boolean {
  return (ifKnown(tasksOf(context, host)) ?? []).some(
    (task) =>
      services.includes(task.service ?? '') &&
      (revision === undefined || task.revision === revision) &&
      task.state.is === 'healthy' &&
      secondsBetween(task.state.since, context.now) >= seconds,
  );
}
