// Converts a fleet's ledger, its stored list of what is known about each AMI, from the format of earlier releases.
// An attempt is the result of the latest refresh to one AMI, with the launch template `versions` if it named any.
// Format 1 kept only attempts, and worked out from them whether an AMI was proven or quarantined. Format 2 stores each
// such fact, with the fleet's proven AMIs as `proofs`.
import type { CauseCode } from '../../model/record.ts';
import type { Migrations } from '../../store/item.ts';
import { type Attempt, type ImageProof, type Ledger, type Quarantine, SERVICE } from './ledger.ts';

interface AttemptV1 extends Attempt {
  provenAt?: number;
  quarantine?: { userDataDigest: string; code: CauseCode };
}

interface LedgerV1 extends Pick<Ledger, 'refusal'> {
  attempts: AttemptV1[];
}

function toFormat2({ attempts, refusal }: LedgerV1): Ledger {
  const imageIds = [...new Set(attempts.map(({ imageId }) => imageId))];
  return {
    attempts: attempts.map(({ provenAt: _, quarantine: __, ...attempt }) => attempt),
    proofs: imageIds.flatMap((imageId) => proofOf(attempts, imageId) ?? []),
    // Format 1 had no list of the AMIs that were taken back without being blamed for a failure.
    withdrawals: [],
    quarantines: attempts.flatMap((attempt, index) => quarantineOf(attempt, attempts.slice(index + 1)) ?? []),
    refusal,
  };
}

/** In format 1, the last attempt that changed or proved anything with the AMI decided whether it was proven. */
function proofOf(attempts: AttemptV1[], imageId: string): ImageProof | undefined {
  const at = attempts.findLast(
    (attempt) => attempt.imageId === imageId && (attempt.provenAt !== undefined || attempt.outcome !== 'unchanged'),
  )?.provenAt;
  if (at === undefined) return undefined;
  // The soak, the time for which this fleet must stay healthy before later fleets take the AMI, starts with the proof.
  return { imageId, source: 'refresh', at, soakingSince: at, by: SERVICE, reason: 'a refresh proved it' };
}

/**
 * The scope says what is barred: the AMI with any settings (`image`), the AMI with these settings (`change`), or only
 * the `settings`, because the fleet has run that AMI well. The settings are the launch template versions and
 * the user data. The code `ordered` means that a person rolled it back.
 */
function quarantineOf(attempt: AttemptV1, later: AttemptV1[]): Quarantine | undefined {
  const { imageId, versions, endedAt: at, quarantine } = attempt;
  const hasRunWell = later.some((other) => other.imageId === imageId && other.outcome === 'succeeded');
  if (quarantine) {
    // `keptImage` means that the fleet already ran this AMI, so the failure says nothing against it.
    const isImageCleared = hasRunWell || attempt.keptImage || attempt.provenAt !== undefined;
    const scope = isImageCleared ? 'settings' : 'change';
    return { imageId, versions, ...quarantine, scope, at, by: SERVICE, reason: quarantine.code };
  }
  // In format 1, a `rollback` command marked the attempt that it undid as rolled back, with the rollback's own end
  // time.
  const rollback = later.findLast((other) => other.endedAt === at);
  if (attempt.outcome !== 'rolled-back' || !rollback) return undefined;
  if (!versions && hasRunWell) return undefined;
  const scope = versions ? 'settings' : 'image';
  return { imageId, versions, code: 'ordered', scope, at, by: 'an operator', reason: 'a rollback undid it' };
}

export const LEDGER_MIGRATIONS: Migrations = [toFormat2];
