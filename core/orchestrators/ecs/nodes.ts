// Finds out which of a fleet's hosts are registered in the ECS cluster, and in what state, for one poll of a rollout.
// `memory` is stored between polls. It holds each host's container instance ID (`ref`), and marks a host `isLost` if
// ECS left it out of the last reply.
import { isActive } from '../../aws/clusters.ts';
import type { Aws } from '../../aws/connection.ts';
import {
  type ContainerInstance,
  describeContainerInstances,
  listContainerInstances,
} from '../../aws/container-instances.ts';
import type { Node } from '../types.ts';
import type { Memory } from './memory.ts';

/** By instance ID. Null for a host that is not registered. A host is left out if ECS's replies do not settle that. */
export type Registrations = Map<string, ContainerInstance | null>;

/** Describes the hosts whose container instance is known, searches for the others, and updates `memory` with both. */
export async function readRegistrations(
  aws: Aws,
  cluster: string,
  hosts: string[],
  memory: Memory,
): Promise<Registrations> {
  const refs = hosts.flatMap((id) => memory.hosts[id]?.ref ?? []);
  const sought = hosts.filter((id) => memory.hosts[id]?.isLost ?? !memory.hosts[id]);
  const [described, search] = await Promise.all([
    describeContainerInstances(aws, cluster, refs),
    searchFor(aws, cluster, sought, memory),
  ]);

  const registrations: Registrations = new Map(search.isWhole ? sought.map((id) => [id, null]) : []);
  // A host can have several container instances, if its agent has registered again. A connected one wins.
  for (const found of [...described, ...search.found]) {
    const other = registrations.get(found.instanceId);
    if (found.status === 'INACTIVE') registrations.set(found.instanceId, other ?? null);
    else if (!other?.connected) registrations.set(found.instanceId, found);
  }
  for (const id of hosts) {
    const [found, known] = [registrations.get(id), memory.hosts[id]];
    if (found === null) delete memory.hosts[id];
    else if (found && found.id !== known?.ref) memory.hosts[id] = { ref: found.id, tasks: [] };
    // ECS may have forgotten a deregistered host, or only left it out of one reply. The next read searches for it.
    else if (known) memory.hosts[id] = { ...known, isLost: found ? undefined : true };
  }
  return registrations;
}

/**
 * Looks for hosts by instance ID. A wrongly empty reply looks the same as hosts that have not registered, so the search
 * includes a host that is known to be registered. `isWhole` is false if that one is missing too.
 */
async function searchFor(
  aws: Aws,
  cluster: string,
  sought: string[],
  memory: Memory,
): Promise<{ found: ContainerInstance[]; isWhole: boolean }> {
  if (sought.length === 0) return { found: [], isWhole: true };
  const [knownHostId, knownHost] = Object.entries(memory.hosts).findLast(([, host]) => !host.isLost) ?? [];
  const listed = await listContainerInstances(aws, cluster, sought, knownHostId);
  const others = listed.filter((ref) => ref !== knownHost?.ref);
  const found = await describeContainerInstances(aws, cluster, others);
  // With no known host to include, an active cluster shows at least that ECS is answering.
  const isAnswered = knownHost ? others.length < listed.length : listed.length > 0 || (await isActive(aws, cluster));
  if (knownHost && knownHostId && !isAnswered) memory.hosts[knownHostId] = { ...knownHost, isLost: true };
  return { found, isWhole: isAnswered && found.length === others.length };
}

/**
 * Translates a container instance into the rollout's terms: `open` is ACTIVE, `closed` is DRAINING, and `scaled` marks
 * a host of a capacity provider. `elsewhere` is the name of another cluster in which the host was found.
 */
export function toNode(cluster: string, found: ContainerInstance | null, elsewhere: string | undefined): Node {
  if (!found) {
    const problem = elsewhere
      ? ({ code: 'wrong-cluster', symptom: `joined the cluster ${elsewhere} and not ${cluster}` } as const)
      : ({ code: 'never-registered', symptom: `did not register in the cluster ${cluster}` } as const);
    return { standing: elsewhere ? 'refused' : 'absent', problem, disconnected: false, load: 0 };
  }
  const { status, statusReason: output, connected, taskCount: load, capacityProvider, offers, uses } = found;
  if (status === 'ACTIVE' || status === 'DRAINING') {
    const standing = status === 'ACTIVE' ? 'open' : 'closed';
    return { standing, disconnected: !connected, load, scaled: capacityProvider !== undefined, offers, uses };
  }
  const hasFailed = status === 'REGISTRATION_FAILED';
  const symptom = `${hasFailed ? 'is' : 'did not get past'} ${status} in the cluster ${cluster}`;
  const problem = { code: 'never-registered', symptom, output } as const;
  return { standing: hasFailed ? 'refused' : 'joining', problem, disconnected: false, load };
}
