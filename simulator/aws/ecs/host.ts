import type { Machine } from '../ec2/machines.ts';
import type { Room } from './room.ts';
import type { Task } from './task.ts';

/** A container instance. */
export interface Host {
  id: string;
  arn: string;
  instanceId: string;
  /** Unset for a host that the world lists outside every group. */
  machine: Machine | undefined;
  status: 'ACTIVE' | 'DRAINING' | 'INACTIVE' | 'REGISTRATION_FAILED';
  statusReason?: string | undefined;
  connected: boolean;
  capacityProvider: string | undefined;
  room: Room;
  /** Every task that has not stopped. */
  tasks: Set<Task>;
  /** How many of the host's tasks are not daemons. */
  load: number;
  /** Its stopped tasks that ECS still describes. */
  stoppedTasks: Set<Task>;
  registeredAt: number;
}

export function takesTasks(host: Host): boolean {
  return host.status === 'ACTIVE' && host.connected;
}
