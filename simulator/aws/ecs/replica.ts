import { Backoff } from '../backoff.ts';
import { Placement } from './placement.ts';
import { restartDelaySeconds, Scheduler } from './scheduler.ts';
import type { Task } from './task.ts';

/**
 * The scheduler of a REPLICA service. It replaces tasks that are unhealthy, outdated or on draining hosts, within the
 * service's minimum and maximum percentages.
 */
export class Replica extends Scheduler {
  readonly isDaemon = false;
  /** Tasks that are PROVISIONING until managed scaling brings a host, or one has room. */
  readonly waiting = new Set<Task>();
  /** Running tasks of an older deployment, or on a draining host. */
  private readonly toMove = new Set<Task>();
  private readonly unhealthy = new Set<Task>();
  private readonly backoff = new Backoff(this.cluster.environment, this, restartDelaySeconds);
  placement = new Placement(this);

  get desiredCount(): number {
    return this.given.desiredCount;
  }

  get percentages(): Scheduler['percentages'] {
    const { minimumHealthyPercent = 100, maximumPercent = 200 } = this.given.deploymentConfiguration ?? {};
    return { minimumHealthyPercent, maximumPercent };
  }

  override reviewTasks(): void {
    this.placement = new Placement(this);
    this.backoff.reset();
    super.reviewTasks();
  }

  review(task: Task): void {
    if (task.stop) return;
    const mustGo = task.host?.status === 'DRAINING' || task.request.deployment !== this.deployments.primary;
    if (!mustGo) this.toMove.delete(task);
    else if (this.steady.has(task) || (task.isProtected && !this.unhealthy.has(task))) this.toMove.add(task);
    else this.stopTask(task);
    this.backoff.reset();
  }

  override taskChanged(task: Task): void {
    super.taskChanged(task);
    if (task.isRunning && task.standing === 'unhealthy') {
      this.toMove.delete(task);
      this.unhealthy.add(task);
    } else if (this.unhealthy.delete(task)) this.review(task);
  }

  protected schedule(): void {
    const { desiredCount, least } = this;
    const most = Math.max(desiredCount, Math.floor((desiredCount * this.percentages.maximumPercent) / 100));
    const staying = (): number => this.tasks.size - this.toMove.size - this.unhealthy.size;
    const mayStart = !this.backoff.isPaused && this.deployments.primary.state !== 'FAILED';
    this.placeWaiting();
    while (mayStart && staying() < desiredCount && this.tasks.size < most && this.startOne());
    // Replacements come first. Only where none can start does the service go down toward its minimum.
    const cannotReplace = (): boolean => mayStart && staying() - this.waiting.size < desiredCount;
    for (const task of this.unhealthy)
      if (cannotReplace() || this.steady.size + this.unhealthy.size > desiredCount) this.stopTask(task);
    const stopsFirst = !this.cluster.environment.world.assume.drainStartsFirst;
    for (const task of this.toMove) {
      const goesDown = cannotReplace() || (stopsFirst && task.host?.status === 'DRAINING');
      if (this.steady.size <= (goesDown ? least : desiredCount)) break;
      if (!task.isProtected) this.stopTask(task);
    }
    if (staying() > desiredCount)
      for (const task of this.scaleInOrder().slice(0, staying() - desiredCount)) this.stopTask(task);
  }

  protected placeInitialTasks(startedAt: number): void {
    while (this.tasks.size < this.desiredCount) {
      const host = this.placement.pick('spread');
      if (!host && !this.placement.isOnFargate) return;
      this.createTask().adopt(host, startedAt);
    }
  }

  protected noteStarted(): void {
    this.backoff.reset();
  }

  protected noteGone(task: Task): void {
    this.toMove.delete(task);
    this.waiting.delete(task);
    if (task.stop?.exitCode === 1 && task.startedAt === undefined) this.backoff.fail();
  }

  private placeWaiting(): void {
    for (const task of this.waiting) {
      const host = this.placement.pick();
      if (!host) return;
      this.waiting.delete(task);
      this.startTask(task, host);
    }
  }

  private startOne(): boolean {
    const { placement, cluster } = this;
    const host = placement.pick();
    if (host || placement.isOnFargate) this.startTask(this.createTask(), host);
    else if (placement.scalingProvider) {
      this.waiting.add(this.createTask());
      cluster.dependencies.emit('waiting', placement.scalingProvider);
    } else {
      const { closest } = placement;
      this.announceNoFit(closest, closest && placement.shortageOn(closest));
      return false;
    }
    return true;
  }

  /**
   * The order in which a scale-in stops tasks: those without a host, then those not yet steady, then those on the
   * fullest hosts.
   */
  private scaleInOrder(): Task[] {
    const rank = (task: Task): number =>
      this.steady.has(task) ? (task.host?.load ?? 0) : Number.MAX_SAFE_INTEGER - Number(Boolean(task.host));
    return [...this.tasks]
      .filter((task) => !this.toMove.has(task) && !this.unhealthy.has(task) && !task.isProtected)
      .sort((a, b) => rank(b) - rank(a));
  }
}
