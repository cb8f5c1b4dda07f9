// Checks that a group's hosts are in the ECS cluster that the fleet file names. A refresh drains and checks hosts only
// in the fleet's `cluster`. If the hosts are in another, or the fleet names none, they would be terminated with their
// tasks running.
import { isActive } from '../../aws/clusters.ts';
import type { Aws } from '../../aws/connection.ts';
import { listClusters } from '../../aws/container-instances.ts';
import { abridgedList } from '../../config/wording.ts';
import { userDataOf } from '../../launch/data.ts';
import type { GroupDiff } from '../../launch/group-diff.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Group } from '../../model/group.ts';
import { clustersNamedIn, findRegistrations, intendedClusters } from '../discovery/clusters.ts';
import { type Finding, problem } from './findings.ts';

/** As many instance IDs as fit one ECS filter. */
const SAMPLE_SIZE = 50;

export async function checkMembership(aws: Aws, fleet: Fleet, diff: GroupDiff): Promise<Finding[]> {
  const clusters = await unexpectedClusters(aws, fleet, diff);
  if (clusters.length === 0) return [];
  const fact = `The instances of group ${diff.inventory.group.name} belong to ECS cluster ${abridgedList(clusters)}`;
  const fix = `Set "cluster: ${clusters[0]}" in the fleet file, and deploy.`;
  if (!fleet.cluster) {
    const message = `${fact}, but fleet ${fleet.name} names no cluster, so they would be terminated without being drained.`;
    return [problem('group-not-ready', `${message} ${fix}`)];
  }
  const code = (await isActive(aws, fleet.cluster)) ? 'group-not-ready' : 'cluster-not-found';
  const message = `${fact}, but fleet ${fleet.name} names cluster ${fleet.cluster}, so they would be terminated without being drained.`;
  return [problem(code, `${message} ${fix} To move to another cluster, create a new group there.`)];
}

/** The clusters, other than the fleet's, that the group belongs to. */
async function unexpectedClusters(aws: Aws, fleet: Fleet, { inventory, sourceDiffs }: GroupDiff): Promise<string[]> {
  const sample = sampleOf(inventory.group);
  const expected = await findRegistrations(aws, fleet.cluster ? [fleet.cluster] : [], sample);
  const missing = sample.filter((id) => !expected.some(({ instanceId }) => instanceId === id));
  if (sample.length > 0 && missing.length === 0) return [];

  const all = await listClusters(aws);
  const others = all.filter((cluster) => cluster !== fleet.cluster);
  const elsewhere = await findRegistrations(aws, others, missing);
  // Beside hosts in the fleet's cluster, an idle host that joined another is only a broken host, and may be replaced.
  const atRisk = elsewhere.filter(({ taskCount }) => taskCount > 0 || expected.length === 0);
  if (atRisk.length > 0) return [...new Set(atRisk.map(({ cluster }) => cluster))];

  // No instance was found in another cluster, so go by the user data, and for an empty group by capacity providers too.
  // `sourceDiffs` has the launch template data that new instances will get.
  const named = fleet.cluster ? [] : sourceDiffs.flatMap(({ data }) => clustersNamedIn(userDataOf(data), all));
  if (named.length > 0 || sample.length > 0) return [...new Set(named)];
  const intended = await intendedClusters(aws, all, inventory.group, userDataOf(inventory.sources[0].data));
  return intended.some((cluster) => cluster === fleet.cluster) ? [] : intended;
}

/** The launch template version decides an instance's cluster, so the sample starts with one instance of each version. */
function sampleOf({ instances }: Group): string[] {
  const inService = instances.filter(({ state }) => state === 'InService');
  const oneOfEach = new Map(inService.map(({ source, id }) => [source, id])).values();
  return [...new Set([...oneOfEach, ...inService.map(({ id }) => id)])].slice(0, SAMPLE_SIZE);
}
