// The `quarantine AMI` command. It stores a ban, which is a quarantine for every fleet of the stack. With `rollback` it
// also takes the fleets off the AMI, and with `lift` it ends the AMI's quarantines and withdrawals (a withdrawn AMI was
// taken back without being blamed). A command's `order` is its input.
//
// Each fleet also has a ledger, the stored list of AMIs that it has tried, proven, withdrawn or quarantined. Its entry
// for a proven AMI is a "proof", which lets later fleets take that AMI.
import { forEachCall } from '../../aws/batches.ts';
import { startExecution } from '../../aws/executions.ts';
import { abridgedList } from '../../config/wording.ts';
import type { ExecutionInput } from '../../model/request.ts';
import { addToBanLog } from '../../workflow/documents/ban-log.ts';
import { readState, type State, updateBans } from '../../workflow/documents/fleet-state.ts';
import type { Ledger } from '../../workflow/documents/ledger.ts';
import { readRun } from '../../workflow/documents/runs.ts';
import { withLift, withoutProof } from '../../workflow/ledger/facts.ts';
import { changeLedger } from '../../workflow/promotion.ts';
import { canRollBack, requestRollback } from '../../workflow/request-rollback.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { executionName } from '../dispatch/names.ts';
import { findImageUse, type ImageUse } from './image-use.ts';
import type { AffectedRun, Command, Declined, Done } from './types.ts';

export async function quarantine(service: RefreshService, command: Command, imageId: string): Promise<Done | Declined> {
  const { by, order } = command;
  if (order.lift) return lift(service, command, imageId);
  const use = await findImageUse(service, await readState(service.table), imageId);
  const unknown = `EC2 does not list ${imageId}, and no fleet has run it. Check the ID.`;
  if (order.rollback && !use.isKnown) return { result: 'bad-input', message: `${unknown} Nothing was quarantined.` };

  // Store the ban before reading the locks, which name each fleet's refresh under way. A refresh that has yet to make
  // its last ledger check then sees the ban, and a refresh that is past that check holds a lock and is rolled back
  // below.
  const requested = { at: Date.now(), by, reason: order.reason };
  const bans = await updateBans(service.table, (known) =>
    known[imageId] ? undefined : { ...known, [imageId]: requested },
  );
  const ban = bans[imageId] ?? requested;
  await addToBanLog(service.table, { ...ban, action: 'quarantined', imageId, at: new Date(ban.at).toISOString() });
  const state = await readState(service.table);
  await forEachCall(fleetsWith(state, imageId), (fleet) =>
    changeLedger(service, fleet, (ledger) => withoutProof(ledger, imageId)),
  );

  const rollingBack = await rollBackRefreshesTo(service, command, state, imageId);
  const rollbacks = order.rollback ? await startRollbacks(service, command, imageId, use.fleets) : [];
  const sentences = [
    `Quarantined ${imageId} for every fleet, and withdrew its proofs.`,
    ...(use.isKnown ? [] : [unknown]),
    ...(rollingBack.length > 0
      ? [`Rolling back the refresh of ${abridgedList(rollingBack.map(({ fleet }) => fleet))}.`]
      : []),
    ...describeUse(use, imageId, order.rollback),
  ];
  return { result: 'done', message: sentences.join(' '), runs: [...rollingBack, ...rollbacks] };
}

function fleetsWith({ ledgers }: State, imageId: string): string[] {
  const mentions = ({ attempts, proofs, withdrawals, quarantines }: Ledger): boolean =>
    [...attempts, ...proofs, ...withdrawals, ...quarantines].some((fact) => fact.imageId === imageId);
  return [...ledgers].flatMap(([fleet, ledger]) => (mentions(ledger) ? fleet : []));
}

/** Asks each refresh to this AMI to roll back, whether it is replacing hosts or has yet to begin. */
async function rollBackRefreshesTo(
  service: RefreshService,
  { by, order }: Command,
  { locks }: State,
  imageId: string,
): Promise<AffectedRun[]> {
  const reason = `${imageId} was quarantined${order.reason ? ` (${order.reason})` : '.'}`;
  const runs = await forEachCall(Object.entries(locks), async ([fleet, { runId, execution }]) => {
    const run = (await readRun(service.table, runId))?.body;
    if (!run || !canRollBack(run)) return [];
    const rollsImage = run.discovery?.imageId === imageId || run.plan?.otherImageIds?.includes(imageId);
    return rollsImage && (await requestRollback(service, runId, { by, reason })) ? [{ fleet, runId, execution }] : [];
  });
  return runs.flat();
}

/**
 * Starts one rollback execution for each fleet. Each execution waits until its fleet and cluster are free, so the
 * command can return at once.
 */
function startRollbacks(
  { aws, address }: RefreshService,
  command: Command,
  imageId: string,
  fleets: string[],
): Promise<AffectedRun[]> {
  const { by: requestedBy, trigger, requestId, order } = command;
  return forEachCall(fleets, async (fleet) => {
    const reason = order.reason ?? `${imageId} was quarantined`;
    const input: ExecutionInput = { fleet, rollback: true, leaveImageId: imageId, trigger, requestedBy, reason };
    const runId = executionName(`${fleet}-rollback`, requestId);
    return { fleet, runId, execution: await startExecution(aws, address.refreshMachine, runId, input) };
  });
}

function describeUse({ fleets, instances }: ImageUse, imageId: string, rollsBack = false): string[] {
  const outsiders = [...new Set(instances.flatMap(({ fleet, group }) => (fleet === null ? group : [])))];
  const aboutFleets = rollsBack
    ? `Rolling back ${abridgedList(fleets)}.`
    : `Still on it: ${abridgedList(fleets)}. To take them off it: fleet-refresh quarantine ${imageId} --rollback`;
  return [
    ...(outsiders.length > 0
      ? [`Groups outside the fleet file also run it, and are left alone: ${abridgedList(outsiders)}.`]
      : []),
    fleets.length > 0 ? aboutFleets : 'No fleet runs it.',
  ];
}

/** The ban is removed last, so that a lift that fails half way leaves the AMI quarantined. */
async function lift(service: RefreshService, { by, order }: Command, imageId: string): Promise<Done> {
  const state = await readState(service.table);
  const wasBanned = imageId in state.bans;
  // `withLift` returns the same ledger object if that ledger has no quarantine or withdrawal of the AMI.
  const affected = [...state.ledgers].filter(([, ledger]) => withLift(ledger, imageId, {}) !== ledger);
  if (!wasBanned && affected.length === 0)
    return { result: 'done', message: `${imageId} is neither quarantined nor withdrawn, so nothing was changed.` };

  const use = await findImageUse(service, state, imageId);
  await addToBanLog(service.table, {
    action: 'lifted',
    imageId,
    at: new Date().toISOString(),
    by,
    reason: order.reason,
  });
  await forEachCall(fleetsWith(state, imageId), (fleet) =>
    changeLedger(service, fleet, (ledger) =>
      withLift(ledger, imageId, { wasBanned, isInUse: use.fleets.includes(fleet) }),
    ),
  );
  await updateBans(service.table, ({ [imageId]: ban, ...others }) => (ban ? others : undefined));
  const where = wasBanned ? 'every fleet' : abridgedList(affected.map(([fleet]) => fleet));
  const message = `Lifted every quarantine and withdrawal of ${imageId}, for ${where}. Automatic triggers may try it again. Proofs that were withdrawn do not return: a fleet must prove it again.`;
  return { result: 'done', message };
}
