// Runs the user's `terminate` steps on a host that the termination hook holds. A step may hand the host's data over, so
// while one fails, the host is kept and the step is tried again. A host that never entered service runs none.

import { ifKnown } from '../../../model/read.ts';
import type { GroupFacts, HostObservation } from '../../analysis/host-facts.ts';
import { keyOf, runSteps, warnOfStep } from '../../analysis/jobs.ts';
import type { RolloutConfig } from '../../config.ts';
import { diagnoseHost } from '../../diagnosis/diagnose.ts';
import { type Effect, rollBack, secondsBetween, wakeIn } from '../../effects.ts';
import type { Draining, Host, KeptForRetry, Symptom } from '../../state/host.ts';

const FIRST_RETRY_SECONDS = 15;
const LONGEST_RETRY_SECONDS = 300;
/** After a person's cancel or rollback, a failing step is still retried for this long from its first failure. */
const GRACE_AFTER_STOP_REQUEST_SECONDS = 180;
/**
 * A lifecycle hook holds an instance for 48 hours at most. The refresh goes back before that, or the next batch would
 * lose a host in the same way. https://docs.aws.amazon.com/autoscaling/ec2/APIReference/API_LifecycleHook.html
 */
const GO_BACK_AFTER_SECONDS = 47 * 3600;

export interface HandOver extends Pick<Draining, 'passed' | 'kept'> {
  /** What the terminate steps are waiting for. Unset once they no longer hold the host. */
  waitingFor?: string;
  effects: Effect[];
}

/**
 * Takes the steps one poll further. The host's drain stores their progress: `passed` names the steps that are over, and
 * `kept` is set while the host is kept for a failed step's next try.
 */
export function handOver(
  host: Host,
  { passed = [], kept }: Draining,
  observed: HostObservation,
  groupFacts: GroupFacts,
): HandOver {
  const steps =
    host.times.served === undefined ? [] : groupFacts.config.steps.filter(({ when }) => when === 'terminate');
  const { now } = observed;
  const isOverruled = (since: number): boolean =>
    groupFacts.isStopRequested === true && secondsBetween(since, now) >= GRACE_AFTER_STOP_REQUEST_SECONDS;

  if (kept && (isOverruled(kept.since) || isBroken(host, steps, observed)))
    return { passed: steps.map(keyOf), effects: [warnOfStep(host, kept.failure)] };
  if (kept && now < kept.retryAt) return keep(host, passed, kept, observed, groupFacts);

  const { failure, ...run } = runSteps(host, steps, passed, observed);
  if (!failure) return { ...run, kept: run.waitingFor ? kept : undefined };
  if (isBroken(host, steps, observed)) return { ...run, effects: [...run.effects, warnOfStep(host, failure)] };
  if (ifKnown(observed.online) === false) {
    // The host's SSM agent is offline, so a retry cannot help. Other hosts may be the same, so the refresh goes no
    // further.
    const objection =
      groupFacts.goingBack || groupFacts.isStopRequested ? warnOfStep(host, failure) : goBack(host, failure);
    return { ...run, effects: [...run.effects, objection] };
  }

  const failures = (kept?.failures ?? 0) + 1;
  const retryIn = Math.min(FIRST_RETRY_SECONDS * 2 ** (failures - 1), LONGEST_RETRY_SECONDS);
  const next: KeptForRetry = { since: kept?.since ?? now, failures, retryAt: now + retryIn * 1000, failure };
  const keeping = keep(host, passed, next, observed, groupFacts);
  return { ...keeping, effects: [...run.effects, ...(kept ? [] : [warnOfStep(host, failure)]), ...keeping.effects] };
}

function keep(
  host: Host,
  passed: string[],
  kept: KeptForRetry,
  { now }: HostObservation,
  { goingBack }: GroupFacts,
): HandOver {
  const isHopeless = !goingBack && secondsBetween(kept.since, now) >= GO_BACK_AFTER_SECONDS;
  const effects = [wakeIn(secondsBetween(now, kept.retryAt)), ...(isHopeless ? [goBack(host, kept.failure)] : [])];
  return { passed, kept, waitingFor: 'its failed terminate step to be tried again', effects };
}

function goBack(host: Host, failure: Symptom): Effect {
  return rollBack('step-failed', diagnoseHost(host.id, failure, ''));
}

/**
 * A step cannot be expected to run on a host that has failed, or that EC2 has taken away. Only a task needs the ECS
 * agent: a command or a function can still hand data over without it.
 */
function isBroken({ failure }: Host, steps: RolloutConfig['steps'], { instance, node }: HostObservation): boolean {
  // `node` is the host's ECS container instance, and its `problem` says why it has not registered.
  const { disconnected, problem } = ifKnown(node) ?? {};
  const lacksAgent = (disconnected || problem) && steps.every((step) => 'task' in step);
  return Boolean(failure || instance?.healthy === false || lacksAgent);
}
