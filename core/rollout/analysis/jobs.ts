// Runs jobs: the SSM commands, function calls and ECS tasks that check or prepare a host. A job spans several polls.
// Its `since` is when it was first wanted, `askedAt` when it was sent, `ref` its ID in AWS, and `setback` why the last
// try gave no result. `ours` marks a failure of fleet-refresh, which is not held against the host.
import { formatDuration } from '../../config/duration.ts';
import type { Step } from '../../model/fleet.ts';
import { ifKnown } from '../../model/read.ts';
import type { Work } from '../actions.ts';
import { quoteLines } from '../diagnosis/quote.ts';
import { act, actOn, type Effect, secondsBetween, wakeIn, warn } from '../effects.ts';
import type { Host, Symptom } from '../state/host.ts';
import type { Job } from '../state/rollout.ts';
import type { HostObservation } from './host-facts.ts';

/** If the reply to a job's start was lost, AWS gets this long to list the job before it is started again. */
const LISTED_WITHIN_SECONDS = 20;
const TRY_AGAIN_AFTER_SECONDS = 5;

export type JobProgress = { effects: Effect[] } & (
  | { is: 'passed' }
  /** `how` ends a sentence about the job. */
  | { is: 'failed'; how: string; output?: string; ours?: boolean }
  | { is: 'waiting'; job: Job }
);

type JobObservation = Pick<HostObservation, 'now' | 'online' | 'jobs'>;

/** Starts the job if need be, and says how it stands. Before its timeout, only the job's own result can fail it. */
export function advanceJob(host: Host, key: string, work: Work, observed: JobObservation): JobProgress {
  const { now } = observed;
  const kind = 'run' in work ? 'run' : 'invoke' in work ? 'invoke' : 'task';
  const known = observed.jobs.find(({ job }) => job.key === key);
  const job: Job = known?.job ?? { host: host.id, key, kind, since: now };
  if (job.askedAt === undefined) return start(host, job, work, observed);

  const result = known && ifKnown(known.result);
  const age = secondsBetween(job.askedAt, now);
  const unstarted = { ...job, askedAt: undefined, ref: undefined };
  switch (result?.status) {
    case 'passed':
      return { is: 'passed', effects: [] };
    case 'failed':
      return { is: 'failed', how: 'failed', output: result.output, effects: [] };
    // The job was interrupted before it had a result, so it is tried again.
    case 'cut-off':
      return waiting({ ...unstarted, setback: { why: result.why, at: now, ours: result.ours } });
    // AWS does not list the job.
    case 'missing':
      return age < LISTED_WITHIN_SECONDS ? waiting(job) : start(host, unstarted, work, observed);
    case 'running': {
      if (age < work.timeout) return waiting({ ...job, ref: result.ref });
      const effects = kind === 'task' ? [act({ type: 'stop-task', group: host.group, task: result.ref })] : [];
      return { is: 'failed', how: `did not end within ${formatDuration(work.timeout)}`, effects };
    }
    default:
      if (age < work.timeout + UNREADABLE_LIMIT_SECONDS) return waiting(job);
      return { is: 'failed', how: 'gave no result that could be read', ours: true, effects: [] };
  }
}

/** How long past its timeout a job may stay unread or unsent. It then fails as this service's fault. */
const UNREADABLE_LIMIT_SECONDS = 600;

function start(host: Host, job: Job, work: Work, { now, online }: JobObservation): JobProgress {
  if (job.since > now) return waiting(job, wakeIn(secondsBetween(now, job.since)));
  const isReachable = job.kind !== 'run' || ifKnown(online);
  const overdue = secondsBetween(job.since, now) - work.timeout;
  const limit = formatDuration(work.timeout);
  if (overdue >= 0 && job.setback) {
    const { why: output, ours } = job.setback;
    return { is: 'failed', how: `could not be run within ${limit}`, output, ours, effects: [] };
  }
  if (overdue >= 0 && isReachable === false)
    return { is: 'failed', how: `found no SSM agent online within ${limit}`, effects: [] };
  if (overdue >= UNREADABLE_LIMIT_SECONDS) return { is: 'failed', how: 'could not be sent', ours: true, effects: [] };
  // The SSM agent's status is read only for hosts that have a saved job, so the next poll will know it.
  if (isReachable === undefined && job.since === now) return waiting(job, wakeIn(1));
  if (!isReachable || (job.setback && secondsBetween(job.setback.at, now) < TRY_AGAIN_AFTER_SECONDS))
    return waiting(job);
  return waiting({ ...job, askedAt: now }, actOn(host, { type: 'start-job', key: job.key, askedAt: now, work }));
}

function waiting(job: Job, ...effects: Effect[]): JobProgress {
  return { is: 'waiting', job, effects: [{ type: 'job', job }, ...effects] };
}

/**
 * How far a host has got with the user's own steps from the fleet file. `passed` holds the keys of those that are over.
 */
export interface StepsRun {
  passed: string[];
  effects: Effect[];
  waitingFor?: string;
  /** The failure of a step whose `onFailure` is `fail`. The remaining steps are skipped. */
  failure?: Symptom;
}

export const keyOf = ({ when, name }: Step): string => `${when}:${name}`;

/** Runs the steps that are not among `passed`, in order. */
export function runSteps(host: Host, steps: Step[], passed: string[], observed: JobObservation): StepsRun {
  const [step, ...rest] = steps.filter((each) => !passed.includes(keyOf(each)));
  if (!step) return { passed, effects: [] };
  const job = advanceJob(host, keyOf(step), step, observed);
  if (job.is === 'waiting') {
    const effects = [...job.effects, wakeIn(2 + secondsBetween(job.job.since, observed.now) / 10)];
    return { passed, effects, waitingFor: `step ${step.name}` };
  }
  const effects = [...job.effects];
  if (job.is === 'failed') {
    const failure = symptomOf(step, job);
    if (step.onFailure === 'fail') return { passed: [...passed, ...[step, ...rest].map(keyOf)], effects, failure };
    effects.push(warnOfStep(host, failure));
  }
  const next = runSteps(host, rest, [...passed, keyOf(step)], observed);
  return { ...next, effects: [...effects, ...next.effects] };
}

function symptomOf(step: Step, job: Extract<JobProgress, { is: 'failed' }>): Symptom {
  const symptom = `ran the ${step.when} step ${step.name}, which ${job.how}`;
  return { code: 'step-failed', symptom, output: job.output, fault: job.ours ? 'ours' : undefined };
}

export function warnOfStep({ id }: Pick<Host, 'id'>, { symptom, output }: Symptom): Effect {
  return warn('step-failed', `${id} ${symptom}.${quoteLines(output, 1)}`);
}
