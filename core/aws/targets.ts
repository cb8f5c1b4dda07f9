// Reads the health of targets in load balancer target groups, and registers and deregisters instances.
import {
  DeregisterTargetsCommand,
  DescribeTargetHealthCommand,
  ElasticLoadBalancingV2Client,
  RegisterTargetsCommand,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Aws } from './connection.ts';
import { skippingInvalidInstances } from './errors.ts';

export interface Target {
  state: string;
  /** Such as `Target.ResponseCodeMismatch`. */
  reason?: string;
  description?: string;
}

export interface TargetEntry extends Target {
  /** An instance ID or an IP address. */
  id: string;
  port: number;
}

export async function readTargetList(aws: Aws, TargetGroupArn: string): Promise<TargetEntry[]> {
  const reply = await aws
    .client(ElasticLoadBalancingV2Client)
    .send(new DescribeTargetHealthCommand({ TargetGroupArn }));
  return (reply.TargetHealthDescriptions ?? []).map(({ Target, TargetHealth }) => ({
    id: Target?.Id ?? '',
    port: Target?.Port ?? 0,
    state: TargetHealth?.State ?? '',
    reason: TargetHealth?.Reason,
    description: TargetHealth?.Description,
  }));
}

/** Target health by instance ID. An instance that is registered on several ports is healthy only if all of them are. */
export async function readTargets(aws: Aws, TargetGroupArn: string): Promise<Map<string, Target>> {
  const targets = new Map<string, Target>();
  for (const entry of await readTargetList(aws, TargetGroupArn)) {
    if ((targets.get(entry.id)?.state ?? 'healthy') === 'healthy') targets.set(entry.id, entry);
  }
  return targets;
}

/** ELB rejects an instance that is not running. It is skipped, and the next poll sees that it is not registered. */
export async function registerTargets(aws: Aws, TargetGroupArn: string, instanceIds: readonly string[]): Promise<void> {
  const client = aws.client(ElasticLoadBalancingV2Client);
  await skippingInvalidInstances('InvalidTargetException', instanceIds, (ids) =>
    client.send(new RegisterTargetsCommand({ TargetGroupArn, Targets: ids.map((Id) => ({ Id })) })),
  );
}

export async function deregisterTargets(
  aws: Aws,
  TargetGroupArn: string,
  instanceIds: readonly string[],
): Promise<void> {
  const client = aws.client(ElasticLoadBalancingV2Client);
  await skippingInvalidInstances('InvalidTargetException', instanceIds, (ids) =>
    client.send(new DeregisterTargetsCommand({ TargetGroupArn, Targets: ids.map((Id) => ({ Id })) })),
  );
}
