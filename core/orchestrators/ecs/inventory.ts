// Finds the ECS tasks on each host, for one poll of a rollout. To save calls, only tasks that are new or changing are
// described. The rest come from `memory`, which is stored between polls and names each task by the end of its ID
// (`shorten`). A host is left out unless all its tasks are accounted for, so that it is never wrongly taken for empty.
import type { Aws } from '../../aws/connection.ts';
import type { ContainerInstance } from '../../aws/container-instances.ts';
import { describeTasks, type EcsTask, listTaskIds } from '../../aws/tasks.ts';
import { type KnownTask, type Memory, shorten } from './memory.ts';

/**
 * A remembered task that ECS lists neither as running nor as stopped for this long is taken to have gone. ECS promises
 * only that stopped tasks "might appear". https://docs.aws.amazon.com/AmazonECS/latest/APIReference/API_ListTasks.html
 */
const MISSING_TASK_GONE_AFTER_MS = 300_000;
const MOST_HOSTS_LISTED_AGAIN = 20;

export interface Listing {
  running: string[];
  /** Tasks whose desired status is STOPPED, whether or not they have stopped yet. */
  stopped: string[];
}

export interface HostTasks {
  /** Tasks that were healthy at the last read and are still meant to run. They are not described again. */
  settled: KnownTask[];
  described: EcsTask[];
}

export interface TaskInventory {
  /** By instance ID, for the hosts whose tasks are all accounted for. */
  tasksByHost: Map<string, HostTasks>;
  /** Tasks on container instances outside the fleet. */
  foreignTasks: EcsTask[];
}

export interface InventoryRequest {
  aws: Aws;
  cluster: string;
  memory: Memory;
  now: number;
  /** The hosts under test in a trial or a control. Even their healthy tasks are described again. */
  onTrial: ReadonlySet<string>;
  /** By instance ID. */
  registrations: ReadonlyMap<string, ContainerInstance | null>;
}

/** Lists the IDs of the hosts' tasks. `byHost` asks for each host separately, and never for the whole cluster. */
export async function listTasks(
  { aws, cluster, memory }: Pick<InventoryRequest, 'aws' | 'cluster' | 'memory'>,
  hosts: string[],
  { running: wantsRunning = true, byHost = false } = {},
): Promise<Listing> {
  // `ref` is the ID of the host's container instance.
  const targets = hosts.flatMap((id) => {
    const host = memory.hosts[id];
    return host ? [{ id: host.ref, hadTasks: host.tasks.length > 0 }] : [];
  });
  // RUNNING is listed first, so that a task that begins to stop between the two calls is in at least one list.
  const running = wantsRunning ? await listTaskIds(aws, cluster, 'RUNNING', targets, byHost) : [];
  return { running, stopped: await listTaskIds(aws, cluster, 'STOPPED', targets, byHost) };
}

/** A host whose tasks do not match ECS's count is listed again: a task may have been placed between the two calls. */
export async function takeInventory(
  request: InventoryRequest,
  hosts: string[],
  listing: Listing,
): Promise<TaskInventory> {
  const first = await accountForTasks(request, hosts, listing, new Set(request.memory.done));
  const again = hosts.filter((id) => !first.tasksByHost.has(id)).slice(0, MOST_HOSTS_LISTED_AGAIN);
  if (again.length === 0) return first;
  const relisted = await listTasks(request, again, { byHost: true });
  const isRunning = new Set(relisted.running.map(shorten));
  const done = new Set(request.memory.done.filter((id) => !isRunning.has(id)));
  const second = await accountForTasks(request, again, relisted, done);
  return { ...first, tasksByHost: new Map([...first.tasksByHost, ...second.tasksByHost]) };
}

/** Describes the listed tasks that need it, and leaves out each host of which a task is unaccounted for. */
async function accountForTasks(
  { aws, cluster, memory, now, onTrial, registrations }: InventoryRequest,
  hosts: string[],
  listing: Listing,
  done: ReadonlySet<string>,
): Promise<TaskInventory> {
  const stopped = new Set(listing.stopped.map(shorten));
  const running = new Set(listing.running.map(shorten).filter((id) => !stopped.has(id)));
  // A remembered task's `since` is positive if the task was healthy.
  const settledOn = (id: string): KnownTask[] =>
    onTrial.has(id) ? [] : (memory.hosts[id]?.tasks.filter(([task, , since]) => since > 0 && running.has(task)) ?? []);
  const tasksByHost = new Map(hosts.map((id): [string, HostTasks] => [id, { settled: settledOn(id), described: [] }]));
  // These are not described: the healthy tasks of these hosts, and every remembered task of the other hosts.
  const skipped = new Set(
    Object.entries(memory.hosts).flatMap(([id, { tasks }]) =>
      (tasksByHost.get(id)?.settled ?? tasks).map(([task]) => task),
    ),
  );
  const remembered = new Set(hosts.flatMap((id) => memory.hosts[id]?.tasks.map(([task]) => task) ?? []));
  // `done` holds the tasks that earlier polls found stopped, or on hosts outside the fleet.
  const isWanted = (id: string): boolean => !skipped.has(id) && (remembered.has(id) || !done.has(id));
  const wanted = [...new Set([...listing.running, ...listing.stopped])].filter((id) => isWanted(shorten(id)));

  const hostOf = new Map(Object.entries(memory.hosts).map(([id, { ref }]) => [ref, id]));
  const foreignTasks: EcsTask[] = [];
  for (const task of await describeTasks(aws, cluster, wanted)) {
    const host = hostOf.get(task.containerInstanceId);
    if (host !== undefined) tasksByHost.get(host)?.described.push(task);
    else if (task.status !== 'PROVISIONING') foreignTasks.push(task);
  }

  for (const [id, { settled, described }] of tasksByHost) {
    const host = memory.hosts[id];
    const found = new Set([...settled.map(([task]) => task), ...described.map((task) => shorten(task.id))]);
    const lacksOne = host?.tasks.some(([task]) => !found.has(task)) ?? false;
    // The wait for a missing task runs only while ECS describes its host. An outage is no evidence that a task has
    // gone.
    const missingSince = lacksOne && registrations.get(id) ? (host?.missingSince ?? now) : undefined;
    if (host) memory.hosts[id] = { ...host, missingSince };
    const awaitsMissingTask = lacksOne && now - (missingSince ?? now) < MISSING_TASK_GONE_AFTER_MS;
    const hasFewerThanEcsCounts = found.size < (registrations.get(id)?.leastTasks ?? 0);
    if (awaitsMissingTask || hasFewerThanEcsCounts) tasksByHost.delete(id);
  }
  return { tasksByHost, foreignTasks };
}
