// Reads the ECS cluster for one poll of a rollout. Hosts, tasks and services are read separately, so that one failed
// call leaves the rest known.
//
// A "survey" is a poll that reads every host and task. `readPlan.close` lists the hosts to read in this poll, and
// `readPlan.late` those that should have registered by now. `memory` is stored between polls, so that a task that was
// healthy and is still running (a "settled" one) need not be described again.
import type { Aws } from '../../aws/connection.ts';
import { findInOtherClusters } from '../../aws/container-instances.ts';
import type { EcsTask } from '../../aws/tasks.ts';
import { ifKnown, known, NOT_READ, type Read, type Reader } from '../../model/read.ts';
import type { ClusterReadPlan, Crash, Task, Workload } from '../types.ts';
import { type HealthCriteria, hasChecks, readHealthCriteria, toService, whyNotHealthy } from './health.ts';
import { type HostTasks, listTasks, type TaskInventory, takeInventory } from './inventory.ts';
import { type KnownTask, type Memory, shorten } from './memory.ts';
import { type Registrations, readRegistrations, toNode } from './nodes.ts';

const MOST_HOSTS_SOUGHT_ELSEWHERE = 50;
const EMPTY_REPLIES = 'ECS keeps giving empty replies.';

export interface ClusterRead {
  aws: Aws;
  cluster: string;
  memory: Memory;
  readPlan: ClusterReadPlan;
  read: Reader;
}

export async function observeCluster(clusterRead: ClusterRead): Promise<Workload> {
  const { aws, cluster, memory, readPlan, read } = clusterRead;
  const exists = new Set(readPlan.hosts);
  for (const id of Object.keys(memory.hosts)) if (!exists.has(id)) delete memory.hosts[id];

  const registering = read("the cluster's instances", async () => {
    const found = await readRegistrations(aws, cluster, readPlan.close, memory);
    if (found.size === 0 && readPlan.close.length > 0) throw new Error(EMPTY_REPLIES);
    return found;
  });
  const [registrations, inventory] = await Promise.all([registering, readInventory(clusterRead, registering)]);
  const found: Registrations = ifKnown(registrations) ?? new Map();
  const tasksByHost = [...(ifKnown(inventory)?.tasksByHost ?? [])];

  // A kind is a service and a task definition revision, which many tasks share.
  const kinds = new Set(tasksByHost.flatMap(([, hostTasks]) => kindsOf(memory, hostTasks)));
  const described = tasksByHost.flatMap(([, hostTasks]) => hostTasks.described);
  const unregistered = readPlan.late.filter((id) => found.get(id) === null).slice(0, MOST_HOSTS_SOUGHT_ELSEWHERE);
  const [criteria, inOtherClusters] = await Promise.all([
    readPlan.survey && inventory.known
      ? read("the cluster's services", () =>
          readHealthCriteria(aws, cluster, memory, kinds, described, readPlan.services),
        )
      : NOT_READ,
    unregistered.length > 0 ? read('other clusters', () => findInOtherClusters(aws, cluster, unregistered)) : NOT_READ,
  ]);

  const tasks = new Map(
    tasksByHost.map(([id, hostTasks]) => [id, noteTasks(clusterRead, id, hostTasks, ifKnown(criteria))]),
  );
  for (const [id, registration] of found) if (registration === null) tasks.set(id, []);
  const nodes = new Map([...found].map(([id, each]) => [id, toNode(cluster, each, ifKnown(inOtherClusters)?.get(id))]));
  const crashes = tasksByHost.flatMap(([id, hostTasks]) =>
    hostTasks.described.flatMap((task) => crashOf(clusterRead, id, task)),
  );
  // Tasks in `memory.done` are not described again. One that seems to be on a host outside the fleet may be on a host
  // of ours that this read missed, so it is added only if every host of ours was found.
  const knowsEveryHost = readPlan.survey && readPlan.close.every((id) => found.has(id));
  const foreignTasks = knowsEveryHost ? (ifKnown(inventory)?.foreignTasks ?? []) : [];
  memory.done = [...memory.done, ...[...described.filter(hasStopped), ...foreignTasks].map(({ id }) => shorten(id))];
  if (criteria.known) memory.surveyedAt = readPlan.now;
  return {
    nodes: registrations.known ? known(nodes) : registrations,
    tasks: inventory.known || tasks.size > 0 ? known(tasks) : inventory,
    crashes,
    ranJobs: tasksByHost.flatMap(([id, hostTasks]) => (hostTasks.described.some(isSuccessfulStandalone) ? id : [])),
    services: criteria.known ? known(criteria.value.services.map((each) => toService(each, memory.kinds))) : criteria,
  };
}

const hasStopped = (task: EcsTask): boolean => task.status === 'STOPPED';
/** A task that we started for one of the user's steps (`isStep`) does not count. */
const isSuccessfulStandalone = (task: EcsTask): boolean =>
  hasStopped(task) && task.succeeded && task.service === undefined && !task.isStep;

async function readInventory(
  clusterRead: ClusterRead,
  registering: Promise<Read<Registrations>>,
): Promise<Read<TaskInventory>> {
  const { memory, readPlan, read } = clusterRead;
  const { survey, now } = readPlan;
  const registered = async (): Promise<Registrations> => ifKnown(await registering) ?? new Map();
  const isFirstRead = Object.keys(memory.hosts).length === 0;
  // Between surveys, tasks are read only to confirm that a draining host whose count is 0 is really empty.
  const counts = !survey || isFirstRead ? await registered() : undefined;
  const wanted = survey ? readPlan.close : readPlan.draining.filter((id) => counts?.get(id)?.taskCount === 0);
  if (wanted.length === 0 && !survey) return NOT_READ;

  return read("the cluster's tasks", async () => {
    const listing = await listTasks(clusterRead, wanted, { running: survey });
    const request = { ...clusterRead, now, onTrial: new Set(readPlan.onTrial), registrations: await registered() };
    const hosts = wanted.filter((id) => memory.hosts[id]);
    const inventory = await takeInventory(request, hosts, listing);
    if (survey && inventory.tasksByHost.size === 0 && hosts.length > 0) throw new Error(EMPTY_REPLIES);
    // A task that ECS no longer lists need not be remembered as done.
    if (survey && listing.stopped.length > 0) {
      const listed = new Set([...listing.running, ...listing.stopped].map(shorten));
      memory.done = memory.done.filter((id) => listed.has(id));
    }
    return inventory;
  });
}

/** The index of the task's service and task definition revision in `memory.kinds`. A new pair is added to that list. */
function kindOf({ kinds }: Memory, { service, revision }: EcsTask): number {
  // All standalone tasks are one kind: nothing is read about them, and a cluster can run any number of families.
  const kind = service === undefined ? { service: '', revision: '' } : { service, revision };
  const index = kinds.findIndex((each) => each.service === kind.service && each.revision === kind.revision);
  return index < 0 ? kinds.push(kind) - 1 : index;
}

function kindsOf(memory: Memory, { settled, described }: HostTasks): number[] {
  const live = described.filter((task) => !hasStopped(task));
  return [...settled.map(([, kind]) => kind), ...live.map((task) => kindOf(memory, task))];
}

/** Gives a host's tasks, and remembers them. */
function noteTasks(
  clusterRead: ClusterRead,
  host: string,
  { settled, described }: HostTasks,
  criteria?: HealthCriteria,
): Task[] {
  const { memory } = clusterRead;
  const before = new Map(memory.hosts[host]?.tasks.map(([id, , since]) => [id, since * 1000]));
  const live = described.filter((task) => !hasStopped(task));
  const fresh = live.map((task) => {
    const state = stateOf(clusterRead, host, task, before.get(shorten(task.id)), criteria);
    const entry: KnownTask = [shorten(task.id), kindOf(memory, task), sinceToRemember(task, state)];
    return { entry, task: { id: task.id, ...identityOf(memory, task, task.isStep), state } };
  });
  const own = memory.hosts[host];
  if (own)
    memory.hosts[host] = { ...own, missingSince: undefined, tasks: [...settled, ...fresh.map(({ entry }) => entry)] };
  return [
    ...settled.map(([id, kind, since]): Task => {
      const identity = identityOf(memory, memory.kinds[kind] ?? { revision: '' }, false);
      return { id, ...identity, state: { is: 'healthy', since: since * 1000 } };
    }),
    ...fresh.map(({ task }) => task),
  ];
}

/**
 * Packs a task's state into one number, in epoch seconds: positive for healthy since then, negative for starting, and 0
 * for stopping. A standalone task is never remembered as healthy, so that its exit is seen.
 */
function sinceToRemember(task: EcsTask, state: Task['state']): number {
  if (state.is === 'stopping') return 0;
  const epochSeconds = Math.ceil(state.since / 1000);
  return state.is === 'healthy' && task.service !== undefined ? epochSeconds : -epochSeconds;
}

function identityOf(
  { daemons }: Memory,
  { service = '', revision }: { service?: string; revision: string },
  isStep: boolean,
): Pick<Task, 'kind' | 'service' | 'revision'> {
  if (!service) return { kind: isStep ? 'step' : 'standalone', service, revision };
  return { kind: daemons.includes(service) ? 'daemon' : 'replica', service, revision };
}

/**
 * `before` is the task's remembered time: positive if it was healthy since then, negative if it was starting. It is
 * unset for a task that is seen for the first time.
 */
function stateOf(
  clusterRead: ClusterRead,
  host: string,
  task: EcsTask,
  before?: number,
  criteria?: HealthCriteria,
): Task['state'] {
  const { memory, readPlan } = clusterRead;
  if (task.stopping) return { is: 'stopping' };
  const { createdAt = readPlan.now, startedAt = createdAt } = task;
  const kind = memory.kinds[kindOf(memory, task)];
  const status = criteria && kind ? whyNotHealthy(task, host, kind, criteria) : task.status;
  const wasHealthy = before !== undefined && before > 0;
  const isKnownUnhealthy = criteria !== undefined && Boolean(status);
  if (wasHealthy && !isKnownUnhealthy) return { is: 'healthy', since: before };
  // ECS does not say when a task was placed or turned unhealthy. It is known only to be after the last survey.
  const lastSurveyAt = memory.surveyedAt ?? 0;
  const since = before !== undefined && before < 0 ? -before : Math.max(createdAt, lastSurveyAt);
  if (status) return { is: 'starting', since, status, running: task.status === 'RUNNING' };
  const service = criteria?.services.find(({ name }) => name === task.service);
  // ECS does not say when a health check began to pass either, so that counts from the read that first sees it pass.
  const wasJustStarting = before !== undefined || (lastSurveyAt > 0 && startedAt > lastSurveyAt);
  const healthySince = wasJustStarting && hasChecks(kind?.definition, service) ? readPlan.now : startedAt;
  return { is: 'healthy', since: healthySince, took: (healthySince - createdAt) / 1000 };
}

function crashOf({ readPlan }: ClusterRead, host: string, task: EcsTask): Crash[] {
  const { id, service, revision, reason, stoppedAt: at = readPlan.now, createdAt = at, startedAt = at } = task;
  if (!task.crashed || service === undefined) return [];
  const ranFor = Math.max(0, at - startedAt) / 1000;
  return [{ task: id, host, service, revision, at, ranFor, lived: (at - createdAt) / 1000, reason }];
}
