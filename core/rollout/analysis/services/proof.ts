// Decides when an ECS service has passed on the new hosts: a task of it must stay healthy there for long enough, with
// no crash in between. The trial, the batches and the bake (the final watch of the new hosts) wait for the services
// that have not.
//
// A service's `baseline` is its crashes and running time on the old hosts, and its `record` is what the rollout stores
// of it. There, `trusted` lists the revisions that have been healthy on an old host, `mustPass` marks a service that
// was healthy before the refresh, and `mostOnNew` is the most tasks that it has had on launched hosts at once.
import type { Crash } from '../../../orchestrators/types.ts';
import { ageOf, type Context, type Rule } from '../../context.ts';
import { setRollout } from '../../effects.ts';
import { type Requirement, type ServiceRecord, verdictOf } from '../../state/rollout.ts';
import { secondsToOutlive } from '../outlive.ts';
import { isUnexplained, LEAST_CRASHES } from './compare.ts';
import { healthyTasks } from './landing.ts';
import { isWorkingNewHost, longestHealthy, type ServiceStatistics, statisticsOf } from './statistics.ts';

/** ECS replaces a crashed task within about this long. */
const REPLACED_WITHIN_SECONDS = 30;
/** A batch waits to see whether a crash repeats only if that takes no longer than this. */
const QUICK_LOOP_SECONDS = 120;

const crashesOnNewHosts = ({ rollout }: Context, { crashes }: ServiceStatistics): Crash[] =>
  crashes.filter(({ host }) => rollout.hosts[host]?.side === 'new');

/** The trial's duration, or longer if a task has to outlive one that crashed. */
function secondsToPass(context: Context, statistics: ServiceStatistics): number {
  const { config } = context;
  const toOutlive = crashesOnNewHosts(context, statistics).map(({ ranFor }) => secondsToOutlive(config, ranFor));
  return withinUsualLife(statistics, Math.max(config.trial.duration, ...toOutlive));
}

/** A service that crashes on the old hosts too need only last half as long as its tasks do there on average. */
export function withinUsualLife({ baseline }: ServiceStatistics, seconds: number): number {
  const usualLife = baseline.crashes > 0 ? baseline.seconds / baseline.crashes : Number.POSITIVE_INFINITY;
  return Math.round(Math.min(seconds, usualLife / 2));
}

/** Adds to each service's healthy time on new hosts. It runs only in a poll that has read and counted every task. */
export const noteServiceProof: Rule = (context) => {
  const { rollout, snapshot, now } = context;
  const { evidence, clock } = rollout;
  if (evidence.countedAt !== now || !snapshot.workload.services.known) return [];
  const all = statisticsOf(context);
  // Once the rollout has decided to go back (its verdict), there is nothing left to prove.
  const services = verdictOf(rollout) ? evidence.services : all.map((each) => withProof(context, each));
  const restartsBake = all.some((each, n) => services[n]?.recoveredAt === now && wasRunOfCrashes(context, each));
  const healthy = healthyTasks(context);
  const isDraining = context.hosts.some(({ state }) => state.is === 'draining');
  // A service that goes down on old hosts, while the refresh moves nothing, is not the refresh's doing.
  const isDown = ({ record, service, crashes }: ServiceStatistics): boolean =>
    record.mustPass &&
    Boolean(service?.desired) &&
    healthy?.get(record.name) === 0 &&
    (isDraining || crashes.length > 0);
  const hadOutage = evidence.hadOutage || all.some(isDown) || undefined;
  return [
    setRollout({
      evidence: { ...evidence, services, hadOutage, timedAt: now },
      clock: restartsBake ? { ...clock, bakeRestartedAt: now } : clock,
    }),
  ];
};

function withProof(context: Context, statistics: ServiceStatistics): ServiceRecord {
  const { record, launched } = statistics;
  // Degraded hosts are left out: while an agent is disconnected, ECS goes on reporting its tasks as they last were.
  const oldest = longestHealthy(context, launched, (host) => isWorkingNewHost(host) && host.unwellSince === undefined);
  if (!oldest) return record;
  // One task must last the whole time, since several short-lived ones would hide a crash that comes at a certain age.
  // Only a deploy hands the time on to the next task, so that frequent deploys cannot keep a service from passing.
  const { id, revision } = oldest.task;
  // `timedTask` is the task that was timed at the last count, and `timedAt` is when that was.
  const hasLostItsTask = record.timedTask?.revision === revision && record.timedTask.id !== id;
  const secondsSoFar = hasLostItsTask ? 0 : record.healthySeconds;
  const lastCrash = crashesOnNewHosts(context, statistics).at(-1);
  const countedUpTo = Math.max(context.rollout.evidence.timedAt ?? 0, lastCrash?.at ?? 0);
  const added = Math.min(oldest.seconds, ageOf(context, countedUpTo));
  const healthySeconds = Math.round(Math.max(secondsSoFar + added, oldest.seconds));
  const hasPassed = record.hasPassed || healthySeconds >= secondsToPass(context, statistics);
  const hasRecovered = hasPassed && lastCrash !== undefined && !mayRepeat(context, lastCrash, Number.POSITIVE_INFINITY);
  return {
    ...record,
    healthySeconds,
    timedTask: { id, revision },
    longestTaskSeconds: Math.max(record.longestTaskSeconds ?? 0, Math.ceil(oldest.seconds)),
    hasPassed,
    // `now` is when the poll began. If its reads were slow, the task may have turned healthy after that.
    firstRanAt: record.firstRanAt ?? Math.max(context.now, oldest.since),
    recoveredAt: hasRecovered ? context.now : record.recoveredAt,
  };
}

/** True until the crashed task's replacement has had the time to crash in the same way, or `mostSeconds` of it. */
function mayRepeat(context: Context, { at, lived }: Crash, mostSeconds: number): boolean {
  return ageOf(context, at) < Math.min(secondsToOutlive(context.config, lived), mostSeconds) + REPLACED_WITHIN_SECONDS;
}

/**
 * Whether the service has crashed on new hosts several times, and more often than its rate on old ones explains. A
 * revision that has never run well is left out: its crashes have not stopped, ECS has only paused between its tries.
 */
function wasRunOfCrashes(context: Context, statistics: ServiceStatistics): boolean {
  const { record, baseline } = statistics;
  const hasRunWell = ({ revision }: Crash): boolean =>
    record.trusted.includes(revision) || revision === record.timedTask?.revision;
  const crashes = crashesOnNewHosts(context, statistics).filter(hasRunWell);
  return crashes.length >= LEAST_CRASHES && isUnexplained(crashes, record.mostOnNew, baseline, context.now);
}

/** The services that the change must prove and has not. One that is scaled to zero or deleted holds nothing up. */
export function unprovenServices(context: Context): ServiceStatistics[] {
  return statisticsOf(context).filter((each) => mustBeProven(context, each) && !each.record.hasPassed);
}

/** Whether the change has to prove this service. */
export function mustBeProven({ config }: Context, { record, service }: ServiceStatistics): boolean {
  return record.mustPass && !config.trial.except.includes(record.name) && Boolean(service?.desired);
}

/**
 * The service that the rollout must wait for, if any: one whose healthy time is still too short, or that has just
 * crashed. A service with no task on a new host, and none on the way, is not waited for. It needs a trial instead.
 */
export function serviceRequirement(context: Context): Requirement | undefined {
  const toProve = statisticsOf(context).filter((each) => mustBeProven(context, each));
  // With the trial switched off, a batch waits only for a service that has crashed. The bake still waits for each.
  const waitsForEach = context.config.trial.hosts !== 0 || context.rollout.phase.is === 'baking';
  const clocks = toProve
    .filter((each) => !each.record.hasPassed && isUnderWay(each) && (waitsForEach || each.crashes.length > 0))
    .map((each) => {
      const seconds = secondsToPass(context, each);
      const secondsLeft = Math.max(0, seconds - each.record.healthySeconds);
      return { of: 'service', service: each.record.name, seconds, secondsLeft } as const;
    });
  const [slowest] = clocks.sort((a, b) => b.secondsLeft - a.secondsLeft);
  const crashing = toProve.find((each) => hasJustCrashed(context, each));
  return slowest ?? (crashing && { of: 'no-crash', service: crashing.record.name });
}

/** Whether the service has a task on a new host, or is about to get one because no old host runs it. */
function isUnderWay({ launched, old, service }: ServiceStatistics): boolean {
  const awaitsPlace = old.length === 0 && service !== undefined && service.running < service.desired;
  return awaitsPlace || launched.some(({ host }) => isWorkingNewHost(host));
}

function hasJustCrashed(context: Context, statistics: ServiceStatistics): boolean {
  const { record, baseline } = statistics;
  const crashes = crashesOnNewHosts(context, statistics).filter(
    ({ host, revision }) => record.trusted.includes(revision) && !context.rollout.hosts[host]?.failure,
  );
  const last = crashes.at(-1);
  if (!last || !mayRepeat(context, last, QUICK_LOOP_SECONDS)) return false;
  return isUnexplained(crashes, record.mostOnNew, baseline, context.now);
}
