// Chooses when to poll next. Frequent polls cost calls, and rare ones slow the refresh. So the rollout learns how long
// hosts take to reach a milestone (passing their checks, or draining), and polls often only when a host is due.

import { ageOf, type Context } from '../context.ts';
import type { Effect } from '../effects.ts';
import { isLaunching, isLeaving } from '../state/host.ts';
import type { Clock, Milestone } from '../state/rollout.ts';

/** The longest that a cancel, an alarm or a scale-out goes unnoticed. */
const LONGEST_WAIT_SECONDS = 30;
/** The wait while the last host of a batch is due, and the whole rollout depends on it. */
const WAIT_WHEN_DUE_SECONDS = 2;
/** If hosts may be due at any time in a long span, that span gets this many polls. */
const POLLS_WHILE_DUE = 8;
/** The wait while hosts finish at unpredictable times. Each is then noticed half of this late, on average. */
const WAIT_WHEN_SCATTERED_SECONDS = 6;
/** A drained host harms nobody by waiting, so a long drain may be noticed late by this share of its length. */
const SHARE_OF_A_DRAIN = 0.06;
const WAIT_WITHOUT_TIMING_SECONDS = 4;
/** About how long an SSM command takes to be sent and to end. */
const COMMAND_SECONDS = 7;
/** The wait grows as this share of the time already spent, so that a very slow host costs few extra polls. */
const BACK_OFF_SHARE: Record<Milestone, number> = { proven: 0.04, drained: 0.08 };
const BACK_OFF_SHARE_WHILE_BOOTING = 0.15;
const BACK_OFF_SHARE_WHILE_IDLE = 0.2;
/**
 * A survey is a poll that reads every host and task. ECS allows 20 calls a second, so large fleets are surveyed less
 * often. https://docs.aws.amazon.com/AmazonECS/latest/developerguide/request-throttling.html
 */
const SURVEY_EVERY_SECONDS = 14;
const HOSTS_SURVEYED_A_SECOND = 45;

/** For each milestone: the fastest host so far took more than `notBefore` seconds to reach it, and at most `by`. */
type Timings = Clock['timings'];

/**
 * Returns the shortest wait that anything in this poll needs, and the clock with the time of the next survey. `effects`
 * is what this poll's decisions returned. They say which hosts are on their way to a milestone (`expect`) or have
 * `reached` it, and ask for polls of their own (`wake`).
 */
export function pace(context: Context, effects: Effect[]): { clock: Clock; waitSeconds: number } {
  const { now, rollout, snapshot } = context;
  const timings = effects.reduce(
    (known, effect) => (effect.type === 'reached' ? learn(context, known, effect) : known),
    rollout.clock.timings,
  );
  const agesOf = (milestone: Milestone | 'online'): number[] =>
    effects.flatMap((effect) =>
      effect.type === 'expect' && effect.milestone === milestone ? ageOf(context, effect.since) : [],
    );
  const wakes = effects.flatMap((effect) => (effect.type === 'wake' ? effect : []));
  const waits = [
    ...wakes.map(({ seconds }) => seconds),
    ...(['proven', 'drained'] as const).flatMap((milestone) => waitForMilestone(timings, milestone, agesOf(milestone))),
    ...agesOf('online').map((age) => waitForAgent(timings, age)),
    ...waitForAutoScaling(context),
  ];
  const wait = waits.reduce((least, seconds) => Math.min(least, Math.ceil(seconds)), LONGEST_WAIT_SECONDS);
  const leastWait = rollout.phase.is === 'rolling' ? leastWaitOf(timings, agesOf('proven'), agesOf('drained')) : 1;

  const surveySeconds = Math.max(SURVEY_EVERY_SECONDS, context.hosts.length / HOSTS_SURVEYED_A_SECOND);
  const regularSurveyAt = snapshot.survey ? now + surveySeconds * 1000 : rollout.clock.surveyAt;
  const surveyAt = wakes.reduce(
    (first, { survey, seconds }) => (survey ? Math.min(first, now + seconds * 1000) : first),
    regularSurveyAt,
  );
  return {
    clock: { ...rollout.clock, timings, surveyAt, polledAt: now },
    waitSeconds: Math.max(wait, leastWait),
  };
}

/**
 * The shortest useful wait, given for how many seconds each host has been `proving` (in its checks) or `draining`.
 * While the batch waits for a late host or a drain, hurrying other hosts gains nothing.
 */
function leastWaitOf(timings: Timings, proving: number[], draining: number[]): number {
  const { proven, drained } = timings;
  if (proven && proving.some((age) => age > proven.by + WAIT_WHEN_DUE_SECONDS)) return WAIT_WHEN_SCATTERED_SECONDS;
  if (!drained || draining.length === 0 || proving.length > 0) return 1;
  return Math.ceil(
    Math.min(waitWhenScattered('drained', drained.by), ...waitForMilestone(timings, 'drained', draining)),
  );
}

const waitWhenScattered = (milestone: Milestone, by: number): number =>
  Math.min(
    LONGEST_WAIT_SECONDS,
    Math.max(WAIT_WHEN_SCATTERED_SECONDS, milestone === 'drained' ? by * SHARE_OF_A_DRAIN : 0),
  );

/** Updates a milestone's timing from a host that reached it between the last poll and this one. */
function learn(
  context: Context,
  timings: Timings,
  { milestone, since }: { milestone: Milestone; since: number },
): Timings {
  const by = ageOf(context, since);
  const notBefore = Math.max(0, (context.rollout.clock.polledAt - since) / 1000);
  const known = timings[milestone];
  const isFastestYet = !known || by <= known.by;
  if (isFastestYet) return { ...timings, [milestone]: { notBefore, by } };
  // A host that was clearly slower than the fastest says nothing of when the next is first due.
  if (notBefore >= known.by) return timings;
  return { ...timings, [milestone]: { ...known, notBefore: Math.max(known.notBefore, notBefore) } };
}

/** The wait for the hosts that have been on their way to a milestone for `ages` seconds. Empty if there are none. */
function waitForMilestone(timings: Timings, milestone: Milestone, ages: number[]): number[] {
  if (ages.length === 0) return [];
  const [youngest, oldest] = [Math.min(...ages), Math.max(...ages)];
  const backOff = (seconds: number): number => Math.floor(seconds * BACK_OFF_SHARE[milestone]);
  const timing = timings[milestone];
  if (!timing) return [Math.max(WAIT_WITHOUT_TIMING_SECONDS, backOff(oldest))];

  const { notBefore, by } = timing;
  const scattered = waitWhenScattered(milestone, by);
  // One late host shows that the others' times cannot be foreseen either.
  const isOneLate = oldest > by + WAIT_WHEN_DUE_SECONDS;
  if (isOneLate) return [Math.max(scattered, backOff(youngest - by))];
  const areAllDue = youngest >= notBefore;
  if (areAllDue) return [Math.max(WAIT_WHEN_DUE_SECONDS, Math.floor((by - notBefore) / POLLS_WHILE_DUE))];
  const untilFirstIsDue = notBefore - oldest + 1;
  const untilLastIsDue = notBefore - youngest + 1;
  return [Math.min(untilLastIsDue, Math.max(scattered, untilFirstIsDue))];
}

/** The wait for a host's SSM agent. It is needed only in time to run one command before the host is due. */
function waitForAgent({ proven }: Timings, age: number): number {
  const due = proven?.notBefore;
  if (due !== undefined && age < due - COMMAND_SECONDS) return due - COMMAND_SECONDS - age;
  return Math.max(WAIT_WHEN_SCATTERED_SECONDS, (age - (due ?? 0)) * BACK_OFF_SHARE_WHILE_BOOTING);
}

/** With no host launching or leaving, poll soon: Auto Scaling is about to launch, to terminate, or to finish. */
function waitForAutoScaling(context: Context): number[] {
  const { phase, clock } = context.rollout;
  // While `baking`, every host has been replaced and is only being watched. `movedAt` is the time of the last progress.
  const isIdle = phase.is !== 'baking' && !context.hosts.some((host) => isLaunching(host) || isLeaving(host));
  return isIdle ? [Math.floor(2 + ageOf(context, clock.movedAt) * BACK_OFF_SHARE_WHILE_IDLE)] : [];
}
