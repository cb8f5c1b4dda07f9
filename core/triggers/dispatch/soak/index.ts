// Checks the health of fleets whose proof another fleet or environment is waiting for. Other fleets cost no calls. Each
// fleet has a stored ledger of AMIs, and a proof is its entry that the fleet's workload has run well on one. The soak
// is the time for which the fleet must then stay healthy. The ledger's `watch` holds what one health check leaves for
// the next.
import { writeParameter } from '../../../aws/parameters.ts';
import { messageOf } from '../../../model/errors.ts';
import type { Fleet } from '../../../model/fleet.ts';
import type { Alert } from '../../../model/notice.ts';
import { announce } from '../../../workflow/announce.ts';
import type { Ledger, Watch } from '../../../workflow/documents/ledger.ts';
import { wasAttemptedByRefresh } from '../../../workflow/ledger/attempts.ts';
import { proofOf, restrictionOnImage } from '../../../workflow/ledger/standing.ts';
import { changeLedger } from '../../../workflow/promotion.ts';
import type { RefreshService } from '../../../workflow/service.ts';
import { isWaitingFor } from '../next.ts';
import { runningImages } from '../running.ts';
import type { FleetSnapshot, StackSnapshot } from '../types.ts';
import { assessSoak, type Health, type SoakAssessment } from './assess.ts';
import { withAssessment } from './clock.ts';
import { STOPPED_TASK_RETENTION_MS } from './crashes.ts';
import { type HealthReading, readHealth } from './health-reading.ts';

/**
 * The AMI whose health must be checked in this fleet, if any. `all` is every fleet of the stack, of which the snapshot
 * (what was just read from AWS and the table) may hold only some.
 */
export function imageToWatch(
  snapshot: StackSnapshot,
  fleetSnapshot: FleetSnapshot,
  all: readonly Fleet[],
): string | undefined {
  const { fleet, groups, ledger } = fleetSnapshot;
  const [imageId, otherImageId] = runningImages(fleetSnapshot);
  if (!imageId || snapshot.locks[fleet.name]?.rolling || groups.every(({ desired }) => desired === 0)) return undefined;

  const laterFleets = all.filter(({ after }) => after.some((rule) => rule.fleet === fleet.name));
  const proof = proofOf(ledger, snapshot.bans, imageId);
  if (!proof) {
    // `awaitedFor` is set if a later environment waits for this fleet, and says for how many seconds it may wait.
    const isProofNeeded = fleet.publish !== undefined || fleet.awaitedFor !== undefined || laterFleets.length > 0;
    // A refresh that did not succeed can still leave every host on its AMI, which nobody chose to keep.
    const { outcome } = ledger.attempts.findLast((attempt) => attempt.imageId === imageId) ?? {};
    const wasLeftBehind = outcome === 'cancelled' || outcome === 'rolled-back' || outcome === 'failed';
    const canBeProven =
      !otherImageId &&
      !wasLeftBehind &&
      wasAttemptedByRefresh(ledger, imageId) &&
      !restrictionOnImage(ledger, snapshot.bans, imageId);
    return isProofNeeded && canBeProven ? imageId : undefined;
  }
  // A later environment does not report when it has taken the AMI, so assume that it waits as long as its rules allow.
  // A `found` proof, of an AMI that the fleet got without a refresh, does not count in other environments.
  const isAwaitedElsewhere =
    proof.source !== 'found' && snapshot.now < proof.soakingSince + (fleet.awaitedFor ?? 0) * 1000;
  const isAwaitedHere = laterFleets.some(({ name }) => {
    const laterFleet = snapshot.fleets.get(name);
    return laterFleet !== undefined && isWaitingFor(snapshot, laterFleet, imageId);
  });
  // A proof has a `hold` after a failed or inconclusive health check, and only a later check can lift it.
  return proof.hold || isAwaitedElsewhere || isAwaitedHere ? imageId : undefined;
}

/**
 * Checks the fleet's health, and returns the updated ledger. A check that has not ended by `deadline` is inconclusive.
 */
export async function watchFleet(
  service: RefreshService,
  fleetSnapshot: FleetSnapshot,
  imageId: string,
  deadline: number,
): Promise<Ledger> {
  const { fleet, ledger } = fleetSnapshot;
  const now = Date.now();
  const proof = ledger.proofs.find((each) => each.imageId === imageId);
  const before = ledger.watch?.imageId === imageId ? ledger.watch : { imageId, since: now };
  const assessment = await readAndAssess(service, fleetSnapshot, before, proof !== undefined, { now, deadline });

  // Alert and publish before writing the ledger, so that both are repeated if the function dies in between.
  const { health, isNewFailure } = assessment;
  if (health.is === 'failed' && isNewFailure)
    await announce(service, alertOf(fleet, before, health, proof !== undefined));
  const isNewlyProven = !proof && proofOf(withAssessment(ledger, assessment, now), {}, imageId);
  if (isNewlyProven && fleet.publish) await writeParameter(service.aws, fleet.publish, imageId, { overwrite: true });

  // Drop this result if a refresh has started a new watch meanwhile, or a concurrent invocation has stored a later
  // check.
  const isOvertaken = ({ watch }: Ledger): boolean =>
    watch?.since !== ledger.watch?.since || (watch?.lookedAt ?? 0) > now;
  return changeLedger(service, fleet.name, (stored) =>
    isOvertaken(stored) ? stored : withAssessment(stored, assessment, now),
  );
}

async function readAndAssess(
  { aws, log }: RefreshService,
  fleetSnapshot: FleetSnapshot,
  watch: Watch,
  isProven: boolean,
  { now, deadline }: { now: number; deadline: number },
): Promise<SoakAssessment> {
  const since = Math.max(watch.lookedAt ?? watch.since, now - STOPPED_TASK_RETENTION_MS);
  const services = isProven ? [] : Object.keys(watch.crashRates ?? {});
  const query = { imageId: watch.imageId, since, services, isProven };
  try {
    return assessSoak(
      fleetSnapshot.fleet,
      watch,
      await beforeDeadline(readHealth(aws, fleetSnapshot, query), deadline),
      isProven,
      now,
    );
  } catch (error) {
    const why = `it could not be read (${messageOf(error)})`;
    log('WARN', `The health of ${fleetSnapshot.fleet.name} is unknown: ${why}`);
    return { health: { is: 'inconclusive', why }, watch };
  }
}

/** Calls that are still running at the deadline are abandoned, which is safe because they only read. */
function beforeDeadline(reading: Promise<HealthReading>, deadline: number): Promise<HealthReading> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error('AWS did not answer in time')), deadline - Date.now());
    reading.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function alertOf(
  { name: fleet }: Fleet,
  { imageId, since, failedAt }: Watch,
  { why }: Extract<Health, { is: 'failed' }>,
  isProven: boolean,
): Alert {
  const consequence = isProven
    ? 'No fleet that comes after it takes this AMI until it is healthy again, and its soak then starts afresh.'
    : 'The AMI stays unproven, so it is neither published nor promoted.';
  const message = [
    `Fleet ${fleet} runs ${imageId}, and ${why}.`,
    consequence,
    `If the AMI is the cause: fleet-refresh quarantine ${imageId} --rollback`,
  ].join('\n');
  // The previous failure's time tells this failure from earlier ones, and is the same if the check has to be repeated.
  const key = `${imageId} ${failedAt ?? since}`;
  return { type: 'alert', fleet, code: 'soak-restarted', key, imageId, message };
}
