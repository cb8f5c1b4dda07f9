// Fails new hosts that Auto Scaling replaced for failing a health check. It does so within seconds, often between two
// polls, so only the group's scaling activities show the failure.

import { failedHealthCheck } from '../../analysis/checks/health.ts';
import { secondsHealthy } from '../../analysis/passing.ts';
import type { Rule } from '../../context.ts';
import { secondsBetween, setHost, wakeIn } from '../../effects.ts';
import { type Failure, type Host, hasLeft } from '../../state/host.ts';
import { type Rollout, verdictOf } from '../../state/rollout.ts';

/** For this many seconds after a host has gone, the group's activities are read to learn why it went. */
const CAUSE_LOOKUP_SECONDS = 600;

/**
 * The hosts that recently left service without a known failure. Empty if no new host is among them, or if the rollout
 * has a "verdict", the decision to stop going forward.
 */
export function lostOf(rollout: Rollout, now: number): Host[] {
  const lost = Object.values(rollout.hosts).filter((host) => {
    const { failure, times } = host;
    // `times.served` is when the host entered service.
    const hasLeftService = times.served !== undefined && hasLeft(host);
    return hasLeftService && !failure && secondsBetween(times.gone ?? now, now) < CAUSE_LOOKUP_SECONDS;
  });
  return !verdictOf(rollout) && lost.some(({ side }) => side === 'new') ? lost : [];
}

export const failReplacedHosts: Rule = (context) =>
  lostOf(context.rollout, context.now).flatMap((host) => {
    const symptom = host.side === 'new' ? failedHealthCheck(host) : undefined;
    if (!symptom) return [];
    const failure: Failure = {
      ...symptom,
      check: 'health',
      at: context.now,
      afterSeconds: secondsHealthy(context, host),
    };
    return [setHost({ ...host, failure }), wakeIn(1)];
  });
