// Reads the latest launch template versions for fleets with `follow`, which roll out the versions that another tool
// makes. No event announces a new version, so it is found by the five-minute schedule that starts automatic refreshes.

import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import { readLatestVersions, type TemplateVersion } from '../../aws/launch-templates.ts';
import { hasImageAlias, identify } from '../../launch/data.ts';
import { createSourceReader } from '../../launch/inventory.ts';
import { overridesOf, withNumbers } from '../../launch/setting.ts';
import { type Fleet, IMAGE_ID } from '../../model/fleet.ts';
import { type Group, launchesAlike, sourcesOf, templatesOf } from '../../model/group.ts';
import type { Change } from '../../model/plan.ts';
import type { Candidate } from '../../planning/images/newest.ts';
import { attempt, imagesById } from '../../planning/images/sources.ts';

/**
 * The latest versions of a fleet's templates. `imageId` is the first group's AMI. It may be empty, and it stays a
 * `resolve:ssm:` alias while every group is up to date.
 */
export interface Latest extends Required<Change>, Candidate {
  /** The groups that launch or run other version numbers. Those versions may still have the same content. */
  behind: string[];
  /** The other AMIs that are named by latest versions which some group is not on yet. */
  otherImageIds: string[];
  /** The version names its AMI by a `resolve:ssm:` alias. */
  hasAlias?: boolean;
  /** The first group launches from that same alias already, so the version brings no AMI of its own. */
  keepsAlias?: boolean;
}

/**
 * Returns the latest versions by fleet name. The fleets share one read, and an error is returned for each fleet that it
 * affects.
 */
export async function readLatest(
  aws: Aws,
  members: { fleet: Fleet; groups: Group[] }[],
): Promise<Map<string, Latest | Error>> {
  const followers = members.filter(({ fleet }) => fleet.follow);
  const all = followers.length > 0 ? await attempt(readLatestVersions(aws)) : [];
  if (all instanceof Error) return new Map(followers.map(({ fleet }) => [fleet.name, all]));
  const byId = new Map(all.map((version) => [version.templateId, version]));
  const found = await forEachCall(followers, async ({ fleet, groups }) => {
    const latest = latestOf(groups, byId);
    return [fleet.name, latest instanceof Error ? latest : await attempt(resolveAlias(aws, latest, groups))] as const;
  });
  const imageIds = found.flatMap(([, latest]) => (latest instanceof Error ? [] : latest.imageId));
  const images = await imagesById(
    aws,
    imageIds.filter((id) => IMAGE_ID.test(id)),
  );
  const dated = (latest: Latest): Latest => {
    const { createdAt = 0, copyOf } = images.get(latest.imageId) ?? {};
    return { ...latest, createdAt, copyOf };
  };
  return new Map(found.map(([name, latest]) => [name, latest instanceof Error ? latest : dated(latest)]));
}

/**
 * Resolves a `resolve:ssm:` alias, because what a fleet has proven is stored by AMI ID. That costs calls, so it is done
 * only when a group is behind.
 */
async function resolveAlias(aws: Aws, latest: Latest, [group]: Group[]): Promise<Latest> {
  if (!group || latest.behind.length === 0 || !hasImageAlias({ ImageId: latest.imageId })) return latest;
  const read = createSourceReader(aws);
  const [present, next] = await Promise.all(
    [group.setting, withNumbers(group.setting, latest.versions.numbers)].map((setting) =>
      read(sourcesOf(setting)[0] ?? ''),
    ),
  );
  const keepsAlias = present?.data.ImageId === latest.imageId;
  return { ...latest, imageId: next?.imageId ?? latest.imageId, hasAlias: true, keepsAlias };
}

function latestOf(groups: Group[], byId: Map<string, TemplateVersion>): Latest | Error {
  const ids = groups.flatMap(({ setting }) => templatesOf(setting).flatMap((spec) => spec.LaunchTemplateId ?? []));
  const missing = ids.find((id) => !byId.has(id));
  if (missing) return new Error(`EC2 lists no version of launch template ${missing}`);
  const found = ids.flatMap((id) => byId.get(id) ?? []);
  // The versions' numbers by template ID, and one digest of their content.
  const versions = identify(found);
  const isBehind = ({ setting, instances }: Group): boolean => {
    const wanted = withNumbers(setting, versions.numbers);
    const runsIt = instances.every(
      ({ source = '', state }) => state.startsWith('Terminat') || sourcesOf(wanted).includes(source),
    );
    // A group on a launch configuration counts as behind, so that a refresh starts and its refusal explains the
    // problem.
    return !runsIt || !launchesAlike(setting, wanted) || setting.LaunchConfigurationName !== undefined;
  };
  const override = overridesOf(groups[0]?.setting ?? {}).find(({ ImageId }) => ImageId);
  const imageId = override?.ImageId ?? found[0]?.data.ImageId ?? '';
  const isNewToSomeGroup = ({ templateId, number }: TemplateVersion): boolean =>
    groups
      .flatMap(({ setting }) => templatesOf(setting))
      .some((spec) => spec.LaunchTemplateId === templateId && spec.Version !== String(number));
  const otherImageIds = found
    .filter(isNewToSomeGroup)
    .flatMap(({ data: { ImageId = imageId } }) => (ImageId === imageId ? [] : ImageId));
  return { imageId, otherImageIds, createdAt: 0, versions, behind: groups.filter(isBehind).map(({ name }) => name) };
}
