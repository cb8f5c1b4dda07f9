import type * as sdk from '@aws-sdk/client-imagebuilder';
import type { Context } from '../context.ts';
import { pageOf } from '../paging.ts';
import { arnOf, type Place } from '../place.ts';
import { AwsError, type AwsService, NotModelled, type Operation } from '../service.ts';
import type { World } from '../world/index.ts';

const RECIPE_VERSION = '1.0.0';
const PAGE = { byDefault: 25, most: 100 };

export interface Build {
  pipeline: string;
  imageId: string;
  /** The AMI's name. */
  name?: string;
  /** The AMI's tags. Image Builder names the build in one of them. */
  tags?: { Key?: string; Value?: string }[];
  status: sdk.ImageStatus;
  createdAt?: Date;
}

export interface ImageBuilder {
  /** Adds the build of that AMI, or moves it to that status. */
  record(build: Build, options?: { silent?: boolean }): void;
  snapshot(): World['ImagePipelines'];
}

interface Pipeline extends sdk.ImagePipeline {
  name: string;
  arn: string;
  /** By AMI, oldest first. */
  builds: Map<string, sdk.ImageSummary>;
}

export function createImageBuilder(
  world: World,
  context: Context,
): { service: AwsService; imageBuilder: ImageBuilder } {
  const pipelines: Pipeline[] = world.ImagePipelines.map(({ images: _, ...pipeline }) => ({
    status: 'ENABLED',
    ...pipeline,
    arn: pipeline.arn ?? arnOf(world, 'imagebuilder', `image-pipeline/${slugOf(pipeline.name)}`),
    builds: new Map(),
  }));

  const ListImagePipelines: Operation<sdk.ListImagePipelinesRequest, sdk.ListImagePipelinesResponse> = {
    fields: ['filters', 'maxResults', 'nextToken'],
    writes: false,
    run({ filters = [], maxResults, nextToken }) {
      const matching = pipelines.filter((pipeline) => filters.every((filter) => passes(pipeline, filter)));
      const request = { ...PAGE, token: nextToken, requested: maxResults };
      const { items, next } = pageOf(context, matching, ({ arn }) => arn, request);
      return { imagePipelineList: items, nextToken: next };
    },
  };

  const ListImagePipelineImages: Operation<sdk.ListImagePipelineImagesRequest, sdk.ListImagePipelineImagesResponse> = {
    fields: ['imagePipelineArn', 'maxResults', 'nextToken'],
    writes: false,
    needs: ({ imagePipelineArn = '' }) => [
      { action: 'imagebuilder:ListImagePipelineImages', resource: imagePipelineArn },
    ],
    run({ imagePipelineArn, maxResults, nextToken }) {
      // An unknown pipeline has no images; it is no error.
      const builds = [...(pipelines.find(({ arn }) => arn === imagePipelineArn)?.builds.values() ?? [])];
      const request = { ...PAGE, token: nextToken, requested: maxResults };
      const { items, next } = pageOf(context, builds, ({ arn = '' }) => arn, request);
      return { imageSummaryList: items, nextToken: next };
    },
  };

  const GetImage: Operation<sdk.GetImageRequest, sdk.GetImageResponse> = {
    fields: ['imageBuildVersionArn'],
    writes: false,
    needs: ({ imageBuildVersionArn = '' }) => [{ action: 'imagebuilder:GetImage', resource: imageBuildVersionArn }],
    run({ imageBuildVersionArn }) {
      const build = pipelines
        .flatMap(({ builds }) => [...builds.values()])
        .find(({ arn }) => arn === imageBuildVersionArn);
      if (!build) throw new AwsError('ResourceNotFoundException', `Image ${imageBuildVersionArn} was not found.`, 404);
      const { arn, name, type, version, dateCreated, state, outputResources } = build;
      return { image: { arn, name, type, version, dateCreated, state, outputResources } };
    },
  };

  function record(build: Build, { silent = false } = {}): void {
    const { imageId, status } = build;
    const builds = pipelines.find(({ name }) => name === build.pipeline)?.builds;
    if (!builds) throw new NotModelled(`The world has no Image Builder pipeline ${build.pipeline}.`);
    const before = builds.get(imageId) ?? summaryOf(world, build, builds.size + 1);
    builds.set(imageId, { ...before, state: { status } });
    if (silent) return;
    context.emit({
      source: 'aws.imagebuilder',
      'detail-type': 'EC2 Image Builder Image State Change',
      resources: [before.arn ?? ''],
      detail: { 'previous-state': before.state, state: { status } },
    });
  }

  function snapshot(): World['ImagePipelines'] {
    return pipelines.map(({ builds, ...pipeline }) => ({
      ...pipeline,
      images: [...builds].map(([imageId, { state }]) => ({ imageId, status: state?.status })),
    })) as World['ImagePipelines'];
  }

  return { service: { GetImage, ListImagePipelines, ListImagePipelineImages }, imageBuilder: { record, snapshot } };
}

/** An ARN holds the name in lower case, with hyphens for spaces and underscores. */
function slugOf(name: string): string {
  return name.toLowerCase().replace(/[ _]/g, '-');
}

function passes(pipeline: Pipeline, { name, values = [] }: sdk.Filter): boolean {
  if (name !== 'name' && name !== 'status')
    throw new NotModelled(`The simulator does not model the pipeline filter ${name}.`);
  return values.includes(pipeline[name] ?? '');
}

/** An image is named after its recipe, which need not have the pipeline's name. */
function summaryOf(
  place: Place,
  { pipeline, imageId, name, tags, createdAt = new Date() }: Build,
  number: number,
): sdk.ImageSummary {
  const recipe = `${slugOf(pipeline)}-recipe`;
  const version = `${RECIPE_VERSION}/${number}`;
  const tagged = tags?.find(({ Key }) => Key === 'Ec2ImageBuilderArn')?.Value;
  return {
    arn: tagged ?? arnOf(place, 'imagebuilder', `image/${recipe}/${version}`),
    name: recipe,
    type: 'AMI',
    version,
    owner: place.account,
    dateCreated: createdAt.toISOString(),
    state: { status: 'BUILDING' },
    outputResources: { amis: [{ region: place.region, accountId: place.account, image: imageId, name }] },
  };
}
