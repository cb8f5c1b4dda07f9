// Decides what happens to hosts outside of a batch: which launches are rejected at the gate (our launch hook), which
// are admitted because they cost no old host, and when a host that failed in service is terminated. A rollout has a
// "verdict" once it has decided to go back, and launches `restored` hosts, of the old version, from then on.
import { healthProblemOf } from '../../analysis/checks/health.ts';
import { goesBackWithoutReads, hostObserver } from '../../analysis/host-facts.ts';
import { ageOf, type Context, forEachGroup, type GroupContext, replicasOf } from '../../context.ts';
import { type Effect, wakeIn, warn } from '../../effects.ts';
import {
  type Host,
  isCandidate,
  isDraining,
  isHealthy,
  isLaunching,
  isLeaving,
  isOnHook,
  isWarm,
} from '../../state/host.ts';
import { verdictOf } from '../../state/rollout.ts';
import { moveToState } from '../hosts.ts';
import { isSettled, wasTakenOut } from './launch-setting.ts';
import { failedLaunchesOf } from './launches.ts';
import { isAtRest } from './refresh.ts';
import { candidatesOf, failedInServiceOf, freePlaces, gapTo, needsRefresh, outdatedIn, workOf } from './replacement.ts';

/** A rejected host that still has tasks after this long is taken to have nowhere to drain them to. */
const NO_ROOM_AFTER_SECONDS = 120;
/** If no replacement for a failed host has been launched in this time, the host is terminated without one. */
const NO_REPLACEMENT_AFTER_SECONDS = 300;

/**
 * The hosts that may be admitted: they have passed their checks (`held`), and this very poll saw them healthy. A host
 * of the old version may do without that, but only in a rollback whose reads keep failing.
 */
export function readyOf(context: Context, group: GroupContext): Host[] {
  const observationOf = hostObserver(context, group);
  const isSeenHealthy = (host: Host): boolean => {
    const healthProblem = healthProblemOf(host, observationOf(host));
    return healthProblem.known
      ? healthProblem.value === undefined
      : host.side !== 'new' && goesBackWithoutReads(context);
  };
  const isRefused = refusedIn(context, group);
  return candidatesOf(group).filter(
    (host) => isHealthy(host) && isOnHook(host) && isSeenHealthy(host) && !isRefused(host),
  );
}

export const admit = (context: Context, group: GroupContext, hosts: Host[]): Effect[] =>
  moveToState(context, group, hosts, { is: 'admitted', since: context.now });

/**
 * Gives a test for the hosts that the gate must refuse. After a verdict those are the new hosts, with two exceptions: a
 * cancel keeps the ones that had passed, and a group that is left on the new version has nothing else to launch.
 */
function refusedIn({ rollout }: Context, { progress }: GroupContext): (host: Host) => boolean {
  const verdict = verdictOf(rollout);
  // A `left` setting is one that we will not put back. `wasTakenOut` means that it no longer holds our change.
  if (!verdict || (progress.launch.is === 'left' && !wasTakenOut(progress))) return () => false;
  return ({ side, state }) => side === 'new' && !(verdict.keepsNewHosts && state.is === 'held');
}

/**
 * Once a rollback begins (`stopping`), rejections wait until the instance refresh has ended and the launch setting is
 * back. Before that, Auto Scaling would answer each by launching another host like it.
 */
function mayTurnAway(context: Context, group: GroupContext): boolean {
  if (context.rollout.phase.is !== 'stopping') return true;
  return isAtRest(context, group) && isSettled(group, 'back');
}

/** Rejects the launches that have failed, are refused, or are not needed. Each is drained, and then abandoned. */
export const turnAway = forEachGroup((context, group) => {
  if (!mayTurnAway(context, group)) return [];
  const isRefused = refusedIn(context, group);
  const isForward = !verdictOf(context.rollout);
  // A failed host stays until its console has been read, unless the refresh has stopped and no longer needs that.
  const isDiagnosisDone = (host: Host): boolean =>
    Boolean(host.failure?.diagnosis) || (!isForward && host.side === 'new');
  const failed = group.hosts.filter((host) => host.state.is === 'failed' && isLaunching(host) && isDiagnosisDone(host));
  // A candidate is a host at the gate that may yet be admitted.
  const refused = group.hosts.filter((host) => isCandidate(host) && isRefused(host));
  const rejected = [...failed, ...refused, ...surplusOf(context, group).filter((host) => !isRefused(host))];
  const warnings = failed.flatMap((host) => (isForward || host.side === 'restored' ? warnOf(host) : []));
  return [
    ...moveToState(context, group, rejected, { is: 'draining', why: 'rejected', since: context.now }),
    ...warnings,
  ];
});

const warnOf = ({ failure }: Host): Effect[] =>
  failure?.diagnosis ? [warn('instance-failed', failure.diagnosis)] : [];

/** With no refresh of ours on the group, a launch is the group's own, such as one that rebalances its zones. */
function launchesByItself(context: Context, group: GroupContext): boolean {
  return group.progress.refresh === undefined && !needsRefresh(context, group) && group.group.desired > 0;
}

/**
 * The launches of our instance refresh that fill no gap and replace no host. An `evicted` host has failed in service
 * and is about to be terminated, so it still needs a replacement.
 */
function surplusOf(context: Context, group: GroupContext): Host[] {
  if (launchesByItself(context, group)) return [];
  const { outdated, failedInService } = workOf(context, group);
  const evicted = group.hosts.filter((host) => isDraining(host, 'evicted')).length;
  const isRefused = refusedIn(context, group);
  const { weighted, capacityInService, desired } = group.group;
  // A host's weight is unknown until it is in service, so a weighted group that is short may need every launch.
  if (weighted && capacityInService < desired) return [];
  const needed = gapTo(desired, group) + evicted + failedInService.length;
  const admissible = candidatesOf(group).filter((host) => !isRefused(host));
  const beyond = admissible.slice(needed);
  // While hosts remain to be replaced, only launches that are themselves outdated are of no use.
  if (outdated.length > 0) return beyond.filter(outdatedIn(context, group));
  return isAtRest(context, group) ? beyond : [];
}

/**
 * Terminates hosts that failed in service, each once a proven host is ready to replace it, so the group is never short.
 */
export const evictFailedHosts = forEachGroup((context, group) => {
  const { failedInService } = workOf(context, group);
  if (failedInService.length === 0) return [];
  const evicted = group.hosts.filter((host) => isDraining(host, 'evicted')).length;
  const leaving = evicted + group.hosts.filter(isLeaving).length;
  const spareReplacements = readyOf(context, group).length - gapTo(group.group.desired, group) - evicted;
  const lastProgressAt = Math.max(
    ...failedInServiceOf(context, group).map(({ failure }) => failure?.at ?? 0),
    ...group.hosts.map(({ times }) => times.launched ?? 0),
  );
  const isOverdue = ageOf(context, lastProgressAt) >= NO_REPLACEMENT_AFTER_SECONDS;
  const batchSize = context.config.batchSize ?? Number.POSITIVE_INFINITY;
  const roomInBatch = isOverdue ? failedInService.length : batchSize - leaving;
  // If nothing is launching and no launch has failed, only terminating a host will make Auto Scaling launch one.
  const isNothingComing =
    isOverdue && evicted === 0 && candidatesOf(group).length === 0 && failedLaunchesOf(context, group)?.length === 0;
  const count = Math.min(roomInBatch, isNothingComing ? 1 : spareReplacements);
  const going = failedInService.slice(0, Math.max(0, count));
  // After a verdict, failed new hosts are expected, and get no warning of their own.
  const warnings = going.flatMap((host) => (verdictOf(context.rollout) && host.side === 'new' ? [] : warnOf(host)));
  return [
    ...moveToState(context, group, going, { is: 'draining', why: 'evicted', since: context.now }),
    ...warnings,
    wakeIn(10),
  ];
});

/**
 * Admits the hosts that cost no old host, without waiting for a trial or a batch: those that fill a gap in the group,
 * those bound for the warm pool, and the group's own launches.
 */
export const fillGaps = forEachGroup((context, group) => {
  const isRefused = refusedIn(context, group);
  const warm = group.hosts.filter(
    (host) => host.state.is === 'held' && isWarm(host) && isOnHook(host) && !isRefused(host),
  );
  const places = freePlaces(context, group);
  if (places === 0) {
    const ready = readyOf(context, group);
    if (launchesByItself(context, group)) return admit(context, group, [...warm, ...ready]);
    // A warm pool can answer a gap with a host of the old version. No trial can use that host, and Auto Scaling
    // launches no other while it is held.
    const ofOldVersion = ready.filter(({ side }) => side === 'old').slice(0, gapTo(group.group.desired, group));
    return admit(context, group, [...warm, ...ofOldVersion]);
  }
  const available = [...readyOf(context, group), ...withNowhereToDrain(context, group)];
  return admit(context, group, [...warm, ...available.slice(0, places)]);
});

/**
 * Rejected hosts whose tasks have nowhere to go. Auto Scaling launches a replacement only once such a host has gone, so
 * its drain would never end. Admitting it, and replacing it from service, brings the replacement first.
 */
function withNowhereToDrain(context: Context, group: GroupContext): Host[] {
  if (candidatesOf(group).length > 0) return [];
  // A host that has had tasks is also kept for as long as ECS cannot be read, and must not block a scale-out meanwhile.
  const mayHaveTasks = (host: Host): boolean => {
    const replicas = replicasOf(context, host);
    return replicas ? replicas.length > 0 : host.times.busy !== undefined && goesBackWithoutReads(context);
  };
  return group.hosts.filter(
    (host) =>
      host.state.is === 'draining' &&
      host.state.why === 'rejected' &&
      isOnHook(host) &&
      ageOf(context, host.state.since) >= NO_ROOM_AFTER_SECONDS &&
      mayHaveTasks(host),
  );
}
