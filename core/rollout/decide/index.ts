// The decision of one poll, as a pure function. The stored rollout and this poll's reads of AWS (the `snapshot`) go in.
// The next rollout, the actions to carry out and the time to wait come out.

import { ifKnown } from '../../model/read.ts';
import { ACTION_ORDER, type Action } from '../actions.ts';
import { noteSurvey } from '../analysis/assess.ts';
import { noteAlarms } from '../analysis/checks/alarms.ts';
import { watchConstraints } from '../analysis/constraints.ts';
import { noteNeeds } from '../analysis/needs.ts';
import { noteEvidence } from '../analysis/services/note.ts';
import { noteServiceProof } from '../analysis/services/proof.ts';
import type { RolloutConfig } from '../config.ts';
import { type Context, contextOf, nodeOf, type Rule, seesEveryGroup } from '../context.ts';
import type { Effect } from '../effects.ts';
import { noteAttempts } from '../failing-calls.ts';
import { jobId, type Snapshot } from '../snapshot.ts';
import type { Rollout } from '../state/rollout.ts';
import { track } from '../state/track.ts';
import { apply } from './apply.ts';
import { watchCanaries } from './changes/canary.ts';
import { keepChanges, keepHolding } from './changes/index.ts';
import { enforceDeadlines } from './deadlines.ts';
import { settleTargetGroups } from './group/baselines.ts';
import { admitBatch, followBatch } from './group/batch.ts';
import { settleBootBaseline } from './group/boot-baseline.ts';
import { evictFailedHosts, fillGaps, turnAway } from './group/gate.ts';
import { keepPointed } from './group/launch-setting.ts';
import { keepRefreshing, recogniseRefresh } from './group/refresh.ts';
import { diagnose } from './host/diagnose.ts';
import { advanceHosts } from './hosts.ts';
import { pace } from './pace.ts';
import { advance } from './phases/advance.ts';
import { runControl } from './phases/control.ts';
import { endTrialDrains, repeatTrial, runTrial } from './phases/trial.ts';
import { failHostsForTasks, stopOnFailure } from './verdicts/analysis.ts';
import { nameLaunchWait, watchLaunches } from './verdicts/failed-launches.ts';
import { noteTerminationCauses, watchGate } from './verdicts/gate-bypassed.ts';
import { failReplacedHosts } from './verdicts/health-checks.ts';
import { obeyCancel, watchFailingCalls, watchGroups } from './verdicts/outside.ts';
import { requireProof } from './verdicts/weak-proof.ts';

const SAMPLES_KEPT = 400;

/**
 * Each rule is a pure function that returns effects: changes to the stored rollout, AWS calls, or a wish for the next
 * poll. The rules run in this order, and each sees the changes of those before it. So no host is admitted in a poll
 * that finds a reason to go back.
 */
const RULES: Rule[] = [
  // Take in what this poll read.
  recogniseRefresh,
  noteTerminationCauses,
  noteEvidence,
  noteNeeds,
  settleBootBaseline,
  noteAlarms,
  settleTargetGroups,
  advanceHosts,
  noteServiceProof,
  failHostsForTasks,
  failReplacedHosts,
  diagnose,
  // Look for a reason to go back.
  obeyCancel,
  watchGroups,
  watchGate,
  watchConstraints,
  stopOnFailure,
  requireProof,
  watchLaunches,
  watchCanaries,
  watchFailingCalls,
  noteSurvey,
  enforceDeadlines,
  // Move on, forward or back.
  runTrial,
  runControl,
  keepPointed,
  evictFailedHosts,
  keepRefreshing,
  turnAway,
  fillGaps,
  followBatch,
  repeatTrial,
  admitBatch,
  endTrialDrains,
  advance,
  keepChanges,
  keepHolding,
  // The first rule that names a wait wins, so this general one comes last.
  nameLaunchWait,
];

export interface Decision {
  rollout: Rollout;
  actions: Action[];
  waitSeconds: number;
}

export function decide(config: RolloutConfig, before: Rollout, snapshot: Snapshot): Decision {
  const failingCalls = noteAttempts(before.troubles, snapshot.attempts, snapshot.now);
  // `track` brings the stored hosts in line with what Auto Scaling now lists.
  let context = contextOf(config, track(config, { ...before, troubles: failingCalls }, snapshot), snapshot);
  const effects: Effect[] = [];
  for (const rule of RULES) {
    const own = rule(context);
    const rollout = apply(context.rollout, own, snapshot.now);
    if (rollout !== context.rollout) context = contextOf(config, rollout, snapshot);
    for (const effect of own) effects.push(effect);
  }
  const { clock, waitSeconds } = pace(context, effects);
  const named = effects.flatMap((effect) => (effect.type === 'job' ? effect.job : []));
  // A job (a command, function call or task for a host) is dropped once no rule returns it. But no rule ran for a group
  // that was not read, so all jobs are then kept.
  const jobs = new Map([...(seesEveryGroup(context) ? [] : before.jobs), ...named].map((job) => [jobId(job), job]));
  const waitingFor = effects.find((effect) => effect.type === 'wait')?.what;
  const rollout = { ...context.rollout, clock, jobs: [...jobs.values()], waitingFor, samples: samplesOf(context) };
  return { rollout, actions: actionsOf(effects), waitSeconds };
}

/** The actions in the order that they must run. The same action on several hosts is merged into one. */
function actionsOf(effects: Effect[]): Action[] {
  const merged = new Map<string, { action: Action; hosts: Set<string> }>();
  for (const effect of effects) {
    if (effect.type !== 'act') continue;
    const { action } = effect;
    const key = JSON.stringify({ ...action, hosts: undefined, work: undefined });
    const entry = merged.get(key) ?? { action, hosts: new Set() };
    merged.set(key, entry);
    for (const id of 'hosts' in action ? action.hosts : []) entry.hosts.add(id);
  }
  return [...merged.values()]
    .map(({ action, hosts }) => ('hosts' in action ? { ...action, hosts: [...hosts] } : action))
    .sort((a, b) => ACTION_ORDER.indexOf(a.type) - ACTION_ORDER.indexOf(b.type));
}

/**
 * Adds a point to the capacity chart if the counts have changed. A chart that grows too long loses every other point.
 */
function samplesOf(context: Context): Rollout['samples'] {
  const { rollout, config, snapshot, groups, hosts, now } = context;
  const last = rollout.samples.at(-1);
  // A host's `load` is its number of ECS tasks. They are added up only in a "survey", a poll that reads every host.
  const loads = hosts.map((host) => ifKnown(nodeOf(context, host))?.load);
  const isCounted = snapshot.survey && config.cluster !== undefined && !loads.includes(undefined);
  const tasks = isCounted ? loads.reduce((sum = 0, load = 0) => sum + load, 0) : last?.tasks;
  const inService = groups.reduce((sum, { group }) => sum + group.capacityInService, 0);
  if (!seesEveryGroup(context) || (last?.inService === inService && last.tasks === tasks)) return rollout.samples;
  const samples = [...rollout.samples, { at: now, inService, tasks }];
  return samples.length > SAMPLES_KEPT ? samples.filter((_, index) => index % 2 === 0) : samples;
}
