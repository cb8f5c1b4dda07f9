// Registration does not show that tasks run. So work moves to the first batch while that can still be undone.
import { formatDuration } from '../../config/duration.ts';
import { isAtGate, isLaunching, isServing, isWarm } from '../hosts.ts';
import type { Host, Trial } from '../progress.ts';
import { loadOf, serviceTasksHaveMoved } from './drain.ts';
import { incomingHosts } from './health.ts';
import { owesProof } from './proof.ts';
import { targetProblem } from './targets.ts';
import type { Turn } from './turn.ts';

const WATCH_EVERY = 15;

/** Whether the trial has passed. */
export function runTrial(turn: Turn): boolean {
  const { trial } = turn.progress.leg;
  const { rules, group } = turn;
  const hasNothingToWatch = !rules.cluster && rules.alarms.length === 0 && group.targetGroupArns.length === 0;
  if (rules.trial.hosts === 0 || hasNothingToWatch || turn.progress.direction === 'back') trial.status = 'passed';
  if (trial.status === 'passed') {
    endTrialDrains(turn);
    return true;
  }

  const incoming = incomingHosts(turn);
  const held = incoming.filter((host) => isAtGate(host) && host.provenAt !== undefined && !host.failure);
  const newFailure = incoming.some(({ failure }) => failure !== undefined && failure.at >= trial.since);
  if (trial.status !== 'waiting' && (held.length === 0 || newFailure)) {
    for (const host of turn.hosts) host.onTrial = undefined;
    enter(turn, 'waiting');
    turn.pollIn(2);
    return false;
  }
  if (trial.status === 'waiting') awaitFirstBatch(turn, held);
  else if (trial.status === 'choosing') choose(turn, held);
  else if (trial.status === 'moving') awaitMove(turn);
  else return watch(turn, held);
  return false;
}

function enter(turn: Turn, status: Trial['status']): void {
  Object.assign(turn.progress.leg.trial, { status, since: turn.now });
  turn.progress.movedAt = turn.now;
  if (status === 'choosing') turn.surveyNext();
}

function wantedHosts({ rules, group }: Turn): number {
  return rules.trial.hosts === '100%' ? group.instances.length : rules.trial.hosts;
}

function awaitFirstBatch(turn: Turn, held: Host[]): void {
  const moreAreComing = turn.hosts.some((host) => owesProof(host) && !isWarm(host));
  if (held.length === 0 || (held.length < wantedHosts(turn) && moreAreComing)) return;
  enter(turn, turn.rules.cluster ? 'choosing' : 'watching');
  turn.pollIn(1);
}

function choose(turn: Turn, held: Host[]): void {
  if (!turn.demandSurvey()) return;
  const replicasOn = (host: Host): number => loadOf(turn, host)?.replicas.length ?? 0;
  const onTrial = turn.hosts.filter((host) => host.onTrial).length;
  const landed = onTrial > 0 && incomingHosts(turn).some((host) => !host.failure && replicasOn(host) > 0);
  const old = turn.hosts.filter((host) => {
    const registration = turn.registration(host);
    return (
      host.side === 'old' &&
      isServing(host) &&
      !host.onTrial &&
      registration?.status === 'ACTIVE' &&
      registration.connected
    );
  });
  const busy = old.filter((host) => replicasOn(host) > 0).sort((a, b) => replicasOn(b) - replicasOn(a));
  if (!landed && busy.length === 0 && old.some((host) => !loadOf(turn, host))) {
    turn.surveyNext();
  } else if (landed || busy.length === 0) {
    enter(turn, 'watching');
    turn.pollIn(WATCH_EVERY);
  } else {
    // The held hosts are empty, so there is room for the tasks of that many old ones, and no promise of more.
    const count = Math.min(held.length, onTrial === 0 ? wantedHosts(turn) : onTrial);
    for (const host of busy.slice(0, count)) Object.assign(host, { onTrial: true, drainingAt: turn.now });
    enter(turn, 'moving');
    turn.pollIn(3);
  }
}

function awaitMove(turn: Turn): void {
  turn.progress.waitingFor = "the trial hosts' tasks to move";
  const unmoved = turn.hosts.filter(
    (host) =>
      host.onTrial &&
      isServing(host) &&
      host.disconnectedAt === undefined &&
      turn.registration(host) !== null &&
      !serviceTasksHaveMoved(turn, host),
  );
  if (unmoved.length === 0) enter(turn, 'choosing');
}

function watch(turn: Turn, held: Host[]): boolean {
  const { progress, rules } = turn;
  const { trial } = progress.leg;
  progress.waitingFor = `the trial of ${formatDuration(rules.trial.duration)}`;
  turn.pollIn(WATCH_EVERY);
  const sick = held.filter((host) => host.disconnectedAt !== undefined || !keepsItsTargets(turn, host));
  if (progress.crashes.some((crash) => crash.at > trial.since)) {
    // ECS may have put the crashed task's replacement on an old host.
    enter(turn, 'choosing');
    return false;
  }
  // The clock starts only once that replacement has outlived it, so that a slow crash loop cannot fit between two looks.
  const quietSince = Math.max(trial.since, ...progress.crashes.map(({ at, after }) => at + after));
  if (!turn.isOver(quietSince, rules.trial.duration) || sick.length > 0 || !turn.demandSurvey()) return false;
  enter(turn, 'passed');
  return true;
}

function keepsItsTargets(turn: Turn, host: Host): boolean {
  const problem = targetProblem(turn, host);
  const { since } = turn.progress.leg.trial;
  if (problem && turn.secondsSince(since) >= turn.rules.trial.duration + 60) {
    turn.fail(host, 'target-unhealthy', `turned ${problem} during the trial`);
  }
  return problem === undefined;
}

/** Auto Scaling picks its own victims. Once it has, a trial host that it left takes tasks again. */
function endTrialDrains(turn: Turn): void {
  const { group, hosts, progress } = turn;
  const entering = hosts.some(
    (host) =>
      isLaunching(host) && !isWarm(host) && (host.admittedAt ?? Number.POSITIVE_INFINITY) <= progress.leg.trial.since,
  );
  const victimsChosen = !entering && group.capacityInService <= group.desired;
  if (!victimsChosen && turn.secondsSince(progress.leg.trial.since) < 120) return;
  for (const host of hosts) host.onTrial = undefined;
}
