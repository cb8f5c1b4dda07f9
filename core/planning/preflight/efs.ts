// Checks that new instances will be able to mount the EFS file systems that the fleet discovers or its user data names.
import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import {
  type FileSystem,
  type MountTarget,
  readAccessPoints,
  readFileSystems,
  readMountTargets,
} from '../../aws/file-systems.ts';
import { readSecurityGroups, readSubnets, type SecurityGroup, type Subnet } from '../../aws/network.ts';
import { abridgedList } from '../../config/wording.ts';
import { userDataOf } from '../../launch/data.ts';
import type { GroupDiff } from '../../launch/group-diff.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Discovery } from '../../model/plan.ts';
import { textOf } from '../../user-data/content.ts';
import { type Finding, problem, warning } from './findings.ts';
import { chosenTarget, FILE_SYSTEM_ID, namedFileSystems } from './mount-options.ts';
import { allowsNfs, NFS_PORT } from './nfs.ts';

/** Such as us-east-1a. */
const ZONE_NAME = /^[a-z]{2}(?:-[a-z]+)+-\d[a-z]$/;

/** One file system, and the network of the instances that mount it. */
interface Mount {
  group: string;
  fileSystemId: string;
  /** Set if the user data picks one mount target for instances in every zone: its zone, zone ID or address. */
  chosen?: string;
  subnetIds: string[];
  securityGroupIds: string[];
}

type FileSystemWithTargets = FileSystem & { targets: MountTarget[] };

interface Network {
  subnets: Map<string, Subnet>;
  securityGroups: Map<string, SecurityGroup>;
}

export async function checkFileSystems(
  aws: Aws,
  fleet: Fleet,
  discovery: Discovery,
  groupDiffs: GroupDiff[],
): Promise<Finding[]> {
  const discovered = await discoveredFileSystems(aws, fleet, discovery);
  // Each of a group's `sourceDiffs` is one of its launch templates, and `data` is what new instances get from it.
  const mounts = groupDiffs.flatMap(({ sourceDiffs, inventory: { group } }) =>
    sourceDiffs.flatMap(({ data }) => {
      const userData = textOf(userDataOf(data));
      const fileSystemIds = new Set([...discovered, ...namedFileSystems(userData)]);
      return [...fileSystemIds].map((fileSystemId) => ({
        group: group.name,
        fileSystemId,
        chosen: chosenTarget(userData, fileSystemId),
        subnetIds: group.subnetIds,
        securityGroupIds: [
          ...(data.SecurityGroupIds ?? []),
          ...(data.NetworkInterfaces ?? []).flatMap((card) => card.Groups ?? []),
        ],
      }));
    }),
  );
  if (mounts.length === 0) return [];
  const mounted = (await readFileSystems(aws)).filter(({ id }) => mounts.some((mount) => mount.fileSystemId === id));
  const fileSystems = byId(
    await forEachCall(mounted, async (system) => ({ ...system, targets: await readMountTargets(aws, system.id) })),
  );
  const allTargets = [...fileSystems.values()].flatMap((fileSystem) => fileSystem.targets);
  const [subnets, securityGroups] = await Promise.all([
    readSubnets(aws, [...mounts.flatMap((mount) => mount.subnetIds), ...allTargets.map((target) => target.subnetId)]),
    readSecurityGroups(
      aws,
      [...mounts, ...allTargets].flatMap((end) => end.securityGroupIds),
    ),
  ]);
  const network = { subnets: byId(subnets), securityGroups: byId(securityGroups) };
  return mounts.flatMap((mount) => checkMount(mount, fileSystems.get(mount.fileSystemId), network));
}

function byId<Item extends { id: string }>(items: Item[]): Map<string, Item> {
  return new Map(items.map((item) => [item.id, item]));
}

/** The file systems that the fleet's `discover` lookups found, directly or through an access point. */
async function discoveredFileSystems(aws: Aws, fleet: Fleet, { variables }: Discovery): Promise<string[]> {
  const valuesOf = (kind: string): string[] =>
    Object.entries(fleet.discover).flatMap(([name, lookup]) => (kind in lookup ? (variables[name] ?? []) : []));
  const pointIds = valuesOf('accessPoint');
  const points = pointIds.length > 0 ? await readAccessPoints(aws) : [];
  return [
    ...valuesOf('efs').flatMap((value) => value.match(FILE_SYSTEM_ID) ?? []),
    ...points.filter((point) => pointIds.includes(point.id)).map((point) => point.fileSystemId),
  ];
}

function checkMount(mount: Mount, fileSystem: FileSystemWithTargets | undefined, network: Network): Finding[] {
  const { group, fileSystemId } = mount;
  if (!fileSystem)
    return [cannotTell(mount, 'this account has no EFS file system of that ID. It may be deleted, shared, or FSx')];
  const { state, targets } = fileSystem;
  if (state !== 'available' && state !== 'updating')
    return [
      problem('efs-unreachable', `File system ${fileSystemId} is in state ${state}. Start again once it is available.`),
    ];
  const subnets = mount.subnetIds.flatMap((id) => network.subnets.get(id) ?? []);
  const [first] = subnets;
  if (!first) return [cannotTell(mount, "the group's subnets are not known")];

  const vpcOf = (target: MountTarget): string | undefined =>
    target.vpcId ?? network.subnets.get(target.subnetId)?.vpcId;
  const otherVpc = targets.map(vpcOf).find((vpcId) => vpcId && first.vpcId && vpcId !== first.vpcId);
  if (otherVpc) return [cannotTell(mount, `its mount targets are in another VPC, ${otherVpc}, which may be peered`)];

  const available = targets.filter((target) => target.state === 'available');
  if (mount.chosen && available.length > 0) return checkChosenTarget(mount, mount.chosen, subnets, available, network);

  const pairs = subnets.map((subnet) => ({
    subnet,
    target: available.find((target) => isInZoneOf(subnet, target)),
  }));
  const findings = pairs.flatMap(({ subnet, target }) =>
    target ? checkSecurityGroups(mount, subnet, target, network) : [],
  );
  const zonesWithoutTarget = [...new Set(pairs.filter(({ target }) => !target).map(({ subnet }) => subnet.zone))];
  if (zonesWithoutTarget.length === 0) return findings;
  const message =
    `File system ${fileSystemId} has no available mount target in ${abridgedList(zonesWithoutTarget)}, where group ${group} launches. ` +
    'Its DNS name resolves only in a zone that has one. Add one there, or mount across zones with the az option.';
  return [problem('efs-unreachable', message), ...findings];
}

/** For user data that picks a mount target itself, as it must for a One Zone file system that other zones mount. */
function checkChosenTarget(
  mount: Mount,
  chosen: string,
  subnets: Subnet[],
  available: MountTarget[],
  network: Network,
): Finding[] {
  const named = available.find(({ zone, zoneId, address }) => [zone, zoneId, address].includes(chosen));
  if (!named && ZONE_NAME.test(chosen)) {
    const message = `The user data of group ${mount.group} mounts ${mount.fileSystemId} in ${chosen}, where it has no available mount target.`;
    return [problem('efs-unreachable', `${message} Use ${abridgedList(available.flatMap(({ zone }) => zone ?? []))}.`)];
  }
  return subnets.flatMap((subnet) => {
    const target = named ?? available.find((each) => isInZoneOf(subnet, each));
    if (target) return checkSecurityGroups(mount, subnet, target, network);
    return cannotTell(mount, `it has no mount target in ${subnet.zone}, and the user data chooses one as it runs`);
  });
}

/** Compares zone IDs where both are known, because in a shared VPC each account has its own names for the zones. */
function isInZoneOf(subnet: Subnet, target: MountTarget): boolean {
  return subnet.zoneId && target.zoneId ? subnet.zoneId === target.zoneId : subnet.zone === target.zone;
}

function checkSecurityGroups(mount: Mount, subnet: Subnet, target: MountTarget, network: Network): Finding[] {
  const instance = { groupIds: mount.securityGroupIds, cidr: subnet.cidr };
  const server = { groupIds: target.securityGroupIds, cidr: network.subnets.get(target.subnetId)?.cidr };
  const sides = [
    {
      own: server,
      peer: instance,
      direction: 'ingress',
      rule: `an inbound rule for TCP ${NFS_PORT} from the instances`,
    },
    {
      own: instance,
      peer: server,
      direction: 'egress',
      rule: `an outbound rule for TCP ${NFS_PORT} to the mount target`,
    },
  ] as const;
  return sides.flatMap(({ own, peer, direction, rule }) => {
    const groups = own.groupIds.flatMap((id) => network.securityGroups.get(id) ?? []);
    if (groups.length === 0 || groups.length < own.groupIds.length)
      return cannotTell(mount, 'not all security groups are known');
    const rules = groups.flatMap((group) => group[direction]);
    const access = allowsNfs(rules, { ...peer, groupIds: peer.groupIds.length > 0 ? peer.groupIds : undefined });
    const where = `security group ${abridgedList(own.groupIds)}`;
    if (access === 'open') return [];
    if (access === 'unknown')
      return cannotTell(
        mount,
        `${where} allows TCP ${NFS_PORT} only for a prefix list or other peers that may not cover it`,
      );
    return problem(
      'efs-unreachable',
      `Group ${mount.group} cannot reach mount target ${target.id} of file system ${mount.fileSystemId} in ${subnet.zone}. ` +
        `Give ${where} ${rule}.`,
    );
  });
}

function cannotTell({ group, fileSystemId }: Mount, why: string): Finding {
  return warning('efs-unverified', `Cannot tell whether group ${group} can mount ${fileSystemId}: ${why}.`);
}
