// Reads an ECS cluster and its capacity providers.
import {
  type CapacityProvider as AwsCapacityProvider,
  type Cluster as AwsCluster,
  DescribeCapacityProvidersCommand,
  DescribeClustersCommand,
  ECSClient,
} from '@aws-sdk/client-ecs';
import type { Aws } from './connection.ts';
import { describeListed } from './ecs-replies.ts';

export interface CapacityProvider {
  name: string;
  /** The group's ARN or its name, whichever the provider was given. */
  group: string;
  managesScaling: boolean;
  /** True with managed termination protection: ECS then sets scale-in protection on the hosts that run tasks. */
  protectsHosts: boolean;
}

export interface Cluster {
  capacityProviders: CapacityProvider[];
}

/** ECS still describes a deleted cluster for a while, as INACTIVE, so the status has to be checked. */
async function describeActive(aws: Aws, name: string): Promise<AwsCluster | undefined> {
  const described = await describeListed(
    [name],
    1,
    async (clusters) => (await aws.client(ECSClient).send(new DescribeClustersCommand({ clusters }))).clusters,
  );
  return described.find(({ status }) => status === 'ACTIVE');
}

export async function isActive(aws: Aws, name: string): Promise<boolean> {
  return (await describeActive(aws, name)) !== undefined;
}

/** Undefined unless the cluster is active. */
export async function readCluster(aws: Aws, name: string): Promise<Cluster | undefined> {
  const cluster = await describeActive(aws, name);
  if (!cluster) return undefined;
  const names = cluster.capacityProviders?.filter((provider) => !provider.startsWith('FARGATE')) ?? [];
  return { capacityProviders: names.length > 0 ? await readCapacityProviders(aws, names) : [] };
}

// The SDK has no paginator for this call.
async function readCapacityProviders(aws: Aws, capacityProviders: string[]): Promise<CapacityProvider[]> {
  const providers: AwsCapacityProvider[] = [];
  let nextToken: string | undefined;
  do {
    const page = await aws
      .client(ECSClient)
      .send(new DescribeCapacityProvidersCommand({ capacityProviders, nextToken }));
    providers.push(...(page.capacityProviders ?? []));
    nextToken = page.nextToken;
  } while (nextToken);
  return providers.map(({ name = '', autoScalingGroupProvider: provider }) => ({
    name,
    group: provider?.autoScalingGroupArn ?? '',
    managesScaling: provider?.managedScaling?.status === 'ENABLED',
    protectsHosts: provider?.managedTerminationProtection === 'ENABLED',
  }));
}
