// One pass of an instance refresh over a group, batch by batch: the live instances first, then the warm pool.
import { causes } from './causes.ts';
import { terminate } from './departure.ts';
import type { Group } from './group.ts';
import { isServing, type Member, type Pool } from './pool.ts';
import type { Preferences } from './preferences.ts';
import { inBalancedOrder, sortByTerminationPolicy } from './termination-order.ts';

export class Replacement {
  readonly total: number;
  /** The terminations that this pass began and that have not ended. */
  readonly leaving = new Set<Member>();
  private readonly group: Group;
  private readonly preferences: Preferences;
  private readonly onProgress: () => void;
  /** Old instances that were not yet told to terminate, in the order of the termination policies. */
  private readonly remaining: Set<Member>;
  private batch: { pool: Pool; toTerminate: Set<Member> } | undefined;

  constructor(group: Group, preferences: Preferences, old: readonly Member[], onProgress: () => void) {
    this.group = group;
    this.preferences = preferences;
    this.onProgress = onProgress;
    this.remaining = new Set(sortByTerminationPolicy(group, old));
    this.total = this.left().length;
  }

  left(): Member[] {
    return [...this.remaining].filter((member) => this.isLeft(member));
  }

  /** Works on the current batch, and returns whether it is finished. */
  finishBatch(): boolean {
    if (!this.batch) return true;
    const { pool, toTerminate } = this.batch;
    const { group } = this;
    const target = group.targetOf(pool);
    const { floor, ceiling } = this.bounds(pool);
    for (const old of toTerminate) {
      if (old.pool !== pool || !this.isLeft(old) || !this.mayTerminate(old)) toTerminate.delete(old);
      else if (Date.now() < old.healthKnownAt) continue;
      else if (old.phase !== 'ready' || pool.counted - pool.weightOf(old) >= floor) this.retire(old);
      else break;
    }
    this.retireSurplus(pool);
    const weights = [...toTerminate].filter(isServing).map((old) => pool.weightOf(old));
    const wanted = weights.reduce((sum, weight) => sum + weight, target);
    // The ceiling is raised to fit the heaviest instance. One that weighs more than the room between the bounds could
    // otherwise never be replaced.
    const most = weights.reduce((limit, weight) => Math.max(limit, floor + weight), ceiling);
    while (pool.capacity < Math.min(wanted, most) && group.lifecycle.launch(pool, causes.refreshLaunch()));
    if (toTerminate.size > 0 || !this.isSettled(pool)) return false;
    this.batch = undefined;
    return true;
  }

  /**
   * Picks at most `count` instances to terminate next. Returns `blocked` if old instances remain but none may be
   * terminated.
   */
  beginBatch(count: number): 'begun' | 'blocked' | 'done' {
    const { live, warm } = this.group;
    const left = this.left();
    if (left.length === 0) return this.isSettled(live) ? 'done' : 'blocked';
    const pool = left.some((member) => member.pool === live) ? live : warm;
    this.retireSurplus(pool);
    const { floor, ceiling } = this.bounds(pool);
    const toTerminate = new Set<Member>();
    let room = ceiling - floor;
    for (const member of this.terminable(pool)) {
      if (room <= 0 || toTerminate.size >= count) break;
      if (toTerminate.size > 0 && pool.weightOf(member) > room) continue;
      toTerminate.add(member);
      room -= pool.weightOf(member);
    }
    if (toTerminate.size === 0) return 'blocked';
    this.batch = { pool, toTerminate };
    return 'begun';
  }

  /** What the refresh is waiting for, as its StatusReason. */
  obstacle(): string {
    const left = this.left();
    if (this.leaving.size > 0) return 'Waiting for instances to terminate before continuing.';
    if (this.group.backoff.failures > 0) return 'Waiting for failed launches to be retried.';
    if (this.batch) return 'Waiting for instances to be in service and warm up before continuing.';
    if (left.some((member) => member.state === 'Standby'))
      return 'Waiting for instances in standby to return to service.';
    const guarded = left.find((member) => !this.mayTerminate(member) && member.protected);
    if (guarded)
      return `Waiting for remaining instances to be available. For example: ${guarded.machine.id} is protected. Remove instance scale-in protection to continue.`;
    return 'Waiting for room within the healthy percentages and the maximum size.';
  }

  /**
   * The least and the most capacity that the refresh allows. AWS rounds the minimum up and the maximum down. With no
   * room between them, an explicit maximum means that it launches first.
   */
  private bounds(pool: Pool): { floor: number; ceiling: number } {
    const { MinHealthyPercentage: min, MaxHealthyPercentage: max } = this.preferences;
    const { attributes, dependencies } = this.group;
    const target = this.group.targetOf(pool);
    let floor = Math.ceil((target * min) / 100);
    let ceiling = Math.floor((target * (max ?? 100)) / 100);
    if (ceiling === floor && max === undefined) floor--;
    else if (ceiling === floor) ceiling++;
    const capped = !pool.isWarm && !dependencies.environment.world.assume.surgePastMaxSize;
    return { floor, ceiling: capped ? Math.min(ceiling, attributes.MaxSize) : ceiling };
  }

  /**
   * An instance refresh does not pair old and new instances: any ready instance above the desired capacity lets an old
   * one be terminated.
   */
  private retireSurplus(pool: Pool): void {
    const surplus = (): number => pool.counted - this.group.targetOf(pool);
    if (surplus() <= 0) return;
    for (const member of this.terminable(pool)) {
      if (surplus() <= 0) return;
      if (member.phase === 'ready' && pool.weightOf(member) <= surplus()) this.retire(member);
    }
  }

  private terminable(pool: Pool): Iterable<Member> {
    const candidates = this.left().filter((member) => member.pool === pool && this.mayTerminate(member));
    return inBalancedOrder(this.group, pool, candidates);
  }

  private retire(member: Member): void {
    this.remaining.delete(member);
    this.batch?.toTerminate.delete(member);
    this.leaving.add(member);
    this.onProgress();
    terminate(this.group, member, causes.refresh());
  }

  private isSettled(pool: Pool): boolean {
    const waits =
      this.group.dependencies.environment.world.assume.nextBatchWaitsForTermination && this.leaving.size > 0;
    return !waits && pool.counted === pool.capacity && pool.counted >= this.group.targetOf(pool);
  }

  private isLeft(member: Member): boolean {
    const { ScaleInProtectedInstances, StandbyInstances } = this.preferences;
    if (member.phase === 'aside') return member.state === 'Standby' && StandbyInstances !== 'Ignore';
    return member.phase !== 'leaving' && !(hasScaleInProtection(member) && ScaleInProtectedInstances === 'Ignore');
  }

  private mayTerminate(member: Member): boolean {
    const { ScaleInProtectedInstances, StandbyInstances } = this.preferences;
    if (!this.group.allows('Terminate') || !this.group.allows('Launch')) return false;
    if (member.state === 'Standby') return StandbyInstances === 'Terminate';
    return isServing(member) && (!hasScaleInProtection(member) || ScaleInProtectedInstances === 'Refresh');
  }
}

function hasScaleInProtection(member: Member): boolean {
  return member.protected && !member.pool.isWarm;
}
