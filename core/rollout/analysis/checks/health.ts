// The health check: whether a host that has passed its launch checks is still healthy in Auto Scaling, ECS and its
// target groups. It is repeated until the refresh ends, and a problem that lasts fails the host.

import type { TerminationCause } from '../../../aws/evidence.ts';
import { ifKnown, known, type Read } from '../../../model/read.ts';
import type { Host, Symptom } from '../../state/host.ts';
import type { HostObservation } from '../host-facts.ts';
import { describeTarget } from './targets.ts';

/**
 * The health problem of a host that has passed its checks, if it has one. `node` is its ECS container instance. The
 * caller adds a duration to the symptom.
 */
export function healthProblemOf(host: Host, { instance, node, targets }: HostObservation): Read<Symptom | undefined> {
  if (instance?.healthy === false) return known({ code: 'boot-failed', symptom: 'was unhealthy in Auto Scaling' });
  const { disconnected, problem, standing } = ifKnown(node) ?? {};
  if (disconnected || problem)
    return known({ code: 'agent-disconnected', symptom: 'registered, but its agent was disconnected' });
  // `closed` is DRAINING in ECS. We never drain a host that waits to be admitted, so someone else did.
  if (standing === 'closed' && host.state.is === 'held')
    return known({ code: 'launch-failed', symptom: 'was kept draining by someone else', fault: 'outside' });
  const [arn, target] = ifKnown(targets)?.find(([, each]) => each?.state === 'unhealthy') ?? [];
  if (arn) return known({ code: 'target-unhealthy', symptom: `turned ${describeTarget(arn, target)}` });
  if (!node.known) return node;
  return targets.known ? known(undefined) : targets;
}

const SYMPTOMS: Partial<Record<TerminationCause | 'unhealthy', Symptom>> = {
  'load-balancer': { code: 'target-unhealthy', symptom: "was replaced for failing its load balancer's health check" },
  'status-check': { code: 'boot-failed', symptom: "was replaced for failing EC2's instance status checks" },
};

/** The health check for which Auto Scaling replaced the host, if that was its termination cause (`takenBy`). */
export const failedHealthCheck = ({ takenBy }: Host): Symptom | undefined => takenBy && SYMPTOMS[takenBy];
