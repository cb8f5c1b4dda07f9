// Reads an Auto Scaling launch configuration, and converts it to launch template data.
import {
  AutoScalingClient,
  type LaunchConfiguration,
  paginateDescribeLaunchConfigurations,
} from '@aws-sdk/client-auto-scaling';
import { collect } from './batches.ts';
import type { Aws } from './connection.ts';
import type { LaunchData } from './launch-templates.ts';

/** AWS has no call that does this conversion. `toIds` resolves the names of security groups to their IDs. */
export async function readLaunchConfiguration(
  aws: Aws,
  name: string,
  toIds: (securityGroups: string[]) => Promise<string[]>,
): Promise<LaunchData | undefined> {
  const pages = paginateDescribeLaunchConfigurations(
    { client: aws.client(AutoScalingClient) },
    { LaunchConfigurationNames: [name] },
  );
  const [found] = await collect(pages, (page) => page.LaunchConfigurations);
  return found && toLaunchData({ ...found, SecurityGroups: await toIds(found.SecurityGroups ?? []) });
}

// Auto Scaling describes an unset field as an empty string, which EC2 would reject.
function toLaunchData(from: LaunchConfiguration): LaunchData {
  const profile = from.IamInstanceProfile;
  const disks = from.BlockDeviceMappings?.map(({ NoDevice, ...disk }) => ({
    ...disk,
    NoDevice: NoDevice ? '' : undefined,
  }));
  return {
    ImageId: from.ImageId,
    InstanceType: from.InstanceType,
    KeyName: from.KeyName || undefined,
    KernelId: from.KernelId || undefined,
    RamDiskId: from.RamdiskId || undefined,
    UserData: from.UserData || undefined,
    EbsOptimized: from.EbsOptimized,
    IamInstanceProfile: profile ? { [profile.startsWith('arn:') ? 'Arn' : 'Name']: profile } : undefined,
    BlockDeviceMappings: disks?.length ? disks : undefined,
    // Detailed monitoring is on by default in a configuration, and off in a template.
    Monitoring: { Enabled: from.InstanceMonitoring?.Enabled ?? true },
    Placement: from.PlacementTenancy ? { Tenancy: from.PlacementTenancy } : undefined,
    MetadataOptions: from.MetadataOptions,
    InstanceMarketOptions: from.SpotPrice
      ? { MarketType: 'spot', SpotOptions: { MaxPrice: from.SpotPrice } }
      : undefined,
    ...networkOf(from),
  } as LaunchData;
}

// A public address is a setting of a network interface, and the security groups must then be the interface's too.
function networkOf({ AssociatePublicIpAddress, SecurityGroups }: LaunchConfiguration): LaunchData {
  const Groups = SecurityGroups?.length ? SecurityGroups : undefined;
  if (AssociatePublicIpAddress !== undefined)
    return { NetworkInterfaces: [{ DeviceIndex: 0, AssociatePublicIpAddress, Groups, DeleteOnTermination: true }] };
  return Groups?.every((group) => group.startsWith('sg-')) ? { SecurityGroupIds: Groups } : { SecurityGroups: Groups };
}
