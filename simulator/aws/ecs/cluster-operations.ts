import type * as sdk from '@aws-sdk/client-ecs';
import type { Groups } from '../autoscaling/groups.ts';
import { pageOf } from '../paging.ts';
import { arnOf } from '../place.ts';
import type { AwsService, Operation } from '../service.ts';
import { cluster as clusterSchema } from '../world/containers.ts';
import { groupNameOf, lastName } from '../world/names.ts';
import type { Cluster } from './cluster.ts';
import type { Clusters } from './clusters.ts';
import { arnPage, checked, invalidParameter, lookUp, onCluster, RATES } from './requests.ts';

export function describeCluster(cluster: Cluster): sdk.Cluster {
  const tasks = cluster.tasksWithDesiredStatus('RUNNING');
  const runningTasksCount = tasks.filter((task) => task.isRunning).length;
  return {
    ...cluster.record,
    clusterArn: cluster.arn,
    registeredContainerInstancesCount: cluster.registered().filter(({ status }) => status !== 'REGISTRATION_FAILED')
      .length,
    activeServicesCount: cluster.services.size,
    runningTasksCount,
    pendingTasksCount: tasks.length - runningTasksCount,
  };
}

export function clusterOperations(clusters: Clusters, groups: Groups): AwsService {
  const { context, world } = clusters.environment;
  const providerArn = (name: string): string => arnOf(world, 'ecs', `capacity-provider/${name}`);
  const providers = new Map<string, sdk.CapacityProvider>(
    [{ name: 'FARGATE' }, { name: 'FARGATE_SPOT' }, ...world.capacityProviders].map((given: sdk.CapacityProvider) => {
      const { name = '', autoScalingGroupProvider: provider } = given;
      const autoScalingGroupArn = groups.get(groupNameOf(provider?.autoScalingGroupArn ?? ''))?.arn;
      const autoScalingGroupProvider = provider && { ...provider, autoScalingGroupArn };
      return [name, { status: 'ACTIVE', ...given, capacityProviderArn: providerArn(name), autoScalingGroupProvider }];
    }),
  );

  return {
    ListClusters: {
      fields: ['maxResults', 'nextToken'],
      writes: false,
      rate: RATES.clusterRead,
      run(input) {
        const active = clusters.all().filter(({ record }) => record.status !== 'INACTIVE');
        const { arns, nextToken } = arnPage(context, active, input);
        return { clusterArns: arns, nextToken };
      },
    } satisfies Operation<sdk.ListClustersRequest, sdk.ListClustersResponse>,

    DescribeClusters: {
      fields: ['clusters'],
      writes: false,
      rate: RATES.clusterRead,
      needs: ({ clusters: names = ['default'] }) => names.map((name) => onCluster(world, 'DescribeClusters', name)),
      run({ clusters: names = ['default'] }) {
        const { found, failures } = lookUp('clusters', names, 100, (name) => clusters.get(name));
        return { clusters: found.map(describeCluster), failures };
      },
    } satisfies Operation<sdk.DescribeClustersRequest, sdk.DescribeClustersResponse>,

    DescribeCapacityProviders: {
      fields: ['capacityProviders', 'maxResults', 'nextToken'],
      writes: false,
      rate: RATES.providerRead,
      needs: ({ capacityProviders: names = [] }) =>
        (names.length > 0 ? names : ['*']).map((name) => ({
          action: 'ecs:DescribeCapacityProviders',
          resource: providerArn(lastName(name)),
        })),
      run({ capacityProviders: names = [], maxResults, nextToken }) {
        const { found, failures } =
          names.length > 0
            ? lookUp('capacityProviders', names, 100, (name) => providers.get(name))
            : { found: [...providers.values()], failures: [] };
        const request = { token: nextToken, requested: maxResults, byDefault: 10, most: 10 };
        const page = pageOf(context, found, ({ name = '' }) => name, request);
        return { capacityProviders: page.items, failures, nextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeCapacityProvidersRequest, sdk.DescribeCapacityProvidersResponse>,

    CreateCluster: {
      fields: ['clusterName', 'capacityProviders', 'defaultCapacityProviderStrategy', 'settings', 'tags'],
      writes: true,
      rate: RATES.clusterModify,
      run({ clusterName = 'default', ...fields }) {
        if (!/^[\w-]{1,255}$/.test(clusterName))
          throw invalidParameter('A cluster name takes up to 255 letters, numbers, hyphens and underscores.');
        const unknown = fields.capacityProviders?.find((name) => !providers.has(lastName(name)));
        if (unknown) throw invalidParameter(`The capacity provider ${unknown} does not exist.`);
        const known = clusters.get(clusterName);
        if (known?.record.status === 'ACTIVE') return { cluster: describeCluster(known) };
        const cluster = clusters.addCluster(checked(clusterSchema, { clusterName, ...fields }));
        clusters.agents.join(cluster);
        return { cluster: describeCluster(cluster) };
      },
    } satisfies Operation<sdk.CreateClusterRequest, sdk.CreateClusterResponse>,
  };
}
