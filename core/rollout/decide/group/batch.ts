// Admits new hosts in batches. This is the one decision that cannot be undone, since Auto Scaling then terminates old
// hosts. The next batch waits until the tasks that the last one moved have "landed": they are healthy again.
//
// A rollout has a "verdict" once it has decided to go back. A batch goes round three states. `open`: hosts are being
// admitted, and there are `places` for more. `landing`: the moved tasks are not all healthy yet. `clear`: the next
// batch may begin. A "survey" is a poll that reads every host and task.

import { formatDuration } from '../../../config/duration.ts';
import { abridgedList } from '../../../config/wording.ts';
import { ifKnown } from '../../../model/read.ts';
import { healthyTasks, type Landing, stillLanding } from '../../analysis/services/landing.ts';
import { ageOf, type Context, type GroupContext, type Rule, replicasOf } from '../../context.ts';
import { quoteLines } from '../../diagnosis/quote.ts';
import { type Effect, rollBack, setPhase, surveyIn, waitFor, wakeIn } from '../../effects.ts';
import { isDraining, isInService, isLeaving, isWarm, keptOf } from '../../state/host.ts';
import { type Batch, type Phase, verdictOf } from '../../state/rollout.ts';
import { holdUntilPassed, landingSeconds } from '../deadlines.ts';
import { runBatchSteps } from './batch-steps.ts';
import { admit, readyOf } from './gate.ts';
import { boundsOf, candidatesOf, isCurrent, workOf } from './replacement.ts';

/** How long Auto Scaling gets, after a batch has entered service, to choose the old hosts that it will terminate. */
const TERMINATIONS_CHOSEN_WITHIN_SECONDS = 600;

type Batching = Extract<Phase, { batch: Batch }>;

function inBatch(rule: (context: Context, group: GroupContext, phase: Batching) => Effect[]): Rule {
  return (context) => {
    const { phase } = context.rollout;
    const group = context.groups.find((each) => isCurrent(context, each));
    return group && 'batch' in phase ? rule(context, group, phase) : [];
  };
}

/** Clears the way for the next batch once the work that the last one moved has landed, healthy. */
export const followBatch = inBatch((context, group, phase) => {
  const { batch } = phase;
  const landing: Landing = { is: 'landing', since: context.now, healthy: batch.healthy, landed: [] };
  const next = (to: Batch, ...effects: Effect[]): Effect[] => [setPhase({ ...phase, batch: to }), ...effects];
  if (batch.is === 'open') {
    if (batch.places > 0 && candidatesOf(group).length > 0) return [];
    // A service that could not be tried for this batch (`deferred`) gets another trial before the next.
    return [setPhase({ ...phase, batch: landing, ...(phase.is === 'rolling' && { deferred: undefined }) })];
  }
  if (isMoving(context, group, batch)) return next(landing, ...surveySoon(context, group));
  // A rollback does not wait for tasks to turn healthy.
  if (verdictOf(context.rollout)) return batch.is === 'clear' ? [] : next({ is: 'clear', healthy: [] });
  const healthy = healthyTasks(context);
  if (!healthy) return batch.is === 'landing' ? surveySoon(context, group) : [];
  if (batch.is === 'clear') return next({ ...batch, healthy: [...healthy] });

  const missing = stillLanding(context, batch, healthy);
  if (missing.length === 0) return next({ is: 'clear', healthy: [...healthy] });
  const limitSeconds = landingSeconds(context.config);
  if (ageOf(context, batch.since) >= limitSeconds) return [notLanded(context, missing, limitSeconds)];
  // A service that has landed once stays landed. Two that crash on every host might never be complete at the same time.
  const landed = [...healthy.keys()].filter((name) => !missing.includes(name));
  return next(
    { ...batch, landed },
    waitFor(`tasks of ${abridgedList(missing)} to turn healthy`),
    ...surveySoon(context, group),
  );
});

/**
 * Asks for an early survey if hosts that have passed their checks (`held`), or the end of the group's rollout, are
 * waiting only for this batch.
 */
function surveySoon(context: Context, group: GroupContext): Effect[] {
  const isLast = workOf(context, group).outdated.length === 0 && !group.hosts.some(isLeaving);
  const { batch } = context.rollout.phase as Batching;
  const age = batch.is === 'landing' ? ageOf(context, batch.since) : 0;
  return isLast || group.hosts.some(({ state }) => state.is === 'held')
    ? [surveyIn(context.snapshot.survey ? 4 + age / 10 : 4)]
    : [];
}

/** Whether the last batch is still entering service, or the hosts that it replaces still have tasks to move. */
function isMoving(context: Context, group: GroupContext, batch: Batch): boolean {
  const {
    hosts,
    group: { weighted, capacityInService, desired },
  } = group;
  const isForward = !verdictOf(context.rollout);
  if (isForward && hosts.some((host) => isLeaving(host) && replicasOf(context, host)?.length)) return true;
  if (batch.is !== 'landing') return false;
  const lastEnteredAt = Math.max(0, ...hosts.map(({ side, times }) => (side === 'old' ? 0 : (times.served ?? 0))));
  const hasSurplus = !weighted && capacityInService > desired;
  const awaitsTerminations = hasSurplus && workOf(context, group).outdated.some(isInService);
  return (
    hosts.some((host) => (host.state.is === 'admitted' && !isWarm(host)) || isDraining(host, 'evicted')) ||
    (awaitsTerminations && ageOf(context, lastEnteredAt) < TERMINATIONS_CHOSEN_WITHIN_SECONDS)
  );
}

function notLanded(context: Context, services: string[], limitSeconds: number): Effect {
  const events = ifKnown(context.snapshot.workload.services)?.flatMap(
    ({ name, event }) => (services.includes(name) && event) || [],
  );
  const happened = `The service ${abridgedList(services)} was still short of healthy tasks ${formatDuration(limitSeconds)} after the last batch.`;
  const next =
    "No new instance failed a check. Read the service's events, and start the refresh again once all its tasks are healthy.";
  return rollBack('drain-timeout', `${happened}${quoteLines(events?.join('\n'), 4)}\n${next}`);
}

/**
 * Admits the next hosts, once the change has passed so far and the last batch, the pause and the batch steps are over.
 */
export const admitBatch = inBatch((context, group, phase) => {
  const { batch } = phase;
  const { outdated } = workOf(context, group);
  const ready = outdated.length > 0 ? readyOf(context, group) : [];
  const hold = ready.length > 0 ? holdUntilPassed(context) : [];
  if (hold) {
    // A batch step that passed before this wait is run again after it.
    const reset =
      batch.is === 'clear' && batch.check ? [setPhase({ ...phase, batch: { ...batch, check: undefined } })] : [];
    return [...reset, ...hold];
  }
  if (batch.is === 'landing') return [waitFor('the last batch to enter service and its tasks to turn healthy')];

  const effects: Effect[] = [];
  if (batch.is === 'clear') {
    const wait = waitBetweenBatches(context, group);
    if (wait) return wait;
    const steps = runBatchSteps(context, group, batch.check, ready);
    if (!steps.isThrough) return [setPhase({ ...phase, batch: { ...batch, check: steps.check } }), ...steps.effects];
    effects.push(...steps.effects);
  }
  const places = batch.is === 'open' ? batch.places : boundsOf(context, group).batch;
  const admitted = ready.slice(0, places);
  const opened: Batch = { is: 'open', healthy: batch.healthy, places: places - admitted.length };
  return [...effects, setPhase({ ...phase, batch: opened }), ...admit(context, group, admitted)];
});

/**
 * In a fleet with a `batchSize`, a `pause` or batch steps, the next batch waits until the last one's old hosts have
 * terminated, and then for the pause. Undefined if there is nothing to wait for.
 */
function waitBetweenBatches(context: Context, group: GroupContext): Effect[] | undefined {
  const { batchSize, pause, steps } = context.config;
  // A host whose terminate step has failed is kept for another try (`keptOf`). It holds up the refresh, but never a
  // rollback.
  const isWayBack = context.config.isRollback || verdictOf(context.rollout) !== undefined;
  const kept = context.hosts.find(keptOf);
  if (kept && !isWayBack) return [waitFor(`the terminate step that keeps ${kept.id}`)];
  if (batchSize === undefined && pause === 0 && !steps.some(({ when }) => when === 'batch')) return undefined;
  const leaving = group.hosts.find((host) => isLeaving(host) && host.times.served !== undefined && !keptOf(host));
  if (leaving) return [waitFor(`${leaving.id} to terminate`), wakeIn(10)];
  // The pause counts from the last termination of a host that had been in service (`times.served`).
  const gone = Object.values(context.rollout.hosts).map(({ times }) =>
    times.served === undefined ? 0 : (times.gone ?? 0),
  );
  const left = pause - ageOf(context, Math.max(0, ...gone));
  return left > 0 ? [waitFor(`the pause of ${formatDuration(pause)}`), wakeIn(left)] : undefined;
}
