// Plans the launch template versions that a refresh needs: one set to roll onto, and one to roll back to. Nothing here
// writes. A source is a template version or a launch configuration, and a cohort is the instances that came from one
// source with one AMI. A planned version with a `change` has yet to be created, and one without it exists.
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { type LaunchData, readLatestByName, readVersionsWithImage } from '../aws/launch-templates.ts';
import type { LaunchSetting } from '../model/group.ts';
import type { DestinationSpec, VersionSpec } from '../model/launch-journal.ts';
import { digestOf } from '../user-data/content.ts';
import { fingerprintOf, hasImageAlias } from './data.ts';
import { type GroupDiff, isOutdated, mayMakeVersions, type SourceDiff, settingDiffers } from './group-diff.ts';
import { type Cohort, imageOf, type LaunchSource } from './inventory.ts';
import { overridesOf } from './setting.ts';

/** Planned versions, keyed by template and content, so that groups that need the same version share one. */
export type SharedVersions = Map<string, VersionSpec>;

/**
 * Plans the versions to roll onto. An existing version with the wanted content is reused. `diff` has what the group
 * launches and runs now (`inventory`), and the content wanted of each source (`sourceDiffs`). `isRollback` is true for
 * the `rollback` command, which rolls onto the sources that an earlier refresh replaced.
 */
export async function forwardSpec(
  aws: Aws,
  diff: GroupDiff,
  shared: SharedVersions,
  isRollback: boolean,
): Promise<DestinationSpec> {
  const { setting, imageId, sourceDiffs } = diff;
  const configuration = sourceDiffs.find((sourceDiff) => !sourceDiff.source.version);
  if (configuration && isRollback) return { setting, imageId, skipMatching: false, versions: [] };
  if (configuration) return conversionSpec(aws, diff, configuration);
  const versions = await forEachCall(sourceDiffs, async (sourceDiff) => {
    const from = existingVersionOf(sourceDiff.source);
    const { source, change } = sourceDiff;
    // A rollback reuses the exact version that ran before, as long as it still launches the same AMI.
    if (isRollback && (!change || source.imageId === change.imageId)) return from;
    const version = await findIdentical(aws, from.templateId, sourceDiff, diff.inventory.cohorts);
    if (version) return { templateId: from.templateId, version };
    const key = `${from.templateId} ${sourceDiff.fingerprint}`;
    const spec = shared.get(key) ?? { ...from, change };
    shared.set(key, spec);
    return spec;
  });
  const launches = sourceDiffs.map((sourceDiff, n) =>
    isRollback && !versions[n]?.change ? sourceDiff.source.data : sourceDiff.data,
  );
  return { setting, imageId, skipMatching: allowsSkipMatching(setting, launches), versions };
}

/**
 * Finds an existing version with the wanted content. It prefers the one that most instances run, so that skip matching
 * leaves them alone.
 */
async function findIdentical(
  aws: Aws,
  templateId: string,
  sourceDiff: SourceDiff,
  cohorts: Cohort[],
): Promise<number | undefined> {
  const running = cohorts.flatMap(({ source }) => (source?.version?.templateId === templateId ? source.version : []));
  const withImage = sourceDiff.change ? await readVersionsWithImage(aws, templateId, sourceDiff.change.imageId) : [];
  const own = sourceDiff.source.version ? [sourceDiff.source.version] : [];
  return [...running, ...own, ...withImage.sort((a, b) => b.number - a.number)].find(
    (version) => fingerprintOf(version.data) === sourceDiff.fingerprint,
  )?.number;
}

/** Plans the move of a group from its launch configuration to a launch template that fleet-refresh owns. */
async function conversionSpec(
  aws: Aws,
  { inventory, setting, imageId }: GroupDiff,
  sourceDiff: SourceDiff,
): Promise<DestinationSpec> {
  const templateName = templateNameFor(inventory.group.name);
  const templateId = (await readLatestByName(aws, templateName))?.templateId;
  const version = templateId && (await findIdentical(aws, templateId, sourceDiff, inventory.cohorts));
  const destination = { imageId, skipMatching: true };
  if (!templateId || !version)
    return {
      ...destination,
      setting,
      versions: [],
      conversion: { templateName, templateId, change: sourceDiff.change ?? { imageId } },
    };
  return {
    ...destination,
    setting: { LaunchTemplate: { LaunchTemplateId: templateId } },
    versions: [{ templateId, version }],
  };
}

/**
 * A group's name may be longer than a template's, and allows more characters. If it has to be altered, a hash of it
 * keeps the result unique.
 */
function templateNameFor(group: string): string {
  const fitting = group.replace(/[^\w().\-/]/g, '-').slice(0, 100);
  return `fleet-refresh-${fitting}${fitting === group ? '' : `-${digestOf(Buffer.from(group)).slice(0, 8)}`}`;
}

/** Plans the rollback. It goes to what the instances run, which is not always what the group would launch. */
export function rollbackSpec(diff: GroupDiff): DestinationSpec {
  const { inventory } = diff;
  const former = formerSource(diff);
  const setting = former ? settingOf(former.source) : inventory.group.setting;
  const runningSources = former ? [former] : inventory.sources.map((source) => whatRan(diff, source));
  const imageId = runningSources[0]?.imageId ?? imageOf(inventory) ?? '';
  if (setting.LaunchConfigurationName)
    return { setting, imageId: (former ?? inventory.sources[0]).imageId ?? imageId, skipMatching: false, versions: [] };
  // A `resolve:ssm:` alias that has moved on would not bring the old AMI back, so a new version must name that AMI.
  const needsImageId = ({ source, imageId }: RunningSource): boolean =>
    mayMakeVersions(diff) && hasImageAlias(source.data) && imageId !== undefined && imageId !== source.imageId;
  const versions = runningSources.map((running) => ({
    ...existingVersionOf(running.source),
    change: running.imageId && needsImageId(running) ? { imageId: running.imageId } : undefined,
  }));
  const launches = runningSources.map((running) =>
    needsImageId(running) ? { ...running.source.data, ImageId: running.imageId } : running.source.data,
  );
  return { setting, imageId, skipMatching: allowsSkipMatching(setting, launches), versions };
}

interface RunningSource {
  source: LaunchSource;
  imageId?: string;
}

/**
 * What the outdated instances came from, if the group has since been moved to another template that already launches
 * what the refresh wants.
 */
function formerSource(diff: GroupDiff): RunningSource | undefined {
  const own = diff.inventory.group.setting.LaunchTemplate?.LaunchTemplateId;
  const { source, imageId } = diff.inventory.cohorts.find((cohort) => isOutdated(diff, cohort)) ?? {};
  return own && source && source.version?.templateId !== own && !settingDiffers(diff) ? { source, imageId } : undefined;
}

function settingOf({ name, version }: LaunchSource): LaunchSetting {
  return version ? { LaunchTemplate: { LaunchTemplateId: version.templateId } } : { LaunchConfigurationName: name };
}

/**
 * The version of `own`'s template to roll back to: one that the outdated instances run if possible, and else `own`,
 * which the group launches now.
 */
function whatRan(diff: GroupDiff, own: LaunchSource): RunningSource {
  const onTemplate = diff.inventory.cohorts.filter(
    (cohort): cohort is Cohort & RunningSource =>
      cohort.source?.version?.templateId === own.version?.templateId && !!cohort.source,
  );
  const outdated = onTemplate.filter((cohort) => isOutdated(diff, cohort));
  const isOwn = ({ source }: RunningSource): boolean => fingerprintOf(source.data) === fingerprintOf(own.data);
  // With two versions of one template in a mixed policy, an instance of one says nothing about the other.
  const isSibling = ({ source }: RunningSource): boolean =>
    diff.inventory.sources.some((other) => other.name === source.name);
  return (
    outdated.find(isOwn) ?? outdated.find((cohort) => !isSibling(cohort)) ?? onTemplate.find(isOwn) ?? { source: own }
  );
}

function existingVersionOf({ version }: LaunchSource): VersionSpec {
  return { templateId: version?.templateId ?? '', version: version?.number ?? 0 };
}

/**
 * Whether skip matching is safe. AWS rejects it with instance requirements or a `resolve:ssm:` AMI, and does not
 * document that it compares an override's AMI.
 * https://docs.aws.amazon.com/autoscaling/ec2/userguide/asg-instance-refresh-skip-matching.html
 */
function allowsSkipMatching(setting: LaunchSetting, launches: LaunchData[]): boolean {
  return (
    !overridesOf(setting).some((override) => override.InstanceRequirements || override.ImageId) &&
    !launches.some((data) => data.InstanceRequirements || hasImageAlias(data))
  );
}
