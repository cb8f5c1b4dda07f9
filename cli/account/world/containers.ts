// The ECS part of a snapshot: the clusters, services and task definitions that run on the snapshot's groups.
import type { Deployment, Service, TaskDefinition } from '@aws-sdk/client-ecs';
import { type ClusterRecords, readClusterRecords, readDefinitionRecords } from '../../../core/aws/cluster-records.ts';
import type { Aws } from '../../../core/aws/connection.ts';
import type { Fleet } from '../../../core/model/fleet.ts';
import { groupNameOf, lastName } from '../../../simulator/aws/world/names.ts';
import { readMembership } from '../membership.ts';
import type { GroupPart } from './groups.ts';

export interface ContainerPart extends ClusterRecords {
  tasksPerInstance?: number;
  taskDefinitions: TaskDefinition[];
  containerInstances: object[];
}

export async function readContainers(
  aws: Aws,
  groups: GroupPart['AutoScalingGroups'],
  fleets: Fleet[],
): Promise<ContainerPart> {
  const membership = await readMembership(aws);
  const records = await readClusterRecords(aws, membership.clusters);
  const hosts = groups
    .flatMap((group) => group.Instances ?? [])
    .flatMap(({ InstanceId = '' }) => {
      const host = membership.hosts.get(InstanceId);
      return host ? [{ ...host, InstanceId }] : [];
    });

  const groupNames = new Set(groups.map((group) => group.AutoScalingGroupName));
  const capacityProviders = records.capacityProviders.filter(({ autoScalingGroupProvider: provider }) =>
    groupNames.has(groupNameOf(provider?.autoScalingGroupArn ?? '')),
  );
  const isKept = (provider?: string): boolean => capacityProviders.some(({ name }) => name === provider);
  const withHosts = new Set(hosts.map(({ cluster }) => cluster));
  const runsOnGroups = ({
    launchType = 'EC2',
    capacityProviderStrategy: strategy,
    clusterArn = '',
  }: Service): boolean =>
    strategy?.length
      ? strategy.some(({ capacityProvider }) => isKept(capacityProvider))
      : launchType === 'EC2' && withHosts.has(lastName(clusterArn));
  const services = records.services.filter(runsOnGroups);

  const definitions = await readDefinitionRecords(aws, [
    ...services.flatMap(({ taskDefinition }) => taskDefinition ?? []),
    ...fleets.flatMap(({ steps }) => steps.flatMap((step) => ('task' in step ? step.task : []))),
  ]);
  return {
    // The simulator needs a limit for tasks that reserve no CPU or memory. It is one more than the busiest host runs
    // now.
    tasksPerInstance:
      services.length > 0 ? 1 + hosts.reduce((most, host) => Math.max(most, host.taskCount), 1) : undefined,
    clusters: records.clusters.map((cluster) => ({
      ...cluster,
      capacityProviders: cluster.capacityProviders?.filter(isKept),
    })),
    capacityProviders,
    services: services.map(({ events: _events, deployments, taskSets: _taskSets, ...service }) => ({
      ...service,
      ...hostRequirementsOf(deployments?.find(({ status }) => status === 'PRIMARY')),
      capacityProviderStrategy: service.capacityProviderStrategy?.filter(({ capacityProvider }) =>
        isKept(capacityProvider),
      ),
    })),
    taskDefinitions: definitions.map(withoutSecrets),
    containerInstances: hosts.map(({ InstanceId, cluster, id, status, connected }) => ({
      ec2InstanceId: InstanceId,
      containerInstanceArn: `arn:${aws.partition}:ecs:${aws.region}:${aws.account}:container-instance/${cluster}/${id}`,
      status,
      agentConnected: connected,
    })),
  };
}

/**
 * Records whether a service uses Service Connect or EBS volumes. Their settings are left out, because their log options
 * may hold secrets.
 */
function hostRequirementsOf({ serviceConnectConfiguration, volumeConfigurations }: Deployment = {}): Deployment {
  return {
    serviceConnectConfiguration: serviceConnectConfiguration && pick(serviceConnectConfiguration, 'enabled'),
    volumeConfigurations: volumeConfigurations?.map((volume) => pick(volume, 'name')),
  };
}

/**
 * Keeps only what decides where a task fits and when it is healthy. People put secrets wherever text is allowed: in
 * variables, commands, labels, log options and health checks.
 */
export function withoutSecrets(definition: TaskDefinition): TaskDefinition {
  return {
    ...pick(definition, 'taskDefinitionArn', 'family', 'revision', 'cpu', 'memory', 'networkMode'),
    ...pick(definition, 'requiresAttributes', 'placementConstraints', 'runtimePlatform'),
    containerDefinitions: definition.containerDefinitions?.map(({ healthCheck, ...container }) => ({
      ...pick(container, 'name', 'essential', 'cpu', 'memory', 'memoryReservation', 'stopTimeout'),
      ...pick(container, 'portMappings', 'resourceRequirements'),
      healthCheck: healthCheck && { ...healthCheck, command: ['CMD', 'true'] },
    })),
  };
}

function pick<From, Key extends keyof From>(from: From, ...keys: Key[]): Pick<From, Key> {
  return Object.fromEntries(keys.map((key) => [key, from[key]])) as Pick<From, Key>;
}
