// Reads the health of a fleet between refreshes: its hosts, its services and its alarms. That is needed while its AMI
// is unproven, and during the "soak", the time for which it must stay healthy before later fleets take the AMI.
import { findFiringSince } from '../../../aws/alarm-history.ts';
import { readAlarms } from '../../../aws/alarms.ts';
import { forEachCall } from '../../../aws/batches.ts';
import type { Aws } from '../../../aws/connection.ts';
import { type ContainerInstance, readContainerInstances } from '../../../aws/container-instances.ts';
import { readHealthReplacements } from '../../../aws/health-replacements.ts';
import { describeServices, type EcsService, readReplicaServices } from '../../../aws/services.ts';
import { readTargets } from '../../../aws/targets.ts';
import { describeTasks, type EcsTask, listTaskIds } from '../../../aws/tasks.ts';
import type { FleetSnapshot, GroupSnapshot } from '../types.ts';

/** A host in service that cannot work. One that `mayBeBooting` fails the soak only after the fleet's `readyTimeout`. */
export interface DegradedHost {
  id: string;
  /** What is wrong, as a phrase that follows the host's ID, such as "has lost its ECS agent". */
  symptom: string;
  mayBeBooting: boolean;
}

export interface HealthReading {
  /** How many hosts of the AMI are in service. */
  hosts: number;
  degraded: DegradedHost[];
  /** The hosts that Auto Scaling replaced for a failed health check. */
  replaced: string[];
  /**
   * By alarm name: whether it is firing, or has fired since the last check. An alarm that does not exist is left out.
   */
  alarms: Map<string, boolean>;
  /** The tasks on the AMI's hosts, including those that stopped in the last hour. */
  tasks: EcsTask[];
  services: Pick<EcsService, 'name' | 'isDaemon' | 'desired' | 'running'>[];
  /** The cluster has no service but daemons. This is read only for an unproven AMI. */
  hasOnlyDaemons?: boolean;
}

export interface HealthQuery {
  imageId: string;
  /** Only events after this time are read. Earlier ones were seen by the last check. */
  since: number;
  /** Services to read, besides those that have tasks on the hosts. */
  services: string[];
  isProven: boolean;
}

/** Throws if any part cannot be read, so that missing data is never taken for health. */
export async function readHealth(
  aws: Aws,
  { fleet, groups }: FleetSnapshot,
  query: HealthQuery,
): Promise<HealthReading> {
  const hostsOf = (group: GroupSnapshot): string[] =>
    group.inService.filter((id) => group.instances.get(id) === query.imageId);
  const hosts = groups.flatMap(hostsOf);
  const [replaced, badTargets, alarms, cluster] = await Promise.all([
    forEachCall(groups, ({ name }) => readHealthReplacements(aws, name, query.since)),
    forEachCall(groups, (group) => readUnhealthyTargets(aws, group, hostsOf(group))),
    readFirings(aws, fleet.rollout.alarms, query.since),
    fleet.cluster && hosts.length > 0 ? readCluster(aws, fleet.cluster, hosts, query) : undefined,
  ]);
  return {
    hosts: hosts.length,
    degraded: [...(cluster?.degraded ?? []), ...badTargets.flat()],
    replaced: replaced.flat(),
    alarms,
    tasks: cluster?.tasks ?? [],
    services: cluster?.services ?? [],
    hasOnlyDaemons: cluster?.hasOnlyDaemons,
  };
}

async function readFirings(aws: Aws, names: string[], since: number): Promise<HealthReading['alarms']> {
  const firings = await forEachCall([...(await readAlarms(aws, names))], async ([name, { state, changedAt = 0 }]) => {
    const hasFired =
      state === 'ALARM' || (changedAt > since && (await findFiringSince(aws, name, since)) !== undefined);
    return [name, hasFired] as const;
  });
  return new Map(firings);
}

async function readUnhealthyTargets(aws: Aws, group: GroupSnapshot, hosts: string[]): Promise<DegradedHost[]> {
  const byTargetGroup = await forEachCall(group.targetGroupArns, async (arn) => {
    const targets = await readTargets(aws, arn);
    const symptom = `is unhealthy in target group ${arn.split('/')[1]}`;
    return hosts.flatMap((id) => (targets.get(id)?.state === 'unhealthy' ? { id, symptom, mayBeBooting: true } : []));
  });
  return byTargetGroup.flat();
}

async function readCluster(
  aws: Aws,
  cluster: string,
  hosts: string[],
  query: HealthQuery,
): Promise<Pick<HealthReading, 'degraded' | 'tasks' | 'services' | 'hasOnlyDaemons'>> {
  const registered = await readContainerInstances(aws, cluster, hosts);
  const taskHosts = registered.map(({ id, taskCount }) => ({ id, hadTasks: taskCount > 0 }));
  const lists = await forEachCall(['RUNNING', 'STOPPED'] as const, (status) =>
    listTaskIds(aws, cluster, status, taskHosts),
  );
  const taskHostIds = new Set(taskHosts.map(({ id }) => id));
  const described = await describeTasks(aws, cluster, [...new Set(lists.flat())]);
  const tasks = described.filter(({ containerInstanceId }) => taskHostIds.has(containerInstanceId));
  if (tasks.length === 0 && taskHosts.some(({ hadTasks }) => hadTasks))
    throw new Error('ECS counts tasks on the hosts, and lists none.');

  const names = new Set([...query.services, ...tasks.flatMap(({ service }) => service ?? [])]);
  const services = await describeServices(aws, cluster, [...names]);
  // A service that is scaled to zero has no task that names it, so only a listing can show that there is none.
  const showsOnlyDaemons = !query.isProven && services.length > 0 && services.every(({ isDaemon }) => isDaemon);
  const hasOnlyDaemons = showsOnlyDaemons && (await readReplicaServices(aws, cluster)).length === 0;
  return { degraded: degradedAmong(hosts, registered, cluster), tasks, services, hasOnlyDaemons };
}

/** The hosts that are not registered in the ECS cluster, or whose agent is disconnected. */
export function degradedAmong(hosts: string[], registered: ContainerInstance[], cluster: string): DegradedHost[] {
  const known = new Set(registered.map(({ instanceId }) => instanceId));
  const connected = new Set(registered.flatMap(({ instanceId, connected }) => (connected ? instanceId : [])));
  return hosts
    .filter((id) => !connected.has(id))
    .map((id) =>
      known.has(id)
        ? { id, symptom: 'has lost its ECS agent', mayBeBooting: false }
        : { id, symptom: `is not registered in the cluster ${cluster}`, mayBeBooting: true },
    );
}
