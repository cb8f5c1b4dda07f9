// Reads an account's ECS resources unchanged, as AWS describes them, for the `snapshot` command, which copies the
// account to a file for the simulator. Nothing here writes.
import {
  type CapacityProvider,
  type Cluster,
  DescribeCapacityProvidersCommand,
  DescribeClustersCommand,
  DescribeServicesCommand,
  DescribeTaskDefinitionCommand,
  ECSClient,
  paginateListServices,
  type Service,
  type TaskDefinition,
} from '@aws-sdk/client-ecs';
import { collect, forEachCall, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';

export interface ClusterRecords {
  clusters: Cluster[];
  services: Service[];
  capacityProviders: CapacityProvider[];
}

export async function readClusterRecords(aws: Aws, names: readonly string[]): Promise<ClusterRecords> {
  const client = aws.client(ECSClient);
  const clusters = await inBatches(
    names,
    100,
    async (batch) => (await client.send(new DescribeClustersCommand({ clusters: batch }))).clusters,
  );
  const services = await forEachCall(names, async (cluster) => {
    const arns = await collect(
      paginateListServices({ client, pageSize: 100 }, { cluster }),
      (page) => page.serviceArns,
    );
    return inBatches(
      arns,
      10,
      async (batch) => (await client.send(new DescribeServicesCommand({ cluster, services: batch }))).services,
    );
  });
  const providers = new Set(
    clusters.flatMap((cluster) => cluster.capacityProviders ?? []).filter((name) => !name.startsWith('FARGATE')),
  );
  const capacityProviders = await inBatches(
    [...providers],
    1,
    async (batch) =>
      (await client.send(new DescribeCapacityProvidersCommand({ capacityProviders: batch }))).capacityProviders,
  );
  return { clusters, services: services.flat(), capacityProviders };
}

/**
 * Reads task definitions, each given by ARN, family or family:revision. A missing one, for which ECS answers
 * ClientException, is left out.
 */
export async function readDefinitionRecords(aws: Aws, references: readonly string[]): Promise<TaskDefinition[]> {
  const found = await inBatches([...new Set(references)], 1, async ([taskDefinition]) => {
    const call = aws.client(ECSClient).send(new DescribeTaskDefinitionCommand({ taskDefinition }));
    const reply = await unless((error) => isNamed(error, 'ClientException'), call);
    return reply?.taskDefinition && [reply.taskDefinition];
  });
  return [...new Map(found.map((definition) => [definition.taskDefinitionArn, definition])).values()];
}
