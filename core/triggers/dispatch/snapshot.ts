// Reads the snapshot that `status` and the dispatcher (the function that starts automatic refreshes) work from: each
// fleet's groups, the AMIs that they run, and the AMIs or template versions that they could take. The fleets share the
// AWS calls, to keep them few.

import { forEachCall } from '../../aws/batches.ts';
import { readGroups } from '../../aws/groups.ts';
import { readImages } from '../../aws/images.ts';
import { readInstanceImages } from '../../aws/instances.ts';
import { readLaunchImages } from '../../aws/launch-images.ts';
import { isOnAlias } from '../../launch/setting.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Group, Instance } from '../../model/group.ts';
import { groupsOf } from '../../planning/discovery/groups.ts';
import { readImageCatalog } from '../../planning/images/newest.ts';
import { attempt } from '../../planning/images/sources.ts';
import { readFirstSeen } from '../../workflow/documents/first-seen.ts';
import type { State } from '../../workflow/documents/fleet-state.ts';
import { EMPTY_LEDGER, type Ledger } from '../../workflow/documents/ledger.ts';
import { readUpstreamProofs } from '../../workflow/promotion.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { readBuilds } from './builds.ts';
import { addFirstSeen } from './first-seen.ts';
import { readLatest } from './latest.ts';
import { hasQuarantines, mayLaunchAnotherVersion, readQuarantinedLaunch } from './launches.ts';
import { relevantImages } from './running.ts';
import type { FleetSnapshot, GroupSnapshot, StackSnapshot } from './types.ts';

/**
 * `state` comes from the table. It has each fleet's ledger, which lists the AMIs that the fleet has tried, proven or
 * quarantined, and the `bans`, which are quarantines for every fleet.
 *
 * The AMI that a non-empty group would launch costs calls. It is read only with `everyLaunch`, which `status` sets, or
 * where the group may be pointed at a quarantined change.
 */
export async function readSnapshot(
  service: RefreshService,
  state: State,
  { everyLaunch = false, fleets: wanted = service.deployment.fleets } = {},
): Promise<StackSnapshot> {
  const { aws, table, deployment } = service;
  // The first-seen document caches facts such as each AMI's date. Read it first, so that an entry which another
  // dispatcher stores meanwhile is never dropped as out of date.
  const before = await readFirstSeen(table);
  const names = wanted.flatMap(({ group }) => ('name' in group ? group.name : []));
  const allGroups = await readGroups(aws, names.length === wanted.length ? names : undefined);
  const members = wanted.map((fleet) => ({ fleet, groups: groupsOf(fleet, allGroups) }));
  const groups = members.flatMap((member) => member.groups);

  const catalog = await readImageCatalog(aws, wanted, table);
  const followed = await readLatest(aws, members);
  const running = await readInstanceImages(
    aws,
    groups.flatMap(remainingInstances).map(({ id }) => id),
  );
  const ledgerOf = ({ name }: Fleet): Ledger => state.ledgers.get(name) ?? EMPTY_LEDGER;
  // Groups that another tool may have pointed at something quarantined.
  const groupsToCheck = new Set(
    members
      .filter(({ fleet }) => hasQuarantines(ledgerOf(fleet), state.bans))
      .flatMap((member) => member.groups.filter((group) => everyLaunch || mayLaunchAnotherVersion(group))),
  );
  const launches = await readLaunchImages(
    aws,
    groups.filter((group) => everyLaunch || remainingInstances(group).length === 0 || groupsToCheck.has(group)),
  );

  const fleets = await forEachCall(members, async ({ fleet, groups }): Promise<FleetSnapshot> => {
    const groupUnknownToEc2 = groups.find(
      (group) => remainingInstances(group).length > 0 && !remainingInstances(group).some(({ id }) => running.has(id)),
    );
    const latest = followed.get(fleet.name);
    const ledger = ledgerOf(fleet);
    const quarantined = await attempt(
      forEachCall(groups, async (group) =>
        groupsToCheck.has(group)
          ? readQuarantinedLaunch(aws, { fleet, ledger, bans: state.bans }, group, launches.get(group.name))
          : undefined,
      ),
    );
    const failure = [latest, catalog.failure(fleet), quarantined].find((read) => read instanceof Error);
    const value = catalog.parameterValue(fleet);
    return {
      fleet,
      groups: groups.map((group, index) => ({
        ...snapshotOfGroup(group, running, launches.get(group.name)),
        quarantinedLaunch: quarantined instanceof Error ? undefined : quarantined[index],
      })),
      ledger,
      candidates: catalog.candidates(fleet),
      parameterValue: value && { imageId: value.id, createdAt: value.createdAt },
      latest: latest instanceof Error ? undefined : latest,
      unknown: failure?.message ?? (groupUnknownToEc2 && `EC2 lists no instance of ${groupUnknownToEc2.name}`),
      areHostsUnknown: groupUnknownToEc2 !== undefined,
    };
  });

  // The AMIs that earlier environments, such as staging, have proven.
  const upstream = await readUpstreamProofs(aws, wanted);
  // `settled` holds the proven AMIs that fleet-refresh 0.1.0 stored, by fleet. Those AMIs need dates too.
  const settled = wanted.flatMap(({ name }) => Object.keys(before.settled[name] ?? {}));
  const undated = [...fleets.flatMap(relevantImages), ...settled].filter((imageId) => !before.images[imageId]);
  const dated = addFirstSeen(before, fleets, await readImages(aws, undated));
  const builds = await readBuilds(aws, fleets, dated);
  return {
    now: Date.now(),
    locks: state.locks,
    pauses: state.pauses,
    bans: state.bans,
    maxConcurrent: deployment.maxConcurrent,
    fleets: new Map(fleets.map((snapshot) => [snapshot.fleet.name, snapshot])),
    upstream,
    firstSeen: { ...dated, builds },
    storedFirstSeen: before,
  };
}

function remainingInstances(group: Group): Instance[] {
  return group.instances.filter(({ state }) => !/^(Terminat|Detach)/.test(state));
}

function snapshotOfGroup(group: Group, running: Map<string, string>, launches: string | undefined): GroupSnapshot {
  const instances = remainingInstances(group);
  const counts = new Map<string, number>(instances.length === 0 && launches ? [[launches, 0]] : []);
  for (const imageId of instances.flatMap(({ id }) => running.get(id) ?? [])) {
    counts.set(imageId, (counts.get(imageId) ?? 0) + 1);
  }
  return {
    name: group.name,
    desired: group.desired,
    images: new Map([...counts].sort((a, b) => b[1] - a[1])),
    instances: new Map(instances.map(({ id }) => [id, running.get(id)])),
    inService: instances.flatMap(({ id, state }) => (state === 'InService' ? id : [])),
    sources: [...new Set(instances.flatMap(({ source }) => source ?? []))],
    targetGroupArns: group.targetGroupArns,
    launches,
    isOnAlias: isOnAlias(group.setting),
    steady:
      instances.length > 0 && instances.every((it) => it.state === 'InService' && it.healthy && running.has(it.id)),
  };
}
