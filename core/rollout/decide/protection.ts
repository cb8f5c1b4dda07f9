import { isServing } from '../hosts.ts';
import type { Host } from '../progress.ts';
import type { Turn } from './turn.ts';

/**
 * Held hosts make the group too big. If the refresh ends, by a cancel or by AWS giving up, Auto Scaling trims the
 * oldest version first: the hosts that work. So as many as the group should have stay protected, which a refresh
 * overrides. Any beyond that are left to a scale-in, those that `goesFirst` picks before the others. `exposed` hosts get none.
 */
export function protectCapacity(turn: Turn, goesFirst: (host: Host) => boolean, exposed: Host[] = []): void {
  const { group } = turn;
  const serving = turn.hosts.filter((host) => isServing(host) && !exposed.includes(host));
  const excess = group.weighted ? 0 : Math.max(0, serving.length - group.desired);
  const inOrder = [...serving.filter(goesFirst), ...serving.filter((host) => !goesFirst(host))];
  const protectedIds = protectedAmong(turn);
  liftProtection(turn, [...inOrder.slice(0, excess), ...exposed]);
  // ECS takes its time to lift its own protection from a host that has drained.
  for (const host of exposed) {
    if (isServing(host) && protectedIds.has(host.id) && turn.registration(host)?.taskCount === 0)
      turn.doTo(host, 'unprotect');
  }
  for (const host of inOrder.slice(excess).filter(({ id }) => !protectedIds.has(id))) {
    host.protectedByUs = true;
    turn.doTo(host, 'protect');
  }
}

/** Without skip matching a refresh replaces every host, but for the protected. That fails where ECS sets protection too. */
export function goesBackByProtection({ back, group }: Turn): boolean {
  return !back.skipMatching && !group.protectsNewInstances;
}

/** Protection is lifted last in a poll, and ECS's own only once a failed host has drained. */
export function isLosingProtection(turn: Turn, host: Host): boolean {
  if (!isServing(host)) return false;
  const isDraining = host.failure !== undefined && turn.secondsSince(host.failure.at) < turn.rules.drainTimeout;
  return host.protectedByUs === true || (isDraining && protectedAmong(turn).has(host.id));
}

function protectedAmong({ group }: Turn): Set<string> {
  return new Set(group.instances.flatMap((instance) => (instance.protected ? [instance.id] : [])));
}

export function liftProtection(turn: Turn, hosts: Host[]): void {
  const protectedIds = protectedAmong(turn);
  for (const host of hosts.filter((own) => own.protectedByUs && isServing(own))) {
    // Under managed termination protection, a host with tasks is one that ECS wants protected too.
    const wantedByEcs = turn.group.protectsNewInstances && turn.registration(host)?.taskCount !== 0;
    if (protectedIds.has(host.id) && !wantedByEcs) turn.doTo(host, 'unprotect');
    else host.protectedByUs = undefined;
  }
}
