// Checks that the commands which a fleet runs on a departing host (steps with `when: terminate`) can reach its hosts.
import { readManaged } from '../../aws/commands.ts';
import type { Aws } from '../../aws/connection.ts';
import { abridgedList } from '../../config/wording.ts';
import type { Fleet, Step } from '../../model/fleet.ts';
import type { Group } from '../../model/group.ts';
import { type Finding, problem } from './findings.ts';

/** As many instance IDs as SSM takes in one call. */
const SAMPLE_SIZE = 50;

/**
 * A `terminate` command may drain an instance or hand its data over, and runs by SSM. If SSM reaches none of the
 * instances, the first would be terminated without it.
 */
export async function checkTerminateSteps(aws: Aws, { steps }: Fleet, group: Group): Promise<Finding[]> {
  const mustRun = ({ when, drains, onFailure }: Step): boolean =>
    when === 'terminate' && (drains || onFailure === 'fail');
  const commands = steps.filter((step) => mustRun(step) && 'run' in step).map(({ name }) => name);
  const instanceIds = group.instances.filter(({ state }) => state === 'InService').map(({ id }) => id);
  if (commands.length === 0 || instanceIds.length === 0) return [];
  if ((await readManaged(aws, instanceIds.slice(0, SAMPLE_SIZE))).size > 0) return [];
  const message =
    `Step ${abridgedList(commands)} must run before an instance goes. It runs by SSM, which does not reach the instances of group ${group.name}, so they ` +
    'would be terminated without it. Check the SSM agent and the instance role, or use an invoke step.';
  return [problem('group-not-ready', message)];
}
