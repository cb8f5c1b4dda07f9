// Each source reads for all of its fleets at once, and keeps one fleet's failure from the others.
import { forEachCall, inBatches } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { isDenied, isNamed } from '../aws/errors.ts';
import { findImages, type Image, readImages } from '../aws/images.ts';
import { type Parameter, readParameterHistory, readParameters } from '../aws/parameters.ts';
import { readPipelines, readTestedImageIds } from '../aws/pipelines.ts';
import type { Fleet } from '../config/types.ts';
import { refusal } from '../errors.ts';

/** The images that a fleet's source offers, before its rule is applied, or why that is unknown. */
export type Offer = (fleet: Fleet) => Image[] | Error;

const IMAGE_ID = /^ami-[0-9a-f]+$/;

function attempt<T>(call: Promise<T>): Promise<T | Error> {
  return call.catch((error: Error) => error);
}

async function attemptEach<T>(keys: string[], read: (key: string) => Promise<T>): Promise<Map<string, T | Error>> {
  return new Map(await forEachCall([...new Set(keys)], async (key) => [key, await attempt(read(key))] as const));
}

async function imagesById(aws: Aws, ids: string[]): Promise<Map<string, Image>> {
  return new Map((await readImages(aws, ids)).map((image) => [image.id, image]));
}

export async function offerBySearch(aws: Aws, fleets: Fleet[]): Promise<Offer> {
  const byOwner = await attemptEach(
    fleets.flatMap((fleet) => fleet.image.owners),
    async (owner) => {
      const rules = fleets.map((fleet) => fleet.image).filter((rule) => rule.owners.includes(owner));
      const names = rules.flatMap((rule) => rule.name ?? []);
      const keys = rules.flatMap((rule) => (rule.name ? [] : Object.keys(rule.tags ?? {}).slice(0, 1)));
      const found = await Promise.all([
        findImages(aws, owner, 'name', [...new Set(names)]),
        findImages(aws, owner, 'tag-key', [...new Set(keys)]),
      ]);
      return found.flat();
    },
  );
  return (fleet) => {
    const results = fleet.image.owners.map((owner) => byOwner.get(owner) ?? []);
    return results.find((result) => result instanceof Error) ?? (results as Image[][]).flat();
  };
}

export async function offerByPipeline(aws: Aws, fleets: Fleet[]): Promise<Offer> {
  const arns = await readPipelines(aws);
  const builds = await attemptEach(
    fleets.flatMap((fleet) => fleet.image.pipeline ?? []),
    async (name) => {
      const arn = arns.get(name);
      if (arn) return readTestedImageIds(aws, arn);
      throw refusal('image-not-found', `Image Builder has no pipeline ${name} in ${aws.region}. Check image.pipeline.`);
    },
  );
  const images = await imagesById(
    aws,
    [...builds.values()].flatMap((ids) => (ids instanceof Error ? [] : ids)),
  );
  return (fleet) => {
    const ids = builds.get(fleet.image.pipeline ?? '') ?? [];
    return ids instanceof Error ? ids : ids.flatMap((id) => images.get(id) ?? []);
  };
}

export async function offerByParameter(aws: Aws, fleets: Fleet[]): Promise<Offer> {
  const nameOf = (fleet: Fleet): string => fleet.image.parameter ?? '';
  const parameters = new Map(await inBatches([...new Set(fleets.map(nameOf))], 10, (names) => readApart(aws, names)));
  const values = [...parameters.values()].flatMap((result) => (result instanceof Error ? [] : (result?.value ?? [])));
  const images = await imagesById(
    aws,
    values.filter((value) => IMAGE_ID.test(value)),
  );
  const currentOf = (fleet: Fleet): Image | Error => imageIn(nameOf(fleet), parameters.get(nameOf(fleet)), images);

  const histories = await attemptEach(
    fleets.filter((fleet) => mayTakeEarlier(fleet, currentOf(fleet))).map(nameOf),
    (name) => readParameterHistory(aws, name),
  );
  const earlierIds = [...histories.values()].flatMap((ids) => (ids instanceof Error ? [] : ids));
  const earlier = await imagesById(
    aws,
    earlierIds.filter((id) => IMAGE_ID.test(id)),
  );
  return (fleet) => {
    const current = currentOf(fleet);
    if (current instanceof Error) return current;
    const history = histories.get(nameOf(fleet)) ?? [];
    // Without the history the fleet only waits longer for its current AMI.
    if (history instanceof Error) return [current];
    return withoutWithdrawn([current, ...history.flatMap((id) => earlier.get(id) ?? [])]);
  };
}

/** One denied or malformed name fails its whole batch, which is then read name by name. */
async function readApart(aws: Aws, names: string[]): Promise<[string, Parameter | Error | undefined][]> {
  const found = await attempt(readParameters(aws, names));
  if (!(found instanceof Error)) return names.map((name) => [name, found.get(name)]);
  if (names.length === 1 || !(isDenied(found) || isNamed(found, 'ValidationException')))
    return names.map((name) => [name, found]);
  return inBatches(names, 1, (one) => readApart(aws, one));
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

function mayTakeEarlier({ image: rule, after }: Fleet, current: Image | Error): boolean {
  if (current instanceof Error) return false;
  const young = rule.minAge > 0 && Date.now() - current.createdAt < rule.minAge * 1000;
  return young || after.length > 0 || rule.exclude.includes(current.id);
}

/** A parameter that was set back to an older AMI has withdrawn the newer ones that it held before. */
function withoutWithdrawn(latestValueFirst: Image[]): Image[] {
  const kept: Image[] = [];
  for (const image of latestValueFirst) {
    if (image.createdAt <= (kept.at(-1)?.createdAt ?? Infinity)) kept.push(image);
  }
  return kept;
}
