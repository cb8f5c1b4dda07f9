import { Backoff } from '../backoff.ts';
import type { Host } from './host.ts';
import { restartDelay, Scheduler } from './scheduler.ts';
import type { Task } from './task.ts';

/** Keeps a count of tasks, and moves them off draining hosts within the service's percentages. */
export class Replica extends Scheduler {
  readonly isDaemon = false;
  /** Running tasks on draining hosts. */
  private readonly toMove = new Set<Task>();
  private readonly backoff = new Backoff(this.cluster.environment, this, restartDelay);

  get desiredCount(): number {
    return this.given.desiredCount;
  }

  get percentages(): Scheduler['percentages'] {
    const { minimumHealthyPercent = 100, maximumPercent = 200 } = this.given.deploymentConfiguration ?? {};
    return { minimumHealthyPercent, maximumPercent };
  }

  reconcile(): void {
    const { desiredCount, percentages } = this;
    const least = Math.ceil((desiredCount * percentages.minimumHealthyPercent) / 100);
    const most = Math.max(desiredCount, Math.floor((desiredCount * percentages.maximumPercent) / 100));
    const staying = (): number => this.tasks.size - this.toMove.size;
    while (staying() < desiredCount && this.tasks.size < most && !this.backoff.isPaused && this.startOne());
    // Replacements come first. Only where none can start does the service go down toward its minimum.
    for (const task of this.toMove) {
      const cannotReplace = staying() < desiredCount && !this.backoff.isPaused;
      if (this.running <= (cannotReplace ? least : desiredCount)) break;
      this.stopTask(task);
    }
    if (staying() > desiredCount)
      for (const task of this.spareFirst().slice(0, staying() - desiredCount)) this.stopTask(task);
  }

  hostChanged(task: Task): void {
    if (task.stop) return;
    if (task.host?.status !== 'DRAINING') this.toMove.delete(task);
    else if (task.isRunning) this.toMove.add(task);
    else this.stopTask(task);
    this.backoff.reset();
  }

  protected placeInitialTasks(): void {
    while (this.tasks.size < this.desiredCount) {
      const host = this.onFargate() ? undefined : this.cluster.vacancies.pick('spread', (each) => this.accepts(each));
      if (!host && !this.onFargate()) return;
      this.createTask(host).run();
    }
  }

  protected noteStarted(): void {
    this.backoff.reset();
  }

  protected noteGone(task: Task): void {
    this.toMove.delete(task);
    if (task.stop?.exitCode === 1 && task.startedAt === undefined) this.backoff.fail();
  }

  private startOne(): boolean {
    const { vacancies, waitingForRoom, environment } = this.cluster;
    const host = this.onFargate()
      ? undefined
      : vacancies.pick(environment.world.placement, (each) => this.accepts(each));
    if (host || this.onFargate()) {
      this.startTask(host);
      return true;
    }
    waitingForRoom.add(this);
    this.announce('was unable to place a task because no container instance met all of its requirements.');
    return false;
  }

  private onFargate(): boolean {
    const { launchType, capacityProviderStrategy = [] } = this.given;
    return (
      launchType === 'FARGATE' || capacityProviderStrategy.some((each) => each.capacityProvider.startsWith('FARGATE'))
    );
  }

  private accepts(host: Host): boolean {
    const { capacityProviderStrategy: strategy = [], placementConstraints = [] } = this.given;
    const distinct = placementConstraints.some(({ type }) => type === 'distinctInstance');
    return (
      (strategy.length === 0 || strategy.some((each) => each.capacityProvider === host.capacityProvider)) &&
      !(distinct && [...host.tasks].some((task) => task.request.service === this))
    );
  }

  /** Pending tasks, then those on the fullest hosts. */
  private spareFirst(): Task[] {
    const rank = (task: Task): number => (task.isRunning ? (task.host?.load ?? 0) : Number.MAX_SAFE_INTEGER);
    return [...this.tasks].filter((task) => !this.toMove.has(task)).sort((a, b) => rank(b) - rank(a));
  }
}
