// Lists the AMIs that each fleet could take, newest first. A fleet's source of AMIs is an SSM parameter, an Image
// Builder pipeline, or a search by name or tags. A candidate is an AMI from that source that can launch and fits the
// fleet's image rule, which is the `image` key of the fleet file.
import type { Aws } from '../../aws/connection.ts';
import type { Image } from '../../aws/images.ts';
import { whyNotLaunchable } from '../../aws/images.ts';
import { localBuildOf } from '../../aws/pipelines.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Table } from '../../store/table.ts';
import { offerByParameter } from './parameters.ts';
import { whyNotInRule } from './rule.ts';
import { type ImagesForFleet, offerByPipeline, offerBySearch } from './sources.ts';

export interface Candidate {
  imageId: string;
  name?: string;
  /** Epoch milliseconds. `minAge` counts from here. */
  createdAt: number;
  /** The ID of the AMI that this one is a copy of. */
  copyOf?: string;
  /** The ARN of the Image Builder build that made it, where its tests may not have passed. */
  build?: string;
}

export interface ImageCatalog {
  /** The fleet's AMIs that can launch, newest first, however young. Empty where `failure` has an error. */
  candidates(fleet: Fleet): Candidate[];
  /** The AMIs that the fleet's source has but that are not candidates, newest first, each as its ID and the reason. */
  passedOver(fleet: Fleet): string[];
  /** What the fleet's `image.parameter` holds now, whether or not that is a candidate. */
  parameterValue(fleet: Fleet): Image | undefined;
  /** Why the fleet's AMIs are unknown: a Refusal for a rule that must be corrected, else AWS's error. */
  failure(fleet: Fleet): Error | undefined;
}

/** Reads the AMIs of all the fleets that have one kind of source. */
type ImagesReader = (aws: Aws, fleets: Fleet[], table?: Table) => Promise<ImagesForFleet>;

function readerOf({ image }: Fleet): ImagesReader {
  if (image.parameter) return offerByParameter;
  return image.pipeline ? offerByPipeline : offerBySearch;
}

/**
 * Reads the AMIs of many fleets at once, so the number of calls grows with the number of images and not of fleets.
 * Given the service's DynamoDB `table`, it stores the earlier values of AWS's public parameters. A fleet falls back on
 * those while the newest AMI is younger than `minAge`, or an earlier fleet (`after`) has yet to prove it.
 */
export async function readImageCatalog(aws: Aws, fleets: readonly Fleet[], table?: Table): Promise<ImageCatalog> {
  const read = async (reader: ImagesReader): Promise<[ImagesReader, ImagesForFleet]> => {
    const own = fleets.filter((fleet) => readerOf(fleet) === reader);
    return [reader, await reader(aws, own, table).catch((error: Error) => () => error)];
  };
  const imagesByReader = new Map(await Promise.all([...new Set(fleets.map(readerOf))].map(read)));
  const sourceImagesOf = (fleet: Fleet): Image[] | Error => imagesByReader.get(readerOf(fleet))?.(fleet) ?? [];
  const judge = (fleet: Fleet): { image: Image; objection?: string }[] => {
    const images = sourceImagesOf(fleet);
    if (images instanceof Error) return [];
    return (
      [...new Map(images.map((image) => [image.id, image])).values()]
        // On equal dates a parameter's values keep their order, the current one first. Others are ordered by ID.
        .sort((a, b) => b.createdAt - a.createdAt || (fleet.image.parameter ? 0 : b.id.localeCompare(a.id)))
        .map((image) => ({
          image,
          objection: whyNotLaunchable(image) ?? whyNotInRule(image, fleet.image, aws.account),
        }))
    );
  };
  return {
    candidates: (fleet) =>
      judge(fleet).flatMap(({ image, objection }) => {
        const { id, name, createdAt, copyOf } = image;
        // A pipeline offers only the builds that have passed.
        const build = fleet.image.pipeline ? undefined : localBuildOf(aws, image);
        return objection ? [] : { imageId: id, name, createdAt, copyOf, build };
      }),
    parameterValue(fleet) {
      const images = sourceImagesOf(fleet);
      return fleet.image.parameter && !(images instanceof Error) ? images[0] : undefined;
    },
    passedOver: (fleet) =>
      judge(fleet).flatMap(({ image, objection }) => (objection ? `${image.id} ${objection}` : [])),
    failure(fleet) {
      const images = sourceImagesOf(fleet);
      return images instanceof Error ? images : undefined;
    },
  };
}
