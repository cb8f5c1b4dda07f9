// Moves the rollout from one phase to the next. Each group has a `trial` and then is `rolling`. After the last group
// come `closing`, which undoes the temporary changes listed in `rollout.undo`, and `baking`, in which the new hosts are
// watched for faults that take a while to show.
//
// A "verdict", the decision to go back, leads from any phase to `stopping`. Then come `returning`, which replaces the
// new hosts, `control` if one is needed, and `closing`. A "survey" is a poll that reads every host and task.

import { ifKnown } from '../../../model/read.ts';
import { bakeSecondsLeft, evidenceAfterBake, isBakeExtended } from '../../analysis/bake.ts';
import { ageOf, type Context, type GroupContext, hasGate, nodeOf, type Rule, seesEveryGroup } from '../../context.ts';
import { type Effect, rollBack, setGroup, setPhase, setRollout, surveyIn, waitFor, wakeIn } from '../../effects.ts';
import { isCandidate, isDraining, isLaunching, isLeaving, keptOf } from '../../state/host.ts';
import { awaitedControl, newBatch, type Phase, type Verdict } from '../../state/rollout.ts';
import { awaitsFirstHost } from '../changes/canary.ts';
import { staysThroughBake } from '../changes/index.ts';
import { holdUntilPassed } from '../deadlines.ts';
import { isSettled } from '../group/launch-setting.ts';
import { isAtRest } from '../group/refresh.ts';
import { hasWork, isCurrent, outdatedIn } from '../group/replacement.ts';

/**
 * How long the hooks stay on after the instance refresh has stopped. It is enough for a launch from just before the
 * cancel to be listed, and for a stopped execution's last poll to end.
 */
const STOP_SETTLES_WITHIN_SECONDS = 60;
/** How long to wait for rejected hosts to go. One that takes longer may need the room that the rollback will make. */
const REJECTED_GONE_WITHIN_SECONDS = 300;
/** The same for hosts whose tasks have all been told to stop, which a load balancer can hold up for minutes. */
const EMPTIED_GONE_WITHIN_SECONDS = 900;
const EXTENDED_BAKE_SURVEY_SECONDS = 30;

export const advance: Rule = (context) => {
  const { phase } = context.rollout;
  if (!seesEveryGroup(context)) return [];
  switch (phase.is) {
    case 'trial':
    case 'control':
    case 'done':
      return [];
    case 'rolling':
    case 'returning':
      return finishGroup(context, phase);
    case 'stopping':
      return finishStopping(context, phase);
    case 'closing':
      return finishClosing(context, phase.verdict);
    case 'baking':
      return finishBaking(context);
  }
};

const enter = (phase: Phase): Effect[] => [setPhase(phase), surveyIn(1)];

/**
 * Enters the phase for the next group that has hosts to replace, or for the control. Groups roll in order, and go back
 * in reverse. Undefined if nothing is left to do.
 */
function enterNextGroup(context: Context, verdict: Verdict | undefined): Effect[] | undefined {
  const { groups, now: since } = context;
  const batch = newBatch(since);
  if (verdict) {
    const group = groups.findLast((each) => hasWork(context, each))?.name;
    if (group !== undefined) return enter({ is: 'returning', verdict, group, since, batch });
    const failed = awaitedControl(context.rollout);
    return failed && enter({ is: 'control', verdict, group: failed.group, since });
  }
  // A group is `untouched` until it is set to launch the new version.
  const group = groups.find((each) => each.progress.launch.is === 'untouched' || hasWork(context, each));
  if (!group) return undefined;
  const isUntouched = group.progress.launch.is === 'untouched';
  return enter(
    isUntouched ? { is: 'trial', group: group.name, since } : { is: 'rolling', group: group.name, since, batch },
  );
}

function finishGroup(context: Context, phase: Extract<Phase, { is: 'rolling' | 'returning' }>): Effect[] {
  const verdict = phase.is === 'returning' ? phase.verdict : undefined;
  const group = context.groups.find((each) => isCurrent(context, each));
  if (group && !isGroupFinished(context, group)) return [];
  if (group && !verdict) {
    const isOutdated = outdatedIn(context, group);
    const standingBy = group.hosts.find((host) => isOutdated(host) && host.lifecycle.includes('Standby'));
    const standby = 'was put in standby, where a refresh cannot replace it. Return it to service and start again.';
    if (standingBy) return [rollBack('launch-failed', `${standingBy.id} ${standby}`)];
    if (!context.snapshot.survey) return [surveyIn(1)];
    if (awaitsFirstHost(context, group)) return [waitFor(`a first instance in ${group.name}`)];
    const waitForEvidence = holdUntilPassed(context);
    if (waitForEvidence) return waitForEvidence;
    if (phase.batch.is !== 'clear') return [waitFor('the last batch to enter service and its tasks to turn healthy')];
  }
  const next = enterNextGroup(context, verdict) ?? enter({ is: 'closing', verdict, since: context.now });
  return [...(group ? [setGroup(group, { refresh: undefined })] : []), ...next];
}

/**
 * Whether the group has no host left to replace, none coming or going, no instance refresh of ours running
 * (`isAtRest`), and its final launch setting (`isSettled`).
 */
function isGroupFinished(context: Context, group: GroupContext): boolean {
  const isOutdated = outdatedIn(context, group);
  // A host that a terminate step keeps does not hold up another group's way back.
  const hosts = context.rollout.phase.is === 'returning' ? group.hosts.filter((host) => !keptOf(host)) : group.hosts;
  const isInMotion = hosts.some(
    (host) =>
      // An `evicted` host failed in service, and we are asking for its termination.
      isLaunching(host) || isDraining(host, 'evicted') || (isLeaving(host) && (isOutdated(host) || host.failure)),
  );
  const knowsPool = context.snapshot.warmPools.get(group.name)?.known ?? true;
  const to = context.rollout.phase.is === 'returning' ? 'back' : 'forward';
  return (
    !isInMotion &&
    !hasWork(context, group) &&
    isAtRest(context, group) &&
    isSettled(group, to) &&
    (knowsPool || to === 'back')
  );
}

function finishStopping(context: Context, phase: Extract<Phase, { is: 'stopping' }>): Effect[] {
  const { groups, now, rollout } = context;
  if (!groups.every((group) => isAtRest(context, group) && isSettled(group, 'back')))
    return [waitFor('the instance refresh to stop'), wakeIn(2)];
  const { stoppedAt = now, verdict } = phase;
  const isGated = groups.some((group) => hasGate(context, group));
  // The gate stays on through a control, which ends in this phase again.
  const goesOnToControl = awaitedControl(rollout) !== undefined && !groups.some((group) => hasWork(context, group));
  // `readLag` is how many seconds AWS took to list an instance refresh that we had started.
  const settleSeconds = Math.max(STOP_SETTLES_WITHIN_SECONDS, 2 * rollout.clock.readLag);
  const left = isGated && !goesOnToControl ? settleSeconds - ageOf(context, stoppedAt) : 0;
  const rejected = context.hosts.filter(
    (host) => isLaunching(host) && !isCandidate(host) && host.state.is !== 'admitted',
  );
  // While a rejected host is there the group is too big, and Auto Scaling would terminate a host that the rollback
  // unprotects. `load` is a host's number of tasks.
  const needsNoRoom = rejected.every((host) => ifKnown(nodeOf(context, host))?.load === 0);
  const waitLimitSeconds = needsNoRoom ? EMPTIED_GONE_WITHIN_SECONDS : REJECTED_GONE_WITHIN_SECONDS;
  if (left > 0 || (rejected.length > 0 && ageOf(context, stoppedAt) < waitLimitSeconds))
    return [setPhase({ ...phase, stoppedAt }), wakeIn(left > 0 ? left : 10)];
  const next = enterNextGroup(context, verdict) ?? enter({ is: 'closing', verdict, since: now });
  return [
    ...groups.flatMap((group) =>
      hasWork(context, group) || (goesOnToControl && !group.hosts.some(isLaunching))
        ? setGroup(group, { refresh: undefined })
        : [],
    ),
    ...next,
  ];
}

function finishClosing(context: Context, verdict: Verdict | undefined): Effect[] {
  const { rollout, now } = context;
  const next = enterNextGroup(context, verdict);
  if (next || !rollout.undo.every((change) => staysThroughBake(context, change))) return next ?? [];
  if (verdict || rollout.clock.bakedAt !== undefined) return [setPhase({ is: 'done', verdict, since: now })];
  const clock = { ...rollout.clock, bakingAt: rollout.clock.bakingAt ?? now };
  // Even a bake with no time left makes one last survey. Only a `bakeTime` of 0 skips it.
  if (context.config.bakeTime === 0 && !holdUntilPassed(context) && rollout.undo.length === 0)
    return [setPhase({ is: 'done', since: now })];
  return [setRollout({ clock }), ...enter({ is: 'baking', since: now })];
}

function finishBaking(context: Context): Effect[] {
  const { rollout, now } = context;
  const next = enterNextGroup(context, undefined);
  if (next) return next;
  const waitForEvidence = holdUntilPassed(context);
  if (waitForEvidence) return waitForEvidence;
  const left = bakeSecondsLeft(context);
  if (left > 0) return [waitFor('the bake time'), surveyIn(left)];
  const isFinalSurvey = context.snapshot.survey && context.groups.every((group) => isSettled(group, 'forward'));
  if (!isFinalSurvey) return [surveyIn(2)];
  if (isBakeExtended(context))
    return [
      waitFor('an instance, and a task of each service, to last the bake time'),
      surveyIn(EXTENDED_BAKE_SURVEY_SECONDS),
    ];
  const [leftOver] = rollout.undo;
  const evidence = evidenceAfterBake(context);
  if (!leftOver) return [setRollout({ evidence }), setPhase({ is: 'done', since: now })];
  // A canary, the one host that was launched to test an empty group, is still to be removed. The hooks go on again, so
  // that it is drained like any other host.
  const clock = { ...rollout.clock, bakedAt: now };
  return [
    setRollout({ clock, evidence }),
    ...enter({ is: 'rolling', group: leftOver.group, since: now, batch: newBatch(now) }),
  ];
}
