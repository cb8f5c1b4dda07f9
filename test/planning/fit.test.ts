// Whether an AMI, its user data and its template fit each other: what is refused, what warns, and what must pass.
import { EC2Client } from '@aws-sdk/client-ec2';
import { expect, it } from 'vitest';
import { chosenTarget } from '../../core/planning/preflight/mount-options.ts';
import { bootScript, FILE_SYSTEM, HOST_SECURITY_GROUP, NEW_AMI } from '../support/scenario.ts';
import {
  addVersion,
  type Edit,
  following,
  inspectOn,
  inspectWith,
  mix,
  onBench,
  onLaunchConfiguration,
  running,
  scenarioWith,
} from './support.ts';

const AL2 = 'amzn2-ami-ecs-hvm-2.0.20251120-x86_64-ebs';
const AL2023 = 'al2023-ami-ecs-hvm-2023.0.20260102-kernel-6.1-x86_64';
const AL2023_GPU = 'al2023-ami-ecs-gpu-hvm-2023.0.20251102-kernel-6.1-x86_64-ebs';
const BOTTLEROCKET = 'bottlerocket-aws-ecs-2-x86_64-v1.51.0-47438798';
const UBUNTU = 'ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-amd64-server-20260105';
const WINDOWS = { Platform: 'windows' };
const POWERSHELL = '<powershell>\nInitialize-ECSAgent -Cluster shop\n</powershell>\n';
const SETTINGS = '[settings.ecs]\ncluster = "shop"\n';

const images =
  (...both: (string | object)[]): Edit =>
  (s) => {
    s.fleet.image.name = '*';
    for (const [n, image] of both.entries())
      Object.assign(s.world.Images[n], typeof image === 'string' ? { Name: image } : image);
  };
const launch =
  (fields: object): Edit =>
  (s) =>
    Object.assign(s.launch, fields);
const ran = (text: string): Edit => launch({ UserData: btoa(text) });
const renders =
  (text: string): Edit =>
  (s) =>
    (s.files['boot.sh.tpl'] = text);
const runs = (...lines: string[]): Edit => renders(`${bootScript(FILE_SYSTEM, 'shop')}${lines.join('\n')}\n`);
const disk = (DeviceName: string, VolumeSize: number, SnapshotId?: string) => ({
  DeviceName,
  Ebs: { VolumeSize, SnapshotId },
});
const withDisk = (size: number, snapshot?: string) => ({ BlockDeviceMappings: [disk('/dev/sdf', size, snapshot)] });
const gpu = launch({ InstanceType: 'g4dn.xlarge' });
const hopLimit = (HttpTokens?: string): Edit => launch({ MetadataOptions: { HttpPutResponseHopLimit: 1, HttpTokens } });
const weights =
  (heaviest: number): Edit =>
  (s) => {
    mix(s, [
      { InstanceType: 'm5.large', WeightedCapacity: '1' },
      { InstanceType: 'm5.2xlarge', WeightedCapacity: `${heaviest}` },
    ]);
    s.group.Instances = [0, 1, 2, 3].map((n) => ({ InstanceId: `i-0000000000000000${n}`, WeightedCapacity: '1' }));
  };
const inOneZone =
  (option: string): Edit =>
  (s) => {
    s.world.MountTargets.pop();
    s.world.MountTargets[0].IpAddress = '10.0.0.7';
    renders(bootScript(FILE_SYSTEM, 'shop').replace('_netdev', `${option},_netdev`))(s);
  };
const theirUserData =
  (line: string, ...versions: number[]): Edit =>
  (s) => {
    addVersion(s, { UserData: btoa(`${bootScript(FILE_SYSTEM, 'shop')}${line}\n`) });
    s.group.LaunchTemplate.Version = '2';
    running(s, ...versions);
  };
const keepsUserData: Edit = (s) => Object.assign(s.fleet, { userData: undefined, discover: undefined });

const inspect = (edits: Edit[]) => inspectWith((s) => edits.map((edit) => edit(s)));

it.each<[string, Edit[], string, string]>([
  ['a shell script on Windows', [images({}, WINDOWS)], 'image-incompatible', 'is a shell script'],
  ['a new shell script on Windows', [images(WINDOWS, WINDOWS), ran(POWERSHELL)], 'image-incompatible', '<powershell>'],
  ['a shell script on Bottlerocket', [images(AL2, BOTTLEROCKET)], 'image-incompatible', 'TOML'],
  [
    'the same on a copy',
    [images(AL2, { Description: `[Copied ami-1] ${BOTTLEROCKET}` })],
    'image-incompatible',
    'TOML',
  ],
  [
    'cloud-config on Bottlerocket',
    [images(AL2, BOTTLEROCKET), renders('#cloud-config\n')],
    'image-incompatible',
    'TOML',
  ],
  ['PowerShell on Linux', [renders(POWERSHELL)], 'image-incompatible', 'written for Windows'],
  ['TOML on Amazon Linux', [images(BOTTLEROCKET, AL2023), renders(SETTINGS)], 'image-incompatible', "Bottlerocket's"],
  ['a paravirtual AMI', [images({}, { VirtualizationType: 'paravirtual' })], 'image-incompatible', 'paravirtual'],
  ['an AMI without ENA', [images({}, { EnaSupport: false })], 'image-incompatible', 'ENA'],
  [
    'an AMI on instance store',
    [images({}, { RootDeviceType: 'instance-store' })],
    'image-incompatible',
    'instance-store',
  ],
  [
    'a small second volume',
    [launch(withDisk(22)), images({}, withDisk(40, 'snap-2'))],
    'image-incompatible',
    '/dev/sdf only 22',
  ],
  ['a weight of the whole capacity', [weights(4)], 'group-not-ready', 'm5.2xlarge a weight of 4'],
  ['a mount in a zone without a target', [inOneZone('az=us-east-1b')], 'efs-unreachable', 'Use us-east-1a'],
  [
    'a mount across zones that a security group blocks',
    [inOneZone('az=us-east-1a'), (s) => (s.world.SecurityGroups[1].IpPermissions = [])],
    'efs-unreachable',
    'inbound',
  ],
  [
    'a security group name that the VPC lacks',
    [(s) => onLaunchConfiguration(s, { SecurityGroups: [HOST_SECURITY_GROUP, 'gone'] })],
    'group-not-ready',
    'security group gone',
  ],
  [
    "a lint error in another tool's new user data",
    [keepsUserData, theirUserData('if true; then', 1, 1, 1, 1)],
    'user-data-lint',
    'new user data',
  ],
  ['a secret that the refresh would write', [runs('API_TOKEN=c0rrecth0rse')], 'user-data-lint', 'ignoreLint'],
  [
    "another tool's version that keeps the old AMI's disk",
    [
      launch(withDisk(4, 'snap-1')),
      images(withDisk(4, 'snap-1'), withDisk(4, 'snap-2')),
      (s) => addVersion(s, { ImageId: NEW_AMI }),
      following,
    ],
    'image-incompatible',
    'snap-1 of the old AMI',
  ],
])('refuses %s', async (_, edits, code, text) => {
  expect((await inspect(edits)).problems[0]).toEqual({ code, message: expect.stringContaining(text) });
});

it.each<[string, Edit[], string, string]>([
  [
    'extras on 2023',
    [images(AL2, AL2023), runs('amazon-linux-extras install -y epel || true')],
    'image-family',
    'amazon-linux-extras',
  ],
  ['yum on Ubuntu', [images(AL2, UBUNTU), runs('sudo yum install -y jq')], 'image-family', 'without yum'],
  [
    'Inferentia without Neuron',
    [launch({ InstanceType: 'inf2.xlarge' }), images({}, AL2023_GPU)],
    'image-family',
    'Neuron',
  ],
  ['a GPU type that loses its driver', [gpu, images(AL2023_GPU, AL2023)], 'image-family', 'g4dn.xlarge'],
  ['the same from an AMI of our own', [gpu, images({}, AL2023)], 'image-family', 'driver'],
  ['a hop limit of 1 with tokens', [hopLimit(), images(AL2, AL2023)], 'image-family', 'hop limit of 1'],
  [
    'a snapshot that the new AMI has no volume for',
    [launch(withDisk(4, 'snap-1')), images(withDisk(4, 'snap-1'))],
    'old-snapshot',
    'old AMI',
  ],
  [
    "a snapshot over the new AMI's",
    [launch(withDisk(4, 'snap-9')), images({}, withDisk(40, 'snap-2'))],
    'old-snapshot',
    'hides',
  ],
  ['a mount target that is chosen at boot', [inOneZone('az=$ZONE')], 'efs-unverified', 'us-east-1b'],
  ['a script that Windows ignores already', [images(WINDOWS, WINDOWS)], 'user-data-lint', 'shell script'],
  [
    "another tool's user data on its way in",
    [theirUserData('echo hardened', 1, 1, 1, 1)],
    'overwrites-user-data',
    'boot.sh.tpl',
  ],
  [
    'a secret that another tool has written',
    [keepsUserData, theirUserData('API_TOKEN=c0rrecth0rse', 1, 1, 1, 1)],
    'user-data-lint',
    '(secret)',
  ],
])('warns of %s', async (_, edits, code, text) => {
  const { problems, plan } = await inspect(edits);
  expect(problems).toEqual([]);
  expect(plan.warnings).toContainEqual({ code, message: expect.stringContaining(text) });
});

it.each<[string, Edit[]]>([
  ['settings on a renamed Bottlerocket', [ran(SETTINGS), renders(`${SETTINGS}# more\n`)]],
  ['PowerShell on Windows', [images(WINDOWS, WINDOWS), renders(`${POWERSHELL}<detach>false</detach>\n`)]],
  ['a script on an AMI that builds Bottlerocket', [images({}, 'bottlerocket-builder-2')]],
  ["a smaller size for the AMI's blank volume", [launch(withDisk(22)), images({}, withDisk(40))]],
  [
    'a command that is looked for first',
    [images(AL2, AL2023), runs('command -v amazon-linux-extras && amazon-linux-extras list')],
  ],
  ['a command that is installed first', [images(AL2, AL2023), runs('dnf install -y cronie', 'crontab /etc/jobs')]],
  ['a command in a comment', [images(AL2, AL2023), runs('# amazon-linux-extras is gone')]],
  ['a GPU type with its driver', [gpu, images({}, AL2023_GPU)]],
  ['a driver from user data', [gpu, images({}, AL2023), runs('dnf install -y nvidia-driver')]],
  ['a GPU type that does without today', [gpu, images(AL2023, `${AL2023}-2`)]],
  ['a hop limit of 1 without tokens', [hopLimit('optional'), images(AL2, AL2023)]],
  ['a hop limit of 1 that held before', [hopLimit('required'), images(AL2, AL2023)]],
  [
    'a paravirtual AMI on an old family',
    [launch({ InstanceType: 'm3.large' }), images({}, { VirtualizationType: 'paravirtual' })],
  ],
  ['a weight below the capacity', [weights(3)]],
  ['a mount by zone', [inOneZone('az=us-east-1a')]],
  ['a mount by address', [inOneZone('mounttargetip=10.0.0.7')]],
  ['user data that instances run already', [theirUserData('echo hardened', 2, 2, 2, 2)]],
  ['user data that ours agrees with', [theirUserData('echo hardened', 1, 1, 1, 1), runs('echo hardened')]],
])('says nothing of %s', async (_, edits) => {
  const { problems, plan } = await inspect(edits);
  // A move to another release is always mentioned, whatever the user data does.
  expect([...problems, ...plan.warnings.filter(({ code }) => code !== 'image-release')]).toEqual([]);
});

it.each([
  ['mount -t nfs4 us-east-1a.FS.efs.us-east-1.amazonaws.com:/ /mnt', 'us-east-1a'],
  ['mount -t efs \\\n  -o tls,az=us-east-1a \\\n  FS /mnt', 'us-east-1a'],
  ['ID=FS\nmount -t efs -o "az=us-east-1a" $ID:/ /mnt', 'us-east-1a'],
  ['ID=FS\nmount -t nfs4 10.0.0.7:/ /mnt', '10.0.0.7'],
  ['mount -t nfs4 FS.efs.us-east-1.amazonaws.com:/ /mnt', undefined],
  ['mount -t efs FS:/ /a\nmount -t efs -o az=us-east-1a fs-0123abcd:/ /b', undefined],
  ['# mount -t efs -o az=us-east-1a FS /mnt\nID=FS', undefined],
])('%j chooses the mount target %s', (text, chosen) => {
  expect(chosenTarget(text.replaceAll('FS', FILE_SYSTEM), FILE_SYSTEM)).toBe(chosen);
});

it('refuses an AMI whose description leaves ENA out, as that of an imported one does', async () => {
  const { problems } = await onBench(scenarioWith(), (bench) => {
    bench.aws.client(EC2Client).middlewareStack.add((next) => async (call) => {
      const reply = await next(call);
      for (const image of reply.output.Images ?? []) delete image.EnaSupport;
      return reply;
    });
    return inspectOn(bench);
  });
  expect(problems).toEqual([{ code: 'image-incompatible', message: expect.stringContaining('no ENA support') }]);
});
