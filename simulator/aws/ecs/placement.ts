// Where the tasks of a replica service's primary deployment may go.
import { lastName } from '../world/names.ts';
import type { Obstacle } from './attributes.ts';
import { type Host, takesTasks } from './host.ts';
import type { TaskNeeds } from './needs.ts';
import type { Scheduler } from './scheduler.ts';
import { pickByStrategy } from './strategy.ts';
import type { Vacancies } from './vacancies.ts';

export class Placement {
  readonly needs: TaskNeeds;
  readonly isOnFargate: boolean;
  readonly isOneToAHost: boolean;
  /** The capacity provider that adds hosts for tasks which fit nowhere. */
  readonly scalingProvider: string | undefined;
  private readonly service: Scheduler;
  private readonly providers: string[];
  private readonly vacancies: Vacancies;

  constructor(service: Scheduler) {
    const { cluster, given } = service;
    const { launchType, capacityProviderStrategy = [], placementConstraints = [] } = given;
    this.service = service;
    this.needs = service.needs;
    this.providers = capacityProviderStrategy.map((each) => lastName(each.capacityProvider));
    this.isOnFargate = launchType === 'FARGATE' || this.providers.some((name) => name.startsWith('FARGATE'));
    this.isOneToAHost = placementConstraints.some(({ type }) => type === 'distinctInstance');
    this.scalingProvider = cluster.environment.world.capacityProviders.find(
      ({ name, autoScalingGroupProvider: provider }) =>
        this.providers.includes(name) && provider?.managedScaling?.status === 'ENABLED',
    )?.name;
    const kind = JSON.stringify([this.needs, this.providers, this.isOneToAHost && service.name]);
    this.vacancies = cluster.vacanciesOf(kind, (host) => !this.shortageOn(host) && this.allows(host));
  }

  /** The host that a service event names. ECS does not say how it picks one; the model takes the newest. */
  get closest(): Host | undefined {
    const { newestHost: host } = this.service.cluster;
    return host && takesTasks(host) && this.allows(host) ? host : undefined;
  }

  shortageOn(host: Host): Obstacle | undefined {
    return this.service.cluster.dependencies.attributes.shortageOn(host, this.needs);
  }

  /**
   * A host with room for a task. If there is none, the service is woken once there is. `byLoad` applies to a service
   * without a placement strategy.
   */
  pick(byLoad = this.service.cluster.environment.world.placement): Host | undefined {
    if (this.isOnFargate) return undefined;
    const { placementStrategy = [] } = this.service.given;
    const host =
      placementStrategy.length > 0
        ? pickByStrategy(this.service, placementStrategy, this.vacancies.all())
        : this.vacancies.pick(byLoad);
    if (!host) this.vacancies.waiting.add(this.service);
    return host;
  }

  private allows(host: Host): boolean {
    return (
      (this.providers.length === 0 || this.providers.includes(host.capacityProvider ?? '')) &&
      !(this.isOneToAHost && [...host.tasks].some((task) => task.request.service === this.service))
    );
  }
}
