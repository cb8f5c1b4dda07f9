import type { Service, ServiceEvent } from '@aws-sdk/client-ecs';
import type { TargetGroup } from '../elb/target-groups.ts';
import { type Controller, HOUR_MS } from '../environment.ts';
import { arnOf } from '../place.ts';
import type { World } from '../world/index.ts';
import type { Obstacle } from './attributes.ts';
import type { Cluster } from './cluster.ts';
import { Deployments } from './deployments.ts';
import type { Host } from './host.ts';
import { expressionsOf, needsInService, type TaskNeeds } from './needs.ts';
import { STOPS } from './stops.ts';
import { Task } from './task.ts';

export type GivenService = World['services'][number];

export interface Balancer {
  group: TargetGroup;
  containerName?: string | undefined;
  containerPort?: number | undefined;
}

const MOST_EVENTS = 100;
/** How long the services that a world starts with have been as they are. */
const AT_REST_MS = 24 * HOUR_MS;
const SHORTAGES: Record<Obstacle, string> = {
  cpu: 'has insufficient CPU units available',
  gpus: 'has insufficient GPU resource available',
  memory: 'has insufficient memory available',
  places: 'has insufficient memory available',
  ports: 'is already using a port required by your task',
  attributes: 'is missing an attribute required by your task',
  constraints: 'encountered error "MemberOf placement constraint unsatisfied."',
};

/** ECS retries crashing tasks at once for a while, and then ever more slowly. */
export function restartDelaySeconds(failures: number): number {
  return Math.min(900, Math.max(1, 2 ** (failures - 8)));
}

/** An ECS service, and the scheduler that keeps its tasks running. */
export abstract class Scheduler implements Controller {
  readonly cluster: Cluster;
  readonly name: string;
  readonly arn: string;
  readonly deployments: Deployments;
  abstract readonly isDaemon: boolean;
  /**
   * Tasks whose desired status is RUNNING. `running` have started, and `steady` are those that the scheduler counts as
   * healthy.
   */
  readonly tasks = new Set<Task>();
  readonly running = new Set<Task>();
  readonly steady = new Set<Task>();
  given: GivenService;
  balancers: Balancer[];
  private readonly healthy = new Set<Task>();
  private readonly events: ServiceEvent[] = [];
  private isPopulated = false;

  constructor(cluster: Cluster, given: GivenService) {
    this.cluster = cluster;
    this.given = given;
    cluster.dependencies.attributes.noteConstraints(expressionsOf(given));
    this.name = given.serviceName;
    this.arn = arnOf(cluster.environment.world, 'ecs', `service/${cluster.name}/${this.name}`);
    this.balancers = this.findBalancers();
    this.deployments = new Deployments(this, cluster.dependencies.definitions.get(given.taskDefinition ?? this.name));
  }

  abstract get desiredCount(): number;
  abstract get percentages(): { minimumHealthyPercent: number; maximumPercent: number };
  /** Called when this task's host, or the primary deployment, has changed. */
  abstract review(task: Task): void;
  protected abstract schedule(): void;
  protected abstract placeInitialTasks(startedAt: number): void;
  protected abstract noteStarted(task: Task): void;
  protected abstract noteGone(task: Task): void;

  /** What a new task of the service asks of its host. */
  get needs(): TaskNeeds {
    return needsInService(this.deployments.primary.definition.needs, this.given);
  }

  /** Places the tasks of a service that the world starts with. */
  populate(): void {
    const since = Date.now() - AT_REST_MS;
    this.deployments.settle(since);
    this.placeInitialTasks(since);
  }

  open(): void {
    this.isPopulated = true;
    this.recordCounts();
    this.wake();
  }

  update(changes: Partial<GivenService>): void {
    this.given = { ...this.given, ...changes };
    this.cluster.dependencies.attributes.noteConstraints(expressionsOf(this.given));
    this.balancers = this.findBalancers();
    this.wake();
  }

  wake(): void {
    this.cluster.environment.wake(this);
  }

  reconcile(): void {
    this.deployments.review();
    this.schedule();
  }

  reviewTasks(): void {
    for (const task of [...this.tasks]) this.review(task);
    this.wake();
  }

  taskChanged(task: Task): void {
    const { isRunning, standing, request } = task;
    const startedOrStopped = toggle(this.running, task, isRunning);
    const turned = toggle(this.healthy, task, isRunning && (standing === 'steady' || standing === 'watched'));
    toggle(this.steady, task, isRunning && standing === 'steady');
    if (turned) this.recordHealth(task);
    if (this.isPopulated && (startedOrStopped || turned)) this.recordCounts();
    if (isRunning && startedOrStopped) this.noteStarted(task);
    if (request.deployment && this.steady.has(task)) request.deployment.failedTasks = 0;
    if (task.stop && this.tasks.delete(task)) {
      request.deployment?.tasks.delete(task);
      if (request.deployment?.state === 'IN_PROGRESS' && hasFailed(task)) request.deployment.failedTasks++;
      this.noteGone(task);
    }
    this.wake();
  }

  describe(): Service {
    const { serviceConnectConfiguration: _connect, volumeConfigurations: _volumes, ...settings } = this.given;
    return {
      deploymentController: { type: 'ECS' },
      launchType: this.given.capacityProviderStrategy?.length ? undefined : 'EC2',
      ...settings,
      desiredCount: this.desiredCount,
      runningCount: this.running.size,
      pendingCount: this.tasks.size - this.running.size,
      serviceArn: this.arn,
      clusterArn: this.cluster.arn,
      taskDefinition: this.deployments.primary.definition.arn,
      deploymentConfiguration: { ...this.given.deploymentConfiguration, ...this.percentages },
      deployments: this.deployments.describe(),
      events: this.events,
    };
  }

  announce(text: string): void {
    const message = `(service ${this.name}) ${text}`;
    if (this.events[0]?.message === message) return;
    this.events.unshift({ id: this.cluster.environment.hex(8), createdAt: new Date(), message });
    this.events.length = Math.min(this.events.length, MOST_EVENTS);
  }

  /** The fewest steady tasks that `minimumHealthyPercent` allows. */
  protected get least(): number {
    return Math.ceil((this.desiredCount * this.percentages.minimumHealthyPercent) / 100);
  }

  protected createTask(): Task {
    const { primary: deployment } = this.deployments;
    const request = { definition: deployment.definition, startedBy: deployment.id, group: `service:${this.name}` };
    const task = new Task(this.cluster, { ...request, service: this, deployment });
    this.tasks.add(task);
    deployment.tasks.add(task);
    return task;
  }

  protected startTask(task: Task, host: Host | undefined): void {
    task.start(host);
    this.announce(`has started 1 tasks: (task ${task.id}).`);
  }

  protected stopTask(task: Task): void {
    const failure = task.standing === 'unhealthy' ? task.health?.failure : undefined;
    const usual =
      task.host?.status === 'DRAINING' ? STOPS.drained(this.name) : STOPS.scaled(this.deployments.primary.id);
    task.requestStop(failure?.stop ?? usual);
    this.announce(`has stopped 1 running tasks: (task ${task.id}).`);
  }

  protected announceNoFit(closest: Host | undefined, shortage: Obstacle | undefined): void {
    const why =
      closest && shortage && ` The closest matching (container-instance ${closest.id}) ${SHORTAGES[shortage]}.`;
    this.announce(`was unable to place a task because no container instance met all of its requirements.${why ?? ''}`);
  }

  /** A snapshot's service may name a target group that the world leaves out. */
  private findBalancers(): Balancer[] {
    return (this.given.loadBalancers ?? []).flatMap((given) => {
      const group = this.cluster.dependencies.targetGroups.get(given.targetGroupArn ?? '');
      if (group) group.isForTasks = true;
      return group ? { ...given, group } : [];
    });
  }

  private recordHealth(task: Task): void {
    const row = { task: task.id, service: this.name, host: task.host?.instanceId, healthy: this.healthy.has(task) };
    this.cluster.environment.context.record({ type: 'task', ...row });
  }

  private recordCounts(): void {
    const counts = { running: this.running.size, healthy: this.healthy.size };
    this.cluster.environment.context.record({ type: 'tasks', service: this.name, ...counts });
  }
}

/** True if the task crashed, or was stopped for failing a health check. */
export function hasFailed({ stop, standing }: Task): boolean {
  return stop?.exitCode === 1 || standing === 'unhealthy';
}

/** Adds or removes the task, and returns whether that changed the set. */
function toggle(set: Set<Task>, task: Task, isIn: boolean): boolean {
  if (set.has(task) === isIn) return false;
  if (isIn) set.add(task);
  else set.delete(task);
  return true;
}
