// Decides when failed hosts are reason enough to stop a refresh. A single failed host is replaced, and the refresh goes
// on. A failure's `fault` is set if the host is not to blame: `ours` for a failed call of fleet-refresh, and `outside`
// for a Spot reclaim or a person. A `proving` host is still going through its checks.
import { type Context, tasksOf } from '../context.ts';
import type { Failure, Host } from '../state/host.ts';
import { newHostsOf } from '../state/rollout.ts';
import { hasPassed } from './passing.ts';

/** A rollback tolerates at least this many failed hosts. A `maxFailures` of 0 must not let one bad boot fail it. */
const LEAST_FAILURES_GOING_BACK = 2;

export type FailedHost = Host & { failure: Failure };

/** A failure counts once its diagnosis has shown that EC2 or a person did not simply take the host away. */
export function failedAmong(hosts: Host[]): FailedHost[] {
  return hosts
    .filter((host): host is FailedHost => host.failure?.diagnosis !== undefined && host.failure.fault !== 'outside')
    .sort((a, b) => a.failure.at - b.failure.at);
}

/** The new host whose failure ends the refresh, if there is one. */
export function decisiveFailure(context: Context): FailedHost | undefined {
  const hosts = newHostsOf(context.rollout);
  const failed = failedAmong(hosts);
  // If a call of our own kept a check from being made, another launch would do no better.
  const unchecked = failed.find(({ failure }) => failure.fault === 'ours');
  if (unchecked) return unchecked;
  if (failed.length > context.config.maxFailures)
    return failed.findLast((host) => alikeIn(failed, host).length > 1) ?? failed.at(-1);
  // Within `maxFailures`, stop only if two hosts failed the same check and no other new host has passed it or still may.
  return failed.findLast((host) => {
    const alike = alikeIn(failed, host);
    const peers = hosts.filter(({ group, failure }) => group === host.group && !failure?.fault);
    return alike.length > 1 && host === alike.at(-1) && !peers.some((peer) => mayPass(context, peer, host));
  });
}

/** The hosts that failed the same check as this one, in the same group. */
export function alikeIn(failed: FailedHost[], { group, failure }: FailedHost): FailedHost[] {
  return failed.filter((other) => other.group === group && other.failure.check === failure.check);
}

/** The peer has passed the failed host's check, or it is too early to say that it will not. */
function mayPass(context: Context, peer: Host, { failure, times }: FailedHost): boolean {
  if (hasPassed(context, peer, failure)) return true;
  if (peer.failure || peer.state.is === 'gone') return false;
  // The `tasks` check is whether ECS services run well on the host, which is open while its tasks have not been read.
  if (failure.check === 'tasks') return !tasksOf(context, peer).known;
  // Failing is often quicker than passing, so wait for the hosts that were launched no later than the failed one.
  return peer.state.is === 'proving' && (peer.times.launched ?? 0) <= (times.launched ?? 0);
}

/**
 * In a rollback, the freshly launched (`restored`) host whose failure shows that the old version does not work either,
 * if there is one. There is no better version to fall back on, so only failures since the last launch that passed are
 * counted.
 */
export function failureOfWayBack(context: Context, group: string): FailedHost | undefined {
  const hosts = Object.values(context.rollout.hosts).filter((host) => host.side === 'restored' && host.group === group);
  const launchedAt = ({ times }: Host): number => times.launched ?? 0;
  const lastGood = Math.max(0, ...hosts.filter(({ times, failure }) => times.proven && !failure).map(launchedAt));
  const failed = failedAmong(hosts).filter((host) => launchedAt(host) > lastGood);
  const last = failed.at(-1);
  if (!last || failed.length <= Math.max(context.config.maxFailures, LEAST_FAILURES_GOING_BACK)) return undefined;
  const isUndecided = (host: Host): boolean => host.state.is === 'proving' && launchedAt(host) <= launchedAt(last);
  return hosts.some(isUndecided) ? undefined : last;
}
