// The baseline: what a team does without fleet-refresh. It makes a launch template version with the new AMI, and starts
// a plain instance refresh.
import type {
  AutoScalingGroup,
  LaunchConfiguration,
  LaunchTemplateSpecification,
  RefreshPreferences,
} from '@aws-sdk/client-auto-scaling';
import type { LaunchTemplate, LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import type { Fleet } from '../../core/model/fleet.ts';
import type { Gateway } from '../aws/gateway/index.ts';

type Caller = Pick<Gateway, 'call'>;

/** Without `Preferences`, AWS's defaults apply. */
export async function refreshNatively(
  aws: Caller,
  fleets: readonly Fleet[],
  imageId: string,
  Preferences?: RefreshPreferences,
): Promise<void> {
  const groups = (await readGroups(aws)).filter((group) => fleets.some((fleet) => belongsTo(fleet, group)));
  for (const group of groups) {
    const { AutoScalingGroupName } = group;
    await aws.call('autoscaling:UpdateAutoScalingGroup', {
      AutoScalingGroupName,
      ...(await settingFor(aws, group, imageId)),
    });
  }
  // A group that is still busy with an earlier refresh must not hold up the others.
  await Promise.all(
    groups.map(({ AutoScalingGroupName }) =>
      aws.call('autoscaling:StartInstanceRefresh', { AutoScalingGroupName, Preferences }),
    ),
  );
}

async function readGroups(aws: Caller, NextToken?: unknown): Promise<AutoScalingGroup[]> {
  const page = await aws.call('autoscaling:DescribeAutoScalingGroups', { NextToken });
  return [
    ...(page.AutoScalingGroups as AutoScalingGroup[]),
    ...(page.NextToken ? await readGroups(aws, page.NextToken) : []),
  ];
}

export function belongsTo(
  { group: rule }: Fleet,
  group: Partial<Pick<AutoScalingGroup, 'AutoScalingGroupName' | 'Tags'>>,
): boolean {
  if ('name' in rule) return rule.name === group.AutoScalingGroupName;
  return Object.entries(rule.tags).every(([key, value]) =>
    group.Tags?.some((tag) => tag.Key === key && tag.Value === value),
  );
}

async function settingFor(aws: Caller, group: AutoScalingGroup, imageId: string): Promise<Partial<AutoScalingGroup>> {
  const { LaunchTemplate, MixedInstancesPolicy: policy } = group;
  if (LaunchTemplate) return { LaunchTemplate: await createVersion(aws, LaunchTemplate, imageId) };
  const mixed = policy?.LaunchTemplate;
  if (!mixed?.LaunchTemplateSpecification) return { LaunchTemplate: await convertConfiguration(aws, group, imageId) };
  const LaunchTemplateSpecification = await createVersion(aws, mixed.LaunchTemplateSpecification, imageId);
  return { MixedInstancesPolicy: { ...policy, LaunchTemplate: { ...mixed, LaunchTemplateSpecification } } };
}

async function createVersion(
  aws: Caller,
  current: LaunchTemplateSpecification,
  ImageId: string,
): Promise<LaunchTemplateSpecification> {
  const { LaunchTemplateId, Version = '$Default' } = current;
  const request = { LaunchTemplateId, SourceVersion: Version, LaunchTemplateData: { ImageId } };
  const reply = await aws.call('ec2:CreateLaunchTemplateVersion', request);
  return { LaunchTemplateId, Version: String((reply.LaunchTemplateVersion as LaunchTemplateVersion).VersionNumber) };
}

async function convertConfiguration(
  aws: Caller,
  group: AutoScalingGroup,
  ImageId: string,
): Promise<LaunchTemplateSpecification> {
  const found = await aws.call('autoscaling:DescribeLaunchConfigurations', {
    LaunchConfigurationNames: [group.LaunchConfigurationName],
  });
  const [{ InstanceType, UserData, SecurityGroups }] = found.LaunchConfigurations as [LaunchConfiguration];
  const created = await aws.call('ec2:CreateLaunchTemplate', {
    LaunchTemplateName: `native-${ImageId}-${group.AutoScalingGroupName}`.replace(/[^\w-]/g, '-').slice(0, 128),
    LaunchTemplateData: { ImageId, InstanceType, UserData: UserData || undefined, SecurityGroupIds: SecurityGroups },
  });
  return { LaunchTemplateId: (created.LaunchTemplate as LaunchTemplate).LaunchTemplateId, Version: '1' };
}
