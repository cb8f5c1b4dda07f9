// The last state of a refresh: it stores the record of the outcome, updates the fleet's ledger (its list of tried,
// proven and quarantined changes), announces the outcome and releases the lock. The record is made from the "run", the
// refresh's stored state, whose `progress` is the state of its rollout.
import type { RestorePoint } from '../model/plan.ts';
import { abridged, type Cause, failsExecution, type RefreshRecord, type Warning } from '../model/record.ts';
import { controlOf, evidenceOf, hasServedNew, instanceChangesOf, whyUnproven } from '../rollout/summary.ts';
import { announce, announceBestEffort } from './announce.ts';
import type { Cursor, StepResult } from './cursor.ts';
import { readLedger, updateLedger, updateLocks } from './documents/fleet-state.ts';
import { addToHistory } from './documents/history.ts';
import { type Ending, type Run, readSignals } from './documents/runs.ts';
import { causeOf, endingOf } from './ending.ts';
import { attemptAt } from './ledger/attempts.ts';
import { type EndedRun, shouldReport, wasRollbackRequested, withEndedRun } from './ledger/ended-run.ts';
import { isRolling, type OwnedRun } from './owned-run.ts';
import type { RefreshService, ServiceConnection } from './service.ts';

// The record is an execution's output and a message's body, so its size is bounded.
const MAX_CAUSE_CHARS = 8000;
const MAX_WARNING_CHARS = 800;
const MAX_WARNINGS = 25;

type StartedRun = Pick<Run, 'id' | 'request' | 'startedAt'> & Partial<Run>;

export async function recordStep(service: RefreshService, owned: OwnedRun, { error }: Cursor): Promise<StepResult> {
  // `launchJournal` is set once launch settings may have changed, and `settled` once the CleanUp state has dealt with
  // them.
  const needsCleanUp = owned.run.launchJournal !== undefined && !owned.run.settled && !isRolling(owned.run);
  if (error && needsCleanUp && !owned.run.record) {
    await owned.save(withUnsettledLaunch(owned.run, causeOf(error, 'Restoring the launch template aliases')));
  }
  // Step Functions may repeat this step, and a metric must count the run once.
  const isFirstTime = !owned.run.record;
  const record = await finishRun(service, owned, async (reported) => {
    await announce(service, { type: 'record', record: abridged(reported) });
    if (isFirstTime && !reported.dryRun) emitMetrics(service, reported);
  });
  // A run whose record is not announced may still have a Slack message that asks for approval. This brings it up to date.
  if (owned.run.approvalDeadline !== undefined)
    await announceBestEffort(service, { type: 'progress', runId: record.id });
  return endWith(record);
}

/**
 * Stores the record and releases the lock. The lock goes last, so that if this dies half way, the dispatcher (the
 * scheduled function that starts refreshes) finds the lock and starts a takeover, an execution that finishes the work.
 */
export async function finishRun(
  { aws, table }: ServiceConnection,
  owned: OwnedRun,
  report: (record: RefreshRecord) => Promise<void>,
): Promise<RefreshRecord> {
  const ending = endingOf(owned.run);
  const { cancel } = await readSignals(table, owned.run.id);
  const isQuarantined = ending.blamesImage || wasRollbackRequested({ run: owned.run, cancel });
  const draft = buildRecord(aws, owned.run, { ...ending, blamesImage: isQuarantined });
  const record = owned.run.record ?? (await withRetryTime(table, { run: owned.run, record: draft, ending, cancel }));
  await owned.save({ record, stage: isRolling(owned.run) ? 'changing' : 'ended' });
  const { run } = owned;
  const ledger = await updateLedger(table, record.fleet, (known) =>
    withEndedRun(known, { run, record, ending, cancel }),
  );
  if (shouldReport(run, record, ledger)) {
    await addToHistory(table, { record, restorePoint: restorePointOf(run, record) });
    await report(record);
  }
  // A run with changes still to undo keeps its lock, so that a takeover retries them, and the alarm on locks whose run
  // has stopped moving can fire.
  if (isRolling(run)) return record;
  await updateLocks(table, ({ [record.fleet]: lock, ...others }) => (lock?.runId === run.id ? others : undefined));
  return record;
}

/**
 * Adds when the dispatcher will try the change again, which depends on the earlier attempts in the ledger. The
 * dispatcher only offers a newer AMI or the latest version of a template that another tool manages (`follow`), so a
 * person's other changes get no retry time.
 */
async function withRetryTime(table: ServiceConnection['table'], ended: EndedRun): Promise<RefreshRecord> {
  const { run, record } = ended;
  const isOfferedByDispatcher = run.fleet.follow || run.plan?.changes?.includes('ImageId');
  const wentBack = record.outcome === 'rolled-back' || record.outcome === 'failed';
  if (!wentBack || !run.discovery || !isOfferedByDispatcher || run.request.version) return record;
  const ledger = withEndedRun(await readLedger(table, record.fleet), ended);
  const retry = attemptAt(ledger, run.discovery)?.retry;
  return retry && !record.trialOnly ? { ...record, retryAt: new Date(retry.at).toISOString() } : record;
}

/** Records the refusal of an execution whose input was too wrong to store a run. */
export async function recordWithoutRun(service: RefreshService, begun: StartedRun, cause: Cause): Promise<Cursor> {
  const record = buildRecord(service.aws, begun, { outcome: 'refused', cause });
  await addToHistory(service.table, { record });
  await announce(service, { type: 'record', record });
  return { runId: begun.id, ...endWith(record) };
}

function endWith(record: RefreshRecord): StepResult {
  return { next: failsExecution(record.outcome) ? 'fail' : 'succeed', record: abridged(record) };
}

/** The CleanUp step kept failing. A success gets a warning. Any other run has not fully gone back, so it has failed. */
function withUnsettledLaunch(run: Run, { message }: Cause): Partial<Run> {
  const advice = `${message}\nThe groups may be pinned to a version number, and $Latest may be this refresh's version. Check both.`;
  const ending = endingOf(run);
  if (ending.outcome === 'succeeded')
    return {
      warnings: [
        ...run.warnings.filter(({ code }) => code !== 'still-pinned'),
        { code: 'still-pinned', message: advice },
      ],
    };
  if (ending.outcome === 'failed') return {};
  return {
    ending: {
      ...ending,
      outcome: 'failed',
      cause: { code: 'rollback-failed', message: `${advice}\nIt was going back because: ${ending.cause?.message}` },
    },
  };
}

function buildRecord(
  { account, region }: ServiceConnection['aws'],
  run: StartedRun,
  { outcome, cause, blamesImage }: Ending,
): RefreshRecord {
  const { request, plan, discovery, progress } = run;
  const why =
    run.fleet && (outcome === 'succeeded' || outcome === 'trial-passed') ? whyUnproven(progress, run.fleet) : undefined;
  const consequence = outcome === 'succeeded' ? ', so it is neither published nor counted for "after"' : '';
  const unproven: Warning[] = why ? [{ code: 'unproven', message: `${why} ${plan?.imageId}${consequence}.` }] : [];
  const warnings = [...unproven, ...(run.warnings ?? []), ...(progress?.warnings ?? []), ...(plan?.warnings ?? [])];
  return {
    id: run.id,
    kind: request.rollback ? 'rollback' : 'refresh',
    trialOnly: request.trialOnly || undefined,
    force: request.force || undefined,
    dryRun: request.dryRun || undefined,
    account,
    region,
    fleet: request.fleet,
    groups: discovery?.groups ?? (run.fleet && 'name' in run.fleet.group ? [run.fleet.group.name] : []),
    imageId: discovery?.imageId ?? request.imageId ?? null,
    previousImageId: plan?.previousImageId ?? null,
    changes: plan?.changes,
    version: request.version,
    follow: run.fleet?.follow,
    trigger: request.trigger,
    requestedBy: request.requestedBy,
    approvedBy: run.approvedBy,
    reason: request.reason,
    outcome,
    startedAt: new Date(run.startedAt).toISOString(),
    endedAt: new Date().toISOString(),
    cause: cause && { code: cause.code, message: shorten(cause.message, MAX_CAUSE_CHARS) },
    quarantined: (blamesImage && !request.rollback) || undefined,
    keptNewInstances: outcome === 'cancelled' ? progress !== undefined && hasServedNew(progress) : undefined,
    control: progress && controlOf(progress),
    warnings: warnings
      .slice(0, MAX_WARNINGS)
      .map(({ code, message }) => ({ code, message: shorten(message, MAX_WARNING_CHARS) })),
    evidence: progress && evidenceOf(progress),
    instances: progress && instanceChangesOf(progress),
  };
}

function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

/** The settings that the `rollback` command would restore. Only a refresh that left new hosts in service has any. */
function restorePointOf({ launch, progress }: Run, { kind, outcome }: RefreshRecord): RestorePoint | undefined {
  const leftNewHosts = progress !== undefined && hasServedNew(progress);
  const wasUndone = outcome === 'rolled-back' || outcome === 'trial-passed';
  const changed = outcome === 'succeeded' || (leftNewHosts && !wasUndone);
  if (kind !== 'refresh' || !launch || !changed) return undefined;
  return Object.fromEntries(Object.entries(launch.groups).map(([name, { back }]) => [name, back]));
}

function emitMetrics({ metric }: RefreshService, { fleet, outcome, startedAt, endedAt }: RefreshRecord): void {
  metric('Refreshes', 1, 'Count', { Fleet: fleet, Outcome: outcome });
  metric('FailedRefreshes', outcome === 'rolled-back' || outcome === 'failed' ? 1 : 0, 'Count');
  if (outcome === 'succeeded')
    metric('Duration', (Date.parse(endedAt) - Date.parse(startedAt)) / 1000, 'Seconds', { Fleet: fleet });
}
