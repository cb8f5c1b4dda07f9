// Undoes what is temporary and takes the gate off a group. The hooks go last, once nothing waits on them.
import { isAtGate, isLaunching, isLeaving, isServing } from '../hosts.ts';
import { enterPhase, type Host, newLeg, type Progress } from '../progress.ts';
import type { Rules } from '../rules.ts';
import { seeOff } from './departures.ts';
import { drainVerdict } from './drain.ts';
import { restoreMaxSize } from './group-changes.ts';
import { admit, isAnswered } from './holds.ts';
import { liftProtection } from './protection.ts';
import type { Turn } from './turn.ts';

/** How long Auto Scaling gets to trim a surplus while the termination hook can still drain it. */
const TRIM_PATIENCE = 300;

export function close(turn: Turn): void {
  const { progress, group, hosts } = turn;
  const { journal } = progress;
  if (journal.hooks === undefined) {
    nextLeg(turn.rules, progress, turn.now);
    turn.pollIn(1);
    return;
  }
  for (const host of hosts) {
    host.onTrial = undefined;
    if (isAtGate(host) && host.failure) host.dismissed = true;
  }
  admit(turn, true);
  drainVerdict(turn);
  seeOff(turn);
  restoreMaxSize(turn);
  // While a host is held, lifting the protection would let Auto Scaling trim a working one in its place.
  const launchesFail = turn.secondsSince(progress.phaseSince) >= 2 * turn.rules.readyTimeout;
  const holdsUp = (host: Host): boolean =>
    isLaunching(host) && (!launchesFail || Boolean(turn.registration(host)?.taskCount));
  if (!hosts.some(holdsUp)) liftProtection(turn, hosts);

  const undone =
    !journal.maxSize &&
    !hosts.some((host) => isServing(host) && (host.protectedByUs || host.drainedByUs || host.evicted));
  const draining = hosts.some((host) => isLeaving(host) && !isAnswered(host) && !host.state.endsWith('Proceed'));
  const trimming =
    !group.weighted && group.capacityInService > group.desired && !turn.isOver(progress.movedAt, TRIM_PATIENCE);
  if (undone && !draining && !trimming && !hosts.some(holdsUp)) turn.do({ type: 'delete-hooks' });
  if (!draining && !hosts.some(holdsUp)) turn.pollIn(Math.floor(1 + turn.secondsSince(progress.movedAt) / 10));
}

/** Forward the groups roll in order and then bake; back they go in reverse, from the one that was stopped. */
export function nextLeg(rules: Rules, progress: Progress, now: number): void {
  const index = progress.groupIndex + (progress.direction === 'forward' ? 1 : -1);
  if (index < 0 || index >= rules.groups.length) {
    // Nothing watched the first groups while the others rolled, so several groups get a last look even without a bake.
    const bakes = progress.direction === 'forward' && (rules.bakeTime > 0 || rules.groups.length > 1);
    enterPhase(progress, bakes ? 'baking' : 'done', now);
    return;
  }
  Object.assign(progress, {
    groupIndex: index,
    lastGroupIndex: Math.max(index, progress.lastGroupIndex),
    leg: newLeg(now),
    journal: {},
  });
  enterPhase(progress, progress.direction === 'forward' ? 'rolling' : 'stopping', now);
}
