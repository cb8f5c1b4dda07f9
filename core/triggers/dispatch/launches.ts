// Finds the groups that another tool has pointed at a quarantined change. A fleet's own quarantines are in its
// `ledger`, and `bans` holds those for every fleet. A "source" is a launch template version or a launch configuration.
import type { Aws } from '../../aws/connection.ts';
import { createSourceReader, imageOf } from '../../launch/inventory.ts';
import { isOnAlias } from '../../launch/setting.ts';
import type { Fleet } from '../../model/fleet.ts';
import { type Group, sourcesOf } from '../../model/group.ts';
import type { Bans, Ledger } from '../../workflow/documents/ledger.ts';
import { restrictionOnLaunched } from '../../workflow/ledger/launched.ts';
import type { QuarantinedLaunch } from '../../workflow/quarantined-launch.ts';
import type { FleetSnapshot, GroupSnapshot } from './types.ts';

export function hasQuarantines(ledger: Ledger, bans: Bans): boolean {
  return ledger.quarantines.length > 0 || Object.keys(bans).length > 0;
}

/**
 * Whether the group may launch another version than its instances run, judged without further calls. Always true on
 * `$Latest` or `$Default`, because instances report a version number.
 */
export function mayLaunchAnotherVersion({ setting, instances }: Group): boolean {
  const sources = sourcesOf(setting);
  return instances.length === 0 || instances.some(({ source = '' }) => !sources.includes(source));
}

/**
 * Returns what the group would launch, if that is quarantined. Reading a version costs a call, so it is read only if
 * its AMI appears in a quarantine, or if the group's AMI is not known without it.
 */
export async function readQuarantinedLaunch(
  aws: Aws,
  { fleet, ledger, bans }: { fleet: Fleet; ledger: Ledger; bans: Bans },
  group: Group,
  baseImageId: string | undefined,
): Promise<GroupSnapshot['quarantinedLaunch']> {
  const { setting } = group;
  const hasOneKnownImage = baseImageId !== undefined && !setting.MixedInstancesPolicy;
  // A `settings` quarantine blames the user data or template version, and not the AMI. It counts only if it names
  // template versions.
  const isOfQuarantine = (imageId: string): boolean =>
    imageId in bans ||
    ledger.quarantines.some((it) => it.imageId === imageId && (it.scope !== 'settings' || it.versions));
  const isWorthReading =
    (baseImageId !== undefined && isOfQuarantine(baseImageId)) ||
    (!hasOneKnownImage && !isOnAlias(setting) && group.instances.length > 0);
  if (!isWorthReading) return undefined;

  const read = createSourceReader(aws);
  const found = await Promise.all(sourcesOf(setting).map((name) => read(name, group.subnetIds)));
  const [first, ...others] = found.filter((source) => source !== undefined);
  if (!first) return undefined;
  const imageId = imageOf({ setting, sources: [first, ...others] });
  const restriction = restrictionOnLaunched(fleet, ledger, bans, { imageId, sources: [first, ...others] });
  return restriction?.standing === 'quarantined' ? { setting, imageId, restriction } : undefined;
}

/**
 * The groups that would launch a quarantined change. A group whose hosts all run that change already is left out, since
 * no other tool has pointed it away from a working version.
 */
export function quarantinedLaunchesOf({ fleet, groups }: FleetSnapshot): QuarantinedLaunch[] {
  return groups.flatMap(({ name, quarantinedLaunch: launch, instances, sources }) => {
    if (!launch) return [];
    // A quarantine of template versions is compared by the version that each host came from. For a fleet that follows
    // another tool's versions, a quarantine of a `change` (an AMI with its settings) is one of those. Any other goes by
    // its AMI.
    const isAboutVersions =
      launch.restriction.kind === 'settings' || (launch.restriction.kind === 'change' && fleet.follow);
    const hasHostOnOtherChange = isAboutVersions
      ? sources.some((source) => !sourcesOf(launch.setting).includes(source))
      : [...instances.values()].some((imageId) => imageId !== launch.imageId);
    return hasHostOnOtherChange || instances.size === 0 ? [{ fleet: fleet.name, group: name, ...launch }] : [];
  });
}
