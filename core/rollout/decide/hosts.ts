// At each poll, takes every host through its own states: its checks, the wait at the gate, service, its drain and its
// release. The decisions about a whole group, such as admitting a batch, use `moveToState` to move a host on. Nothing
// is changed here: the functions return effects, which the poll then stores or carries out.

import { ifKnown } from '../../model/read.ts';
import type { GroupFacts } from '../analysis/host-facts.ts';
import { goesBackWithoutReads, hostObserver, targetGroupsOf } from '../analysis/host-facts.ts';
import { hasFilledFleet } from '../analysis/services/surplus.ts';
import { ageOf, type Context, forEachGroup, type GroupContext, hasGate } from '../context.ts';
import { type Effect, setHost } from '../effects.ts';
import { type Host, type HostState, isDraining } from '../state/host.ts';
import { verdictOf } from '../state/rollout.ts';
import { advanceHost } from './host/advance.ts';

/** How long ECS may still be looking for a place for a task that has crashed, or whose host has been let go. */
const PLACED_WITHIN_SECONDS = 60;

export const advanceHosts = forEachGroup((context, group) => advanceAll(context, group, group.hosts, false));

/** Puts the hosts in a new state, and advances them from there at once, so that their actions need not wait a poll. */
export function moveToState(context: Context, group: GroupContext, hosts: Host[], state: HostState): Effect[] {
  const milestone = { admitted: 'admitted', draining: 'draining' }[state.is as string];
  const moved = hosts.map((host) => ({
    ...host,
    state,
    times: milestone ? { ...host.times, [milestone]: context.now } : host.times,
  }));
  return hosts.length > 0 ? advanceAll(context, group, moved, true) : [];
}

function advanceAll(context: Context, group: GroupContext, hosts: Host[], isChanged: boolean): Effect[] {
  const observationOf = hostObserver(context, group);
  const groupFacts = groupFactsOf(context, group);
  return hosts.flatMap((before) => {
    const { host, effects } = advanceHost(before, observationOf(before), groupFacts);
    return isChanged || host !== before ? [setHost(host), ...effects] : effects;
  });
}

/** What the code for a single host needs to know of its group and of the rollout. */
function groupFactsOf(context: Context, group: GroupContext): GroupFacts {
  const { config, rollout } = context;
  const { bootCheck, needs } = group.progress;
  return {
    config,
    // A verdict is the decision to stop going forward.
    goingBack: verdictOf(rollout) !== undefined,
    isStopRequested: config.isRollback || ifKnown(context.snapshot.cancel) !== undefined,
    gated: hasGate(context, group),
    // Whether hosts report on their boot over SSM. While some are being asked to find that out, it holds their IDs.
    bootCheck: typeof bootCheck === 'boolean' ? bootCheck : undefined,
    bootBaseline: group.progress.bootBaseline,
    hasAskedOldHosts: (group.progress.bootSearch?.among ?? 'old-hosts') !== 'old-hosts',
    hasProvenHost: group.hosts.some(({ times }) => times.proven !== undefined),
    needs,
    targetGroups: targetGroupsOf(rollout, group.progress, group.group.targetGroupArns),
    goesBackWithoutReads: goesBackWithoutReads(context),
    tasksAreMoving: areTasksMoving(context),
    atFullStrength: group.group.capacityInService >= group.group.desired,
    hasFilledFleet: (service) => hasFilledFleet(context, service),
  };
}

/** Whether the refresh has displaced tasks that ECS has yet to place: by a drain, or by a crash on a new host. */
function areTasksMoving(context: Context): boolean {
  const { evidence, hosts } = context.rollout;
  const isRecent = (at: number): boolean => ageOf(context, at) < PLACED_WITHIN_SECONDS;
  // A `victim` is a host that Auto Scaling is terminating, and a `released` one is drained and has been let go.
  // `times.busy` is set for a host that has had a task.
  const isGivingUpTasks = (host: Host): boolean =>
    host.state.is === 'released'
      ? isRecent(host.state.since)
      : isDraining(host, 'victim') || isDraining(host, 'rejected');
  return (
    context.hosts.some((host) => host.times.busy !== undefined && isGivingUpTasks(host)) ||
    evidence.crashes.some(({ host, at }) => hosts[host]?.side === 'new' && isRecent(at))
  );
}
