// The rollout's rules, as one pure function: what was seen goes in, and what to do comes out.
import { ACTION_ORDER, type Action } from '../actions.ts';
import { cannotGoBack, copyOf, type Progress, turnBack, type Verdict } from '../progress.ts';
import { currentGroup, type Rules } from '../rules.ts';
import type { Snapshot } from '../snapshot.ts';
import { bake } from './baking.ts';
import { settleBootCheck } from './boot-check.ts';
import { close, nextLeg } from './closing.ts';
import { setDraining } from './drain.ts';
import { failSickHosts, noteAgents, noteCrashes } from './health.ts';
import { keepHolding } from './holds.ts';
import { nextWait } from './pace.ts';
import { proveHosts } from './proof.ts';
import { roll } from './rolling.ts';
import { stop } from './stopping.ts';
import { Turn } from './turn.ts';
import { cancel } from './verdict.ts';

const MISSING_GROUP_PATIENCE = 120_000;
const SAMPLES_KEPT = 400;

export interface Decision {
  progress: Progress;
  actions: Action[];
  waitSeconds: number;
}

export function decide(rules: Rules, before: Progress, snapshot: Snapshot): Decision {
  const progress = copyOf(before);
  const { group, now } = snapshot;
  if (!group) return withoutGroup(rules, progress, now);
  progress.leg.missingSince = undefined;
  progress.waitingFor = undefined;
  if (snapshot.survey) progress.surveyedAt = now;
  if (snapshot.cluster.strays) progress.straysSoughtAt = now;

  const turn = new Turn(rules, progress, snapshot, group);
  const gateIsOn = progress.phase === 'rolling' || progress.journal.hooks !== undefined;
  noteAgents(turn);
  noteCrashes(turn);
  failSickHosts(turn);
  if (gateIsOn) {
    settleBootCheck(turn);
    proveHosts(turn);
  }
  const verdict = advance(turn);
  sample(turn);
  progress.polledAt = now;
  if (verdict) {
    // Whatever this poll had meant to do served the direction that is now given up.
    turnBack(progress, verdict, now);
    return { progress, actions: [], waitSeconds: 1 };
  }
  if (gateIsOn) {
    setDraining(turn);
    keepHolding(turn);
  }
  const actions = turn.actions.toSorted((a, b) => ACTION_ORDER.indexOf(a.type) - ACTION_ORDER.indexOf(b.type));
  return { progress, actions, waitSeconds: nextWait(turn) };
}

function advance(turn: Turn): Verdict | undefined {
  const { phase } = turn.progress;
  if (phase === 'rolling') return roll(turn);
  if (phase === 'baking') return bake(turn);
  if (phase === 'stopping') stop(turn);
  if (phase === 'closing') close(turn);
  return undefined;
}

/** One empty read proves nothing. A group that stays missing was deleted, and took its hooks with it. */
function withoutGroup(rules: Rules, progress: Progress, now: number): Decision {
  progress.leg.missingSince ??= now;
  if (now - progress.leg.missingSince >= MISSING_GROUP_PATIENCE) {
    const { name } = currentGroup(rules, progress);
    const why = `The group ${name} no longer exists. If it was replaced, start a refresh of its successor.`;
    progress.verdict = cannotGoBack(progress.verdict ?? cancel(`${name} was deleted during the refresh.`), why);
    // In the bake, the groups after it have rolled too.
    if (progress.phase === 'baking') progress.groupIndex = progress.lastGroupIndex + 1;
    Object.assign(progress, { direction: 'back', journal: {}, untouchable: [...progress.untouchable, name] });
    nextLeg(rules, progress, now);
  }
  return { progress, actions: [], waitSeconds: 15 };
}

function sample(turn: Turn): void {
  const { progress, group, snapshot } = turn;
  const last = progress.samples.at(-1);
  const counted = snapshot.survey && turn.rules.cluster !== undefined;
  const tasks = counted
    ? turn.hosts.reduce((sum, host) => sum + (turn.registration(host)?.taskCount ?? 0), 0)
    : last?.tasks;
  if (last?.inService === group.capacityInService && last.tasks === tasks) return;
  progress.samples.push({ at: turn.now, inService: group.capacityInService, tasks });
  if (progress.samples.length > SAMPLES_KEPT) progress.samples = progress.samples.filter((_, index) => index % 2 === 0);
}
