// Answers the hooks, and keeps them from timing out until then.
import { HEARTBEAT_SECONDS } from '../../aws/hooks.ts';
import { isAtGate, isHeld, isLaunching, isWarm } from '../hosts.ts';
import type { Host } from '../progress.ts';
import type { Turn } from './turn.ts';

/** The group's own hooks can hold a host that we have answered, and AWS does not say which hook it waits on. */
const ANSWER_AGAIN_AFTER = 60;

export function isAnswered(host: Host): boolean {
  return host.answered?.hook === (isLaunching(host) ? 'launch' : 'terminate');
}

export function answer(turn: Turn, host: Host, type: 'admit' | 'abandon' | 'release'): void {
  const age = host.answered && isAnswered(host) ? turn.secondsSince(host.answered.at) : undefined;
  host.waitingFor = age === undefined ? undefined : "the group's own lifecycle hook";
  if (age === undefined || age >= ANSWER_AGAIN_AFTER) turn.doTo(host, type);
  turn.pollIn(age === undefined ? 1 : 1 + turn.secondsSince(host.heldAt ?? turn.now) / 10);
}

export function keepHolding(turn: Turn): void {
  for (const host of turn.hosts) {
    const due = host.heldAt !== undefined && turn.secondsSince(host.heldAt) >= HEARTBEAT_SECONDS / 2;
    if (due && isHeld(host) && !isAnswered(host)) turn.doTo(host, 'heartbeat');
  }
}

/** Proven, still well, and waiting on the launch hook. */
export function isReady(host: Host): boolean {
  const well = !host.failure && !host.dismissed && host.disconnectedAt === undefined;
  return isLaunching(host) && host.provenAt !== undefined && well;
}

/** How many more hosts the group needs in service. Filling that gap costs no old host. */
export function shortfall({ group, hosts }: Turn): number {
  const onTheirWay = hosts.filter(
    (host) => isLaunching(host) && !isWarm(host) && host.admittedAt !== undefined && !host.dismissed,
  ).length;
  const missing = group.desired - group.capacityInService;
  // A weight can be anything, so such a group is filled one host at a time.
  if (group.weighted) return missing > 0 && onTheirWay === 0 ? 1 : 0;
  return Math.max(0, missing - onTheirWay);
}

/** Admits the proven hosts that the group is short of, and with `surplus` the rest, each of which costs an old host. */
export function admit(turn: Turn, surplus: boolean): void {
  let places = shortfall(turn);
  for (const host of turn.hosts.filter((each) => isReady(each) || (isLaunching(each) && !isAtGate(each)))) {
    if (!isHeld(host)) {
      turn.pollIn(2);
      continue;
    }
    if (host.admittedAt === undefined && !isWarm(host) && places-- <= 0 && !surplus) continue;
    host.admittedAt ??= turn.now;
    answer(turn, host, 'admit');
  }
}
