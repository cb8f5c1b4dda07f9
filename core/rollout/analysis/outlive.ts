// When a new host or a task on it fails after running for a while, the fault may strike every one at that age. So the
// rollout waits until another has lasted longer. This says how long.
import { DEFAULT_BAKE_SECONDS } from '../../model/fleet.ts';
import type { RolloutConfig } from '../config.ts';

/** A margin is added because failures are seen only at a poll, and a fault never strikes at exactly the same age. */
const LEAST_MARGIN_SECONDS = 15;
const MARGIN_SHARE = 0.1;

/**
 * How long something must last to have outlived a failure at this age. The age is capped at the bake time, for which a
 * refresh watches its new hosts, or at the default bake time if that is longer. Otherwise a task that crashed after a
 * week would hold the refresh for another week.
 */
export function secondsToOutlive(
  { bakeTime = 0 }: Pick<RolloutConfig, 'bakeTime'>,
  failedAfterSeconds: number,
): number {
  const age = Math.min(failedAfterSeconds, Math.max(DEFAULT_BAKE_SECONDS, bakeTime));
  return Math.round(age + Math.max(LEAST_MARGIN_SECONDS, age * MARGIN_SHARE));
}
