// The `status` command. It uses the same reads (the snapshot) and rules as the dispatcher, which starts automatic
// refreshes, so it reports what the dispatcher will do. A fleet's ledger is the stored list of AMIs that it has tried,
// proven, withdrawn or quarantined, and `bans` are quarantines for every fleet. A `Run` is the stored state of a
// refresh.
import { forEachCall } from '../../aws/batches.ts';
import { whyNotLaunchable } from '../../aws/images.ts';
import { whyAfterIsNeverMet } from '../../config/unmet-after.ts';
import type { Fleet } from '../../model/fleet.ts';
import { imagesById } from '../../planning/images/sources.ts';
import { viewOf } from '../../rollout/view.ts';
import { pauseOf, readState, type State } from '../../workflow/documents/fleet-state.ts';
import { historyOf } from '../../workflow/documents/history.ts';
import { type Run, readRun } from '../../workflow/documents/runs.ts';
import { proofOf, restrictionOn } from '../../workflow/ledger/standing.ts';
import { findImageToReturnTo, findRollbackTarget } from '../../workflow/rollback-target.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { nextFor, runsLatest } from '../dispatch/next.ts';
import { observedLedgerEdit } from '../dispatch/observe.ts';
import { ageSeconds, isOlder, isOverdue, runningImages } from '../dispatch/running.ts';
import { readSnapshot } from '../dispatch/snapshot.ts';
import type { FleetSnapshot, GroupSnapshot, StackSnapshot } from '../dispatch/types.ts';
import { findImageUse, standingsOf } from './image-use.ts';
import { countsAsLastRefresh, describePlace } from './outcome.ts';
import { restrictedImagesIn } from './restricted-images.ts';
import type { CommandInput, Drift, FleetStatus, GroupStatus, RunStatus, StatusReport } from './types.ts';

const iso = (time: number): string => new Date(time).toISOString();

/** Reports on the named fleet, or on every fleet. */
export async function status(service: RefreshService, { fleet: name, imageId }: CommandInput): Promise<StatusReport> {
  const { aws, table, deployment } = service;
  const state = await readState(table);
  const snapshot = withObservations(await readSnapshot(service, state, { everyLaunch: true }), deployment.fleets);
  const fleetSnapshots = [...snapshot.fleets.values()].filter(({ fleet }) => name === undefined || fleet.name === name);
  const found = await forEachCall(fleetSnapshots, async (fleetSnapshot) => {
    const lock = snapshot.locks[fleetSnapshot.fleet.name];
    const run = lock && (await readRun(table, lock.runId))?.body;
    const [last, rollbackImageId] = await Promise.all([
      lastOf(service, fleetSnapshot.fleet.name),
      rollbackImageOf(service, snapshot, fleetSnapshot, run),
    ]);
    return { status: { ...fleetStatus(snapshot, fleetSnapshot, run), last }, rollbackImageId };
  });
  const images = await imagesById(
    aws,
    found.flatMap(({ rollbackImageId }) => rollbackImageId ?? []),
  );
  const fleets = found.map(({ status, rollbackImageId }) => ({
    ...status,
    rollback: rollbackImageId
      ? { imageId: rollbackImageId, available: !whyNotLaunchable(images.get(rollbackImageId)) }
      : undefined,
  }));

  const busy = fleets.filter((fleet) => fleet.run).length;
  const overdue = fleets.filter((fleet) => fleet.overdue).length;
  return {
    result: 'status',
    message: `Status of ${name ?? 'every fleet'} in ${describePlace(aws)}: ${busy} under way, ${overdue} overdue.`,
    account: aws.account,
    region: aws.region,
    fleets,
    ...(imageId && (await imageStatus(service, state, { imageId, fleet: name }, fleetSnapshots))),
  };
}

/**
 * Adds, in memory only, the ledger facts that the next scheduled dispatch will store, so that `status` is up to date.
 */
function withObservations(snapshot: StackSnapshot, all: readonly Fleet[]): StackSnapshot {
  const observed = [...snapshot.fleets].map(
    ([name, fleetSnapshot]) =>
      [
        name,
        { ...fleetSnapshot, ledger: observedLedgerEdit(snapshot, fleetSnapshot, all)(fleetSnapshot.ledger) },
      ] as const,
  );
  return { ...snapshot, fleets: new Map(observed) };
}

async function imageStatus(
  service: RefreshService,
  state: State,
  { imageId, fleet }: { imageId: string; fleet?: string },
  fleetSnapshots: FleetSnapshot[],
): Promise<Pick<StatusReport, 'instances' | 'image'>> {
  const { instances, isKnown } = await findImageUse(service, state, imageId);
  const launching = fleetSnapshots.filter(({ groups }) => groups.some(({ launches }) => launches === imageId));
  const ledgers = new Map(fleetSnapshots.map((fleetSnapshot) => [fleetSnapshot.fleet.name, fleetSnapshot.ledger]));
  return {
    instances: instances.filter((instance) => fleet === undefined || instance.fleet === fleet),
    image: {
      imageId,
      known: isKnown,
      launchedBy: launching.map((fleetSnapshot) => fleetSnapshot.fleet.name),
      standings: standingsOf({ ledgers, bans: state.bans }, imageId),
    },
  };
}

/** The AMI that the fleet would go back to: from the refresh under way, or else from the AMI that it runs. */
async function rollbackImageOf(
  { table }: RefreshService,
  { bans }: StackSnapshot,
  fleetSnapshot: FleetSnapshot,
  run?: Run,
): Promise<string | undefined> {
  // `progress` is set once the refresh has begun to replace hosts.
  if (run?.progress && run.plan) return run.request.rollback ? run.plan.imageId : run.plan.previousImageId;
  const { fleet, ledger } = fleetSnapshot;
  if (ledger.attempts.length === 0) return undefined;
  const isRestricted = (imageId: string): boolean => restrictionOn(ledger, bans, { imageId }) !== undefined;
  const target = await findRollbackTarget(table, { fleet: fleet.name });
  if (target.is === 'found' && !isRestricted(target.imageId)) return target.imageId;
  const [running] = runningImages(fleetSnapshot);
  return findImageToReturnTo(table, fleet.name, (imageId) => imageId === running || isRestricted(imageId));
}

async function lastOf({ table }: RefreshService, fleet: string): Promise<FleetStatus['last']> {
  for await (const { record } of historyOf(table, fleet)) {
    const { id, kind, trialOnly, outcome, imageId, endedAt, cause } = record;
    if (countsAsLastRefresh(record)) return { id, kind, trialOnly, outcome, imageId, endedAt, cause };
  }
  return undefined;
}

function fleetStatus(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot, run: Run | undefined): FleetStatus {
  const { imageId, versions, blocker } = nextFor(snapshot, fleetSnapshot);
  const pause = pauseOf(snapshot.pauses, fleetSnapshot.fleet.name, snapshot.now);
  const after = fleetSnapshot.fleet.after.map((rule) => rule.fleet);
  const warnings = whyAfterStalls(snapshot, fleetSnapshot, blocker?.code === 'after' ? imageId : undefined);
  return {
    fleet: fleetSnapshot.fleet.name,
    groups: fleetSnapshot.groups.map((group) => groupStatus(snapshot, fleetSnapshot, group)),
    overdue: isOverdue(snapshot, fleetSnapshot),
    after: after.length > 0 ? after : undefined,
    warnings: warnings.length > 0 ? warnings : undefined,
    nextImageId: imageId || undefined,
    nextVersions: versions?.numbers,
    blocker: fleetSnapshot.groups.length > 0 ? blocker : { code: 'no-group', message: 'no Auto Scaling group matches' },
    pause: pause && {
      ...pause,
      since: iso(pause.since),
      until: pause.until === undefined ? undefined : iso(pause.until),
    },
    run: run && runStatus(run),
  };
}

/**
 * Warns if the fleet's `after`, which makes it wait until other fleets have proven an AMI, can never be met: because of
 * the fleet file's rules, or because the AMI that this one waits for is not among those that an earlier fleet may take.
 */
function whyAfterStalls(
  { fleets, bans }: StackSnapshot,
  { fleet }: FleetSnapshot,
  awaited: string | undefined,
): string[] {
  const earlier = fleet.after.flatMap((rule) => fleets.get(rule.fleet) ?? []);
  const byFile = whyAfterIsNeverMet(
    fleet,
    earlier.map((fleetSnapshot) => fleetSnapshot.fleet),
  );
  if (byFile.length > 0 || !awaited) return byFile;
  const mayProve = (fleetSnapshot: FleetSnapshot): boolean =>
    fleetSnapshot.unknown !== undefined ||
    proofOf(fleetSnapshot.ledger, bans, awaited) !== undefined ||
    [
      ...runningImages(fleetSnapshot),
      fleetSnapshot.latest?.imageId,
      ...fleetSnapshot.candidates.map((it) => it.imageId),
    ].includes(awaited);
  return earlier
    .filter((fleetSnapshot) => !mayProve(fleetSnapshot))
    .map(
      ({ fleet: { name } }) =>
        `Fleet ${fleet.name} waits for ${name} to prove ${awaited}, which ${name} is not offered.`,
    );
}

function groupStatus(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot, group: GroupSnapshot): GroupStatus {
  return {
    name: group.name,
    desired: group.desired,
    images: [...group.images].map(([imageId, instances]) => {
      const image = snapshot.firstSeen.images[imageId];
      const createdAt = image && iso(image.createdAt);
      const instanceIds = [...group.instances].flatMap(([id, runs]) => (runs === imageId ? id : []));
      return {
        imageId,
        name: image?.name,
        createdAt,
        ageSeconds: ageSeconds(snapshot, imageId),
        instances,
        instanceIds,
      };
    }),
    drift: driftOf(snapshot, fleetSnapshot, group),
    // The AMIs that the group should not run or launch. Released command lines read them under this name.
    barred: restrictedImagesIn(snapshot, fleetSnapshot, group),
    overdue: isOverdue(snapshot, { fleet: fleetSnapshot.fleet, groups: [group] }),
  };
}

/** The ways in which a group differs from what its fleet should run. */
function driftOf(
  snapshot: StackSnapshot,
  fleetSnapshot: FleetSnapshot,
  { name, images, launches, isOnAlias }: GroupSnapshot,
): Drift[] {
  const { fleet, candidates, latest, ledger } = fleetSnapshot;
  const [newest] = candidates;
  const inUse = [...images.keys(), ...(launches ? [launches] : [])];
  const last = snapshot.locks[fleet.name] ? undefined : ledger.attempts.at(-1);
  const applies: Record<Drift, boolean> = {
    behind: newest !== undefined && [...images.keys()].some((imageId) => isOlder(snapshot, imageId, newest)),
    'behind-version': latest?.behind.includes(name) === true && !runsLatest(fleetSnapshot),
    unpinned: fleet.follow !== undefined && isOnAlias,
    mixed: images.size > 1,
    'launches-other': launches !== undefined && !images.has(launches),
    reverted: last?.outcome === 'succeeded' && inUse.some((id) => id !== last.imageId),
  };
  return (Object.keys(applies) as Drift[]).filter((drift) => applies[drift]);
}

function runStatus(run: Run): RunStatus {
  const { phase, group, replaced, total, waitingFor } = viewOf(run);
  const { rollback, trialOnly, trigger, requestedBy } = run.request;
  return {
    id: run.id,
    execution: run.execution,
    kind: rollback ? 'rollback' : 'refresh',
    trialOnly: trialOnly || undefined,
    imageId: run.plan?.imageId ?? run.request.imageId,
    trigger,
    requestedBy,
    startedAt: iso(run.startedAt),
    phase,
    group,
    replaced,
    total,
    waitingFor,
  };
}
