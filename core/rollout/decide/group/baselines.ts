// Decides in which of a group's target groups a new host must turn healthy before it is admitted. Only those count in
// which the current hosts are healthy.
import { ifKnown, NOT_READ } from '../../../model/read.ts';
import { targetGroupsOf } from '../../analysis/host-facts.ts';
import { forEachGroup } from '../../context.ts';
import { setGroup, warn } from '../../effects.ts';
import { isInService } from '../../state/host.ts';

/**
 * Exempts the target groups in which no current host is healthy. Such a target group may have no load balancer, or may
 * be filled by tasks on ports of their own.
 */
export const settleTargetGroups = forEachGroup((context, group) => {
  const { progress, hosts } = group;
  // This matters only while a launched host is going through its checks.
  if (!hosts.some(({ state }) => state.is === 'proving')) return [];
  const unchecked = targetGroupsOf(context.rollout, progress, group.group.targetGroupArns).filter((arn) => {
    const targets = ifKnown(context.snapshot.targets.get(arn) ?? NOT_READ);
    if (!targets || hosts.some(({ id }) => targets.get(id)?.state === 'healthy')) return false;
    const current = hosts.filter((host) => isInService(host) && host.side !== 'new').map(({ id }) => targets.get(id));
    if (current.length > 0) return current.every((target) => target !== undefined && target.state !== 'initial');
    return hosts.some(({ id }) => /^Target\.(NotInUse|HealthCheckDisabled)$/.test(targets.get(id)?.reason ?? ''));
  });
  if (unchecked.length === 0) return [];
  const message = (arn: string): string =>
    `No current instance is healthy in target group ${arn.split('/')[1]}, so new ones were not required to be healthy there.`;
  const uncheckedTargets = [...progress.uncheckedTargets, ...unchecked];
  return [setGroup(group, { uncheckedTargets }), ...unchecked.map((arn) => warn('target-unchecked', message(arn)))];
});
