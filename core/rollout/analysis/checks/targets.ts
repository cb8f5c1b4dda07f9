// The target group check: a host must turn healthy in its load balancer. Auto Scaling registers an instance only after
// the launch hook, so this check itself registers a host that waits on that hook.

import type { Target } from '../../../aws/targets.ts';
import { formatDuration } from '../../../config/duration.ts';
import { actOn } from '../../effects.ts';
import { isOnHook, type Symptom } from '../../state/host.ts';
import { type Check, PASSED } from './types.ts';

export const turnsHealthy: Check = ({ host, since, observed: { targets }, groupFacts }) => {
  const what = 'its load balancer health check';
  if (!targets.known) return { is: 'unknown', what, why: targets.why };
  // `Target.NotInUse` means that no load balancer sends traffic to the target, so it gets no health check to wait for.
  const [arn, target] =
    targets.value.find(([, each]) => each?.state !== 'healthy' && each?.reason !== 'Target.NotInUse') ?? [];
  if (!arn) return PASSED;
  const unregistered = isOnHook(host) ? targets.value.filter(([, each]) => !each) : [];
  const effects = unregistered.map(([targetGroup]) => actOn(host, { type: 'register-targets', targetGroup }));
  const symptom = `was still ${describeTarget(arn, target)} after ${formatDuration(groupFacts.config.readyTimeout)}`;
  // If the host is not even registered, our own call has failed, and the host is not to blame.
  const late: Symptom = { code: 'target-unhealthy', symptom, fault: target ? undefined : 'ours' };
  // The host has `readyTimeout` from the start of this check (`times.targeted`), and then fails with `late`.
  return { is: 'waiting', what, late, since: host.times.targeted ?? since, effects, targeted: true };
};

export function describeTarget(arn: string, target: Target | undefined): string {
  const detail = [target?.reason, target?.description].filter(Boolean).join(': ');
  return `${target?.state ?? 'not registered'} in target group ${arn.split('/')[1]}${detail && ` (${detail})`}`;
}
