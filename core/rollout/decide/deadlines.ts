// How long the rollout as a whole waits for anything. A host's own checks and drain have `readyTimeout` and
// `drainTimeout`. A missed deadline rolls back without blaming the change, since missing evidence is not a failure. A
// "requirement" is something that the change has yet to show, and a "survey" is a poll that reads every host and task.
// The "bake" is the final watch of the new hosts.

import { assess } from '../analysis/assess.ts';
import { bakeSecondsOf } from '../analysis/bake.ts';
import { secondsToOutlive } from '../analysis/outlive.ts';
import type { RolloutConfig } from '../config.ts';
import { ageOf, type Context, type Rule } from '../context.ts';
import { describeRequirement, explainTimeout } from '../diagnosis/explain.ts';
import { type Effect, goBack, surveyIn, waitFor } from '../effects.ts';
import { FAILING_CALL_LIMIT_SECONDS } from '../failing-calls.ts';
import { type Host, isDraining, isLeaving } from '../state/host.ts';
import { awaitedControl, type Requirement } from '../state/rollout.ts';

const LOOK_AGAIN_SECONDS = 15;
/** A crash or a failed host can start a wait again. Three of them are enough for the analysis to stop the refresh. */
const RESTARTS_ALLOWED = 3;

/** The basic allowance for any wait: time for a drain, and for two hosts to boot one after the other. */
const generalSeconds = ({ drainTimeout, readyTimeout }: RolloutConfig): number =>
  drainTimeout + 2 * Math.max(readyTimeout, FAILING_CALL_LIMIT_SECONDS);

/** How long the tasks that a batch moved get to be healthy again. */
export const landingSeconds = ({ drainTimeout, readyTimeout }: RolloutConfig): number => drainTimeout + readyTimeout;

/** How long a trial may leave a service short of tasks, and how long it goes on draining hosts to move one. */
export const trialMoveSeconds = ({ readyTimeout }: RolloutConfig): number => readyTimeout;

/** What to do while the change has not passed its assessment, or undefined once it has. */
export function holdUntilPassed(context: Context): Effect[] | undefined {
  const assessment = assess(context);
  if (assessment.is === 'passed') return undefined;
  return assessment.is === 'inconclusive' ? awaitRequirement(assessment.waitingFor) : [surveyIn(1)];
}

/** Names what is waited for, and asks for a survey by the time that it may be met. */
export function awaitRequirement(requirement: Requirement): Effect[] {
  const seconds = requirement.of === 'service' ? Math.max(2, requirement.secondsLeft) : LOOK_AGAIN_SECONDS;
  return [waitFor(describeRequirement(requirement)), surveyIn(Math.min(seconds, LOOK_AGAIN_SECONDS))];
}

export const enforceDeadlines: Rule = (context) =>
  requirementOverdue(context) ?? bakeOverdue(context) ?? controlOverdue(context) ?? standstill(context) ?? [];

function requirementOverdue(context: Context): Effect[] | undefined {
  // `inconclusive` is the stored wait for requirements, and `longestSeconds` the most time that any of them takes.
  const { inconclusive, evidence } = context.rollout;
  if (!inconclusive) return undefined;
  const { waitingFor, since, longestSeconds = 0 } = inconclusive;
  const seconds = generalSeconds(context.config) + RESTARTS_ALLOWED * longestSeconds;
  if (ageOf(context, since) < seconds) return undefined;
  const lastCrash = evidence.crashes.findLast(
    ({ service }) => 'service' in waitingFor && service === waitingFor.service,
  );
  return [goBack(explainTimeout(waitingFor, seconds, lastCrash?.reason))];
}

function bakeOverdue(context: Context): Effect[] | undefined {
  const { phase, clock, waitingFor = 'the bake to end' } = context.rollout;
  const seconds = 2 * generalSeconds(context.config) + (1 + RESTARTS_ALLOWED) * bakeSecondsOf(context.config);
  const isOverdue = phase.is === 'baking' && ageOf(context, clock.bakingAt ?? phase.since) >= seconds;
  return isOverdue ? [goBack(explainTimeout(waitingFor, seconds))] : undefined;
}

function controlOverdue(context: Context): Effect[] | undefined {
  const { rollout, config } = context;
  const failed = awaitedControl(rollout);
  if (rollout.phase.is !== 'control' || !failed) return undefined;
  // A launch, a boot and a task's start, and then two lives of a task, since one crash does not fail the control.
  const seconds = 3 * config.readyTimeout + 2 * secondsToOutlive(config, failed.afterSeconds ?? 0);
  return ageOf(context, rollout.phase.since) < seconds ? [] : [{ type: 'control', control: { result: 'unavailable' } }];
}

/**
 * Whether the host is in a state that has its own deadline, or waits on a hook that AWS will time out. A `proving` host
 * is going through its checks.
 */
const hasOwnDeadline = (host: Host): boolean =>
  isLeaving(host) || isDraining(host, 'rejected') || host.state.is === 'proving' || host.state.is === 'admitted';

/** The deadline of every wait that has no other. It counts from the rollout's last progress (`clock.movedAt`). */
function standstill(context: Context): Effect[] | undefined {
  const { rollout, config } = context;
  const { phase, clock, inconclusive, waitingFor = 'Auto Scaling' } = rollout;
  // Only the phases that replace or test hosts name a group.
  if (!('group' in phase) || inconclusive || context.hosts.some(hasOwnDeadline)) return undefined;
  const batchSteps = config.steps.reduce((sum, { when, timeout }) => sum + (when === 'batch' ? timeout : 0), 0);
  const seconds = batchSteps + config.pause + config.trial.duration + generalSeconds(config);
  return ageOf(context, clock.movedAt) < seconds ? undefined : [goBack(explainTimeout(waitingFor, seconds))];
}
