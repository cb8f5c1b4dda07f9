// Warns where the lifecycle hooks of a refresh get in the way of the group's own scaling.
import type { Aws } from '../../aws/connection.ts';
import { isDenied, unless } from '../../aws/errors.ts';
import { readSimplePolicies } from '../../aws/scaling-policies.ts';
import { abridgedList } from '../../config/wording.ts';
import type { Group } from '../../model/group.ts';
import { type Finding, warning } from './findings.ts';

/** https://docs.aws.amazon.com/autoscaling/ec2/userguide/ec2-auto-scaling-scaling-cooldowns.html */
export async function checkSimpleScaling(aws: Aws, group: Group): Promise<Finding[]> {
  // This read only feeds a warning, so a permissions boundary that denies it does not refuse the refresh.
  const names = (await unless(isDenied, readSimplePolicies(aws, group.name))) ?? [];
  if (names.length === 0) return [];
  const message = `Auto Scaling pauses simple scaling policy ${abridgedList(names)} while a hook holds an instance, so group ${group.name} may not follow its load during the refresh.`;
  return [warning('simple-scaling', `${message} Use step scaling or target tracking, or refresh in a quiet hour.`)];
}

export function checkRebalancing({ name, rebalancesCapacity }: Group): Finding[] {
  if (!rebalancesCapacity) return [];
  const message = `Group ${name} has Capacity Rebalancing. The gate also holds the replacement of a Spot instance at risk, which EC2 may reclaim before that is proven.`;
  return [warning('capacity-rebalancing', `${message} Leave spare capacity for the refresh.`)];
}
