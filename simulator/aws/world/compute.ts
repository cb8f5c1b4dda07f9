// The world's EC2, Auto Scaling and load balancer records.
import type * as scaling from '@aws-sdk/client-auto-scaling';
import type * as ec2 from '@aws-sdk/client-ec2';
import type { TargetGroup } from '@aws-sdk/client-elastic-load-balancing-v2';
import { z } from 'zod';
import { base64, count, listOf, MOST_INSTANCES, name, pasted, tags, text, timeText } from './fields.ts';

export const DEFAULT_VPC = 'vpc-00000000000000001';

export const image = pasted<ec2.Image>()({
  ImageId: name,
  Name: text.optional(),
  CreationDate: timeText.optional(),
  DeprecationTime: timeText.optional(),
  State: z
    .enum(['pending', 'available', 'invalid', 'deregistered', 'transient', 'failed', 'error', 'disabled'])
    .default('available'),
  Architecture: z.enum(['x86_64', 'arm64', 'i386', 'x86_64_mac', 'arm64_mac']).default('x86_64'),
  OwnerId: text.optional(),
  Tags: tags,
});

const launchTemplateData = pasted<ec2.ResponseLaunchTemplateData>()({
  ImageId: name.optional(),
  UserData: base64.optional(),
  IamInstanceProfile: z.looseObject({ Name: name.optional(), Arn: name.optional() }).optional(),
  SecurityGroupIds: z.array(name).optional(),
  SecurityGroups: z.array(name).optional(),
  NetworkInterfaces: z.array(pasted<ec2.LaunchTemplateInstanceNetworkInterfaceSpecification>()({})).optional(),
  BlockDeviceMappings: z.array(pasted<ec2.LaunchTemplateBlockDeviceMapping>()({})).optional(),
  TagSpecifications: z.array(pasted<ec2.LaunchTemplateTagSpecification>()({})).optional(),
});

export const launchTemplateVersion = pasted<ec2.LaunchTemplateVersion>()({
  LaunchTemplateId: name,
  LaunchTemplateName: name.optional(),
  VersionNumber: z.int().min(1).default(1),
  DefaultVersion: z.boolean().default(false),
  VersionDescription: text.optional(),
  LaunchTemplateData: launchTemplateData,
  /** The template's own tags, which DescribeLaunchTemplates returns. */
  Tags: tags.unwrap().optional(),
});

export const launchConfiguration = pasted<scaling.LaunchConfiguration>()({
  LaunchConfigurationName: name,
  ImageId: name,
  InstanceType: name.default('m5.large'),
  UserData: base64.optional(),
  IamInstanceProfile: text.optional(),
  SecurityGroups: listOf(name),
});

const templateReference = pasted<scaling.LaunchTemplateSpecification>()({
  LaunchTemplateId: name.optional(),
  LaunchTemplateName: name.optional(),
  Version: name.optional(),
});

const weight = text.pipe(z.string().regex(/^[1-9]\d{0,2}$/, 'must be a whole number from 1 to 999'));

const mixedInstancesPolicy = pasted<scaling.MixedInstancesPolicy>()({
  LaunchTemplate: pasted<scaling.LaunchTemplate>()({
    LaunchTemplateSpecification: templateReference,
    Overrides: z
      .array(
        pasted<scaling.LaunchTemplateOverrides>()({
          InstanceType: name.optional(),
          WeightedCapacity: weight.optional(),
          LaunchTemplateSpecification: templateReference.optional(),
        }),
      )
      .optional(),
  }),
});

const member = pasted<Partial<scaling.Instance>>()({
  InstanceId: name,
  ImageId: name.optional(),
  LifecycleState: name.default('InService'),
  AvailabilityZone: name.optional(),
  InstanceType: name.optional(),
  LaunchTemplate: templateReference.optional(),
  LaunchConfigurationName: name.optional(),
  HealthStatus: name.default('Healthy'),
  ProtectedFromScaleIn: z.boolean().optional(),
  WeightedCapacity: weight.optional(),
  /** False for an instance without a working SSM agent. Its replacements have none either. */
  SsmManaged: z.boolean().optional(),
});

const POLICY_NAMES = [
  'Default',
  'AllocationStrategy',
  'OldestLaunchTemplate',
  'OldestLaunchConfiguration',
  'ClosestToNextInstanceHour',
  'NewestInstance',
  'OldestInstance',
];
const terminationPolicy = name.refine(
  (value) => POLICY_NAMES.includes(value) || value.startsWith('arn:'),
  `must be a function's ARN, or one of ${POLICY_NAMES.join(', ')}`,
);

const size = count.max(MOST_INSTANCES, `is past the simulator's limit of ${MOST_INSTANCES} instances`);

export const autoScalingGroup = pasted<Partial<scaling.AutoScalingGroup>>()({
  AutoScalingGroupName: name,
  MinSize: size.default(0),
  MaxSize: count.optional(),
  DesiredCapacity: size.optional(),
  HealthCheckGracePeriod: count.default(0),
  DefaultInstanceWarmup: z.int().min(-1).optional(),
  NewInstancesProtectedFromScaleIn: z.boolean().default(false),
  VPCZoneIdentifier: z.string().optional(),
  AvailabilityZones: z.array(name).optional(),
  LaunchTemplate: templateReference.optional(),
  LaunchConfigurationName: name.optional(),
  MixedInstancesPolicy: mixedInstancesPolicy.optional(),
  Instances: z.array(member).optional(),
  TargetGroupARNs: listOf(name),
  TerminationPolicies: z.array(terminationPolicy).default(() => ['Default']),
  CapacityRebalance: z.boolean().optional(),
  DefaultCooldown: count.optional(),
  SuspendedProcesses: listOf(pasted<scaling.SuspendedProcess>()({ ProcessName: name })),
  WarmPoolConfiguration: pasted<scaling.WarmPoolConfiguration>()({
    MinSize: size.optional(),
    MaxGroupPreparedCapacity: z.int().min(-1).max(MOST_INSTANCES).optional(),
    PoolState: z.enum(['Stopped', 'Running', 'Hibernated']).default('Stopped'),
  }).optional(),
  Tags: tags,
}).transform((group) => {
  const counted = group.Instances?.filter(({ LifecycleState }) => !/^(Warmed|Terminat|Standby)/.test(LifecycleState));
  const DesiredCapacity = group.DesiredCapacity ?? counted?.length ?? group.MinSize;
  return { ...group, DesiredCapacity, MaxSize: group.MaxSize ?? DesiredCapacity };
});

export const lifecycleHook = pasted<scaling.LifecycleHook>()({
  AutoScalingGroupName: name,
  LifecycleHookName: name,
  LifecycleTransition: z.enum(['autoscaling:EC2_INSTANCE_LAUNCHING', 'autoscaling:EC2_INSTANCE_TERMINATING']),
  HeartbeatTimeout: z.int().min(30).max(7200).default(3600),
  DefaultResult: z.enum(['ABANDON', 'CONTINUE']).default('ABANDON'),
});

export const scalingPolicy = pasted<scaling.ScalingPolicy>()({
  AutoScalingGroupName: name,
  PolicyName: name,
  PolicyType: z
    .enum(['SimpleScaling', 'StepScaling', 'TargetTrackingScaling', 'PredictiveScaling'])
    .default('SimpleScaling'),
  AdjustmentType: z.enum(['ChangeInCapacity', 'ExactCapacity', 'PercentChangeInCapacity']).optional(),
  ScalingAdjustment: z.int().optional(),
  MinAdjustmentMagnitude: count.optional(),
  Cooldown: count.optional(),
  Enabled: z.boolean().default(true),
  Alarms: listOf(pasted<scaling.Alarm>()({ AlarmName: name })),
});

export const targetGroup = pasted<TargetGroup>()({
  TargetGroupArn: name,
  Port: count.default(80),
  HealthCheckIntervalSeconds: z.int().min(5).max(300).default(30),
  /** If this is left out, the target group is in use. An empty list says that no load balancer sends it traffic. */
  LoadBalancerArns: z.array(name).optional(),
  /** As DescribeTargetGroupAttributes returns them; the model reads `deregistration_delay.timeout_seconds`. */
  Attributes: z.array(z.looseObject({ Key: name, Value: text })).optional(),
});

export const subnet = pasted<ec2.Subnet>()({
  SubnetId: name,
  VpcId: name.default(DEFAULT_VPC),
  AvailabilityZone: name.optional(),
  CidrBlock: z.cidrv4('must be an IPv4 range, such as 10.0.1.0/24').optional(),
});

const rule = pasted<ec2.IpPermission>()({
  IpProtocol: name,
  FromPort: z.int().optional(),
  ToPort: z.int().optional(),
  UserIdGroupPairs: listOf(pasted<ec2.UserIdGroupPair>()({})),
  IpRanges: listOf(z.looseObject({ CidrIp: z.cidrv4('must be an IPv4 range, such as 10.0.0.0/16') })),
  PrefixListIds: listOf(pasted<ec2.PrefixListId>()({})),
});

export const securityGroup = pasted<ec2.SecurityGroup>()({
  GroupId: name,
  GroupName: name.optional(),
  VpcId: name.default(DEFAULT_VPC),
  OwnerId: text.optional(),
  IpPermissions: listOf(rule),
  IpPermissionsEgress: z.array(rule).prefault([{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }]),
  Tags: tags,
});
