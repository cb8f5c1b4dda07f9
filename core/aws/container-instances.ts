import {
  DeregisterContainerInstanceCommand,
  DescribeContainerInstancesCommand,
  ECSClient,
  paginateListClusters,
  paginateListContainerInstances,
  UpdateContainerInstancesStateCommand,
} from '@aws-sdk/client-ecs';
import { collect, forEachCall, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';

export interface ContainerInstance {
  /** The last part of its ARN, which ECS accepts in place of the whole. */
  id: string;
  instanceId: string;
  status: string;
  connected: boolean;
  /** Tasks that are meant to run, pending ones too. Those that are still stopping are not counted. */
  taskCount: number;
}

// A cluster query is at most 2,000 characters.
const IDS_PER_FILTER = 50;

export function idOfArn(arn: string): string {
  return arn.slice(arn.lastIndexOf('/') + 1);
}

function listIds(aws: Aws, cluster: string, instanceIds?: readonly string[]): Promise<string[]> {
  const filter = instanceIds && `ec2InstanceId in [${instanceIds.map((id) => `'${id}'`).join(', ')}]`;
  const pages = paginateListContainerInstances({ client: aws.client(ECSClient), pageSize: 100 }, { cluster, filter });
  return collect(pages, (page) => page.containerInstanceArns?.map(idOfArn));
}

/** The cluster's registered instances, or those among the given EC2 instances. */
export async function readContainerInstances(
  aws: Aws,
  cluster: string,
  instanceIds?: readonly string[],
): Promise<ContainerInstance[]> {
  const ids = instanceIds
    ? await inBatches(instanceIds, IDS_PER_FILTER, (batch) => listIds(aws, cluster, batch))
    : await listIds(aws, cluster);
  return describeContainerInstances(aws, cluster, ids);
}

/** One that was deregistered comes back INACTIVE for a while, and is then left out. */
export function describeContainerInstances(
  aws: Aws,
  cluster: string,
  ids: readonly string[],
): Promise<ContainerInstance[]> {
  return inBatches(ids, 100, async (containerInstances) => {
    const reply = await aws
      .client(ECSClient)
      .send(new DescribeContainerInstancesCommand({ cluster, containerInstances }));
    return reply.containerInstances?.map((found) => ({
      id: idOfArn(found.containerInstanceArn ?? ''),
      instanceId: found.ec2InstanceId ?? '',
      status: found.status ?? '',
      connected: found.agentConnected ?? false,
      taskCount: (found.runningTasksCount ?? 0) + (found.pendingTasksCount ?? 0),
    }));
  });
}

export function listClusters(aws: Aws): Promise<string[]> {
  return collect(paginateListClusters({ client: aws.client(ECSClient) }, {}), (page) => page.clusterArns?.map(idOfArn));
}

/** The other cluster that each of these EC2 instances joined, if any. */
export async function findStrays(aws: Aws, home: string, instanceIds: readonly string[]): Promise<Map<string, string>> {
  const others = (await listClusters(aws)).filter((name) => name !== idOfArn(home));
  const found = await forEachCall(others, async (cluster) =>
    (await readContainerInstances(aws, cluster, instanceIds)).map(({ instanceId }) => [instanceId, cluster] as const),
  );
  return new Map(found.flat());
}

/** An instance that ECS turns down stays as it was, and the next poll sees that. */
export async function setContainerInstanceStatus(
  aws: Aws,
  cluster: string,
  ids: readonly string[],
  status: 'ACTIVE' | 'DRAINING',
): Promise<void> {
  await inBatches(ids, 10, async (containerInstances) => {
    await aws.client(ECSClient).send(new UpdateContainerInstancesStateCommand({ cluster, containerInstances, status }));
    return [];
  });
}

export async function deregisterContainerInstance(
  aws: Aws,
  cluster: string,
  containerInstance: string,
  force: boolean,
): Promise<void> {
  await aws.client(ECSClient).send(new DeregisterContainerInstanceCommand({ cluster, containerInstance, force }));
}
