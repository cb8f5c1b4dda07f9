// Reads EC2 Image Builder's pipelines, and whether their builds passed their tests.
import {
  GetImageCommand,
  ImagebuilderClient,
  paginateListImagePipelineImages,
  paginateListImagePipelines,
} from '@aws-sdk/client-imagebuilder';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';
import type { Image } from './images.ts';

/**
 * Image Builder tags each AMI with the ARN of its build:
 * https://docs.aws.amazon.com/imagebuilder/latest/userguide/tag-resources.html
 */
const BUILD_TAG = 'Ec2ImageBuilderArn';
const FAILED_STATUSES = ['FAILED', 'CANCELLED'];
/** The statuses of a build that passed. A lifecycle policy later moves it from AVAILABLE to one of the others. */
const PASSED_STATUSES = ['AVAILABLE', 'DEPRECATED', 'DISABLED', 'DELETED'];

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

/**
 * The ARN of the build that made the AMI, if it ran in this account and region. Other builds need no check, because
 * Image Builder distributes an AMI elsewhere only after its tests have passed.
 */
export function localBuildOf({ partition, region, account }: Aws, { tags }: Image): string | undefined {
  const arn = tags[BUILD_TAG] ?? '';
  const prefix = `arn:${partition}:imagebuilder:${region}:${account}:image/`;
  const isBuildVersion = /^[\w-]+\/\d+\.\d+\.\d+\/\d+$/.test(arn.slice(prefix.length));
  return arn.startsWith(prefix) && isBuildVersion ? arn : undefined;
}

/** An AMI can outlive its build's record. A missing build counts as passed, since nothing shows that it failed. */
export async function readBuildResult(
  aws: Aws,
  imageBuildVersionArn: string,
): Promise<'passed' | 'failed' | 'running'> {
  const reply = await unless(
    (error) => isNamed(error, 'ResourceNotFoundException'),
    aws.client(ImagebuilderClient).send(new GetImageCommand({ imageBuildVersionArn })),
  );
  const status = reply?.image?.state?.status ?? '';
  if (!reply || PASSED_STATUSES.includes(status)) return 'passed';
  return FAILED_STATUSES.includes(status) ? 'failed' : 'running';
}
