// Questions about the attempts in a fleet's ledger, its stored list of what is known about each AMI. An attempt is the
// latest refresh of a change, and how it ended. The answers keep automatic refreshes from repeating themselves or
// undoing a person's choice.
import { isDeepStrictEqual } from 'node:util';
import { type Change, isSameChange } from '../../model/plan.ts';
import type { Attempt, Ledger } from '../documents/ledger.ts';

export function attemptAt({ attempts }: Ledger, change: Change): Attempt | undefined {
  return attempts.find((attempt) => isSameChange(attempt, change));
}

export function wentWell({ outcome }: Attempt): boolean {
  return outcome === 'succeeded' || outcome === 'unchanged';
}

/**
 * Whether a refresh has put the whole fleet on the change. After `quarantine --lift`, the change counts as new again.
 */
export function wasTaken({ outcome, succeededEarlier, isReopened }: Attempt): boolean {
  return (outcome === 'succeeded' || succeededEarlier === true) && !isReopened;
}

/** The AMIs that the fleet has taken, proven or not. Going back to an older AMI bars those that are newer. */
export function imagesTaken({ proofs, attempts }: Ledger): string[] {
  return [...new Set([...proofs, ...attempts.filter(wasTaken)].map(({ imageId }) => imageId))];
}

/** Whether automatic triggers will try the change again, now or after a wait. */
export function getsAnotherTry({ retry, isReopened }: Attempt): boolean {
  return retry !== undefined || isReopened === true;
}

/**
 * Whether automatic triggers must leave the change alone, because it has been attempted and no retry is due. A change
 * that succeeded is due again if another tool creates the same content under new version numbers.
 */
export function isDoneWith(ledger: Ledger, change: Change, now: number): boolean {
  const attempt = attemptAt(ledger, change);
  const isRetryDue = attempt?.retry !== undefined && attempt.retry.at <= now;
  if (!attempt || attempt.isReopened || isRetryDue) return false;
  return !wentWell(attempt) || isDeepStrictEqual(attempt.versions?.numbers, change.versions?.numbers);
}

/**
 * Whether one of our refreshes brought the AMI to the fleet, or tried to. If so, merely finding the fleet on it does
 * not make it proven.
 */
export function wasAttemptedByRefresh({ attempts }: Ledger, imageId: string): boolean {
  return attempts.some(
    (attempt) => attempt.imageId === imageId && attempt.outcome !== 'unchanged' && !attempt.keptImage,
  );
}
