// Starts, restarts and cancels Auto Scaling's own instance refresh, which does the launching and terminating. One runs
// on a group for as long as the group has hosts to replace. Its `terms` are the preferences that it is started with. A
// rollout has a "verdict" once it has decided to go back.
// https://docs.aws.amazon.com/autoscaling/ec2/userguide/instance-refresh-overview.html

import { isDeepStrictEqual } from 'node:util';
import type { Refresh, RefreshTerms } from '../../../aws/refreshes.ts';
import { ifKnown } from '../../../model/read.ts';
import { ageOf, type Context, forEachGroup, type GroupContext } from '../../context.ts';
import { quoteLines } from '../../diagnosis/quote.ts';
import { act, cancel, type Effect, rollBack, setGroup, setRollout, waitFor, wakeIn } from '../../effects.ts';
import { type Host, isLaunching, isOnHook, keptOf } from '../../state/host.ts';
import { currentGroup, type OurRefresh, verdictOf } from '../../state/rollout.ts';
import { runStepsBeforeRefresh } from './batch-steps.ts';
import { failedLaunchesOf } from './launches.ts';
import { boundsOf, candidatesOf, destinationOf, gapTo, isCurrent, needsRefresh, workOf } from './replacement.ts';

/** How many times in a row an instance refresh that replaced no host is started again. */
const FRUITLESS_RESTARTS = 2;
/**
 * If our hook has held a host for this long, the instance refresh's lack of progress is our doing, and is not counted.
 */
const LONG_HOLD_SECONDS = 1800;
/**
 * How long AWS gets to list an instance refresh: `asked` if the reply to its start was lost, `started` if we have its
 * ID.
 */
const LISTED_WITHIN_SECONDS = { asked: 120, started: 600 };
/**
 * An instance refresh that launches no replacement for a failed host in this time is restarted. It launches nothing
 * while it waits for a termination, and that termination's drain may be waiting for the replacement.
 */
const REPLACEMENT_WITHIN_SECONDS = 120;

/** The state of our instance refresh. An `unlisted` one has been requested, and may yet appear. */
export type RefreshStatus = 'none' | 'unknown' | 'unlisted' | 'active' | 'over';

function listed({ progress, refreshes }: GroupContext): Refresh | undefined {
  return ifKnown(refreshes)?.find(({ id }) => id === progress.refresh?.id);
}

function statusOf(context: Context, group: GroupContext): RefreshStatus {
  const asked = group.progress.refresh;
  if (!asked) return 'none';
  if (!group.refreshes.known) return 'unknown';
  const refresh = listed(group);
  // A refresh that is Cancelling launches no more hosts, so it counts as over even while it waits for the held ones.
  if (refresh) return refresh.active && refresh.status !== 'Cancelling' ? 'active' : 'over';
  return ageOf(context, asked.requestedAt) < LISTED_WITHIN_SECONDS[asked.id ? 'started' : 'asked']
    ? 'unlisted'
    : 'over';
}

/** Whether it is certain that no instance refresh of ours is launching hosts in the group. */
export const isAtRest = (context: Context, group: GroupContext): boolean =>
  ['none', 'over'].includes(statusOf(context, group));

/**
 * StartInstanceRefresh takes no idempotency token. After a lost reply, ours is the new one that has our preferences.
 */
export const recogniseRefresh = forEachGroup((context, group) => {
  const asked = group.progress.refresh;
  const refreshes = ifKnown(group.refreshes);
  if (!asked || asked.seen || !refreshes) return [];
  const isOurs = ({ id, terms }: Refresh): boolean =>
    asked.id ? id === asked.id : !asked.earlierIds.includes(id) && isDeepStrictEqual(terms, asked.terms);
  const ours = refreshes.find(isOurs);
  if (ours) return [setGroup(group, { refresh: { ...asked, id: ours.id, seen: true } })];
  const { clock } = context.rollout;
  // Note how far AWS's reads lag behind our writes. A rollback keeps our lifecycle hooks on for at least twice as long.
  const readLag = Math.max(clock.readLag, ageOf(context, asked.requestedAt));
  return asked.id ? [setRollout({ clock: { ...clock, readLag } })] : [];
});

export const keepRefreshing = forEachGroup((context, group) => {
  const { name, progress, refreshes } = group;
  const { outdated, failedInService } = workOf(context, group);
  const hasWork = needsRefresh(context, group);
  const status = statusOf(context, group);
  const refresh = listed(group);
  const isForward = !verdictOf(context.rollout);
  const wasCancelledByOthers = refresh && !progress.refresh?.cancelled && /^Cancel|^Rollback/.test(refresh.status);
  if (isForward && wasCancelledByOthers) {
    const who = "CloudTrail shows who; Terraform's instance_refresh block does this.";
    return [cancel(`Someone else cancelled the instance refresh ${refresh.id} of ${name}. ${who}`)];
  }
  const foreign = ifKnown(refreshes)?.find(({ id, active }) => active && id !== progress.refresh?.id);
  if (foreign && isForward) return [cancel(`Someone else started the instance refresh ${foreign.id} of ${name}.`)];
  if (status === 'active') return isUnwanted(context, group, hasWork, failedInService) ? stop(group) : [];
  if (isFinishedWith(context, group, hasWork)) return [setGroup(group, { refresh: undefined })];
  if (!hasWork || !refreshes.known) return [];
  if (foreign || refresh?.active)
    return [waitFor(`the end of the instance refresh ${(foreign ?? refresh)?.id}`), wakeIn(5)];
  if (status === 'unlisted' && progress.refresh)
    return progress.refresh.id ? [wakeIn(5)] : start(group, progress.refresh);
  return restart(context, group, outdated, refresh);
});

/**
 * Whether an instance refresh that replaced a failed host, while another group was rolling, can be forgotten. Until it
 * is, the group's hosts keep their scale-in protection.
 */
function isFinishedWith(context: Context, group: GroupContext, hasWork: boolean): boolean {
  const isOver = statusOf(context, group) === 'over' && !hasWork && !group.hosts.some(isLaunching);
  return isOver && context.rollout.phase.is !== 'stopping' && !isCurrent(context, group);
}

/**
 * Whether our running instance refresh should be cancelled: it has nothing to do, or it is stuck and needs a restart.
 */
function isUnwanted(context: Context, group: GroupContext, hasWork: boolean, failedInService: Host[]): boolean {
  // No group is current in the phases that replace no host.
  if (group.progress.refresh?.cancelled || currentGroup(context.rollout) === undefined) return true;
  if (!hasWork && context.rollout.phase.is === 'control') return true;
  // It is cancelled if more hosts wait at our launch hook than the group is short of.
  if (!hasWork) return candidatesOf(group).length > gapTo(group.group.desired, group);
  const since = Math.max(
    group.progress.refresh?.requestedAt ?? 0,
    ...failedInService.map(({ failure }) => failure?.at ?? 0),
  );
  const isIdle = !group.hosts.some(isLaunching) && failedLaunchesOf(context, group)?.length === 0;
  // Auto Scaling would also wait for a host that a terminate step keeps, which must not hold up the way back.
  const isHeldUp = verdictOf(context.rollout) !== undefined && group.hosts.some(keptOf);
  return (failedInService.length > 0 || isHeldUp) && isIdle && ageOf(context, since) >= REPLACEMENT_WITHIN_SECONDS;
}

/** CancelInstanceRefresh takes no ID, so call this only if this very poll saw that the active refresh is ours. */
function stop(group: GroupContext): Effect[] {
  const refresh = group.progress.refresh && { ...group.progress.refresh, cancelled: true };
  return [setGroup(group, { refresh }), act({ type: 'cancel-refresh', group: group.name }), wakeIn(2)];
}

function start(group: GroupContext, refresh: OurRefresh): Effect[] {
  return [
    setGroup(group, { refresh, checkBeforeRefresh: undefined }),
    act({ type: 'start-refresh', group: group.name, terms: refresh.terms }),
    wakeIn(2),
  ];
}

/**
 * Starts an instance refresh. AWS ends one after an hour without progress, even if our own hook caused the wait, so
 * that alone is no failure. The rollout goes back only when several in a row have replaced nothing.
 */
function restart(context: Context, group: GroupContext, outdated: Host[], ended: Refresh | undefined): Effect[] {
  const { launch, refresh: last } = group.progress;
  // No instance refresh starts unless we have set, or are setting, the version that the group launches.
  if (launch.is !== 'pointing' && launch.is !== 'pointed') return [];
  const isLongHeld = (host: Host): boolean =>
    isOnHook(host) && ageOf(context, host.times.draining ?? host.times.launched ?? context.now) >= LONG_HOLD_SECONDS;
  const wasFruitless = last?.id && !last.cancelled && outdated.length >= last.outdated && !group.hosts.some(isLongHeld);
  const fruitless = wasFruitless ? last.fruitless + 1 : 0;
  if (fruitless > FRUITLESS_RESTARTS) {
    const message = `Auto Scaling ended the instance refresh of ${group.name} as ${ended?.status ?? 'unlisted'} with ${outdated.length} instances left to replace.`;
    return [rollBack('launch-failed', `${message}${quoteLines(ended?.reason, 3)}\nRead the group's activity history.`)];
  }
  const steps = runStepsBeforeRefresh(context, group, outdated);
  // The user's own `batch` steps must pass first if the start would terminate a host at once.
  if (!steps.isThrough) return steps.effects;
  const refresh: OurRefresh = {
    terms: termsOf(context, group, outdated),
    requestedAt: context.now,
    firstAt: last?.firstAt ?? context.now,
    earlierIds: ifKnown(group.refreshes)?.map(({ id }) => id) ?? [],
    outdated: outdated.length,
    fruitless,
  };
  return [...steps.effects, ...start(group, refresh)];
}

export function termsOf(context: Context, group: GroupContext, outdated: Host[]): RefreshTerms {
  // For a failed host or a control, the instance refresh is there only to launch one host. The gate admits no launch
  // that would cost a working host.
  if (outdated.length === 0)
    return { minHealthyPercentage: 100, maxHealthyPercentage: 100, skipMatching: false, sparesProtected: false };
  const { min, max } = boundsOf(context, group);
  const isForced = context.config.force && !verdictOf(context.rollout);
  return {
    minHealthyPercentage: min,
    maxHealthyPercentage: max,
    skipMatching: destinationOf(context, group).skipMatching && !isForced,
    sparesProtected: goesBackByProtection(context, group),
  };
}

/**
 * Whether a rollback protects the old hosts so that only new ones are replaced. Without skip matching, an instance
 * refresh replaces every unprotected host. This cannot be used where ECS manages the protection too.
 */
export function goesBackByProtection({ rollout }: Context, { back, group }: GroupContext): boolean {
  return verdictOf(rollout) !== undefined && !back.skipMatching && !group.protectsNewInstances;
}
