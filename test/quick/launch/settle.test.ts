// What groups launch, and what $Latest and $Default stand for, once a refresh has ended.
import { describe, expect, it } from 'vitest';
import { readGroups } from '../../../core/aws/groups.ts';
import { NEW_AMI, OLD_AMI } from '../../support/scenario.ts';
import {
  configuration,
  following,
  imageAlias,
  instances,
  launching,
  mixed,
  on,
  onConfiguration,
  SECOND_GROUP,
  SECOND_TEMPLATE,
  secondGroup,
  spec,
  version,
} from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, GROUP, onBench, TEMPLATE } from '../kit/index.ts';
import { point, prepare, roll, type Side, stateOf, theirSetting, theirVersion } from './support.ts';

const LATEST = on('$Latest');
const DEFAULT = on('$Default');
const NEW_VERSION = version({ ImageId: NEW_AMI });
const SECOND = version({ KeyName: 'second' }, SECOND_TEMPLATE);
const override = (Version: string, id?: string) => ({
  InstanceType: 'c5.large',
  LaunchTemplateSpecification: spec(Version, id),
});
const groupOn = (Version: string, id?: string): Edit => secondGroup({ LaunchTemplate: spec(Version, id) });

const SHAPES: [string, Edit[], forward: string, back: string][] = [
  ['a number', [], '2: old* new', '1: old* new old'],
  ['$Latest', [LATEST], '$Latest: old* new', '$Latest: old* new old'],
  ['$Default', [DEFAULT], '$Default: old new*', '$Default: old* new old'],
  ['a number that is not the latest', [version({ KeyName: 'b' })], '3: old* old new', '1: old* old new old'],
  [
    'a number, with the new version there already',
    [NEW_VERSION, version({ KeyName: 'b' })],
    '2: old* new old',
    '1: old* new old',
  ],
  [
    'a $Latest that no instance runs',
    [LATEST, NEW_VERSION, instances(1, 1)],
    '$Latest: old* new',
    '$Latest: old* new old',
  ],
  ['a number that no instance runs', [on('2'), NEW_VERSION, instances(1, 1)], '2: old* new', '1: old* new old'],
  [
    'a copy of what the instances run',
    [on('2'), version({}), instances(1, 1)],
    '3: old* old new',
    '2: old* old new old',
  ],
  ['a launch configuration', [onConfiguration()], '1: new*', 'shop-lc: new*'],
  [
    'a new template, from a configuration',
    [configuration(), launching({ ImageId: NEW_AMI }), instances({ LaunchConfigurationName: 'shop-lc' })],
    '1: new*',
    'shop-lc: new*',
  ],
  ['an AMI alias', [imageAlias()], '2: alias* new', '1: alias* new alias'],
  ['an AMI alias that has moved', [imageAlias(true)], '3: alias* old new', '2: alias* old new old'],
  ['$Latest and a number', [LATEST, groupOn('1')], '$Latest 2: old* new', '$Latest 1: old* new old'],
  ['$Default, twice', [DEFAULT, secondGroup()], '$Default $Default: old new*', '$Default $Default: old* new old'],
  [
    '$Default of two templates',
    [DEFAULT, SECOND, groupOn('$Default', SECOND_TEMPLATE)],
    '$Default $Default: old new* old new*',
    '$Default $Default: old* new old old* new old',
  ],
  [
    'a second template in a mix',
    [LATEST, SECOND, mixed(override('$Default', SECOND_TEMPLATE))],
    '$Latest,$Default: old* new old new*',
    '$Latest,$Default: old* new old old* new old',
  ],
  [
    'a number and $Default of one template',
    [version({ KeyName: 'b' }), on('2'), mixed(override('$Default'))],
    '3,$Default: old old new new*',
    '2,$Default: old* old new new old',
  ],
  [
    '$Default of each template of a mix',
    [DEFAULT, SECOND, version({ KeyName: 'c' }, SECOND_TEMPLATE), mixed(override('$Default', SECOND_TEMPLATE))],
    '$Default,$Default: old new* old old new*',
    '$Default,$Default: old* new old old* old new old',
  ],
];

for (const [n, side] of (['forward', 'back'] as const).entries())
  it.each(SHAPES.map(([name, edits, ...states]) => [name, edits, states[n]]))(
    `a group on %s goes ${side}`,
    (_, edits, expected) =>
      onBench(edits, async (bench) => {
        const { create, settle } = await prepare(bench);
        const change = await create();
        expect(await create()).toEqual(change);
        await point(bench, change, side);
        expect([await settle(change, side), await stateOf(bench)]).toEqual([[], expected]);
        bench.calls.length = 0;
        expect(await settle(change, side)).toEqual([]);
        expect(bench.calls.filter(({ operation }) => !operation.includes(':Describe'))).toEqual([]);
      }),
  );

it.each([
  ['1', '1: old* new old'],
  ['$Latest', '$Latest: old* new old'],
  ['$Default', '$Default: old* new old'],
])('the rollback command takes a group on %s back, and leaves no bad $Latest', (given, expected) =>
  onBench([on(given)], async (bench) => {
    const { back } = await roll(bench, 'forward');
    const rollback = await roll(bench, 'forward', { given: { restorePoint: { [GROUP]: back } }, runId: 'second' });
    expect([rollback.forward, rollback.state]).toEqual([back, expected]);
  }),
);

it('puts a group back on $Latest only once EC2 lists the copy of the old version', () =>
  onBench([LATEST, (s) => s.fault('stale-reads', { seconds: 5 })], async (bench) => {
    const { create, settle } = await prepare(bench);
    await errorOf(create());
    await bench.wait(5);
    const change = await create();
    await point(bench, change, 'back');
    await bench.wait(5);
    const error = await errorOf(settle(change, 'back'));
    expect(error.message).toBe(`EC2 does not list launch template version ${TEMPLATE}:3 yet.`);
    await bench.wait(5);
    expect(await stateOf(bench)).toBe('1: old* new old');
    expect(await settle(change, 'back')).toEqual([]);
    await bench.wait(5);
    expect(await stateOf(bench)).toBe('$Latest: old* new old');
  }));

describe("someone else's", () => {
  const meanwhile = (edits: Edit[], side: Side, act: (bench: Bench) => Promise<unknown>) =>
    onBench(edits, (bench) => roll(bench, side, { meanwhile: () => act(bench) }));
  const theirDefault = async (bench: Bench): Promise<void> => {
    await theirVersion(bench);
    await bench.call('ec2:ModifyLaunchTemplate', { LaunchTemplateId: TEMPLATE, DefaultVersion: '3' });
  };
  const repoint = async (bench: Bench): Promise<void> => {
    await theirVersion(bench);
    await theirSetting(bench, { LaunchTemplate: spec('3') });
  };

  it.each<[Side, string]>([
    ['forward', '2: old new old*'],
    ['back', '1: old new old*'],
  ])('$Default is not overwritten when the group goes %s', async (side, expected) => {
    const { state, warnings } = await meanwhile([DEFAULT], side, theirDefault);
    const message = `Group ${GROUP} stays pinned to a version number: $Default of ${TEMPLATE} is not what the group runs (version ${expected[0]}). Put the alias back once it launches what you want.`;
    expect([state, warnings]).toEqual([expected, [{ code: 'still-pinned', message }]]);
  });

  it.each<[Side, string]>([
    ['forward', '2: old* new old'],
    ['back', '1: old* new old'],
  ])('version stays $Latest when the group goes %s', async (side, expected) => {
    const { state, warnings } = await meanwhile([LATEST], side, theirVersion);
    expect([state, warnings.map(({ code }) => code)]).toEqual([expected, ['still-pinned']]);
  });

  it.each<[string, Side]>([
    ['$Latest', 'forward'],
    ['$Default', 'forward'],
    ['1', 'back'],
  ])('setting stays, on a group that was on %s and went %s', async (given, side) => {
    expect(await meanwhile([on(given)], side, repoint)).toMatchObject({ state: '3: old* new old', warnings: [] });
  });

  it('return to the old version stays, after a success', async () => {
    const { state } = await meanwhile([DEFAULT], 'forward', (bench) =>
      theirSetting(bench, { LaunchTemplate: spec('1') }),
    );
    expect(state).toBe('1: old* new');
  });

  it('instance mix stays', () =>
    onBench([LATEST, mixed({ InstanceType: 'm5.large' })], async (bench) => {
      const LaunchTemplate = { LaunchTemplateSpecification: spec('2'), Overrides: [{ InstanceType: 'c5.large' }] };
      await roll(bench, 'forward', {
        meanwhile: () => theirSetting(bench, { MixedInstancesPolicy: { LaunchTemplate } }),
      });
      const [{ setting }] = await readGroups(bench.aws);
      expect(setting.MixedInstancesPolicy?.LaunchTemplate).toMatchObject({
        ...LaunchTemplate,
        LaunchTemplateSpecification: spec('$Latest'),
      });
    }));

  it('deletion of the group leaves the template safe', async () => {
    const state = await onBench([LATEST], async (bench) => {
      const meanwhile = () =>
        bench.intercept('autoscaling:DescribeAutoScalingGroups', () => ({ AutoScalingGroups: [] }));
      return (await roll(bench, 'back', { meanwhile })).state;
    });
    expect(state).toBe(': old* new old');
  });
});

describe('two groups that end differently', () => {
  it.each<[string, Edit[], Record<string, Side>, string]>([
    [
      'keep $Default where it was',
      [DEFAULT, secondGroup()],
      { [GROUP]: 'forward', [SECOND_GROUP]: 'back' },
      '2 $Default: old* new old',
    ],
    [
      'give $Latest to the one that went back',
      [LATEST, secondGroup()],
      { [GROUP]: 'forward', [SECOND_GROUP]: 'back' },
      '2 $Latest: old* new old',
    ],
    [
      'give $Latest to the one that went back, whichever comes first',
      [LATEST, secondGroup()],
      { [GROUP]: 'back', [SECOND_GROUP]: 'forward' },
      '$Latest 2: old* new old',
    ],
    [
      'give $Latest to the one that went forward if only that one follows it',
      [groupOn('$Latest')],
      { [GROUP]: 'back', [SECOND_GROUP]: 'forward' },
      '1 $Latest: old* new',
    ],
    [
      'leave no abandoned $Latest',
      [secondGroup()],
      { [GROUP]: 'forward', [SECOND_GROUP]: 'back' },
      '2 1: old* new old',
    ],
  ])('%s', (_, edits, ended, expected) =>
    onBench(edits, async (bench) => {
      const { create, settle } = await prepare(bench);
      const change = await create();
      for (const [name, side] of Object.entries(ended)) await point(bench, change, side, name);
      await settle(change, ended);
      expect(await stateOf(bench)).toBe(expected);
    }),
  );
});

describe('a group that', () => {
  it.each<[string, Edit, Side | undefined, Record<string, Side>, string]>([
    ['could not go back gets $Latest, which stands for the same', LATEST, 'forward', {}, '$Latest: old* new'],
    ['could not go back does not move $Default', DEFAULT, 'forward', {}, '2: old* new'],
    ['must be left alone keeps its pin', LATEST, 'back', {}, '1: old* new old'],
    ['was never pointed gets its alias back', LATEST, undefined, { [GROUP]: 'back' }, '$Latest: old* new old'],
    [
      'the rollout had not yet pointed back is pointed back',
      LATEST,
      'forward',
      { [GROUP]: 'back' },
      '$Latest: old* new old',
    ],
  ])('%s', (_, edit, side, ended, expected) =>
    onBench([edit], async (bench) => {
      const { create, settle } = await prepare(bench);
      const change = await create();
      if (side) await point(bench, change, side);
      await settle(change, ended);
      expect(await stateOf(bench)).toBe(expected);
    }),
  );

  it('was only pinned goes to what its instances run', () =>
    onBench([on('2'), version({ KeyName: 'b' }), instances(1, 1)], async (bench) => {
      const { create, settle } = await prepare(bench);
      await settle(await create(), 'back');
      expect(await stateOf(bench)).toBe('1: old* old new old');
    }));
});

describe('after a stop before the versions were saved,', () => {
  it.each<[string, Edit[], (bench: Bench) => unknown, string]>([
    ['$Latest is the old AMI again', [LATEST], () => {}, '$Latest: old* new old'],
    ["another tool's version stays on top", [LATEST], theirVersion, '1: old* new old'],
    ['no copy is made if no version was due', [LATEST, NEW_VERSION, version({})], () => {}, '$Latest: old* new old'],
    [
      'each template is judged by its own plan',
      [SECOND, version({ KeyName: 'second', ImageId: NEW_AMI }, SECOND_TEMPLATE), groupOn('1', SECOND_TEMPLATE)],
      () => {},
      '1 1: old* new old old* new',
    ],
  ])('%s', (_, edits, act, expected) =>
    onBench(edits, async (bench) => {
      const { create, settle } = await prepare(bench);
      await create();
      await act(bench);
      await settle(undefined, 'back');
      expect(await stateOf(bench)).toBe(expected);
    }),
  );
});

describe('when AWS', () => {
  const failing = (edits: Edit[], operation: string, name: string, status?: number) =>
    onBench(edits, (bench) => roll(bench, 'back', { meanwhile: () => bench.fail(operation, name, status) }));

  it('rejects the copy, a warning says that $Latest is unsafe', async () => {
    const { state, warnings } = await failing([LATEST], 'ec2:CreateLaunchTemplateVersion', 'VersionLimitExceeded');
    expect([state, warnings.map(({ code }) => code)]).toEqual(['1: old* new', ['latest-unsafe', 'still-pinned']]);
    expect(warnings[0].message).toMatch(
      new RegExp(`version 1 to launch template ${TEMPLATE}: VersionLimit.* Check what`),
    );
  });

  it('rejects the former setting, the group stays pinned', async () => {
    const { warnings } = await failing([LATEST], 'autoscaling:UpdateAutoScalingGroup', 'ValidationError');
    expect(warnings).toEqual([
      { code: 'still-pinned', message: expect.stringContaining('former setting (ValidationError') },
    ]);
  });

  it.each(['ec2:CreateLaunchTemplateVersion', 'autoscaling:UpdateAutoScalingGroup'])(
    'fails at %s, so does the step',
    async (operation) => {
      expect((await errorOf(failing([LATEST], operation, 'InternalFailure', 500))).name).toBe('InternalFailure');
    },
  );

  it('no longer has the template, nothing is written', () =>
    onBench([DEFAULT], async (bench) => {
      const meanwhile = () =>
        bench.intercept('ec2:DescribeLaunchTemplateVersions', () => ({ LaunchTemplateVersions: [] }));
      expect(await roll(bench, 'forward', { meanwhile })).toMatchObject({
        state: '2: old* new',
        warnings: [{ code: 'still-pinned' }],
      });
    }));
});

it("a fleet that follows writes nothing to another tool's template", () =>
  onBench([following, NEW_VERSION], async (bench) => {
    const given = { imageId: OLD_AMI, versions: { numbers: { [TEMPLATE]: 2 }, digest: '' } };
    const { forward, state } = await roll(bench, 'back', { given });
    expect([forward, state]).toEqual([
      { setting: { LaunchTemplate: spec('2') }, imageId: NEW_AMI, skipMatching: true },
      '1: old* new',
    ]);
  }));
