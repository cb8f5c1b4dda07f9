// An empty group has no host to replace. Its desired capacity is raised to 1 for a while, so that the change can be
// proven on one host: the canary. That is a temporary change, so it has an entry in the rollout's journal until it is
// undone. The entry's `lastSet` is the last desired capacity that Auto Scaling accepted from us.
//
// A rollout has a "verdict" once it has decided to go back. The "bake" is its final watch of the new hosts.

import { isDeepStrictEqual } from 'node:util';
import { goesBackWithoutReads } from '../../analysis/host-facts.ts';
import {
  ageOf,
  type Context,
  forEachGroup,
  type GroupContext,
  instancesOf,
  replicasOf,
  runsChange,
} from '../../context.ts';
import { act, actOn, type Effect, rollBack, surveyIn, waitFor, wakeIn, warn } from '../../effects.ts';
import { hasLeft, isInService, isWarm } from '../../state/host.ts';
import { awaitedControl, verdictOf } from '../../state/rollout.ts';
import { isSettled } from '../group/launch-setting.ts';
import { isCurrent, mayLaunchControl, outdatedOf } from '../group/replacement.ts';
import { type ChangeOf, type ChangePlan, NOTHING } from './types.ts';

/** Auto Scaling's reads can lag behind a write by about this long. */
const STALE_READ_SECONDS = 30;
const MOST_CANARIES_LOST = 3;

/**
 * Whether the group still has to show one working host of the change. A group with the same template and instance
 * types can show that for it, and one whose MaxSize is 0 was switched off on purpose.
 */
export function awaitsFirstHost(context: Context, group: GroupContext): boolean {
  const { config, rollout } = context;
  if (verdictOf(rollout) || config.isRollback || config.trialOnly || group.group.maxSize === 0) return false;
  const hasProvenHost = Object.values(rollout.hosts).some(
    (host) =>
      host.group === group.name &&
      runsChange(group, host) &&
      !host.failure &&
      (host.side === 'old' || host.times.served !== undefined),
  );
  const hasTwin = context.groups.some(
    (other) =>
      other !== group &&
      other.hosts.some(isInService) &&
      isDeepStrictEqual(other.forward.setting, group.forward.setting),
  );
  return !hasProvenHost && !hasTwin;
}

/** A canary stays through the bake, and through the control if it failed. */
export function isCanaryStillNeeded({ rollout }: Context, { name }: Pick<GroupContext, 'name'>): boolean {
  return verdictOf(rollout) ? awaitedControl(rollout)?.group === name : rollout.clock.bakedAt === undefined;
}

/** Launches, keeps or removes the canary. Returning no journal entry (`NOTHING`) leaves the group's size as it is. */
export function keepCanary(context: Context, group: GroupContext, change: ChangeOf<'canary'> | undefined): ChangePlan {
  const { desired, minSize } = group.group;
  if (!change) {
    const added: ChangeOf<'canary'> = { of: 'canary', group: group.name, since: context.now };
    return desired === 0 && needsCanary(context, group) ? setDesired(added, 1) : NOTHING;
  }
  // Something else has asked for hosts, so the size is no longer ours to set.
  if (desired > 1 || minSize > 0) return NOTHING;
  const { lastSet } = change;
  // A size other than the one that we set is a stale read at first. If it lasts, someone else has set it.
  if (lastSet && lastSet.desired !== desired)
    return ageOf(context, lastSet.at) < STALE_READ_SECONDS ? keep(change, wakeIn(3)) : NOTHING;
  if (lastSet?.desired === 0) return awaitRemoval(group, change);
  if (isCanaryStillNeeded(context, group)) return desired === 0 ? setDesired(change, 1) : keep(change);

  // The canary has done its job. It is removed, unless tasks have come to depend on it.
  const tasks = group.hosts
    .filter((host) => isInService(host) && !host.failure)
    .map((host) => replicasOf(context, host));
  // Wait for a poll that reads every task (a survey), unless this is a rollback whose reads keep failing.
  if (tasks.includes(undefined) && !goesBackWithoutReads(context)) return keep(change, surveyIn(2));
  if (!tasks.some((each) => each?.length)) return setDesired(change, 0);
  const message = `${group.name} was empty, and keeps the one instance that was launched to test it, because tasks now run there.`;
  return { changes: [], effects: [warn('canary-kept', message)] };
}

/**
 * Ends the refresh if something keeps scaling the group back to zero. Otherwise canaries would be launched for ever.
 */
export const watchCanaries = forEachGroup((context, group) => {
  if (!isCurrent(context, group) || group.group.desired > 0 || !awaitsFirstHost(context, group)) return [];
  const lost = Object.values(context.rollout.hosts).filter(
    (host) => host.group === group.name && host.side === 'new' && !host.failure && hasLeft(host),
  );
  if (lost.length < MOST_CANARIES_LOST) return [];
  const happened = `${group.name} was scaled back to zero each time that an instance was launched to test the change.`;
  return [rollBack('untried', `${happened}\nIts activity history shows what did that.`)];
});

function needsCanary(context: Context, group: GroupContext): boolean {
  if (!isCurrent(context, group)) return false;
  if (context.rollout.phase.is === 'control') return mayLaunchControl(context, group);
  // A warm pool is refreshed first, or the canary would come out of it on the old version.
  return awaitsFirstHost(context, group) && isSettled(group, 'forward') && outdatedOf(context, group).length === 0;
}

const keep = (change: ChangeOf<'canary'>, ...effects: Effect[]): ChangePlan => ({ changes: [change], effects });

function setDesired(change: ChangeOf<'canary'>, desired: 0 | 1): ChangePlan {
  return keep(change, act({ type: 'set-desired', group: change.group, desired }), wakeIn(2));
}

/**
 * Waits for the canary to terminate. Its scale-in protection is removed, since some groups protect every new instance.
 */
function awaitRemoval(group: GroupContext, change: ChangeOf<'canary'>): ChangePlan {
  const hosts = group.hosts.filter((host) => !isWarm(host));
  if (hosts.length === 0) return NOTHING;
  const instances = instancesOf(group);
  const protectedHosts = hosts.filter((host) => isInService(host) && instances.get(host.id)?.protected);
  const unprotect = protectedHosts.map((host) => actOn(host, { type: 'unprotect' }));
  return keep(change, ...unprotect, waitFor('the canary to terminate'), wakeIn(5));
}
