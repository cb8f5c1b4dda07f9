// Reads what a group would launch, and which template versions and AMIs its instances came from.
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { readWarmPool } from '../aws/groups.ts';
import { readInstanceImages } from '../aws/instances.ts';
import { type LaunchData, readVersion, resolveImage, type TemplateVersion } from '../aws/launch-templates.ts';
import { refusal } from '../model/errors.ts';
import { type Group, type Instance, type LaunchSetting, sourcesOf } from '../model/group.ts';
import { readConfiguration } from './configuration.ts';
import { hasImageAlias } from './data.ts';
import { overridesOf } from './setting.ts';

/** A template version or a launch configuration. */
export interface LaunchSource {
  /** `<template ID>:<version number>`, or the launch configuration's name. */
  name: string;
  data: LaunchData;
  /** The AMI that the source launches now, with any `resolve:ssm:` alias resolved. */
  imageId?: string;
  version?: TemplateVersion;
}

/** Instances that came from one source with one AMI. `source` is unset once it has been deleted. */
export interface Cohort {
  source?: LaunchSource;
  imageId?: string;
  size: number;
}

/** A launch setting, with the template versions or launch configuration that it names. */
export interface Launch {
  setting: LaunchSetting;
  /** The base template's version and then those of the overrides, or else the one launch configuration. */
  sources: [LaunchSource, ...LaunchSource[]];
}

/** What a group launches, and what its instances and its warm pool run. */
export interface Inventory extends Launch {
  group: Group;
  /** The group's instances by source and AMI, the largest cohort first. */
  cohorts: Cohort[];
}

/**
 * Reads a source by a name such as `lt-1:$Latest`, each only once. A launch configuration needs its group's subnets.
 */
export type SourceReader = (name: string, subnetIds?: string[]) => Promise<LaunchSource | undefined>;

export function createSourceReader(aws: Aws): SourceReader {
  const known = new Map<string, Promise<LaunchSource | undefined>>();
  return (name, subnetIds = []) => {
    // The name of a launch configuration cannot hold a colon.
    const isVersion = name.includes(':');
    const key = isVersion ? name : `${name} ${subnetIds}`;
    const source = known.get(key) ?? (isVersion ? versionSource(aws, name) : configurationSource(aws, name, subnetIds));
    known.set(key, source);
    return source;
  };
}

async function configurationSource(aws: Aws, name: string, subnetIds: string[]): Promise<LaunchSource | undefined> {
  const data = await readConfiguration(aws, name, subnetIds);
  return data && { name, data, imageId: data.ImageId };
}

async function versionSource(aws: Aws, name: string): Promise<LaunchSource | undefined> {
  const [templateId = '', wanted = ''] = name.split(':');
  const version = await readVersion(aws, templateId, wanted);
  if (!version) return undefined;
  const imageId = hasImageAlias(version.data) ? await resolveImage(aws, version) : version.data.ImageId;
  return { name: `${templateId}:${version.number}`, data: version.data, imageId, version };
}

/** Reads the sources of a setting. If one was deleted, throws a refusal whose message ends with `fix`. */
export async function readLaunch(
  read: SourceReader,
  group: Group,
  setting: LaunchSetting,
  fix: string,
): Promise<Launch> {
  const [first = '', ...rest] = sourcesOf(setting);
  const required = async (name: string): Promise<LaunchSource> => {
    const source = await read(name, group.subnetIds);
    if (source) return source;
    const kind = setting.LaunchConfigurationName ? 'Launch configuration' : 'Launch template version';
    throw refusal('group-not-ready', `${kind} ${name} no longer exists. ${fix}`);
  };
  return { setting, sources: await Promise.all([required(first), ...rest.map(required)]) };
}

export async function readInventory(aws: Aws, read: SourceReader, group: Group): Promise<Inventory> {
  const [launch, cohorts] = await Promise.all([
    readLaunch(read, group, group.setting, `Point group ${group.name} at a version that exists, then start a refresh.`),
    readCohorts(aws, read, group),
  ]);
  return { ...launch, group, cohorts };
}

async function readCohorts(aws: Aws, read: SourceReader, group: Group): Promise<Cohort[]> {
  const warm = group.hasWarmPool ? await readWarmPool(aws, group.name) : [];
  const instances = [...group.instances, ...warm].filter((instance) => !instance.state.includes('Terminat'));
  const names = [...new Set(instances.flatMap((instance) => instance.source ?? []))];
  const sources = new Map(await forEachCall(names, async (name) => [name, await read(name, group.subnetIds)] as const));

  // EC2 must be asked for an instance's AMI if its source was deleted, uses an alias or is overridden.
  const overridden = overridesOf(group.setting).some((override) => override.ImageId);
  const fixedImage = (instance: Instance): string | undefined => {
    const data = sources.get(instance.source ?? '')?.data;
    return !data || overridden || hasImageAlias(data) ? undefined : data.ImageId;
  };
  const withUnknownImage = instances.filter((instance) => !fixedImage(instance)).map((instance) => instance.id);
  const images = await readInstanceImages(aws, withUnknownImage);

  const cohorts = new Map<string, Cohort>();
  for (const instance of instances) {
    const imageId = fixedImage(instance) ?? images.get(instance.id);
    const key = `${instance.source} ${imageId}`;
    cohorts.set(key, { source: sources.get(instance.source ?? ''), imageId, size: (cohorts.get(key)?.size ?? 0) + 1 });
  }
  return [...cohorts.values()].sort((a, b) => b.size - a.size);
}

/** The AMI that a setting would launch now. */
export function imageOf({ setting, sources }: Launch): string | undefined {
  return overridesOf(setting).find((override) => override.ImageId)?.ImageId ?? sources[0].imageId;
}

/** What most instances run, or what the first group would launch if there are none. */
export function mostRunImage(inventories: Inventory[]): string | undefined {
  const counts = new Map<string, number>();
  for (const { imageId, size } of inventories.flatMap(({ cohorts }) => cohorts)) {
    if (imageId) counts.set(imageId, (counts.get(imageId) ?? 0) + size);
  }
  const [mostRun] = [...counts].sort((a, b) => b[1] - a[1]).map(([imageId]) => imageId);
  return mostRun ?? (inventories[0] && imageOf(inventories[0]));
}
