// The temporary changes to a group. Each is written to the journal here, before the action that makes it.
import { type LaunchSetting, launchesAlike, surgeSize } from '../../group.ts';
import { isLaunching, isServing } from '../hosts.ts';
import type { Host, Verdict } from '../progress.ts';
import type { Turn } from './turn.ts';
import { cancel } from './verdict.ts';

/** A new launch template version can be unknown to Auto Scaling for a while. */
const REJECTION_PATIENCE = 90;
const STALE_READS = 20;
const MOST_GROWTH = 2;

export function keepHooksOn(turn: Turn): void {
  const { journal } = turn.progress;
  journal.hooks ??= 'wanted';
  if (journal.hooks === 'wanted' || turn.snapshot.hooksMissing) turn.do({ type: 'put-hooks' });
}

/**
 * Held hosts make the group too big. If the refresh ends, by a cancel or by AWS giving up, Auto Scaling trims the
 * oldest version first: the hosts that work. So as many as the group should have stay protected, which a refresh
 * overrides. Any beyond that are left to a scale-in, those that `goesFirst` picks before the others.
 */
export function protectCapacity(turn: Turn, goesFirst: (host: Host) => boolean): void {
  const { group } = turn;
  const serving = turn.hosts.filter((host) => isServing(host) && !host.evicted);
  const excess = group.weighted ? 0 : Math.max(0, serving.length - group.desired);
  const inOrder = [...serving.filter(goesFirst), ...serving.filter((host) => !goesFirst(host))];
  const protectedIds = protectedAmong(turn);
  liftProtection(turn, [...inOrder.slice(0, excess), ...turn.hosts.filter((host) => host.evicted)]);
  for (const host of inOrder.slice(excess).filter(({ id }) => !protectedIds.has(id))) {
    host.protectedByUs = true;
    turn.doTo(host, 'protect');
  }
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

export function makeRoomForSurge(turn: Turn): void {
  const { group, rules } = turn;
  const { journal } = turn.progress;
  // A maximum that we did not set is the owner's new choice.
  const ours = journal.maxSize?.raised.includes(group.maxSize)
    ? journal.maxSize
    : { original: group.maxSize, raised: [] };
  // A scaling policy can grow into the room that we add. It gets more only when the refresh has none, and not for ever.
  const isStuck = group.desired >= group.maxSize && !turn.hosts.some(isLaunching);
  const size = Math.min(group.desired, isStuck ? MOST_GROWTH * ours.original + 1 : ours.original);
  const needed = size + surgeSize(size, rules.minHealthyPercentage, rules.maxHealthyPercentage);
  if (group.maxSize >= needed) return;
  journal.maxSize = { original: ours.original, raised: [...new Set([...ours.raised, needed])] };
  turn.do({ type: 'set-max-size', maxSize: needed });
}

export function restoreMaxSize(turn: Turn): void {
  const { journal } = turn.progress;
  if (journal.maxSize?.raised.includes(turn.group.maxSize) && turn.group.minSize <= journal.maxSize.original) {
    const { original } = journal.maxSize;
    if (turn.group.desired > original) {
      turn.warn(
        'scaled-back',
        `${turn.group.name} had grown past its MaxSize of ${original} while that was raised, and was scaled back to it.`,
      );
    }
    turn.do({ type: 'set-max-size', maxSize: original });
  } else journal.maxSize = undefined;
}

/** `taken` means that someone else has since pointed the group elsewhere. */
export function pointGroup(turn: Turn, setting: LaunchSetting): 'pointed' | 'pointing' | 'taken' {
  const { leg } = turn.progress;
  if (launchesAlike(turn.group.setting, setting)) {
    Object.assign(leg, { pointedAt: turn.now, strayedAt: undefined });
    return 'pointed';
  }
  if (leg.pointedAt !== undefined) {
    leg.strayedAt ??= turn.now;
    turn.pollIn(5);
    return turn.isOver(leg.strayedAt, STALE_READS) ? 'taken' : 'pointing';
  }
  turn.do({ type: 'point-group', setting });
  turn.pollIn(leg.rejection ? 10 : 1);
  return 'pointing';
}

/** Keeps the group on the setting, and gives up if someone else has moved it off. */
export function repointedVerdict(turn: Turn, setting: LaunchSetting): Verdict | undefined {
  if (pointGroup(turn, setting) !== 'taken') return undefined;
  return cancel(
    `Someone else changed what ${turn.group.name} launches in the middle of the refresh. CloudTrail shows who.`,
  );
}

/** AWS's words, once it has turned down a change for too long to blame on timing. */
export function lastingRejection(turn: Turn): string | undefined {
  const { rejection } = turn.progress.leg;
  return rejection && turn.secondsSince(rejection.since) >= REJECTION_PATIENCE ? rejection.message : undefined;
}
