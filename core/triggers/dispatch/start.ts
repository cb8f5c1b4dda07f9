// Starts the executions that are due. Besides refreshes there are two kinds, which replace no host. A pin moves a group
// from `$Latest` or `$Default` to a version number. A point-back moves a group off a quarantined change that another
// tool has pointed it at.
//
// The snapshot is what was last read from AWS and the table. Its `locks` name each fleet's execution under way, and a
// fleet's `ledger.refusal` is set while the checks at the start of its automatic refresh keep refusing it.
import { readExecution, startExecution } from '../../aws/executions.ts';
import { type Fleet, IMAGE_ID } from '../../model/fleet.ts';
import type { ExecutionInput } from '../../model/request.ts';
import { announce } from '../../workflow/announce.ts';
import { type Locks, pauseOf } from '../../workflow/documents/fleet-state.ts';
import { notPointedBackAlert } from '../../workflow/quarantined-launch.ts';
import type { RefreshService } from '../../workflow/service.ts';
import type { ErrorCollector } from './error-collector.ts';
import type { DispatchHint } from './hint.ts';
import { quarantinedLaunchesOf } from './launches.ts';
import { nameForTick } from './names.ts';
import { needsPin, nextFor } from './next.ts';
import type { FleetSnapshot, StackSnapshot } from './types.ts';

// Each refresh begins with a dry run of RunInstances, which EC2 limits to a burst of 5 and then 2 a second. Refreshes
// that started faster would throttle each other.
// https://docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html
const BURST_STARTS = 5;
const SPACING_MS = 500;
/** The starts are spread over at most this long, to fit in the function's two-minute timeout. */
const MAX_SPREAD_MS = 100_000;
/** The five-minute schedule retries a refused refresh. A refusal that is this old has missed that retry. */
const RECHECK_OVERDUE_MS = 10 * 60_000;

/** An execution to start. `label` and `key` give it its name. */
interface DueExecution {
  label: string;
  key?: string;
  input: Omit<ExecutionInput, 'fleet' | 'trigger'>;
  /**
   * Whether the run takes the fleet's cluster and a slot (a place among the `maxConcurrent` refreshes) from its start.
   */
  rolling: boolean;
}

/** Returns the snapshot's locks, plus one for each execution that it started. */
export async function startWhatIsDue(
  service: RefreshService,
  snapshot: StackSnapshot,
  fleets: readonly Fleet[],
  trigger: DispatchHint['trigger'],
  failures: ErrorCollector,
): Promise<Locks> {
  const { aws, address, log } = service;
  const locks = { ...snapshot.locks };
  // Fleets that keep being refused go last, so that they never take another fleet's slot.
  const queue = fleets
    .flatMap(({ name }) => snapshot.fleets.get(name) ?? [])
    .sort((a, b) => Number(!b.ledger.refusal) - Number(!a.ledger.refusal));

  const spacingMs = Math.min(SPACING_MS, MAX_SPREAD_MS / queue.length);
  // The first start is dated in the past, so that `BURST_STARTS` executions start without a wait.
  let nextAt = snapshot.now - (BURST_STARTS - 1) * spacingMs;

  for (const fleetSnapshot of queue) {
    const { name: fleet, cluster } = fleetSnapshot.fleet;
    await failures.attempt(`dispatch ${fleet}`, async () => {
      const current = { ...snapshot, locks };
      const due = [
        ...(await duePointBack(service, current, fleetSnapshot)),
        ...dueRefreshOrPin(service, current, fleetSnapshot, trigger),
      ];
      for (const { label, key = '', input, rolling } of due) {
        if (nextAt > Date.now()) await new Promise((resolve) => setTimeout(resolve, nextAt - Date.now()));
        nextAt += spacingMs;
        const runId = nameForTick(`${fleet}-${label}`, key, snapshot.now);
        const execution = await startExecution(aws, address.refreshMachine, runId, { fleet, ...input, trigger });
        // The name may belong to an execution that has already ended in this five-minute period. That one holds no
        // slot.
        if (((await readExecution(aws, execution))?.status ?? 'RUNNING') !== 'RUNNING') continue;
        locks[fleet] = { runId, execution, cluster, rolling, since: snapshot.now };
        log('INFO', `Started ${runId}.`, { fleet, imageId: input.imageId, trigger });
        return;
      }
    });
  }
  return locks;
}

/**
 * The fleet's next refresh if it may start. Otherwise a run that pins its groups to a version number, if they need it.
 */
function dueRefreshOrPin(
  { log }: RefreshService,
  snapshot: StackSnapshot,
  fleetSnapshot: FleetSnapshot,
  trigger: DispatchHint['trigger'],
): DueExecution[] {
  const { fleet, latest } = fleetSnapshot;
  const { imageId = '', versions, blocker } = nextFor(snapshot, fleetSnapshot);
  if (blocker?.code === 'unknown') log('WARN', blocker.message, { fleet: fleet.name });
  const key = versions?.digest;
  // Normally only the schedule repeats a refused refresh. If each scheduled dispatch starts a point-back instead, the
  // retry becomes overdue, and the event at the end of that point-back starts it.
  const refusedAt = fleetSnapshot.ledger.refusal?.triedAt ?? snapshot.now;
  const isRecheckDue = trigger === 'schedule' || snapshot.now - refusedAt >= RECHECK_OVERDUE_MS;
  if (blocker && !(blocker.code === 'refused' && isRecheckDue))
    return needsPin(snapshot, fleetSnapshot) ? [{ label: 'pin', key, input: { pinOnly: true }, rolling: false }] : [];
  // If the version names its AMI by a `resolve:ssm:` alias, pass no AMI: the alias may move before the refresh reads
  // it.
  const named = IMAGE_ID.test(imageId) && !latest?.hasAlias ? imageId : undefined;
  return [{ label: named ?? 'latest', key, input: { imageId: named }, rolling: !fleet.approval }];
}

/**
 * Returns a point-back execution if a group would launch a quarantined change. That execution announces what it does.
 * If none can start, the alert is sent from here.
 */
async function duePointBack(
  service: RefreshService,
  { locks, pauses, now }: StackSnapshot,
  fleetSnapshot: FleetSnapshot,
): Promise<DueExecution[]> {
  const { name } = fleetSnapshot.fleet;
  const lock = locks[name];
  // A rollout watches its groups' settings itself, and may have been told to ignore the quarantine.
  const launches = lock?.rolling ? [] : quarantinedLaunchesOf(fleetSnapshot);
  if (launches.length === 0) return [];
  const runId = nameForTick(`${name}-point-back`, '', now);
  if (lock?.runId === runId) return [];

  const isPaused = pauseOf(pauses, name, now) !== undefined;
  if (!lock && !isPaused) return [{ label: 'point-back', input: { pointBack: true }, rolling: false }];
  const obstacle = lock ? `${lock.runId} is under way` : 'the fleet is paused';
  for (const launch of launches) await announce(service, notPointedBackAlert(launch, obstacle));
  return [];
}
