// Decides whether an ECS task is healthy, by its containers' health checks and its service's target groups. The rollout
// counts only healthy tasks as evidence that a new host works.

import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import { canBeDrained, describeServices, type EcsService, readReplicaServices } from '../../aws/services.ts';
import { readTargetList, type TargetEntry } from '../../aws/targets.ts';
import { type Definition, readDefinition } from '../../aws/task-definitions.ts';
import type { EcsTask } from '../../aws/tasks.ts';
import type { ClusterService } from '../types.ts';
import type { Memory, ServiceRevision } from './memory.ts';

export interface HealthCriteria {
  services: EcsService[];
  /** By target group ARN, then by target ID: a task's IP address, or an instance ID. */
  targets: Map<string, Map<string, TargetEntry[]>>;
}

/**
 * Reads what decides whether tasks are healthy: their services, task definitions and target groups. A task definition
 * revision never changes, so each is read once, and kept in `memory`, which is stored between polls.
 *
 * A "kind" is a service and a task definition revision, which many tasks share. `kinds` holds the indexes in
 * `memory.kinds` of those that are on the hosts now. `tasksToJudge` are the tasks that are new or may have changed.
 * `alsoWanted` names services to describe even if they have no task on the hosts.
 */
export async function readHealthCriteria(
  aws: Aws,
  cluster: string,
  memory: Memory,
  kinds: ReadonlySet<number>,
  tasksToJudge: EcsTask[],
  alsoWanted: string[],
): Promise<HealthCriteria> {
  const present = [...memory.kinds.entries()].filter(([n, kind]) => kinds.has(n) && kind.service);
  // Services with no task left on these hosts are described too, since they may be waiting for a host with room.
  const names = [...new Set([...memory.kinds.flatMap(({ service }) => service || []), ...alsoWanted])];
  const [services] = await Promise.all([
    describeServices(aws, cluster, names),
    forEachCall(
      present.filter(([, kind]) => !kind.definition),
      async ([n, kind]) => {
        memory.kinds[n] = { ...kind, definition: await readDefinition(aws, kind.revision) };
      },
    ),
  ]);
  const [, unread] = present.find(([, kind]) => !services.some(({ name }) => name === kind.service)) ?? [];
  if (unread) throw new Error(`ECS did not describe the service ${unread.service}.`);
  memory.daemons = [
    ...new Set([...memory.daemons, ...services.flatMap(({ name, isDaemon }) => (isDaemon ? name : []))]),
  ];

  // Hosts that run only daemons may be there for services that are scaled to zero. Such a service has no task that
  // names it, so the first survey (a poll that reads every host and task) lists the cluster's services.
  const runsOnlyDaemons = services.length > 0 && services.every(({ isDaemon }) => isDaemon);
  const isFirstSurvey = memory.surveyedAt === undefined;
  if (isFirstSurvey && (runsOnlyDaemons || present.length === 0))
    services.push(...(await readReplicaServices(aws, cluster)).filter(({ name }) => !names.includes(name)));

  // To save calls, target health is read only for services that have a running task to judge.
  const awaited = new Set(
    tasksToJudge.flatMap((task) => (task.status === 'RUNNING' && !task.stopping ? [task.service] : [])),
  );
  const arns = new Set(services.flatMap(({ name, targetGroups }) => (awaited.has(name) ? targetGroups : [])));
  const targets = await forEachCall(
    [...arns],
    async (arn) => [arn, byAddress(await readTargetList(aws, arn))] as const,
  );
  return { services, targets: new Map(targets) };
}

function byAddress(entries: TargetEntry[]): Map<string, TargetEntry[]> {
  const grouped = new Map<string, TargetEntry[]>();
  for (const entry of entries) grouped.set(entry.id, [...(grouped.get(entry.id) ?? []), entry]);
  return grouped;
}

/** Whether a task has a container health check or a load balancer's, and so turns healthy some time after it starts. */
export function hasChecks(definition: Definition | undefined, service: EcsService | undefined): boolean {
  return definition?.checksHealth === true || (service?.targetGroups.length ?? 0) > 0;
}

/** What keeps a task from being healthy, or undefined if nothing does. */
export function whyNotHealthy(
  task: EcsTask,
  host: string,
  kind: ServiceRevision,
  criteria: HealthCriteria,
): string | undefined {
  if (task.status !== 'RUNNING') return task.status;
  // ECS says UNKNOWN both of a task without a check and of one whose check has not yet passed.
  if (task.health === 'UNHEALTHY' || (task.health !== 'HEALTHY' && kind.definition?.checksHealth))
    return `RUNNING with the health status ${task.health}`;
  // A service's target groups come in sets, and a task must be healthy in one target group of each set.
  for (const arns of criteria.services.find(({ name }) => name === task.service)?.targetGroupSets ?? []) {
    const listings = arns.flatMap((arn) => {
      const own = targetsOf(task, host, criteria.targets.get(arn));
      const failing = own.find(
        ({ state, reason }) => state !== 'healthy' && !REASONS_WITHOUT_HEALTH_CHECK.includes(reason ?? ''),
      );
      return own.length > 0 ? { arn, failing } : [];
    });
    if (listings.some(({ failing }) => !failing)) continue;
    const [listed] = listings;
    const names = (listed ? [listed.arn] : arns).map((arn) => arn.split('/')[1]).join(' or ');
    return `RUNNING and ${listed?.failing?.state ?? 'not registered'} in target group ${names}`;
  }
  return undefined;
}

/** A task with its own IP address is registered by that. Any other is registered by its instance and port. */
function targetsOf(task: EcsTask, host: string, targets: Map<string, TargetEntry[]> | undefined): TargetEntry[] {
  const own = task.addresses.flatMap((address) => targets?.get(address) ?? []);
  return own.length > 0 ? own : (targets?.get(host)?.filter(({ port }) => usesPort(task, port)) ?? []);
}

/** A task in `host` network mode may list no port, so it matches every target of its instance. */
function usesPort({ ports, addresses }: EcsTask, port: number): boolean {
  return ports.includes(port) || ports.length + addresses.length === 0;
}

/**
 * The reasons that a target has when no health check runs on it. It will never turn healthy, so it is not waited for.
 */
const REASONS_WITHOUT_HEALTH_CHECK = ['Target.NotInUse', 'Target.HealthCheckDisabled'];

/** What the rollout needs to know of a service, including what its task definitions require of a host. */
export function toService(service: EcsService, kinds: ServiceRevision[]): ClusterService {
  const { name, desired, running, minimumHealthyPercent, targetGroups, capabilities, constraints, event } = service;
  const definitions = kinds.flatMap((kind) => (kind.service === name ? (kind.definition ?? []) : []));
  // A moved task starts from the service's present revision, so earlier revisions' constraints do not apply.
  const present = kinds.find((kind) => kind.revision === service.revision)?.definition;
  return {
    name,
    isDaemon: service.isDaemon,
    desired,
    running,
    revision: service.revision,
    // True if ECS starts a task's replacement before it stops the task.
    keepsTasks: minimumHealthyPercent >= 100,
    isImmovable: (!service.isDaemon && desired > 0 && !canBeDrained(service)) || undefined,
    targetGroups,
    requires: [...new Set([...capabilities, ...definitions.flatMap(({ requires }) => requires)])],
    constraints: [...constraints, ...(present?.constraints ?? [])],
    event,
  };
}
