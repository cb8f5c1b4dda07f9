// The first step of a refresh: finds the fleet's groups, the AMI to roll, and the values of its `discover` lookups. A
// fleet with `follow` has its launch template versions made by another tool, and rolls them out unchanged.
import type { Aws } from '../aws/connection.ts';
import { readGroups } from '../aws/groups.ts';
import { readImages, whyNotLaunchable } from '../aws/images.ts';
import { abridgedList } from '../config/wording.ts';
import { refusal, refuseIfAny } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import type { Group } from '../model/group.ts';
import type { Discovery, RestorePoint } from '../model/plan.ts';
import type { RefreshRequest } from '../model/request.ts';
import { groupsOf, refuseIfShared } from './discovery/groups.ts';
import { createLookup } from './discovery/lookups.ts';
import { describeTags } from './discovery/match.ts';
import { type BaseVersions, chooseVersions, runningImage } from './discovery/versions.ts';
import { readImageCatalog } from './images/newest.ts';
import { describeRule } from './images/rule.ts';
import { problemsIn } from './preflight/findings.ts';

/** What was asked for, beyond the fleet's own rules. */
export interface DiscoveryRequest extends Pick<RefreshRequest, 'imageId' | 'keepImage' | 'version'> {
  /** Set for the `rollback` command: what each group launched before the refresh that is undone. */
  restorePoint?: RestorePoint;
  /** All fleets of the fleet file. The refresh is refused if another of them selects the same group. */
  among?: readonly Fleet[];
}

/** Resolves the fleet's rules to names and IDs. If some cannot be resolved, the refusal lists them all. */
export async function discover(aws: Aws, fleet: Fleet, request: DiscoveryRequest = {}): Promise<Discovery> {
  const { restorePoint, keepImage, version } = request;
  const lookUp = createLookup(aws);
  const lookups = restorePoint ? [] : Object.entries(fleet.discover);
  const groups = findGroups(aws, fleet, restorePoint);
  const base = groups.then((found): BaseVersions | Promise<BaseVersions> =>
    restorePoint ? {} : chooseVersions(aws, fleet, found, version),
  );
  const requestedImage = async (): Promise<string | undefined> => {
    if (restorePoint) return Object.values(restorePoint)[0]?.imageId;
    const named = keepImage ? await runningImage(aws, fleet, await groups) : request.imageId;
    return fleet.follow ? followedImage(fleet, await base, named) : named;
  };
  const image = requestedImage().then((imageId) => findImage(aws, fleet, imageId));
  const variables = lookups.map(async ([name, lookup]) => [name, await lookUp(name, lookup)]);
  const sharingCheck = groups.then((found) => refuseIfShared(fleet, found, request.among ?? []));
  // The reads run in parallel, and some wait for others. They then fail with the same error, which the set lists once.
  const results = await Promise.allSettled([groups, sharingCheck, base, image, ...variables]);
  const errors = new Set(results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : [])));
  refuseIfAny([...errors].flatMap(problemsIn));
  const [imageId, { versions }] = [await image, await base];
  return {
    imageId,
    groups: (await groups).map(({ name }) => name),
    variables: Object.fromEntries(await Promise.all(variables)),
    restorePoint,
    // The digest is a hash that identifies the change, so that a quarantined one is recognised. Without `follow` the
    // refresh puts its AMI on these versions, so the AMI counts.
    versions: versions && !fleet.follow ? { ...versions, digest: `${versions.digest} ${imageId}` } : versions,
    keepsImage: keepImage,
  };
}

/** A fleet with `follow` takes the AMI that its template version names, so a request for another AMI is refused. */
function followedImage(fleet: Fleet, { imageId }: BaseVersions, named: string | undefined): string | undefined {
  if (named === undefined || named === imageId) return imageId;
  throw refusal(
    'bad-input',
    `Fleet ${fleet.name} rolls its template's versions as they are, and this one names ${imageId}, not ${named}. ` +
      'Make a version with that AMI, or choose one with --from-version.',
  );
}

export async function readFleetGroups(aws: Aws, fleet: Fleet): Promise<Group[]> {
  return groupsOf(fleet, await readGroups(aws, 'name' in fleet.group ? [fleet.group.name] : undefined));
}

async function findGroups(aws: Aws, fleet: Fleet, restorePoint?: RestorePoint): Promise<Group[]> {
  const rule = fleet.group;
  const groups = await readFleetGroups(aws, fleet);
  const names = groups.map(({ name }) => name);
  if (names.length === 0) {
    const wanted = 'name' in rule ? `named ${rule.name}` : `with ${describeTags(rule.tags)}`;
    throw refusal('group-not-found', `${aws.region} has no Auto Scaling group ${wanted}. Check the fleet's group key.`);
  }
  const restorable = groups.filter(({ name }) => !restorePoint || Object.hasOwn(restorePoint, name));
  if (restorable.length > 0) return restorable;
  throw refusal(
    'group-not-found',
    `The last refresh changed none of the fleet's present groups (${abridgedList(names)}), so there is nothing to go back to. ` +
      'Start a refresh with the imageId that you want.',
  );
}

async function findImage(aws: Aws, fleet: Fleet, imageId?: string): Promise<string> {
  if (imageId) {
    const [image] = await readImages(aws, [imageId]);
    if (image) return imageId;
    const fix = fleet.follow ? 'Make a version with another AMI.' : 'Start a refresh with another imageId.';
    throw refusal('image-not-found', `AMI ${imageId} ${whyNotLaunchable(image)}. ${fix}`);
  }
  const catalog = await readImageCatalog(aws, [fleet]);
  const [newest] = catalog.candidates(fleet);
  if (newest) return newest.imageId;
  const [rejected] = catalog.passedOver(fleet);
  const evidence = rejected ? `: ${rejected}` : '';
  const message = `No available AMI in ${aws.region} fits ${describeRule(fleet.image)}${evidence}. Check the fleet's image key.`;
  throw catalog.failure(fleet) ?? refusal('image-not-found', message);
}
