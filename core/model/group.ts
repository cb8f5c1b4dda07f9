// An Auto Scaling group as the rest of the code sees it, and the arithmetic of an instance refresh: how many instances
// it replaces at once, and how far it takes the group above its desired capacity.
import type { LaunchTemplateSpecification, MixedInstancesPolicy } from '@aws-sdk/client-auto-scaling';
import type { RolloutRule, Tags } from './fleet.ts';

/** What a group launches from, in the shape that UpdateAutoScalingGroup takes. Exactly one key is set. */
export interface LaunchSetting {
  LaunchConfigurationName?: string;
  LaunchTemplate?: LaunchTemplateSpecification;
  MixedInstancesPolicy?: MixedInstancesPolicy;
}

export interface Instance {
  id: string;
  /** Auto Scaling's lifecycle state, such as `Pending:Wait` or `Warmed:Stopped`. */
  state: string;
  healthy: boolean;
  protected: boolean;
  instanceType?: string;
  /** `<template ID>:<version>`, or a launch configuration's name. Unset once that configuration is deleted. */
  source?: string;
}

export interface Group {
  name: string;
  arn: string;
  minSize: number;
  maxSize: number;
  desired: number;
  setting: LaunchSetting;
  /** The group's instances, excluding those in its warm pool. */
  instances: Instance[];
  /** True if desired capacity counts weights, vCPUs or memory, and not instances. */
  weighted: boolean;
  /** The sum of the weights that are in service and healthy: the number of instances, unless the group is weighted. */
  capacityInService: number;
  hasWarmPool: boolean;
  /** The group's default instance warm-up. Unset if it has none, or one of 0. */
  warmupSeconds?: number;
  /** The group's instance maintenance policy. An instance refresh can override it. */
  maintenancePolicy?: HealthyBounds;
  /** True if Capacity Rebalancing is on: the group replaces Spot instances that are at risk of interruption. */
  rebalancesCapacity: boolean;
  protectsNewInstances: boolean;
  suspendedProcesses: string[];
  subnetIds: string[];
  zones: string[];
  targetGroupArns: string[];
  classicLoadBalancers: string[];
  tags: Tags;
  /** Keys of the tags that its instances do not get. */
  unpropagatedTags: string[];
  deleting: boolean;
}

/** The base template first, then those that overrides name. */
export function templatesOf(setting: LaunchSetting): LaunchTemplateSpecification[] {
  const mixed = setting.MixedInstancesPolicy?.LaunchTemplate;
  const overrides = mixed?.Overrides?.map((override) => override.LaunchTemplateSpecification) ?? [];
  return [setting.LaunchTemplate, mixed?.LaunchTemplateSpecification, ...overrides].filter(
    (spec) => spec !== undefined,
  );
}

/**
 * What a setting launches from: `<template ID>:<version>` for each template, or the launch configuration's name. These
 * can be compared with `Instance.source` if the versions are numbers.
 */
export function sourcesOf(setting: LaunchSetting): string[] {
  if (setting.LaunchConfigurationName) return [setting.LaunchConfigurationName];
  return templatesOf(setting).map((spec) => `${spec.LaunchTemplateId}:${spec.Version ?? '$Default'}`);
}

/** Whether two settings launch from the same versions and AMIs, whatever their instance mix. */
export function launchesAlike(a: LaunchSetting, b: LaunchSetting): boolean {
  const identity = (setting: LaunchSetting): string => {
    const images = setting.MixedInstancesPolicy?.LaunchTemplate?.Overrides?.flatMap(({ ImageId }) => ImageId ?? []);
    return [...new Set([...sourcesOf(setting), ...(images ?? [])])].sort().join();
  };
  return identity(a) === identity(b);
}

/** The capacity that must stay healthy during an instance refresh. AWS rounds this minimum up, and the maximum down. */
export function leastHealthy(desired: number, minPercentage: number): number {
  return Math.ceil((desired * minPercentage) / 100);
}

function mostHealthy(desired: number, maxPercentage: number): number {
  return Math.floor((desired * maxPercentage) / 100);
}

type HealthyBounds = Pick<RolloutRule, 'minHealthyPercentage' | 'maxHealthyPercentage'>;
type BatchRule = HealthyBounds & Pick<RolloutRule, 'batchSize'>;

/** How many instances the two percentages let an instance refresh replace at once. */
function roomBetween(desired: number, minPercentage: number, maxPercentage: number): number {
  return Math.max(1, mostHealthy(desired, maxPercentage) - leastHealthy(desired, minPercentage));
}

/**
 * The healthy percentages to send to Auto Scaling, which takes only whole numbers. Below 100%, hosts are terminated
 * before their replacements are proven, so the minimum is raised until at most one batch can go that way. Rounding may
 * let the maximum launch more than a batch; the launch hook holds the extra hosts.
 */
export function healthyBounds(desired: number, rule: BatchRule): HealthyBounds {
  let min = rule.minHealthyPercentage;
  if (rule.batchSize === undefined)
    return { minHealthyPercentage: min, maxHealthyPercentage: rule.maxHealthyPercentage };
  const batch = Math.min(rule.batchSize, desired);
  while (desired - leastHealthy(desired, min) > batch) min++;
  let max = 100;
  while (max < min + 100 && roomBetween(desired, min, max) < batch) max++;
  return { minHealthyPercentage: min, maxHealthyPercentage: max };
}

/** How many instances a refresh replaces at once. */
export function batchSize(desired: number, rule: BatchRule): number {
  const { minHealthyPercentage: min, maxHealthyPercentage: max } = healthyBounds(desired, rule);
  return Math.min(roomBetween(desired, min, max), rule.batchSize ?? Number.POSITIVE_INFINITY);
}

/**
 * How far a refresh takes a group above its desired capacity. If neither percentage leaves room, AWS launches one extra
 * instance.
 */
export function surgeSize(desired: number, minPercentage: number, maxPercentage: number): number {
  const above = mostHealthy(desired, maxPercentage) - desired;
  const below = desired - leastHealthy(desired, minPercentage);
  return desired > 0 && above + below === 0 ? 1 : above;
}
