// Decides when an automatic refresh tries a change again, after a refresh that rolled back without blaming it, such as
// for a lack of EC2 capacity. If that refresh cost an old host or took a service down (`wasCostly`), there is only one
// more try.
import type { CauseCode, RefreshRecord } from '../../model/record.ts';
import type { Retry } from '../documents/ledger.ts';
import type { Ending, Run } from '../documents/runs.ts';

const FIRST_WAIT_MS = 3_600_000;
const MAX_WAIT_MS = 24 * FIRST_WAIT_MS;

/** A person asked for the rollback, or something lets hosts past the gate and would do so again. */
const NEVER_RETRIED: CauseCode[] = ['ordered', 'cancelled', 'gate-bypassed'];

/**
 * The next automatic try, or undefined if there is none. `previous` is the retry that this run used up, if any.
 * The wait is an hour, then two, four and so on, up to a day.
 */
export function retryAfter(
  { fleet, request }: Pick<Run, 'fleet' | 'request'>,
  { outcome, cause, control, endedAt }: Pick<RefreshRecord, 'outcome' | 'cause' | 'control' | 'endedAt'>,
  { blamesImage, wasCostly }: Pick<Ending, 'blamesImage' | 'wasCostly'>,
  previous: Retry | undefined,
): Retry | undefined {
  // An outage that fails both versions also fails the way back, and it ends without anyone mending the group.
  const hitBothVersions = outcome === 'failed' && control?.result === 'failed';
  const wentBackByItself =
    (outcome === 'rolled-back' || hitBothVersions) && cause !== undefined && !NEVER_RETRIED.includes(cause.code);
  const isRefresh = !request.rollback && !request.trialOnly;
  if (!wentBackByItself || !isRefresh || blamesImage || !fleet.automatic || previous?.isLast) return undefined;

  const earlierFailures = previous?.count ?? 0;
  const waitMs = Math.min(FIRST_WAIT_MS * 2 ** earlierFailures, MAX_WAIT_MS);
  return {
    count: earlierFailures + 1,
    at: Date.parse(endedAt) + waitMs,
    code: cause.code,
    isLast: wasCostly || undefined,
  };
}

/**
 * The ECS services that the next try must prove: those that passed on new hosts this time, and those that did not
 * (`untried`). A trial may have moved them off the old hosts for good, and a later try would then see no reason to wait
 * for them.
 */
export function servicesOwedAfter(
  { outcome, evidence }: Pick<RefreshRecord, 'outcome' | 'evidence'>,
  owedBefore: readonly string[] = [],
): string[] | undefined {
  if (outcome === 'succeeded') return undefined;
  const wasCutShort = outcome === 'rolled-back' || outcome === 'failed' || outcome === 'cancelled';
  const owed = new Set([
    ...owedBefore,
    ...(wasCutShort && evidence ? [...evidence.services, ...evidence.untried] : []),
  ]);
  return owed.size > 0 ? [...owed] : undefined;
}
