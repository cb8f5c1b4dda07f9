// Chooses the launch template versions that a refresh builds on, for `follow: latest` and `--from-version`. With
// `follow`, another tool makes the versions and the refresh rolls them out unchanged. A "source" is a version or launch
// configuration that a group launches.
import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import { abridgedList } from '../../config/wording.ts';
import { changedFields, identify } from '../../launch/data.ts';
import {
  createSourceReader,
  imageOf,
  type Launch,
  mostRunImage,
  readInventory,
  readLaunch,
} from '../../launch/inventory.ts';
import { withNumbers } from '../../launch/setting.ts';
import { refusal } from '../../model/errors.ts';
import type { Fleet } from '../../model/fleet.ts';
import { type Group, sourcesOf, templatesOf } from '../../model/group.ts';
import type { Versions } from '../../model/plan.ts';

export interface BaseVersions {
  /** Unset if the refresh builds on the versions that the groups launch now. */
  versions?: Versions;
  /** Set for a fleet with `follow`, whose versions are rolled unchanged: the AMI that they name. */
  imageId?: string;
}

export async function chooseVersions(aws: Aws, fleet: Fleet, groups: Group[], version?: number): Promise<BaseVersions> {
  if (!fleet.follow && version === undefined) return {};
  for (const group of groups) requireOneVersionEach(group);
  const ids = groups.flatMap(({ setting }) => templatesOf(setting).flatMap((spec) => spec.LaunchTemplateId ?? []));
  const read = createSourceReader(aws);
  const wanted: Record<string, string | number> = Object.fromEntries(
    fleet.follow ? ids.map((id) => [id, '$Latest']) : [],
  );
  if (version !== undefined) {
    const id = onlyTemplateOf(fleet, groups);
    if (!(await read(`${id}:${version}`))) {
      const latest = (await read(`${id}:$Latest`))?.version?.number ?? 'gone';
      throw refusal('bad-input', `Launch template ${id} has no version ${version}. Its latest is ${latest}.`);
    }
    wanted[id] = version;
  }
  const readAll = (numbers: typeof wanted): Promise<Launch[]> =>
    forEachCall(groups, (group) =>
      readLaunch(read, group, withNumbers(group.setting, numbers), `Point group ${group.name} at one that does.`),
    );
  const bases = await readAll(wanted);
  const chosen = bases.flatMap(({ sources }) => sources.flatMap((source) => source.version ?? []));
  const versions = identify(chosen.filter(({ templateId }) => templateId in wanted));
  if (fleet.follow) return { versions, imageId: imageIn(bases) };

  // A version that differs from the group's own in nothing but the AMI counts as the group's own. Otherwise naming it
  // would get a quarantined change past its quarantine.
  const own = (await readAll({})).flatMap(({ sources }) => sources);
  const changesMoreThanImage = chosen.some(({ data }, n) =>
    changedFields(own[n]?.data ?? {}, data).some((key) => key !== 'ImageId'),
  );
  return changesMoreThanImage ? { versions } : {};
}

/**
 * Refuses a group on a launch configuration, and one whose mixed instances policy uses two versions of one template.
 */
function requireOneVersionEach({ name, setting }: Group): void {
  if (setting.LaunchConfigurationName)
    throw refusal(
      'group-not-ready',
      `Group ${name} is on launch configuration ${setting.LaunchConfigurationName}, which has no versions. Move it to a launch template.`,
    );
  const sources = new Set(sourcesOf(setting));
  if (sources.size > new Set(templatesOf(setting).map((spec) => spec.LaunchTemplateId)).size)
    throw refusal(
      'group-not-ready',
      `Group ${name} launches ${abridgedList([...sources])}, and one version cannot take the place of two. Give each its own template.`,
    );
}

function onlyTemplateOf(fleet: Fleet, groups: Group[]): string {
  const ids = new Set(groups.map(({ setting }) => templatesOf(setting)[0]?.LaunchTemplateId ?? ''));
  if (ids.size === 1) return [...ids].join();
  throw refusal(
    'bad-input',
    `The groups of ${fleet.name} have different templates (${abridgedList([...ids])}), so one version number cannot apply to all of them. Start without it.`,
  );
}

function imageIn([first]: Launch[]): string {
  const imageId = first && imageOf(first);
  if (imageId) return imageId;
  const { name, data } = first?.sources[0] ?? {};
  const what = data?.ImageId ? `takes its AMI from ${data.ImageId}, which cannot be read` : 'names no AMI';
  throw refusal('image-not-found', `Launch template version ${name} ${what}. Make a version that names one.`);
}

/**
 * The AMI that the fleet runs, for `--keep-image`. A refresh has one AMI, so this refuses if the groups run different
 * ones.
 */
export async function runningImage(aws: Aws, fleet: Fleet, groups: Group[]): Promise<string> {
  const read = createSourceReader(aws);
  const inventories = await forEachCall(groups, (group) => readInventory(aws, read, group));
  const ids = [...new Set(inventories.flatMap((inventory) => mostRunImage([inventory]) ?? []))];
  if (ids.length === 1) return ids.join();
  const why = ids.length > 0 ? `its groups run ${abridgedList(ids)}` : 'the AMI of its groups cannot be read';
  throw refusal('bad-input', `Fleet ${fleet.name} has no single AMI to keep: ${why}. Name the imageId that you want.`);
}
