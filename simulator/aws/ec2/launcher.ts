// What a launch needs: a usable AMI, and the caller's permissions.
import type * as sdk from '@aws-sdk/client-ec2';
import { arnOf, type Place, publicArnOf } from '../place.ts';
import { type Profiles, roleArnsOf } from '../platform/instance-profiles.ts';
import { AwsError, type AwsService, type Caller, NotModelled, type Operation, type Permission } from '../service.ts';
import { requestTagKeys, resourceTagKeys } from '../tags.ts';
import { type Images, imageArn, imageNotFound } from './images.ts';
import type { Ec2 } from './index.ts';
import { instanceTypeOf } from './instance-types.ts';
import type { Network } from './network.ts';
import { findVersion, requireVersion, type Template } from './templates.ts';

export type LaunchData = sdk.ResponseLaunchTemplateData;

const SSM_ALIAS = 'resolve:ssm:';

export function isAlias(imageId: string | undefined): boolean {
  return imageId?.startsWith(SSM_ALIAS) ?? false;
}

export class Launcher {
  private readonly place: Profiles;
  private readonly images: Images;
  private readonly network: Network;
  private readonly readParameter: (name: string) => string | undefined;

  constructor(place: Profiles, images: Images, network: Network, readParameter: (name: string) => string | undefined) {
    this.place = place;
    this.images = images;
    this.network = network;
    this.readParameter = readParameter;
  }

  /** The AMI ID, with a `resolve:ssm:` alias resolved. If the parameter is missing, the alias is returned unchanged. */
  imageIdOf({ ImageId = '' }: LaunchData): string {
    return (isAlias(ImageId) && this.readParameter(ImageId.slice(SSM_ALIAS.length))) || ImageId;
  }

  withImageResolved(data: LaunchData, caller: Caller): LaunchData {
    if (!isAlias(data.ImageId)) return data;
    if (!aliasPermissions(this.place, data).every((permission) => caller.may(permission)))
      throw new AwsError(
        'UnauthorizedOperation',
        `${caller.arn} may not call ssm:GetParameters for ${data.ImageId}`,
        403,
      );
    return { ...data, ImageId: this.imageIdOf(data) };
  }

  securityGroupIdsOf({ SecurityGroupIds = [], SecurityGroups = [], NetworkInterfaces = [] }: LaunchData): string[] {
    const named = [...SecurityGroupIds, ...SecurityGroups, ...NetworkInterfaces.flatMap(({ Groups }) => Groups ?? [])];
    return named.map((nameOrId) => this.network.securityGroupId(nameOrId));
  }

  /** The error with which EC2 would refuse this launch, if any. */
  problem(data: LaunchData): AwsError | undefined {
    const imageId = this.imageIdOf(data);
    if (!imageId) return new AwsError('MissingParameter', 'The request must contain the parameter ImageId');
    if (isAlias(imageId))
      return new AwsError('SsmInvalidParameter', `The following parameters are invalid: ${imageId}`);
    const image = this.images.get(imageId);
    if (!image || image.State === 'deregistered') return imageNotFound(imageId);
    if (image.State !== 'available')
      return new AwsError('InvalidAMIID.Unavailable', `AMI '${imageId}' is ${image.State}, and cannot be run`);
    const type = instanceTypeOf(data.InstanceType ?? '');
    if (type && !type.virtualizations.includes(image.VirtualizationType ?? 'hvm'))
      return new AwsError(
        'InvalidParameterCombination',
        `Virtualization type 'hvm' is required for instances of type '${type.name}'.`,
      );
    const architecture = type?.architecture ?? image.Architecture;
    if (architecture !== image.Architecture)
      return new AwsError(
        'InvalidParameterValue',
        `The architecture '${architecture}' of the specified instance type does not match the architecture '${image.Architecture}' of the specified AMI.`,
      );
    if (data.NetworkInterfaces?.length && (data.SecurityGroupIds?.length || data.SecurityGroups?.length))
      return new AwsError(
        'InvalidParameterCombination',
        'Network interfaces and an instance-level security groups may not be specified on the same request',
      );
    return undefined;
  }

  /** RunInstances is authorized on each resource that it uses. `overrides` are what the request gives itself. */
  permissions(
    source: { template: Template; data: LaunchData } | undefined,
    overrides: LaunchData,
    subnetId = '*',
  ): Permission[] {
    const { place } = this;
    const data = { ...source?.data, ...overrides };
    const imageId = this.imageIdOf(data);
    const image = this.images.get(imageId);
    const templateArn = source && arnOf(place, 'ec2', `launch-template/${source.template.id}`);
    const run = (resource: string, fromTemplate: boolean, more: Permission['context'] = {}): Permission => ({
      action: 'ec2:RunInstances',
      resource: resource.startsWith('arn:') ? resource : arnOf(place, 'ec2', resource),
      context: {
        'ec2:Region': place.region,
        'ec2:IsLaunchTemplateResource': String(fromTemplate && source !== undefined),
        ...(templateArn && { 'ec2:LaunchTemplate': templateArn }),
        ...more,
      },
    });
    const groupIds = this.securityGroupIdsOf(data);
    const snapshotIds = data.BlockDeviceMappings?.flatMap(({ Ebs }) => Ebs?.SnapshotId ?? []) ?? [];
    return [
      run(imageArn(place, imageId), !overrides.ImageId, {
        'ec2:Owner': image?.ImageOwnerAlias ?? image?.OwnerId ?? place.account,
        ...resourceTagKeys('ec2:ResourceTag', image?.Tags),
      }),
      run('instance/*', true, { 'ec2:InstanceType': data.InstanceType ?? 'm1.small' }),
      run('volume/*', true),
      run('network-interface/*', true),
      run(`subnet/${subnetId}`, false),
      ...(groupIds.length > 0 ? groupIds : ['*']).map((id) => run(`security-group/${id}`, !overrides.SecurityGroupIds)),
      ...snapshotIds.map((id) => run(publicArnOf(place, 'ec2', `snapshot/${id}`), true)),
      ...(data.KeyName ? [run(`key-pair/${data.KeyName}`, true)] : []),
      ...(data.Placement?.GroupName ? [run(`placement-group/${data.Placement.GroupName}`, true)] : []),
      ...(templateArn ? [run(templateArn, true, resourceTagKeys('ec2:ResourceTag', source.template.tags))] : []),
      ...taggingPermissions(place, data),
      ...rolePermissions(place, data),
      ...aliasPermissions(place, data),
    ];
  }
}

function taggingPermissions(place: Place, { TagSpecifications = [] }: LaunchData): Permission[] {
  return TagSpecifications.map(({ ResourceType, Tags }) => ({
    action: 'ec2:CreateTags',
    resource: arnOf(place, 'ec2', `${ResourceType}/*`),
    context: { 'ec2:Region': place.region, 'ec2:CreateAction': 'RunInstances', ...requestTagKeys(Tags) },
  }));
}

function rolePermissions(profiles: Profiles, { IamInstanceProfile: profile }: LaunchData): Permission[] {
  const reference = profile?.Arn ?? profile?.Name;
  const context = { 'iam:PassedToService': 'ec2.amazonaws.com' };
  const roles = reference ? roleArnsOf(profiles, reference) : [];
  return roles.map((resource) => ({ action: 'iam:PassRole', resource, context }));
}

function aliasPermissions(place: Place, { ImageId = '' }: LaunchData): Permission[] {
  if (!isAlias(ImageId)) return [];
  const name = ImageId.slice(SSM_ALIAS.length)
    .replace(/^arn:.*?:parameter/, '')
    .replace(/^\/|:.*$/g, '');
  const resource = (name.startsWith('aws/') ? publicArnOf : arnOf)(place, 'ssm', `parameter/${name}`);
  return [{ action: 'ssm:GetParameters', resource, context: { 'aws:ViaAWSService': 'true' } }];
}

export function dryRunOperations({ templates, launcher }: Ec2): AwsService {
  const overridesOf = (input: sdk.RunInstancesRequest): LaunchData => {
    const { DryRun, MinCount, MaxCount, ClientToken, LaunchTemplate, SubnetId, ...overrides } = input;
    return Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined));
  };
  return {
    RunInstances: {
      fields: [
        'DryRun',
        'MinCount',
        'MaxCount',
        'ClientToken',
        'LaunchTemplate',
        'SubnetId',
        'ImageId',
        'InstanceType',
        'KeyName',
        'UserData',
        'IamInstanceProfile',
        'SecurityGroupIds',
        'SecurityGroups',
        'NetworkInterfaces',
        'BlockDeviceMappings',
        'TagSpecifications',
        'Placement',
        'MetadataOptions',
        'Monitoring',
        'EbsOptimized',
      ],
      writes: false,
      rate: { burst: 5, perSecond: 2 },
      needs(input) {
        const template = input.LaunchTemplate && templates.find(input.LaunchTemplate);
        const source = template && findVersion(template, input.LaunchTemplate?.Version);
        // With no such version there is nothing to authorize, and the call fails for that reason.
        return input.LaunchTemplate && !source ? [] : launcher.permissions(source, overridesOf(input), input.SubnetId);
      },
      run(input) {
        if (!input.DryRun) throw new NotModelled('RunInstances is modelled as a dry run only.');
        const { LaunchTemplate: reference } = input;
        const data = {
          ...(reference && requireVersion(templates.require(reference), reference.Version).data),
          ...overridesOf(input),
        };
        if (input.SubnetId && data.NetworkInterfaces?.length)
          throw new AwsError(
            'InvalidParameterCombination',
            'Network interfaces and an instance-level subnet ID may not be specified on the same request',
          );
        throw (
          launcher.problem(data) ??
          new AwsError('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', 412)
        );
      },
    } satisfies Operation<sdk.RunInstancesRequest, sdk.Reservation>,
  };
}
