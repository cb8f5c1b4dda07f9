// When to poll next. The first host to reach a milestone teaches how long the others will take.
import type { Milestone } from '../progress.ts';
import type { Turn } from './turn.ts';

/** While the last host of a batch is due, and the whole rollout waits on it. */
const WHEN_DUE = 2;
/** While hosts arrive one by one at times that nothing predicts. Each then waits half of this, on average. */
const WHEN_SCATTERED = 6;
const WHEN_UNKNOWN = 4;
/** Time for a command to be sent and to end. */
const HEAD_START = 5;
/** A long wait costs this share of its length in delay, so the number of polls grows only with its logarithm. */
const BACK_OFF: Record<Milestone, number> = { proven: 0.04, drained: 0.08 };
const BACK_OFF_WHILE_BOOTING = 0.15;

/** Notes that a host has been on its way to the milestone since that time. */
export function expect(turn: Turn, milestone: Milestone, since: number): void {
  turn.expected[milestone].push(turn.secondsSince(since));
}

/** A proof needs the host's SSM agent, but only just before it is otherwise due. */
export function expectSsm(turn: Turn, since: number): void {
  const age = turn.secondsSince(since);
  const due = turn.progress.timings.proven?.notBefore;
  if (due !== undefined && age < due - HEAD_START) turn.pollIn(due - HEAD_START - age);
  else turn.pollIn(Math.max(WHEN_SCATTERED, (age - (due ?? 0)) * BACK_OFF_WHILE_BOOTING));
}

export function reached(turn: Turn, milestone: Milestone, since: number): void {
  const { timings, polledAt } = turn.progress;
  const by = turn.secondsSince(since);
  const notBefore = Math.max(0, (polledAt - since) / 1000);
  const known = timings[milestone];
  if (!known || by <= known.by) timings[milestone] = { notBefore, by };
  else if (notBefore < known.by) known.notBefore = Math.max(known.notBefore, notBefore);
}

/** The seconds until the next poll. */
export function nextWait(turn: Turn): number {
  for (const milestone of ['proven', 'drained'] as const) {
    const ages = turn.expected[milestone];
    if (ages.length > 0) turn.pollIn(waitFor(turn, milestone, Math.min(...ages), Math.max(...ages)));
  }
  // While the batch waits for a late host anyway, hurrying the others gains nothing.
  const { timings, phase, surveyedAt } = turn.progress;
  const isLate = (age: number): boolean => timings.proven !== undefined && age > timings.proven.by + WHEN_DUE;
  const unhurried = phase === 'rolling' && surveyedAt > 0 && turn.expected.proven.some(isLate);
  return Math.max(turn.waitSeconds, unhurried ? WHEN_SCATTERED : 1);
}

function waitFor(turn: Turn, milestone: Milestone, youngest: number, oldest: number): number {
  const timing = turn.progress.timings[milestone];
  if (!timing) return Math.max(WHEN_UNKNOWN, Math.floor(youngest * BACK_OFF[milestone]));
  const { notBefore, by } = timing;
  if (youngest > by + WHEN_DUE) return Math.max(WHEN_SCATTERED, Math.floor((youngest - by) * BACK_OFF[milestone]));
  if (youngest >= notBefore) return Math.max(WHEN_DUE, Math.floor((by - notBefore) / 8));
  return Math.min(notBefore - youngest + 1, Math.max(WHEN_SCATTERED, notBefore - oldest + 1));
}
