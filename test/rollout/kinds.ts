// Ways in which groups are set up. Each edits the standard scenario.
import { HOST_SECURITY_GROUP, OLD_AMI, type Scenario } from '../support/scenario.ts';

const TARGET_GROUP = 'arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/shop/00112233aabbccdd';

function mix({ group }: Scenario, Overrides: object[]): void {
  group.MixedInstancesPolicy = {
    LaunchTemplate: { LaunchTemplateSpecification: group.LaunchTemplate, Overrides },
    InstancesDistribution: { OnDemandBaseCapacity: 1 },
  };
  delete group.LaunchTemplate;
}

function addHook({ world, group }: Scenario, transition: string): void {
  world.LifecycleHooks = [
    {
      AutoScalingGroupName: group.AutoScalingGroupName,
      LifecycleHookName: 'theirs',
      LifecycleTransition: `autoscaling:EC2_INSTANCE_${transition}`,
      HeartbeatTimeout: 200,
      DefaultResult: 'CONTINUE',
    },
  ];
}

/** A group has one of these. */
export const LAUNCH_KINDS = {
  'a numbered version': () => {},
  $Latest: ({ group }: Scenario) => void Object.assign(group.LaunchTemplate, { Version: '$Latest' }),
  $Default: ({ group }: Scenario) => void Object.assign(group.LaunchTemplate, { Version: '$Default' }),
  'a launch configuration'({ world, group, launch }: Scenario) {
    const { ImageId, InstanceType, UserData } = launch;
    const access = { IamInstanceProfile: 'ecs-host', SecurityGroups: [HOST_SECURITY_GROUP] };
    world.LaunchConfigurations = [{ LaunchConfigurationName: 'shop-v1', ImageId, InstanceType, UserData, ...access }];
    world.LaunchTemplateVersions = [];
    group.LaunchConfigurationName = 'shop-v1';
    delete group.LaunchTemplate;
  },
  'instance type overrides': (s: Scenario) => mix(s, [{ InstanceType: 'm6i.large' }, { InstanceType: 'c5.large' }]),
  'instance requirements': (s: Scenario) =>
    mix(s, [{ InstanceRequirements: { VCpuCount: { Min: 2, Max: 8 }, MemoryMiB: { Min: 4096 } } }]),
  'an image from a parameter'({ world, launch }: Scenario) {
    world.Parameters = [{ Name: '/shop/image', Value: OLD_AMI, DataType: 'aws:ec2:image' }];
    launch.ImageId = 'resolve:ssm:/shop/image';
  },
};

/** And any of these. */
export const TRAITS = {
  'no room to grow': ({ group }: Scenario) => void Object.assign(group, { MaxSize: group.DesiredCapacity }),
  'a launch hook': (s: Scenario) => addHook(s, 'LAUNCHING'),
  'a termination hook': (s: Scenario) => addHook(s, 'TERMINATING'),
  'a warm pool'({ group }: Scenario) {
    // AWS allows none beside a mixed instances policy.
    if (!group.MixedInstancesPolicy) group.WarmPoolConfiguration = { MinSize: 1, MaxGroupPreparedCapacity: 0 };
  },
  'a target group'({ world, group }: Scenario) {
    world.TargetGroups = [{ TargetGroupArn: TARGET_GROUP, TargetGroupName: 'shop' }];
    group.TargetGroupARNs = [TARGET_GROUP];
  },
};

export const ECS_TRAITS = {
  'a capacity provider'({ world, group }: Scenario) {
    group.NewInstancesProtectedFromScaleIn = true;
    world.clusters[0].capacityProviders = ['shop'];
    const managed = { managedTerminationProtection: 'ENABLED', managedDraining: 'ENABLED' };
    const autoScalingGroupProvider = { autoScalingGroupArn: group.AutoScalingGroupName, ...managed };
    world.capacityProviders = [{ name: 'shop', autoScalingGroupProvider }];
  },
  'a daemon': ({ world }: Scenario) =>
    void world.services.push({ serviceName: 'metrics', clusterArn: 'shop', schedulingStrategy: 'DAEMON' }),
  'packed tasks': ({ world }: Scenario) => void Object.assign(world, { placement: 'binpack' }),
  'a standalone job': ({ world }: Scenario) => void Object.assign(world, { jobs: [{ cluster: 'shop', seconds: 900 }] }),
};
