// Tests whether an ECS service's tasks crash more on new hosts than its crash rate on the old hosts would explain. If
// they clearly do, those hosts fail.
//
// If new hosts are no worse, crashes fall on old and new hosts in proportion to how long tasks ran on each, measured in
// task-seconds. A one-sided binomial test gives the chance that the new hosts would get so many of them anyway.
import type { Crash } from '../../../orchestrators/types.ts';
import { secondsBetween } from '../../effects.ts';

/** How the same services do on the old hosts. */
export interface Baseline {
  crashes: number;
  /** The running time of all their tasks added up, including the hour before the refresh. */
  seconds: number;
  /** The times of the latest crashes. */
  latest: number[];
  /** How many tasks last ran on the old hosts. */
  tasks: number;
}

/** Fewer crashes than this never fail a host, however unlikely they are. */
export const LEAST_CRASHES = 3;
/** New hosts are clearly worse if their crashes have less than this chance, and the old hosts had none. */
const CHANCE_LIMIT_IF_OLD_NEVER_CRASH = 0.01;
/** Where tasks crash anyway, the test is repeated many times and would fail by luck in the end, so it is stricter. */
const CHANCE_LIMIT_IF_OLD_CRASH = 0.0001;
/** Crashes with less than this chance are inconclusive, and the next batch waits. */
const CHANCE_LIMIT_FOR_WAITING = 0.05;
/** A crashed task's life counts for at most this long. Recent crashes on old hosts are sought as far back. */
const LONG_LIFE_SECONDS = 600;

/**
 * The upper tail of a binomial distribution: the chance that `ours` or more of all the crashes fall on the side that
 * has this `share` of the task-seconds. The terms are kept as logarithms, since they can be too small for a float.
 */
export function chanceOfAtLeast(ours: number, theirs: number, share: number): number {
  if (share >= 1) return 1;
  const all = ours + theirs;
  // Start with the chance that every crash is ours, and derive the chance of each lower count from the one before.
  let logTerm = all * Math.log(share);
  let chance = Math.exp(logTerm);
  for (let count = all; count > ours; count--) {
    logTerm += Math.log(count / (all - count + 1)) + Math.log((1 - share) / share);
    chance += Math.exp(logTerm);
  }
  return Math.min(1, chance);
}

/**
 * The chance of this many crashes if their hosts were no worse than the old ones. `crashes` are oldest first, and
 * `tasks` is how many tasks of these services their hosts run.
 */
function chanceOf(crashes: Crash[], tasks: number, baseline: Baseline, now: number): number {
  const [first] = crashes;
  if (!first) return 1;
  const firstLifeSeconds = Math.min(first.lived, LONG_LIFE_SECONDS);
  const observedSeconds = Math.max(1, secondsBetween(first.at, now) + firstLifeSeconds);
  const newTaskSeconds = Math.max(1, tasks) * observedSeconds;
  const chanceAgainst = (oldCrashes: number, oldTaskSeconds: number): number =>
    chanceOfAtLeast(crashes.length, oldCrashes, newTaskSeconds / (newTaskSeconds + oldTaskSeconds));
  const chanceAgainstRecent = (windowSeconds: number): number => {
    const oldCrashes = baseline.latest.filter((at) => secondsBetween(at, now) <= windowSeconds).length;
    return oldCrashes > 0 && baseline.tasks > 0 ? chanceAgainst(oldCrashes, baseline.tasks * windowSeconds) : 0;
  };
  // An outage that has just begun on every host barely moves the old hosts' overall rate. So their recent crashes are
  // compared too, and the comparison that is kindest to the new hosts counts.
  return Math.max(
    chanceAgainst(baseline.crashes, baseline.seconds),
    chanceAgainstRecent(observedSeconds),
    chanceAgainstRecent(Math.max(observedSeconds, LONG_LIFE_SECONDS)),
  );
}

/**
 * The latest crashes, if they show that their hosts do clearly worse than the old ones. Otherwise none.
 *
 * `comparisons` is how many such tests are made at once. The stricter limit is divided among them, so that a large
 * fleet gets no more false alarms than a small one. `isClusterStable` is false if several services crash on old hosts.
 * A service with no crash there may then only have had a lucky hour, so it gets the stricter limit too.
 */
export function clearlyWorse(
  crashes: Crash[],
  tasks: number,
  baseline: Baseline,
  now: number,
  comparisons = 1,
  isClusterStable = true,
): Crash[] {
  const oldHostsNeverCrash = isClusterStable && baseline.crashes === 0;
  const chanceLimit = oldHostsNeverCrash ? CHANCE_LIMIT_IF_OLD_NEVER_CRASH : CHANCE_LIMIT_IF_OLD_CRASH / comparisons;
  // Hours without a crash would hide a loop that began late, so the latest half is tested too, then its half, and so
  // on.
  for (let count = crashes.length; count >= LEAST_CRASHES; count = Math.floor(count / 2)) {
    const latest = crashes.slice(-count);
    if (chanceOf(latest, tasks, baseline, now) < chanceLimit) return latest;
  }
  return [];
}

/** True if the old hosts' crash rate would seldom give this many crashes. That is a reason to wait, not to stop. */
export function isUnexplained(crashes: Crash[], tasks: number, baseline: Baseline, now: number): boolean {
  return (
    crashes.length > 0 && (baseline.crashes === 0 || chanceOf(crashes, tasks, baseline, now) < CHANCE_LIMIT_FOR_WAITING)
  );
}
