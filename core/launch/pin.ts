// Pins the groups of a fleet with `follow: latest`, whose launch template versions another tool makes, to version
// numbers.
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { updateGroup } from '../aws/groups.ts';
import { isRejected } from '../aws/rejection.ts';
import { messageOf } from '../model/errors.ts';
import { type Group, sourcesOf, templatesOf } from '../model/group.ts';
import type { Warning } from '../model/record.ts';
import { createSourceReader, readInventory } from './inventory.ts';
import { isAlias, isOnAlias, withVersions } from './setting.ts';

/**
 * Moves groups from $Latest or $Default to the version number that most of their instances run, permanently. Where
 * another tool creates the versions, an alias would launch each new one before any refresh had checked it.
 */
export async function pinToRunning(aws: Aws, groups: Group[]): Promise<Warning[]> {
  const read = createSourceReader(aws);
  const aliased = groups.filter((group) => isOnAlias(group.setting));
  return forEachCall(aliased, async (group): Promise<Warning> => {
    // `sources` are what the group launches now. `cohorts` are what its instances came from, the most common first.
    const { sources, cohorts } = await readInventory(aws, read, group);
    const running = cohorts.flatMap(({ source }) => source?.version ?? []);
    const numbers = templatesOf(group.setting).map((spec, n) => {
      const mostRun = isAlias(spec)
        ? running.find(({ templateId }) => templateId === spec.LaunchTemplateId)
        : undefined;
      return (mostRun ?? sources[n]?.version)?.number;
    });
    const setting = withVersions(group.setting, numbers);
    const was = `Group ${group.name} was on ${sourcesOf(group.setting).join(', ')}, which launches new versions with no gate.`;
    try {
      await updateGroup(aws, group.name, setting);
      return { code: 'pinned', message: `${was} It is now on ${sourcesOf(setting).join(', ')}. Leave it on a number.` };
    } catch (error) {
      if (!isRejected(error)) throw error;
      return { code: 'not-pinned', message: `${was} It could not be put on a number: ${messageOf(error)}` };
    }
  });
}
