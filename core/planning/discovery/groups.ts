// Finds the Auto Scaling groups that a fleet selects, by name or by tags.
import { refuseIfAny } from '../../model/errors.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Group } from '../../model/group.ts';
import { hasTags } from './match.ts';

/** The fleet's groups, in the order in which they are refreshed. Groups that are being deleted are left out. */
export function groupsOf(fleet: Fleet, all: readonly Group[]): Group[] {
  const rule = fleet.group;
  return all
    .filter((group) => !group.deleting && ('name' in rule ? group.name === rule.name : hasTags(group.tags, rule.tags)))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/**
 * Refuses a group that two fleets select, since each would undo the other's refresh. Validation of the fleet file
 * cannot find this, because a group's tags can change at any time.
 */
export function refuseIfShared(fleet: Fleet, groups: readonly Group[], all: readonly Fleet[]): void {
  const problems = all
    .filter(({ name }) => name !== fleet.name)
    .flatMap((other) => groupsOf(other, groups).map((group) => [group.name, other.name]))
    .map(([group, other]) => ({
      code: 'group-not-ready' as const,
      message: `Group ${group} is selected by both fleet ${fleet.name} and fleet ${other}. Change its tags, or one fleet's group key.`,
    }));
  refuseIfAny(problems);
}
