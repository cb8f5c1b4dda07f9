// Reads an Auto Scaling group's scaling policies.
import { AutoScalingClient, paginateDescribePolicies } from '@aws-sdk/client-auto-scaling';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';

/** The names of the group's simple scaling policies that are enabled. */
export async function readSimplePolicies(aws: Aws, AutoScalingGroupName: string): Promise<string[]> {
  const client = aws.client(AutoScalingClient);
  const pages = paginateDescribePolicies({ client }, { AutoScalingGroupName, PolicyTypes: ['SimpleScaling'] });
  const policies = await collect(pages, (page) => page.ScalingPolicies);
  return policies.flatMap(({ PolicyName = '', Enabled }) => (Enabled === false ? [] : PolicyName));
}
