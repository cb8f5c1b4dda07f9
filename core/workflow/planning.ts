// The state machine's Discover, RenderUserData and Preflight states, which plan a refresh before any host is replaced.
// Each throws a Refusal to end the run. A run is one refresh's stored state, and `owned.save` updates it. The `found`
// in a result is shown in the execution's history, and `next` chooses the next state.

import { pinToRunning } from '../launch/pin.ts';
import { Refusal, refusal, refuseIfAny } from '../model/errors.ts';
import type { Discovery, Plan } from '../model/plan.ts';
import { isAutomatic, type Warning } from '../model/record.ts';
import { discover, readFleetGroups } from '../planning/discover.ts';
import { preflight } from '../planning/plan.ts';
import { renderDigest } from '../user-data/planned.ts';
import { announce } from './announce.ts';
import { checkPlan, readLedgerContext } from './ask-ledger.ts';
import { beginRollback } from './begin-rollback.ts';
import { needsApproval, whyPaused } from './claim.ts';
import type { StepResult } from './cursor.ts';
import { readLedger } from './documents/fleet-state.ts';
import type { Run } from './documents/runs.ts';
import { readFormerSettings } from './former-settings.ts';
import { attemptAt, isDoneWith } from './ledger/attempts.ts';
import type { OwnedRun } from './owned-run.ts';
import { needsPick, type PickedImage, pickImage } from './pick-image.ts';
import { pointBack } from './point-back.ts';
import type { RefreshService } from './service.ts';

export async function discoverStep(service: RefreshService, owned: OwnedRun): Promise<StepResult> {
  const { aws, table, deployment } = service;
  const { fleet, request } = owned.run;
  // The dispatcher, the function that starts automatic refreshes, started this run only to point groups away from a
  // quarantined change.
  if (request.pointBack) {
    await pointBack(service, owned);
    return endUnchanged(owned);
  }
  // Another tool makes this fleet's launch template versions. A group on $Latest or $Default would launch each one
  // unchecked, so pin it to the version number that its instances run. A `pinOnly` run does nothing else.
  if (fleet.follow && !request.dryRun) {
    const pinned = await pinToRunning(aws, await readFleetGroups(aws, fleet));
    if (pinned.length > 0) await owned.save({ warnings: pinned });
    for (const { code, message } of pinned) service.log('WARN', message, { fleet: fleet.name, code });
    await alertIfNotPinned(service, fleet.name, pinned);
  }
  if (request.pinOnly) return endUnchanged(owned);

  // A rollback has no settings to restore if the fleet has already left the AMI that it was asked to leave.
  const restorePoint = request.rollback ? await beginRollback(service, owned.run) : undefined;
  if (request.rollback && !restorePoint) return endUnchanged(owned);
  // `passedOver` says why the newest AMI was not picked.
  const { passedOver, ...picked } = await pickIfNeeded(service, owned.run);
  const selection = restorePoint ? { restorePoint } : { ...request, ...picked, among: deployment.fleets };
  const discovery = await discover(aws, fleet, selection);
  // The ledger lists the fleet's earlier attempts, and which AMIs are proven or barred.
  const ledger = await readLedger(table, fleet.name);
  // The ECS services that failed attempts at this change left unproven. This attempt must prove them.
  const owedServices = request.rollback ? undefined : attemptAt(ledger, discovery)?.owedServices;
  await owned.save({ discovery, owedServices, passedOver });
  // Check again for an earlier attempt: the dispatcher may have read the ledger just before the last refresh wrote to
  // it.
  if (isAutomatic(request.trigger) && isDoneWith(ledger, discovery, Date.now())) return endUnchanged(owned);
  // Values from SSM parameters may be sensitive, so they are left out of the execution's history.
  const resources = Object.entries(discovery.variables).filter(
    ([name]) => !('parameter' in (fleet.discover[name] ?? {})),
  );
  return {
    found: { imageId: discovery.imageId, groups: discovery.groups.slice(0, 20), ...Object.fromEntries(resources) },
  };
}

/**
 * A run that only pins has no record in the history, so a failure needs an alert. The dispatcher tries again every five
 * minutes, and the date in the key limits that to one alert a day.
 */
async function alertIfNotPinned(service: RefreshService, fleet: string, warnings: Warning[]): Promise<void> {
  const failures = warnings.flatMap(({ code, message }) => (code === 'not-pinned' ? message : []));
  if (failures.length === 0) return;
  const message = [...failures, 'Fix what AWS objects to, or set the group to a version number yourself.'].join('\n');
  const key = new Date().toISOString().slice(0, 'YYYY-MM-DD'.length);
  await announce(service, { type: 'alert', fleet, code: 'not-pinned', key, message });
}

async function pickIfNeeded({ aws, table }: RefreshService, { fleet, request }: Run): Promise<PickedImage> {
  if (!needsPick(fleet, request)) return {};
  // Reading which AMIs earlier environments have proven is slow, so do it only where the pick must keep to their order.
  const asksEnvironments = request.version !== undefined || isAutomatic(request.trigger);
  return pickImage(aws, await readLedgerContext(aws, table, fleet, { asksEnvironments }), fleet, request);
}

/** Ends the run as `unchanged`. The remaining planning states see the ending and do nothing. */
async function endUnchanged(owned: OwnedRun): Promise<StepResult> {
  await owned.save({ ending: { outcome: 'unchanged' } });
  return {};
}

export function discoveryOf({ id, discovery }: Run): Discovery {
  if (!discovery) throw new Error(`Refresh ${id} has not been through Discover.`);
  return discovery;
}

export function runPreflight({ aws, table, deployment }: RefreshService, run: Run): Promise<Plan> {
  return preflight(aws, run.fleet, deployment.files, discoveryOf(run), {
    force: run.request.force,
    isAutomatic: isAutomatic(run.request.trigger),
    readFormerSettings: () => readFormerSettings(table, run.fleet.name),
  });
}

export async function renderStep(service: RefreshService, owned: OwnedRun): Promise<StepResult> {
  const { run } = owned;
  if (run.ending) return {};
  try {
    const userDataDigest = renderDigest(service.aws, run.fleet, service.deployment.files, discoveryOf(run));
    await owned.save({ userDataDigest });
    return { found: { userDataDigest: userDataDigest ?? 'kept as it is' } };
  } catch (error) {
    // Run Preflight, which refuses for this problem and every other at once, so that the user sees them all.
    if (error instanceof Refusal) await runPreflight(service, run);
    throw error;
  }
}

/** Refuses the run if the plan's user data no longer has the digest `before`, as after a deploy of a new template. */
export function refuseIfChanged(run: Run, before: string | undefined, plan: Plan): void {
  if (before === undefined || before === plan.userDataDigest) return;
  throw refusal(
    'config-changed',
    `The user data of ${run.fleet.name} changed after this refresh was planned. Start it again.`,
  );
}

export async function preflightStep(service: RefreshService, owned: OwnedRun): Promise<StepResult> {
  const { fleet, request, userDataDigest } = owned.run;
  if (owned.run.ending) return { next: 'record' };
  const plan = await runPreflight(service, owned.run);
  refuseIfChanged(owned.run, userDataDigest, plan);
  const found = {
    outdated: plan.groups.reduce((sum, group) => sum + group.outdated, 0),
    warnings: plan.warnings.length,
  };
  const query = { fleet, request, discovery: discoveryOf(owned.run), plan, passedOver: owned.run.passedOver };
  const lookup = { asksEnvironments: !isAutomatic(request.trigger) };
  const { problems, warnings: ledgerWarnings } = await checkPlan(service.aws, service.table, query, lookup);
  refuseIfAny(problems);
  const earlier = owned.run.warnings.filter(({ code }) => !ledgerWarnings.some((warning) => warning.code === code));
  const warnings = [...ledgerWarnings, ...earlier];

  if (!plan.hasWork || request.dryRun) {
    const paused = request.dryRun ? await whyPaused(service, fleet.name) : undefined;
    await owned.save({
      plan,
      ending: { outcome: plan.hasWork ? 'planned' : 'unchanged' },
      warnings: paused ? [paused, ...warnings] : warnings,
    });
    return { next: 'record', found };
  }
  if (fleet.approval && needsApproval(fleet, request)) {
    await owned.save({
      plan,
      warnings,
      stage: 'awaiting-approval',
      approvalDeadline: Date.now() + fleet.approval.timeout * 1000,
    });
    return { next: 'approve', waitSeconds: Math.max(1, fleet.approval.timeout), found };
  }
  // The request asked to queue behind other refreshes, as `start --all` does.
  if (request.awaitTurn) {
    await owned.save({ plan, warnings, stage: 'awaiting-turn' });
    return { next: 'wait', found };
  }
  await owned.save({ plan, warnings });
  return { next: 'change', found };
}
