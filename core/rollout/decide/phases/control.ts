// Runs the control: after a failed refresh, once the fleet is back on the old version, a fresh host of that version
// goes through the check that the change failed. If it fails too, the change is not to blame. The result is
// `unavailable` if no such host can be had.
import { ifKnown } from '../../../model/read.ts';
import type { Control } from '../../../model/record.ts';
import { failedServices, freshHosts, oldHostThatFails, resultOfFreshHosts } from '../../analysis/control.ts';
import { failedAmong } from '../../analysis/failures.ts';
import { goesBackWithoutReads } from '../../analysis/host-facts.ts';
import { secondsToOutlive } from '../../analysis/outlive.ts';
import { seesAllWork } from '../../analysis/services/note.ts';
import type { ServiceStatistics } from '../../analysis/services/statistics.ts';
import { ageOf, type Context, type GroupContext, type Rule } from '../../context.ts';
import { type Effect, surveyIn, waitFor } from '../../effects.ts';
import { hasLeft, isHealthy, isWarm } from '../../state/host.ts';
import { awaitedControl, type FailedCheck } from '../../state/rollout.ts';
import { mayLaunchControl } from '../group/replacement.ts';
import { moveWork } from './trial-drains.ts';

const WATCH_EVERY_SECONDS = 10;
/** A control host that fails some other check is replaced. After this many, the control is given up. */
const MOST_HOSTS_LOST = 2;

/** Stores the control's result. `surveyIn` asks for a poll that reads every host and task. */
const settle = (control: Control): Effect[] => [{ type: 'control', control }, surveyIn(1)];

export const runControl: Rule = (context) => {
  const { rollout, snapshot } = context;
  const failed = awaitedControl(rollout);
  const group = context.groups.find(({ name }) => name === failed?.group);
  if (!failed || !group) return [];
  const instanceId = oldHostThatFails(context, group, failed);
  if (instanceId) return settle({ result: 'failed', instanceId });
  if (rollout.phase.is !== 'control') return [];

  const result = resultOfFreshHosts(context, failed);
  if (result) return settle(result);
  const fresh = freshHosts(context, failed);
  if (ifKnown(snapshot.cancel) || goesBackWithoutReads(context) || failedAmong(fresh).length >= MOST_HOSTS_LOST)
    return settle({ result: 'unavailable' });
  const hasHost = fresh.some((host) => !hasLeft(host) && !isWarm(host) && !host.failure);
  const isHostComing = mayLaunchControl(context, group) || group.group.capacityInService < group.group.desired;
  const waiting = [waitFor('the control: a fresh instance of the old version, in the same check')];
  if (failed.check === 'tasks') return [...waiting, ...tryTasks(context, group, failed, hasHost || isHostComing)];
  return hasHost || isHostComing ? waiting : settle({ result: 'unavailable' });
};

/**
 * Brings a task of a failed service onto the control, by draining an old host as the trial does. A service's `launched`
 * tasks are those on hosts that the refresh launched, and `old` those on the others.
 */
function tryTasks(context: Context, group: GroupContext, failed: FailedCheck, mayHaveHost: boolean): Effect[] {
  const liveHosts = group.hosts.filter((host) => !isWarm(host));
  if (!seesAllWork(context, liveHosts)) return [];
  const services = failedServices(context, failed).filter(({ service }) => service?.desired);
  const destinations = freshHosts(context, failed).filter(isHealthy);
  const again = surveyIn(WATCH_EVERY_SECONDS);
  const hasTaskOnControl = services.some(({ launched }) => launched.some(({ host }) => destinations.includes(host)));
  if (hasTaskOnControl) return [again];
  if (mayHaveHost && services.length > 0 && destinations.length === 0) return [];

  const moves = moveWork(context, group, {
    destinations,
    services,
    leastHosts: 0,
    // Leave alone the services whose tasks a drain stops before their replacements run.
    sparesStopFirst: true,
    hasStuckDrain: false,
  });
  // Even without a control host, tasks that have just moved back to old hosts may yet fail there, so wait for them.
  const isUndecided = moves.isMoving || services.some((each) => hasYoungTask(context, each, failed));
  return isUndecided && !moves.hasStuckDrain ? [...moves.effects, again] : settle({ result: 'unavailable' });
}

/**
 * Whether the service lacks a task, or has one on an old host that has not yet outlived those that failed on new hosts.
 */
function hasYoungTask(
  context: Context,
  { old, service }: ServiceStatistics,
  { afterSeconds = 0 }: FailedCheck,
): boolean {
  const isShort = service !== undefined && service.running < service.desired;
  const seconds = secondsToOutlive(context.config, afterSeconds);
  return isShort || old.some(({ task: { state } }) => state.is !== 'healthy' || ageOf(context, state.since) < seconds);
}
