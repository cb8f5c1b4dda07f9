// During a refresh, another tool can create a launch template version based on ours, and so inherit our unproven
// change, such as a new AMI. Once our lifecycle hooks are removed, that version would launch unchecked. So this creates
// a copy that keeps their change and leaves ours out.
import type { Aws } from '../aws/connection.ts';
import { createVersion, type LaunchData, readVersion, type TemplateVersion } from '../aws/launch-templates.ts';
import { type LaunchSetting, templatesOf } from '../model/group.ts';
import type { Destination } from '../model/plan.ts';
import { changedFields, changesTo, clientToken, fingerprintOf } from './data.ts';
import { isAlias, overridesOf, versionOf, withVersions } from './setting.ts';

/** A group's launch setting with our change (`forward`), and the one that a rollback returns to (`back`). */
export interface Directions {
  forward: Destination;
  back: Destination;
}

/** One template's data after our change, and before it. */
interface Change {
  after: LaunchData;
  before: LaunchData;
}

/**
 * What a group should launch in place of `theirs`, the setting that the other tool gave it: `theirs` itself if it holds
 * nothing of our change, our rollback setting if it holds nothing else, and otherwise `theirs` with new versions.
 * Repeating the call for the same refresh (`runId`) creates no further version.
 */
export async function settingWithoutOurChange(
  aws: Aws,
  runId: string,
  theirs: LaunchSetting,
  directions: Directions,
): Promise<LaunchSetting> {
  const templates = [];
  for (const spec of templatesOf(theirs)) {
    const templateId = spec.LaunchTemplateId ?? '';
    const change = await readChange(aws, templateId, directions);
    const version = change && (await requireVersion(aws, templateId, versionOf(spec)));
    templates.push({ spec, version, change });
  }
  const isOnlyOurs = templates.every(
    ({ spec, version, change }) => version && change && holdsNothingElse(version.data, change, isAlias(spec)),
  );
  if (templates.length > 0 && isOnlyOurs) return directions.back.setting;

  const versions = [];
  for (const { spec, version, change } of templates) {
    const copy = version && change && (await copyWithout(aws, runId, version, change));
    versions.push(copy?.number ?? spec.Version);
  }
  const setting = withVersions(theirs, versions);
  for (const override of overridesOf(setting))
    if (override.ImageId === directions.forward.imageId) override.ImageId = directions.back.imageId;
  return setting;
}

/** A new version that is `theirs` without our change, or undefined if `theirs` holds none of it. */
export async function versionWithoutOurChange(
  aws: Aws,
  runId: string,
  theirs: TemplateVersion,
  directions: Directions,
): Promise<TemplateVersion | undefined> {
  const change = await readChange(aws, theirs.templateId, directions);
  return change && copyWithout(aws, runId, theirs, change);
}

/**
 * True if the data holds no change by the other tool. $Latest or $Default (an alias) on the old content counts too,
 * because our next version would move it. The old version given by number is the other tool's deliberate choice.
 */
function holdsNothingElse(data: LaunchData, { before, after }: Change, isOnAlias: boolean): boolean {
  const content = fingerprintOf(data);
  return content === fingerprintOf(before) ? isOnAlias : content === fingerprintOf(after);
}

/** Undefined for a template that this refresh does not use. */
async function readChange(aws: Aws, templateId: string, { forward, back }: Directions): Promise<Change | undefined> {
  const read = async ({ setting }: Destination): Promise<LaunchData | undefined> => {
    const spec = templatesOf(setting).find(({ LaunchTemplateId }) => LaunchTemplateId === templateId);
    return spec && (await requireVersion(aws, templateId, versionOf(spec))).data;
  };
  const after = await read(forward);
  // Where the way back is a launch configuration or another template, only its AMI is known here.
  return after && { after, before: (await read(back)) ?? { ...after, ImageId: back.imageId } };
}

async function copyWithout(
  aws: Aws,
  runId: string,
  theirs: TemplateVersion,
  { before, after }: Change,
): Promise<TemplateVersion | undefined> {
  const theirFields = changedFields(after, theirs.data);
  const inherited = changedFields(before, after).filter((field) => !theirFields.includes(field));
  if (inherited.length === 0) return undefined;
  const restored: LaunchData = Object.fromEntries(inherited.map((field) => [field, before[field]]));
  // A new version inherits whatever it leaves out, so user data that we added has to be emptied.
  if (inherited.includes('UserData')) restored.UserData ??= '';

  const { templateId, number: source, description } = theirs;
  // With no change given, `changesTo` returns the fields that make a plain copy of their version.
  const data = { ...changesTo(theirs.data), ...restored };
  const token = clientToken(runId, templateId, source, 'take-out');
  const number = await createVersion(aws, { templateId, source, description, data, token });
  return { ...theirs, number, data: { ...theirs.data, ...restored } };
}

/**
 * EC2 may not list a new version for a while. Throwing gets the step retried, where a missing version would be taken to
 * hold nothing of ours.
 */
async function requireVersion(aws: Aws, templateId: string, wanted: string): Promise<TemplateVersion> {
  const version = await readVersion(aws, templateId, wanted);
  if (!version) throw new Error(`EC2 does not list version ${wanted} of launch template ${templateId}.`);
  return version;
}
