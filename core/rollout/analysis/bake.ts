// The bake is the time for which new hosts are watched, because some faults take a while to show. This works out how
// long it still lasts, and what it has proven. A `bakeTime` from the fleet file counts from the end of the
// replacements. The default one counts from when the new hosts first did work, so it may be over by then.
//
// The rollout's `evidence` has a stored `record` for each ECS service. `mustPass` marks a service that the change has
// to prove, and `hasPassed` one whose task has stayed healthy on a new host for long enough.

import { DEFAULT_BAKE_SECONDS } from '../../model/fleet.ts';
import type { RolloutConfig } from '../config.ts';
import { ageOf, type Context, newImageOf } from '../context.ts';
import { type Host, isInService } from '../state/host.ts';
import { type Evidence, newHostsOf, type Rollout } from '../state/rollout.ts';
import { secondsHealthy } from './passing.ts';
import { mustBeProven, withinUsualLife } from './services/proof.ts';
import { isWorkingNewHost, longestHealthy, type ServiceStatistics, statisticsOf } from './services/statistics.ts';
import { hasStuckDeploy } from './services/uncompared.ts';

export const bakeSecondsOf = ({ bakeTime }: RolloutConfig): number => bakeTime ?? DEFAULT_BAKE_SECONDS;

/** Zero or less once the bake has lasted long enough. */
export function bakeSecondsLeft(context: Context): number {
  const { rollout, config, now } = context;
  // `bakingAt` is when the replacements ended. A run of crashes that stops by itself restarts the bake.
  const { bakingAt = now, bakeRestartedAt = 0 } = rollout.clock;
  const begunAt = config.bakeTime === undefined ? defaultStartOf(context) : bakingAt;
  if (begunAt === undefined) return 0;
  return bakeSecondsOf(config) - ageOf(context, Math.max(begunAt, bakeRestartedAt));
}

/** How long one new host, and one task of each service, must last for the bake to have shown anything. */
const secondsToLast = (config: RolloutConfig): number => Math.min(bakeSecondsOf(config), DEFAULT_BAKE_SECONDS);

/**
 * Time alone shows nothing. A deploy, a scale-in or a Spot reclaim replaces what the bake was watching, and a fault
 * that comes at a certain age then stays hidden. So the bake goes on until a host and a task of each service have
 * lasted. Some services are deployed too often for any task to grow old, so it waits only for those that have started
 * within that same time after the bake should have ended.
 */
export function isBakeExtended(context: Context): boolean {
  const { rollout, config, now } = context;
  const overdueSeconds = Math.min(-bakeSecondsLeft(context), ageOf(context, rollout.clock.bakingAt ?? now));
  const startedInTime = (ageSeconds = 0): boolean => overdueSeconds - ageSeconds < secondsToLast(config);
  const awaitsTask = (service: ServiceStatistics): boolean =>
    mustBeProven(context, service) &&
    service.record.hasPassed &&
    !hasTaskLasted(context, service) &&
    startedInTime(longestHealthy(context, service.launched, isWorkingNewHost)?.seconds);
  const mayYetLast = (host: Host): boolean =>
    isWorkingNewHost(host) && isInService(host) && startedInTime(secondsHealthy(context, host));
  return (context.hosts.some(mayYetLast) && !hasHostLasted(context)) || statisticsOf(context).some(awaitsTask);
}

function hasTaskLasted({ config }: Context, service: ServiceStatistics): boolean {
  return (service.record.longestTaskSeconds ?? 0) >= withinUsualLife(service, secondsToLast(config));
}

function hasHostLasted(context: Context): boolean {
  const { rollout, config } = context;
  const seconds = secondsToLast(config);
  const hasLasted = (host: Host): boolean => {
    const hasRunSinceTheStart = host.times.launched === undefined && isInService(host);
    return hasRunSinceTheStart || (host.side === 'new' && secondsHealthy(context, host) >= seconds);
  };
  // A task can start on a host before that has passed its checks, which is when the host's healthy time begins.
  return (
    Object.values(rollout.hosts).some((host) => !host.failure && hasLasted(host)) ||
    rollout.evidence.services.some(({ longestTaskSeconds = 0 }) => longestTaskSeconds >= seconds)
  );
}

/**
 * The evidence as the bake leaves it. The change is unproven if no host has lasted, or a service has not, as when it
 * was scaled to zero early on. It is also unproven if a service, or its present revision, has only ever run on new
 * hosts and has not passed there, since nothing says that the old version would do no better.
 */
export function evidenceAfterBake(context: Context): Evidence {
  const { rollout, config } = context;
  const seconds = secondsToLast(config);
  if (seconds === 0) return rollout.evidence;
  const services = statisticsOf(context).map((each) => {
    const { record, service } = each;
    // `healthySeconds` carries over from one deploy to the next, so a service that is deployed often can last too.
    const hasLasted = hasTaskLasted(context, each) || record.healthySeconds >= seconds;
    if (!hasLasted && (service?.desired === 0 || mustBeProven(context, each))) return { ...record, hasPassed: false };
    if (mustBeProven(context, each) && hasStuckDeploy(context, each)) return { ...record, hasPassed: false };
    // `mostOnNew` is the most tasks that it has had on new hosts, and `old.seconds` its running time on old ones.
    const ranOnlyOnNewHosts = record.mostOnNew > 0 && record.old.seconds === 0 && record.old.crashes.length === 0;
    return ranOnlyOnNewHosts && service?.desired && !record.hasPassed ? { ...record, mustPass: true } : record;
  });
  return { ...rollout.evidence, services, hostProven: rollout.evidence.hostProven && hasHostLasted(context) };
}

/** When the default bake began. If groups get different AMIs, it counts from the last AMI to enter service. */
function defaultStartOf(context: Context): number | undefined {
  const firstServed = new Map<string | undefined, number>();
  for (const host of newHostsOf(context.rollout)) {
    const { served } = host.times;
    if (host.failure || served === undefined) continue;
    firstServed.set(newImageOf(context, host), Math.min(served, firstServed.get(newImageOf(context, host)) ?? served));
  }
  const beganAt = workBeganAt(context.rollout);
  return firstServed.size > 1 ? Math.max(beganAt ?? 0, ...firstServed.values()) : beganAt;
}

/**
 * When the last of the services that must pass first ran on a new host. If none must pass, it is when any service first
 * did, or else when the first new host that has not failed entered service. Undefined if there has been no new host.
 */
function workBeganAt({ evidence, hosts }: Rollout): number | undefined {
  const ofRequiredServices = evidence.services.flatMap(({ mustPass, firstRanAt }) => (mustPass && firstRanAt) || []);
  if (ofRequiredServices.length > 0) return Math.max(...ofRequiredServices);
  const ofAnyService = evidence.services.flatMap(({ firstRanAt }) => firstRanAt ?? []);
  const served = newHostsOf({ hosts }).flatMap(({ failure, times }) => (!failure && times.served) || []);
  const times = ofAnyService.length > 0 ? ofAnyService : served;
  return times.length > 0 ? Math.min(...times) : undefined;
}
