// Stops the refresh if old hosts are terminated without proven replacements. The gate relies on a launch hook holding
// up an instance refresh. That is inferred from AWS's documentation and not promised by it, so every poll checks it. A
// host's `takenBy` is its termination cause, from the group's scaling activities. A rollout has a "verdict" once it has
// decided to stop, and the gate is no longer checked then.

import { abridgedList } from '../../../config/wording.ts';
import { type Group, leastHealthy } from '../../../model/group.ts';
import { HOOK_NAMES } from '../../../model/hooks.ts';
import { ifKnown } from '../../../model/read.ts';
import type { RolloutConfig } from '../../config.ts';
import { forEachGroup } from '../../context.ts';
import { rollBack, setHost } from '../../effects.ts';
import { type Host, hasLeft } from '../../state/host.ts';
import { type GroupProgress, type Rollout, verdictOf } from '../../state/rollout.ts';

/** An admitted host can enter service and be taken out again between two polls. */
const hasServed = (host: Host): boolean =>
  host.times.served !== undefined || (host.times.admitted !== undefined && hasLeft(host));

/**
 * The hosts that the instance refresh may have terminated, if that took the group below its minimum healthy percentage.
 * A host counts until its termination cause shows that something else ended it.
 */
export function unexpectedTerminationsOf(
  config: RolloutConfig,
  rollout: Rollout,
  progress: GroupProgress,
  group: Group,
): Host[] {
  if (!progress.refresh || !progress.desired || verdictOf(rollout)) return [];
  const served = Object.values(rollout.hosts).filter((host) => host.group === group.name && hasServed(host));
  const left = served.filter(hasLeft);
  const terminatedByRefresh = left.filter(({ takenBy = 'refresh', failure }) => takenBy === 'refresh' && !failure);
  // `desired.lowest` is the group's lowest desired capacity during this refresh.
  const floor = leastHealthy(progress.desired.lowest, config.minHealthyPercentage);
  // A host's weight is unknown once it has left, so any other termination could explain a weighted group's shortfall.
  const isShort = group.weighted
    ? terminatedByRefresh.length === left.length && group.capacityInService < floor
    : served.length - terminatedByRefresh.length < floor;
  return isShort ? terminatedByRefresh : [];
}

export const watchGate = forEachGroup((context, group) => {
  const { rollout, config } = context;
  if (verdictOf(rollout) || !('group' in rollout.phase)) return [];
  // `undo` lists our temporary changes. The hooks are `seen` once a read has listed them.
  const wasSeen = rollout.undo.some((change) => change.of === 'hooks' && change.group === group.name && change.seen);
  if (wasSeen && ifKnown(group.hooks)?.includes(HOOK_NAMES.launch) === false) {
    const next =
      'CloudTrail shows who deleted it. Terraform and CloudFormation can remove hooks that they do not know.';
    return [
      rollBack(
        'gate-bypassed',
        `The lifecycle hook ${HOOK_NAMES.launch} of ${group.name} is gone, so nothing held its new instances.\n${next}`,
      ),
    ];
  }
  const unexpected = unexpectedTerminationsOf(config, rollout, group.progress, group.group);
  // Wait for the scaling activities to give each termination cause: it may be a person or a Spot reclaim.
  if (unexpected.length === 0 || unexpected.some(({ takenBy, state }) => !takenBy && state.is !== 'gone')) return [];
  const ids = abridgedList(unexpected.flatMap(({ id, takenBy }) => (takenBy ? id : [])).slice(-10));
  if (!ids) return [];
  const next =
    'A launch lifecycle hook should stop an instance refresh from terminating old instances, and here it did not. Do not refresh this group again until you know why.';
  return [
    rollBack(
      'gate-bypassed',
      `Auto Scaling took ${ids} out of ${group.name}, and fewer replacements had been admitted.\n${next}`,
    ),
  ];
});

/**
 * Stores each host's termination cause. An unhealthy old host is marked too, since losing it is no fault of the gate.
 */
export const noteTerminationCauses = forEachGroup(({ rollout }, { terminationCauses, group }) => {
  const unhealthy = group.instances.flatMap(({ id, healthy, state }) =>
    !healthy && state === 'InService' && rollout.hosts[id]?.side === 'old' ? [[id, 'unhealthy'] as const] : [],
  );
  return [...(ifKnown(terminationCauses) ?? []), ...unhealthy].flatMap(([id, takenBy]) => {
    const host = rollout.hosts[id];
    return host && !host.takenBy ? setHost({ ...host, takenBy }) : [];
  });
});
