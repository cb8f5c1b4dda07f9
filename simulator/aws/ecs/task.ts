// A task's way through its states: https://docs.aws.amazon.com/AmazonECS/latest/developerguide/task-lifecycle-explanation.html
import { NEVER } from '../elb/health-check.ts';
import type { Cancel } from '../environment.ts';
import { arnOf } from '../place.ts';
import type { Cluster } from './cluster.ts';
import type { Definition } from './definitions.ts';
import type { Deployment } from './deployments.ts';
import type { Host } from './host.ts';
import { mappingsOf, type PortMapping, type TaskNeeds } from './needs.ts';
import type { Scheduler } from './scheduler.ts';
import { EXIT_ON_SIGTERM, STOPS, type Stop } from './stops.ts';
import { type TaskFaults, taskFaultsOf } from './task-faults.ts';
import { TaskHealth } from './task-health.ts';

export interface TaskRequest {
  definition: Definition;
  service?: Scheduler;
  deployment?: Deployment;
  startedBy?: string | undefined;
  group?: string | undefined;
}

/** How a task ends by itself, if it does. */
interface Exit {
  seconds: number;
  exitCode: number;
}

type Starting = 'PROVISIONING' | 'PENDING' | 'ACTIVATING';
type Status = Starting | 'RUNNING' | 'DEACTIVATING' | 'STOPPING' | 'DEPROVISIONING' | 'STOPPED';

/** The share of `taskStart` or `taskStop` that goes to a network interface, and to registering targets. */
const NETWORK_SHARE = 0.25;
/** How long a deployment watches a task that has no health check before it counts on it. */
const WATCH_SECONDS = 40;

export class Task {
  readonly id: string;
  readonly arn: string;
  readonly cluster: Cluster;
  readonly request: TaskRequest;
  readonly needs: TaskNeeds;
  /** The task's host. Unset on Fargate, and while the task waits for capacity. */
  host: Host | undefined;
  /** The task's own IP address, with awsvpc networking. Otherwise it has ports on its host. */
  address: string | undefined;
  bindings: PortMapping[] = [];
  faults: TaskFaults = {};
  health: TaskHealth | undefined;
  lastStatus: Status = 'PROVISIONING';
  /**
   * The task's health as its scheduler sees it. A `watched` task is healthy, but no older task is stopped for it yet.
   */
  standing: 'unproven' | 'watched' | 'steady' | 'unhealthy' = 'unproven';
  /** Why the task is stopping or has stopped. Set once its desired status is STOPPED. */
  stop: Stop | undefined;
  protectedUntil = 0;
  createdAt = Date.now();
  startedAt: number | undefined;
  stoppingAt: number | undefined;
  stoppedAt: number | undefined;
  private readonly timers: Cancel[] = [];

  constructor(cluster: Cluster, request: TaskRequest) {
    this.id = cluster.environment.hex(32);
    this.arn = arnOf(cluster.environment.world, 'ecs', `task/${cluster.name}/${this.id}`);
    this.cluster = cluster;
    this.request = request;
    this.needs = this.isDaemon ? { ...request.definition.needs, places: 0 } : request.definition.needs;
    cluster.addTask(this);
  }

  get isDaemon(): boolean {
    return this.request.service?.isDaemon ?? false;
  }

  /** A task that was told to stop no longer counts, though it still takes room. */
  get isRunning(): boolean {
    return this.lastStatus === 'RUNNING' && !this.stop;
  }

  get isProtected(): boolean {
    return this.protectedUntil > Date.now();
  }

  /** Sets up a task that the world starts with. It started well, even if a fault would break a new one on its host. */
  adopt(host: Host | undefined, startedAt: number, exit?: Exit): void {
    this.land(host);
    this.createdAt = startedAt - this.cluster.environment.world.timing.taskStart * 1000;
    this.run(startedAt, exit);
  }

  start(host: Host | undefined, exit?: Exit): void {
    this.land(host);
    this.launch(exit);
  }

  /** Only the agent can stop a running task; without it, the task stays as it is. */
  requestStop(stop: Stop): void {
    if (this.stop) return;
    if (!this.isRunning) {
      this.end(stop);
      return;
    }
    this.cancelTimers();
    this.change({ stop, stoppingAt: Date.now() });
    const seconds = this.cluster.environment.duration('taskStop');
    const draining = this.health?.withdraw();
    const detaching = this.address ? seconds * NETWORK_SHARE : undefined;
    // If ECS has no target or network interface to release, the last status stays RUNNING until the task has stopped.
    const status = (draining ?? detaching) === undefined ? 'RUNNING' : 'STOPPING';
    const steps = { DEACTIVATING: draining, [status]: seconds - (detaching ?? 0), DEPROVISIONING: detaching };
    this.pass(steps, () => this.end({ ...stop, exitCode: EXIT_ON_SIGTERM }));
  }

  exit(exitCode: number): void {
    if (this.host?.connected !== false) this.end(STOPS.exited(exitCode));
  }

  end(stop: Stop): void {
    this.cancelTimers();
    this.health?.withdraw();
    const times = { stoppingAt: this.stoppingAt ?? Date.now(), stoppedAt: Date.now() };
    this.change({ stop: { ...stop, ...this.stop }, lastStatus: 'STOPPED', ...times });
    this.cluster.retireTask(this);
  }

  private land(host: Host | undefined): void {
    const { record } = this.request.definition;
    if (!host || record.networkMode === 'awsvpc') this.address = this.cluster.dependencies.drawAddress();
    if (!host) return;
    this.host = host;
    this.bindings = mappingsOf(record).map((each) => ({ ...each, hostPort: each.hostPort || host.room.drawPort() }));
    this.cluster.placeTask(this, host);
  }

  private launch(exit: Exit | undefined): void {
    const { environment } = this.cluster;
    this.faults = taskFaultsOf(this);
    const { hang, crash } = this.faults;
    if (hang) {
      environment.context.faults.note(hang, this.host?.machine);
      this.lastStatus = 'PENDING';
      this.at(environment.startedAt + (hang.until ?? NEVER) * 1000, () => this.launch(exit));
      return;
    }
    const neverRuns = this.request.definition.isBroken || (crash && crash.after === undefined);
    const seconds = environment.duration('taskStart');
    const attaching = this.address ? seconds * NETWORK_SHARE : undefined;
    const registering = this.request.service?.balancers.length && !neverRuns ? seconds * NETWORK_SHARE : undefined;
    const PENDING = seconds - (attaching ?? 0) - (registering ?? 0);
    this.pass({ PROVISIONING: attaching, PENDING, ACTIVATING: registering }, () => {
      if (neverRuns) this.finish(1);
      else this.run(Date.now(), crash ? { seconds: Math.max(1, crash.after ?? 0), exitCode: 1 } : exit);
    });
  }

  private run(startedAt: number, exit: Exit | undefined): void {
    const health = new TaskHealth(this, startedAt);
    const { healthyAt, failure } = health;
    const isWatched = !health.hasChecks && this.request.deployment?.state === 'IN_PROGRESS';
    const steadyAt = isWatched ? startedAt + WATCH_SECONDS * 1000 : healthyAt;
    const standing = steadyAt <= Date.now() ? 'steady' : isWatched ? 'watched' : 'unproven';
    this.change({ lastStatus: 'RUNNING', startedAt, health, standing });
    if (standing !== 'steady') this.at(steadyAt, () => this.change({ standing: 'steady' }));
    if (failure) this.at(failure.at, () => this.change({ standing: 'unhealthy' }));
    if (exit) this.timers.push(this.cluster.environment.after(exit.seconds, () => this.finish(exit.exitCode)));
  }

  private finish(exitCode: number): void {
    if (this.faults.crash) this.cluster.environment.context.faults.note(this.faults.crash, this.host?.machine);
    this.exit(exitCode);
  }

  /** Steps through the statuses, spending the given seconds in each. It stalls if the agent disconnects. */
  private pass(steps: Partial<Record<Status, number | undefined>>, then: () => void): void {
    const [status, seconds] = Object.entries(steps).find(([, each]) => each !== undefined) ?? [];
    if (seconds === undefined) {
      then();
      return;
    }
    this.lastStatus = status as Status;
    this.at(Date.now() + Math.round(seconds * 1000), () => {
      if (this.host?.connected !== false) this.pass({ ...steps, [this.lastStatus]: undefined }, then);
    });
  }

  private at(time: number, action: () => void): void {
    if (time === NEVER) return;
    const { environment } = this.cluster;
    this.timers.push(environment[this.faults.mayFailForever ? 'after' : 'work']((time - Date.now()) / 1000, action));
  }

  private cancelTimers(): void {
    for (const cancel of this.timers.splice(0)) cancel();
  }

  private change(fields: Partial<Task>): void {
    Object.assign(this, fields);
    this.cluster.taskChanges++;
    this.request.service?.taskChanged(this);
  }
}
