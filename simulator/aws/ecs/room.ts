// What a host offers to tasks, and what is left of it.
import type { Resource } from '@aws-sdk/client-ecs';
import { instanceTypeOf } from '../ec2/instance-types.ts';
import type { Machine } from '../ec2/machines.ts';
import type { TaskNeeds } from './needs.ts';

const AMOUNTS = ['cpu', 'memory', 'gpus', 'places'] as const;

type Amounts = Pick<TaskNeeds, (typeof AMOUNTS)[number]>;

export interface Offer extends Amounts {
  lackedAttributes: string[];
}

export type Shortage = keyof Amounts | 'ports' | 'attributes';

/** The share of an instance's memory that it registers with ECS. The kernel and the agent keep the rest. */
const SHARE_OF_MEMORY = 0.93;
const RESERVED_PORTS = ['22/tcp', '2375/tcp', '2376/tcp', '51678/tcp', '51679/tcp'];
const FIRST_DYNAMIC_PORT = 32_768;
const DYNAMIC_PORTS = 18_000;

/**
 * The resources that a host of this instance type offers. A missing type, or one that the model cannot read, counts as
 * m5.large.
 */
export function offerOfType(name: string | undefined, places: number): Offer {
  const { vcpus = 2, memoryMiB = 8192, gpus = 0 } = instanceTypeOf(name ?? '') ?? {};
  return { cpu: vcpus * 1024, memory: Math.floor(memoryMiB * SHARE_OF_MEMORY), gpus, places, lackedAttributes: [] };
}

export function offerOf(machine: Machine | undefined, places: number): Offer {
  const offer = offerOfType(machine?.data.InstanceType, places);
  for (const fault of machine?.faults.on(machine) ?? []) {
    if (fault.kind !== 'host-lacks') continue;
    machine?.faults.note(fault, machine);
    offer.memory = Math.max(0, offer.memory - (fault.memory ?? 0));
    offer.gpus = Math.max(0, offer.gpus - (fault.gpus ?? 0));
    if (fault.attribute) offer.lackedAttributes.push(fault.attribute);
  }
  return offer;
}

/** How many such tasks an empty host holds. */
export function tasksFitting(offer: Offer, needs: TaskNeeds): number {
  const counts = AMOUNTS.filter((key) => needs[key] > 0).map((key) => Math.floor(offer[key] / needs[key]));
  return Math.min(...counts, ...needs.ports.map(() => 1));
}

export class Room {
  readonly offer: Offer;
  readonly free: Amounts;
  private readonly takenPorts = new Set(RESERVED_PORTS);
  private dynamicPortsDrawn = 0;

  constructor(offer: Offer) {
    this.offer = offer;
    this.free = { ...offer };
  }

  /** Why the task does not fit, in the order in which ECS looks. */
  shortageFor(needs: TaskNeeds): Shortage | undefined {
    const { free, offer, takenPorts } = this;
    if (needs.cpu > free.cpu) return 'cpu';
    if (needs.gpus > free.gpus) return 'gpus';
    if (needs.memory > free.memory) return 'memory';
    if (needs.ports.some((port) => takenPorts.has(port))) return 'ports';
    if (offer.lackedAttributes.some((name) => needs.attributes.includes(name))) return 'attributes';
    return needs.places > Math.max(0, free.places) ? 'places' : undefined;
  }

  take(needs: TaskNeeds): void {
    for (const key of AMOUNTS) this.free[key] -= needs[key];
    for (const port of needs.ports) this.takenPorts.add(port);
  }

  release(needs: TaskNeeds): void {
    for (const key of AMOUNTS) this.free[key] += needs[key];
    for (const port of needs.ports) this.takenPorts.delete(port);
  }

  drawPort(): number {
    return FIRST_DYNAMIC_PORT + (this.dynamicPortsDrawn++ % DYNAMIC_PORTS);
  }

  describe(): { registeredResources: Resource[]; remainingResources: Resource[] } {
    return {
      registeredResources: this.resources(this.offer, RESERVED_PORTS),
      remainingResources: this.resources(this.free, [...this.takenPorts]),
    };
  }

  /** The resources as ECS describes them. It lists the ports that are taken, but the GPUs that are free. */
  private resources({ cpu, memory, gpus }: Amounts, ports: string[]): Resource[] {
    const numbers = (protocol: string): string[] =>
      ports.filter((port) => port.endsWith(protocol)).map((port) => port.slice(0, -protocol.length));
    const devices = Array.from({ length: gpus }, (_, n) => `GPU-${n}`);
    return [
      { name: 'CPU', type: 'INTEGER', integerValue: cpu },
      { name: 'MEMORY', type: 'INTEGER', integerValue: memory },
      { name: 'PORTS', type: 'STRINGSET', stringSetValue: numbers('/tcp') },
      { name: 'PORTS_UDP', type: 'STRINGSET', stringSetValue: numbers('/udp') },
      ...(this.offer.gpus > 0 ? [{ name: 'GPU', type: 'STRINGSET', stringSetValue: devices }] : []),
    ];
  }
}
