// Reads, drains and deregisters ECS container instances.
import {
  type ContainerInstance as AwsContainerInstance,
  DeregisterContainerInstanceCommand,
  DescribeContainerInstancesCommand,
  ECSClient,
  ListContainerInstancesCommand,
  paginateListClusters,
  type Resource,
  UpdateContainerInstancesStateCommand,
} from '@aws-sdk/client-ecs';
import { collect, forEachCall, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { describeListed, idOfArn, pagesOfIds } from './ecs-replies.ts';

interface Resources {
  /** In CPU units, of which a vCPU has 1,024. */
  cpu: number;
  /** In MiB. */
  memory: number;
  gpus: number;
}

export interface ContainerInstance {
  /** The last part of its ARN, which ECS accepts in place of the whole ARN. */
  id: string;
  instanceId: string;
  status: string;
  statusReason?: string;
  connected: boolean;
  /** Tasks that are meant to run, pending ones too. Those that are still stopping are not counted. */
  taskCount: number;
  /** A lower bound on `taskCount`. ECS does not document whether its running count includes pending tasks. */
  leastTasks: number;
  capacityProvider?: string;
  /** What the instance registered with ECS. `values` holds the attributes that have a value, by name. */
  offers: Resources & { attributes: string[]; values: Record<string, string> };
  /** What its tasks have reserved. */
  uses: Resources;
}

// A cluster query expression holds at most 2,000 characters, which limits the IDs in one filter.
const IDS_PER_FILTER = 50;

function listIds(aws: Aws, cluster: string, instanceIds?: readonly string[], expectsSome = false): Promise<string[]> {
  const filter = instanceIds && `ec2InstanceId in [${instanceIds.map((id) => `'${id}'`).join(', ')}]`;
  const pages = pagesOfIds(async (nextToken) => {
    const input = { cluster, filter, nextToken, maxResults: 100 };
    const reply = await aws.client(ECSClient).send(new ListContainerInstancesCommand(input));
    return { arns: reply.containerInstanceArns, nextToken: reply.nextToken };
  }, expectsSome);
  return collect(pages, ({ ids }) => ids);
}

/**
 * The container instance IDs of the given EC2 instances. ECS can wrongly answer with an empty list, so an empty reply
 * is requested again. `knownRegistered` is an EC2 instance that is known to be in the cluster: adding it to every call
 * makes a correct reply non-empty.
 */
export async function listContainerInstances(
  aws: Aws,
  cluster: string,
  instanceIds: readonly string[],
  knownRegistered?: string,
): Promise<string[]> {
  const ids = await inBatches(instanceIds, IDS_PER_FILTER, (batch) =>
    listIds(aws, cluster, knownRegistered ? [...batch, knownRegistered] : batch, true),
  );
  return [...new Set(ids)];
}

/** The cluster's registered instances, or those among the given EC2 instances. */
export async function readContainerInstances(
  aws: Aws,
  cluster: string,
  instanceIds?: readonly string[],
): Promise<ContainerInstance[]> {
  const ids = await (instanceIds ? listContainerInstances(aws, cluster, instanceIds) : listIds(aws, cluster));
  return describeContainerInstances(aws, cluster, ids);
}

/** ECS describes a deregistered container instance as INACTIVE for a while, and after that leaves it out. */
export function describeContainerInstances(
  aws: Aws,
  cluster: string,
  ids: readonly string[],
): Promise<ContainerInstance[]> {
  return describeListed(ids, 100, async (containerInstances) => {
    const command = new DescribeContainerInstancesCommand({ cluster, containerInstances });
    return (await aws.client(ECSClient).send(command)).containerInstances?.map(toContainerInstance);
  });
}

function toContainerInstance(found: AwsContainerInstance): ContainerInstance {
  const { runningTasksCount = 0, pendingTasksCount = 0, attributes = [] } = found;
  const [registered, free] = [resourcesOf(found.registeredResources), resourcesOf(found.remainingResources)];
  const values = Object.fromEntries(attributes.flatMap(({ name, value }) => (value ? [[name, value]] : [])));
  return {
    id: idOfArn(found.containerInstanceArn ?? ''),
    instanceId: found.ec2InstanceId ?? '',
    status: found.status ?? '',
    statusReason: found.statusReason,
    connected: found.agentConnected ?? false,
    taskCount: runningTasksCount + pendingTasksCount,
    leastTasks: Math.max(runningTasksCount, pendingTasksCount),
    capacityProvider: found.capacityProviderName,
    offers: { ...registered, attributes: attributes.map(({ name = '' }) => name), values },
    uses: {
      cpu: registered.cpu - free.cpu,
      memory: registered.memory - free.memory,
      gpus: registered.gpus - free.gpus,
    },
  };
}

function resourcesOf(resources: readonly Resource[] = []): Resources {
  const amountOf = (wanted: string): number => {
    const resource = resources.find(({ name }) => name === wanted);
    return (resource?.type === 'STRINGSET' ? resource.stringSetValue?.length : resource?.integerValue) ?? 0;
  };
  return { cpu: amountOf('CPU'), memory: amountOf('MEMORY'), gpus: amountOf('GPU') };
}

export function listClusters(aws: Aws): Promise<string[]> {
  return collect(paginateListClusters({ client: aws.client(ECSClient) }, {}), (page) => page.clusterArns?.map(idOfArn));
}

/** The other cluster that each of these EC2 instances joined, if any. */
export async function findInOtherClusters(
  aws: Aws,
  home: string,
  instanceIds: readonly string[],
): Promise<Map<string, string>> {
  const others = (await listClusters(aws)).filter((name) => name !== idOfArn(home));
  const found = await forEachCall(others, async (cluster) =>
    (await readContainerInstances(aws, cluster, instanceIds)).map(({ instanceId }) => [instanceId, cluster] as const),
  );
  return new Map(found.flat());
}

/** Failures for single instances are ignored. Such an instance keeps its status, which the next poll sees. */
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
