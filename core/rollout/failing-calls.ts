// Keeps track of the AWS reads and actions that keep failing from poll to poll, so that the rollout neither trusts them
// nor waits for ever. The list is stored as `Rollout.troubles`. Each entry has failed at every try from `since` to
// `at`.

import { type ActionType, DISPENSABLE } from './actions.ts';
import type { CallOutcome } from './snapshot.ts';
import type { Call, FailingCall, Rollout, TemporaryChange } from './state/rollout.ts';

/** The seconds for which a call may keep failing before the rollout stops waiting for it. */
export const FAILING_CALL_LIMIT_SECONDS = 600;
/** A call that has not been tried for this long is no longer needed. */
const FORGOTTEN_AFTER_MS = 180_000;

/** Adds this poll's failures to the list. One success takes a call off it. */
export function noteAttempts(failingCalls: FailingCall[], attempts: CallOutcome[], now: number): FailingCall[] {
  const kept = new Map(failingCalls.filter(({ at }) => now - at < FORGOTTEN_AFTER_MS).map((each) => [each.what, each]));
  for (const { failure, ...call } of attempts) {
    const { what } = call;
    if (failure) kept.set(what, { ...call, since: kept.get(what)?.since ?? now, at: now, ...failure });
    else kept.delete(what);
  }
  return [...kept.values()];
}

export function longFailingCalls({ troubles: failingCalls }: Pick<Rollout, 'troubles'>): FailingCall[] {
  return failingCalls.filter(({ since, at }) => at - since >= FAILING_CALL_LIMIT_SECONDS * 1000);
}

/** Seconds for which neither a host nor the phase has changed. */
export function secondsWithoutProgress({ clock, phase }: Rollout, now: number): number {
  return (now - Math.max(clock.movedAt, phase.since)) / 1000;
}

/**
 * What keeps a rollout from finishing its clean-up: an essential call that keeps failing, or temporary changes that no
 * read shows to be undone. The clean-up is the phases `stopping` (cancel the instance refresh and restore the launch
 * setting) and `closing` (undo the temporary changes). A failure in those cannot be answered with a rollback, so the
 * poll throws if this returns anything.
 */
export function whatBlocksCleanup(rollout: Rollout, now: number): FailingCall | TemporaryChange[] | undefined {
  const { phase, undo } = rollout;
  const stalledSeconds = secondsWithoutProgress(rollout, now);
  if ((phase.is !== 'stopping' && phase.is !== 'closing') || stalledSeconds < FAILING_CALL_LIMIT_SECONDS)
    return undefined;
  // `undo` lists the temporary changes that are still in place. ECS can refuse to update a host, or leave it out, in a
  // reply that succeeds, so a change can stay there although no call fails. That is not concluded while our lifecycle
  // hooks are in the list, since they rightly stay for as long as a host waits on one.
  const isUnconfirmed = phase.is === 'closing' && undo.length > 0 && undo.every(({ of }) => of !== 'hooks');
  return (
    longFailingCalls(rollout).find(isEssential) ??
    (isUnconfirmed && stalledSeconds >= 2 * FAILING_CALL_LIMIT_SECONDS ? undo : undefined)
  );
}

export const callOf = (type: ActionType, group: string): Call => ({
  what: `${type} ${group}`,
  action: { type, group },
});

export const actionOf = ({ action }: FailingCall): ActionType | undefined => action?.type;

/** Whether even a rollback cannot do without this call. */
export function isEssential({ action, isEssentialRead = false }: FailingCall): boolean {
  return action ? !DISPENSABLE.includes(action.type) : isEssentialRead;
}

const TRY_AGAIN_IN_SECONDS = 3;

/**
 * A poll that left work undone is repeated soon, and less often the longer its calls have been failing. No call is
 * failing if the poll only ran out of time.
 */
export function secondsUntilRetry({ troubles }: Pick<Rollout, 'troubles'>): number {
  const failingForMs = troubles.length > 0 ? Math.min(...troubles.map(({ since, at }) => at - since)) : 0;
  return Math.ceil(TRY_AGAIN_IN_SECONDS + failingForMs / 1000 / 10);
}
