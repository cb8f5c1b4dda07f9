// Works out one group's entry in a new fleet file.
import type { Aws } from '../../core/aws/connection.ts';
import type { FileSystem } from '../../core/aws/file-systems.ts';
import { type Image, readImages } from '../../core/aws/images.ts';
import type { LaunchData } from '../../core/aws/launch-templates.ts';
import { isRejected } from '../../core/aws/rejection.ts';
import { readProfileRole } from '../../core/aws/roles.ts';
import { userDataOf } from '../../core/launch/data.ts';
import { type LaunchSource, readLaunch, type SourceReader } from '../../core/launch/inventory.ts';
import type { Group } from '../../core/model/group.ts';
import { clustersNamedIn, intendedClusters } from '../../core/planning/discovery/clusters.ts';
import { problemsOf } from '../../core/planning/preflight/findings.ts';
import { assessProof } from '../../core/planning/preflight/host-proof.ts';
import { checkKubernetes } from '../../core/planning/preflight/kubernetes.ts';
import type { LaunchDataAndImage } from '../../core/planning/preflight/launch-agent.ts';
import { platformOf } from '../../core/planning/preflight/platform.ts';
import { surgeLimitOf } from '../../core/planning/preflight/surge.ts';
import { draftUserData, type UserDataDraft } from './draft-user-data.ts';
import { imageRuleFor } from './image-rule.ts';
import type { Membership } from './membership.ts';

/** What `init` reads once for all groups. */
export interface Account {
  aws: Aws;
  membership: Membership;
  fileSystems: FileSystem[];
  readSource: SourceReader;
  /** With `--user-data`, the fleet file takes the user data over from whatever manages the launch template. */
  copiesUserData: boolean;
}

export interface Draft extends Pick<UserDataDraft, 'file' | 'notes'> {
  name: string;
  entry: Record<string, unknown>;
}

export async function draftFleet(account: Account, name: string, group: Group): Promise<Draft> {
  const { aws } = account;
  const { sources } = await readLaunch(account.readSource, group, group.setting, 'Point the group at one that does.');
  const [{ data, imageId }] = sources;
  const [currentImage] = await readImages(aws, imageId ? [imageId] : []);
  const undrained = problemsOf(await checkKubernetes(aws, [], group, [{ data, image: currentImage }]));
  const notes = undrained.map(({ message }) => `A refresh will be refused. ${message}`);

  const rollout = rolloutOf(group, sources, notes);
  const cluster = await findCluster(account, group, data);
  const image = await imageRuleOf(aws, data, currentImage, name, notes);
  notes.push(...(await proofNotes(aws, group, cluster, { data, image: currentImage })));
  const roles = await Promise.all(sources.map((source) => roleOf(aws, source.data, notes)));

  const hasOneUserData = sources.every((source) => source.data.UserData === data.UserData);
  if (account.copiesUserData && !hasOneUserData)
    notes.push('Its launch templates have different user data, so each keeps its own.');
  const copied = account.copiesUserData && hasOneUserData ? userDataOf(data) : new Uint8Array();
  const userData = draftUserData(name, copied, cluster, account.fileSystems);
  const entry = {
    group: group.name,
    image,
    automatic: false,
    cluster,
    instanceRole: oneOrList(roles),
    launchTemplate: launchTemplateOf(name, sources),
    rollout,
    ...userData.keys,
  };
  return { name, entry, file: userData.file, notes: [...notes, ...userData.notes] };
}

/** The distinct values as the fleet file writes them: nothing, one value, or a list. */
function oneOrList(values: (string | undefined)[]): string | string[] | undefined {
  const distinct = [...new Set(values.filter((value) => value !== undefined))];
  return distinct.length > 1 ? distinct : distinct[0];
}

/**
 * The value of the fleet's `launchTemplate` key. Without that key the service may change every launch template in the
 * region. A group on a launch configuration has no template yet, and gets one with this tag at its first refresh.
 */
function launchTemplateOf(fleet: string, sources: LaunchSource[]): unknown {
  return oneOrList(sources.map(({ version }) => version?.templateId)) ?? { tags: { 'fleet-refresh:fleet': fleet } };
}

function rolloutOf(group: Group, sources: LaunchSource[], notes: string[]): object | undefined {
  const launches = sources.map(({ data }) => data);
  const limit = surgeLimitOf(group, launches);
  if (!limit) return undefined;
  notes.push(
    `The group ${limit.reason}. So rollout.minHealthyPercentage is ${limit.minHealthyPercentage}, ` +
      'and an old instance goes before its replacement is proven.',
  );
  return { minHealthyPercentage: limit.minHealthyPercentage };
}

/** The cluster that the group's instances are registered in, or else the one that they are meant to join. */
async function findCluster({ aws, membership }: Account, group: Group, data: LaunchData): Promise<string | undefined> {
  const hosts = group.instances.flatMap(({ id }) => membership.hosts.get(id) ?? []);
  // An idle host may have joined the wrong cluster, so one that runs tasks counts first.
  const registered = hosts.find(({ taskCount }) => taskCount > 0) ?? hosts[0];
  if (registered) return registered.cluster;
  if (group.instances.length > 0) return clustersNamedIn(userDataOf(data), membership.clusters)[0];
  return (await intendedClusters(aws, membership.clusters, group, userDataOf(data)))[0];
}

/** Notes for a group whose new hosts could not be checked, so that its first refresh would be refused as `no-proof`. */
async function proofNotes(
  aws: Aws,
  group: Group,
  cluster: string | undefined,
  launch: LaunchDataAndImage,
): Promise<string[]> {
  const { findings } = await assessProof(aws, {
    fleet: { group: { name: group.name }, cluster, steps: [] },
    group,
    platform: platformOf(launch.image, launch.data),
    launches: [launch],
    acceptsWeakProof: false,
  });
  return problemsOf(findings).map(({ code, message }) => `A refresh will be refused as ${code}. ${message}`);
}

async function imageRuleOf(
  aws: Aws,
  { ImageId = '' }: LaunchData,
  image: Image | undefined,
  fleet: string,
  notes: string[],
): Promise<object> {
  const parameter = /^resolve:ssm:(?:arn:.*?:parameter)?([^:]+)/.exec(ImageId)?.[1];
  if (parameter) return { parameter };
  if (image?.name) return imageRuleFor(aws, { ...image, name: image.name }, notes);
  notes.push(`Its AMI ${ImageId} is gone, so image.name is only a guess.`);
  return { name: `${fleet}-*` };
}

async function roleOf(aws: Aws, { IamInstanceProfile }: LaunchData, notes: string[]): Promise<string | undefined> {
  const profile = IamInstanceProfile?.Name ?? IamInstanceProfile?.Arn;
  if (!profile) return undefined;
  try {
    // A role without a path is written by its name. One with a path keeps its ARN.
    return (await readProfileRole(aws, profile))?.replace(/^arn:.*:role\/([^/]+)$/, '$1');
  } catch (error) {
    if (!isRejected(error)) throw error;
    notes.push(`Could not read the instance profile ${profile}, so instanceRole is a guess from its name.`);
    return profile.slice(profile.lastIndexOf('/') + 1);
  }
}
