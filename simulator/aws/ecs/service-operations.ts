import { isDeepStrictEqual } from 'node:util';
import type * as sdk from '@aws-sdk/client-ecs';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import { service as serviceSchema } from '../world/containers.ts';
import { lastName } from '../world/names.ts';
import { type Cluster, clusterArnOf } from './cluster.ts';
import type { Clusters } from './clusters.ts';
import type { Definition } from './definitions.ts';
import { arnPage, checked, inCluster, invalidParameter, lookUp, RATES } from './requests.ts';
import type { GivenService } from './scheduler.ts';

/** A change to one of these replaces the service's tasks. */
const DEPLOYED = [
  'capacityProviderStrategy',
  'loadBalancers',
  'networkConfiguration',
  'serviceConnectConfiguration',
  'volumeConfigurations',
] as const;
const SETTINGS = [
  ...DEPLOYED,
  'cluster',
  'taskDefinition',
  'desiredCount',
  'deploymentConfiguration',
  'healthCheckGracePeriodSeconds',
  'placementConstraints',
  'placementStrategy',
  'enableECSManagedTags',
  'enableExecuteCommand',
  'propagateTags',
] as const;

export function serviceOperations(clusters: Clusters): AwsService {
  const { context, world } = clusters.environment;

  function check(cluster: Cluster, fields: object): { given: GivenService; definition: Definition } {
    const given = checked(serviceSchema, { ...fields, clusterArn: cluster.arn });
    const definition = clusters.definitions.find(given.taskDefinition ?? '');
    if (!definition) throw new AwsError('ClientException', 'TaskDefinition not found.');
    if (given.launchType && given.capacityProviderStrategy?.length)
      throw invalidParameter('Specifying both a launch type and capacity provider strategy is not supported.');
    return { given: { ...given, taskDefinition: definition.arn }, definition };
  }

  function checkReferences({
    loadBalancers = [],
    capacityProviderStrategy = [],
  }: Partial<sdk.CreateServiceRequest>): void {
    for (const { targetGroupArn = '' } of loadBalancers)
      if (!clusters.targetGroups.has(targetGroupArn))
        throw invalidParameter(`The target group ${targetGroupArn} does not exist.`);
    const known = ['FARGATE', 'FARGATE_SPOT', ...world.capacityProviders.map(({ name }) => name)];
    for (const { capacityProvider = '' } of capacityProviderStrategy)
      if (!known.includes(lastName(capacityProvider)))
        throw invalidParameter(`The capacity provider ${capacityProvider} does not exist.`);
  }

  return {
    ListServices: {
      fields: ['cluster', 'schedulingStrategy', 'launchType', 'maxResults', 'nextToken'],
      writes: false,
      rate: RATES.serviceRead,
      needs: ({ cluster = 'default' }) => [
        {
          action: 'ecs:ListServices',
          resource: '*',
          context: { 'ecs:cluster': clusterArnOf(world, lastName(cluster)) },
        },
      ],
      run(input) {
        const { schedulingStrategy: strategy, launchType } = input;
        const found = [...clusters.require(input.cluster).services.values()]
          .filter(({ given }) => !strategy || given.schedulingStrategy === strategy)
          .filter((service) => !launchType || service.describe().launchType === launchType);
        const { arns, nextToken } = arnPage(context, found, input, 10);
        return { serviceArns: arns, nextToken };
      },
    } satisfies Operation<sdk.ListServicesRequest, sdk.ListServicesResponse>,

    DescribeServices: {
      fields: ['cluster', 'services'],
      writes: false,
      rate: RATES.serviceRead,
      needs: ({ cluster, services }) => inCluster(world, 'DescribeServices', cluster, 'service', services),
      run(input) {
        const { services } = clusters.require(input.cluster);
        const { found, failures } = lookUp('services', input.services, 10, (name) => services.get(name));
        return { services: found.map((service) => service.describe()), failures };
      },
    } satisfies Operation<sdk.DescribeServicesRequest, sdk.DescribeServicesResponse>,

    CreateService: {
      fields: [...SETTINGS, 'serviceName', 'launchType', 'schedulingStrategy', 'clientToken', 'tags'],
      writes: true,
      rate: RATES.serviceModify,
      run({ cluster: name, clientToken: _token, ...fields }) {
        const cluster = clusters.require(name);
        const { given } = check(cluster, { ...fields, createdAt: new Date() });
        checkReferences(fields);
        if (given.schedulingStrategy === 'REPLICA' && fields.desiredCount === undefined)
          throw invalidParameter('DesiredCount is missing.');
        if (cluster.services.has(given.serviceName)) throw invalidParameter('Creation of service was not idempotent.');
        const service = clusters.addService(given);
        service.open();
        return { service: service.describe() };
      },
    } satisfies Operation<sdk.CreateServiceRequest, sdk.CreateServiceResponse>,

    UpdateService: {
      fields: [...SETTINGS, 'service', 'forceNewDeployment'],
      writes: true,
      rate: RATES.serviceModify,
      run({ cluster: clusterName, service: name = '', forceNewDeployment, ...fields }) {
        const cluster = clusters.require(clusterName);
        const service = cluster.services.get(lastName(name));
        if (!service) throw new AwsError('ServiceNotFoundException', 'Service not found.');
        const { given: before, deployments } = service;
        const { definition: running } = deployments.primary;
        const launchType = (fields.capacityProviderStrategy ?? before.capacityProviderStrategy)?.length
          ? undefined
          : before.launchType;
        const deploymentConfiguration = { ...before.deploymentConfiguration, ...fields.deploymentConfiguration };
        const merged = { ...before, taskDefinition: running.arn, ...fields, launchType, deploymentConfiguration };
        const { given, definition } = check(cluster, merged);
        checkReferences(fields);
        service.update({ launchType, ...given });
        const differs = DEPLOYED.some((key) => !isDeepStrictEqual(given[key], before[key]));
        if (forceNewDeployment || differs || definition !== running) deployments.begin(definition);
        else if (fields.placementConstraints || 'enableExecuteCommand' in fields) service.reviewTasks();
        return { service: service.describe() };
      },
    } satisfies Operation<sdk.UpdateServiceRequest, sdk.UpdateServiceResponse>,
  };
}
