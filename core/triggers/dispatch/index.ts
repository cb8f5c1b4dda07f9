// The dispatcher starts automatic refreshes. It runs on a five-minute schedule (a tick), when an AMI or a parameter
// changes, and when a refresh ends. Each time it reads a snapshot of the fleets from AWS, updates their ledgers, and
// starts what is due.
//
// A ledger is the stored list of AMIs that a fleet has tried, proven, withdrawn or quarantined. Its "proofs", the
// entries for proven AMIs, are published for later environments to read. A lock reserves a fleet for one refresh, and
// `bans` are quarantines for every fleet.
import { readParameters, writeParameter } from '../../aws/parameters.ts';
import type { Fleet } from '../../model/fleet.ts';
import {
  type Locks,
  readBans,
  readLedgers,
  readLocks,
  readPauses,
  readState,
} from '../../workflow/documents/fleet-state.ts';
import { restrictionOnImage } from '../../workflow/ledger/standing.ts';
import { publishProofsOf } from '../../workflow/promotion.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { ErrorCollector } from './error-collector.ts';
import { withoutUnneeded, writeFirstSeen } from './first-seen.ts';
import { type DispatchHint, requireVisible } from './hint.ts';
import { sweepLocks } from './janitor.ts';
import { hasFreeSlot } from './next.ts';
import { publishAllProofs } from './proofs.ts';
import { countRefused } from './refused.ts';
import { ageSeconds, isOverdue, runningImages } from './running.ts';
import { fleetsOfImage, fleetsOfParameter, fleetsWaitingOn, withUpstream } from './scope.ts';
import { readSnapshot } from './snapshot.ts';
import { startWhatIsDue } from './start.ts';
import type { StackSnapshot } from './types.ts';
import { updateLedgers } from './update-ledgers.ts';

/** Starts whatever is due. It does all that it can, and then throws what went wrong, so that Lambda tries again. */
export async function dispatch(service: RefreshService, hint: DispatchHint): Promise<void> {
  const failures = new ErrorCollector();
  if (hint.trigger === 'schedule') await onSchedule(service, failures);
  else if (hint.ended !== undefined) await onEnd(service, hint.ended, failures);
  else await onImage(service, hint, failures);
  failures.throwIfAny();
}

async function onSchedule(service: RefreshService, failures: ErrorCollector): Promise<void> {
  const { table, deployment } = service;
  const asOf = Date.now();
  const state = await readState(table);
  // `SilentLocks` counts the locks whose refresh has died or has stopped reporting.
  service.metric('SilentLocks', await sweepLocks(service, state.locks, failures), 'Count');
  const original = await failures.attempt('read the fleets', () => readSnapshot(service, state));
  if (!original) return;
  const snapshot = await updateLedgers(service, original, failures);
  await failures.attempt('publish proofs', () => publishAllProofs(service, snapshot, asOf));
  // `firstSeen` caches facts such as each AMI's date. It is pruned here, because the schedule reads every fleet.
  const firstSeen = withoutUnneeded(snapshot.firstSeen, [...snapshot.fleets.values()]);
  await actOn(service, { ...snapshot, firstSeen }, deployment.fleets, 'schedule', failures);
  reportAges(service, snapshot);
  service.metric('RefusedFleets', countRefused(snapshot), 'Count');
}

async function onImage(service: RefreshService, hint: DispatchHint, failures: ErrorCollector): Promise<void> {
  const { aws, table, deployment } = service;
  // Check this before reading the snapshot. Otherwise an AMI that appears between the two would be missed, with no
  // retry.
  const image = await failures.attempt("see the event's AMI", () => requireVisible(service, hint));
  let { fleets } = deployment;
  if (hint.parameter !== undefined) fleets = fleetsOfParameter(fleets, hint.parameter);
  else if (image) fleets = fleetsOfImage(fleets, image, aws.account);
  if (fleets.length > 0) await dispatchFleets(service, fleets, await readLocks(table), failures);
}

async function onEnd(service: RefreshService, ended: string, failures: ErrorCollector): Promise<void> {
  const { table, deployment } = service;
  let locks = await readLocks(table);
  await sweepLocks(service, Object.fromEntries(Object.entries(locks).filter(([name]) => name === ended)), failures);
  await failures.attempt('publish proofs', () => publishProofsOf(service, ended));

  // An ended refresh frees only one of the `maxConcurrent` slots, so read the waiting fleets in small, growing batches
  // until no slot is left.
  let waiting = fleetsWaitingOn(deployment, ended);
  for (let size = 2; ; size *= 2) {
    waiting = waiting.filter((fleet) => fleet.automatic && hasFreeSlot({ ...deployment, locks }, fleet));
    if (waiting.length === 0) return;
    locks = await dispatchFleets(service, waiting.splice(0, size), locks, failures);
  }
}

/**
 * Dispatches for the `targets` only. Returns the locks, including those that the refreshes it started are about to
 * take.
 */
async function dispatchFleets(
  service: RefreshService,
  targets: Fleet[],
  locks: Locks,
  failures: ErrorCollector,
): Promise<Locks> {
  const { table, deployment } = service;
  // The fleets that the targets come `after` are read too, because their proofs decide what the targets may take.
  const fleets = withUpstream(deployment.fleets, targets);
  const snapshot = await failures.attempt('read the fleets', async () => {
    const names = fleets.map(({ name }) => name);
    const [pauses, bans, ledgers] = await Promise.all([readPauses(table), readBans(table), readLedgers(table, names)]);
    return readSnapshot(service, { locks, pauses, bans, ledgers }, { fleets });
  });
  return snapshot
    ? actOn(service, await updateLedgers(service, snapshot, failures), targets, 'event', failures)
    : locks;
}

/**
 * Starts what is due for the `targets`, and stores what the snapshot learned. Returns the locks, as `dispatchFleets`
 * does.
 */
async function actOn(
  service: RefreshService,
  snapshot: StackSnapshot,
  targets: Fleet[],
  trigger: DispatchHint['trigger'],
  failures: ErrorCollector,
): Promise<Locks> {
  await failures.attempt('read the publish parameters', () => publishRunningImages(service, snapshot, failures));
  const locks = await startWhatIsDue(service, snapshot, targets, trigger, failures);
  await failures.attempt('store the dates of AMIs', () =>
    writeFirstSeen(service.table, snapshot.storedFirstSeen, snapshot.firstSeen),
  );
  return locks;
}

/**
 * Creates each missing `publish` parameter with the AMI that its fleet runs. Terraform reads the parameter, so it must
 * exist before the first refresh.
 */
async function publishRunningImages(
  { aws }: RefreshService,
  snapshot: StackSnapshot,
  failures: ErrorCollector,
): Promise<void> {
  const wanted = [...snapshot.fleets.values()].flatMap((fleetSnapshot) => {
    const { name, publish } = fleetSnapshot.fleet;
    const [imageId] = runningImages(fleetSnapshot);
    const mayPublish =
      imageId && !snapshot.locks[name] && !restrictionOnImage(fleetSnapshot.ledger, snapshot.bans, imageId);
    return publish && mayPublish ? [{ publish, imageId }] : [];
  });
  const present = await readParameters(
    aws,
    wanted.map(({ publish }) => publish),
  );
  for (const { publish, imageId } of wanted.filter(({ publish }) => !present.has(publish))) {
    await failures.attempt(`create ${publish}`, () => writeParameter(aws, publish, imageId, { overwrite: false }));
  }
}

function reportAges(service: RefreshService, snapshot: StackSnapshot): void {
  const targets = [...snapshot.fleets.values()];
  for (const fleetSnapshot of targets) {
    const ages = runningImages(fleetSnapshot).flatMap((imageId) => ageSeconds(snapshot, imageId) ?? []);
    if (ages.length > 0) service.metric('ImageAge', Math.max(...ages), 'Seconds', { Fleet: fleetSnapshot.fleet.name });
  }
  service.metric(
    'OverdueFleets',
    targets.filter((fleetSnapshot) => isOverdue(snapshot, fleetSnapshot)).length,
    'Count',
  );
}
