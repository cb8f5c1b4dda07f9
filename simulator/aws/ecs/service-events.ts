// What a world's events do to a service.
import type { WorldEvent } from '../world/index.ts';
import type { Clusters } from './clusters.ts';
import { protect } from './protection.ts';
import type { Scheduler } from './scheduler.ts';

type ServiceEvent = Extract<WorldEvent, { type: 'scale' | 'deploy' | 'protect' }>;

export function applyToServices(clusters: Clusters, event: ServiceEvent): void {
  for (const service of clusters.servicesNamed(event.service)) {
    if (event.type === 'scale') service.update({ desiredCount: event.desired });
    if (event.type === 'deploy') deploy(service, event);
    if (event.type === 'protect') for (const task of service.running) protect(task, event.seconds);
  }
}

function deploy({ cluster, deployments }: Scheduler, event: Extract<WorldEvent, { type: 'deploy' }>): void {
  const definition = cluster.dependencies.definitions.register(deployments.primary.definition.record);
  definition.isBroken = event.broken;
  const deployment = deployments.begin(definition);
  if (event.seconds !== undefined) cluster.environment.work(event.seconds, () => deployments.withdraw(deployment));
}
