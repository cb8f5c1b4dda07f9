// Creates the launch template versions that a refresh has planned. The plan is its launch journal, which was stored
// before the first write. Each group gets a `forward` setting to roll onto, and a `back` setting for a rollback.
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { readGroups, updateGroup } from '../aws/groups.ts';
import { createTemplate, createVersion, readVersion } from '../aws/launch-templates.ts';
import { refusal } from '../model/errors.ts';
import type { Files, Fleet } from '../model/fleet.ts';
import { type Group, type LaunchSetting, launchesAlike, templatesOf } from '../model/group.ts';
import type { DestinationSpec, LaunchJournal, VersionSpec } from '../model/launch-journal.ts';
import type { Destination, Discovery, LaunchChange } from '../model/plan.ts';
import { renderAsPlanned } from '../user-data/planned.ts';
import { readConfiguration } from './configuration.ts';
import { changesTo, clientToken } from './data.ts';
import { versionOf, withVersions } from './setting.ts';

interface CreationContext {
  aws: Aws;
  fleet: Fleet;
  runId: string;
  groups: Group[];
  /** Version numbers by client token. */
  made: Map<string, number>;
}

/**
 * Every write follows from the journal and carries a client token, so a second attempt repeats the first. The journal
 * holds only a digest of the user data, which is rendered again from its templates (`files`) and from the values that
 * planning looked up in AWS (`discovery`).
 */
export async function createVersions(
  aws: Aws,
  fleet: Fleet,
  files: Files,
  discovery: Discovery,
  journal: LaunchJournal,
  runId: string,
): Promise<LaunchChange> {
  const userData = renderAsPlanned(aws, fleet, files, discovery, journal.userDataDigest);
  const current = await readGroups(
    aws,
    journal.groups.map((group) => group.name),
  );
  await pinGroups(aws, journal, current);

  const context: CreationContext = { aws, fleet, runId, groups: current, made: new Map() };
  // The versions for a rollback are created first, so that the version to roll onto ends up as $Latest.
  const backs = [];
  for (const group of journal.groups)
    backs.push({ group, back: await createDestination(context, group.name, group.back, undefined) });
  const groups: LaunchChange['groups'] = {};
  for (const { group, back } of backs)
    groups[group.name] = { forward: await createDestination(context, group.name, group.forward, userData), back };

  await requireVisible(
    aws,
    Object.values(groups).flatMap(({ forward, back }) => [forward, back]),
  );
  return { groups };
}

/**
 * Moves each group from $Latest or $Default (`original`) to a version number (`pinned`). A new version becomes $Latest
 * at once, and a group on $Latest would launch it before the lifecycle hooks are in place. `canPin` is false if the
 * group's AMI is gone, because Auto Scaling then rejects the update.
 */
async function pinGroups(aws: Aws, journal: LaunchJournal, current: Group[]): Promise<void> {
  const unpinned = journal.groups.flatMap(({ name, original, pinned, canPin }) => {
    const setting = current.find((group) => group.name === name)?.setting;
    if (setting && launchesAlike(setting, pinned)) return [];
    if (setting && launchesAlike(setting, original)) return canPin ? [{ name, pinned }] : [];
    throw refusal(
      'config-changed',
      `Someone changed what group ${name} launches as the refresh began. Start it again.`,
    );
  });
  await forEachCall(unpinned, ({ name, pinned }) => updateGroup(aws, name, pinned));
}

/** Creates the versions that `spec` plans, and returns the launch setting that names them. */
async function createDestination(
  context: CreationContext,
  group: string,
  spec: DestinationSpec,
  userData: Uint8Array | undefined,
): Promise<Destination> {
  const { imageId, skipMatching, conversion } = spec;
  if (conversion) {
    const setting = await convertToTemplate(
      context,
      group,
      spec.setting.LaunchConfigurationName ?? '',
      conversion,
      userData,
    );
    return { setting, imageId, skipMatching };
  }
  const numbers: number[] = [];
  for (const version of spec.versions) numbers.push(await ensureVersion(context, version, userData));
  return { setting: withVersions(spec.setting, numbers), imageId, skipMatching };
}

/** The number of the version to launch: `spec.version` itself, or a new one made from it if `spec` has a `change`. */
async function ensureVersion(
  { aws, runId, made }: CreationContext,
  spec: VersionSpec,
  userData: Uint8Array | undefined,
): Promise<number> {
  const { templateId, version, change } = spec;
  if (!change) return version;
  const token = clientToken(runId, templateId, version, change.imageId, userData ? 'rendered' : 'kept');
  const known = made.get(token);
  if (known) return known;
  const source = await readVersion(aws, templateId, version);
  if (!source) throw deleted(`Version ${version} of launch template ${templateId}`);
  // Keep the source's description. Terraform would see a different one as drift, and create one more version.
  const { description } = source;
  const data = changesTo(source.data, change, userData);
  const number = await createVersion(aws, { templateId, source: version, description, data, token });
  made.set(token, number);
  return number;
}

/** Copies a launch configuration, with the change, into a launch template. The template is created if it is missing. */
async function convertToTemplate(
  { aws, fleet, runId, groups }: CreationContext,
  group: string,
  configuration: string,
  { templateName, templateId, change }: NonNullable<DestinationSpec['conversion']>,
  userData: Uint8Array | undefined,
): Promise<LaunchSetting> {
  const subnetIds = groups.find(({ name }) => name === group)?.subnetIds ?? [];
  const source = await readConfiguration(aws, configuration, subnetIds);
  if (!source) throw deleted(`Launch configuration ${configuration}`);
  const data = { ...source, ...changesTo(source, change, userData) };
  const token = clientToken(runId, templateName);
  if (templateId) {
    const version = await createVersion(aws, { templateId, data, token });
    return { LaunchTemplate: { LaunchTemplateId: templateId, Version: `${version}` } };
  }
  const tags = { 'fleet-refresh:fleet': fleet.name };
  const LaunchTemplateId = await createTemplate(aws, { name: templateName, data, tags, token });
  return { LaunchTemplate: { LaunchTemplateId, Version: '1' } };
}

/** Auto Scaling rejects a version that EC2 does not list yet. Throwing a plain Error makes Step Functions retry. */
async function requireVisible(aws: Aws, destinations: Destination[]): Promise<void> {
  const specs = destinations.flatMap(({ setting }) => templatesOf(setting));
  const distinct = new Map(specs.map((spec) => [`${spec.LaunchTemplateId}:${spec.Version}`, spec]));
  await forEachCall([...distinct], async ([name, spec]) => {
    if (!(await readVersion(aws, spec.LaunchTemplateId ?? '', versionOf(spec))))
      throw new Error(`EC2 does not list launch template version ${name} yet.`);
  });
}

function deleted(what: string): Error {
  return refusal('config-changed', `${what} was deleted as the refresh began. Start it again.`);
}
