import type { Obstacle } from './attributes.ts';
import { type Host, takesTasks } from './host.ts';
import { hasFailed, restartDelaySeconds, Scheduler } from './scheduler.ts';
import type { Task } from './task.ts';

/**
 * The scheduler of a DAEMON service. It keeps one task on every active host that meets its constraints. On a draining
 * host that task stops last.
 */
export class Daemon extends Scheduler {
  readonly isDaemon = true;
  private readonly byHost = new Map<Host, Task>();
  private readonly crashes = new Map<Host, number>();
  private readonly backingOff = new Set<Host>();
  private readonly toVisit = new Set<Host>();
  private readonly outdated = new Set<Task>();

  get desiredCount(): number {
    const { needs, cluster } = this;
    if (needs.constraints.length === 0) return cluster.activeHosts.size;
    return [...cluster.activeHosts].filter((host) => cluster.dependencies.attributes.meetsConstraints(host, needs))
      .length;
  }

  get percentages(): Scheduler['percentages'] {
    return {
      minimumHealthyPercent: this.given.deploymentConfiguration?.minimumHealthyPercent ?? 0,
      maximumPercent: 100,
    };
  }

  override open(): void {
    super.open();
    this.cluster.on('room', (host) => this.visit(host));
    for (const host of this.cluster.activeHosts) this.visit(host);
  }

  override reviewTasks(): void {
    super.reviewTasks();
    for (const host of this.cluster.activeHosts) this.visit(host);
  }

  review(task: Task): void {
    if (task.stop || task.request.deployment === this.deployments.primary) this.outdated.delete(task);
    else if (this.steady.has(task)) this.outdated.add(task);
    else this.stopTask(task);
  }

  override taskChanged(task: Task): void {
    super.taskChanged(task);
    if (task.host && task.standing === 'unhealthy') this.visit(task.host);
  }

  protected schedule(): void {
    const hasGivenUp = this.deployments.primary.state === 'FAILED';
    for (const task of this.outdated) {
      if (hasGivenUp || this.steady.size <= this.least) break;
      if (!task.isProtected) this.stopTask(task);
    }
    for (const host of this.toVisit) {
      this.toVisit.delete(host);
      const task = this.byHost.get(host);
      const isLast = host.status === 'DRAINING' && host.load === 0;
      if (task && (isLast || task.standing === 'unhealthy')) this.stopTask(task);
      if (task || hasGivenUp || !takesTasks(host) || this.backingOff.has(host)) continue;
      const shortage = this.shortageOn(host);
      if (shortage === 'constraints') continue;
      if (shortage) this.announceNoFit(host, shortage);
      else this.startTask(this.createTaskFor(host), host);
    }
  }

  protected placeInitialTasks(startedAt: number): void {
    for (const host of this.cluster.activeHosts)
      if (takesTasks(host) && !this.shortageOn(host)) this.createTaskFor(host).adopt(host, startedAt);
  }

  protected noteStarted({ host }: Task): void {
    if (host) this.crashes.delete(host);
  }

  protected noteGone(task: Task): void {
    const { host } = task;
    this.outdated.delete(task);
    if (!host) return;
    this.byHost.delete(host);
    this.visit(host);
    if (!hasFailed(task)) return;
    const crashes = (this.crashes.get(host) ?? 0) + 1;
    this.crashes.set(host, crashes);
    this.backingOff.add(host);
    this.cluster.environment.after(restartDelaySeconds(crashes), () => {
      this.backingOff.delete(host);
      this.visit(host);
    });
  }

  private shortageOn(host: Host): Obstacle | undefined {
    return this.cluster.dependencies.attributes.shortageOn(host, { ...this.needs, places: 0 });
  }

  private createTaskFor(host: Host): Task {
    const task = this.createTask();
    this.byHost.set(host, task);
    return task;
  }

  private visit(host: Host): void {
    this.toVisit.add(host);
    this.wake();
  }
}
