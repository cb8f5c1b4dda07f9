import type { Machine } from '../ec2/machines.ts';
import type { Task } from './task.ts';

/** A container instance. */
export interface Host {
  id: string;
  arn: string;
  instanceId: string;
  /** Unset for a host that the world lists outside every group. */
  machine: Machine | undefined;
  status: 'ACTIVE' | 'DRAINING' | 'INACTIVE';
  connected: boolean;
  capacityProvider: string | undefined;
  /** Every task that has not stopped. */
  tasks: Set<Task>;
  /** How many of them are not daemons. */
  load: number;
  registeredAt: number;
}

export function takesTasks(host: Host): boolean {
  return host.status === 'ACTIVE' && host.connected;
}

/** The hosts that can take a task, by load, so that placing one does not walk the cluster. */
export class Vacancies {
  private readonly room: number;
  private readonly byLoad: Set<Host>[] = [];
  private readonly filed = new Map<Host, Set<Host>>();

  constructor(room: number) {
    this.room = room;
  }

  /** Tells whether the host has room. */
  update(host: Host): boolean {
    this.filed.get(host)?.delete(host);
    this.filed.delete(host);
    if (!takesTasks(host) || host.load >= this.room) return false;
    const bucket = this.byLoad[host.load] ?? new Set();
    this.byLoad[host.load] = bucket.add(host);
    this.filed.set(host, bucket);
    return true;
  }

  pick(placement: 'spread' | 'binpack', accepts: (host: Host) => boolean): Host | undefined {
    for (const bucket of placement === 'spread' ? this.byLoad : this.byLoad.toReversed())
      for (const host of bucket ?? []) if (accepts(host)) return host;
    return undefined;
  }
}
