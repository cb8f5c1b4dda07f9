// Finds out from the account, and not from the fleet file, which ECS cluster a group's instances belong to.
import { forEachCall } from '../../aws/batches.ts';
import { readCluster } from '../../aws/clusters.ts';
import type { Aws } from '../../aws/connection.ts';
import { type ContainerInstance, readContainerInstances } from '../../aws/container-instances.ts';
import { isNamed, unless } from '../../aws/errors.ts';
import type { Group } from '../../model/group.ts';
import { textOf } from '../../user-data/content.ts';
import { withoutComments } from '../../user-data/lint/boot.ts';

/** How user data gives the agent its cluster on Linux, Windows and Bottlerocket. The agent also accepts an ARN. */
const CLUSTER_SETTING = /(?:ECS_CLUSTER=|-Cluster\s+|^cluster\s*=\s*)["']?(?:arn:\S*?:cluster\/)?([\w-]+)/gm;

type Registration = ContainerInstance & { cluster: string };

const isNoCluster = (error: unknown): boolean => isNamed(error, 'ClusterNotFoundException');

/** ECS cannot be asked which cluster an instance is in, so this asks each of `clusters` for the instances. */
export async function findRegistrations(aws: Aws, clusters: string[], instanceIds: string[]): Promise<Registration[]> {
  const found = await forEachCall(clusters, async (cluster) => {
    const hosts = await unless(isNoCluster, readContainerInstances(aws, cluster, instanceIds));
    return hosts?.map((host) => ({ ...host, cluster })) ?? [];
  });
  return found.flat();
}

/** Those of `clusters` that this user data tells the ECS agent to join. */
export function clustersNamedIn(userData: Uint8Array, clusters: string[]): string[] {
  const named = [...withoutComments(textOf(userData)).matchAll(CLUSTER_SETTING)].map(([, name]) => name);
  return clusters.filter((cluster) => named.includes(cluster));
}

/** For a group with no instance to look for: the clusters that its user data names, or else its capacity provider's. */
export async function intendedClusters(
  aws: Aws,
  clusters: string[],
  group: Group,
  userData: Uint8Array,
): Promise<string[]> {
  const named = clustersNamedIn(userData, clusters);
  if (named.length > 0) return named;
  const withProvider = await forEachCall(clusters, async (cluster) => {
    const providers = (await readCluster(aws, cluster))?.capacityProviders ?? [];
    return providers.some((provider) => [group.arn, group.name].includes(provider.group)) ? [cluster] : [];
  });
  return withProvider.flat();
}
