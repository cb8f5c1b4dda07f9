import type * as sdk from '@aws-sdk/client-ecs';
import type { AwsService, Operation } from '../service.ts';
import { lastName } from '../world/names.ts';
import { parseQuery } from '../world/query.ts';
import type { Clusters } from './clusters.ts';
import type { Host } from './host.ts';
import { arnPage, inCluster, invalidParameter, lookUp, onCluster, RATES } from './requests.ts';
import { STOPS } from './stops.ts';

/** Describes a container instance. As on AWS, its task counts leave out tasks that are still stopping. */
export function describeHost(host: Host, { environment, attributes }: Clusters): sdk.ContainerInstance {
  const tasks = [...host.tasks].filter((task) => !task.stop);
  const runningTasksCount = tasks.filter((task) => task.isRunning).length;
  return {
    containerInstanceArn: host.arn,
    ec2InstanceId: host.instanceId,
    capacityProviderName: host.capacityProvider,
    status: host.status,
    statusReason: host.statusReason,
    agentConnected: host.connected,
    runningTasksCount,
    pendingTasksCount: tasks.length - runningTasksCount,
    registeredAt: new Date(host.registeredAt || environment.startedAt),
    ...host.room.describe(),
    attributes: attributes.of(host),
  };
}

export function hostOperations(clusters: Clusters): AwsService {
  const { environment } = clusters;
  const isVisible = (host: Host | undefined): host is Host =>
    host !== undefined && environment.isVisible(host.registeredAt);
  const describe = (host: Host): sdk.ContainerInstance => describeHost(host, clusters);

  return {
    ListContainerInstances: {
      fields: ['cluster', 'filter', 'status', 'maxResults', 'nextToken'],
      writes: false,
      rate: RATES.resourceRead,
      needs: ({ cluster }) => [onCluster(environment.world, 'ListContainerInstances', cluster)],
      run(input) {
        const { status, filter } = input;
        const query = filter ? parseQuery(filter) : undefined;
        if (filter && !query) throw invalidParameter(`The filter is not valid: ${filter}`);
        const passes = (host: Host): boolean => !query || clusters.attributes.accepts(host, query);
        const hosts = clusters.require(input.cluster).registered();
        const found = hosts.filter((host) => isVisible(host) && (!status || host.status === status) && passes(host));
        const { arns, nextToken } = arnPage(environment.context, found, input);
        return { containerInstanceArns: arns, nextToken };
      },
    } satisfies Operation<sdk.ListContainerInstancesRequest, sdk.ListContainerInstancesResponse>,

    DescribeContainerInstances: {
      fields: ['cluster', 'containerInstances', 'include'],
      writes: false,
      rate: RATES.resourceRead,
      needs: ({ cluster, containerInstances }) =>
        inCluster(environment.world, 'DescribeContainerInstances', cluster, 'container-instance', containerInstances),
      run({ cluster, containerInstances: ids, include }) {
        const { hosts } = clusters.require(cluster);
        const { found, failures } = lookUp('containerInstances', ids, 100, (id) => [hosts.get(id)].find(isVisible));
        const withHealth = (host: Host): sdk.ContainerInstance => ({
          ...describe(host),
          healthStatus: { overallStatus: host.connected ? 'OK' : 'INSUFFICIENT_DATA' },
        });
        return {
          containerInstances: found.map(include?.includes('CONTAINER_INSTANCE_HEALTH') ? withHealth : describe),
          failures,
        };
      },
    } satisfies Operation<sdk.DescribeContainerInstancesRequest, sdk.DescribeContainerInstancesResponse>,

    UpdateContainerInstancesState: {
      fields: ['cluster', 'containerInstances', 'status'],
      writes: true,
      rate: RATES.resourceModify,
      needs: ({ cluster, containerInstances }) =>
        inCluster(
          environment.world,
          'UpdateContainerInstancesState',
          cluster,
          'container-instance',
          containerInstances,
        ),
      run(input) {
        const { status } = input;
        const cluster = clusters.require(input.cluster);
        if (status !== 'ACTIVE' && status !== 'DRAINING')
          throw invalidParameter('The status must be ACTIVE or DRAINING.');
        const { found, failures } = lookUp('containerInstances', input.containerInstances, 10, (id) =>
          cluster.hosts.get(id),
        );
        if (found.some((host) => host.status === 'REGISTRATION_FAILED'))
          throw invalidParameter('The state of a container instance that failed to register cannot be changed.');
        const inactive = found.filter((host) => host.status === 'INACTIVE');
        const registered = found.filter((host) => host.status !== 'INACTIVE');
        for (const host of registered) cluster.setStatus(host, status);
        return {
          containerInstances: registered.map(describe),
          failures: [...failures, ...inactive.map(({ arn }) => ({ arn, reason: 'INACTIVE' }))],
        };
      },
    } satisfies Operation<sdk.UpdateContainerInstancesStateRequest, sdk.UpdateContainerInstancesStateResponse>,

    DeregisterContainerInstance: {
      fields: ['cluster', 'containerInstance', 'force'],
      writes: true,
      rate: RATES.resourceModify,
      needs: ({ cluster }) => [onCluster(environment.world, 'DeregisterContainerInstance', cluster)],
      run({ cluster: name, containerInstance = '', force }) {
        const cluster = clusters.require(name);
        const host = cluster.hosts.get(lastName(containerInstance));
        if (!host) throw invalidParameter('Referenced container instance not found.');
        if (host.status === 'INACTIVE') throw invalidParameter('Container instance is already inactive.');
        if (host.tasks.size > 0 && !force) throw invalidParameter('Found running tasks on the instance.');
        // After a forced deregistration, tasks keep running outside ECS and die with the instance. Those already told
        // to stop had been replaced, so they do not count as killed.
        if (host.machine)
          host.machine.tasksKilled += [...host.tasks].filter((task) => !task.isDaemon && !task.stop).length;
        cluster.deregister(host, STOPS.byUser('Container instance deregistration forced by user'));
        return { containerInstance: describe(host) };
      },
    } satisfies Operation<sdk.DeregisterContainerInstanceRequest, sdk.DeregisterContainerInstanceResponse>,
  };
}
