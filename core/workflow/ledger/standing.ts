// Looks a change up in a fleet's ledger, its stored list of what is known about each AMI: whether it is quarantined or
// withdrawn (taken back without blame), and whether the fleet has proven it. `bans` are the AMIs that a person has
// quarantined for every fleet.
import { type Change, describeVersions, isSameChange } from '../../model/plan.ts';
import type { Bans, Fact, ImageProof, Ledger, Quarantine, Withdrawal } from '../documents/ledger.ts';

/** The ban, quarantine or withdrawal that keeps a change out of a fleet. */
export interface Restriction extends Fact {
  standing: 'quarantined' | 'withdrawn';
  /**
   * A `ban` is a person's quarantine for every fleet. The others are a quarantine's scopes and a withdrawal's causes.
   */
  kind: 'ban' | Quarantine['scope'] | Withdrawal['cause'];
  /** A sentence without its full stop, which begins with the AMI or the versions. */
  message: string;
}

/** The change that the ledger is asked about. */
export interface LedgerSubject extends Change {
  /** A hash of the user data that the hosts would get. It is known only once the refresh is planned. */
  userDataDigest?: string;
  /**
   * fleet-refresh chose the AMI, and no person named it. It never chooses an AMI that failed, even with other settings.
   */
  isPicked?: boolean;
}

/**
 * What keeps the change out of the fleet, if anything. A ban is reported first, then a quarantine, then a withdrawal.
 */
export function restrictionOn(ledger: Ledger, bans: Bans, subject: LedgerSubject): Restriction | undefined {
  const { imageId } = subject;
  const ban = bans[imageId];
  if (ban) return restrictionFrom(ban, 'quarantined', 'ban', `${imageId} was quarantined for every fleet`);

  const quarantine = ledger.quarantines.findLast((each) => covers(each, subject));
  if (quarantine) {
    const { scope, versions } = quarantine;
    const settings = versions ? describeVersions(versions) : 'this user data';
    const what = scope === 'settings' || (versions && !subject.isPicked) ? `${imageId} with ${settings}` : imageId;
    return restrictionFrom(quarantine, 'quarantined', scope, `${what} was quarantined`);
  }
  const withdrawal = ledger.withdrawals.find((each) => each.imageId === imageId);
  return withdrawal && restrictionFrom(withdrawal, 'withdrawn', withdrawal.cause, `${imageId} was withdrawn`);
}

/** The restriction on the AMI itself, whatever settings come with it. */
export function restrictionOnImage(ledger: Ledger, bans: Bans, imageId: string): Restriction | undefined {
  return restrictionOn(ledger, bans, { imageId, isPicked: true });
}

/**
 * Whether the quarantine applies to this change. The scope `image` covers the AMI with any settings. `settings` covers
 * only the same versions and user data. `change` does too, and also keeps fleet-refresh from picking the AMI by itself.
 */
export function covers(quarantine: Quarantine, subject: LedgerSubject): boolean {
  const coversWholeImage = quarantine.scope === 'image' || (quarantine.scope === 'change' && subject.isPicked);
  if (coversWholeImage && quarantine.imageId === subject.imageId) return true;
  if (!isSameChange(quarantine, subject)) return false;
  // Before the plan, the user data is unknown. A template version includes its own, so matching versions are enough.
  if (quarantine.userDataDigest === undefined || subject.userDataDigest === undefined)
    return subject.versions !== undefined;
  return quarantine.userDataDigest === subject.userDataDigest;
}

function restrictionFrom(
  { at, by, reason }: Fact,
  standing: Restriction['standing'],
  kind: Restriction['kind'],
  what: string,
): Restriction {
  const when = new Date(at).toISOString().replace(/\.\d+/, '');
  return { at, by, reason, standing, kind, message: `${what} by ${by} at ${when}${reason ? ` (${reason})` : ''}` };
}

/**
 * The entry that says that the fleet has proven the AMI. A banned AMI has none. Bans are stored apart from ledgers, so
 * a refresh that ended during the ban may have left one.
 */
export function proofOf(ledger: Ledger, bans: Bans, imageId: string): ImageProof | undefined {
  return bans[imageId] ? undefined : ledger.proofs.find((proof) => proof.imageId === imageId);
}
