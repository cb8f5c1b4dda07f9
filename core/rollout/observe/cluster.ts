import type { Aws } from '../../aws/connection.ts';
import {
  type ContainerInstance,
  describeContainerInstances,
  findStrays,
  readContainerInstances,
} from '../../aws/container-instances.ts';
import { readServiceEvents } from '../../aws/evidence.ts';
import { describeTasks, listTaskIds, readDaemonNames, type Task } from '../../aws/tasks.ts';
import { owesProof } from '../decide/proof.ts';
import { isLaunching, isLeaving, isWarm } from '../hosts.ts';
import type { Host, Progress } from '../progress.ts';
import type { Rules } from '../rules.ts';
import type { ClusterView, Overview } from '../snapshot.ts';

/** Until a drain has taken this long, the host's task count says enough. */
const NAME_TASKS_AFTER = 30_000;
const SEEK_STRAYS_EVERY = 60_000;
const SEEK_STRAYS_AFTER = 120_000;
const STRAYS_SOUGHT = 50;
/** About 100 KB of the run's item. Tasks beyond these are only described again. */
const SETTLED_KEPT = 16_000;
/** Task IDs are random, so their ends tell them apart. */
const shorten = (taskId: string): string => taskId.slice(-10);

type Registrations = ClusterView['registrations'];

export async function observeCluster(
  aws: Aws,
  rules: Rules,
  progress: Progress,
  { now, survey }: Overview,
  hosts: Host[],
): Promise<ClusterView> {
  const { cluster } = rules;
  const view: ClusterView = {
    registrations: new Map(),
    running: new Map(),
    stopping: new Map(),
    daemons: new Set(),
    serviceEvents: [],
  };
  if (!cluster) return view;
  const registrations = await readRegistrations(aws, cluster, survey ? hosts : hosts.filter(isInMotion));
  const registered = hosts.flatMap((host) => {
    const registration = registrations.get(host.id);
    return registration ? [{ host, registration }] : [];
  });

  const draining = registered.filter(({ host }) => host.drainingAt !== undefined && host.drainedAt === undefined);
  const slow = survey ? draining.filter(({ host }) => now - (host.drainingAt ?? now) >= NAME_TASKS_AFTER) : [];
  const choosing = survey && progress.phase === 'rolling' && progress.leg.trial.status === 'choosing';
  const busy = (choosing ? registered : slow).filter(({ registration }) => registration.taskCount > 0);
  const running = await readRunning(
    aws,
    cluster,
    busy.map(({ registration }) => registration),
  );

  // Read after the running tasks, so that one which begins to stop in between is in one list or the other.
  const knowsBaseline = progress.leg.excusedServices !== undefined;
  const watched = registered.filter(
    (entry) =>
      (survey && (entry.host.side !== 'old' || !knowsBaseline)) ||
      (draining.includes(entry) && (entry.registration.taskCount === 0 || running.has(entry.host.id))),
  );
  const overdue = slow.filter(({ host }) => now - (host.drainingAt ?? now) >= rules.drainTimeout * 1000);
  const blockers = new Set(
    overdue.flatMap(({ host }) => running.get(host.id) ?? []).flatMap((task) => task.service ?? []),
  );
  const lost =
    survey && now - progress.straysSoughtAt >= SEEK_STRAYS_EVERY
      ? hosts.filter((host) => isLost(progress, registrations, host, now))
      : [];

  const [stopped, daemons, strays, serviceEvents] = await Promise.all([
    readStopping(
      aws,
      cluster,
      watched.map(({ registration }) => registration),
      progress.settledTasks,
      survey,
    ),
    busy.length + overdue.length > 0 ? readDaemonNames(aws, cluster) : [],
    lost.length > 0
      ? findStrays(
          aws,
          cluster,
          lost.slice(0, STRAYS_SOUGHT).map((host) => host.id),
        )
      : undefined,
    readServiceEvents(aws, cluster, [...blockers].slice(0, 10)),
  ]);
  return { registrations, running, ...stopped, daemons: new Set(daemons), strays, serviceEvents };
}

function isInMotion(host: Host): boolean {
  const marked = host.onTrial || host.drainedByUs || host.evicted || host.failure || host.disconnectedAt !== undefined;
  return isLaunching(host) || isLeaving(host) || owesProof(host) || Boolean(marked);
}

/** Unregistered for longer than another host needed, or than a quick boot takes. */
function isLost(progress: Progress, registrations: Registrations, host: Host, now: number): boolean {
  const usual = Math.max(SEEK_STRAYS_AFTER, (progress.timings.proven?.by ?? 0) * 1500);
  return (
    owesProof(host) && !isWarm(host) && registrations.get(host.id) === null && now - (host.launchedAt ?? now) >= usual
  );
}

/** A host that was registered is asked for by ID and then searched for, so that one empty reply cannot write it off. */
async function readRegistrations(aws: Aws, cluster: string, hosts: Host[]): Promise<Registrations> {
  const known = await describeContainerInstances(
    aws,
    cluster,
    hosts.flatMap((host) => host.containerInstanceId ?? []),
  );
  const described = new Set(known.map((found) => found.instanceId));
  const sought = await readContainerInstances(
    aws,
    cluster,
    hosts.flatMap(({ id }) => (described.has(id) ? [] : [id])),
  );
  const registrations: Registrations = new Map(hosts.map((host) => [host.id, null]));
  for (const found of [...known, ...sought]) {
    const better = !registrations.get(found.instanceId)?.connected;
    if (found.status !== 'INACTIVE' && better) registrations.set(found.instanceId, found);
  }
  return registrations;
}

function byHost(registrations: ContainerInstance[], tasks: Task[]): Map<string, Task[]> {
  const byId = new Map(registrations.map(({ id }): [string, Task[]] => [id, []]));
  for (const task of tasks) byId.get(task.containerInstanceId)?.push(task);
  return new Map(registrations.map(({ id, instanceId }) => [instanceId, byId.get(id) ?? []]));
}

async function readRunning(
  aws: Aws,
  cluster: string,
  registrations: ContainerInstance[],
): Promise<Map<string, Task[]>> {
  const ids = await listTaskIds(
    aws,
    cluster,
    'RUNNING',
    registrations.map(({ id }) => id),
  );
  return byHost(registrations, await describeTasks(aws, cluster, ids));
}

async function readStopping(
  aws: Aws,
  cluster: string,
  registrations: ContainerInstance[],
  settledBefore: string[],
  survey: boolean,
): Promise<Pick<ClusterView, 'stopping' | 'settledTasks'>> {
  const settled = new Set(settledBefore);
  const ids = await listTaskIds(
    aws,
    cluster,
    'STOPPED',
    registrations.map(({ id }) => id),
  );
  const tasks = await describeTasks(
    aws,
    cluster,
    ids.filter((id) => !settled.has(shorten(id))),
  );
  const watched = new Set(registrations.map(({ id }) => id));
  // A crash on a host outside this look has not been counted yet.
  const nowSettled = tasks.filter(
    (task) => task.stopped && (!task.crashed || !task.service || watched.has(task.containerInstanceId)),
  );
  const stillListed = survey ? ids.map(shorten).filter((id) => settled.has(id)) : settledBefore;
  return {
    stopping: byHost(registrations, tasks),
    settledTasks: [...stillListed, ...nowSettled.map((task) => shorten(task.id))].slice(-SETTLED_KEPT),
  };
}
