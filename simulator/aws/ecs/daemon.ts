import { type Host, takesTasks } from './host.ts';
import { restartDelay, Scheduler } from './scheduler.ts';
import type { Task } from './task.ts';

/** Keeps one task on every active host. On a draining host it stops last. */
export class Daemon extends Scheduler {
  readonly isDaemon = true;
  private readonly byHost = new Map<Host, Task>();
  private readonly crashes = new Map<Host, number>();
  private readonly resting = new Set<Host>();
  private readonly toVisit = new Set<Host>();

  get desiredCount(): number {
    return this.cluster.registered().filter((host) => host.status === 'ACTIVE').length;
  }

  get percentages(): Scheduler['percentages'] {
    return {
      minimumHealthyPercent: this.given.deploymentConfiguration?.minimumHealthyPercent ?? 0,
      maximumPercent: 100,
    };
  }

  reconcile(): void {
    for (const host of this.toVisit) {
      this.toVisit.delete(host);
      const task = this.byHost.get(host);
      if (task && host.status === 'DRAINING' && host.load === 0) this.stopTask(task);
      if (!task && takesTasks(host) && !this.resting.has(host)) this.startTask(host);
    }
  }

  hostChanged({ host }: Task): void {
    if (host) this.visit(host);
  }

  protected placeInitialTasks(): void {
    for (const host of this.cluster.registered().filter(takesTasks)) this.createTask(host).run();
    this.cluster.on('host', (host) => this.visit(host)).on('load', (host) => this.visit(host));
  }

  protected override createTask(host: Host): Task {
    const task = super.createTask(host);
    this.byHost.set(host, task);
    return task;
  }

  protected noteStarted({ host }: Task): void {
    if (host) this.crashes.delete(host);
  }

  protected noteGone({ host, stop }: Task): void {
    if (!host) return;
    this.byHost.delete(host);
    this.visit(host);
    if (stop?.exitCode !== 1) return;
    const crashes = (this.crashes.get(host) ?? 0) + 1;
    this.crashes.set(host, crashes);
    this.resting.add(host);
    this.cluster.environment.after(restartDelay(crashes), () => {
      this.resting.delete(host);
      this.visit(host);
    });
  }

  private visit(host: Host): void {
    this.toVisit.add(host);
    this.cluster.environment.wake(this);
  }
}
