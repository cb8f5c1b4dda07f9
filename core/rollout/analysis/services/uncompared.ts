// Finds a crash loop on the new hosts that the old hosts say nothing about. The service was deployed during the
// refresh, or no old host was left when the refresh began. Either the change or the service itself may be at fault, so
// the loop stops the refresh, and only a control that passes can blame the change.
import type { Crash } from '../../../orchestrators/types.ts';
import type { Context } from '../../context.ts';
import { secondsBetween } from '../../effects.ts';
import { comparableCrashes, PERSISTENT_SECONDS } from '../checks/service-health.ts';
import { LEAST_CRASHES } from './compare.ts';
import { unprovenServices } from './proof.ts';
import type { ServiceStatistics } from './statistics.ts';

/** The latest crash of such a loop, once the loop has lasted too long to stop by itself. */
export function lastCrashOfUncomparedLoop(context: Context): Crash | undefined {
  // A crash on a new host makes its service unproven, until a task has lasted longer than the crashed one. That is up
  // to date only if this poll has measured how long the tasks have been healthy (`timedAt`).
  if (context.rollout.evidence.timedAt !== context.now) return undefined;
  const loops = unprovenServices(context).map((service) => uncomparedCrashes(context, service));
  return loops.find(isPersistent)?.at(-1);
}

/** A revision that crashes on an old host too is a bad deploy, which someone may still undo. */
function hasCrashedOnOldHosts({ record }: ServiceStatistics, revision: string | undefined): boolean {
  return record.old.crashes.some(([crashed]) => crashed === revision);
}

function uncomparedCrashes(context: Context, service: ServiceStatistics): Crash[] {
  // `baseline.seconds` is the service's running time on the old hosts.
  const compared = service.baseline.seconds > 0 ? comparableCrashes(context, service) : [];
  return service.crashes.filter((crash) => !compared.includes(crash) && !hasCrashedOnOldHosts(service, crash.revision));
}

function isPersistent(crashes: Crash[]): boolean {
  const times = crashes.map(({ at }) => at);
  return times.length >= LEAST_CRASHES && secondsBetween(Math.min(...times), Math.max(...times)) >= PERSISTENT_SECONDS;
}

/**
 * Whether the service's present revision keeps crashing on new hosts, while tasks of an earlier one keep it up. That is
 * no reason to roll back, since a bad deploy looks the same. But the new hosts may be unable to start any task by now.
 */
export function hasStuckDeploy({ rollout }: Context, statistics: ServiceStatistics): boolean {
  const { record, service } = statistics;
  const present = service?.revision;
  if (present === record.timedTask?.revision || hasCrashedOnOldHosts(statistics, present)) return false;
  const crashes = rollout.evidence.crashes.filter(
    ({ service: name, revision }) => name === record.name && revision === present,
  );
  return crashes.length >= LEAST_CRASHES;
}
