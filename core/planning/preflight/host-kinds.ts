// Lists the kinds of host that a refresh will launch, so that preflight can check the AMI against each.
import type { LaunchTemplateOverrides } from '@aws-sdk/client-auto-scaling';
import type { Image } from '../../aws/images.ts';
import type { LaunchData } from '../../aws/launch-templates.ts';
import type { FleetDiff } from '../../launch/fleet-diff.ts';
import { type GroupDiff, replacementsOf } from '../../launch/group-diff.ts';
import type { LaunchSource } from '../../launch/inventory.ts';
import { overridesOf } from '../../launch/setting.ts';
import { type Group, templatesOf } from '../../model/group.ts';

/**
 * One combination of launch template version, AMI and instance type that a refresh will launch. A mixed instances
 * policy has one for each override.
 */
export interface HostKind {
  group: Group;
  /** The existing launch template version or launch configuration that `data` is built on. */
  source: LaunchSource;
  /** The launch template data that new instances get. */
  data: LaunchData;
  /** Unset if Auto Scaling picks the type by instance requirements. */
  instanceType?: string;
  imageId: string;
  /** Unset if EC2 does not list the AMI. */
  image?: Image;
  /** What the instances that it replaces were launched with. */
  before: { data: LaunchData; image?: Image };
}

export function hostKindsOf({ groupDiffs, images }: FleetDiff): HostKind[] {
  return groupDiffs.flatMap((diff) => {
    const overrides = overridesOf(diff.setting);
    return (overrides.length > 0 ? overrides : [undefined]).flatMap((override) => kindOf(diff, override, images) ?? []);
  });
}

function kindOf(
  diff: GroupDiff,
  override: LaunchTemplateOverrides | undefined,
  images: Map<string, Image>,
): HostKind | undefined {
  const own = override?.LaunchTemplateSpecification;
  // `sourceDiffs` has one entry for each launch template that the group names, the base one first. Its `change` is the
  // AMI that the refresh puts on that template, if it puts one.
  const sourceDiff = diff.sourceDiffs[own ? templatesOf(diff.setting).indexOf(own) : 0];
  if (!sourceDiff) return undefined;
  const { source, change, data } = sourceDiff;
  const [{ from, fromImageId = '' }] = replacementsOf(diff, sourceDiff);
  const imageId = override?.ImageId ?? change?.imageId ?? source.imageId ?? diff.imageId;
  return {
    group: diff.inventory.group,
    source,
    data,
    instanceType: override?.InstanceRequirements ? undefined : (override?.InstanceType ?? data.InstanceType),
    imageId,
    image: images.get(imageId),
    before: { data: from, image: images.get(fromImageId) },
  };
}
