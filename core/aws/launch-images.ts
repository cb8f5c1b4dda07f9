// Finds the AMI that each of many Auto Scaling groups would launch, in as few calls as possible.
import { AutoScalingClient, paginateDescribeLaunchConfigurations } from '@aws-sdk/client-auto-scaling';
import { EC2Client, paginateDescribeLaunchTemplateVersions } from '@aws-sdk/client-ec2';
import { type Group, sourcesOf } from '../model/group.ts';
import { collect, forEachCall, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed, unless } from './errors.ts';

/** A source is a launch configuration's name, or `<template ID>:<version>`. */
type SourceImage = [source: string, imageId: string | undefined];

/**
 * The AMI that each group's base launch template or launch configuration names, by group name. A group is left out if
 * that source was deleted, or names an SSM parameter in place of an AMI.
 */
export async function readLaunchImages(aws: Aws, groups: readonly Group[]): Promise<Map<string, string>> {
  const sourceOf = (group: Group): string => sourcesOf(group.setting)[0] ?? '';
  const configurations = groups.flatMap(({ setting }) => setting.LaunchConfigurationName ?? []);
  const versions = groups.filter(({ setting }) => !setting.LaunchConfigurationName).map(sourceOf);
  const images = new Map([
    ...(await readConfigurationImages(aws, configurations)),
    ...(await readVersionImages(aws, versions)),
  ]);
  return new Map(
    groups.flatMap((group) => {
      const imageId = images.get(sourceOf(group));
      return imageId?.startsWith('ami-') ? [[group.name, imageId]] : [];
    }),
  );
}

function readConfigurationImages(aws: Aws, names: string[]): Promise<SourceImage[]> {
  return inBatches([...new Set(names)], 50, (LaunchConfigurationNames) =>
    collect(
      paginateDescribeLaunchConfigurations({ client: aws.client(AutoScalingClient) }, { LaunchConfigurationNames }),
      (page) => page.LaunchConfigurations?.map((it): SourceImage => [it.LaunchConfigurationName ?? '', it.ImageId]),
    ),
  );
}

/** One call lists the $Latest or $Default version of every template. Any other version needs a call of its own. */
async function readVersionImages(aws: Aws, sources: string[]): Promise<SourceImage[]> {
  const found = new Map<string, string | undefined>();
  for (const alias of ['$Latest', '$Default']) {
    if (sources.some((source) => !found.has(source))) {
      for (const entry of await describe(aws, undefined, alias)) found.set(...entry);
    }
  }
  const others = await forEachCall(
    [...new Set(sources)].filter((source) => !found.has(source)),
    async (source) => {
      const [templateId, version = ''] = source.split(':');
      return (await unless(isGone, describe(aws, templateId, version))) ?? [];
    },
  );
  return [...found, ...others.flat()];
}

/** Lists each version twice: under the name that was asked for, such as `$Latest`, and under its number. */
function describe(aws: Aws, LaunchTemplateId: string | undefined, version: string): Promise<SourceImage[]> {
  return collect(
    paginateDescribeLaunchTemplateVersions(
      { client: aws.client(EC2Client) },
      { LaunchTemplateId, Versions: [version] },
    ),
    (page) =>
      page.LaunchTemplateVersions?.flatMap((it) =>
        [version, it.VersionNumber].map(
          (name): SourceImage => [`${it.LaunchTemplateId}:${name}`, it.LaunchTemplateData?.ImageId],
        ),
      ),
  );
}

function isGone(error: unknown): boolean {
  return isNamed(error, 'InvalidLaunchTemplateId.NotFound', 'InvalidLaunchTemplateId.VersionNotFound');
}
