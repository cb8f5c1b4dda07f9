// Refreshes that build on a chosen version: `follow`, `version` and `keepImage`.
import { expect, it } from 'vitest';
import { readGroups } from '../../core/aws/groups.ts';
import { createVersions } from '../../core/launch/create.ts';
import { pinToRunning } from '../../core/launch/pin.ts';
import { settleLaunchSettings } from '../../core/launch/settle.ts';
import { sourcesOf } from '../../core/model/group.ts';
import { type DiscoveryRequest, discover } from '../../core/planning/discover.ts';
import { readLaunchJournal } from '../../core/planning/launch-journal.ts';
import { preflight } from '../../core/planning/plan.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../support/scenario.ts';
import {
  addVersion,
  connectAs,
  type Edit,
  following,
  GROUP,
  inspectOn,
  mix,
  onBench,
  onLaunchConfiguration,
  refusalOf,
  running,
  SERVICE_ROLE,
  scenarioWith,
  TEMPLATE,
} from './support.ts';

const SECOND_TEMPLATE = 'lt-00000000000000002';
const version =
  (data: object): Edit =>
  (s) =>
    addVersion(s, data);
const bigger = version({ InstanceType: 'm6i.xlarge' });
const on =
  (Version: string): Edit =>
  (s) => {
    s.group.LaunchTemplate.Version = Version;
    running(s, 1, 1, 1, 1);
  };
const aliased: Edit = (s) => {
  s.world.Parameters = [{ Name: '/ami', Value: OLD_AMI }];
  s.launch.ImageId = 'resolve:ssm:/ami';
  s.event(1, 'parameter', { name: '/ami', value: NEW_AMI });
};
const inspect = (edits: Edit[], wish?: DiscoveryRequest) =>
  onBench(scenarioWith(...edits), (bench) => inspectOn(bench, wish));

/** Prepares a refresh, and ends it as one that went back. */
function prepare(edits: Edit[], wish?: DiscoveryRequest) {
  return onBench(scenarioWith(...edits), async (bench) => {
    const {
      fleet,
      deployment: { files },
    } = bench;
    const aws = connectAs(bench, SERVICE_ROLE);
    const discovery = await discover(aws, fleet, wish);
    const plan = await preflight(aws, fleet, files, discovery, { force: false });
    const journal = await readLaunchJournal(aws, fleet, files, discovery, plan);
    const change = await createVersions(aws, fleet, files, discovery, journal, 'run');
    await settleLaunchSettings(aws, journal, change, { [GROUP]: 'back' }, 'run');
    const { forward, back } = change.groups[GROUP];
    const writes = bench.cloud.timeline.filter((row) => row.type === 'write' && row.operation.startsWith('ec2:'));
    return { plan, forward: sourcesOf(forward.setting), back: sourcesOf(back.setting), writes };
  });
}

it.each<[string, Edit[]]>([
  ['a number', [bigger]],
  ['the new number already', [bigger, on('2')]],
  ['$Latest', [bigger, on('$Latest')]],
  ['$Default', [bigger, on('$Default')]],
  ['a version whose AMI alias has moved', [aliased, bigger]],
  [
    'a template that an outsider follows',
    [
      bigger,
      (s) =>
        s.world.AutoScalingGroups.push({
          ...s.group,
          AutoScalingGroupName: 'other',
          LaunchTemplate: { LaunchTemplateId: TEMPLATE, Version: '$Latest' },
        }),
    ],
  ],
])('a fleet that follows goes from %s to the latest version, and writes to no template', async (_, edits) => {
  expect(await prepare([following, ...edits])).toMatchObject({
    plan: { changes: ['InstanceType'] },
    forward: [`${TEMPLATE}:2`],
    back: [`${TEMPLATE}:1`],
    writes: [],
  });
});

it('follows each template of a mixed policy, and checks each AMI against its own types', async () => {
  const { plan, forward } = await prepare([
    following,
    (s) => {
      s.world.Images.push({ ImageId: NEXT_AMI, Architecture: 'arm64' });
      for (const KeyName of ['a', 'b']) addVersion(s, { ImageId: NEXT_AMI, KeyName }, SECOND_TEMPLATE);
      const LaunchTemplateSpecification = { LaunchTemplateId: SECOND_TEMPLATE, Version: '1' };
      mix(s, [{ InstanceType: 'm5.large' }, { InstanceType: 'm6g.large', LaunchTemplateSpecification }]);
    },
  ]);
  expect([plan.changes, forward]).toEqual([['KeyName'], [`${TEMPLATE}:1`, `${SECOND_TEMPLATE}:2`]]);
});

it.each<[string, Edit[]]>([
  ['the same content under a new number', [bigger, version({})]],
  ['an AMI alias that has moved', [aliased]],
])('finds no work in %s', async (_, edits) => {
  expect((await inspect([following, ...edits])).plan).toMatchObject({ hasWork: false, changes: [] });
});

it('gives versions of the same content the same digest', async () => {
  const digestOf = (...edits: Edit[]) =>
    onBench(scenarioWith(following, ...edits), async ({ aws, fleet }) => (await discover(aws, fleet)).versions?.digest);
  const digest = await digestOf(bigger);
  expect(await digestOf(bigger, bigger)).toBe(digest);
  expect(await digestOf(version({ InstanceType: 'm6i.2xlarge' }))).not.toBe(digest);
});

it.each<[string, Edit[], DiscoveryRequest, string, string]>([
  ['another AMI than the version names', [following], { imageId: NEW_AMI }, 'bad-input', OLD_AMI],
  [
    'to keep an AMI that the version replaces',
    [following, version({ ImageId: NEW_AMI })],
    { keepImage: true },
    'bad-input',
    NEW_AMI,
  ],
  [
    'a version whose AMI does not exist',
    [
      following,
      (s) => s.event(1, 'call', { operation: 'ec2:DeregisterImage', input: { ImageId: NEW_AMI } }),
      version({ ImageId: NEW_AMI }),
    ],
    {},
    'image-not-found',
    'Make a version',
  ],
  [
    'to follow a launch configuration',
    [following, (s) => onLaunchConfiguration(s)],
    {},
    'group-not-ready',
    'no versions',
  ],
  ['a version that does not exist', [], { version: 9 }, 'bad-input', 'no version 9. Its latest is 1'],
  [
    'one version for two',
    [
      bigger,
      (s) =>
        mix(s, [
          { InstanceType: 'm5.large', LaunchTemplateSpecification: { LaunchTemplateId: TEMPLATE, Version: '2' } },
        ]),
    ],
    { version: 2 },
    'group-not-ready',
    'place of two',
  ],
])('refuses %s', async (_, edits, wish, code, text) => {
  expect(await refusalOf(inspect(edits, wish))).toEqual([{ code, message: expect.stringContaining(text) }]);
});

it("builds the new AMI on a given version, and goes back to the group's own", async () => {
  expect(await prepare([bigger], { version: 2 })).toMatchObject({
    plan: { imageId: NEW_AMI, changes: ['ImageId', 'InstanceType'] },
    forward: [`${TEMPLATE}:3`],
    back: [`${TEMPLATE}:1`],
  });
});

it("treats a version that differs only in its AMI as the group's own", async () => {
  const found = await onBench(scenarioWith(version({ ImageId: NEW_AMI })), ({ aws, fleet }) =>
    discover(aws, fleet, { version: 2 }),
  );
  expect(found.versions).toBeUndefined();
});

it('keeps the AMI that the instances run, although the rule excludes it and the group has moved on', async () => {
  const edits: Edit[] = [
    version({ ImageId: NEW_AMI, KeyName: 'ops' }),
    on('2'),
    (s) => (s.fleet.image.exclude = [OLD_AMI]),
  ];
  expect(await inspect(edits, { keepImage: true })).toMatchObject({
    problems: [],
    plan: { imageId: OLD_AMI, changes: ['KeyName'] },
  });
});

it.each([
  ['$Latest', '1', ['pinned']],
  ['$Default', '1', ['pinned']],
  ['2', '2', []],
])('leaves a group that was on %s on version %s', async (before, after, codes) => {
  await onBench(scenarioWith(following, bigger, on(before)), async ({ aws }) => {
    expect((await pinToRunning(aws, await readGroups(aws))).map(({ code }) => code)).toEqual(codes);
    expect((await readGroups(aws))[0].setting.LaunchTemplate?.Version).toBe(after);
  });
});
