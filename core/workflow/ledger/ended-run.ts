// Records the end of a refresh (a "run") in its fleet's ledger, the stored list of what is known about each AMI. It
// adds the attempt, and what follows from it: a proof (the AMI is proven), a quarantine or a retry. The Record step can
// be retried, so recording a run twice changes nothing.
//
// A quarantine's scope is `image` for the AMI with any settings, `change` for the AMI with these settings, or
// `settings` if the AMI itself is not at fault. A `try` is a refresh that tests a change and then puts everything back.
import { type Change, isSameChange } from '../../model/plan.ts';
import { isAutomatic, isProven, type RefreshRecord } from '../../model/record.ts';
import { type Attempt, type Ledger, type Quarantine, SERVICE, type Watch } from '../documents/ledger.ts';
import type { Ending, Run, Signals } from '../documents/runs.ts';
import { attemptAt, isDoneWith, wasTaken } from './attempts.ts';
import { FACTS_KEPT, successClearsImage, withProof, withQuarantine, withSuccess } from './facts.ts';
import { retryAfter, servicesOwedAfter } from './retry.ts';
import { covers, type LedgerSubject } from './standing.ts';

const MAX_REFUSAL_CHARS = 500;

export interface EndedRun {
  run: Run;
  record: RefreshRecord;
  ending: Pick<Ending, 'blamesImage' | 'wasCostly'>;
  /** Someone asked to cancel it or roll it back, even if that came too late to decide its outcome. */
  cancel?: Signals['cancel'];
}

export function withEndedRun(ledger: Ledger, ended: EndedRun): Ledger {
  return afterControl(afterOutcome(ledger, ended), ended.record);
}

/**
 * A control is a fresh host on the AMI that the fleet already runs. If it failed, that AMI's proof gets a `hold`, so
 * later fleets wait until this one has been healthy on it for long enough again.
 */
function afterControl(ledger: Ledger, { control, previousImageId, id }: RefreshRecord): Ledger {
  if (control?.result !== 'failed') return ledger;
  const hold = { is: 'failed', why: `a fresh host of it failed in ${id}` } as const;
  return { ...ledger, proofs: ledger.proofs.map((it) => (it.imageId === previousImageId ? { ...it, hold } : it)) };
}

function afterOutcome(ledger: Ledger, ended: EndedRun): Ledger {
  const { run, record, ending } = ended;
  const { outcome, cause } = record;
  if (run.request.dryRun) return ledger;
  if (outcome === 'trial-passed') return afterPassedTry(ledger, changeOf(run, record));
  // A `try` leaves no trace, unless it blamed the change, could not undo itself, or was rolled back by a person.
  const wasRequested = wasRollbackRequested(ended);
  if (run.request.trialOnly && !ending.blamesImage && !wasRequested && outcome !== 'failed') return ledger;
  if (outcome === 'refused' && cause?.code !== 'not-approved') return afterRefusal(ledger, ended);
  if (!record.imageId) return ledger;
  if (outcome === 'unchanged') return afterNoChange(ledger, ended);

  const tried = withAttempt(ledger, ended);
  const quarantine = quarantineAfter(ended);
  if (quarantine) return withQuarantine(tried, quarantine);
  return outcome === 'succeeded' ? afterSuccess(tried, ended) : tried;
}

function changeOf({ discovery }: Run, { imageId }: RefreshRecord): Change {
  return { imageId: imageId ?? '', versions: discovery?.versions };
}

function subjectOf({ run, record }: EndedRun): LedgerSubject {
  return { ...changeOf(run, record), userDataDigest: run.plan?.userDataDigest };
}

/**
 * True if the run changes launch settings and keeps the AMI. A forced refresh changes no field, and counts as testing
 * the AMI.
 */
function changesOnlySettings({ plan }: Run): boolean {
  const changes = plan?.changes ?? [];
  return changes.length > 0 && !changes.includes('ImageId');
}

/** Whether a person rolled the run back after its rollout had begun. An earlier request quarantines nothing. */
export function wasRollbackRequested({ run, cancel }: Pick<EndedRun, 'run' | 'cancel'>): boolean {
  return cancel?.rollback === true && run.progress !== undefined;
}

/** A `try` that passes ends the quarantine from an earlier `try`, but never one from a full refresh. */
function afterPassedTry(ledger: Ledger, change: Change): Ledger {
  if (!attemptAt(ledger, change)?.trialOnly) return ledger;
  return {
    ...ledger,
    attempts: ledger.attempts.filter((attempt) => !isSameChange(attempt, change)),
    quarantines: ledger.quarantines.filter((quarantine) => !isSameChange(quarantine, change)),
  };
}

/** Stores the refusal of an automatic refresh, so that the same refusal is not announced again five minutes later. */
function afterRefusal(ledger: Ledger, { run, record }: EndedRun): Ledger {
  const { cause } = record;
  if (!cause || !isAutomatic(record.trigger) || isNoOp(record)) return ledger;
  const [change, endedAt] = [changeOf(run, record), Date.parse(record.endedAt)];
  const first = sameRefusal(ledger, change, record) ?? { ...change, runId: run.id, code: cause.code, since: endedAt };
  return { ...ledger, refusal: { ...first, message: cause.message.slice(0, MAX_REFUSAL_CHARS), triedAt: endedAt } };
}

/** A run that found nothing to do uses up a retry that was due. Otherwise the earlier attempt's outcome is kept. */
function afterNoChange(ledger: Ledger, ended: EndedRun): Ledger {
  const [change, endedAt] = [changeOf(ended.run, ended.record), Date.parse(ended.record.endedAt)];
  const earlier = attemptAt(ledger, change);
  if (!earlier || (earlier.retry && earlier.retry.at <= endedAt)) return withAttempt(ledger, ended);
  if (isDoneWith(ledger, change, endedAt)) return ledger;
  // The same content may have come under new version numbers.
  const attempts = ledger.attempts.map((it) => (it === earlier ? { ...it, ...change, isReopened: undefined } : it));
  return { ...ledger, attempts, refusal: undefined };
}

function withAttempt(ledger: Ledger, ended: EndedRun): Ledger {
  const { run, record, ending, cancel } = ended;
  const [change, endedAt] = [changeOf(run, record), Date.parse(record.endedAt)];
  const earlier = attemptAt(ledger, change);
  // This run has been recorded already. Recording it again would double the wait before its retry.
  if (earlier?.endedAt === endedAt) return ledger;

  const isQuarantined = ledger.quarantines.some((quarantine) => covers(quarantine, subjectOf(ended)));
  const lastOfImage = ledger.attempts.findLast(({ imageId }) => imageId === change.imageId);
  const cameByRefresh = lastOfImage && lastOfImage.outcome !== 'unchanged' && !lastOfImage.keptImage;
  const attempt: Attempt = {
    ...change,
    outcome: record.outcome,
    endedAt,
    imageCreatedAt: run.imageCreatedAt ?? earlier?.imageCreatedAt,
    retry: cancel || isQuarantined ? undefined : retryAfter(run, record, ending, earlier?.retry),
    owedServices: servicesOwedAfter(record, earlier?.owedServices),
    trialOnly: (run.request.trialOnly && (!earlier || earlier.trialOnly)) || undefined,
    succeededEarlier: (record.outcome !== 'succeeded' && earlier && wasTaken(earlier)) || undefined,
    keptImage: (changesOnlySettings(run) && !cameByRefresh) || undefined,
  };
  const attempts = [...ledger.attempts.filter((other) => other !== earlier), attempt].slice(-FACTS_KEPT);
  return { ...ledger, attempts, refusal: undefined };
}

function quarantineAfter(ended: EndedRun): Quarantine | undefined {
  const { run, record, ending, cancel } = ended;
  if (record.kind !== 'refresh') return undefined;
  const [change, at] = [subjectOf(ended), Date.parse(record.endedAt)];
  if (cancel && wasRollbackRequested(ended)) {
    const scope = run.plan?.changes?.includes('ImageId') === false ? 'settings' : 'image';
    return { ...change, code: 'ordered', scope, at, by: cancel.by, reason: cancel.reason };
  }
  if (!ending.blamesImage || !record.cause) return undefined;
  const { code } = record.cause;
  const scope = changesOnlySettings(run) ? 'settings' : 'change';
  return { ...change, code, scope, at, by: SERVICE, reason: `${code} in ${run.id}` };
}

function afterSuccess(ledger: Ledger, ended: EndedRun): Ledger {
  const { run, record } = ended;
  const [change, at] = [subjectOf(ended), Date.parse(record.endedAt)];
  const succeeded = successClearsImage(ledger, run.request, change.imageId) ? withSuccess(ledger, change) : ledger;
  const cleared = { ...succeeded, watch: watchAfter(run, change.imageId, at) };
  if (!isProven(record)) return cleared;
  return withProof(cleared, { imageId: change.imageId, source: 'refresh', at, by: SERVICE, reason: run.id });
}

/**
 * After a success, the dispatcher (the scheduled function that starts refreshes) keeps checking the fleet's health on
 * the AMI. This starts its record of that (the `watch`), with the services' crash rates on the old hosts to compare
 * with. `hasWeakProof` means that a group's checks cannot tell a broken host from a working one.
 */
function watchAfter({ progress }: Run, imageId: string, since: number): Watch {
  const rates = (progress?.evidence.services ?? []).map(({ name, old }) => {
    const crashes = old.crashes.reduce((sum, [, count]) => sum + count, 0);
    return [name, { crashes, taskSeconds: Math.round(old.seconds) }] as const;
  });
  const hasWeakProof = progress?.groups.some((group) => group.hasWeakProof) || undefined;
  return { imageId, since, crashRates: Object.fromEntries(rates), hasWeakProof };
}

function sameRefusal({ refusal }: Ledger, change: Change, { cause }: RefreshRecord): Ledger['refusal'] {
  return refusal && isSameChange(refusal, change) && refusal.code === cause?.code ? refusal : undefined;
}

function isNoOp({ outcome, cause }: RefreshRecord): boolean {
  return outcome === 'unchanged' || cause?.code === 'busy' || cause?.code === 'paused';
}

/**
 * Whether the run goes into the history and is announced. An automatic run does not if it had nothing to do, or if it
 * repeats the previous refusal.
 */
export function shouldReport(run: Run, record: RefreshRecord, ledger: Ledger): boolean {
  // `quarantine --rollback` started this run, which has nothing to do if the fleet has already left that AMI.
  if (run.request.leaveImageId) return record.outcome !== 'unchanged';
  if (!isAutomatic(record.trigger)) return true;
  if (isNoOp(record)) return false;
  const firstRefusal = sameRefusal(ledger, changeOf(run, record), record);
  return firstRefusal === undefined || firstRefusal.runId === record.id;
}
