// Builds a refresh's launch journal: the launch template versions that it will create, and each group's launch setting
// as it was before. The journal is stored before the first write, so that a retry repeats the same writes and a cleanup
// can undo them.
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { whyNotLaunchable } from '../aws/images.ts';
import { readFleetDiff, templateIdsOf } from '../launch/fleet-diff.ts';
import { mayMakeVersions } from '../launch/group-diff.ts';
import { imageOf } from '../launch/inventory.ts';
import { withVersions } from '../launch/setting.ts';
import { forwardSpec, rollbackSpec, type SharedVersions } from '../launch/version-specs.ts';
import { refuseIfAny } from '../model/errors.ts';
import type { Files, Fleet } from '../model/fleet.ts';
import type { GroupJournal, LaunchJournal } from '../model/launch-journal.ts';
import type { Discovery, Plan } from '../model/plan.ts';
import { renderAsPlanned } from '../user-data/planned.ts';
import { problemsOf } from './preflight/findings.ts';
import { checkSharing } from './preflight/templates.ts';

/**
 * Works out each launch template version that a later step will create, and what is needed to undo it. This function
 * only reads.
 */
export async function readLaunchJournal(
  aws: Aws,
  fleet: Fleet,
  files: Files,
  discovery: Discovery,
  { userDataDigest }: Pick<Plan, 'userDataDigest'>,
): Promise<LaunchJournal> {
  const fleetDiff = await readFleetDiff(
    aws,
    fleet,
    discovery,
    renderAsPlanned(aws, fleet, files, discovery, userDataDigest),
  );
  // Checked again here, because days may have passed since preflight while the refresh waited for approval.
  refuseIfAny(problemsOf(checkSharing(fleetDiff)));

  // A restore point is the launch settings to which the `rollback` command returns.
  const isRollback = discovery.restorePoint !== undefined;
  // There is no ID where a `resolve:ssm:` image could not be read. EC2 may still be able to launch it.
  const canLaunch = (id?: string): boolean => !id || !whyNotLaunchable(fleetDiff.images.get(id));
  const sharedVersions: SharedVersions = new Map();
  const groups = forEachCall(fleetDiff.groupDiffs, async (diff): Promise<GroupJournal> => {
    const { group, sources } = diff.inventory;
    return {
      name: group.name,
      original: group.setting,
      pinned: withVersions(
        group.setting,
        sources.map((source) => source.version?.number),
      ),
      // Auto Scaling rejects a version whose AMI is gone, so a group on such a version cannot be pinned to its number.
      canPin: [imageOf(diff.inventory), ...sources.map((source) => source.imageId)].every(canLaunch),
      // What the group is rolled onto, and what it returns to if the refresh fails.
      forward: await forwardSpec(aws, diff, sharedVersions, isRollback),
      back: rollbackSpec(diff),
    };
  });
  const numberOf = async (name: string): Promise<number> => (await fleetDiff.readSource(name))?.version?.number ?? 0;
  const templates = forEachCall(
    [...new Set(fleetDiff.groupDiffs.filter(mayMakeVersions).flatMap(templateIdsOf))],
    async (id) => {
      const [latest, byDefault] = await Promise.all([numberOf(`${id}:$Latest`), numberOf(`${id}:$Default`)]);
      return [id, { latest, default: byDefault }] as const;
    },
  );
  const [journals, entries] = await Promise.all([groups, templates]);
  return { groups: journals, templates: Object.fromEntries(entries), isRollback, userDataDigest };
}
