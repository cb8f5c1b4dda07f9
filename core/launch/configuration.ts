// Reads an Auto Scaling launch configuration in the form of launch template data, so that both are handled alike.
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { readLaunchConfiguration } from '../aws/launch-configurations.ts';
import type { LaunchData } from '../aws/launch-templates.ts';
import { findSecurityGroups, readSubnets } from '../aws/network.ts';

/**
 * Reads a launch configuration as launch template data, for a group in these subnets. A configuration may name its
 * security groups, but a template in a VPC needs their IDs. A name that does not match exactly one security group is
 * left as it is.
 */
export function readConfiguration(aws: Aws, name: string, subnetIds: string[]): Promise<LaunchData | undefined> {
  return readLaunchConfiguration(aws, name, async (securityGroups) => {
    if (securityGroups.every(isSecurityGroupId)) return securityGroups;
    const [subnet] = await readSubnets(aws, subnetIds);
    return forEachCall(securityGroups, async (given) => {
      const named = isSecurityGroupId(given) ? [] : await findSecurityGroups(aws, { name: given });
      const [match, other] = named.filter((each) => each.name === given && (!subnet || each.vpcId === subnet.vpcId));
      return match && !other ? match.id : given;
    });
  });
}

/** AWS does not allow a security group's name to start with `sg-`, so the prefix identifies an ID. */
export function isSecurityGroupId(text: string): boolean {
  return text.startsWith('sg-');
}
