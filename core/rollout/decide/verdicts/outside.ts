// Reasons to stop a refresh that have nothing to do with the new hosts: a person cancels it, an AWS call keeps failing,
// or a group is deleted. A rollout has a "verdict" once it has decided to stop, and is `returning` while it replaces
// the new hosts with old ones. It is `stopping` before that, and `closing` while it undoes its temporary changes.

import { formatDuration } from '../../../config/duration.ts';
import { ifKnown } from '../../../model/read.ts';
import { cancelledBy } from '../../../model/record.ts';
import { ageOf, type Rule } from '../../context.ts';
import { quoteLines } from '../../diagnosis/quote.ts';
import { cancel, type Effect, rollBack, secondsBetween, setGroup, setHost, setRollout, wakeIn } from '../../effects.ts';
import { actionOf, FAILING_CALL_LIMIT_SECONDS, isEssential, longFailingCalls } from '../../failing-calls.ts';
import { withLifecycleState } from '../../state/lifecycle-state.ts';
import { type FailingCall, verdictOf } from '../../state/rollout.ts';
import { REJECTION_LIMIT_SECONDS } from '../group/launch-setting.ts';

/** A rollback that gives up needs a person, so it waits longer for a failing call than the refresh did. */
const WAY_BACK_LIMIT_SECONDS = 2 * FAILING_CALL_LIMIT_SECONDS;
const MISSING_GROUP_DELETED_AFTER_SECONDS = 120;

export const obeyCancel: Rule = ({ snapshot, rollout }) => {
  const request = ifKnown(snapshot.cancel);
  if (!request || verdictOf(rollout)) return [];
  const { message } = cancelledBy(request).cause;
  // `ordered` is the cause code for a rollback that a person asked for.
  return [request.rollback ? rollBack('ordered', message) : cancel(message)];
};

/**
 * Goes back when a call keeps failing. While stopping or closing there is nothing to go back to, so the poll throws
 * instead.
 */
export const watchFailingCalls: Rule = (context) => {
  const { phase, troubles: failingCalls } = context.rollout;
  if (phase.is === 'stopping' || phase.is === 'closing' || failingCalls.length === 0) return [];
  // A launch setting or instance refresh that Auto Scaling calls invalid will stay so, and gets a shorter limit.
  // `point-forward` is the call that sets the group to launch the new version.
  const isRejection = (failingCall: FailingCall): boolean =>
    failingCall.kind === 'invalid' &&
    ['point-forward', 'start-refresh'].includes(actionOf(failingCall) ?? '') &&
    failingCall.since >= phase.since - 1000 * REJECTION_LIMIT_SECONDS &&
    failingCall.at - failingCall.since >= 1000 * REJECTION_LIMIT_SECONDS;
  const rejection = failingCalls.find(isRejection);
  if (rejection) {
    const next = 'Check that the launch template version can launch, and that instanceRole names its role.';
    const group = rejection.action?.group;
    return [
      rollBack(
        'launch-failed',
        `Auto Scaling rejected the new launch setting or the instance refresh of ${group}.${quoteLines(rejection.why, 3)}\n${next}`,
      ),
    ];
  }
  const blocksWayBack = (each: FailingCall): boolean =>
    isEssential(each) && secondsBetween(Math.max(each.since, phase.since), each.at) >= WAY_BACK_LIMIT_SECONDS;
  const failingCall = longFailingCalls(context.rollout).find((each) => phase.is !== 'returning' || blocksWayBack(each));
  return failingCall
    ? [rollBack(failingCall.kind === 'denied' ? 'access-denied' : 'service-error', describeFailingCall(failingCall))]
    : [];
};

export function describeFailingCall(failingCall: FailingCall): string {
  const doing = actionOf(failingCall) ? `The action "${failingCall.what}"` : `Reading ${failingCall.what}`;
  const next =
    failingCall.kind === 'denied'
      ? 'Compare the roles with `fleet-refresh permissions`.'
      : "Read the function's log, and check AWS's health dashboard.";
  const minutes = Math.floor(secondsBetween(failingCall.since, failingCall.at) / 60);
  return `${doing} kept failing for ${formatDuration(minutes * 60)}.${quoteLines(failingCall.why, 3)}\n${next}`;
}

/**
 * Notices a deleted group. One empty read proves nothing, but a group that stays missing is gone, and its hooks with
 * it.
 */
export const watchGroups: Rule = (context) => {
  const { rollout, snapshot, now } = context;
  const listed = ifKnown(snapshot.groups);
  return rollout.groups.flatMap((progress): Effect[] => {
    const { name, missingSince = now, deleted } = progress;
    if (!listed || deleted) return [];
    if (listed.has(name))
      return progress.missingSince === undefined ? [] : [setGroup(progress, { missingSince: undefined })];
    if (ageOf(context, missingSince) < MISSING_GROUP_DELETED_AFTER_SECONDS)
      return [setGroup(progress, { missingSince }), wakeIn(15)];
    if (!verdictOf(rollout)) return [cancel(`${name} was deleted during the refresh.`), wakeIn(1)];
    const hosts = Object.values(rollout.hosts).filter(({ group, state }) => group === name && state.is !== 'gone');
    return [
      // Nothing can be restored in it, so its launch setting is `left` alone, and its temporary changes are dropped.
      setGroup(progress, { deleted: true, launch: { is: 'left' } }),
      setRollout({ undo: rollout.undo.filter(({ group }) => group !== name) }),
      ...hosts.map((host) => setHost(withLifecycleState(host, 'Terminated', now))),
      rollBack(
        'rollback-failed',
        `The group ${name} no longer exists. If it was replaced, start a refresh of its successor.`,
      ),
    ];
  });
};
