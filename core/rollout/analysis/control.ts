// Judges the control: after a failed refresh, does the old version fail the check that the change failed? If it does,
// the change is not the cause, and is not quarantined. A `restored` host is one of the old version that was launched
// after the failure.
import { ifKnown } from '../../model/read.ts';
import type { Control } from '../../model/record.ts';
import type { Context, GroupContext } from '../context.ts';
import { secondsBetween } from '../effects.ts';
import { type Host, isInService } from '../state/host.ts';
import type { FailedCheck } from '../state/rollout.ts';
import { failedHealthCheck, healthProblemOf } from './checks/health.ts';
import { stuckTasks } from './checks/service-health.ts';
import { failedAmong } from './failures.ts';
import { hostObserver } from './host-facts.ts';
import { secondsToOutlive } from './outlive.ts';
import { hasPassed } from './passing.ts';
import { type ServiceStatistics, statisticsOf } from './services/statistics.ts';

/** This many crashes on hosts of the old version fail the control. One alone can be chance. */
const CRASHES_THAT_FAIL = 2;
/** An old host that Auto Scaling replaced this long before the refresh stopped may have had the same cause. */
const RECENT_SECONDS = 600;
/**
 * Health problems of old hosts count only for this long after the refresh has stopped. That is time to read each once.
 */
const AT_THE_STOP_SECONDS = 20;

/**
 * A `fault` means that the host failed for a reason outside itself, such as a Spot reclaim, so it shows nothing. Nor
 * does one that was let through a check that could not be made (`skippedCheck`).
 */
const isFresh = ({ side, failure, skippedCheck, fromWarmPool }: Host): boolean =>
  side === 'restored' && !failure?.fault && !skippedCheck && !fromWarmPool;

/** The group's hosts of the old version that were launched after the failure, and not from a warm pool. */
export function freshHosts({ rollout }: Context, { group }: FailedCheck): Host[] {
  return Object.values(rollout.hosts).filter((host) => isFresh(host) && host.group === group);
}

/** What the fresh hosts show. Undefined while none has passed or failed. */
export function resultOfFreshHosts(context: Context, failed: FailedCheck): Control | undefined {
  const own = resultAmong(context, freshHosts(context, failed), failed);
  // Another group's hosts cannot vouch for this one's old version, but they can show an outage that hits every launch.
  const anywhere = resultAmong(context, Object.values(context.rollout.hosts).filter(isFresh), failed);
  return own ?? (anywhere?.result === 'failed' ? anywhere : undefined);
}

function resultAmong(context: Context, fresh: Host[], failed: FailedCheck): Control | undefined {
  const failing = failedAmong(fresh).filter(({ failure }) => failure.check === failed.check);
  const passing = fresh.filter((host) => hasPassed(context, host, failed));
  // Going back may launch many hosts, and one bad boot among them does not excuse a change of which no host worked. So
  // the old version fails only if its share of failed hosts is at least half that of the new one.
  const failsAsOften = failing.length / (failing.length + passing.length) >= failed.failedShare / 2;
  const [host] = failsAsOften ? failing : passing;
  return host && { result: failsAsOften ? 'failed' : 'passed', instanceId: host.id };
}

/**
 * A running host of the old version that fails in the same way. Such a host cannot pass the control, since it booted
 * long ago, but it can fail it, and it does so before a short outage has ended.
 */
export function oldHostThatFails(context: Context, group: GroupContext, failed: FailedCheck): string | undefined {
  if (failed.check === 'tasks') return hostWithFailingTasks(context, failed);
  // A healthy agent drops its connection now and then, so old hosts count only for what they show as the refresh stops.
  if (secondsBetween(failed.at, context.now) > AT_THE_STOP_SECONDS) return undefined;
  // An old host can show only these: lasting health, registration with ECS (`join`), and health in a target group.
  if (failed.check !== 'health' && failed.check !== 'join' && failed.check !== 'targets') return undefined;
  const code = failed.code === 'never-registered' ? 'agent-disconnected' : failed.code;
  const observationOf = hostObserver(context, group);
  const old = group.hosts.filter((host) => host.side === 'old' && isInService(host));
  const failing = old.filter((host) => ifKnown(healthProblemOf(host, observationOf(host)))?.code === code);
  if (failing.length > old.length / 2) return failing[0]?.id;
  // `takenBy` is the host's termination cause.
  const wasReplacedAlike = (host: Host): boolean =>
    host.side === 'old' &&
    host.group === group.name &&
    (failedHealthCheck(host)?.code === code || (host.takenBy === 'unhealthy' && code !== 'agent-disconnected')) &&
    secondsBetween(host.times.gone ?? context.now, failed.at) < RECENT_SECONDS;
  return failed.check === 'health' ? Object.values(context.rollout.hosts).find(wasReplacedAlike)?.id : undefined;
}

export function failedServices(context: Context, { services = [] }: FailedCheck): ServiceStatistics[] {
  return statisticsOf(context).filter(({ record }) => services.includes(record.name));
}

/** A host of the old version on which the failed services also crash early, or never start. */
function hostWithFailingTasks(context: Context, failed: FailedCheck): string | undefined {
  const { hosts, evidence } = context.rollout;
  const runsOldVersion = (id: string): boolean => hosts[id] !== undefined && hosts[id].side !== 'new';
  const youngSeconds = 2 * secondsToOutlive(context.config, failed.afterSeconds ?? 0);
  // A host fails for the first service that shows a loop. Others may have begun to crash on the new hosts with it.
  const beganOnNewHost = (name: string): boolean =>
    hosts[evidence.crashes.find(({ service }) => service === name)?.host ?? '']?.side === 'new';
  const crashes = evidence.crashes.filter(
    ({ service, host, at, ranFor }) =>
      (failed.services?.includes(service) || beganOnNewHost(service)) &&
      runsOldVersion(host) &&
      at >= failed.at &&
      ranFor < youngSeconds,
  );
  if (crashes.length >= CRASHES_THAT_FAIL) return crashes.at(-1)?.host;
  const stuck = failedServices(context, failed).flatMap((each) =>
    stuckTasks(context, each, [...each.old, ...each.launched]),
  );
  return stuck.find(({ host }) => runsOldVersion(host.id))?.host.id;
}
