import { EventEmitter } from 'node:events';
import { type Environment, HOUR_MS } from '../environment.ts';
import { arnOf, type Place } from '../place.ts';
import type { World } from '../world/index.ts';
import type { Clusters } from './clusters.ts';
import type { Host } from './host.ts';
import type { Scheduler } from './scheduler.ts';
import type { Stop } from './stops.ts';
import type { Task } from './task.ts';
import { Vacancies } from './vacancies.ts';

type Registration = Partial<Host> & Pick<Host, 'instanceId' | 'machine' | 'capacityProvider' | 'room' | 'registeredAt'>;

/**
 * An ECS cluster. Emits `room` when a host changes or loses a task, before replica services are woken, so that daemons
 * are placed first.
 */
export class Cluster extends EventEmitter<{ room: [Host] }> {
  readonly dependencies: Clusters;
  readonly environment: Environment;
  readonly record: World['clusters'][number];
  readonly name: string;
  readonly arn: string;
  /** Container instances by ID, including inactive ones. */
  readonly hosts = new Map<string, Host>();
  readonly activeHosts = new Set<Host>();
  readonly services = new Map<string, Scheduler>();
  newestHost: Host | undefined;
  /**
   * A counter that goes up whenever a task is created or changes, so that a cached listing can tell that it is stale.
   */
  taskChanges = 0;
  private readonly vacancies = new Map<string, Vacancies>();
  private readonly tasks = new Map<string, Task>();
  private readonly stoppedTasks = new Map<string, Task>();

  constructor(dependencies: Clusters, record: Cluster['record']) {
    super();
    const { environment } = dependencies;
    this.setMaxListeners(0);
    this.dependencies = dependencies;
    this.environment = environment;
    this.record = record;
    this.name = record.clusterName;
    this.arn = clusterArnOf(environment.world, this.name);
  }

  registered(): Host[] {
    return [...this.hosts.values()].filter((host) => host.status !== 'INACTIVE');
  }

  register(known: Registration): Host {
    const id = known.id ?? this.environment.hex(32);
    const host: Host = {
      arn: arnOf(this.environment.world, 'ecs', `container-instance/${this.name}/${id}`),
      status: 'ACTIVE',
      connected: true,
      tasks: new Set(),
      load: 0,
      stoppedTasks: new Set(),
      ...known,
      id,
    };
    this.hosts.set(id, host);
    this.newestHost = host;
    this.dependencies.attributes.noteHost(host);
    this.recordAgent(host);
    this.hostChanged(host);
    return host;
  }

  setStatus(host: Host, status: 'ACTIVE' | 'DRAINING'): void {
    if (host.status === status) return;
    host.status = status;
    this.environment.context.record({ type: 'drain', id: host.instanceId, draining: status === 'DRAINING' });
    this.recordIfEmpty(host);
    this.hostChanged(host);
  }

  disconnect(host: Host): void {
    if (!host.connected) return;
    host.connected = false;
    this.recordAgent(host);
    this.hostChanged(host);
  }

  deregister(host: Host, stop: Stop): void {
    host.status = 'INACTIVE';
    this.disconnect(host);
    this.endTasks(host, stop);
    this.hostChanged(host);
  }

  endTasks(host: Host, stop: Stop): void {
    for (const task of [...host.tasks]) task.end(stop);
  }

  /**
   * The index of hosts with room for one kind of task. Services whose tasks suit the same hosts give the same `kind`,
   * and share one index.
   */
  vacanciesOf(kind: string, suits: (host: Host) => boolean): Vacancies {
    const known = this.vacancies.get(kind);
    if (known) return known;
    const vacancies = new Vacancies(suits);
    for (const host of this.activeHosts) vacancies.update(host);
    this.vacancies.set(kind, vacancies);
    return vacancies;
  }

  addTask(task: Task): void {
    this.tasks.set(task.id, task);
    this.taskChanges++;
  }

  placeTask(task: Task, host: Host): void {
    host.tasks.add(task);
    host.room.take(task.needs);
    this.changeLoad(host, task.isDaemon ? 0 : 1);
  }

  retireTask(task: Task): void {
    const { host } = task;
    this.fileAsStopped(task);
    if (!host) return;
    host.tasks.delete(task);
    host.room.release(task.needs);
    this.emit('room', host);
    this.changeLoad(host, task.isDaemon ? 0 : -1);
  }

  fileAsStopped(task: Task): void {
    this.tasks.delete(task.id);
    this.stoppedTasks.set(task.id, task);
    task.host?.stoppedTasks.add(task);
    this.forgetOldTasks();
  }

  findTask(id: string): Task | undefined {
    this.forgetOldTasks();
    return this.tasks.get(id) ?? this.stoppedTasks.get(id);
  }

  /** Desired status STOPPED covers tasks that are still stopping. */
  tasksWithDesiredStatus(be: 'RUNNING' | 'STOPPED', host?: Host): Task[] {
    const current = [...(host?.tasks ?? this.tasks.values())];
    if (be === 'RUNNING') return current.filter((task) => !task.stop);
    this.forgetOldTasks();
    return [...current.filter((task) => task.stop), ...(host?.stoppedTasks ?? this.stoppedTasks.values())];
  }

  /** As on AWS, a stopped task can still be described for an hour. */
  private forgetOldTasks(): void {
    for (const task of this.stoppedTasks.values()) {
      if (Date.now() - (task.stoppedAt ?? 0) < HOUR_MS) return;
      this.stoppedTasks.delete(task.id);
      task.host?.stoppedTasks.delete(task);
    }
  }

  private changeLoad(host: Host, by: number): void {
    host.load += by;
    this.offerRoom(host);
    if (by === 0) return;
    if (!host.machine?.stateReason) this.recordIfEmpty(host);
    this.dependencies.emit('load', host);
  }

  private hostChanged(host: Host): void {
    if (host.status === 'ACTIVE') this.activeHosts.add(host);
    else this.activeHosts.delete(host);
    this.emit('room', host);
    this.offerRoom(host);
    for (const task of [...host.tasks]) task.request.service?.review(task);
    this.dependencies.emit('host', host);
  }

  private offerRoom(host: Host): void {
    for (const vacancies of this.vacancies.values()) {
      if (!vacancies.update(host)) continue;
      for (const service of vacancies.waiting) this.environment.wake(service);
      vacancies.waiting.clear();
    }
  }

  private recordAgent({ instanceId: id, connected }: Host): void {
    this.environment.context.record({ type: 'agent', id, cluster: this.name, connected });
  }

  private recordIfEmpty({ status, load, instanceId: id }: Host): void {
    if (status === 'DRAINING' && load === 0) this.environment.context.record({ type: 'empty', id });
  }
}

export function clusterArnOf(place: Place, name: string): string {
  return arnOf(place, 'ecs', `cluster/${name}`);
}
