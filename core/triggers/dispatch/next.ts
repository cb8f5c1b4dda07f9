// Decides what automatic triggers start next for a fleet. It makes no calls: the dispatcher (the function that starts
// automatic refreshes) acts on the answer, and `status` prints it. An `Offer` is a change that the fleet could take,
// and a `Blocker` says why it does not start now. A following fleet is one with `follow: latest`, which rolls out the
// launch template versions that another tool makes.
//
// The snapshots hold what was read from AWS and the table. That includes each fleet's ledger: its `attempts` at
// changes, its proofs (the AMIs that it has run well), and its restrictions. A restriction is a quarantine, or a
// withdrawal, which takes an AMI back without blaming it. `bans` are quarantines for every fleet.

import { nextOpening } from '../../config/window.ts';
import type { Fleet } from '../../model/fleet.ts';
import { type Change, describeVersions, isSameChange } from '../../model/plan.ts';
import type { Candidate } from '../../planning/images/newest.ts';
import { pauseOf, whyNoFreeSlot } from '../../workflow/documents/fleet-state.ts';
import type { Retry } from '../../workflow/documents/ledger.ts';
import { attemptAt, getsAnotherTry, isDoneWith, wentWell } from '../../workflow/ledger/attempts.ts';
import {
  DISPATCHER,
  type LedgerContext,
  type Objection,
  type Offer,
  whyNotProvenByFleet,
  whyNotTake,
  whyStillSoaking,
} from '../../workflow/ledger/may-take.ts';
import { proofOf, restrictionOn, restrictionOnImage } from '../../workflow/ledger/standing.ts';
import type { Blocker } from '../commands/types.ts';
import type { Latest } from './latest.ts';
import { isOlder, runningImages } from './running.ts';
import type { FleetSnapshot, StackSnapshot } from './types.ts';

/** The next change, and what blocks it. If there is a change and no blocker, a refresh may start now. */
export interface NextChange extends Partial<Change> {
  blocker?: Blocker;
}

/**
 * The fleet's next change, and the first thing that blocks it. A fleet with no Auto Scaling group is not blocked here:
 * its refresh starts and is refused, which tells people of the problem.
 */
export function nextFor(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): NextChange {
  const { fleet, unknown, latest } = fleetSnapshot;
  const lock = snapshot.locks[fleet.name];
  if (lock) return { blocker: blocked('busy', `${lock.runId} is under way`) };
  if (unknown) return { blocker: blocked('unknown', unknown) };

  const offer = latest ? nextVersion(snapshot, fleetSnapshot, latest) : nextImage(snapshot, fleetSnapshot);
  if ('code' in offer) return { blocker: offer };
  const blocker =
    whyManualOrPaused(snapshot, fleet) ??
    whyNotReady(snapshot, fleetSnapshot, offer) ??
    whyWindowOrQueueBlocks(snapshot, fleet) ??
    whyStillRefused(fleetSnapshot, offer);
  return { imageId: offer.imageId, versions: offer.versions, blocker };
}

/**
 * Whether a following fleet's group must be pinned to a version number. On `$Latest` or `$Default` it launches each new
 * version with no gate, so pinning waits for neither the window nor a free slot. It replaces no host, so it is done
 * with `automatic: false` too.
 */
export function needsPin(snapshot: StackSnapshot, { fleet, groups }: FleetSnapshot): boolean {
  return (
    !!fleet.follow &&
    groups.some((group) => group.isOnAlias) &&
    !snapshot.locks[fleet.name] &&
    !pauseOf(snapshot.pauses, fleet.name, snapshot.now)
  );
}

/** Whether the fleet has yet to take a change that depends on an earlier fleet's health on this AMI. */
export function isWaitingFor(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot, imageId: string): boolean {
  const { fleet, latest } = fleetSnapshot;
  const lock = snapshot.locks[fleet.name];
  if (lock ? lock.rolling : !fleet.automatic) return false;
  if (latest) return !('code' in nextVersion(snapshot, fleetSnapshot, latest));
  return wantedImages(snapshot, fleetSnapshot).some((offer) => offer.imageId === imageId);
}

function blocked(code: Blocker['code'], message: string, until?: number): Blocker {
  return until === undefined || !Number.isFinite(until)
    ? { code, message }
    : { code, message, until: new Date(until).toISOString() };
}

function blockerOf({ code, message, until, environment }: Objection): Blocker {
  return { ...blocked(code, message, until), ...(environment && { environment }) };
}

function nextImage(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): Offer | Blocker {
  const wanted = wantedImages(snapshot, fleetSnapshot);
  // Prefer the newest AMI that is ready. Failing that, report the oldest one that only waits for time, which is ready
  // first.
  return (
    wanted.find((offer) => !whyNotReady(snapshot, fleetSnapshot, offer)) ??
    wanted.findLast((offer) => whyNotReady(snapshot, fleetSnapshot, offer)?.until) ??
    wanted[0] ??
    whyNothingNew(snapshot, fleetSnapshot)
  );
}

/** Newest first: the AMIs that the fleet takes as soon as its rules allow. */
function wantedImages(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): Offer[] {
  return fleetSnapshot.candidates
    .filter((candidate) => isStepForward(snapshot, fleetSnapshot, candidate))
    .map(
      // `isPicked` says that no person named the AMI, so a quarantine of it with any settings rules it out.
      (candidate): Offer => ({ ...candidate, tests: testsOf(snapshot, candidate), isNewImage: true, isPicked: true }),
    )
    .filter((offer) => offer.tests !== 'failed' && !restrictionOn(fleetSnapshot.ledger, snapshot.bans, offer));
}

/** The state of Image Builder's tests of the AMI. Undefined if they have passed, or if it has none. */
function testsOf({ firstSeen }: StackSnapshot, { imageId, build }: Candidate): Offer['tests'] {
  const result = build ? (firstSeen.builds[imageId] ?? 'running') : 'passed';
  return result === 'passed' ? undefined : result;
}

/** For a fleet with `follow`, the latest template version is next, even if it names an older AMI. */
function nextVersion(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot, latest: Latest): Offer | Blocker {
  const { ledger } = fleetSnapshot;
  const name = describeVersions(latest.versions);
  if (runsLatest(fleetSnapshot)) return blocked('up-to-date', `it has taken the latest, ${name}`);
  const restriction = restrictionOn(ledger, snapshot.bans, latest);
  if (restriction) return blocked(restriction.standing, restriction.message);
  const attempt = attemptAt(ledger, latest);
  if (attempt && !wentWell(attempt) && !getsAnotherTry(attempt))
    return blocked('tried', `${name} has been tried already, and is not repeated automatically (${attempt.outcome})`);
  // `keepsAlias` means that the version names its AMI by the same `resolve:ssm:` alias that the group already uses.
  const isNewImage = !latest.keepsAlias && runningImages(fleetSnapshot).some((imageId) => imageId !== latest.imageId);
  return { ...latest, isNewImage };
}

/**
 * Whether the fleet runs its latest versions, or other version numbers that a refresh found to have the same content.
 */
export function runsLatest({ latest, groups, ledger }: FleetSnapshot): boolean {
  if (!latest || groups.length === 0) return false;
  const attempt = attemptAt(ledger, latest);
  // `isDoneWith` checks that the attempt was at these very version numbers. Its last argument is the time, which only
  // matters for the retry of a failed attempt.
  const hasSameContent = attempt !== undefined && wentWell(attempt) && isDoneWith(ledger, latest, 0);
  return latest.behind.length === 0 || hasSameContent;
}

/** Whether the candidate is newer than everything that the fleet runs or has attempted, and may still be attempted. */
function isStepForward(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot, candidate: Candidate): boolean {
  const running = runningImages(fleetSnapshot);
  const { attempts, withdrawals } = fleetSnapshot.ledger;
  const hasUsedItsAttempt = attempts.some((it) => it.imageId === candidate.imageId && !getsAnotherTry(it));
  const runsItAlready = running.length === 1 && running[0] === candidate.imageId;
  if (hasUsedItsAttempt || runsItAlready) return false;

  // Attempting an AMI rules out the older ones, with two exceptions. The `try` command is not meant to move the fleet,
  // and a publisher who sets the parameter back is asking for an older AMI.
  const isUnpublished = (imageId: string): boolean =>
    withdrawals.some((it) => it.imageId === imageId && it.cause === 'unpublished');
  const attempted = attempts.flatMap(({ imageId, trialOnly }) => (trialOnly || isUnpublished(imageId) ? [] : imageId));
  return [...running, ...attempted].every(
    (imageId) => imageId === candidate.imageId || isOlder(snapshot, imageId, candidate),
  );
}

function whyNothingNew(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): Blocker {
  const { candidates, ledger } = fleetSnapshot;
  const [newest] = candidates;
  if (!newest) return blocked('no-image', 'no AMI matches its image rule');
  if (!runningImages(fleetSnapshot).some((imageId) => isOlder(snapshot, imageId, newest))) {
    return blocked('up-to-date', 'no AMI is newer than what it runs');
  }
  const attempt = ledger.attempts.findLast(({ imageId }) => !isOlder(snapshot, imageId, newest));
  const restriction = restrictionOnImage(ledger, snapshot.bans, attempt?.imageId ?? newest.imageId);
  if (restriction)
    return blocked(restriction.kind === 'reverted' ? 'tried' : restriction.standing, restriction.message);
  if (attempt)
    return blocked(
      'tried',
      `${attempt.imageId} has been tried already, and is not repeated automatically (${attempt.outcome})`,
    );
  if (testsOf(snapshot, newest) === 'failed')
    return blocked('untested', `${newest.imageId} failed Image Builder's tests`);
  return blocked('up-to-date', `some instances run an AMI that is newer than ${newest.imageId}`);
}

function whyManualOrPaused({ pauses, now }: StackSnapshot, fleet: Fleet): Blocker | undefined {
  if (!fleet.automatic) return blocked('manual', 'it has automatic: false, so only people start its refreshes');
  const pause = pauseOf(pauses, fleet.name, now);
  return pause && blocked('paused', `${pause.by} paused it${pause.reason ? `: ${pause.reason}` : ''}`, pause.until);
}

function ledgerContextOf({ now, fleets, bans, upstream }: StackSnapshot, { name, after }: Fleet): LedgerContext {
  const involved = [name, ...after.map((rule) => rule.fleet)].flatMap((each) => fleets.get(each) ?? []);
  return { now, bans, upstream, ledgers: new Map(involved.map(({ fleet, ledger }) => [fleet.name, ledger])) };
}

function whyNotReady(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot, offer: Offer): Blocker | undefined {
  const { fleet, ledger } = fleetSnapshot;
  const retry = attemptAt(ledger, offer)?.retry;
  if (retry && retry.at > snapshot.now) return waitForRetry(retry);
  const context = ledgerContextOf(snapshot, fleet);
  const objection =
    whyNotTake(context, fleet, offer, DISPATCHER) ??
    whyNotOtherImages(context, fleetSnapshot) ??
    fleet.after.map((rule) => whyEarlierFleetIsBehind(snapshot, context, fleet, rule)).find(Boolean);
  return objection && blockerOf(objection);
}

function waitForRetry({ code = 'launch-failed', at }: Retry): Blocker {
  return code === 'launch-failed'
    ? blocked('capacity', 'its last refresh could not launch instances, and will be tried again', at)
    : blocked(
        'retry',
        `its last refresh rolled back without blame on the change (${code}), and will be tried again`,
        at,
      );
}

/**
 * A following fleet's templates can name several AMIs. Each must be free of quarantine and withdrawal, and needs its
 * own proof from earlier environments. `after` is skipped here, because a fleet only proves its first template's AMI.
 */
function whyNotOtherImages(context: LedgerContext, fleetSnapshot: FleetSnapshot): Objection | undefined {
  const running = runningImages(fleetSnapshot);
  for (const imageId of fleetSnapshot.latest?.otherImageIds.filter((id) => !running.includes(id)) ?? []) {
    const offer = { imageId, createdAt: 0, isNewImage: true };
    const objection = whyNotTake(context, { ...fleetSnapshot.fleet, after: [] }, offer, DISPATCHER);
    if (objection) return { ...objection, message: `a version also names ${imageId}, and ${objection.message}` };
  }
  return undefined;
}

/**
 * Each fleet has its own templates, so one cannot prove another's version. Instead, a following fleet waits until the
 * earlier fleet has taken its own latest version and soaked on it, which is to stay healthy for the rule's `soak` time.
 */
function whyEarlierFleetIsBehind(
  snapshot: StackSnapshot,
  context: LedgerContext,
  fleet: Fleet,
  rule: Fleet['after'][number],
): Objection | undefined {
  const upstream = snapshot.fleets.get(rule.fleet);
  if (!fleet.follow || !upstream?.fleet.follow) return undefined;
  const { latest, ledger } = upstream;
  if (!latest || snapshot.locks[rule.fleet] || !runsLatest(upstream))
    return { code: 'after', message: `${rule.fleet} has not taken its own latest version` };
  const soaking = whyStillSoaking(attemptAt(ledger, latest)?.endedAt ?? 0, rule.soak, rule.fleet, snapshot.now);
  // A failure during that version's soak is recorded on the proof of the AMI that the earlier fleet runs. The proof has
  // a `hold` while its health check does not pass, and a later `soakingSince` once the soak has restarted.
  const [imageId = ''] = runningImages(upstream);
  const proof = proofOf(ledger, snapshot.bans, imageId);
  const hasFailed = proof !== undefined && (proof.hold !== undefined || proof.soakingSince > proof.at);
  return (hasFailed ? whyNotProvenByFleet(context, rule, imageId) : undefined) ?? soaking;
}

function whyWindowOrQueueBlocks(snapshot: StackSnapshot, fleet: Fleet): Blocker | undefined {
  const { now } = snapshot;
  const opening = fleet.window ? nextOpening(fleet.window, now) : now;
  if (opening > now) return blocked('window', 'its window is closed', opening);
  const queueReason = whyQueued(snapshot, fleet);
  return queueReason === undefined ? undefined : blocked('turn', queueReason);
}

/** At most `maxConcurrent` refreshes roll at once, and one in each ECS cluster. A slot is the room for one more. */
type Slots = Pick<StackSnapshot, 'locks' | 'maxConcurrent'>;

/** A refresh that needs approval can start without a free slot. It queues for one after it has been approved. */
function whyQueued({ locks, maxConcurrent }: Slots, fleet: Fleet): string | undefined {
  return fleet.approval ? undefined : whyNoFreeSlot(locks, fleet.name, fleet.cluster, maxConcurrent);
}

export function hasFreeSlot(slots: Slots, fleet: Fleet): boolean {
  return !slots.locks[fleet.name] && whyQueued(slots, fleet) === undefined;
}

/** Blocks the change if the checks at the start of its last automatic refresh refused it. */
function whyStillRefused({ ledger: { refusal } }: FleetSnapshot, offer: Offer): Blocker | undefined {
  // A refusal that came before the workflow had read the versions holds only the AMI, so then only the AMI is compared.
  if (!refusal || !isSameChange(refusal, refusal.versions ? offer : { imageId: offer.imageId })) return undefined;
  return blocked('refused', `a check fails, and is tried every five minutes (${refusal.code}): ${refusal.message}`);
}
