// Whether a fleet's services crash clearly more often than they did before it took its AMI. That fails its "soak", the
// time for which it must stay healthy before later fleets take the AMI.
import type { EcsTask } from '../../../aws/tasks.ts';
import { chanceOfAtLeast } from '../../../rollout/analysis/services/compare.ts';
import type { CrashRate, Watch } from '../../../workflow/documents/ledger.ts';

const MINUTE_MS = 60_000;
/** ECS lists the tasks that stopped in the last hour. */
export const STOPPED_TASK_RETENTION_MS = 60 * MINUTE_MS;
/** An hour with few other crashes would hide a burst of them, so the last ten minutes are also judged alone. */
const WINDOWS_MS = [10 * MINUTE_MS, STOPPED_TASK_RETENTION_MS];
/** Fewer crashes than this never fail a soak, however unlikely they are. */
const MIN_CRASHES = 3;
/**
 * The crashes must be less likely than this to be chance. The test is repeated at every check, so a service that
 * already crashed now and then gets the stricter limit.
 */
const P_VALUE_WITHOUT_EARLIER_CRASHES = 0.01;
const P_VALUE_WITH_EARLIER_CRASHES = 0.0001;
/** A task must have run this long to show that its task definition revision works. */
const ESTABLISHED_MS = 2 * MINUTE_MS;
const MAX_REVISIONS_KEPT = 500;

function secondsRun({ startedAt, stoppedAt }: EcsTask, from: number, to: number): number {
  if (startedAt === undefined) return 0;
  return Math.max(0, Math.min(stoppedAt ?? to, to) - Math.max(startedAt, from)) / 1000;
}

export function crashesSince(tasks: EcsTask[], since: number): EcsTask[] {
  return tasks.filter(({ crashed, stoppedAt = 0 }) => crashed && stoppedAt > since);
}

function rateOf(tasks: EcsTask[], from: number, to: number): CrashRate {
  const taskSeconds = Math.round(tasks.reduce((sum, task) => sum + secondsRun(task, from, to), 0));
  return { crashes: crashesSince(tasks, from).length, taskSeconds };
}

function byService(tasks: EcsTask[]): [service: string, tasks: EcsTask[]][] {
  const grouped = new Map<string, EcsTask[]>();
  for (const task of tasks) {
    if (task.service === undefined) continue;
    const own = grouped.get(task.service) ?? [];
    grouped.set(task.service, own);
    own.push(task);
  }
  return [...grouped];
}

/** Each service's crash rate in the last hour. This is the baseline for a fleet that no refresh has measured. */
export function measureCrashRates(tasks: EcsTask[], now: number): Record<string, CrashRate> {
  return Object.fromEntries(
    byService(tasks).map(([name, own]) => [name, rateOf(own, now - STOPPED_TASK_RETENTION_MS, now)]),
  );
}

/**
 * The task definition revisions that are known to work: those that ran when the fleet took the AMI (`since`), and later
 * ones that have run for an hour without a crash. The `Watch` is what the last health check stored.
 */
export function goodRevisionsOf({ since, goodRevisions = [] }: Watch, tasks: EcsTask[], now: number): string[] {
  const crashing = new Set(tasks.flatMap(({ crashed, revision }) => (crashed ? revision : [])));
  const good = tasks.filter(({ service, revision, startedAt = now, stoppedAt = now }) => {
    const ranAtStart = startedAt <= since && stoppedAt >= since && stoppedAt - startedAt >= ESTABLISHED_MS;
    const hasLasted = stoppedAt - startedAt >= STOPPED_TASK_RETENTION_MS && !crashing.has(revision);
    return service !== undefined && (ranAtStart || hasLasted);
  });
  return [...new Set([...goodRevisions, ...good.map(({ revision }) => revision)])].slice(-MAX_REVISIONS_KEPT);
}

/** The first service whose crashes after `since` are more than its stored rate can explain. */
export function findCrashingService(
  tasks: EcsTask[],
  rates: Record<string, CrashRate>,
  since: number,
  now: number,
): { service: string; crashes: EcsTask[] } | undefined {
  const stored = new Map(Object.entries(rates));
  for (const [service, own] of byService(tasks)) {
    for (const from of WINDOWS_MS.map((window) => Math.max(since, now - window))) {
      if (isClearlyWorse(rateOf(own, from, now), stored.get(service)))
        return { service, crashes: crashesSince(own, from) };
    }
  }
  return undefined;
}

/** Whether a service crashed more often in `seen` than chance explains, given its rate `before`. */
export function isClearlyWorse(seen: CrashRate, before: CrashRate = { crashes: 0, taskSeconds: 0 }): boolean {
  if (seen.crashes < MIN_CRASHES) return false;
  // A service that ran for less than an hour before, or not at all, is taken to have run for one hour.
  const secondsBefore = Math.max(before.taskSeconds, STOPPED_TASK_RETENTION_MS / 1000);
  // If the crash rate has not changed, each crash falls in the `seen` period with a chance equal to that period's share
  // of all task time. `chanceOfAtLeast` gives the binomial chance that this many crashes, or more, fall there.
  const share = seen.taskSeconds / (seen.taskSeconds + secondsBefore);
  const limit = before.crashes === 0 ? P_VALUE_WITHOUT_EARLIER_CRASHES : P_VALUE_WITH_EARLIER_CRASHES;
  return share === 0 || chanceOfAtLeast(seen.crashes, before.crashes, share) < limit;
}
