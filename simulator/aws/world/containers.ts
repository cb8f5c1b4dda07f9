// The world's ECS records.
import type * as ecs from '@aws-sdk/client-ecs';
import { z } from 'zod';
import { count, listOf, MOST_TASKS, name, pasted, text } from './fields.ts';
import { parseQuery } from './query.ts';

const setting = z.enum(['ENABLED', 'DISABLED']);
const port = count.max(65_535);
const strategy = z.array(pasted<ecs.CapacityProviderStrategyItem>()({ capacityProvider: name })).optional();

const memberOf = z.object({
  type: z.literal('memberOf'),
  expression: z
    .string()
    .refine(parseQuery, 'must be in the cluster query language, such as attribute:ecs.instance-type =~ m5.*'),
});
const distinctInstance = z.object({ type: z.literal('distinctInstance') });

const STRATEGY_FIELDS = { random: /^/, spread: /^(instanceId|host|attribute:.+)$/i, binpack: /^(cpu|memory)$/i };

const placementStrategy = pasted<ecs.PlacementStrategy>()({
  type: z.enum(['random', 'spread', 'binpack']),
  field: name.optional(),
}).refine(({ type, field = '' }) => STRATEGY_FIELDS[type].test(field), {
  path: ['field'],
  message: 'must be instanceId or attribute:NAME for spread, and cpu or memory for binpack',
});

/** CreateService takes these for the service, and DescribeServices shows them on each of its deployments. */
const deployed = {
  serviceConnectConfiguration: pasted<ecs.ServiceConnectConfiguration>()({
    enabled: z.boolean().default(true),
  }).optional(),
  volumeConfigurations: z.array(pasted<ecs.ServiceVolumeConfiguration>()({ name })).optional(),
};

export const cluster = pasted<ecs.Cluster>()({
  clusterName: name,
  status: name.default('ACTIVE'),
  capacityProviders: listOf(name),
  defaultCapacityProviderStrategy: strategy,
});

export const service = pasted<ecs.Service & Pick<ecs.Deployment, keyof typeof deployed>>()({
  serviceName: name,
  /** An ARN or a name. */
  clusterArn: name,
  status: name.default('ACTIVE'),
  desiredCount: count.max(MOST_TASKS, `is past the simulator's limit of ${MOST_TASKS} tasks`).default(0),
  schedulingStrategy: z.enum(['REPLICA', 'DAEMON']).default('REPLICA'),
  deploymentConfiguration: pasted<ecs.DeploymentConfiguration>()({
    minimumHealthyPercent: count.max(100).optional(),
    maximumPercent: count.optional(),
  }).optional(),
  /** An ARN, `family:revision` or a family. If this is left out, the family is the service's name. */
  taskDefinition: name.optional(),
  loadBalancers: z
    .array(
      pasted<ecs.LoadBalancer>()({
        targetGroupArn: name.optional(),
        containerName: name.optional(),
        containerPort: port.optional(),
      }),
    )
    .optional(),
  healthCheckGracePeriodSeconds: count.optional(),
  capacityProviderStrategy: strategy,
  placementConstraints: z.array(z.discriminatedUnion('type', [memberOf, distinctInstance])).optional(),
  placementStrategy: z.array(placementStrategy).optional(),
  enableExecuteCommand: z.boolean().optional(),
  ...deployed,
  /** Only the first is read, which is the primary one. */
  deployments: z.array(z.looseObject(deployed)).optional(),
}).transform(({ deployments: [primary] = [], ...given }) => ({
  ...given,
  serviceConnectConfiguration: given.serviceConnectConfiguration ?? primary?.serviceConnectConfiguration,
  volumeConfigurations: given.volumeConfigurations ?? primary?.volumeConfigurations,
}));

export const capacityProvider = pasted<ecs.CapacityProvider>()({
  name,
  autoScalingGroupProvider: pasted<ecs.AutoScalingGroupProvider>()({
    /** An ARN or a name. */
    autoScalingGroupArn: name,
    managedDraining: setting.default('ENABLED'),
    managedTerminationProtection: setting.default('DISABLED'),
    managedScaling: pasted<ecs.ManagedScaling>()({
      status: setting.default('DISABLED'),
      targetCapacity: z.int().min(1).max(100).default(100),
      minimumScalingStepSize: z.int().min(1).default(1),
      maximumScalingStepSize: z.int().min(1).default(10_000),
      instanceWarmupPeriod: count.default(300),
    }).optional(),
  }).optional(),
});

const container = pasted<ecs.ContainerDefinition>()({
  name,
  essential: z.boolean().default(true),
  cpu: count.optional(),
  memory: count.optional(),
  memoryReservation: count.optional(),
  portMappings: z
    .array(
      pasted<ecs.PortMapping>()({
        containerPort: port.optional(),
        hostPort: port.optional(),
        protocol: z.preprocess((value) => String(value).toLowerCase(), z.enum(['tcp', 'udp'])).optional(),
      }),
    )
    .optional(),
  resourceRequirements: z
    .array(
      pasted<ecs.ResourceRequirement>()({ value: text }).refine(
        ({ type, value }) => type !== 'GPU' || /^\d+$/.test(value),
        { path: ['value'], message: 'must be a whole number of GPUs' },
      ),
    )
    .optional(),
  healthCheck: pasted<ecs.HealthCheck>()({
    interval: z.int().min(5).max(300).optional(),
    retries: z.int().min(1).max(10).optional(),
    startPeriod: count.max(300).optional(),
  }).optional(),
});

export const taskDefinition = pasted<ecs.TaskDefinition>()({
  family: name,
  revision: z.int().min(1).optional(),
  cpu: text.pipe(z.string().regex(/^(\d+|\d*\.?\d+ ?vcpu)$/i, 'must be like 1024 or 1 vCPU')).optional(),
  memory: text.pipe(z.string().regex(/^(\d+|\d*\.?\d+ ?gb)$/i, 'must be like 1024 (MiB) or 1 GB')).optional(),
  requiresAttributes: z.array(pasted<ecs.Attribute>()({ name })).optional(),
  placementConstraints: z.array(memberOf).optional(),
  containerDefinitions: z
    .array(container)
    .refine((containers) => containers.some(({ essential }) => essential), 'needs an essential container'),
}).transform((given) => ({
  ...given,
  revision: given.revision ?? Number(/:(\d+)$/.exec(String(given.taskDefinitionArn))?.[1] ?? 1),
}));

export const containerInstance = pasted<ecs.ContainerInstance>()({
  ec2InstanceId: name,
  /** The ARN names the cluster. If this is left out, the instance's user data names it. */
  containerInstanceArn: name.optional(),
  status: name.default('ACTIVE'),
  agentConnected: z.boolean().default(true),
});
