// Refuses a warm pool whose instances would register in ECS. An instance boots before it enters a warm pool. Unless its
// ECS agent is told to wait, it registers, takes tasks from the hosts that a refresh drains, and is then stopped with
// them.
// https://docs.aws.amazon.com/AmazonECS/latest/developerguide/using-warm-pool.html
import type { Aws } from '../../aws/connection.ts';
import { readWarmPool } from '../../aws/groups.ts';
import type { GroupDiff } from '../../launch/group-diff.ts';
import type { Fleet } from '../../model/fleet.ts';
import { textOf } from '../../user-data/content.ts';
import { withoutComments } from '../../user-data/lint/boot.ts';
import { findRegistrations } from '../discovery/clusters.ts';
import { type Finding, problem } from './findings.ts';
import { userDataChangesOf } from './user-data.ts';

/**
 * The setting that makes the agent wait: `ECS_WARM_POOLS_CHECK` on Linux and Windows, `should-wait` on Bottlerocket.
 */
const WAITS_FOR_SERVICE = /(?:ECS_WARM_POOLS_CHECK|should-wait)\W+true/i;
/** As many instance IDs as fit one ECS filter. */
const SAMPLE_SIZE = 50;

const waits = (userData: Uint8Array): boolean => WAITS_FOR_SERVICE.test(withoutComments(textOf(userData)));

export async function checkWarmPool(aws: Aws, { cluster }: Fleet, diff: GroupDiff): Promise<Finding[]> {
  const { name, hasWarmPool } = diff.inventory.group;
  if (!cluster || !hasWarmPool) return [];
  const unset = userDataChangesOf(diff).filter(({ next }) => !waits(next));
  if (unset.length === 0) return [];
  // The AMI may hold the setting, so user data that never had it is judged by what the pool's instances have done.
  if (!unset.some(({ current }) => waits(current))) {
    const pooled = (await readWarmPool(aws, name)).slice(0, SAMPLE_SIZE).map(({ id }) => id);
    if ((await findRegistrations(aws, [cluster], pooled)).length === 0) return [];
  }
  const message =
    `New instances in the warm pool of group ${name} would register in cluster ${cluster}, and be stopped with tasks on them. ` +
    'Set ECS_WARM_POOLS_CHECK=true for the ECS agent in the user data, or settings.autoscaling.should-wait on Bottlerocket.';
  return [problem('group-not-ready', message)];
}
