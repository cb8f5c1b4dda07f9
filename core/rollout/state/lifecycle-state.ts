// Updates a host's stored state when a poll finds that Auto Scaling reports a new lifecycle state for it. A host's
// "place" is that lifecycle state simplified: `in` is InService, `pooled` is in the warm pool, and `aside` is in
// standby, detached or retained.
//
// A `proving` host is going through its checks, and `times.proven` is when it passed them. `times.served` is when it
// entered service, and `unwellSince` when it became degraded. An `admitted` host has been let through the launch hook,
// and a `released` one has been let go to terminate.
import { type Host, type HostState, isDraining, isWarm, placeOf } from './host.ts';

export function withLifecycleState(before: Host, lifecycle: string, now: number): Host {
  const host = { ...before, lifecycle };
  const place = placeOf(host);
  // Leaving the warm pool is a second launch, so the host goes through its checks again.
  const hasLeftWarmPool = isWarm(before) && !isWarm(host);
  const proving: HostState = { is: 'proving', since: now, passed: [] };
  const { times } = host;
  switch (place) {
    case 'launching':
      if (placeOf(before) === 'launching' && !hasLeftWarmPool) return host;
      // A host that comes back from standby has served before, and only has to be let through the launch hook.
      if (before.state.is === 'aside' && times.served !== undefined)
        return { ...host, state: { is: 'admitted', since: now } };
      return { ...host, state: host.failure ? { is: 'failed' } : proving, times: { launched: now } };
    case 'in': {
      const entered = hasLeftWarmPool ? { ...host, state: proving, times: { launched: now } } : host;
      const admitted = entered.times.admitted ?? (placeOf(before) === 'launching' ? now : undefined);
      return { ...entered, state: stateInService(entered, now), times: { ...entered.times, admitted, served: now } };
    }
    case 'leaving':
      return placeOf(before) === 'leaving' ? host : { ...host, state: stateLeaving(host, now), unwellSince: undefined };
    case 'pooled':
      return { ...host, state: { is: 'pooled' }, times: { ...times, served: undefined } };
    case 'aside':
      return { ...host, state: { is: 'aside' }, unwellSince: undefined };
    case 'gone':
      return { ...host, state: { is: 'gone' }, unwellSince: undefined, times: { ...times, gone: now } };
  }
}

/**
 * A host that entered service unchecked is checked there. That can happen because our launch hook is removed for the
 * bake (the watch after the last replacement), or because someone has deleted the hook.
 */
function stateInService(host: Host, now: number): HostState {
  if (host.failure) return { is: 'failed' };
  if (isDraining(host, 'trial')) return host.state;
  if (host.side === 'old' || host.times.proven !== undefined) return { is: 'serving' };
  return host.state.is === 'proving' ? host.state : { is: 'proving', since: now, passed: [] };
}

/**
 * An abandoned launch passes through the termination hook too. It has been drained already, so it is let go at once.
 * Any other host is drained as a `victim`, which means that Auto Scaling is terminating it. `hadHeadStart` marks a
 * drain that began earlier, whose length therefore does not predict that of other drains.
 */
function stateLeaving({ state }: Host, now: number): HostState {
  return state.is === 'released'
    ? { is: 'released', hook: 'terminate', since: now }
    : { is: 'draining', why: 'victim', since: now, ...(state.is === 'draining' && { hadHeadStart: true }) };
}
