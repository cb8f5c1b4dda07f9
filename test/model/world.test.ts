import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { parseWorld, WorldError } from '../../simulator/aws/world/index.ts';
import { loadWorld } from '../../simulator/runner/world-file.ts';
import { NEW_AMI, Scenario } from '../support/scenario.ts';
import { start } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'world-'));
afterAll(() => rmSync(folder, { recursive: true }));

function load(content: string | Uint8Array): ReturnType<typeof loadWorld> {
  writeFileSync(join(folder, 'world.yaml'), content);
  return loadWorld(join(folder, 'world.yaml'));
}

const SMALL = `Images:
  - { ImageId: ami-1, OwnerId: 444455556666 }
LaunchTemplateVersions:
  - { LaunchTemplateId: lt-1, LaunchTemplateData: { ImageId: ami-1 } }
AutoScalingGroups:
  - AutoScalingGroupName: web
    DesiredCapacity: 2
    LaunchTemplate:
      LaunchTemplateId: lt-1
      Version: 1
faults:
`;

test('fills in defaults, and reads numbers where AWS has text', () => {
  const world = load(SMALL);
  expect(world).toMatchObject({ tasksPerInstance: 4, timing: { boot: 60 }, assume: { victim: 'oldest' }, faults: [] });
  expect(world.Images[0]).toMatchObject({ State: 'available', Architecture: 'x86_64', OwnerId: '444455556666' });
  expect(world.AutoScalingGroups[0]).toMatchObject({ MaxSize: 2, LaunchTemplate: { Version: '1' } });
});

test('reads a file saved on Windows as the same world', () => {
  expect(load(`\uFEFF${SMALL.replaceAll('\n', '\r\n')}`)).toEqual(load(SMALL));
  expect(() => load(Buffer.from(`\uFEFF${SMALL}`, 'utf16le'))).toThrow(
    /world.yaml:1: the file is not UTF-8.*Save it as UTF-8/,
  );
});

test('takes pasted output: extra fields, nulls, and times as text or epoch seconds', () => {
  const { Parameters } = parseWorld({
    Parameters: [
      { Name: 'a', Value: '1', LastModifiedDate: '2026-01-01T01:00:00.123000+01:00', Selector: null, Novel: true },
      { Name: 'b', Value: '2', LastModifiedDate: 1_767_225_600.123 },
    ],
  });
  expect(Parameters.map((each) => each.LastModifiedDate)).toEqual(Array(2).fill(new Date('2026-01-01T00:00:00.123Z')));
});

test("takes a whole reply of the AWS CLI, and keeps an account ID's leading zero", () => {
  const world = load('account: 012345678901\nclusters: [{ clusterName: a }]\nfailures: []\n');
  expect(world).toMatchObject({ account: '012345678901', clusters: [{ clusterName: 'a' }] });
});

test('moves a snapshot of version 1 back to where it was taken, and leaves names and other owners', () => {
  const recordsIn = (partition: string, region: string, account: string) => ({
    Images: [
      { ImageId: 'ami-1', Name: 'base-us-east-1', OwnerId: account },
      { ImageId: 'ami-2', OwnerId: '137112412989' },
    ],
    Subnets: [{ SubnetId: 'subnet-1', AvailabilityZone: `${region}b` }],
    TargetGroups: [{ TargetGroupArn: `arn:${partition}:elasticloadbalancing:${region}:${account}:targetgroup/a/1` }],
  });
  const takenFrom = { account: '444455556666', region: 'cn-north-1' };
  const written = { takenFrom, ...recordsIn('aws', 'us-east-1', '111122223333') };
  expect(parseWorld(written)).toMatchObject({ ...takenFrom, ...recordsIn('aws-cn', 'cn-north-1', '444455556666') });
  expect(parseWorld({ ...written, ...takenFrom })).toMatchObject(written);
});

test('takes a space for the T in a time, and no time without its zone', () => {
  expect(Date.parse(parseWorld({ startTime: '2026-01-05 11:00:00+01:00' }).startTime)).toBe(Date.UTC(2026, 0, 5, 10));
  expect(() => parseWorld({ startTime: '2026-01-05 11:00:00' })).toThrow('must be a time with its zone');
});

test('puts events in order of time', () => {
  const events = [30, 10, 20].map((at) => ({ at, type: 'stop', fleet: 'web' }));
  expect(parseWorld({ events }).events.map(({ at }) => at)).toEqual([10, 20, 30]);
});

test.each([
  [`${SMALL}timing:\n  bot: 5\n`, 'world.yaml:13: timing.bot is not a known key; did you mean boot?'],
  [`${SMALL}  - kind: explode\n`, 'world.yaml:12: faults[0].kind must be one of agent-never-registers'],
  [`${SMALL}  - { kind: throttle, rate: 20 }\n`, 'world.yaml:12: faults[0].rate must be at most 1'],
  [`${SMALL}  - { kind: boot-fails }\n`, 'world.yaml:12: faults[0].imageId is missing; give text'],
  [
    `${SMALL}  - { kind: boot-fails, imageId: ami-2 }\n`,
    'world.yaml:12: faults[0].imageId names ami-2, which is not in Images',
  ],
  [`${SMALL}events:\n  - { at: 1, type: scale, group: wbe, desired: 1 }\n`, 'world.yaml:13: events[0].group names wbe'],
  [
    SMALL.replace('Version: 1', 'Version: 7'),
    'world.yaml:10: AutoScalingGroups[0].LaunchTemplate.Version names version 7',
  ],
  [
    SMALL.replace('DesiredCapacity', 'DesiredCapcity'),
    "world.yaml:7: AutoScalingGroups[0].DesiredCapcity is not AWS's spelling",
  ],
  [
    SMALL.replace('Capacity: 2', 'Capacity: 2\n    MaxSize: 1'),
    'world.yaml:7: AutoScalingGroups[0].DesiredCapacity must be from',
  ],
  [SMALL.replace('Capacity: 2', 'Capacity: 9000000'), "is past the simulator's limit of 20000 instances"],
  [
    SMALL.replace('ami-1 } }', 'ami-1, UserData: "#!/bin/sh" } }'),
    'world.yaml:4: LaunchTemplateVersions[0].LaunchTemplateData.UserData must be base64',
  ],
  ['Images:\n  - ImageId: ami-1\n  - ImageId: ami-1\n', 'world.yaml:3: Images[1] repeats ami-1'],
  ['until: 1\nImages: [\n', /world.yaml:\d: this is not valid YAML/],
  ['', 'world.yaml:1: the world must be a mapping'],
  ['Images: &loop [*loop]\n', 'world.yaml:1: *loop refers to no complete anchor'],
  [`Images: ${'['.repeat(400_000)}`, 'world.yaml:1: values are nested more than 100 deep'],
  [`${SMALL}Images: []\n`, 'world.yaml:12: Images is given twice'],
  ['account: 1234', 'world.yaml:1: account must be 12 digits'],
  ['region: Ireland', 'world.yaml:1: region must be a region'],
  [' '.repeat(17 * 2 ** 20), 'is over the limit of 16 MB'],
])('reports a mistake with its position, and says what to do (%#)', (content, message) => {
  expect(() => load(content)).toThrow(message);
});

test('names a file that is not there', () => {
  expect(() => loadWorld(join(folder, 'absent.yaml'))).toThrow(/absent.yaml: there is no such file/);
});

test('any value in any place gives a world or a WorldError', () => {
  const pathsOf = (value: unknown): string[][] =>
    typeof value === 'object' && value
      ? Object.entries(value).flatMap(([key, each]) => [[key], ...pathsOf(each).map((path) => [key, ...path])])
      : [];
  const { world } = new Scenario();
  const property = fc.property(fc.constantFrom(...pathsOf(world)), fc.jsonValue({ maxDepth: 2 }), (path, value) => {
    const changed = structuredClone(world);
    path.slice(0, -1).reduce((holder, key) => holder[key], changed)[path.at(-1) as string] = value;
    try {
      expect(parseWorld(changed).timing.boot).toBe(60);
    } catch (error) {
      expect(error).toBeInstanceOf(WorldError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a report's account loads again, with its hosts as they were", () => {
  const first = start();
  first.launchOne();
  first.wait(100).setStatus(first.ids()[0], 'DRAINING').waitUntilQuiet();
  const world = parseWorld(JSON.parse(JSON.stringify(first.account.snapshot())));
  expect(world.AutoScalingGroups[0].Instances?.at(-1)).toMatchObject({
    ImageId: NEW_AMI,
    LaunchTemplate: { Version: '2' },
  });
  expect(world.containerInstances.map(({ status }) => status)).toEqual(['DRAINING', ...Array(4).fill('ACTIVE')]);
});

test('hosts that a world lists keep their cluster, though their user data names none', () => {
  const driver = start(({ world, group, launch }) => {
    delete launch.UserData;
    Object.assign(group, { DesiredCapacity: 1, Instances: [{ InstanceId: 'i-1' }] });
    const containerInstanceArn = 'arn:aws:ecs:us-east-1:111122223333:container-instance/shop/abc';
    world.containerInstances = [{ ec2InstanceId: 'i-1', containerInstanceArn }];
  });
  const id = driver.launchOne();
  expect(driver.waitUntilQuiet().rows('agent')).toMatchObject([
    { id: 'i-1', cluster: 'shop' },
    { id, cluster: 'shop' },
  ]);
});
