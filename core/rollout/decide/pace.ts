// When to poll next. The first host to reach a milestone teaches how long the others will take.
import type { Milestone } from '../progress.ts';
import type { Turn } from './turn.ts';

const WHEN_DUE = 2;
const WHEN_UNKNOWN = 3;
/** A long wait costs this share of its length in delay, so the number of polls grows only with its logarithm. */
const BACK_OFF = 0.03;

export function expect(turn: Turn, milestone: Milestone, since: number): void {
  const age = turn.secondsSince(since);
  const timing = turn.progress.timings[milestone];
  if (!timing) turn.pollIn(Math.max(WHEN_UNKNOWN, Math.floor(age * BACK_OFF)));
  else if (age < timing.notBefore) turn.pollIn(timing.notBefore - age + 1);
  else turn.pollIn(Math.floor(WHEN_DUE + (age - timing.notBefore) * BACK_OFF));
}

export function reached(turn: Turn, milestone: Milestone, since: number): void {
  const { timings, polledAt } = turn.progress;
  const by = turn.secondsSince(since);
  const notBefore = Math.max(0, (polledAt - since) / 1000);
  const known = timings[milestone];
  if (!known || by <= known.by) timings[milestone] = { notBefore, by };
  else if (notBefore < known.by) known.notBefore = Math.max(known.notBefore, notBefore);
}
