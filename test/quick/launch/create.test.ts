// The versions that a refresh makes or finds, for its way forward and its way back.
import { describe, expect, it } from 'vitest';
import { readGroups } from '../../../core/aws/groups.ts';
import { readConfiguration } from '../../../core/launch/configuration.ts';
import { pinToRunning } from '../../../core/launch/pin.ts';
import { HOST_SECURITY_GROUP, NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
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
import { prepare, roll, stateOf, theirSetting, versionsIn } from './support.ts';

const LATEST = on('$Latest');
const NEW_VERSION = version({ ImageId: NEW_AMI });
const KEYED = version({ KeyName: 'b' });
const NEXT_IMAGE: Edit = (s) => s.world.Images.push({ ImageId: NEXT_AMI, Name: 'shop-0' });
const REQUIREMENTS = { InstanceRequirements: { VCpuCount: { Min: 2 }, MemoryMiB: { Min: 4096 } } };
const AMI_NAMES = { [OLD_AMI]: 'old', [NEW_AMI]: 'new', [NEXT_AMI]: 'next' };

/** Such as `2 new skip`: the versions, the AMI, and whether skip matching is allowed. */
const brief = ({ setting, imageId, skipMatching }): string =>
  `${versionsIn(setting)} ${AMI_NAMES[imageId]}${skipMatching ? ' skip' : ''}`;
const writes = ({ calls }: Bench): string[] =>
  calls.flatMap(({ operation }) => (operation.includes(':Describe') ? [] : operation.split(':')[1]));
const created = async (bench: Bench, given?: object) => (await (await prepare(bench, given)).create()).groups;

describe('the settings to roll onto and to roll back to, for a group with', () => {
  const onSecond = { LaunchTemplate: spec('1', SECOND_TEMPLATE) };
  const sibling = mixed({ InstanceType: 'c5.large', LaunchTemplateSpecification: spec('2') });

  it.each<[string, Edit[], string, string]>([
    ['one version', [], '2 new skip', '1 old skip'],
    ['no instance', [instances(), on('2'), KEYED], '3 new skip', '2 old skip'],
    ['two identical new versions', [NEW_VERSION, NEW_VERSION], '3 new skip', '1 old skip'],
    [
      'two identical new versions, one of which it launches',
      [NEW_VERSION, NEW_VERSION, on('2'), instances(1)],
      '2 new skip',
      '1 old skip',
    ],
    [
      'two identical new versions, one of which an instance runs',
      [NEW_VERSION, NEW_VERSION, instances(1, 1, 2)],
      '2 new skip',
      '1 old skip',
    ],
    ['a new version that differs in more', [version({ ImageId: NEW_AMI, KeyName: 'b' })], '3 new skip', '1 old skip'],
    ['most instances on another version than its own', [KEYED, instances(2, 2, 1)], '3 new skip', '1 old skip'],
    [
      'instances on two other versions',
      [KEYED, version({ KeyName: 'c' }), instances(2, 3, 3)],
      '4 new skip',
      '3 old skip',
    ],
    ['only new instances', [NEW_VERSION, NEW_VERSION, on('3'), instances(2)], '2 new skip', '2 new skip'],
    ['most instances new already', [NEW_VERSION, on('2'), instances(2, 2, 1)], '2 new skip', '1 old skip'],
    ['instances whose version is gone', [instances(9)], '2 new skip', '1 old skip'],
    [
      'instances of another template',
      [KEYED, version({ ImageId: NEW_AMI }, SECOND_TEMPLATE), instances(onSecond)],
      '3 new skip',
      '1 old skip',
    ],
    [
      'instances of another template, and a template that has the new AMI already',
      [
        NEXT_IMAGE,
        version({ ImageId: NEXT_AMI }, SECOND_TEMPLATE),
        launching({ ImageId: NEW_AMI }),
        instances(1, 1, onSecond),
      ],
      '1 new skip',
      '1 next skip',
    ],
    [
      'instances of a launch configuration, and a template that has the new AMI already',
      [configuration(), launching({ ImageId: NEW_AMI }), instances({ LaunchConfigurationName: 'shop-lc' })],
      '1 new skip',
      'shop-lc old',
    ],
    [
      'instances of a configuration, and an old template',
      [configuration(), instances({ LaunchConfigurationName: 'shop-lc' })],
      '2 new skip',
      '1 old skip',
    ],
    ['a configuration', [onConfiguration()], '1 new skip', 'shop-lc old'],
    ['two versions of a template, one of which runs', [KEYED, sibling, instances(2)], '3,4 new skip', '1,2 old skip'],
    ['instance requirements in its mix', [mixed(REQUIREMENTS)], '2 new', '1 old'],
    [
      'instance requirements in its template',
      [launching({ ...REQUIREMENTS, InstanceType: undefined }), mixed()],
      '2 new',
      '1 old',
    ],
    [
      'an AMI in one override',
      [mixed({ InstanceType: 'm5.large', ImageId: OLD_AMI }, { InstanceType: 'c5.large' })],
      '2 new',
      '1 old',
    ],
    ['an AMI alias', [imageAlias()], '2 new skip', '1 old'],
    ['an AMI alias that has moved', [imageAlias(true)], '3 new skip', '2 old skip'],
    ['an AMI alias that has moved, and no instance', [imageAlias(true), instances()], '2 new skip', '1 new'],
    ['an AMI alias that has moved, in a fleet that follows', [imageAlias(true), following], '1 new', '1 old'],
  ])('%s', (_, edits, forward, back) =>
    onBench(edits, async (bench) => {
      const sides = (await created(bench))[GROUP];
      expect([brief(sides.forward), brief(sides.back)]).toEqual([forward, back]);
    }),
  );
});

describe('the rollback command goes to', () => {
  const restoring = (setting: object) => ({
    imageId: OLD_AMI,
    restorePoint: { [GROUP]: { setting, imageId: OLD_AMI } },
  });

  it.each<[string, Edit[], object, string]>([
    ['the very version, though a copy runs', [version({}), on('2')], { LaunchTemplate: spec('1') }, '1 old skip'],
    ['a version whose AMI alias is as it was', [imageAlias()], { LaunchTemplate: spec('1') }, '1 old'],
    ['a new version if the alias has moved', [imageAlias(true)], { LaunchTemplate: spec('1') }, '2 old skip'],
    ['a launch configuration', [configuration()], { LaunchConfigurationName: 'shop-lc' }, 'shop-lc old'],
    ["another tool's version", [following, NEW_VERSION, on('2')], { LaunchTemplate: spec('1') }, '1 old skip'],
  ])('%s', (_, edits, setting, expected) =>
    onBench(edits, async (bench) =>
      expect(brief((await created(bench, restoring(setting)))[GROUP].forward)).toBe(expected),
    ),
  );

  it.each([
    [{ LaunchTemplate: spec('7') }, `Launch template version ${TEMPLATE}:7`],
    [{ LaunchConfigurationName: 'gone' }, 'Launch configuration gone'],
  ])('nowhere, if %j is gone', (setting, what) =>
    onBench([], async (bench) => {
      const message = `${what} no longer exists. Group ${GROUP} cannot go back to it. Start a refresh with the imageId ${OLD_AMI} instead.`;
      expect(await errorOf(prepare(bench, restoring(setting)))).toMatchObject({ code: 'group-not-ready', message });
    }),
  );
});

describe('a new version', () => {
  it('is made only after a group on an alias has been pinned', () =>
    onBench([LATEST, secondGroup({ LaunchTemplate: spec('1') })], async (bench) => {
      await created(bench);
      expect(writes(bench)).toEqual(['UpdateAutoScalingGroup', 'CreateLaunchTemplateVersion']);
      expect(await stateOf(bench)).toBe('1 1: old* new');
    }));

  it('is made without a pin where Auto Scaling would reject one', () =>
    onBench([LATEST], async (bench) => {
      await bench.call('ec2:DeregisterImage', { ImageId: OLD_AMI });
      await created(bench);
      expect(await stateOf(bench)).toBe('$Latest: old* new');
    }));

  it("is shared by groups that need the same, and keeps its source's description", () =>
    onBench(
      [
        (s) => (s.world.LaunchTemplateVersions[0].VersionDescription = 'from code'),
        version({}),
        secondGroup({ LaunchTemplate: spec('2') }),
      ],
      async (bench) => {
        const groups = await created(bench);
        expect([brief(groups[GROUP].forward), brief(groups[SECOND_GROUP].forward)]).toEqual([
          '3 new skip',
          '3 new skip',
        ]);
        expect(bench.inputsOf('ec2:CreateLaunchTemplateVersion')).toHaveLength(1);
      },
    ));

  it("has the rendered user data, which the rollback's version does not", () =>
    onBench([imageAlias(true), launching({ UserData: btoa('#!/bin/sh\n') })], async (bench) => {
      await created(bench);
      const [back, forward] = bench
        .inputsOf('ec2:CreateLaunchTemplateVersion')
        .map((input) => input.LaunchTemplateData);
      expect([back.UserData, atob(forward.UserData)]).toEqual([undefined, expect.stringContaining('ECS_CLUSTER=shop')]);
    }));

  it("differs from the rollback's version, although both have the same source and AMI", () =>
    onBench([imageAlias(true), launching({ UserData: btoa('#!/bin/sh\n') })], async (bench) => {
      const { forward, back } = (await created(bench, { imageId: OLD_AMI }))[GROUP];
      expect([brief(forward), brief(back)]).toEqual(['3 old skip', '2 old skip']);
    }));

  it('must be listed by EC2 before the step ends', () =>
    onBench(
      [
        secondGroup({ LaunchTemplate: spec('2') }),
        version({ ImageId: NEW_AMI, KeyName: 'b' }),
        (s) => s.fault('stale-reads', { seconds: 5 }),
      ],
      async (bench) => {
        const { create } = await prepare(bench);
        expect((await errorOf(create())).message).toBe(`EC2 does not list launch template version ${TEMPLATE}:3 yet.`);
        await bench.wait(5);
        expect(brief((await create()).groups[GROUP].forward)).toBe('3 new skip');
      },
    ));

  it.each<[string, Edit[], (bench: Bench) => unknown, string]>([
    [
      'the group was repointed',
      [KEYED],
      (bench) => theirSetting(bench, { LaunchTemplate: spec('2') }),
      `Someone changed what group ${GROUP} launches as`,
    ],
    [
      'the group was deleted',
      [],
      (bench) => bench.intercept('autoscaling:DescribeAutoScalingGroups', () => ({})),
      'Someone changed',
    ],
    [
      'its source was deleted',
      [],
      (bench) => bench.intercept('ec2:DescribeLaunchTemplateVersions', () => ({})),
      `Version 1 of launch template ${TEMPLATE} was deleted`,
    ],
    [
      'its configuration was deleted',
      [onConfiguration()],
      (bench) => bench.intercept('autoscaling:DescribeLaunchConfigurations', () => ({})),
      'Launch configuration shop-lc was deleted',
    ],
  ])('is refused if %s after the plan', (_, edits, act, words) =>
    onBench(edits, async (bench) => {
      const { create } = await prepare(bench);
      await act(bench);
      expect(await errorOf(create())).toMatchObject({
        code: 'config-changed',
        message: expect.stringContaining(words),
      });
      expect(writes(bench)).toEqual([]);
    }),
  );
});

describe('a launch configuration', () => {
  const twin: Edit = (s) =>
    s.world.SecurityGroups.unshift({ GroupId: 'sg-0123abcd', GroupName: 'hosts', VpcId: 'vpc-0123abcd' });

  it("becomes a tagged template, with its security groups in the group's VPC", () =>
    onBench([twin, onConfiguration({ SecurityGroups: ['hosts'] })], async (bench) => {
      await created(bench);
      expect(bench.inputsOf('ec2:CreateLaunchTemplate')).toMatchObject([
        {
          LaunchTemplateName: 'fleet-refresh-shop-hosts',
          LaunchTemplateData: { ImageId: NEW_AMI, InstanceType: 'm6i.large', SecurityGroupIds: [HOST_SECURITY_GROUP] },
          TagSpecifications: [{ Tags: [{ Key: 'fleet-refresh:fleet', Value: 'shop' }] }],
        },
      ]);
    }));

  it.each([
    ['shop hosts:1', /^fleet-refresh-shop-hosts-1-[0-9a-f]{8}$/],
    ['shop_(a).b/c', /^fleet-refresh-shop_\(a\)\.b\/c$/],
    ['shop'.padEnd(200, 'x'), /^fleet-refresh-shopx{96}-[0-9a-f]{8}$/],
  ])('of the group %s gets a template name that EC2 takes', (AutoScalingGroupName, expected) =>
    onBench([onConfiguration(), (s) => Object.assign(s.group, { AutoScalingGroupName })], async (bench) => {
      await created(bench);
      expect(bench.inputsOf('ec2:CreateLaunchTemplate')[0].LaunchTemplateName).toMatch(expected);
    }),
  );

  it.each([
    [NEW_AMI, '1 new skip', '1: new*'],
    [NEXT_AMI, '2 next skip', '2: new* next'],
  ])('uses that template again, for %s', (imageId, forward, state) =>
    onBench([NEXT_IMAGE, onConfiguration()], async (bench) => {
      await roll(bench, 'back');
      const second = await roll(bench, 'forward', { given: { imageId }, runId: 'second' });
      expect([brief(second.forward), second.state]).toEqual([forward, state]);
    }),
  );

  it.each<[string, string[], string[], string[]]>([
    ['by ID or name', ['sg-0123abcd', 'hosts'], ['subnet-0123456789abcdefa'], ['sg-0123abcd', HOST_SECURITY_GROUP]],
    ['by a name that two VPCs have', ['hosts', 'media'], [], ['hosts', 'sg-0123456789abcdef2']],
    ['by a name that none has', ['medi*', 'other'], [], ['medi*', 'other']],
  ])('may give its security groups %s', (_, SecurityGroups, subnetIds, expected) =>
    onBench([twin, configuration({ SecurityGroups })], async ({ aws }) => {
      const { SecurityGroups: names = [], SecurityGroupIds: ids = [] } =
        (await readConfiguration(aws, 'shop-lc', subnetIds)) ?? {};
      expect([...names, ...ids]).toEqual(expected);
    }),
  );
});

describe('pinning puts a group', () => {
  const pin = async ({ aws }: Bench) => pinToRunning(aws, await readGroups(aws));
  const override = (Version: string) =>
    mixed({ InstanceType: 'c5.large', LaunchTemplateSpecification: spec(Version, SECOND_TEMPLATE) });
  const seconds = [version({}, SECOND_TEMPLATE), version({}, SECOND_TEMPLATE)];
  const onSecond = { LaunchTemplate: spec('1', SECOND_TEMPLATE) };

  it.each<[string, Edit[], string]>([
    ['on what most instances run', [KEYED, KEYED, LATEST, instances(1, 2, 2, 9)], '2'],
    ['with no instance on what it launches', [KEYED, LATEST, instances()], '2'],
    [
      'with two templates on what each runs',
      [...seconds, KEYED, LATEST, override('$Latest'), instances(2, 2, onSecond)],
      '2,1',
    ],
    [
      'on a number only where it had an alias',
      [...seconds, KEYED, LATEST, override('2'), instances(1, onSecond)],
      '1,2',
    ],
  ])('%s', (_, edits, expected) =>
    onBench(edits, async (bench) => {
      expect((await pin(bench)).map(({ code }) => code)).toEqual(['pinned']);
      expect((await stateOf(bench)).split(':')[0]).toBe(expected);
      expect(await pin(bench)).toEqual([]);
    }),
  );

  it('on a version number, or warns why it could not', () =>
    onBench([...seconds, LATEST, override('2')], async (bench) => {
      const was = `Group ${GROUP} was on ${TEMPLATE}:$Latest, ${SECOND_TEMPLATE}:2, which launches new versions with no gate.`;
      bench.fail('autoscaling:UpdateAutoScalingGroup', 'InternalFailure', 500);
      expect((await errorOf(pin(bench))).name).toBe('InternalFailure');
      bench.fail('autoscaling:UpdateAutoScalingGroup', 'ValidationError');
      expect(await pin(bench)).toEqual([
        { code: 'not-pinned', message: `${was} It could not be put on a number: ValidationError for the test.` },
      ]);
      bench.intercept('autoscaling:UpdateAutoScalingGroup');
      expect((await pin(bench))[0].message).toBe(
        `${was} It is now on ${TEMPLATE}:1, ${SECOND_TEMPLATE}:2. Leave it on a number.`,
      );
    }));
});
