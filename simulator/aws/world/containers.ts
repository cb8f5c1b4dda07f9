// The world's ECS records.
import type * as ecs from '@aws-sdk/client-ecs';
import { z } from 'zod';
import { count, listOf, MOST_TASKS, name, pasted } from './fields.ts';

const setting = z.enum(['ENABLED', 'DISABLED']);

export const cluster = pasted<ecs.Cluster>()({
  clusterName: name,
  status: name.default('ACTIVE'),
  capacityProviders: listOf(name),
});

export const service = pasted<ecs.Service>()({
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
  capacityProviderStrategy: z.array(pasted<ecs.CapacityProviderStrategyItem>()({ capacityProvider: name })).optional(),
  placementConstraints: z.array(pasted<ecs.PlacementConstraint>()({})).optional(),
});

export const capacityProvider = pasted<ecs.CapacityProvider>()({
  name,
  autoScalingGroupProvider: pasted<ecs.AutoScalingGroupProvider>()({
    /** An ARN or a name. */
    autoScalingGroupArn: name,
    managedDraining: setting.default('ENABLED'),
    managedTerminationProtection: setting.default('DISABLED'),
  }).optional(),
});

/** Every revision of the family. One that a world does not list has a single container. */
export const taskDefinition = pasted<ecs.TaskDefinition>()({
  family: name,
  containerDefinitions: z
    .array(pasted<ecs.ContainerDefinition>()({ name, essential: z.boolean().default(true) }))
    .refine((containers) => containers.some(({ essential }) => essential), 'needs an essential container'),
});

export const containerInstance = pasted<ecs.ContainerInstance>()({
  ec2InstanceId: name,
  /** Names the cluster. Left out, the instance's user data does. */
  containerInstanceArn: name.optional(),
  status: name.default('ACTIVE'),
  agentConnected: z.boolean().default(true),
});
