// Adds and removes the facts in a fleet's ledger, its stored list of what is known about each AMI or change: that it is
// proven (a "proof"), quarantined, or withdrawn, which bars it without blaming it. Each function is pure and
// idempotent, because the write of the ledger may be retried.
import { isSameChange } from '../../model/plan.ts';
import type { RefreshRequest } from '../../model/request.ts';
import type { Attempt, ImageProof, Ledger, Quarantine, Withdrawal } from '../documents/ledger.ts';
import { covers, type LedgerSubject, restrictionOn, restrictionOnImage } from './standing.ts';

/** How many facts of each kind a fleet's ledger keeps. At one AMI a week, that is two years. */
export const FACTS_KEPT = 100;

/**
 * A quarantined or withdrawn AMI gains no proof. One that is proven already keeps the start of its soak (the healthy
 * time that later fleets wait for), so that a change to the user data alone does not delay them. It also keeps its
 * `hold`, which suspends the proof while the fleet is not known to be healthy.
 */
export function withProof(ledger: Ledger, proof: Omit<ImageProof, 'soakingSince' | 'hold'>): Ledger {
  if (restrictionOnImage(ledger, {}, proof.imageId)) return ledger;
  const earlier = ledger.proofs.find(({ imageId }) => imageId === proof.imageId);
  // A proof is weakest if the fleet was only `found` running the AMI. One from a refresh or a health check replaces it.
  const isStronger = earlier?.source === 'found' && proof.source !== 'found';
  if (earlier && !isStronger) return ledger;
  const added = { ...proof, soakingSince: earlier?.soakingSince ?? proof.at, hold: earlier?.hold };
  return { ...ledger, proofs: [...withoutProof(ledger, proof.imageId).proofs, added].slice(-FACTS_KEPT) };
}

export function withoutProof(ledger: Ledger, imageId: string): Ledger {
  return {
    ...ledger,
    proofs: ledger.proofs.filter((proof) => proof.imageId !== imageId),
    // `watch` tracks the fleet's health between refreshes. Healthy time from before the proof was removed must not
    // count towards a new proof.
    watch: ledger.watch?.imageId === imageId ? { ...ledger.watch, workingSince: undefined } : ledger.watch,
  };
}

/** Withdraws an AMI and removes its proof. If it is already withdrawn, the earlier withdrawal is kept. */
export function withWithdrawal(ledger: Ledger, withdrawal: Withdrawal): Ledger {
  if (ledger.withdrawals.some(({ imageId }) => imageId === withdrawal.imageId)) return ledger;
  const withdrawals = [...ledger.withdrawals, withdrawal].slice(-FACTS_KEPT);
  return { ...withoutProof(ledger, withdrawal.imageId), withdrawals };
}

export function withoutWithdrawal(ledger: Ledger, imageId: string, cause: Withdrawal['cause']): Ledger {
  return { ...ledger, withdrawals: ledger.withdrawals.filter((it) => it.imageId !== imageId || it.cause !== cause) };
}

/** A quarantine of settings alone does not cost the AMI its proof. */
export function withQuarantine(ledger: Ledger, quarantine: Quarantine): Ledger {
  const isRepeated = (other: Quarantine): boolean =>
    isSameChange(other, quarantine) &&
    other.scope === quarantine.scope &&
    other.userDataDigest === quarantine.userDataDigest;
  const quarantines = [...ledger.quarantines.filter((other) => !isRepeated(other)), quarantine].slice(-FACTS_KEPT);
  return { ...(quarantine.scope === 'settings' ? ledger : withoutProof(ledger, quarantine.imageId)), quarantines };
}

/**
 * The whole fleet has passed the gate on this change, so its quarantines end. So does a withdrawal that came from the
 * fleet going back to an older AMI (`reverted`). Other settings that failed with this AMI stay quarantined, but no
 * longer count against the AMI itself.
 */
export function withSuccess(ledger: Ledger, change: LedgerSubject): Ledger {
  const quarantines = ledger.quarantines
    .filter((quarantine) => !covers(quarantine, change))
    .map((it): Quarantine => (it.imageId === change.imageId ? { ...it, scope: 'settings' } : it));
  return { ...withoutWithdrawal(ledger, change.imageId, 'reverted'), quarantines };
}

/**
 * A rollback may undo a change of settings on an AMI that is quarantined or withdrawn. Nobody has asked to trust that AMI
 * again, so the success of such a rollback must not clear it.
 */
export function successClearsImage(
  ledger: Ledger,
  { rollback, ignoreQuarantine }: Pick<RefreshRequest, 'rollback' | 'ignoreQuarantine'>,
  imageId: string,
): boolean {
  return !rollback || ignoreQuarantine || !restrictionOn(ledger, {}, { imageId });
}

/**
 * `quarantine --lift`. Ends the AMI's quarantines and withdrawals, and reopens its attempts so that automatic triggers
 * may try it again. Its proof does not return. `wasBanned` means that a person had quarantined it for every fleet.
 */
export function withLift(
  ledger: Ledger,
  imageId: string,
  { wasBanned, isInUse }: { wasBanned?: boolean; isInUse?: boolean },
): Ledger {
  const isOfImage = (fact: { imageId: string }): boolean => fact.imageId === imageId;
  if (!wasBanned && !ledger.quarantines.some(isOfImage) && !ledger.withdrawals.some(isOfImage)) return ledger;
  // If the fleet still runs the AMI, its successful attempt is not reopened. Otherwise, if another tool later reverted
  // the fleet, automatic triggers would roll the AMI again.
  const currentAttempt =
    isInUse && ledger.attempts.at(-1)?.outcome === 'succeeded' ? ledger.attempts.at(-1) : undefined;
  const reopen = (attempt: Attempt): Attempt =>
    isOfImage(attempt) && attempt !== currentAttempt ? { ...attempt, retry: undefined, isReopened: true } : attempt;
  return {
    ...(wasBanned ? withoutProof(ledger, imageId) : ledger),
    attempts: ledger.attempts.map(reopen),
    withdrawals: ledger.withdrawals.filter((withdrawal) => !isOfImage(withdrawal)),
    quarantines: ledger.quarantines.filter((quarantine) => !isOfImage(quarantine)),
    refusal: ledger.refusal && isOfImage(ledger.refusal) ? undefined : ledger.refusal,
  };
}
