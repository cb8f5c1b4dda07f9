// Halts a refresh and sends the held hosts away. ACTION_ORDER gives the order: protect, cancel, restore, reactivate, drain.
import { quoteLines } from '../../diagnosis/quote.ts';
import { type LaunchSetting, launchesAlike, templatesOf } from '../../group.ts';
import { isLaunching, isLeaving, isServing, isWarm } from '../hosts.ts';
import { cannotGoBack, enterPhase, type Host, newLeg } from '../progress.ts';
import { ourRefresh } from './aws-refresh.ts';
import { seeOff } from './departures.ts';
import { drainVerdict } from './drain.ts';
import { keepHooksOn, lastingRejection, pointGroup, protectCapacity } from './group-changes.ts';
import { admit, isReady, shortfall } from './holds.ts';
import type { Turn } from './turn.ts';

/** Long enough for a launch from just before the cancel to be listed, and for a stopped execution's last poll to end. */
const SETTLE = 60;
const UNSEEN_PATIENCE = 600;

export function stop(turn: Turn): void {
  const { progress } = turn;
  const { leg, journal } = progress;
  const gateIsOn = journal.hooks !== undefined;
  for (const host of turn.hosts) Object.assign(host, { onTrial: undefined, doomed: undefined });
  const refreshIsOver = endRefresh(turn);
  const restored = restoreSetting(turn);
  if (refreshIsOver && restored) leg.stoppedAt ??= turn.now;
  else turn.pollIn(2);
  const settled =
    leg.stoppedAt !== undefined && (!gateIsOn || turn.isOver(leg.stoppedAt, Math.max(SETTLE, 2 * progress.readLag)));

  if (gateIsOn) {
    keepHooksOn(turn);
    protectCapacity(turn, (host) => host.side === (progress.verdict?.outcome === 'rolled-back' ? 'new' : 'old'));
    // Until then, Auto Scaling would only launch another in the place of each.
    if (leg.stoppedAt !== undefined) dismissHeldHosts(turn, leg.stoppedAt);
    if (leg.stoppedAt !== undefined) admit(turn, false);
    drainVerdict(turn);
    seeOff(turn);
  }
  if (!settled || (gateIsOn && turn.hosts.some((host) => isLaunching(host) && (host.dismissed || host.evicted))))
    return;

  const refreshesBack =
    progress.verdict?.outcome !== 'cancelled' &&
    !leg.refreshedBack &&
    !progress.untouchable.includes(turn.group.name) &&
    !launchesAlike(turn.forward.setting, turn.back.setting) &&
    turn.hosts.some(isNewCapacity);
  if (refreshesBack) {
    progress.leg = { ...newLeg(turn.now), begun: true, refreshedBack: true, excusedServices: leg.excusedServices };
    for (const host of turn.hosts) Object.assign(host, { doomed: !turn.back.skipMatching, evicted: undefined });
  }
  enterPhase(progress, refreshesBack ? 'rolling' : 'closing', turn.now);
  turn.pollIn(1);
}

const isNewCapacity = (host: Host): boolean => host.side === 'new' && !isLeaving(host) && !host.dismissed;

/** Cancels our refresh and no other, and says whether it is over. */
function endRefresh(turn: Turn): boolean {
  const refresh = ourRefresh(turn);
  const asked = turn.progress.leg.refresh;
  if (refresh === 'unseen') return turn.isOver(asked?.requestedAt ?? 0, asked?.id ? UNSEEN_PATIENCE : 2 * SETTLE);
  // Someone else's cancel waits for the held hosts, and launches no more.
  if (!refresh?.active || refresh.status === 'Cancelling') return true;
  turn.do({ type: 'cancel-refresh' });
  return false;
}

/** Whether the group launches what it is going to be left with. */
function restoreSetting(turn: Turn): boolean {
  const { progress, group, forward, back } = turn;
  if (progress.untouchable.includes(group.name)) return true;
  const leave = (why?: string): true => {
    progress.untouchable.push(group.name);
    if (why && progress.verdict) progress.verdict = cannotGoBack(progress.verdict, why);
    return true;
  };
  const newHostsWork = turn.hosts.some((host) => isServing(host) && host.side === 'new' && !host.failure);
  const caution = newHostsWork ? '' : ', which has not been proven: any instance that it adds may be broken';
  const staysOnNew = `${group.name} keeps its working instances and launches ${forward.imageId}${caution}. Start a refresh to an AMI that works.`;
  const oldImageGone = turn.snapshot.oldImageGone && `The old AMI ${back.imageId} can no longer be launched.`;

  if (![forward, back].some(({ setting }) => isSameOrAlias(group.setting, setting))) {
    const change = `Someone else changed what ${group.name} launches, so that was left as they set it.`;
    turn.warn('group-changed', change);
    const isHalfDone =
      progress.verdict?.outcome !== 'cancelled' && turn.hosts.some((host) => isServing(host) && host.side === 'new');
    return leave(
      isHalfDone
        ? `${change} It still runs ${forward.imageId}: use the rollback command, or start a refresh.`
        : undefined,
    );
  }
  if (oldImageGone && newHostsWork && !launchesAlike(group.setting, back.setting))
    return leave(`${oldImageGone} ${staysOnNew}`);
  if (progress.leg.refreshedBack && newHostsWork) {
    // The old version has just failed at the gate, and this one has instances that work.
    const pointing = pointGroup(turn, forward.setting) === 'pointing' && !lastingRejection(turn);
    return !pointing && leave(staysOnNew);
  }
  if (oldImageGone && progress.leg.rejection) return leave(`${oldImageGone} ${staysOnNew}`);
  const rejection = lastingRejection(turn);
  if (rejection)
    return leave(`Auto Scaling would not take the old launch setting back.${quoteLines(rejection, 3)}\n${staysOnNew}`);
  const state = pointGroup(turn, back.setting);
  // It has been set back to the new version, perhaps by the last poll of a stopped execution.
  if (state === 'taken') Object.assign(progress.leg, { pointedAt: undefined, strayedAt: undefined });
  if (state === 'pointed' && oldImageGone && progress.verdict?.outcome === 'rolled-back') {
    const why = `${oldImageGone} ${group.name} keeps its working instances and can add none. Start a refresh to an AMI that works.`;
    progress.verdict = cannotGoBack(progress.verdict, why);
  }
  return state === 'pointed';
}

/** A tool that puts `$Latest` back has not chosen a version: that alias is the unproven one. */
function isSameOrAlias(actual: LaunchSetting, ours: LaunchSetting): boolean {
  const specs = templatesOf(actual);
  const ids = templatesOf(ours).map((spec) => spec.LaunchTemplateId);
  const isAlias =
    specs.length > 0 && specs.every((spec) => ids.includes(spec.LaunchTemplateId) && !/^\d+$/.test(spec.Version ?? ''));
  return isAlias || launchesAlike(actual, ours);
}

/** A held host stays only to fill a gap, and then only if its version is not the one being rolled back. */
function dismissHeldHosts(turn: Turn, stoppedAt: number): void {
  const { verdict, untouchable } = turn.progress;
  let places = shortfall(turn);
  for (const host of turn.hosts.filter((held) => isLaunching(held) && !held.dismissed)) {
    const launchedSince = (host.launchedAt ?? 0) > stoppedAt && untouchable.includes(host.group);
    const acceptable = host.side !== 'new' || launchedSince || (verdict?.outcome !== 'rolled-back' && isReady(host));
    const keep = acceptable && !host.failure && (isWarm(host) || host.admittedAt !== undefined || places-- > 0);
    if (!keep) host.dismissed = true;
  }
}
