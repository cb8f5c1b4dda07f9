// What one poll of a rollout remembers of the ECS cluster for the next, to save calls and to notice when a reply leaves
// something out. It is stored with the refresh, so it must stay small, plain JSON, and its field names cannot change
// without a migration.
import type { Definition } from '../../aws/task-definitions.ts';

/**
 * A task that has not stopped. `kind` is an index into `Memory.kinds`. `since` is in epoch seconds: positive is when
 * the task turned healthy, negative is minus the time since which it has been starting, and 0 means that it is
 * stopping.
 */
export type KnownTask = [shortId: string, kind: number, since: number];

/** A service and a task definition revision, which many tasks share. Both are empty for standalone tasks. */
export interface ServiceRevision {
  service: string;
  revision: string;
  definition?: Definition;
}

export interface KnownHost {
  /** The ID of the host's container instance. */
  ref: string;
  /** The host's tasks that had not stopped. ECS must account for each before the host counts as empty. */
  tasks: KnownTask[];
  /** When ECS first left one of those tasks out of its replies. */
  missingSince?: number;
  /** ECS did not describe this container instance at the last read, so the next also searches for it by instance ID. */
  isLost?: boolean;
}

export interface Memory {
  /** By instance ID. */
  hosts: Record<string, KnownHost>;
  kinds: ServiceRevision[];
  /** The names of the services that use the DAEMON scheduling strategy. */
  daemons: string[];
  /** Short IDs of tasks that need not be described again: they have stopped, or run on hosts outside the fleet. */
  done: string[];
  /** When a poll last read every host, task and service, in epoch milliseconds. */
  surveyedAt?: number;
}

/**
 * These limits keep most refreshes within one DynamoDB item. A task that is dropped only costs another DescribeTasks.
 */
const tasksKept = (hosts: number): number => 9000 - 2 * hosts;
const doneKept = (hosts: number): number => Math.max(1000, 12_000 - 3 * hosts);

/** Task IDs are random, so their ends tell them apart. */
export const shorten = (taskId: string): string => taskId.slice(-10);

/** A copy of the stored memory that is safe to change, or an empty one. */
export function recall(stored: unknown): Memory {
  const memory = { hosts: {}, kinds: [], daemons: [], done: [], ...(stored as Partial<Memory> | undefined) };
  return { ...memory, hosts: { ...memory.hosts }, kinds: [...memory.kinds] };
}

/**
 * Trims the memory to its limits. The newest hosts keep their tasks first, because the rollout measures how long those
 * tasks stay healthy. A draining host always keeps its own, since each must be seen to stop.
 */
export function withinBounds(memory: Memory, draining: ReadonlySet<string>): Memory {
  const all = Object.entries(memory.hosts);
  let room = tasksKept(all.length);
  const hosts = all.toReversed().map(([id, host]) => {
    room -= host.tasks.length;
    return [id, room < 0 && !draining.has(id) ? { ref: host.ref, tasks: [] } : host];
  });
  return { ...memory, hosts: Object.fromEntries(hosts.reverse()), done: memory.done.slice(-doneKept(all.length)) };
}
