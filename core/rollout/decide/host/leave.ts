// Lets hosts go by completing their lifecycle actions: departing ones through the termination hook, and rejected ones
// through the launch hook. Each is drained first, and is `released` once it is empty. `observed` is what this poll read
// of the host. Its `node` is the host's ECS container instance, whose `standing` says how far it is registered, and
// whose `load` is its number of tasks.
import type { Hook } from '../../../model/hooks.ts';
import { ifKnown } from '../../../model/read.ts';
import type { GroupFacts, HostObservation, HostUpdate } from '../../analysis/host-facts.ts';
import { actOn, type Effect, secondsBetween, wakeIn } from '../../effects.ts';
import { type Draining, type Host, type HostState, isOnHook } from '../../state/host.ts';
import { drain } from './drain.ts';
import { handOver } from './hand-over.ts';
import { leaveTargets } from './targets.ts';

/**
 * A host that still waits gets our answer again after this long. AWS does not say whether it waits on our hook or on
 * one of the group's own.
 */
const ANSWER_AGAIN_AFTER_SECONDS = 60;

type Answered = Extract<HostState, { is: 'admitted' | 'released' }>;

/** Completes the lifecycle action of a host that has been admitted or released. */
export function answer(host: Host, state: Answered, { now, node }: HostObservation): Effect[] {
  const age = secondsBetween(state.since, now);
  const isDue = state.answeredAt === undefined || secondsBetween(state.answeredAt, now) >= ANSWER_AGAIN_AFTER_SECONDS;
  if (!isOnHook(host) || !isDue) return [wakeIn(1 + age / 4)];
  if (state.is === 'admitted') return [actOn(host, { type: 'admit' }), wakeIn(1)];
  const { standing, disconnected = false, load = 0 } = ifKnown(node) ?? {};
  // Deregister the host from ECS first if it is rejected, so that it gets no more tasks, or if its agent is
  // disconnected, since ECS would then go on listing it after it has terminated. `open` is ACTIVE, and `closed` is
  // DRAINING.
  const isListed = standing === 'open' || standing === 'closed' || standing === 'joining';
  const remove =
    isListed && (state.hook === 'launch' || disconnected)
      ? [actOn(host, { type: 'remove', force: disconnected || load > 0 })]
      : [];
  return [...remove, actOn(host, { type: state.hook === 'launch' ? 'abandon' : 'release' }), wakeIn(1)];
}

function release(host: Host, hook: Hook, observed: HostObservation, effects: Effect[]): HostUpdate {
  const state: Answered = { is: 'released', hook, since: observed.now };
  const times = hook === 'launch' ? { ...host.times, rejected: observed.now } : host.times;
  return { host: { ...host, state, times }, effects: [...effects, ...answer(host, state, observed)] };
}

/** Drains a host that Auto Scaling is terminating, runs its terminate steps, and then lets the termination go on. */
export function releaseTerminating(
  host: Host,
  before: Draining,
  observed: HostObservation,
  groupFacts: GroupFacts,
): HostUpdate {
  // Without our hooks on the group, there is no lifecycle action to complete.
  if (!groupFacts.gated) return { host, effects: [] };
  // Before the hook, Auto Scaling waits for load balancers to drain.
  if (!isOnHook(host)) return { host, effects: [wakeIn(2 + secondsBetween(before.since, observed.now) / 10)] };
  // `passed` lists the terminate steps that are over. It is unset until the hook holds the host, when the drain begins.
  const begun = before.passed ? before : { ...before, since: observed.now, passed: [] };
  const { isEmpty, state, effects } = drain(host, begun, observed, groupFacts);
  const draining = { ...host, times: { ...host.times, draining: begun.since } };
  const isRunningStep = observed.jobs.some(({ job }) => job.key.startsWith('terminate:'));
  // The host also stays while the old hosts are being asked about their boot, since it may be one of those asked. Their
  // answers settle `bootCheck`: whether new hosts are asked too.
  if ((!isEmpty && !isRunningStep) || (groupFacts.bootCheck === undefined && !groupFacts.hasAskedOldHosts))
    return { host: { ...draining, state }, effects };

  const { passed, kept, waitingFor, effects: ofSteps } = handOver(host, state, observed, groupFacts);
  const all = [...effects, ...ofSteps];
  // Starting a task step can let other tasks back onto the host, so it has to be empty after the steps as well.
  if (isEmpty && !waitingFor) return release(draining, 'terminate', observed, all);
  return {
    host: { ...draining, state: { ...state, passed, kept, waitingFor: waitingFor ?? state.waitingFor } },
    effects: all,
  };
}

/** Drains a rejected host and takes it out of its target groups, and then abandons its launch. */
export function releaseRejected(
  host: Host,
  before: Draining,
  observed: HostObservation,
  groupFacts: GroupFacts,
): HostUpdate {
  const { isEmpty, state, effects: ofDrain } = drain(host, before, observed, groupFacts);
  const { isOut, effects: ofTargets } = leaveTargets(host, before.since, observed, groupFacts);
  const effects = [...ofDrain, ...ofTargets];
  if (!isEmpty) return { host: { ...host, state }, effects };
  if (isOut && isOnHook(host) && !mayBeJoining(host, observed, groupFacts))
    return release(host, 'launch', observed, effects);
  const waitingFor = isOut ? "other hosts' tasks to find a place" : 'its connections to drain';
  return { host: { ...host, state: { ...state, waitingFor } }, effects: [...effects, wakeIn(5)] };
}

/** ECS can place a displaced task on a booting host before any read shows that the host has registered. */
function mayBeJoining(
  { times }: Host,
  { node, now }: HostObservation,
  { config, tasksAreMoving }: GroupFacts,
): boolean {
  const standing = ifKnown(node)?.standing;
  const isBooting = secondsBetween(times.launched ?? 0, now) < config.readyTimeout;
  return tasksAreMoving && isBooting && (standing === 'absent' || standing === 'joining');
}
