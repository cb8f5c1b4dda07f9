// What a group launches and runs, beside what a refresh would make of it.
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { changedFields, changesTo, clientToken, fingerprintOf, identify } from '../../../core/launch/data.ts';
import { countOutdated, fieldChangesOf, replacementsOf, settingDiffers } from '../../../core/launch/group-diff.ts';
import { mostRunImage } from '../../../core/launch/inventory.ts';
import { follows, pointedAt, withNumbers } from '../../../core/launch/setting.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
import {
  configuration,
  following,
  imageAlias,
  instances,
  launching,
  mixed,
  on,
  onConfiguration,
  SECOND_TEMPLATE,
  secondGroup,
  spec,
  version,
} from '../kit/edits.ts';
import { type Edit, errorOf, GROUP, onBench, TEMPLATE } from '../kit/index.ts';
import { diffOf } from './support.ts';

const ALL_NEW = launching({ ImageId: NEW_AMI });
const NEW_VERSION = version({ ImageId: NEW_AMI });
const disk = (DeviceName: string, SnapshotId?: string) => ({ DeviceName, Ebs: { SnapshotId, VolumeSize: 100 } });
const diffWith = (edits: Edit[], given?: object) => onBench(edits, (bench) => diffOf(bench, given));
const firstDiff = async (edits: Edit[], given?: object) => (await diffWith(edits, given)).groupDiffs[0];

describe('a group with', () => {
  const overriding = (ImageId: string) => mixed({ InstanceType: 'm5.large', ImageId });
  const onSecond = { LaunchTemplate: spec('1', SECOND_TEMPLATE) };
  const pool: Edit = (s) => (s.group.WarmPoolConfiguration = { MinSize: 1, MaxGroupPreparedCapacity: 0 });

  it.each<[string, Edit[], outdated: number, differs: boolean, fields: string[]]>([
    ['the old AMI', [], 2, true, ['ImageId']],
    ['a warm pool', [pool], 3, true, ['ImageId']],
    ['the new AMI', [ALL_NEW], 0, false, []],
    ['other user data', [ALL_NEW, launching({ UserData: undefined })], 2, true, ['UserData']],
    ['no instance', [instances()], 0, true, ['ImageId']],
    ['some instances behind', [NEW_VERSION, on('2'), instances(2, 2, 1)], 1, false, ['ImageId']],
    ['instances ahead', [NEW_VERSION, instances(2, 2)], 0, true, []],
    ['instances behind in the same way', [version({}), instances(1, 2)], 2, true, ['ImageId']],
    ['instances behind in two ways', [version({ KeyName: 'b' }), instances(1, 1, 2)], 3, true, ['ImageId', 'KeyName']],
    ['an instance whose version is gone', [ALL_NEW, instances(9)], 1, false, []],
    ['an instance of a like template', [ALL_NEW, version({}, SECOND_TEMPLATE), instances(onSecond)], 1, false, []],
    [
      'an instance of a like configuration',
      [ALL_NEW, configuration(), instances({ LaunchConfigurationName: 'shop-lc' })],
      1,
      false,
      ['EbsOptimized', 'Monitoring'],
    ],
    ['a configuration with the new AMI', [ALL_NEW, onConfiguration()], 0, false, []],
    ['the old AMI in an override', [ALL_NEW, overriding(OLD_AMI)], 2, true, ['ImageId']],
    ['the new AMI in an override', [ALL_NEW, overriding(NEW_AMI)], 0, false, []],
    ['an alias that has moved to the new AMI', [imageAlias(true)], 2, false, ['ImageId']],
    ['an alias that has moved to the new AMI, in a fleet that follows', [imageAlias(true), following], 0, false, []],
    ['an override that hides the AMI, in a fleet that follows', [overriding(NEW_AMI), following], 0, false, []],
    [
      'a second template that is behind',
      [
        version({}, SECOND_TEMPLATE),
        ALL_NEW,
        mixed(
          { InstanceType: 'm5.large' },
          { InstanceType: 'c5.large', LaunchTemplateSpecification: onSecond.LaunchTemplate },
        ),
      ],
      1,
      true,
      ['ImageId'],
    ],
  ])('%s', async (_, edits, outdated, differs, fields) => {
    const diff = await firstDiff(edits);
    expect([countOutdated(diff, false), settingDiffers(diff), fieldChangesOf(diff).map(({ field }) => field)]).toEqual([
      outdated,
      differs,
      fields,
    ]);
  });

  it('a terminating instance does not count it as outdated, even with force', () =>
    onBench([ALL_NEW, instances(1, 1), (s) => (s.world.timing = { terminate: 60 })], async (bench) => {
      const input = { InstanceId: 'i-00000000000000000', ShouldDecrementDesiredCapacity: true };
      await bench.call('autoscaling:TerminateInstanceInAutoScalingGroup', input);
      expect(countOutdated((await diffOf(bench)).groupDiffs[0], true)).toBe(1);
      expect(bench.calls.filter(({ operation }) => /DescribeInstances|WarmPool/.test(operation))).toEqual([]);
    }));
});

it('a changed field says what it was and will be', async () => {
  expect(fieldChangesOf(await firstDiff([]))).toEqual([{ group: GROUP, field: 'ImageId', from: OLD_AMI, to: NEW_AMI }]);
});

it('each instance is compared with the version that succeeds its own, the outdated first', async () => {
  const override = (Version: string, id?: string) => ({
    InstanceType: `c5.${id ? 'xlarge' : 'large'}`,
    LaunchTemplateSpecification: spec(Version, id),
  });
  const seconds = ['c', 'd'].map((KeyName) => version({ KeyName }, SECOND_TEMPLATE));
  const diff = await firstDiff([
    version({ KeyName: 'b' }),
    NEW_VERSION,
    ...seconds,
    mixed(override('2'), override('2', SECOND_TEMPLATE)),
    instances(3, 3, 1, 2, { LaunchTemplate: spec('1', SECOND_TEMPLATE) }),
  ]);
  const before = diff.sourceDiffs.map((each) =>
    replacementsOf(diff, each).map(({ from, fromImageId }) => [from.KeyName, fromImageId]),
  );
  expect(before).toEqual([
    [
      [undefined, OLD_AMI],
      [undefined, NEW_AMI],
    ],
    [['b', OLD_AMI]],
    [['c', OLD_AMI]],
  ]);
});

it.each<[string, Edit[], string]>([
  ['most instances run', [NEW_VERSION, version({ ImageId: NEW_AMI, KeyName: 'b' }), instances(1, 1, 2, 2, 3)], NEW_AMI],
  [
    'most instances of all groups run',
    [NEW_VERSION, instances(1), secondGroup({ LaunchTemplate: spec('2'), DesiredCapacity: 2 })],
    NEW_AMI,
  ],
  ['an empty group would launch', [instances()], OLD_AMI],
  [
    'its override would launch',
    [instances(), mixed({ InstanceType: 'c5.large' }, { InstanceType: 'm5.large', ImageId: NEW_AMI })],
    NEW_AMI,
  ],
])("a fleet's AMI is what %s", async (_, edits, expected) => {
  expect(mostRunImage((await diffWith(edits)).groupDiffs.map(({ inventory }) => inventory))).toBe(expected);
});

it("a fleet's diff lists the account's other groups and every AMI involved, and reads each source once", () =>
  onBench(
    [
      (s) => s.world.Images.push({ ImageId: NEXT_AMI }),
      version({ ImageId: NEXT_AMI }),
      instances(2),
      secondGroup(),
      (s) => s.addFleet('blog'),
    ],
    async (bench) => {
      const { outsiders, images } = await diffOf(bench);
      expect([outsiders.map(({ name }) => name), [...images.keys()].sort()]).toEqual([
        ['blog-hosts'],
        [OLD_AMI, NEW_AMI, NEXT_AMI],
      ]);
      expect(bench.inputsOf('ec2:DescribeLaunchTemplateVersions')).toHaveLength(2);
    },
  ));

it.each<[object, string, RegExp]>([
  [{ groups: ['gone'] }, 'group-not-found', /Group gone was deleted/],
  [{ imageId: NEXT_AMI }, 'image-not-found', /AMI ami-0c+ .* Choose another imageId/],
  [{ versions: { numbers: { [TEMPLATE]: 7 } } }, 'group-not-ready', /:7 no longer exists\. Start again\.$/],
])('%j is refused', async (given, code, message) => {
  expect(await errorOf(diffWith([], given))).toMatchObject({ code, message: expect.stringMatching(message) });
});

describe("a new version's volumes", () => {
  const XVDA = '/dev/xvda';
  const SDA1 = '/dev/sda1';
  const roots =
    (before: string, after: string, ...disks: object[][]): Edit =>
    ({ world }) => {
      for (const [n, RootDeviceName] of [before, after].entries())
        Object.assign(world.Images[n], { RootDeviceName, BlockDeviceMappings: disks[n] });
    };
  const volumesOf = async (BlockDeviceMappings: object[], ...edits: Edit[]) =>
    (await firstDiff([launching({ BlockDeviceMappings }), ...edits])).sourceDiffs[0].data.BlockDeviceMappings;
  const SCRATCH = { DeviceName: '/dev/sdb', VirtualName: 'ephemeral0' };

  it("lose the old AMI's snapshots where the new one has its own, and no other", async () => {
    const images = roots(
      XVDA,
      XVDA,
      [disk('f', 'snap-f'), disk('g', 'snap-g'), disk('h')],
      [disk('f', 'snap-new'), disk('h')],
    );
    const given = [disk(XVDA, 'snap-root'), disk('f', 'snap-f'), disk('g', 'snap-g'), disk('h', 'snap-data'), SCRATCH];
    expect(await volumesOf(given, images)).toEqual([disk(XVDA), disk('f'), ...given.slice(2)]);
  });

  it('keep every snapshot if the AMI stays', async () => {
    expect(await volumesOf([disk(XVDA, 'snap-root')], roots(XVDA, XVDA), ALL_NEW)).toEqual([disk(XVDA, 'snap-root')]);
  });

  it.each<[string, object[], Edit[], object[]]>([
    ['follow a root device with another name', [SCRATCH, disk(XVDA), disk('f')], [], [SCRATCH, disk(SDA1), disk('f')]],
    [
      'also when the template has the new AMI already',
      [disk(XVDA)],
      [version({}), ALL_NEW, instances(2)],
      [disk(SDA1)],
    ],
    ['stay where both names are mapped', [disk(XVDA), disk(SDA1)], [], [disk(XVDA), disk(SDA1)]],
    ['stay where neither is', [disk('f')], [], [disk('f')]],
    ['stay if the old root was elsewhere', [disk(XVDA)], [roots(SDA1, SDA1)], [disk(XVDA)]],
    ['follow if the old AMI is gone', [disk(XVDA)], [launching({ ImageId: NEXT_AMI })], [disk(SDA1)]],
    ['in either direction', [disk(SDA1)], [roots(SDA1, XVDA), launching({ ImageId: NEXT_AMI })], [disk(XVDA)]],
  ])('%s', async (_, given, edits, expected) =>
    expect(await volumesOf(given, roots(XVDA, SDA1), ...edits)).toEqual(expected),
  );

  it('are sent again in a plain copy only if they have snapshots', () => {
    const BlockDeviceMappings = [SCRATCH, disk(XVDA, 'snap-1')];
    expect(changesTo({ ImageId: OLD_AMI, BlockDeviceMappings })).toEqual({ ImageId: OLD_AMI, BlockDeviceMappings });
    expect(changesTo({ ImageId: OLD_AMI, BlockDeviceMappings: [SCRATCH, disk(XVDA)] })).toEqual({ ImageId: OLD_AMI });
  });
});

describe('launch data', () => {
  const [plain, zipped, stored] = [Buffer.from('boot'), gzipSync('boot'), gzipSync('boot', { level: 0 })];
  const having = (bytes: Buffer) => ({ UserData: bytes.toString('base64') });

  it.each([
    ['the same content in another gzip', stored, zipped, false],
    ['other content in a gzip', stored, gzipSync('more'), true],
    ['a gzip of plain text', plain, zipped, true],
    ['the plain text of a gzip', zipped, plain, true],
  ])('is given %s', (_, before, after, isSent) => {
    expect(changesTo(having(before), undefined, after).UserData).toBe(isSent ? having(after).UserData : undefined);
  });

  it('is the same whatever the order of its keys, its empty lists and its gzip', () => {
    const a = {
      ...having(zipped),
      KeyName: 'k',
      Placement: { Tenancy: 'host', GroupName: 'g', Affinity: null },
      SecurityGroupIds: [],
    };
    const b = { Placement: { GroupName: 'g', Affinity: null, Tenancy: 'host' }, KeyName: 'k', ...having(stored) };
    expect([fingerprintOf(a), changedFields(a, b)]).toEqual([fingerprintOf(b), []]);
    expect(changedFields({ ...a, SecurityGroupIds: ['sg-1'] }, { ...b, ImageId: 'x' })).toEqual([
      'ImageId',
      'SecurityGroupIds',
    ]);
  });

  it('identifies versions by their content and template', () => {
    const of = (number: number, KeyName: string, templateId = TEMPLATE) =>
      identify([{ templateId, number, data: { KeyName } }]);
    expect(of(3, 'a')).toEqual({ numbers: { [TEMPLATE]: 3 }, digest: of(2, 'a').digest });
    expect(new Set([of(3, 'a'), of(3, 'b'), of(3, 'a', 'lt-2')].map(({ digest }) => digest)).size).toBe(3);
  });

  it('has a client token for each write of each run', () => {
    const tokens = [clientToken('a', 1), clientToken('a', 2), clientToken('b', 1)];
    expect([new Set(tokens).size, tokens[0]]).toEqual([3, expect.stringMatching(/^[0-9a-f]{64}$/)]);
  });
});

describe('a launch setting', () => {
  const mix = (base: object, ...Overrides: object[]) => ({
    MixedInstancesPolicy: { LaunchTemplate: { LaunchTemplateSpecification: base, Overrides } },
  });
  const type = (InstanceType: string, more: object = {}) => ({ InstanceType, ...more });
  const own = (Version: string, id?: string) => ({ LaunchTemplateSpecification: spec(Version, id) });

  it.each<[string, object, object, object?]>([
    ['that is no mix is replaced', { LaunchTemplate: spec('1') }, mix(spec('2'), type('a'))],
    ['keeps a new instance mix', mix(spec('1'), type('b')), mix(spec('2'), type('a')), mix(spec('2'), type('b'))],
    [
      'keeps two versions of a template apart',
      mix(spec('1'), type('b', own('2'))),
      mix(spec('3'), type('a', own('4'))),
      mix(spec('3'), type('b', own('4'))),
    ],
    [
      'finds a template that has changed places',
      mix(spec('1', 'lt-2'), type('b', own('1'))),
      mix(spec('3'), type('a', own('4', 'lt-2'))),
      mix(spec('4', 'lt-2'), type('b', own('3'))),
    ],
    [
      'gives an added override its template',
      mix(spec('1'), type('b', own('1')), type('c', own('1', 'lt-2'))),
      mix(spec('3'), type('a', own('4', 'lt-2'))),
      mix(spec('3'), type('b', own('3')), type('c', own('4', 'lt-2'))),
    ],
    [
      "keeps each override's AMI",
      mix(spec('1'), type('a', { ImageId: 'x' }), type('b', { ImageId: 'x' }), type('c')),
      mix(spec('2'), type('z', { ImageId: NEW_AMI }), type('a', { ImageId: 'y' })),
      mix(spec('2'), type('a', { ImageId: 'y' }), type('b', { ImageId: NEW_AMI }), type('c')),
    ],
    [
      'that would launch something else is replaced',
      mix(spec('1'), type('b', own('1', 'lt-3'))),
      mix(spec('2'), type('a')),
    ],
  ])('%s', (_, present, setting, expected = setting) => {
    expect(pointedAt(present, { setting, imageId: NEW_AMI, skipMatching: true })).toEqual(expected);
  });

  it('takes numbers only for the templates that are named', () => {
    expect(withNumbers(mix(spec('1'), type('a', own('$Latest', 'lt-2'))), { [TEMPLATE]: 5 })).toEqual(
      mix(spec('5'), type('a', own('$Latest', 'lt-2'))),
    );
  });

  it('with no version follows $Default of its own template', () => {
    const setting = { LaunchTemplate: { LaunchTemplateId: TEMPLATE } };
    const answers = [
      follows(setting, TEMPLATE, '$Default'),
      follows(setting, TEMPLATE, '$Latest'),
      follows(setting, 'lt-2', '$Default'),
    ];
    expect(answers).toEqual([true, false, false]);
  });
});
