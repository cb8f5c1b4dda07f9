// Keeps a group at its desired capacity.
import { endActivity } from './activities.ts';
import { causes } from './causes.ts';
import { terminate } from './departure.ts';
import type { Group } from './group.ts';
import { isServing, type Pool } from './pool.ts';
import { hasRoomToReuse, returnToPool } from './reuse.ts';
import { inBalancedOrder, sortByTerminationPolicy } from './termination-order.ts';

const ALL_PROTECTED =
  'Could not scale to desired capacity because all remaining instances are protected from scale-in.';

/** A change of the desired capacity that the group has yet to follow. */
export interface Resize {
  cause: string;
  /** The capacity that the scale-in has yet to remove. */
  owed: number;
  isBlocked?: boolean;
}

function afterResize({ resize }: Group, cause: string): string {
  return resize ? `${resize.cause}  ${cause}` : cause;
}

export function scaleOut(group: Group): void {
  const { live, warm, lifecycle } = group;
  const isShort = (): boolean => live.capacity < group.targetOf(live) && group.allows('Launch');
  if (!isShort()) return;
  const replacesUnhealthy = !group.resize && lifecycle.replacesUnhealthyNext;
  const cause = replacesUnhealthy
    ? causes.replacement()
    : afterResize(group, causes.scaleOut(live.capacity, group.targetOf(live)));
  lifecycle.replacesUnhealthyNext = false;
  for (const member of warm.members) {
    if (!isShort()) return;
    if (member.phase === 'ready') lifecycle.promote(member, cause);
  }
  while (isShort() && lifecycle.launch(live, cause));
}

export function fillWarmPool(group: Group): void {
  const { warm, lifecycle } = group;
  const [from, to] = [warm.capacity, group.targetOf(warm)];
  while (warm.capacity < to && lifecycle.launch(warm, causes.scaleOut(from, to)));
}

export function scaleIn(group: Group, pool: Pool): void {
  const countsPending = group.dependencies.environment.world.assume.trimWhilePending && !pool.isWarm;
  // The warm pool keeps what a suspended scale-out has yet to take from it.
  const reserved = pool.isWarm ? Math.max(0, group.targetOf(group.live) - group.live.capacity) : 0;
  const surplus =
    (countsPending ? pool.capacity - group.rebalancing.surge : pool.serving) - group.targetOf(pool) - reserved;
  if (trim(group, pool, surplus) > 0 || surplus <= 0 || pool.isWarm) return;
  const { resize } = group;
  if (!resize || resize.isBlocked || [...pool.members].some((member) => isServing(member) && !member.protected)) return;
  resize.isBlocked = true;
  endActivity(group.activities.begin(ALL_PROTECTED, afterResize(group, causes.equilibrium())), 'Cancelled');
}

/**
 * During an instance refresh, a scale-in removes only as much as the desired capacity fell by. Any other surplus is the
 * refresh's surge.
 */
export function scaleInBesideRefresh(group: Group): void {
  const { resize, live } = group;
  if (!resize) return;
  resize.owed = Math.max(0, Math.min(resize.owed, live.serving - group.targetOf(live)));
  trim(group, live, resize.owed);
}

/**
 * Removes up to `surplus` capacity, and returns how much. It takes only unprotected instances in service whose weight
 * fits.
 */
function trim(group: Group, pool: Pool, surplus: number): number {
  if (surplus <= 0 || !group.allows('Terminate')) return 0;
  const [from, to] = [pool.capacity, pool.capacity - surplus];
  const candidates = [...pool.members].filter((member) => isServing(member) && (pool.isWarm || !member.protected));
  let taken = 0;
  for (const member of inBalancedOrder(group, pool, sortByTerminationPolicy(group, candidates))) {
    if (taken + pool.weightOf(member) > surplus) continue;
    taken += pool.weightOf(member);
    const isReused = !pool.isWarm && hasRoomToReuse(group);
    const cause = afterResize(group, causes.scaleIn(member.machine.id, from, to, isReused));
    (isReused ? returnToPool : terminate)(group, member, cause);
    if (taken === surplus) break;
  }
  if (group.resize && !pool.isWarm) group.resize.owed = Math.max(0, group.resize.owed - taken);
  return taken;
}
