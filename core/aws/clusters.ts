import {
  type CapacityProvider as AwsCapacityProvider,
  DescribeCapacityProvidersCommand,
  DescribeClustersCommand,
  ECSClient,
} from '@aws-sdk/client-ecs';
import type { Aws } from './connection.ts';

export interface CapacityProvider {
  name: string;
  /** The group's ARN or its name, whichever the provider was given. */
  group: string;
  managesScaling: boolean;
  protectsHosts: boolean;
}

export interface Cluster {
  capacityProviders: CapacityProvider[];
}

/** Undefined unless the cluster is active: a deleted one is still described for a while. */
export async function readCluster(aws: Aws, name: string): Promise<Cluster | undefined> {
  const reply = await aws.client(ECSClient).send(new DescribeClustersCommand({ clusters: [name] }));
  const cluster = reply.clusters?.find(({ status }) => status === 'ACTIVE');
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
