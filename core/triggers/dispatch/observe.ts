// Derives ledger facts from a snapshot: what other tools and AMI publishers have done. It makes no calls. The
// dispatcher, which starts automatic refreshes, stores each fact when it first sees it, so that the fact holds whatever
// the fleet runs later.
//
// A ledger is the stored list of which AMIs a fleet has tried, proven, withdrawn (taken back without blame) or
// quarantined. Its entry for a proven AMI is a "proof". A snapshot is all that one run of the dispatcher read from AWS
// and the table. Its `firstSeen` is a cache of each AMI's date (`images`), the AMI in each fleet's SSM parameter
// (`offered`), and the proven AMIs that version 0.1.0 stored (`settled`).
import type { Fleet } from '../../model/fleet.ts';
import { type Ledger, SERVICE } from '../../workflow/documents/ledger.ts';
import { imagesTaken, wasAttemptedByRefresh, wasTaken } from '../../workflow/ledger/attempts.ts';
import { withoutProof, withoutWithdrawal, withProof, withWithdrawal } from '../../workflow/ledger/facts.ts';
import { restrictionOnImage } from '../../workflow/ledger/standing.ts';
import { isOlder, onlyHealthyImage, relevantImages, runningImages } from './running.ts';
import type { FleetSnapshot, StackSnapshot } from './types.ts';

type Edit = (ledger: Ledger) => Ledger;

/**
 * Returns an edit of the fleet's ledger. The edit can be applied to a ledger that has changed since the snapshot was
 * read. `all` is every fleet of the stack, of which the snapshot may hold only some.
 */
export function observedLedgerEdit(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot, all: readonly Fleet[]): Edit {
  const { name } = fleetSnapshot.fleet;
  const hasLaterFleets = all.some(({ after }) => after.some((rule) => rule.fleet === name));
  // During a rollout the hosts are in transition, so what they run shows neither that another tool has moved the fleet
  // back, nor that the fleet is healthy on an AMI.
  const isStable = !snapshot.locks[name]?.rolling && !fleetSnapshot.areHostsUnknown;
  const edits = [
    ...proofsFromOldRelease(snapshot, fleetSnapshot),
    ...parameterMoves(snapshot, fleetSnapshot),
    ...(isStable ? [...reverts(snapshot, fleetSnapshot), ...endedHolds(fleetSnapshot)] : []),
    ...(isStable && hasLaterFleets ? foundProof(snapshot, fleetSnapshot) : []),
    ...fleetSnapshot.ledger.proofs.flatMap(({ imageId }): Edit[] =>
      snapshot.bans[imageId] ? [(ledger) => withoutProof(ledger, imageId)] : [],
    ),
  ];
  return (ledger) => edits.reduce((next, edit) => edit(next), ledger);
}

/**
 * A `found` proof says that the fleet was seen healthy on an AMI that no refresh brought. It lets the fleets that come
 * `after` this one take that AMI. `bans` holds the quarantines for every fleet.
 */
function addFoundProof(snapshot: StackSnapshot, imageId: string, at: number): Edit {
  const proof = {
    imageId,
    source: 'found',
    at,
    by: SERVICE,
    reason: 'all its hosts were found healthy on it',
  } as const;
  return (ledger) =>
    snapshot.bans[imageId] || wasAttemptedByRefresh(ledger, imageId) ? ledger : withProof(ledger, proof);
}

function foundProof(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): Edit[] {
  const imageId = onlyHealthyImage(fleetSnapshot);
  return imageId ? [addFoundProof(snapshot, imageId, snapshot.now)] : [];
}

/** Version 0.1.0 stored these proofs in the first-seen document. This moves them into the ledger. */
function proofsFromOldRelease(snapshot: StackSnapshot, { fleet }: FleetSnapshot): Edit[] {
  return Object.entries(snapshot.firstSeen.settled[fleet.name] ?? {}).map(([imageId, at]) =>
    addFoundProof(snapshot, imageId, at),
  );
}

/**
 * Setting `image.parameter` back to an older AMI withdraws the newer AMIs that it skips. The withdrawal of an AMI ends
 * when the parameter holds it again.
 */
function parameterMoves(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): Edit[] {
  // `current` is what the parameter holds now, and `last` is what it held at the previous dispatch.
  const current = snapshot.firstSeen.offered[fleetSnapshot.fleet.name];
  const last = snapshot.storedFirstSeen.offered[fleetSnapshot.fleet.name];
  if (!current) return [];
  const offerAgain: Edit = (ledger) => withoutWithdrawal(ledger, current.imageId, 'unpublished');
  if (last?.parameter !== current.parameter || last.createdAt <= current.createdAt) return [offerAgain];

  const steppedOver = relevantImages(fleetSnapshot).filter((imageId) => {
    const { createdAt = 0 } = snapshot.firstSeen.images[imageId] ?? {};
    return createdAt > current.createdAt && createdAt <= last.createdAt;
  });
  const fact = { at: snapshot.now, by: current.parameter, reason: `it was set back to ${current.imageId}` };
  const withdraw =
    (imageId: string): Edit =>
    (ledger) =>
      withWithdrawal(withoutWithdrawal(ledger, imageId, 'reverted'), { ...fact, imageId, cause: 'unpublished' });
  return [offerAgain, ...[last.imageId, ...steppedOver].map(withdraw)];
}

/**
 * Another tool has reverted the fleet if every host runs an older AMI than one that the fleet has proven, or took in
 * its last refresh. Every newer AMI that the fleet has taken is then withdrawn.
 */
function reverts(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): Edit[] {
  const { ledger, fleet } = fleetSnapshot;
  // An empty group counts as running what it would launch, unless that is quarantined: then it will be pointed back.
  const groups = fleetSnapshot.groups.filter((group) => !group.quarantinedLaunch || group.instances.size > 0);
  const running = runningImages({ groups });
  const last = ledger.attempts.at(-1);
  const expected = [
    ...ledger.proofs.map(({ imageId }) => imageId),
    ...Object.keys(snapshot.firstSeen.settled[fleet.name] ?? {}),
    ...(last?.outcome === 'succeeded' && wasTaken(last) ? [last.imageId] : []),
  ];
  const mustBeWithdrawn = (imageId: string): boolean => {
    const image = snapshot.firstSeen.images[imageId];
    if (!image || restrictionOnImage(ledger, snapshot.bans, imageId)) return false;
    return running.length > 0 && running.every((other) => isOlder(snapshot, other, image));
  };
  if (!expected.some(mustBeWithdrawn)) return [];
  const fact = { at: snapshot.now, by: 'another tool', reason: `it took the fleet back to ${running[0]}` };
  return [...expected, ...imagesTaken(ledger)]
    .filter(mustBeWithdrawn)
    .map((imageId) => (stored) => withWithdrawal(stored, { ...fact, imageId, cause: 'reverted' }));
}

/**
 * A proof has a `hold`, and does not count, while the fleet's health check fails or is inconclusive. This clears an
 * inconclusive hold for an AMI that the fleet no longer runs, because no health check could clear it any more. A failed
 * hold stays.
 */
function endedHolds({ groups, ledger }: FleetSnapshot): Edit[] {
  const [watched] = groups.some(({ desired }) => desired > 0) ? runningImages({ groups }) : [];
  const isEnded = ({ imageId, hold }: Ledger['proofs'][number]): boolean =>
    hold?.is === 'inconclusive' && imageId !== watched;
  if (!ledger.proofs.some(isEnded)) return [];
  return [
    (stored) => ({ ...stored, proofs: stored.proofs.map((it) => (isEnded(it) ? { ...it, hold: undefined } : it)) }),
  ];
}
