// Another tool has pointed a group at a quarantined change, which the group would launch with no gate. The dispatcher,
// a scheduled function, then starts an execution that only points the group back: at what its hosts run or, if it has
// none, at what its last refresh left. It replaces no host.
//
// A "source" is a launch template version or a launch configuration. A "cohort" is the hosts of a group that came from
// one source with one AMI. An "inventory" is a group with its launch setting, that setting's sources, and its cohorts,
// largest first.
import { forEachCall } from '../aws/batches.ts';
import { updateGroup } from '../aws/groups.ts';
import { isRejected } from '../aws/rejection.ts';
import {
  type Cohort,
  createSourceReader,
  type Inventory,
  imageOf,
  readInventory,
  type SourceReader,
} from '../launch/inventory.ts';
import { withOverrideImage, withVersions } from '../launch/setting.ts';
import { messageOf } from '../model/errors.ts';
import { type LaunchSetting, launchesAlike, sourcesOf, templatesOf } from '../model/group.ts';
import type { Destination } from '../model/plan.ts';
import { readFleetGroups } from '../planning/discover.ts';
import { inspect } from '../planning/plan.ts';
import { problemsIn } from '../planning/preflight/findings.ts';
import { announce } from './announce.ts';
import { readBans, readLedger } from './documents/fleet-state.ts';
import type { Run } from './documents/runs.ts';
import { readLastSetting } from './former-settings.ts';
import { type Launched, restrictionOnLaunched } from './ledger/launched.ts';
import type { Restriction } from './ledger/standing.ts';
import type { OwnedRun } from './owned-run.ts';
import { notPointedBackAlert, pointedBackAlert, type QuarantinedLaunch } from './quarantined-launch.ts';
import type { RefreshService } from './service.ts';

export async function pointBack(service: RefreshService, owned: OwnedRun): Promise<void> {
  const { aws, table } = service;
  const { fleet } = owned.run;
  // The ledger holds this fleet's quarantines, and `bans` those that a person has set for every fleet.
  const [ledger, bans] = await Promise.all([readLedger(table, fleet.name), readBans(table)]);
  const quarantineOf = (launched: Launched): Restriction | undefined => {
    const restriction = restrictionOnLaunched(fleet, ledger, bans, launched);
    return restriction?.standing === 'quarantined' ? restriction : undefined;
  };
  const read = createSourceReader(aws);
  const inventories = await forEachCall(await readFleetGroups(aws, fleet), (group) => readInventory(aws, read, group));
  for (const inventory of inventories) {
    const { group, setting, sources } = inventory;
    const imageId = imageOf(inventory);
    const restriction = quarantineOf({ imageId, sources });
    if (!restriction) continue;
    const launch = { fleet: fleet.name, group: group.name, setting, imageId, restriction };
    const cohorts =
      inventory.cohorts.length > 0 ? inventory.cohorts : await readFormerCohorts(service, read, fleet.name, group);
    const destination = destinationAmong({ ...inventory, cohorts }, (launched) => quarantineOf(launched) !== undefined);
    const obstacle = destination
      ? await pointGroupBack(service, owned, launch, destination)
      : whyNoDestination(inventory);
    if (obstacle) await announce(service, notPointedBackAlert(launch, obstacle));
  }
  // Each alert was saved before its group was updated, so it is sent even if an earlier attempt died just after the
  // update.
  for (const alert of Object.values(owned.run.pointedBack ?? {})) await announce(service, alert);
}

/** Stands in for the hosts of an empty group: one cohort for each version that its last refresh left it launching. */
async function readFormerCohorts(
  { table }: RefreshService,
  read: SourceReader,
  fleet: string,
  group: Inventory['group'],
): Promise<Cohort[]> {
  const setting = await readLastSetting(table, fleet, group.name);
  if (!setting) return [];
  return forEachCall(sourcesOf(setting), async (name) => {
    const source = await read(name, group.subnetIds);
    return { source, imageId: source && imageOf({ setting, sources: [source] }), size: 0 };
  });
}

function whyNoDestination({ cohorts }: Inventory): string {
  return cohorts.length > 0
    ? 'none of its hosts runs a version that it could go back to'
    : 'it has no hosts, and no refresh has left it on a version that it could go back to';
}

/** The group's setting with the versions of the largest cohorts, leaving out those that are quarantined. */
export function destinationAmong(
  { setting, sources, cohorts }: Omit<Inventory, 'group'>,
  isQuarantined: (launched: Launched) => boolean,
): Destination | undefined {
  const good = cohorts.filter(({ source, imageId }) => source && !isQuarantined({ imageId, sources: [source] }));
  const [{ source, imageId } = {}] = good;
  if (!source || !imageId) return undefined;
  const destination = (next: LaunchSetting): Destination | undefined =>
    launchesAlike(next, setting) ? undefined : { setting: next, imageId, skipMatching: true };
  if (!source.version) return destination({ LaunchConfigurationName: source.name });

  const versions = good.flatMap((cohort) => cohort.source?.version ?? []);
  const numbers = templatesOf(setting).map(
    (spec) => versions.find(({ templateId }) => templateId === spec.LaunchTemplateId)?.number,
  );
  if (numbers.every((number) => number === undefined)) {
    // The other tool has also moved the group to another template.
    const spec = { LaunchTemplateId: source.version.templateId, Version: String(source.version.number) };
    return setting.MixedInstancesPolicy ? undefined : destination({ LaunchTemplate: spec });
  }
  // A template that no host runs keeps its version, unless that is quarantined too.
  const unused = sources.filter((_, index) => numbers[index] === undefined);
  if (unused.some((each) => isQuarantined({ imageId: each.imageId, sources: [each] }))) return undefined;
  const pinned = numbers.map((number, index) => number ?? sources[index]?.version?.number);
  return destination(withOverrideImage(withVersions(setting, pinned), imageId));
}

/** Returns why the group could not be pointed back, or undefined if it was. */
async function pointGroupBack(
  service: RefreshService,
  owned: OwnedRun,
  launch: QuarantinedLaunch,
  destination: Destination,
): Promise<string | undefined> {
  const problem = await whyNotLaunchable(service, owned.run, launch.group, destination);
  if (problem) return `the version that it would go back to fails preflight. ${problem}`;
  const { [launch.group]: _, ...others } = owned.run.pointedBack ?? {};
  await owned.save({
    pointedBack: { ...others, [launch.group]: pointedBackAlert(owned.run.id, launch, destination) },
  });
  try {
    await updateGroup(service.aws, launch.group, destination.setting);
    return undefined;
  } catch (error) {
    if (!isRejected(error)) throw error;
    await owned.save({ pointedBack: others });
    return `Auto Scaling refused. ${messageOf(error)}`;
  }
}

async function whyNotLaunchable(
  { aws, deployment }: RefreshService,
  { fleet }: Run,
  group: string,
  destination: Destination,
): Promise<string | undefined> {
  const discovery = {
    imageId: destination.imageId,
    groups: [group],
    variables: {},
    restorePoint: { [group]: destination },
  };
  const problems = await inspect(aws, fleet, deployment.files, discovery, { force: false }).then(
    (inspection) => inspection.problems,
    problemsIn,
  );
  return problems[0]?.message;
}
