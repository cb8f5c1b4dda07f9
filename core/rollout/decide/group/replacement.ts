// Works out which of a group's hosts a rollout must replace, and how many new ones can be admitted without costing an
// old one.
//
// A rollout has a "verdict" once it has decided to go back. Until then it heads for the new version (`forward`), and
// after that for the old one (`back`). A host's `side` is `new` if it runs the change, and `restored` if it was
// launched going back.

import { batchSize, healthyBounds, launchesAlike, leastHealthy, sourcesOf } from '../../../model/group.ts';
import type { Destination } from '../../../model/plan.ts';
import type { Context, GroupContext } from '../../context.ts';
import {
  type Host,
  hasFailedInService,
  isCandidate,
  isDraining,
  isHealthy,
  isInService,
  isWarm,
  placeOf,
} from '../../state/host.ts';
import { awaitedControl, currentGroup, type FailedCheck, type ServiceRecord, verdictOf } from '../../state/rollout.ts';

export function destinationOf({ rollout }: Context, { forward, back }: GroupContext): Destination {
  return verdictOf(rollout) ? back : forward;
}

/** Gives a test for the hosts to replace: old ones going forward, and new ones in a rollback. */
export function outdatedIn(context: Context, group: GroupContext): (host: Host) => boolean {
  const verdict = verdictOf(context.rollout);
  const sources = sourcesOf(destinationOf(context, group).setting);
  // A `doomed` host is replaced whatever its version, because the refresh is forced or cannot use skip matching.
  if (!verdict) return (host) => host.doomed === true || !sources.includes(host.source ?? '');
  const replacesNewHosts =
    !verdict.keepsNewHosts && mayGoBack(group) && !launchesAlike(group.forward.setting, group.back.setting);
  // Hosts that ran the change before this refresh are not its to undo, unless the change is blamed or still may be.
  const mayBeBlamed = verdict.blamesImage || awaitedControl(context.rollout) !== undefined;
  return (host) => replacesNewHosts && host.side === 'new' && (host.times.launched !== undefined || mayBeBlamed);
}

/**
 * Whether the group can return to the old version. False if its launch setting was never switched, if that has to stay
 * as it is (`left`), or if the rollback has given up.
 */
function mayGoBack({ progress }: GroupContext): boolean {
  return progress.launch.is !== 'left' && progress.launch.is !== 'untouched' && !progress.wayBackFailed;
}

/** The outdated hosts that are not yet being terminated or rejected. */
export function outdatedOf(context: Context, group: GroupContext): Host[] {
  const isOutdated = outdatedIn(context, group);
  const isStaying = (host: Host): boolean =>
    // In service, launching, or at rest in the warm pool. A `released` host is empty, and we have let it terminate.
    ['in', 'launching', 'pooled'].includes(placeOf(host)) &&
    host.state.is !== 'released' &&
    (host.state.is !== 'draining' || isDraining(host, 'trial'));
  return group.hosts.filter((host) => isOutdated(host) && isStaying(host));
}

/** The hosts that have failed in service, if the group can launch a better version to replace them. */
export function failedInServiceOf(context: Context, group: GroupContext): Host[] {
  const canLaunch = !verdictOf(context.rollout) || mayGoBack(group);
  return canLaunch
    ? group.hosts.filter((host) => hasFailedInService(host) && host.failure?.diagnosis !== undefined)
    : [];
}

/** Groups roll one at a time. This is true for the one whose turn it is. */
export const isCurrent = ({ rollout }: Context, { name }: GroupContext): boolean => currentGroup(rollout) === name;

/** The hosts to replace now. Outdated hosts wait until their group is the current one. Failed hosts do not. */
export function workOf(context: Context, group: GroupContext): { outdated: Host[]; failedInService: Host[] } {
  if (currentGroup(context.rollout) === undefined) return { outdated: [], failedInService: [] };
  return {
    outdated: isCurrent(context, group) ? outdatedOf(context, group) : [],
    failedInService: failedInServiceOf(context, group),
  };
}

/**
 * Whether a host can be launched for the control alone. A warm pool would hand over one that booted long ago, and
 * tasks that must stop before they move are never moved for a control.
 */
export function mayLaunchControl(context: Context, group: GroupContext): boolean {
  const { config, rollout } = context;
  // The check that the new hosts failed, if the old version has yet to be put through it.
  const failed = awaitedControl(rollout);
  const isBack = verdictOf(rollout)?.outcome === 'rolled-back' && mayGoBack(group);
  const canMoveTask = failed?.check !== 'tasks' || rollout.evidence.services.some(isMovable(failed));
  const { hasWarmPool, maxSize } = group.group;
  return (
    failed?.group === group.name && config.mayLaunchControl && isBack && canMoveTask && !hasWarmPool && maxSize > 0
  );
}

/** Whether this is one of the failed services, and can be run on a control without first stopping one of its tasks. */
const isMovable =
  ({ services = [] }: FailedCheck) =>
  ({ name, isDaemon, stopsFirst }: ServiceRecord): boolean =>
    services.includes(name) && (isDaemon || !stopsFirst);

/** True if no fresh host of the old version is in service, and no gap in the group will bring one. */
function needsControlHost(context: Context, group: GroupContext): boolean {
  if (context.rollout.phase.is !== 'control' || !mayLaunchControl(context, group)) return false;
  const { capacityInService, desired } = group.group;
  const hasOne = group.hosts.some((host) => host.side === 'restored' && isHealthy(host) && host.state.is !== 'held');
  return !hasOne && desired > 0 && capacityInService >= desired;
}

/** Whether an instance refresh should be running on the group now. */
export function needsRefresh(context: Context, group: GroupContext): boolean {
  const { outdated, failedInService } = workOf(context, group);
  return outdated.length + failedInService.length > 0 || needsControlHost(context, group);
}

export function hasWork(context: Context, group: GroupContext): boolean {
  return outdatedOf(context, group).length + failedInServiceOf(context, group).length > 0;
}

/** The instance refresh's minimum and maximum healthy percentages, and the number of hosts in a batch. */
export function boundsOf({ config }: Context, { group }: GroupContext): { min: number; max: number; batch: number } {
  const { minHealthyPercentage: min, maxHealthyPercentage: max } = healthyBounds(group.desired, config);
  return { min, max, batch: batchSize(group.desired, config) };
}

/**
 * How many more hosts bring the group to `size`. A weighted group takes one at a time, since a host's weight is
 * unknown.
 */
export function gapTo(size: number, { group, hosts }: GroupContext): number {
  const onTheirWay = hosts.filter((host) => host.state.is === 'admitted' && !isWarm(host)).length;
  const missing = size - group.capacityInService;
  if (group.weighted) return missing > 0 && onTheirWay === 0 ? 1 : 0;
  return Math.max(0, missing - onTheirWay);
}

/**
 * How many hosts can be admitted without costing an old one. An instance refresh terminates old hosts as soon as the
 * group is above its minimum healthy percentage.
 */
export function freePlaces(context: Context, group: GroupContext): number {
  const { desired } = group.group;
  const isRefreshing = group.progress.refresh !== undefined && workOf(context, group).outdated.some(isInService);
  return gapTo(isRefreshing ? leastHealthy(desired, boundsOf(context, group).min) : desired, group);
}

/**
 * The hosts at the gate that may yet be admitted, with those that have passed their checks (`held`) first. Hosts bound
 * for the warm pool are left out, since they add no capacity.
 */
export function candidatesOf({ hosts }: GroupContext): Host[] {
  const candidates = hosts.filter((host) => isCandidate(host) && !isWarm(host));
  return [
    ...candidates.filter(({ state }) => state.is === 'held'),
    ...candidates.filter(({ state }) => state.is !== 'held'),
  ];
}
