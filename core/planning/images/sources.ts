// Finds AMIs by name or tag, and by Image Builder pipeline. Each function reads for all of its fleets at once, and an
// error for one fleet does not affect the others.
import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import { findImages, type Image, readImages } from '../../aws/images.ts';
import { readPipelines, readTestedImageIds } from '../../aws/pipelines.ts';
import { refusal } from '../../model/errors.ts';
import type { Fleet } from '../../model/fleet.ts';

/**
 * Gives the AMIs that a fleet's source has, before the rest of its `image` key (such as `exclude`) is applied, or the
 * error from reading them.
 */
export type ImagesForFleet = (fleet: Fleet) => Image[] | Error;

/** Returns the error of a failed call instead of throwing it. */
export function attempt<T>(call: Promise<T>): Promise<T | Error> {
  return call.catch((error: Error) => error);
}

export async function attemptEach<T>(
  keys: string[],
  read: (key: string) => Promise<T>,
): Promise<Map<string, T | Error>> {
  return new Map(await forEachCall([...new Set(keys)], async (key) => [key, await attempt(read(key))] as const));
}

export async function imagesById(aws: Aws, ids: string[]): Promise<Map<string, Image>> {
  return new Map((await readImages(aws, ids)).map((image) => [image.id, image]));
}

/** For fleets that choose AMIs by name or tags: searches each owner's AMIs once, for all of them. */
export async function offerBySearch(aws: Aws, fleets: Fleet[]): Promise<ImagesForFleet> {
  const byOwner = await attemptEach(
    fleets.flatMap((fleet) => fleet.image.owners),
    async (owner) => {
      const rules = fleets.map((fleet) => fleet.image).filter((rule) => rule.owners.includes(owner));
      const names = rules.flatMap((rule) => rule.name ?? []);
      // One tag key of each rule is enough to narrow the search. The caller applies the whole rule to the results.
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

/** For fleets that name a pipeline: its builds that have passed their tests. */
export async function offerByPipeline(aws: Aws, fleets: Fleet[]): Promise<ImagesForFleet> {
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
