import {
  ImagebuilderClient,
  paginateListImagePipelineImages,
  paginateListImagePipelines,
} from '@aws-sdk/client-imagebuilder';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';

/** The ARN of every Image Builder pipeline, by name. */
export async function readPipelines(aws: Aws): Promise<Map<string, string>> {
  const pages = paginateListImagePipelines({ client: aws.client(ImagebuilderClient) }, {});
  const pipelines = await collect(pages, (page) => page.imagePipelineList);
  return new Map(pipelines.map(({ name = '', arn = '' }) => [name, arn]));
}

/** The AMIs in this region of a pipeline's builds. A build is `AVAILABLE` only once its tests have passed. */
export async function readTestedImageIds(aws: Aws, imagePipelineArn: string): Promise<string[]> {
  const pages = paginateListImagePipelineImages({ client: aws.client(ImagebuilderClient) }, { imagePipelineArn });
  return (await collect(pages, (page) => page.imageSummaryList))
    .filter((build) => build.state?.status === 'AVAILABLE')
    .flatMap((build) => build.outputResources?.amis ?? [])
    .filter((ami) => ami.region === aws.region)
    .flatMap((ami) => ami.image ?? []);
}
