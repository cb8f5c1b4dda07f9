// Finds the AMIs of fleets that take theirs from an SSM parameter (`image.parameter`). `table` is the service's
// DynamoDB table.
import { inBatches } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import { isDenied, isNamed } from '../../aws/errors.ts';
import type { Image } from '../../aws/images.ts';
import { type Parameter, readParameterHistory, readParameters } from '../../aws/parameters.ts';
import { refusal } from '../../model/errors.ts';
import { type Fleet, IMAGE_ID } from '../../model/fleet.ts';
import type { Table } from '../../store/table.ts';
import { attempt, attemptEach, type ImagesForFleet, imagesById } from './sources.ts';

const MAX_VALUES_REMEMBERED = 100;
/** The most names that GetParameters takes in one call. */
const NAMES_PER_CALL = 10;

/** AMI IDs by parameter, the latest value first. */
type PastValues = Record<string, string[]>;

/** Gives each fleet its parameter's current AMI, followed by earlier values if it may have to fall back on them. */
export async function offerByParameter(aws: Aws, fleets: Fleet[], table?: Table): Promise<ImagesForFleet> {
  const nameOf = (fleet: Fleet): string => fleet.image.parameter ?? '';
  const parameters = new Map(
    await inBatches([...new Set(fleets.map(nameOf))], NAMES_PER_CALL, (names) => readSeparatingFailures(aws, names)),
  );
  const values = [...parameters].flatMap(([name, found]): [string, string][] =>
    found && !(found instanceof Error) && IMAGE_ID.test(found.value) ? [[name, found.value]] : [],
  );
  const [images, remembered] = await Promise.all([
    imagesById(
      aws,
      values.map(([, imageId]) => imageId),
    ),
    remember(
      table,
      values.filter(([name]) => !hasReadableHistory(aws, name)),
    ),
  ]);
  const currentOf = (fleet: Fleet): Image | Error => imageIn(nameOf(fleet), parameters.get(nameOf(fleet)), images);

  const pastValues = await attemptEach(
    fleets.filter((fleet) => mayTakeEarlier(fleet, currentOf(fleet))).map(nameOf),
    async (name) => (hasReadableHistory(aws, name) ? readParameterHistory(aws, name) : (remembered[name] ?? [])),
  );
  const earlierIds = [...pastValues.values()].flatMap((ids) => (ids instanceof Error ? [] : ids));
  const earlier = await imagesById(
    aws,
    earlierIds.filter((id) => IMAGE_ID.test(id)),
  );
  return (fleet) => {
    const current = currentOf(fleet);
    if (current instanceof Error) return current;
    const past = pastValues.get(nameOf(fleet)) ?? [];
    if (past instanceof Error) return past;
    return withoutRetracted([current, ...past.flatMap((id) => earlier.get(id) ?? [])]);
  };
}

/**
 * Whether SSM can tell us the parameter's earlier values. GetParameterHistory does not work for AWS's public parameters
 * (github.com/bottlerocket-os/bottlerocket/issues/2662), may not be shared for another account's, and does not accept a
 * name with a version or label.
 */
function hasReadableHistory(aws: Aws, name: string): boolean {
  const own = `arn:${aws.partition}:ssm:${aws.region}:${aws.account}:`;
  const path = name.startsWith(own) ? name.slice(own.length) : name;
  return !path.startsWith('/aws/') && !path.includes(':');
}

/** Stores the values of parameters whose history SSM does not give us. It writes only when a value has changed. */
async function remember(table: Table | undefined, values: [name: string, imageId: string][]): Promise<PastValues> {
  if (!table || values.length === 0) return {};
  const updated = await table.update<PastValues>({ pk: 'images', sk: 'parameters' }, (known = {}) => {
    const moved = values.filter(([name, imageId]) => known[name]?.[0] !== imageId);
    if (moved.length === 0) return undefined;
    const entries = moved.map(([name, id]) => [name, [id, ...(known[name] ?? [])].slice(0, MAX_VALUES_REMEMBERED)]);
    return { ...known, ...Object.fromEntries(entries) };
  });
  return updated ?? {};
}

/**
 * One denied or malformed name fails the whole GetParameters call, so a batch that fails is read again name by name.
 */
async function readSeparatingFailures(aws: Aws, names: string[]): Promise<[string, Parameter | Error | undefined][]> {
  const found = await attempt(readParameters(aws, names));
  if (!(found instanceof Error)) return names.map((name) => [name, found.get(name)]);
  if (names.length === 1 || !(isDenied(found) || isNamed(found, 'ValidationException')))
    return names.map((name) => [name, found]);
  return inBatches(names, 1, (one) => readSeparatingFailures(aws, one));
}

function imageIn(name: string, parameter: Parameter | Error | undefined, images: Map<string, Image>): Image | Error {
  const unusable = (why: string): Error => refusal('image-not-found', `Parameter ${name} ${why}`);
  if (parameter instanceof Error) return parameter;
  if (!parameter) return unusable('does not exist. Check image.parameter.');
  if (!IMAGE_ID.test(parameter.value))
    return unusable("does not hold an AMI ID. For AWS's ECS AMIs, use the parameter that ends in /image_id.");
  return (
    images.get(parameter.value) ??
    unusable(`holds ${parameter.value}, which does not exist or is not shared with this account. Correct its value.`)
  );
}

/**
 * Whether the fleet may have to pass over the parameter's current AMI, and so needs its earlier values. A fleet with
 * `after` or `afterEnvironments` takes only an AMI that those fleets or environments have proven.
 */
function mayTakeEarlier({ image: rule, after, afterEnvironments }: Fleet, current: Image | Error): boolean {
  if (current instanceof Error) return false;
  const young = rule.minAge > 0 && Date.now() - current.createdAt < rule.minAge * 1000;
  return young || after.length > 0 || afterEnvironments !== undefined || rule.exclude.includes(current.id);
}

/** Setting a parameter back to an older AMI retracts the newer AMIs that it held before, so those are left out. */
function withoutRetracted(latestValueFirst: Image[]): Image[] {
  const kept: Image[] = [];
  for (const image of latestValueFirst) {
    if (image.createdAt <= (kept.at(-1)?.createdAt ?? Infinity)) kept.push(image);
  }
  return kept;
}
