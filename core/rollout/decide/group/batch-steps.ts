// Runs the user's `batch` steps from the fleet file, which hold back the next batch of new hosts until the group is
// healthy. A step that fails is tried again, in rounds, until its timeout.

import { formatDuration } from '../../../config/duration.ts';
import type { Step } from '../../../model/fleet.ts';
import { leastHealthy } from '../../../model/group.ts';
import { hostObserver } from '../../analysis/host-facts.ts';
import { advanceJob, keyOf, warnOfStep } from '../../analysis/jobs.ts';
import { ageOf, type Context, type GroupContext } from '../../context.ts';
import { diagnoseHost } from '../../diagnosis/diagnose.ts';
import { type Effect, rollBack, setGroup, waitFor, wakeIn } from '../../effects.ts';
import { type Host, isInService, type Symptom } from '../../state/host.ts';
import { type BatchCheck as Check, verdictOf } from '../../state/rollout.ts';
import { boundsOf } from './replacement.ts';

const BETWEEN_ROUNDS_SECONDS = 15;

interface Outcome {
  /** Every step is over, so the batch may be admitted. */
  isThrough: boolean;
  /** How far the steps have got. It is stored, and comes back as `before` at the next poll. */
  check: Check;
  effects: Effect[];
}

/** `ready` are the new hosts that are waiting to be admitted. */
export function runBatchSteps(
  context: Context,
  group: GroupContext,
  before: Check | undefined,
  ready: Host[],
): Outcome {
  const { now, config } = context;
  const check = before ?? { step: 0, since: now, roundAt: now, passed: [] };
  const step = config.steps.filter(({ when }) => when === 'batch')[check.step];
  if (!step) return { isThrough: true, check, effects: [] };
  const next = (effects: Effect[]): Outcome => {
    const outcome = runBatchSteps(
      context,
      group,
      { step: check.step + 1, since: now, roundAt: now, passed: [] },
      ready,
    );
    return { ...outcome, effects: [...effects, ...outcome.effects] };
  };
  const waiting = (to: Check, effects: Effect[]): Outcome => ({
    isThrough: false,
    check: to,
    effects: [...effects, waitFor(`step ${step.name}`), wakeIn(2 + ageOf(context, check.since) / 10)],
  });

  const round = now < check.roundAt ? undefined : runRound(context, group, step, check, ready);
  if (round && round.waiting.length === 0 && !round.failure) return next([]);
  const failure = round?.failure ?? check.failure;
  if (ageOf(context, check.since) < step.timeout) {
    if (!round) return waiting(check, []);
    // Every host must pass in the same round, since an earlier pass says nothing of the group now.
    if (round.failure)
      return waiting({ ...check, failure, passed: [], roundAt: now + BETWEEN_ROUNDS_SECONDS * 1000 }, []);
    return waiting({ ...check, passed: round.passed }, round.effects);
  }
  const { host, output } = failure ?? { host: round?.waiting[0] ?? group.name };
  const symptom: Symptom = {
    code: 'step-failed',
    symptom: `did not pass the batch step ${step.name} within ${formatDuration(step.timeout)}`,
    output,
  };
  if (step.onFailure === 'continue') return next([warnOfStep({ id: host }, symptom)]);
  // The step ends a rollback too. Auto Scaling chooses which host goes, and may take one that holds the quorum or the
  // last copy of some data. Hosts that have failed a check are terminated by name, and never wait for this step.
  // A rollout has a verdict once it has decided to go back.
  const advice = verdictOf(context.rollout) ? howToFinishRollback(context, group) : undefined;
  return waiting(check, [rollBack('step-failed', diagnoseHost(host, { ...symptom, next: advice }, ''))]);
}

/**
 * An instance refresh terminates hosts at once if the group is above its minimum healthy percentage, and no hook can
 * take a termination back. So the steps must pass before such an instance refresh starts. A step that invokes a Lambda
 * function is told of one of the `outdated` hosts, since there is no new one yet.
 * https://docs.aws.amazon.com/autoscaling/ec2/userguide/instance-refresh-overview.html
 */
export function runStepsBeforeRefresh(context: Context, group: GroupContext, outdated: Host[]): Omit<Outcome, 'check'> {
  const { desired, capacityInService } = group.group;
  const atRisk = outdated.filter((host) => isInService(host) && !host.failure);
  const terminatesAtOnce = atRisk.length > 0 && capacityInService > leastHealthy(desired, boundsOf(context, group).min);
  const stored = group.progress.checkBeforeRefresh;
  // A rollback runs the steps afresh, with their full timeout.
  const before = stored && stored.since >= context.rollout.phase.since ? stored : undefined;
  const { isThrough, check, effects } = terminatesAtOnce
    ? runBatchSteps(context, group, before, atRisk)
    : { isThrough: true, check: undefined, effects: [] };
  return { isThrough, effects: isThrough ? effects : [setGroup(group, { checkBeforeRefresh: check }), ...effects] };
}

function howToFinishRollback({ config }: Context, { name }: GroupContext): string {
  return (
    `${name} launches what it did before, but keeps its present hosts, since it may not survive the loss of another. ` +
    `Repair the group until the step passes, or terminate a host that you know to be broken. Then run: fleet-refresh rollback ${config.fleet}`
  );
}

interface Round {
  passed: string[];
  waiting: string[];
  failure?: Check['failure'];
  effects: Effect[];
}

/**
 * An SSM command goes to every instance in service. A Lambda function is called once, and told of the host that is
 * next.
 */
function runRound(context: Context, group: GroupContext, step: Step, check: Check, ready: Host[]): Round {
  const observationOf = hostObserver(context, group);
  const hosts = 'run' in step ? group.hosts.filter(isInService) : ready.slice(0, 1);
  const round: Round = { passed: [...check.passed], waiting: [], effects: [] };
  for (const host of hosts.filter(({ id }) => !check.passed.includes(id))) {
    const job = advanceJob(host, keyOf(step), step, observationOf(host));
    round.effects.push(...job.effects);
    if (job.is === 'failed') round.failure ??= { host: host.id, output: job.output };
    else (job.is === 'passed' ? round.passed : round.waiting).push(host.id);
  }
  return round;
}
