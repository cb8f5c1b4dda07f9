// Reads and copies a group's launch setting: its launch template, mixed instances policy or launch configuration.
import type { LaunchTemplateOverrides, LaunchTemplateSpecification } from '@aws-sdk/client-auto-scaling';
import { type LaunchSetting, launchesAlike, templatesOf } from '../model/group.ts';
import type { Destination } from '../model/plan.ts';

/** A number, `$Latest` or `$Default`. */
export function versionOf(spec: LaunchTemplateSpecification): string {
  return spec.Version || '$Default';
}

/** Whether the version is `$Latest` or `$Default`, and not a number. */
export function isAlias(spec: LaunchTemplateSpecification): boolean {
  return versionOf(spec).startsWith('$');
}

export function isOnAlias(setting: LaunchSetting): boolean {
  return templatesOf(setting).some(isAlias);
}

export function follows(setting: LaunchSetting, templateId: string, alias: '$Latest' | '$Default'): boolean {
  return templatesOf(setting).some((spec) => spec.LaunchTemplateId === templateId && versionOf(spec) === alias);
}

export function overridesOf(setting: LaunchSetting): LaunchTemplateOverrides[] {
  return setting.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
}

/** A copy with these versions: the base template's first, then those of the overrides that name a template. */
export function withVersions(
  setting: LaunchSetting,
  versions: readonly (string | number | undefined)[],
): LaunchSetting {
  const copy = structuredClone(setting);
  for (const [n, spec] of templatesOf(copy).entries()) spec.Version = versions[n]?.toString();
  return copy;
}

/** A copy with these versions, by template ID. Other templates keep theirs. */
export function withNumbers(setting: LaunchSetting, numbers: Record<string, string | number>): LaunchSetting {
  return withVersions(
    setting,
    templatesOf(setting).map((spec) => numbers[spec.LaunchTemplateId ?? ''] ?? spec.Version),
  );
}

/**
 * A copy in which every override that names an AMI names this one. An override's AMI takes precedence over the
 * template's.
 */
export function withOverrideImage(setting: LaunchSetting, imageId: string): LaunchSetting {
  const copy = structuredClone(setting);
  for (const override of overridesOf(copy)) override.ImageId &&= imageId;
  return copy;
}

/**
 * The group's present setting with the versions and AMI of the setting that it is to be rolled onto, so that a change
 * that someone has made to its instance mix stays.
 */
export function pointedAt(present: LaunchSetting, { setting, imageId }: Destination): LaunchSetting {
  if (!present.MixedInstancesPolicy) return setting;
  const [specs, wanted] = [templatesOf(present), templatesOf(setting)];
  const versions = specs.map((spec, n) => {
    const isOfTemplate = (other?: LaunchTemplateSpecification): boolean =>
      other?.LaunchTemplateId === spec.LaunchTemplateId;
    const isAtSamePosition = specs.length === wanted.length && isOfTemplate(wanted[n]);
    const counterpart = isAtSamePosition ? wanted[n] : wanted.find(isOfTemplate);
    return counterpart?.Version;
  });
  const pointed = withVersions(present, versions);
  for (const override of overridesOf(pointed)) {
    const same = overridesOf(setting).find(({ InstanceType }) => InstanceType === override.InstanceType);
    override.ImageId &&= same?.ImageId ?? imageId;
  }
  return launchesAlike(pointed, setting) ? pointed : setting;
}
