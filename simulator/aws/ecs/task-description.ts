import type * as sdk from '@aws-sdk/client-ecs';
import { Replica } from './replica.ts';
import { EXIT_ON_SIGTERM } from './stops.ts';
import type { Task } from './task.ts';

export function describeTask(task: Task): sdk.Task {
  const { request, needs, lastStatus, stop, host, address } = task;
  const placement = request.service instanceof Replica ? request.service.placement : undefined;
  const date = (time: number | undefined): Date | undefined => (time === undefined ? undefined : new Date(time));
  const details = [{ name: 'privateIPv4Address', value: address }];
  return {
    taskArn: task.arn,
    clusterArn: task.cluster.arn,
    taskDefinitionArn: request.definition.arn,
    containerInstanceArn: host?.arn,
    availabilityZone: host?.machine?.zone,
    capacityProviderName: host ? host.capacityProvider : placement?.scalingProvider,
    launchType: !host && placement?.isOnFargate ? 'FARGATE' : 'EC2',
    group: request.group ?? `family:${request.definition.record.family}`,
    startedBy: request.startedBy,
    ...(needs.cpu + needs.memory > 0 && { cpu: String(needs.cpu), memory: String(needs.memory) }),
    desiredStatus: stop ? 'STOPPED' : 'RUNNING',
    lastStatus,
    healthStatus: healthOf(task),
    stopCode: stop?.code,
    stoppedReason: stop?.reason,
    createdAt: new Date(task.createdAt),
    startedAt: date(task.startedAt),
    stoppingAt: date(task.stoppingAt),
    stoppedAt: date(task.stoppedAt),
    attachments: address ? [{ type: 'ElasticNetworkInterface', details }] : undefined,
    containers: request.definition.record.containerDefinitions.map(({ name, essential }) => ({
      name,
      lastStatus: containerStatusOf(task),
      healthStatus: task.health?.statusOf(name) ?? 'UNKNOWN',
      exitCode: essential || stop?.exitCode === undefined ? stop?.exitCode : EXIT_ON_SIGTERM,
      networkBindings: bindingsOf(task, name),
      networkInterfaces: address ? [{ privateIpv4Address: address }] : undefined,
    })),
  };
}

/** A task's `healthStatus`. It reflects only the checks of essential containers, and not a load balancer's. */
function healthOf({ request, health }: Task): sdk.HealthStatus {
  const statuses = request.definition.record.containerDefinitions.flatMap(
    ({ name, essential }) => (essential && health?.statusOf(name)) || [],
  );
  if (statuses.includes('UNHEALTHY')) return 'UNHEALTHY';
  return statuses.length === 0 || statuses.includes('UNKNOWN') ? 'UNKNOWN' : 'HEALTHY';
}

function containerStatusOf({ lastStatus }: Task): string {
  if (lastStatus === 'PROVISIONING' || lastStatus === 'PENDING') return 'PENDING';
  return lastStatus === 'DEPROVISIONING' || lastStatus === 'STOPPED' ? 'STOPPED' : 'RUNNING';
}

/** A container's port bindings, which Docker assigns only when the container starts. */
function bindingsOf(task: Task, name: string): sdk.NetworkBinding[] | undefined {
  if (task.bindings.length === 0 || containerStatusOf(task) === 'PENDING') return undefined;
  return task.bindings.flatMap(({ container, ...ports }) =>
    container === name ? { bindIP: '0.0.0.0', ...ports } : [],
  );
}
