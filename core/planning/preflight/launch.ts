// Checks with a dry run of RunInstances that EC2 would accept the new launch settings from the service.
//
// A `HostKind` is one combination of template version, AMI and instance type that the refresh will launch. Its `data`
// is built on `source`: an existing template version or, if that has no `version`, a launch configuration.
import { forEachCall } from '../../aws/batches.ts';
import type { Aws } from '../../aws/connection.ts';
import { type DryRunRequest, dryRunLaunch } from '../../aws/dry-run.ts';
import { isDenied } from '../../aws/errors.ts';
import type { LaunchData } from '../../aws/launch-templates.ts';
import { isSecurityGroupId } from '../../launch/configuration.ts';
import type { Fleet } from '../../model/fleet.ts';
import { type Finding, problem, warning } from './findings.ts';
import type { HostKind } from './host-kinds.ts';

type NetworkInterface = NonNullable<LaunchData['NetworkInterfaces']>[number];

/**
 * Makes one dry run for each launch template version, however many groups use it, since EC2 allows only two a second.
 * https://docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html
 */
export async function checkLaunch(aws: Aws, fleet: Fleet, kinds: HostKind[]): Promise<Finding[]> {
  const firstOfEachSource = kinds.filter(
    (kind) => kind === kinds.find(({ source }) => source.name === kind.source.name),
  );
  const findings = await forEachCall(firstOfEachSource, async (kind) => {
    const profile = profileOf(kind.data);
    const where = `Group ${kind.group.name} launches from ${kind.source.name}`;
    const name = unresolvedSecurityGroup(kind);
    if (name)
      return problem(
        'group-not-ready',
        `${where} with security group ${name}, and its VPC has no security group of that name, or several. Give it by its ID there.`,
      );
    if (profile && fleet.instanceRoles.length === 0)
      return problem(
        'access-denied',
        `${where} with instance profile ${profile}, and the service may not pass its role to EC2. ` +
          `Name that role in the instanceRole key of fleet ${fleet.name}, and deploy.`,
      );
    const error = await dryRunLaunch(aws, dryRunRequest(kind));
    return error ? explain(error, where, fleet, profile) : [];
  });
  return findings.flat();
}

/**
 * A security group of a launch configuration whose name could not be resolved to an ID, which a launch template needs.
 */
function unresolvedSecurityGroup({ source, data }: HostKind): string | undefined {
  const given = [...(data.SecurityGroups ?? []), ...(data.NetworkInterfaces?.[0]?.Groups ?? [])];
  return source.version ? undefined : given.find((each) => !isSecurityGroupId(each));
}

function profileOf({ IamInstanceProfile: profile }: LaunchData): string | undefined {
  return profile?.Name ?? profile?.Arn?.split('/').at(-1);
}

/** Imitates Auto Scaling's own request, which adds a subnet and the override's instance type to the launch template. */
function dryRunRequest({ group, source: { version }, data, imageId, instanceType }: HostKind): DryRunRequest {
  const [SubnetId] = group.subnetIds;
  const { IamInstanceProfile, KeyName, MetadataOptions, SecurityGroupIds, SecurityGroups } = data;
  // An existing network interface has its subnet already, and EC2 rejects a request that gives both.
  const inSubnet = (card: NetworkInterface): NetworkInterface =>
    card.NetworkInterfaceId ? card : { ...card, SubnetId: SubnetId ?? card.SubnetId };
  return {
    ...(version
      ? { LaunchTemplate: { LaunchTemplateId: version.templateId, Version: `${version.number}` } }
      : { IamInstanceProfile, KeyName, MetadataOptions, SecurityGroupIds, SecurityGroups }),
    ImageId: imageId,
    InstanceType: (instanceType ??
      data.InstanceType ??
      group.instances[0]?.instanceType) as DryRunRequest['InstanceType'],
    ...(data.NetworkInterfaces?.length ? { NetworkInterfaces: data.NetworkInterfaces.map(inSubnet) } : { SubnetId }),
  };
}

function explain(error: Error, where: string, fleet: Fleet, profile: string | undefined): Finding {
  // Drops the encoded part of the message, which is a thousand characters long and needs
  // sts:DecodeAuthorizationMessage.
  const evidence = `${error.name}: ${error.message.replace(/\s*Encoded authorization failure message.*/s, '')}`;
  if (isDenied(error)) {
    const role = `the role of instance profile ${profile} is in instanceRole (now ${fleet.instanceRoles.join(', ')}), that `;
    const message =
      `${where}, which the service is not allowed to launch (${evidence}). Check that ${profile ? role : ''}` +
      "the stack is deployed from the current fleet file, and that no boundary or organization's policy forbids it.";
    return { problem: { code: 'access-denied', message, denial: { of: 'dry-run', error } } };
  }
  if (error.name.startsWith('InvalidAMIID.'))
    return problem(
      'image-not-found',
      `${where}, and EC2 cannot launch the AMI (${evidence}). Check its state and sharing.`,
    );
  if (error.name.endsWith('NotFound'))
    return problem('group-not-ready', `${where}, which names something that is gone (${evidence}). Correct it there.`);
  return warning(
    'dry-run',
    `${where}, and EC2 rejected a dry run (${evidence}). Auto Scaling's own launch may still work.`,
  );
}
