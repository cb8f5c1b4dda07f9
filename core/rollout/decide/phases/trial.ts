// The trial. A host that has registered may still be unable to run tasks. So while the new hosts are still held at the
// launch hook, and can be rejected at no cost, old hosts are drained to move each unproven service onto them.
//
// Each group begins with a trial, and a repeat comes before a later batch if a service has still not passed. A "survey"
// is a poll that reads every host and task. Of a service's statistics, `record` is what the rollout has stored, `old`
// are its tasks on old hosts, and `launched` those on new ones.

import { formatDuration } from '../../../config/duration.ts';
import { abridgedList } from '../../../config/wording.ts';
import { healthyTasks } from '../../analysis/services/landing.ts';
import { seesAllWork, tasksByService } from '../../analysis/services/note.ts';
import { unprovenServices } from '../../analysis/services/proof.ts';
import { isWorkingNewHost, type ServiceStatistics, statisticsOf } from '../../analysis/services/statistics.ts';
import { ageOf, type Context, type GroupContext, type Rule } from '../../context.ts';
import { explainUntried } from '../../diagnosis/explain.ts';
import { type Effect, goBack, rollBack, setPhase, surveyIn, waitFor } from '../../effects.ts';
import { type Host, isDraining, isHealthy, isInService, isWarm } from '../../state/host.ts';
import { newBatch, type ServiceRecord, type Trial } from '../../state/rollout.ts';
import { hasRunWork } from '../../summary.ts';
import { holdUntilPassed, trialMoveSeconds } from '../deadlines.ts';
import { readyOf } from '../group/gate.ts';
import { boundsOf, candidatesOf, isCurrent, outdatedIn, outdatedOf } from '../group/replacement.ts';
import { moveToState } from '../hosts.ts';
import { canRunOn, moveWork } from './trial-drains.ts';
import { giveUpOn, shortServices } from './trial-room.ts';

const WATCH_EVERY_SECONDS = 15;
/** How long an old host stays drained after the trial, in case Auto Scaling picks it for termination. */
const TERMINATIONS_CHOSEN_WITHIN_SECONDS = 180;

const isHealthyNewHost = (host: Host): boolean => host.side === 'new' && isHealthy(host);
const wait = (what: string, seconds = WATCH_EVERY_SECONDS): Effect[] => [
  waitFor(what),
  surveyIn(Math.min(seconds, WATCH_EVERY_SECONDS)),
];

export const runTrial: Rule = (context) => {
  const { rollout, config } = context;
  const trial = rollout.phase;
  const group = context.groups.find((each) => isCurrent(context, each));
  if (trial.is !== 'trial' || !group) return [];
  const hasSomethingToWatch =
    config.cluster !== undefined || config.alarms.length + group.group.targetGroupArns.length > 0;
  // With no old host left to lose, a trial protects nothing. The new hosts are watched after the rollout instead.
  if (!outdatedOf(context, group).some(isInService))
    return config.trialOnly ? tryNextGroup(context, group) : roll(context, trial);
  if (!config.trialOnly && (config.trial.hosts === 0 || !hasSomethingToWatch)) return roll(context, trial);

  const held = readyOf(context, group).filter(isHealthyNewHost);
  const configuredHosts = config.trial.hosts === '100%' ? group.hosts.length : config.trial.hosts;
  const leastHosts = trial.isRepeat ? 0 : configuredHosts;
  const waitsForMoreHosts = trial.begunAt === undefined && held.length < leastHosts && areMoreComing(group);
  if (held.length === 0 || waitsForMoreHosts) return [];
  // `holdUntilPassed` gives a wait while the change has something left to show, and undefined once it has not.
  if (!hasSomethingToWatch) return holdUntilPassed(context) ?? pass(context, trial);
  const liveHosts = group.hosts.filter((host) => !isWarm(host));
  if (!seesAllWork(context, liveHosts)) {
    if (context.snapshot.survey) return wait("a complete list of the cluster's instances and tasks", 4);
    return wait(rollout.waitingFor ?? 'the trial', trial.begunAt === undefined ? 1 : WATCH_EVERY_SECONDS);
  }

  // A group's first trial tries all its services, even those that passed on another group's hosts.
  const onGroup = tasksByService(context, trial.isRepeat ? [] : outdatedOf(context, group));
  const unproven = unprovenServices(context);
  const isWanted = ({ record: { name } }: ServiceStatistics): boolean =>
    unproven.some(({ record }) => record.name === name) || (onGroup.has(name) && !config.trial.except.includes(name));
  const services = statisticsOf(context).filter(isWanted);
  // `full` records that a drain of this trial found no room for its tasks.
  const hasStuckDrain = trial.full === true;
  const moves = moveWork(context, group, {
    destinations: held,
    services,
    leastHosts,
    sparesStopFirst: false,
    hasStuckDrain,
  });
  const short = shortServices(context, trial);
  const shortSince = short.length > 0 ? (trial.shortSince ?? context.now) : undefined;
  if (shortSince !== undefined && ageOf(context, shortSince) >= trialMoveSeconds(config))
    return [giveUpOn(short, trialMoveSeconds(config))];

  const waiting = moves.isMoving ? wait("the trial hosts' tasks to move") : waitOf(context, group, trial, held, short);
  if (!waiting) return conclude(context, group, trial, held);
  const healthy = trial.healthy ?? [...(healthyTasks(context) ?? [])];
  const begunAt = trial.begunAt ?? context.now;
  return [
    setPhase({ ...trial, begunAt, healthy, shortSince, full: hasStuckDrain || moves.hasStuckDrain }),
    ...moves.effects,
    ...waiting,
  ];
};

const areMoreComing = (group: GroupContext): boolean => candidatesOf(group).some(({ state }) => state.is === 'proving');

/** What the trial still waits for once no task is moving. Undefined if it can be concluded. */
function waitOf(
  context: Context,
  group: GroupContext,
  trial: Trial,
  held: Host[],
  short: ServiceStatistics[],
): Effect[] | undefined {
  const { duration } = context.config.trial;
  const waitForEvidence = holdUntilPassed(context);
  if (waitForEvidence) return waitForEvidence;
  if (short.length > 0) return wait(`tasks of ${namesOf(short)} to find room`);
  const starting = statisticsOf(context).filter((each) => isStartingOn(each, held));
  if (starting.length > 0) return wait(`tasks of ${namesOf(starting)} to turn healthy`);
  // The next host may be the one that has room, or is in the right zone.
  if (areMoreComing(group) && unprovenServices(context).length > 0)
    return wait('more new instances to try services on');
  const firstProven = Math.min(...held.map(({ times }) => times.proven ?? context.now));
  const left = trial.isRepeat ? 0 : duration - ageOf(context, firstProven);
  return left > 0 ? wait(`the trial of ${formatDuration(duration)}`, left) : undefined;
}

const namesOf = (services: ServiceStatistics[]): string => abridgedList(services.map(({ record }) => record.name));

/**
 * Whether a task of the service is starting on these hosts, of a revision that has been healthy on an old host. One
 * that never turns healthy fails its host in the end. A service that crashes on old hosts too is left out, since it
 * always has a task starting.
 */
function isStartingOn({ launched, record, baseline }: ServiceStatistics, hosts: Host[]): boolean {
  return (
    baseline.crashes === 0 &&
    launched.some(
      ({ host, task }) =>
        hosts.includes(host) && task.state.is === 'starting' && record.trusted.includes(task.revision),
    )
  );
}

/**
 * Ends the trial once nothing more can be moved. A service that has still not passed either waits for a later batch, or
 * ends the refresh.
 */
function conclude(context: Context, group: GroupContext, trial: Trial, held: Host[]): Effect[] {
  const { config, rollout } = context;
  const unproven = unprovenServices(context);
  const hasWorkPassed = hasRunWork(rollout.evidence);
  const outdated = outdatedOf(context, group).filter(isInService);
  const isLastBatch = outdated.length <= boundsOf(context, group).batch;
  // A service can wait if old hosts of another group, or of a later batch, still run it. Within this group that also
  // takes some other service's pass, unless the service's constraints rule out the held hosts.
  const mayBeTriedLater = (each: ServiceStatistics): boolean => {
    if (config.trialOnly) return hasWorkPassed;
    const groups = context.groups.filter((other) => each.old.some(({ host }) => host.group === other.name));
    if (groups.some(({ name }) => name !== group.name)) return true;
    return groups.length > 0 && !isLastBatch && (hasWorkPassed || !canRunOn(context, each, held));
  };
  const untried = config.trial.required ? unproven.filter((each) => !mayBeTriedLater(each)) : [];
  const lacksWork =
    config.trial.requiresWork && config.cluster !== undefined && !hasWorkPassed && unproven.length === 0;
  if (untried.length === 0 && !lacksWork) return pass(context, trial);
  const names = untried.map(({ record }) => record.name);
  const events = untried.flatMap(({ service }) => service?.event ?? []);
  return [goBack(explainUntried(names, events))];
}

/**
 * Ends the trial and starts admitting batches. The `deferred` services have not passed, and do not hold up the first.
 */
function roll({ now }: Context, { group, healthy = [] }: Trial, deferred?: string[]): Effect[] {
  return [setPhase({ is: 'rolling', group, since: now, batch: { ...newBatch(now), healthy }, deferred })];
}

function pass(context: Context, trial: Trial): Effect[] {
  if (context.config.trialOnly) return [{ type: 'verdict', verdict: { outcome: 'trial-passed', blamesImage: false } }];
  const deferred = context.rollout.evidence.services.flatMap(({ name, hasPassed }) => (hasPassed ? [] : name));
  return roll(context, trial, deferred);
}

/** A trial-only refresh moves on to the first group that has a host to replace. */
function tryNextGroup(context: Context, { name }: GroupContext): Effect[] {
  const next = context.groups.find(
    (each) => each.name !== name && each.hosts.some((host) => isInService(host) && outdatedIn(context, each)(host)),
  );
  if (next) return [setPhase({ is: 'trial', group: next.name, since: context.now }), surveyIn(1)];
  return [
    rollBack(
      'untried',
      'The fleet has no instance in service to replace, so none was launched to try.\nScale it out, and try again.',
    ),
  ];
}

/** Runs another trial before a later batch, if a service has not passed and has no task on a new host. */
export const repeatTrial: Rule = (context) => {
  const { phase } = context.rollout;
  const group = context.groups.find((each) => isCurrent(context, each));
  // While a batch is `landing`, the tasks that the last one moved are not all healthy again.
  if (phase.is !== 'rolling' || phase.batch.is === 'landing' || !group || context.config.trial.hosts === 0) return [];
  if (!outdatedOf(context, group).some(isInService) || readyOf(context, group).length === 0) return [];
  // Between surveys the services are not read, so it is the records that say whether one may need a trial.
  const isOpen = ({ name, mustPass, hasPassed }: ServiceRecord): boolean =>
    mustPass && !hasPassed && !context.config.trial.except.includes(name) && !phase.deferred?.includes(name);
  const needsTrial = ({ record, launched }: ServiceStatistics): boolean =>
    isOpen(record) && !launched.some(({ host }) => isWorkingNewHost(host));
  if (!statisticsOf(context).some(needsTrial)) return [];
  return [setPhase({ is: 'trial', group: group.name, since: context.now, isRepeat: true }), surveyIn(1)];
};

/** Auto Scaling picks which hosts to terminate. Once it has, a drained host that it left takes tasks again. */
export const endTrialDrains: Rule = (context) =>
  context.groups.flatMap((group) => {
    const drained = group.hosts.filter((host) => isDraining(host, 'trial'));
    return drained.length > 0 && !keepsTrialDrains(context, group)
      ? moveToState(context, group, drained, { is: 'serving' })
      : [];
  });

function keepsTrialDrains(context: Context, group: GroupContext): boolean {
  const { phase } = context.rollout;
  if (phase.is === 'trial') return group.hosts.some((host) => isHealthyNewHost(host) && host.state.is === 'held');
  // A `restored` host is one of the old version that the rollback has launched.
  if (phase.is === 'control') return group.hosts.some((host) => host.side === 'restored' && isHealthy(host));
  if (phase.is !== 'rolling' || ageOf(context, phase.since) >= TERMINATIONS_CHOSEN_WITHIN_SECONDS) return false;
  const isEntering = group.hosts.some(
    ({ state }) => state.is === 'admitted' || (state.is === 'held' && state.since <= phase.since),
  );
  return isEntering || group.group.capacityInService > group.group.desired;
}
