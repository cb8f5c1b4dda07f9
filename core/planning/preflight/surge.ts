// Refuses a refresh that would surge, that is launch a new instance before an old one goes, in a group that must never
// have that extra instance.
import type { LaunchData } from '../../aws/launch-templates.ts';
import type { Fleet } from '../../model/fleet.ts';
import { type Group, healthyBounds, surgeSize } from '../../model/group.ts';
import { type Finding, problem } from './findings.ts';

interface SurgeLimit {
  /** Completes the sentence "Group NAME …". */
  reason: string;
  /** The `rollout.minHealthyPercentage` at which a refresh terminates first, as the group needs. */
  minHealthyPercentage: number;
  /** True for a maintenance policy, which the fleet file may overrule. False for a fixed network interface. */
  canOverrule: boolean;
}

/** Why the group cannot run an instance beyond its desired capacity, if it cannot. */
export function surgeLimitOf(group: Group, launches: LaunchData[]): SurgeLimit | undefined {
  const interfaces = launches.flatMap(({ NetworkInterfaces = [] }) => NetworkInterfaces);
  const fixedInterface = interfaces.find(({ NetworkInterfaceId }) => NetworkInterfaceId)?.NetworkInterfaceId;
  if (fixedInterface) {
    const reason = `launches with network interface ${fixedInterface}, which only one instance can have at a time`;
    return { reason, minHealthyPercentage: 0, canOverrule: false };
  }

  if (!group.maintenancePolicy) return undefined;
  const { minHealthyPercentage: min, maxHealthyPercentage: max } = group.maintenancePolicy;
  const desired = Math.max(1, group.desired);
  // https://docs.aws.amazon.com/autoscaling/ec2/userguide/set-instance-maintenance-policy.html
  const isTerminateAndLaunch = min < 100 && max === 100;
  if (!isTerminateAndLaunch && surgeSize(desired, min, max) > 0) return undefined;
  // AWS rounds the minimum up, and launches first if that leaves no instance to spare.
  const withOneToSpare = Math.floor((100 * (desired - 1)) / desired);
  return {
    reason: `has an instance maintenance policy of ${min}% to ${max}% healthy, which allows no instance beyond its desired capacity`,
    minHealthyPercentage: Math.min(min, withOneToSpare),
    canOverrule: true,
  };
}

export function checkSurge({ name, rollout }: Fleet, group: Group, launches: LaunchData[]): Finding[] {
  const limit = surgeLimitOf(group, launches);
  // `setsMinimum` is true if the fleet file gives `minHealthyPercentage` itself, and does not leave it to the default.
  if (!limit || (limit.canOverrule && rollout.setsMinimum)) return [];
  const bounds = healthyBounds(group.desired, rollout);
  if (surgeSize(group.desired, bounds.minHealthyPercentage, bounds.maxHealthyPercentage) === 0) return [];
  const overrule = limit.canOverrule ? ' Set it to 100 to launch first in spite of the policy.' : '';
  const message =
    `Group ${group.name} ${limit.reason}, but a refresh would launch a new instance before it terminates an old one. ` +
    `To terminate first, set rollout.minHealthyPercentage of fleet ${name} to ${limit.minHealthyPercentage}` +
    `${rollout.setsMinimum && rollout.maxHealthyPercentage > 100 ? ' and leave out maxHealthyPercentage' : ''}. ` +
    `An old instance then goes before its replacement is proven.${overrule}`;
  return [problem('group-not-ready', message)];
}
