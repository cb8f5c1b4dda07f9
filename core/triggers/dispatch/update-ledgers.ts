// Updates each fleet's ledger from a snapshot, before the dispatcher starts any automatic refresh from that snapshot. A
// ledger is the stored list of which AMIs a fleet has tried, proven, withdrawn (taken back without blame) or
// quarantined. A snapshot is all that one run of the dispatcher read from AWS and the table. A "proof" is the ledger's
// entry for a proven AMI, and does not count while it has a `hold`.
import { isDeepStrictEqual } from 'node:util';
import { forEachCall } from '../../aws/batches.ts';
import { announce } from '../../workflow/announce.ts';
import type { Ledger, Withdrawal } from '../../workflow/documents/ledger.ts';
import { changeLedger } from '../../workflow/promotion.ts';
import type { RefreshService } from '../../workflow/service.ts';
import type { ErrorCollector } from './error-collector.ts';
import { withoutSettled, withStoredParameterValues } from './first-seen.ts';
import { observedLedgerEdit } from './observe.ts';
import { runningImages } from './running.ts';
import { imageToWatch, watchFleet } from './soak/index.ts';
import type { FleetSnapshot, StackSnapshot } from './types.ts';

/** The time allowed for all fleets' health checks. The function has two minutes, and must still start what is due. */
const MAX_WATCH_MS = 45_000;

/**
 * Returns the snapshot with the updated ledgers. If a fleet's ledger cannot be written, that fleet starts nothing in
 * this dispatch and its proofs do not count.
 */
export async function updateLedgers(
  service: RefreshService,
  snapshot: StackSnapshot,
  failures: ErrorCollector,
): Promise<StackSnapshot> {
  const failed: string[] = [];
  const fleetSnapshots = await forEachCall(
    [...snapshot.fleets.values()],
    async (fleetSnapshot): Promise<FleetSnapshot> => {
      const { name } = fleetSnapshot.fleet;
      const ledger = await failures.attempt(`update the ledger of ${name}`, () =>
        updateFleetLedger(service, snapshot, fleetSnapshot),
      );
      if (ledger) return { ...fleetSnapshot, ledger };
      failed.push(name);
      return {
        ...fleetSnapshot,
        ledger: withEveryProofHeld(fleetSnapshot.ledger),
        unknown: 'its ledger could not be written',
      };
    },
  );
  const updated = [...snapshot.fleets.keys()].filter((name) => !failed.includes(name));
  return {
    ...snapshot,
    fleets: new Map(fleetSnapshots.map((fleetSnapshot) => [fleetSnapshot.fleet.name, fleetSnapshot])),
    // `firstSeen` caches facts between dispatches. An updated fleet drops the proofs that version 0.1.0 kept there. A
    // failed one keeps its earlier SSM parameter value, so that the next dispatch sees the parameter change again.
    firstSeen: withStoredParameterValues(failed, withoutSettled(updated, snapshot.firstSeen), snapshot.storedFirstSeen),
  };
}

async function updateFleetLedger(
  service: RefreshService,
  snapshot: StackSnapshot,
  original: FleetSnapshot,
): Promise<Ledger> {
  const { fleets } = service.deployment;
  const edit = observedLedgerEdit(snapshot, original, fleets);
  const hasChanged = !isDeepStrictEqual(edit(original.ledger), original.ledger);
  const observed = hasChanged ? await changeLedger(service, original.fleet.name, edit) : original.ledger;
  const fleetSnapshot = { ...original, ledger: await announceWithdrawals(service, { ...original, ledger: observed }) };
  // If something waits on this fleet's health on an AMI, check it now and store the result.
  const imageId = imageToWatch(snapshot, fleetSnapshot, fleets);
  return imageId ? watchFleet(service, fleetSnapshot, imageId, snapshot.now + MAX_WATCH_MS) : fleetSnapshot.ledger;
}

/** Puts a `hold` on each proof, in memory only, so that later fleets do not rely on a ledger that is out of date. */
function withEveryProofHeld(ledger: Ledger): Ledger {
  const hold = { is: 'inconclusive', why: 'its ledger could not be written' } as const;
  return { ...ledger, proofs: ledger.proofs.map((proof) => ({ ...proof, hold: proof.hold ?? hold })) };
}

/**
 * Alerts once for each withdrawn AMI that the fleet still runs. The fleet is not rolled back automatically, because a
 * publisher does not say why it withdraws an AMI.
 */
async function announceWithdrawals(service: RefreshService, fleetSnapshot: FleetSnapshot): Promise<Ledger> {
  const fleet = fleetSnapshot.fleet.name;
  const running = runningImages(fleetSnapshot);
  // `unpublished` means that the fleet's SSM parameter was set back to an older AMI.
  const isDue = ({ cause, isAnnounced, imageId }: Withdrawal): boolean =>
    cause === 'unpublished' && !isAnnounced && running.includes(imageId);
  const due = fleetSnapshot.ledger.withdrawals.filter(isDue);
  if (due.length === 0) return fleetSnapshot.ledger;

  for (const { imageId, at, by, reason } of due) {
    const message = [
      `Fleet ${fleet} runs ${imageId}, which was withdrawn from ${by}: ${reason}.`,
      `To take every fleet off it: fleet-refresh quarantine ${imageId} --rollback`,
      `To keep it: fleet-refresh quarantine ${imageId} --lift`,
    ].join('\n');
    await announce(service, {
      type: 'alert',
      fleet,
      code: 'image-withdrawn',
      key: `${imageId} ${at}`,
      imageId,
      message,
    });
  }
  const announced = due.map(({ imageId }) => imageId);
  return changeLedger(service, fleet, (ledger) => ({
    ...ledger,
    withdrawals: ledger.withdrawals.map((it) => (announced.includes(it.imageId) ? { ...it, isAnnounced: true } : it)),
  }));
}
