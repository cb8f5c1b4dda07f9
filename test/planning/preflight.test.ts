import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { batchesOf } from '../../core/planning/batches.ts';
import { bootScript, FILE_SYSTEM, NEW_AMI, OLD_AMI, type Scenario } from '../support/scenario.ts';
import {
  addVersion,
  callsMade,
  connectAs,
  denying,
  type Edit,
  GROUP,
  inspectOn,
  inspectWith,
  mix,
  onBench,
  onLaunchConfiguration,
  refusalOf,
  running,
  SERVICE_ROLE,
  scenarioWith,
  TEMPLATE,
} from './support.ts';

const newImage =
  (fields: object): Edit =>
  (s) =>
    Object.assign(s.world.Images[1], fields);
const rollout =
  (fields: object): Edit =>
  (s) =>
    (s.fleet.rollout = fields);
const both =
  (...edits: Edit[]): Edit =>
  (s) =>
    edits.map((edit) => edit(s));
const suspended =
  (ProcessName: string): Edit =>
  (s) =>
    (s.group.SuspendedProcesses = [{ ProcessName }]);
const alarm = (StateValue: string): Edit =>
  both(rollout({ alarms: ['errors'] }), (s) => (s.world.MetricAlarms = [{ AlarmName: 'errors', StateValue }]));
const percents =
  (minimumHealthyPercent: number, maximumPercent: number, desiredCount = 8): Edit =>
  (s) =>
    Object.assign(s.service, { desiredCount, deploymentConfiguration: { minimumHealthyPercent, maximumPercent } });
const hooks =
  (...names: string[]): Edit =>
  (s) =>
    (s.world.LifecycleHooks = names.map((LifecycleHookName) => ({
      AutoScalingGroupName: GROUP,
      LifecycleHookName,
      LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING',
    })));
const outsider =
  (Version?: string): Edit =>
  (s) =>
    s.world.AutoScalingGroups.push({
      ...s.group,
      AutoScalingGroupName: 'batch',
      DesiredCapacity: 0,
      LaunchTemplate: { LaunchTemplateId: TEMPLATE, Version },
    });
const disks =
  (rootDevice: string, VolumeSize: number): Edit =>
  (s) => {
    s.launch.BlockDeviceMappings = [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize } }];
    s.world.Images[0].RootDeviceName = '/dev/xvda';
    newImage({
      RootDeviceName: rootDevice,
      BlockDeviceMappings: [{ DeviceName: rootDevice, Ebs: { VolumeSize: 30 } }],
    })(s);
  };
const nfsFrom =
  (peers: object): Edit =>
  ({ world }) => {
    world.SecurityGroups[1].IpPermissions = [{ IpProtocol: 'tcp', FromPort: 2049, ToPort: 2049, ...peers }];
    for (const [n, subnet] of world.Subnets.entries()) subnet.CidrBlock = `10.0.${n}.0/24`;
  };
const nfsFromRange = (CidrIp: string): Edit => nfsFrom({ IpRanges: [{ CidrIp }] });
const appended =
  (line: string): Edit =>
  (s) =>
    (s.files['boot.sh.tpl'] += `${line}\n`);
const keepsUserData: Edit = (s) => Object.assign(s.fleet, { userData: undefined, discover: undefined });
const protectedHosts: Edit = (s) => (s.group.NewInstancesProtectedFromScaleIn = true);

function capacityProvider(s: Scenario): void {
  const settings = { managedTerminationProtection: 'ENABLED', managedScaling: { status: 'ENABLED' } };
  s.world.clusters[0].capacityProviders = ['FARGATE', 'hosts'];
  s.world.capacityProviders = [
    { name: 'hosts', autoScalingGroupProvider: { autoScalingGroupArn: GROUP, ...settings } },
  ];
  protectedHosts(s);
}

function firstHost(fields: object): Edit {
  return (s) => {
    running(s, 1, 1, 1, 1);
    Object.assign(s.group.Instances[0], fields);
  };
}

it('plans a refresh without writing anything', async () => {
  await onBench(
    scenarioWith((s) => s.hosts(10)),
    async (bench) => {
      const { plan, problems } = await inspectOn({ ...bench, aws: connectAs(bench, SERVICE_ROLE) });
      expect(problems).toEqual([]);
      expect(plan).toMatchObject({
        imageId: NEW_AMI,
        previousImageId: OLD_AMI,
        platform: 'linux',
        hasWork: true,
        userDataChanges: false,
        warnings: [],
        groups: [{ name: GROUP, outdated: 10, proofs: ['cloud-init', 'ecs'] }],
      });
      expect(plan.groups.map(batchesOf)).toEqual([[2, 2, 2, 2, 2]]);
      expect(bench.cloud.timeline.filter((row) => row.type === 'write')).toEqual([]);
    },
  );
});

it.each<[string, Edit, string, string]>([
  ['another architecture', newImage({ Architecture: 'arm64' }), 'image-incompatible', 'm6i.large'],
  [
    'one override of another architecture',
    (s) => mix(s, [{ InstanceType: 'm5.large' }, { InstanceType: 'm6g.large' }]),
    'image-incompatible',
    'm6g.large',
  ],
  ['a root volume that is too small', disks('/dev/xvda', 20), 'image-incompatible', '30 GiB'],
  [
    'Windows under kept Linux user data',
    both(keepsUserData, newImage({ Platform: 'windows' })),
    'image-incompatible',
    'Windows',
  ],
  ['an inactive cluster', (s) => (s.world.clusters[0].status = 'INACTIVE'), 'cluster-not-found', 'shop'],
  ['a service at 100/100', percents(100, 100), 'group-not-ready', 'shop-app'],
  ['a service that rounding holds still', percents(50, 150, 1), 'group-not-ready', 'maximumPercent to 200'],
  ['hosts that a person protected', protectedHosts, 'group-not-ready', 'protected'],
  ['a host in standby', firstHost({ LifecycleState: 'Standby' }), 'group-not-ready', 'i-00000000000000000'],
  ['a suspended process', suspended('Terminate'), 'group-not-ready', 'Terminate'],
  ['a hook that we left', hooks('fleet-refresh-launch'), 'group-not-ready', 'cleanup'],
  ['too many hooks', hooks(...Array.from({ length: 49 }, (_, n) => `hook-${n}`)), 'group-not-ready', '49'],
  [
    "someone else's refresh",
    (s) =>
      s.event(1, 'call', {
        operation: 'autoscaling:StartInstanceRefresh',
        input: {
          AutoScalingGroupName: GROUP,
          Preferences: { MinHealthyPercentage: 100, MaxHealthyPercentage: 125, InstanceWarmup: 600 },
        },
      }),
    'group-not-ready',
    'under way',
  ],
  ['a missing alarm', rollout({ alarms: ['errors'] }), 'group-not-ready', 'no alarm errors'],
  ['a firing alarm', alarm('ALARM'), 'group-not-ready', 'errors'],
  ['an outsider on $Latest', outsider('$Latest'), 'shared-template', 'batch'],
  [
    'an outsider on the default that would move',
    both(outsider(), (s) => (s.group.LaunchTemplate.Version = '$Default')),
    'shared-template',
    'batch',
  ],
  ['a zone without a mount target', (s) => s.world.MountTargets.pop(), 'efs-unreachable', 'us-east-1b'],
  [
    'the same in kept user data',
    both(keepsUserData, (s) => s.world.MountTargets.pop()),
    'efs-unreachable',
    FILE_SYSTEM,
  ],
  ['a file system in error', (s) => (s.world.FileSystems[0].LifeCycleState = 'error'), 'efs-unreachable', 'error'],
  ['NFS from another range', nfsFromRange('10.1.0.0/16'), 'efs-unreachable', 'inbound'],
  ['no way out for NFS', (s) => (s.world.SecurityGroups[0].IpPermissionsEgress = []), 'efs-unreachable', 'outbound'],
  ['a lint error', appended('if true; then'), 'user-data-lint', 'shell-syntax'],
  ['too much user data', appended(`# ${'x'.repeat(17_000)}`), 'user-data-too-large', 'gzip'],
  ['no instanceRole', (s) => delete s.fleet.instanceRole, 'access-denied', 'instanceRole'],
])('refuses %s', async (_, edit, code, text) => {
  const { problems } = await inspectWith(edit);
  expect(problems[0]).toEqual({ code, message: expect.stringContaining(text) });
});

it.each<[string, Edit, string | undefined]>([
  ['protection by ECS', capacityProvider, undefined],
  ['a suspended process that a refresh does not need', suspended('AZRebalance'), undefined],
  ['an outsider on a default that stays', outsider('$Default'), undefined],
  ['NFS from the whole VPC', nfsFromRange('10.0.0.0/16'), undefined],
  ['a file system in a comment', appended('# was fs-0123abcd'), undefined],
  [
    'a service at 100/100 with no task here',
    both(percents(100, 100), (s) => {
      s.fleet.group = 'empty';
      s.world.AutoScalingGroups.push({ ...s.group, AutoScalingGroupName: 'empty', DesiredCapacity: 0 });
    }),
    undefined,
  ],
  ['NFS from a prefix list', nfsFrom({ PrefixListIds: [{ PrefixListId: 'pl-0123abcd' }] }), 'efs-unverified'],
  [
    'NFS from half of each subnet',
    nfsFrom({ IpRanges: [{ CidrIp: '10.0.0.0/25' }, { CidrIp: '10.0.1.0/25' }] }),
    'efs-unverified',
  ],
  [
    'a file system in another VPC',
    ({ world }) => {
      world.Subnets.push({ SubnetId: 'subnet-0123abcd', VpcId: 'vpc-0123abcd' });
      world.MountTargets = [{ ...world.MountTargets[0], SubnetId: 'subnet-0123abcd' }];
    },
    'efs-unverified',
  ],
  ['a file system that this account does not have', appended('echo fs-0123abcd'), 'efs-unverified'],
  [
    'a lint error in kept user data',
    both(keepsUserData, (s) => (s.launch.UserData = btoa(`${bootScript(FILE_SYSTEM, 'shop')}fi\n`))),
    'user-data-lint',
  ],
  [
    'a lint error in rendered user data that the instances already run',
    (s) => {
      s.files['boot.sh.tpl'] = `${bootScript(FILE_SYSTEM, 'shop')}fi\n`;
      s.launch.UserData = btoa(s.files['boot.sh.tpl']);
    },
    'user-data-lint',
  ],
  [
    'an old AMI that is gone',
    (s) => s.event(1, 'call', { operation: 'ec2:DeregisterImage', input: { ImageId: OLD_AMI } }),
    'old-image-gone',
  ],
  ['a deprecated AMI', newImage({ DeprecationTime: '2026-03-01T00:00:00Z' }), 'image-deprecated'],
  ['another root device', disks('/dev/sda1', 50), 'root-device'],
  ['an AMI that needs metadata tokens', newImage({ ImdsSupport: 'v2.0' }), 'imds-v2'],
  ['an alarm without data', alarm('INSUFFICIENT_DATA'), 'alarm-no-data'],
  ['a long trial under managed scaling', both(capacityProvider, rollout({ trial: { duration: '20m' } })), 'long-trial'],
  ['a trial above the surge', rollout({ trial: { hosts: 3 } }), 'trial-capped'],
  ['no surge', rollout({ minHealthyPercentage: 50 }), 'no-trial'],
  [
    'a CloudFormation stack',
    (s) => (s.group.Tags = [{ Key: 'aws:cloudformation:stack-name', Value: 'shop' }]),
    'managed-by-cloudformation',
  ],
  ['Terraform', (s) => (s.group.Tags = [{ Key: 'ManagedBy', Value: 'Terraform' }]), 'managed-by-terraform'],
  [
    'Terraform with publish',
    both(
      (s) => (s.group.Tags = [{ Key: 'ManagedBy', Value: 'Terraform' }]),
      (s) => (s.fleet.publish = '/shop/ami'),
    ),
    undefined,
  ],
  ['a launch configuration', (s) => onLaunchConfiguration(s), 'launch-configuration'],
])('lets %s pass', async (_, edit, warning) => {
  const { plan, problems } = await inspectWith(edit);
  expect(problems).toEqual([]);
  expect([...new Set(plan.warnings.map(({ code }) => code))]).toEqual(warning ? [warning] : []);
});

it('reports every problem in one go', async () => {
  const { problems } = await inspectWith(
    both(suspended('Launch'), (s) => s.world.MountTargets.pop(), appended('fi'), newImage({ Architecture: 'arm64' })),
  );
  expect(problems.map(({ code }) => code)).toEqual([
    'image-incompatible',
    'user-data-lint',
    'efs-unreachable',
    'group-not-ready',
  ]);
});

describe('a denied call', () => {
  it.each([
    ['iam:PassRole', 'instanceRole'],
    ['ecs:DescribeServices', 'DescribeServices'],
    ['ssm:DescribeInstanceInformation', 'DescribeInstanceInformation'],
  ])('to %s is reported beside the other problems', async (action, text) => {
    const { problems } = await onBench(scenarioWith(suspended('Launch')), (bench) =>
      inspectOn({ ...bench, aws: connectAs(bench, denying(action)) }),
    );
    expect(problems).toHaveLength(2);
    expect(problems).toContainEqual(
      expect.objectContaining({ code: 'access-denied', message: expect.stringContaining(text) }),
    );
  });

  it('that everything else depends on is refused alone', async () => {
    const work = onBench(scenarioWith(), (bench) =>
      inspectOn({ ...bench, aws: connectAs(bench, denying('ec2:DescribeLaunchTemplateVersions')) }),
    );
    expect((await refusalOf(work)).map(({ code }) => code)).toEqual(['access-denied']);
  });
});

describe('whether there is work', () => {
  const upToDate: Edit = (s) => (s.launch.ImageId = NEW_AMI);
  const alias =
    (Value: string): Edit =>
    (s) => {
      s.world.Parameters = [{ Name: '/ami', Value }];
      s.launch.ImageId = 'resolve:ssm:/ami';
    };

  it.each<[string, Edit, boolean, number]>([
    ['all is new, on a group that is not ready', both(upToDate, suspended('Launch')), false, 0],
    [
      'the same content is gzipped',
      both(upToDate, (s) => (s.launch.UserData = gzipSync(bootScript(FILE_SYSTEM, 'shop')).toString('base64'))),
      false,
      0,
    ],
    [
      'some instances run an identical copy',
      both(
        upToDate,
        (s) => addVersion(s, {}),
        (s) => running(s, 1, 2, 2, 1),
      ),
      false,
      0,
    ],
    ['an alias stands for the new AMI', alias(NEW_AMI), false, 0],
    [
      'an alias has moved since the launches',
      both(alias(OLD_AMI), (s) => s.event(1, 'parameter', { name: '/ami', value: NEW_AMI })),
      true,
      4,
    ],
    ['only the user data differs', both(upToDate, appended('date')), true, 4],
    [
      'one instance is old',
      both(
        upToDate,
        (s) => addVersion(s, { ImageId: OLD_AMI }),
        (s) => running(s, 1, 1, 1, 2),
      ),
      true,
      1,
    ],
    [
      'only the setting is old',
      both(
        (s) => addVersion(s, { ImageId: NEW_AMI }),
        (s) => running(s, 2, 2, 2, 2),
      ),
      true,
      0,
    ],
    [
      'an override names the old AMI',
      both(upToDate, (s) => mix(s, [{ InstanceType: 'm5.large', ImageId: OLD_AMI }])),
      true,
      4,
    ],
    [
      'the group has a warm pool',
      (s) => (s.group.WarmPoolConfiguration = { MinSize: 2, MaxGroupPreparedCapacity: 6 }),
      true,
      6,
    ],
    ['the group is empty', (s) => s.hosts(0), true, 0],
  ])('when %s', async (_, edit, hasWork, outdated) => {
    const { plan, problems } = await inspectWith(edit);
    expect([problems, plan.hasWork, plan.groups[0]?.outdated]).toEqual([[], hasWork, outdated]);
  });

  it('with force', async () => {
    expect((await inspectWith(upToDate, { force: true })).plan).toMatchObject({
      hasWork: true,
      groups: [{ outdated: 4 }],
    });
  });
});

it('plans 1,000 hosts with as many calls as 4', async () => {
  const callsFor = (hosts: number): Promise<number> =>
    onBench(
      scenarioWith(
        (s) => s.hosts(hosts),
        (s) => delete s.world.pageSize,
      ),
      async (bench) => {
        await inspectOn({ ...bench, aws: connectAs(bench, SERVICE_ROLE) });
        return callsMade(bench);
      },
    );
  const few = await callsFor(4);
  expect(few).toBeGreaterThan(0);
  expect(await callsFor(1000)).toBe(few);
});
