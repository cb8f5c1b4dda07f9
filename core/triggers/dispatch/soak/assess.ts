// Judges a fleet's health from one reading of its hosts, services and alarms. This is done between refreshes, to prove
// an AMI or to time its "soak": the period for which the fleet must stay healthy before later fleets take it. Times are
// epoch milliseconds.
import type { EcsTask } from '../../../aws/tasks.ts';
import { abridgedList } from '../../../config/wording.ts';
import type { Fleet } from '../../../model/fleet.ts';
import { maskSecrets } from '../../../user-data/secrets/index.ts';
import type { Watch } from '../../../workflow/documents/ledger.ts';
import {
  crashesSince,
  findCrashingService,
  goodRevisionsOf,
  measureCrashRates,
  STOPPED_TASK_RETENTION_MS,
} from './crashes.ts';
import type { DegradedHost, HealthReading } from './health-reading.ts';

/**
 * An ECS agent disconnects briefly several times an hour, so a host fails only if it is disconnected at two checks in a
 * row.
 */
const AGENT_GRACE_MS = 4 * 60_000;
/** The time to boot if the fleet sets no `readyTimeout`. This is the longest default, that of Windows. */
const BOOT_GRACE_MS = 30 * 60_000;
const MAX_REASON_CHARS = 300;

export type Health =
  /** `isWorking` is true if the fleet's workload runs on the hosts, and has not failed since the last check. */
  | { is: 'healthy'; isWorking: boolean }
  | { is: 'inconclusive'; why: string }
  /** `subject` names the host, alarm or service. */
  | { is: 'failed'; subject: string; why: string };

export interface SoakAssessment {
  health: Health;
  watch: Watch;
  /** The check found a failure that does not merely continue the last one, so people must be told. */
  isNewFailure?: boolean;
}

/**
 * Judges one health check. A `Watch` is what each check stores for the next: `before` comes from the last check, and
 * the result has the new one. Its `since` is when the fleet took the AMI, and `lookedAt` is the time of its check.
 */
export function assessSoak(
  fleet: Fleet,
  before: Watch,
  reading: HealthReading,
  isProven: boolean,
  now: number,
): SoakAssessment {
  const watch: Watch = {
    ...before,
    lookedAt: now,
    // An unproven AMI's own crashes must not become the rate that excuses them.
    crashRates: before.crashRates ?? (isProven ? measureCrashRates(reading.tasks, now) : {}),
    goodRevisions: goodRevisionsOf(before, reading.tasks, now),
    degradedSince: Object.fromEntries(reading.degraded.map(({ id }) => [id, before.degradedSince?.[id] ?? now])),
  };
  const wasFailing = before.failedAt !== undefined && before.failedAt === before.lookedAt;
  const failure = failedHost(fleet, watch, reading, now) ?? firingAlarm(reading);
  if (failure)
    return { health: { is: 'failed', ...failure }, watch: { ...watch, failedAt: now }, isNewFailure: !wasFailing };

  const crashing = crashingService(watch, reading, isProven, now);
  if (crashing) {
    // Crashes are counted afresh after each failure, so a service that never stops crashing fails only some checks.
    const recent = Object.entries(before.crashingAt ?? {}).filter(([, at]) => now - at <= STOPPED_TASK_RETENTION_MS);
    const wasCrashing = recent.some(([service]) => service === crashing.subject);
    return {
      health: { is: 'failed', ...crashing },
      watch: { ...watch, failedAt: now, crashingAt: Object.fromEntries([...recent, [crashing.subject, now]]) },
      isNewFailure: !wasFailing && !wasCrashing,
    };
  }

  const why = whyInconclusive(fleet, reading);
  if (why) return { health: { is: 'inconclusive', why }, watch };
  return { health: { is: 'healthy', isWorking: isWorking(fleet, before, reading) }, watch };
}

type Failure = { subject: string; why: string } | undefined;

function failedHost({ rollout }: Fleet, watch: Watch, { degraded, replaced }: HealthReading, now: number): Failure {
  const [firstReplaced] = replaced;
  if (firstReplaced)
    return { subject: firstReplaced, why: `Auto Scaling replaced ${abridgedList(replaced)} for a failed health check` };
  const bootGraceMs = rollout.readyTimeout === undefined ? BOOT_GRACE_MS : rollout.readyTimeout * 1000;
  const isOverdue = ({ id, mayBeBooting }: DegradedHost): boolean =>
    now - (watch.degradedSince?.[id] ?? now) >= (mayBeBooting ? bootGraceMs : AGENT_GRACE_MS);
  const host = degraded.find(isOverdue);
  return host && { subject: host.id, why: `${host.id} ${host.symptom}` };
}

function firingAlarm({ alarms }: HealthReading): Failure {
  const [name] = [...alarms].find(([, hasFired]) => hasFired) ?? [];
  return name === undefined ? undefined : { subject: name, why: `the alarm ${name} has fired` };
}

/**
 * On a proven AMI, only task definition revisions that have run well count, so that a bad deploy is not blamed on the
 * AMI. On an unproven AMI every crash counts.
 */
function crashingService(watch: Watch, { tasks }: HealthReading, isProven: boolean, now: number): Failure {
  const counted = isProven ? tasks.filter(({ revision }) => watch.goodRevisions?.includes(revision)) : tasks;
  const found = findCrashingService(counted, watch.crashRates ?? {}, watch.failedAt ?? watch.since, now);
  if (!found) return undefined;
  const { service, crashes } = found;
  const reason = maskSecrets(crashes[0]?.reason ?? '').slice(0, MAX_REASON_CHARS);
  return {
    subject: service,
    why: `${crashes.length} tasks of ${service} crashed, clearly more than before (${reason})`,
  };
}

function whyInconclusive({ rollout }: Fleet, { hosts, degraded: [host], alarms }: HealthReading): string | undefined {
  if (hosts === 0) return 'none of its hosts is in service';
  if (host) return `${host.id} ${host.symptom}`;
  const missing = rollout.alarms.find((name) => !alarms.has(name));
  return missing && `the alarm ${missing} does not exist`;
}

/**
 * Whether this check counts towards proving an unproven AMI: real work runs on its hosts, and no service is failing.
 */
function isWorking({ cluster, rollout }: Fleet, before: Watch, reading: HealthReading): boolean {
  const { tasks, services, hasOnlyDaemons } = reading;
  // A weak proof means that nothing can tell whether the hosts work, so running for longer proves nothing either.
  if (before.hasWeakProof) return false;
  if (!cluster) return !rollout.acceptWeakProof;

  const isHealthy = ({ status, stopping, health }: EcsTask): boolean =>
    status === 'RUNNING' && !stopping && health !== 'UNHEALTHY';
  const wanted = services.filter(({ desired }) => desired > 0);
  const states = wanted.map(({ name, isDaemon, running }) => {
    const own = tasks.filter(({ service }) => service === name);
    const runsHere = own.some(isHealthy);
    const hasCrashed = crashesSince(own, before.lookedAt ?? before.since).length > 0;
    const crashedBefore = (before.crashRates?.[name]?.crashes ?? 0) > 0;
    // A service with no task here is not failing, provided that it runs on the cluster's other groups and has not
    // crashed here.
    const isFailing = runsHere ? hasCrashed && !crashedBefore : hasCrashed || running === 0;
    // As in the gate, a daemon is the workload only in a cluster that has no other service.
    const provesHosts = runsHere && (!isDaemon || hasOnlyDaemons);
    return { provesHosts, isFailing: isFailing && !rollout.trial.except?.includes(name) };
  });
  // A standalone task that exited with 0 is work too, unless fleet-refresh started it itself (`isStep`).
  const hasJobSucceeded = tasks.some(({ service, isStep, succeeded }) => service === undefined && !isStep && succeeded);
  const hasWork =
    states.some(({ provesHosts }) => provesHosts) || (hasJobSucceeded && wanted.every(({ isDaemon }) => isDaemon));
  return hasWork && !states.some(({ isFailing }) => isFailing);
}
