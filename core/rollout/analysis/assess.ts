// Says whether the change has passed, has failed, or is still inconclusive. The trial, each batch and the bake (the
// final watch of the new hosts) all ask this before they go on.
//
// A rollout has a "verdict" once it has decided to go back. The hosts that it launches after that are `restored` ones,
// of the old version. A "survey" is a poll that reads every host and task.

import type { Crash } from '../../orchestrators/types.ts';
import type { Context, Rule } from '../context.ts';
import { newImageOf } from '../context.ts';
import { setRollout } from '../effects.ts';
import { type CheckName, type Host, isHealthy, isInService, isWarm } from '../state/host.ts';
import { newHostsOf, type Requirement, verdictOf } from '../state/rollout.ts';
import { alarmWithoutData, failedAlarm } from './checks/alarms.ts';
import { healthProblemOf } from './checks/health.ts';
import { decisiveFailure, type FailedHost, failedAmong } from './failures.ts';
import { hostObserver } from './host-facts.ts';
import { secondsToOutlive } from './outlive.ts';
import { hasPassed } from './passing.ts';
import { seesAllWork } from './services/note.ts';
import { serviceRequirement } from './services/proof.ts';
import { statisticsOf } from './services/statistics.ts';
import { lastCrashOfUncomparedLoop } from './services/uncompared.ts';

export type Assessment =
  | { is: 'passed' }
  | { is: 'inconclusive'; waitingFor: Requirement }
  /** `subject` is an alarm, or the host whose failure decided it. `hosts` are all the new ones that failed. */
  | { is: 'failed'; check: CheckName | 'alarms'; subject: string; hosts: string[] }
  /** A service keeps crashing on the new hosts, and the old ones offer no comparison. */
  | { is: 'failed'; check: 'uncompared-crashes'; lastCrash: Crash };

export function assess(context: Context): Assessment {
  const failure = verdictOf(context.rollout) ? undefined : failureOf(context);
  if (failure) return failure;
  const waitingFor = openRequirement(context);
  return waitingFor ? { is: 'inconclusive', waitingFor } : { is: 'passed' };
}

function failureOf(context: Context): Assessment | undefined {
  const host = decisiveFailure(context);
  if (host) {
    const failed = failedAmong(newHostsOf(context.rollout));
    return { is: 'failed', check: host.failure.check, subject: host.id, hosts: failed.map(({ id }) => id) };
  }
  const alarm = failedAlarm(context);
  if (alarm !== undefined) return { is: 'failed', check: 'alarms', subject: alarm, hosts: [] };
  const lastCrash = lastCrashOfUncomparedLoop(context);
  return lastCrash && { is: 'failed', check: 'uncompared-crashes', lastCrash };
}

/** What must be shown before an old host may go. Going back, only the restored hosts' own health is asked for. */
export function openRequirement(context: Context): Requirement | undefined {
  const { rollout, hosts } = context;
  const own = hosts.filter(({ side }) => side === (verdictOf(rollout) ? 'restored' : 'new'));
  const awaitsDiagnosis = ({ failure }: Host): boolean => failure !== undefined && failure.diagnosis === undefined;
  // A host that has passed its checks is degraded while it has a health problem (`unwellSince`). That holds up the
  // trial even while the host is at the gate, because the trial's tasks may be running on it.
  const isDegradedOnTrial = (host: Host): boolean => rollout.phase.is === 'trial' && host.unwellSince !== undefined;
  const degraded = own.find(
    (host) => (countsAsCapacity(host) && !isHealthy(host)) || awaitsDiagnosis(host) || isDegradedOnTrial(host),
  );
  if (degraded) return { of: degraded.failure ? 'replacement' : 'host-health', host: degraded.id };
  const alarm = alarmWithoutData(context);
  return rollout.inconclusive?.waitingFor ?? (alarm === undefined ? undefined : { of: 'alarm-data', alarm });
}

/** Whether the host is in service, or has been admitted and soon will be. */
const countsAsCapacity = (host: Host): boolean =>
  !isWarm(host) && (host.state.is === 'admitted' || (isInService(host) && host.state.is !== 'draining'));

/**
 * Only a survey reads every host and task. So the requirement that it finds unmet is stored, and holds until the next.
 */
export const noteSurvey: Rule = (context) => {
  const { rollout, snapshot, now } = context;
  // `clock.bakedAt` is when the bake ended, and `clock.movedAt` is the rollout's last progress, from which deadlines
  // run.
  const isOver = verdictOf(rollout) !== undefined || rollout.clock.bakedAt !== undefined;
  if (!snapshot.survey && !isOver) return [];
  const waitingFor = isOver ? undefined : requirementOfSurvey(context);
  if (!waitingFor)
    return rollout.inconclusive
      ? [setRollout({ inconclusive: undefined, clock: { ...rollout.clock, movedAt: now } })]
      : [];
  const { since = now, longestSeconds: before = 0 } = rollout.inconclusive ?? {};
  const longestSeconds = Math.max(before, 'seconds' in waitingFor ? waitingFor.seconds : 0);
  return [setRollout({ inconclusive: { waitingFor, since, longestSeconds } })];
};

function requirementOfSurvey(context: Context): Requirement | undefined {
  const isCounted = (host: Host): boolean => host.side === 'new' && countsAsCapacity(host);
  // `countedAt` is unset until a survey has counted the tasks of every host in service.
  if (context.rollout.evidence.countedAt === undefined || !seesAllWork(context, context.hosts.filter(isCounted)))
    return { of: 'cluster-read' };
  for (const group of context.groups) {
    const observationOf = hostObserver(context, group);
    const unread = group.hosts.find((host) => isCounted(host) && !healthProblemOf(host, observationOf(host)).known);
    if (unread) return { of: 'host-health', host: unread.id };
  }
  return outliveRequirement(context) ?? serviceRequirement(context) ?? movableRequirement(context);
}

/**
 * A service that is scaled in during the refresh can become impossible to drain. Auto Scaling cannot take back a
 * termination, so an old host with such a task would wait on its hook for 48 hours, and then lose the task.
 */
function movableRequirement(context: Context): Requirement | undefined {
  const stuck = statisticsOf(context).find(({ service, old }) => service?.isImmovable && old.length > 0);
  return stuck && { of: 'movable', service: stuck.record.name };
}

/**
 * A new host failed at an age that no other new host of its AMI has reached. Wait until one has, to learn whether they
 * all fail at that age.
 */
function outliveRequirement(context: Context): Requirement | undefined {
  const hosts = newHostsOf(context.rollout);
  const isOutlived = (host: FailedHost): boolean =>
    hosts.some(
      (other) => newImageOf(context, other) === newImageOf(context, host) && hasPassed(context, other, host.failure),
    );
  const first = failedAmong(hosts).find((host) => host.failure.check === 'health' && !isOutlived(host));
  return (
    first && {
      of: 'outlive',
      host: first.id,
      seconds: secondsToOutlive(context.config, first.failure.afterSeconds ?? 0),
    }
  );
}
