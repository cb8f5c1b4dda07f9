// Reads and creates EC2 launch templates and their versions. A read leaves out whatever has been deleted.
import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  type DescribeLaunchTemplateVersionsRequest,
  EC2Client,
  type LaunchTemplateVersion,
  ModifyLaunchTemplateCommand,
  paginateDescribeLaunchTemplateVersions,
  type RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import type { Tags } from '../model/fleet.ts';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';
import { isRejected } from './rejection.ts';

export type LaunchData = RequestLaunchTemplateData;

export interface TemplateVersion {
  templateId: string;
  templateName: string;
  number: number;
  description?: string;
  data: LaunchData;
}

export interface NewVersion {
  templateId: string;
  /** What `data` leaves out is inherited from this version. */
  source?: number;
  description?: string;
  data: LaunchData;
  /** A repeat with the same token returns the version that the first call made. */
  token: string;
}

/** `version` is a number, `$Latest` or `$Default`. One call each, because one missing version fails a whole list. */
export async function readVersion(
  aws: Aws,
  LaunchTemplateId: string,
  version: string | number,
): Promise<TemplateVersion | undefined> {
  return (await describe(aws, { LaunchTemplateId, Versions: [String(version)] }))[0];
}

export async function readLatestByName(aws: Aws, LaunchTemplateName: string): Promise<TemplateVersion | undefined> {
  return (await describe(aws, { LaunchTemplateName, Versions: ['$Latest'] }))[0];
}

/** The latest version of every launch template in the region. */
export function readLatestVersions(aws: Aws): Promise<TemplateVersion[]> {
  return describe(aws, { Versions: ['$Latest'] });
}

export function readVersionsWithImage(aws: Aws, LaunchTemplateId: string, imageId: string): Promise<TemplateVersion[]> {
  return describe(aws, { LaunchTemplateId, Filters: [{ Name: 'image-id', Values: [imageId] }] });
}

/** The AMI that a version's `resolve:ssm:` image stands for now; undefined if its parameter cannot be read. */
export async function resolveImage(aws: Aws, { templateId, number }: TemplateVersion): Promise<string | undefined> {
  const request = { LaunchTemplateId: templateId, Versions: [String(number)], ResolveAlias: true };
  const imageId = (await unless(isRejected, describe(aws, request)))?.[0]?.data.ImageId;
  return imageId?.startsWith('ami-') ? imageId : undefined;
}

export async function createVersion(aws: Aws, version: NewVersion): Promise<number> {
  const reply = await aws.client(EC2Client).send(
    new CreateLaunchTemplateVersionCommand({
      LaunchTemplateId: version.templateId,
      SourceVersion: version.source?.toString(),
      VersionDescription: version.description,
      LaunchTemplateData: version.data,
      ClientToken: version.token,
    }),
  );
  return reply.LaunchTemplateVersion?.VersionNumber ?? 0;
}

/** Returns the ID of a template whose version 1 holds `data`. */
export async function createTemplate(
  aws: Aws,
  template: { name: string; data: LaunchData; tags: Tags; token: string },
): Promise<string> {
  const Tags = Object.entries(template.tags).map(([Key, Value]) => ({ Key, Value }));
  const reply = await aws.client(EC2Client).send(
    new CreateLaunchTemplateCommand({
      LaunchTemplateName: template.name,
      LaunchTemplateData: template.data,
      TagSpecifications: [{ ResourceType: 'launch-template', Tags }],
      ClientToken: template.token,
    }),
  );
  return reply.LaunchTemplate?.LaunchTemplateId ?? '';
}

export async function setDefaultVersion(aws: Aws, LaunchTemplateId: string, version: number): Promise<void> {
  await aws.client(EC2Client).send(new ModifyLaunchTemplateCommand({ LaunchTemplateId, DefaultVersion: `${version}` }));
}

async function describe(aws: Aws, request: DescribeLaunchTemplateVersionsRequest): Promise<TemplateVersion[]> {
  const pages = paginateDescribeLaunchTemplateVersions({ client: aws.client(EC2Client) }, request);
  const versions = collect(pages, (page) => page.LaunchTemplateVersions?.map(toVersion));
  return (await unless(isMissing, versions)) ?? [];
}

function isMissing(error: unknown): boolean {
  return isNamed(
    error,
    'InvalidLaunchTemplateId.NotFound',
    'InvalidLaunchTemplateId.VersionNotFound',
    'InvalidLaunchTemplateName.NotFoundException',
  );
}

function toVersion(version: LaunchTemplateVersion): TemplateVersion {
  return {
    templateId: version.LaunchTemplateId ?? '',
    templateName: version.LaunchTemplateName ?? '',
    number: version.VersionNumber ?? 0,
    description: version.VersionDescription || undefined,
    // The reply's type differs from the request's only in which fields are optional.
    data: (version.LaunchTemplateData ?? {}) as LaunchData,
  };
}
