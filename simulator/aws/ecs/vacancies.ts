import type { Controller } from '../environment.ts';
import { type Host, takesTasks } from './host.ts';

/** The hosts that can take one kind of task, by load, so that placing one does not walk the cluster. */
export class Vacancies {
  /** Services that have such a task to place and found no room. */
  readonly waiting = new Set<Controller>();
  private readonly suits: (host: Host) => boolean;
  private readonly byLoad: Set<Host>[] = [];
  private readonly filed = new Map<Host, Set<Host>>();

  constructor(suits: (host: Host) => boolean) {
    this.suits = suits;
  }

  /** Updates the index for this host, and returns whether the host has room. */
  update(host: Host): boolean {
    this.filed.get(host)?.delete(host);
    this.filed.delete(host);
    if (!takesTasks(host) || !this.suits(host)) return false;
    const bucket = this.byLoad[host.load] ?? new Set();
    this.byLoad[host.load] = bucket.add(host);
    this.filed.set(host, bucket);
    return true;
  }

  /** The hosts that have room, the emptiest first. */
  all(): Host[] {
    return this.byLoad.flatMap((bucket) => [...bucket]);
  }

  pick(placement: 'spread' | 'binpack'): Host | undefined {
    for (const bucket of placement === 'spread' ? this.byLoad : this.byLoad.toReversed())
      for (const host of bucket ?? []) return host;
    return undefined;
  }
}
