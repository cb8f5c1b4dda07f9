// A service's deployments: the primary one, and those whose tasks it is replacing.
import type * as sdk from '@aws-sdk/client-ecs';
import type { Definition } from './definitions.ts';
import type { Scheduler } from './scheduler.ts';
import type { Task } from './task.ts';

export interface Deployment {
  id: string;
  definition: Definition;
  /** The service's settings when the deployment began. */
  settings: Pick<sdk.Deployment, 'serviceConnectConfiguration' | 'volumeConfigurations'>;
  state: sdk.DeploymentRolloutState;
  /** Its tasks whose desired status is RUNNING. */
  tasks: Set<Task>;
  /** Failures since the last healthy task. */
  failedTasks: number;
  createdAt: number;
  updatedAt: number;
}

const REASONS = {
  IN_PROGRESS: (id: string): string => `ECS deployment ${id} in progress.`,
  COMPLETED: (id: string): string => `ECS deployment ${id} completed.`,
  FAILED: (): string => 'ECS deployment circuit breaker: tasks failed to start.',
};

export class Deployments {
  primary: Deployment;
  private readonly service: Scheduler;
  private older: Deployment[] = [];
  private lastCompleted: Deployment | undefined;

  constructor(service: Scheduler, definition: Definition) {
    this.service = service;
    this.primary = this.create(definition);
  }

  /** Marks the primary deployment as completed long ago, for a service that the world starts with. */
  settle(since: number): void {
    this.lastCompleted = Object.assign(this.primary, { state: 'COMPLETED', createdAt: since, updatedAt: since });
  }

  begin(definition: Definition): Deployment {
    this.promote(this.create(definition));
    return this.primary;
  }

  /** Rolls a deployment back to the last one that completed, and keeps the tasks that the earlier one still has. */
  withdraw(deployment: Deployment): void {
    const { primary, lastCompleted } = this;
    if (deployment !== primary || !lastCompleted || lastCompleted === primary) return;
    this.service.announce(`rolling back to deployment ${lastCompleted.id}.`);
    this.promote(Object.assign(lastCompleted, { state: 'IN_PROGRESS', failedTasks: 0, updatedAt: Date.now() }));
  }

  /** Completes the primary deployment, or trips its circuit breaker. */
  review(): void {
    const { primary, service } = this;
    if (primary.state !== 'IN_PROGRESS') return;
    const { enable, rollback } = service.given.deploymentConfiguration?.deploymentCircuitBreaker ?? {};
    if (enable && primary.failedTasks >= Math.min(200, Math.max(3, Math.ceil(service.desiredCount / 2)))) {
      Object.assign(primary, { state: 'FAILED', updatedAt: Date.now() });
      service.announce(`(deployment ${primary.id}) deployment failed: tasks failed to start.`);
      if (rollback) this.withdraw(primary);
    } else if (service.tasks.size === primary.tasks.size && service.steady.size >= service.desiredCount) {
      this.lastCompleted = Object.assign(primary, { state: 'COMPLETED', updatedAt: Date.now() });
      service.announce(`(deployment ${primary.id}) deployment completed.`);
      service.announce('has reached a steady state.');
    }
  }

  describe(): sdk.Deployment[] {
    return [this.primary, ...this.older.filter(({ tasks }) => tasks.size > 0)].map((deployment) => {
      const { id, definition, state, tasks, failedTasks, createdAt, updatedAt } = deployment;
      const isPrimary = deployment === this.primary;
      const runningCount = [...tasks].filter((task) => task.isRunning).length;
      return {
        id,
        status: isPrimary ? 'PRIMARY' : 'ACTIVE',
        taskDefinition: definition.arn,
        desiredCount: isPrimary ? this.service.desiredCount : tasks.size,
        runningCount,
        pendingCount: tasks.size - runningCount,
        failedTasks,
        createdAt: new Date(createdAt),
        updatedAt: new Date(updatedAt),
        ...deployment.settings,
        rolloutState: state,
        rolloutStateReason: REASONS[state](id),
      };
    });
  }

  private promote(deployment: Deployment): void {
    this.older = [this.primary, ...this.older].filter((each) => each !== deployment && each.tasks.size > 0);
    this.primary = deployment;
    this.service.reviewTasks();
  }

  private create(definition: Definition): Deployment {
    const id = `ecs-svc/${Number.parseInt(this.service.cluster.environment.hex(12), 16)}`;
    const times = { createdAt: Date.now(), updatedAt: Date.now() };
    const { serviceConnectConfiguration, volumeConfigurations } = this.service.given;
    const settings = { serviceConnectConfiguration, volumeConfigurations };
    return { id, definition, settings, state: 'IN_PROGRESS', tasks: new Set(), failedTasks: 0, ...times };
  }
}
