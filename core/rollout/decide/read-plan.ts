// Chooses what a poll must read from AWS, once it has listed the groups. Every so often a poll is a "survey", and reads
// every host and task. To save calls, the others ask only about the hosts that are changing.
//
// The stored rollout says what is worth reading. Its `undo` lists the temporary changes that are in place, such as our
// hooks, a drain, or a canary (the one host launched in an empty group). A `proving` host is going through its checks,
// and a `held` one has passed them and waits at the gate.
import type { Group } from '../../model/group.ts';
import { ifKnown } from '../../model/read.ts';
import type { ClusterReadPlan } from '../../orchestrators/types.ts';
import { needsStatusChecks } from '../analysis/checks/status.ts';
import { targetGroupsOf } from '../analysis/host-facts.ts';
import type { RolloutConfig } from '../config.ts';
import type { GroupListing, GroupReadPlan, ReadPlan } from '../snapshot.ts';
import { type Host, isLaunching, isWarm } from '../state/host.ts';
import type { Rollout } from '../state/rollout.ts';
import { currentGroup, type GroupProgress } from '../state/rollout.ts';
import { track } from '../state/track.ts';
import { consoleSampleOf, oldHostsOf } from './group/boot-baseline.ts';
import { unexpectedTerminationsOf } from './verdicts/gate-bypassed.ts';
import { lostOf } from './verdicts/health-checks.ts';

/** A host that has not passed its checks by this age is late. If it has not registered, other clusters are searched. */
const LATE_AFTER_MS = 120_000;
const SURVEY_TOLERANCE_MS = 500;
/** A host that terminated this recently without entering service is a reason to read the group's failed launches. */
const RECENT_LOSS_MS = 60_000;

interface Listed {
  group: Group;
  progress: GroupProgress;
  hosts: Host[];
}

interface Planning {
  config: RolloutConfig;
  /** With the hosts that the groups now list. */
  rollout: Rollout;
  survey: boolean;
  now: number;
}

export function planReads(config: RolloutConfig, before: Rollout, listing: GroupListing): ReadPlan {
  const { now } = listing;
  // A Wait state lasts a whole number of seconds, and may end a little before the survey is due.
  const survey = now >= before.clock.surveyAt - SURVEY_TOLERANCE_MS;
  const rollout = track(config, before, listing);
  const planning: Planning = { config, rollout, survey, now };
  const hosts = Object.values(rollout.hosts);
  const live = hosts.filter(({ state }) => state.is !== 'gone');
  const listed = rollout.groups.flatMap((progress): Listed[] => {
    const group = ifKnown(listing.groups)?.get(progress.name);
    return group ? [{ group, progress, hosts: live.filter((host) => host.group === group.name) }] : [];
  });
  return {
    groups: listed.map((each) => planGroupReads(planning, each)),
    ssmAgents: awaitingSsm(planning, listed),
    consoles: listed.flatMap((each) => awaitingConsole(planning, each)),
    workload: { ...clusterReadPlanOf(rollout, live, now, survey), services: config.owedServices },
    statusChecks: awaitingStatusChecks(planning, listed),
    targetGroups: targetGroupsToRead(planning, listed),
    failedHosts: hosts.flatMap(({ id, failure }) => (failure && failure.diagnosis === undefined ? id : [])),
  };
}

function planGroupReads({ config, rollout, survey, now }: Planning, { group, progress, hosts }: Listed): GroupReadPlan {
  const { name } = group;
  const { phase, undo } = rollout;
  const isCurrent = currentGroup(rollout) === name;
  const isGated = undo.some((change) => change.of === 'hooks' && change.group === name);
  const hasLostLaunch = Object.values(rollout.hosts).some(
    ({ group, times }) =>
      group === name && times.served === undefined && (times.gone ?? 0) > rollout.clock.surveyAt - RECENT_LOSS_MS,
  );
  const mayFailToLaunch = survey && 'group' in phase && (hasLostLaunch || !hosts.some(isLaunching));
  const [canarySince] = undo.flatMap((change) => (change.of === 'canary' && change.group === name ? change.since : []));
  // The hosts whose termination needs explaining: the instance refresh may have ended them early, or a health check.
  const left = [...unexpectedTerminationsOf(config, rollout, progress, group), ...lostOf(rollout, now)];
  const mayPointBack = phase.is === 'stopping' && phase.stoppedAt === undefined && progress.launch.is !== 'untouched';
  return {
    name,
    refreshes: isCurrent || progress.refresh !== undefined || hosts.some(({ state }) => state.is === 'failed'),
    hooks: isGated && (isCurrent || survey),
    failedLaunchesSince: mayFailToLaunch ? (progress.refresh?.firstAt ?? canarySince) : undefined,
    // `takenBy` is a host's termination cause, which is read only once.
    terminated: [...new Set(left.flatMap((host) => (host.takenBy || host.group !== name ? [] : host.id)))],
    oldImageId: mayPointBack ? config.groups.find((each) => each.name === name)?.back.imageId : undefined,
  };
}

/** True unless the host is at rest, in service, in the warm pool or in standby (`aside`), with no health problem. */
function isChanging({ state, unwellSince }: Host): boolean {
  return unwellSince !== undefined || !['serving', 'pooled', 'aside'].includes(state.is);
}

function clusterReadPlanOf(
  { phase, clock, undo }: Rollout,
  hosts: Host[],
  now: number,
  survey: boolean,
): Omit<ClusterReadPlan, 'services'> {
  const idsOf = (test: (host: Host) => boolean): string[] => hosts.filter(test).map(({ id }) => id);
  const drained = new Set(undo.flatMap((change) => (change.of === 'drain' ? change.host : [])));
  // A host is late after two minutes, or after one and a half times what other hosts took if that is longer.
  const usualMs = (clock.timings.proven?.by ?? 0) * 1000;
  const lateAfterMs = Math.max(LATE_AFTER_MS, 1.5 * usualMs);
  const isLate = (host: Host): boolean =>
    host.state.is === 'proving' && !isWarm(host) && now - (host.times.launched ?? now) >= lateAfterMs;
  return {
    now,
    survey,
    hosts: idsOf(() => true),
    // The hosts whose ECS registration is read in this poll.
    close: idsOf((host) => survey || isChanging(host) || drained.has(host.id)),
    draining: idsOf(({ state }) => state.is === 'draining' && state.why !== 'trial'),
    onTrial:
      phase.is === 'trial' || phase.is === 'control'
        ? idsOf(({ side, state }) => side !== 'old' && state.is === 'held')
        : [],
    late: survey ? idsOf(isLate) : [],
  };
}

/**
 * The hosts whose SSM agent must be looked up: those with a command to send, and old ones that may be asked about their
 * boot.
 */
function awaitingSsm({ rollout, now }: Planning, listed: Listed[]): string[] {
  const unsent = rollout.jobs.filter(({ kind, ref, since }) => kind === 'run' && ref === undefined && since <= now);
  // `bootCheck` is unset until it is known whether the group's hosts can report on their boot over SSM.
  const undecided = listed.filter(({ progress }) => progress.bootCheck === undefined);
  const candidates = undecided.flatMap(({ hosts }) => oldHostsOf(hosts));
  return [...new Set([...unsent.map(({ host }) => host), ...candidates.map(({ id }) => id)])];
}

/** The hosts whose boot is read from their console output, in a group that SSM cannot reach. */
function awaitingConsole({ survey }: Planning, { progress, hosts }: Listed): string[] {
  // A few consoles are sampled first, to learn what a normal boot looks like (`bootBaseline`).
  if (progress.bootSearch?.among === 'consoles') return consoleSampleOf(hosts).map(({ id }) => id);
  if (!survey || !progress.bootBaseline?.readsConsole) return [];
  return hosts.flatMap(({ id, state }) => (state.is === 'proving' && !state.passed.includes('boot') ? id : []));
}

function awaitingStatusChecks({ config, rollout }: Planning, listed: Listed[]): string[] {
  return listed.flatMap(({ group, progress, hosts }) => {
    const groupFacts = {
      config,
      bootCheck: progress.bootCheck !== false,
      targetGroups: targetGroupsOf(rollout, progress, group.targetGroupArns),
    };
    return hosts.flatMap((host) => (host.state.is === 'proving' && needsStatusChecks(host, groupFacts) ? host.id : []));
  });
}

function targetGroupsToRead({ rollout, survey }: Planning, listed: Listed[]): string[] {
  const isWatched = (host: Host): boolean => isLaunching(host) || (host.side !== 'old' && (survey || isChanging(host)));
  const arns = listed.flatMap(({ group, progress, hosts }) =>
    hosts.some(isWatched) ? targetGroupsOf(rollout, progress, group.targetGroupArns) : [],
  );
  return [...new Set(arns)];
}
