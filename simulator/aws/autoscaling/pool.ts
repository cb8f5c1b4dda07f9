import type { Activity, LifecycleState } from '@aws-sdk/client-auto-scaling';
import type { Machine } from '../ec2/machines.ts';
import type { Cancel } from '../environment.ts';
import type { Source } from './settings.ts';

/** `settling` is in service, but not yet warmed up or found healthy. `aside` is in standby, or retained. */
export type Phase = 'launching' | 'settling' | 'ready' | 'aside' | 'leaving';

/** An instance as its group sees it. */
export interface Member {
  machine: Machine;
  source: Source;
  state: LifecycleState;
  phase: Phase;
  pool: Pool;
  /** `weight` is what the instance adds to the group's capacity, and `weighted` whether Describe* reports a weight. */
  weight: number;
  weighted: boolean;
  protected: boolean;
  healthy: boolean;
  /** True if the group launched it as a Spot instance. */
  isSpot: boolean;
  /**
   * Until this time Auto Scaling has too little data on its health, so a refresh neither counts it nor terminates it.
   */
  healthKnownAt: number;
  /** Its position in the order of the group's launches. */
  order: number;
  activity?: Activity | undefined;
  cancelTimer?: Cancel | undefined;
}

/** A group's live instances, or its warm pool. Sums are kept up to date, so that no event walks a large group. */
export class Pool {
  readonly isWarm: boolean;
  readonly members = new Set<Member>();
  readonly weights: Record<Phase, number> = { launching: 0, settling: 0, ready: 0, aside: 0, leaving: 0 };
  /** The capacity in each zone. `spot` is the capacity that is on Spot instances. */
  readonly zones = new Map<string, number>();
  spot = 0;
  private readonly early = new Set<Member>();
  private earlyWeight = 0;

  constructor(isWarm: boolean) {
    this.isWarm = isWarm;
  }

  get serving(): number {
    return this.weights.settling + this.weights.ready;
  }

  /** The capacity that counts toward the desired capacity. */
  get capacity(): number {
    return this.weights.launching + this.serving;
  }

  /** The capacity that an instance refresh counts as healthy. */
  get counted(): number {
    return this.weights.ready + this.earlyWeight;
  }

  /** Makes an instance refresh count an instance as healthy while a launch hook still holds it. */
  countEarly(member: Member): void {
    if (!this.early.has(member)) this.earlyWeight += this.weightOf(member);
    this.early.add(member);
  }

  /** A warm pool's size counts instances, and ignores their weights. */
  weightOf(member: Member): number {
    return this.isWarm ? 1 : member.weight;
  }

  add(member: Member): void {
    member.pool = this;
    this.members.add(member);
    this.count(member, 1);
  }

  remove(member: Member): void {
    this.members.delete(member);
    this.count(member, -1);
    this.uncountEarly(member);
  }

  move(member: Member, phase: Phase): void {
    if (phase !== 'settling') this.uncountEarly(member);
    this.count(member, -1);
    member.phase = phase;
    this.count(member, 1);
  }

  private uncountEarly(member: Member): void {
    if (this.early.delete(member)) this.earlyWeight -= this.weightOf(member);
  }

  private count(member: Member, sign: 1 | -1): void {
    const { phase, machine, isSpot } = member;
    const weight = sign * this.weightOf(member);
    this.weights[phase] += weight;
    if (phase === 'aside' || phase === 'leaving') return;
    this.zones.set(machine.zone, (this.zones.get(machine.zone) ?? 0) + weight);
    if (isSpot) this.spot += weight;
  }
}

export function isServing({ phase }: Member): boolean {
  return phase === 'ready' || phase === 'settling';
}
