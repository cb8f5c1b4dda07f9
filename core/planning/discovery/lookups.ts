// Resolves the entries of a fleet's `discover` section to the values that its user data templates get.
import type { Aws } from '../../aws/connection.ts';
import { type AccessPoint, type FileSystem, readAccessPoints, readFileSystems } from '../../aws/file-systems.ts';
import { findSecurityGroups } from '../../aws/network.ts';
import { readParameters } from '../../aws/parameters.ts';
import { abridgedList } from '../../config/wording.ts';
import { refusal } from '../../model/errors.ts';
import type { Lookup, Tags } from '../../model/fleet.ts';
import { describeTags, hasTags } from './match.ts';

type EfsRule = Extract<Lookup, { efs: unknown }>['efs'];

interface Search<Item> {
  /** The lookup's key in the fleet file, such as `discover.data`. */
  key: string;
  /** Such as "EFS file system with the creation token data". */
  wanted: string;
  matches: Item[];
  /** The resources of this kind that do exist, which the message lists when nothing matches. */
  others: Item[];
  label(item: Item): string;
}

const DELETED_STATES = ['deleting', 'deleted'];

/** Returns a function that resolves one `discover` entry. It lists file systems and access points only once. */
export function createLookup(aws: Aws): (name: string, lookup: Lookup) => Promise<string> {
  let fileSystems: Promise<FileSystem[]> | undefined;
  let accessPoints: Promise<AccessPoint[]> | undefined;
  return async (name, lookup) => {
    const key = `discover.${name}`;
    if ('parameter' in lookup) return parameterValue(aws, key, lookup.parameter);
    if ('securityGroup' in lookup) return securityGroupId(aws, key, lookup.securityGroup);
    if ('accessPoint' in lookup) {
      accessPoints ??= readAccessPoints(aws);
      return accessPointId(key, lookup.accessPoint.tags, await accessPoints);
    }
    fileSystems ??= readFileSystems(aws);
    const id = fileSystemId(key, lookup.efs, await fileSystems);
    const domain = aws.partition === 'aws-cn' ? 'amazonaws.com.cn' : 'amazonaws.com';
    return lookup.efs.attribute === 'dnsName' ? `${id}.efs.${aws.region}.${domain}` : id;
  };
}

function fileSystemId(key: string, { id, creationToken, tags }: EfsRule, all: FileSystem[]): string {
  const others = all.filter((system) => !DELETED_STATES.includes(system.state));
  const criteria = [
    id && `the ID ${id}`,
    creationToken && `the creation token ${creationToken}`,
    tags && describeTags(tags),
  ];
  return requireOneMatch({
    key,
    wanted: `EFS file system with ${criteria.filter(Boolean).join(' and ')}`,
    matches: others.filter(
      (system) =>
        (id ?? system.id) === system.id &&
        (creationToken ?? system.creationToken) === system.creationToken &&
        hasTags(system.tags, tags ?? {}),
    ),
    others,
    label: (system) => `${system.id} (creation token ${system.creationToken})`,
  }).id;
}

function accessPointId(key: string, tags: Tags, all: AccessPoint[]): string {
  const others = all.filter((point) => !DELETED_STATES.includes(point.state));
  return requireOneMatch({
    key,
    wanted: `EFS access point with ${describeTags(tags)}`,
    matches: others.filter((point) => hasTags(point.tags, tags)),
    others,
    label: (point) => `${point.id} (${point.tags.Name ?? 'unnamed'}, on ${point.fileSystemId})`,
  }).id;
}

async function securityGroupId(aws: Aws, key: string, rule: { name?: string; tags?: Tags }): Promise<string> {
  const matches = await findSecurityGroups(aws, rule);
  const criteria = [rule.name && `the name ${rule.name}`, rule.tags && describeTags(rule.tags)];
  return requireOneMatch({
    key,
    wanted: `security group with ${criteria.filter(Boolean).join(' and ')}`,
    matches,
    others: matches.length === 0 ? await findSecurityGroups(aws, {}) : [],
    label: (group) => `${group.id} (${group.name}, in ${group.vpcId})`,
  }).id;
}

async function parameterValue(aws: Aws, key: string, name: string): Promise<string> {
  const parameter = (await readParameters(aws, [name])).get(name);
  if (!parameter)
    throw refusal('lookup-not-found', `${key}: ${aws.region} has no parameter ${name}. Create it or correct the name.`);
  if (parameter.type === 'SecureString')
    throw refusal(
      'lookup-not-found',
      `${key}: parameter ${name} is a SecureString, and anyone who can describe an instance can read its user data. ` +
        'Have the instance read the parameter at boot instead.',
    );
  return parameter.value;
}

function requireOneMatch<Item>({ key, wanted, matches, others, label }: Search<Item>): Item {
  const [first, second] = matches;
  if (second)
    throw refusal(
      'lookup-ambiguous',
      `${key}: there is more than one ${wanted}: ${abridgedList(matches.map(label))}. Narrow the lookup to one of them.`,
    );
  if (first) return first;
  const candidates =
    others.length > 0 ? `Candidates: ${abridgedList(others.map(label))}` : 'This region has none at all';
  throw refusal('lookup-not-found', `${key}: there is no ${wanted}. ${candidates}. Correct the lookup.`);
}
