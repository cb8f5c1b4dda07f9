import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import type { Aws } from '../../core/aws/connection.ts';
import { readGroup, updateGroup } from '../../core/aws/groups.ts';
import { createVersion, readVersion } from '../../core/aws/launch-templates.ts';
import { createVersions } from '../../core/launch/create.ts';
import { settleLaunchSettings } from '../../core/launch/settle.ts';
import { type LaunchSetting, sourcesOf } from '../../core/model/group.ts';
import type { LaunchJournal } from '../../core/model/launch-journal.ts';
import type { LaunchChange } from '../../core/model/plan.ts';
import { type DiscoveryRequest, discover } from '../../core/planning/discover.ts';
import { readLaunchJournal } from '../../core/planning/launch-journal.ts';
import { preflight } from '../../core/planning/plan.ts';
import { sleep } from '../support/account.ts';
import { bootScript, FILE_SYSTEM, HOST_SECURITY_GROUP, NEW_AMI, OLD_AMI } from '../support/scenario.ts';
import {
  addVersion,
  type Bench,
  connectAs,
  type Edit,
  GROUP,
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

type Side = 'forward' | 'back';

const on =
  (Version?: string): Edit =>
  (s) =>
    (s.group.LaunchTemplate.Version = Version);
const twoGroups: Edit = (s) => {
  s.fleet.group = { tags: { app: 'shop' } };
  s.group.Tags = [{ Key: 'app', Value: 'shop' }];
  s.world.AutoScalingGroups.push({ ...structuredClone(s.group), AutoScalingGroupName: 'shop-more' });
};
const alreadyNew: Edit = (s) => [addVersion(s, { ImageId: NEW_AMI }), running(s, 1, 1, 1, 1)];

interface Prepared {
  journal: LaunchJournal;
  create(aws?: Aws): Promise<LaunchChange>;
  settle(change: LaunchChange | undefined, side: Side, aws?: Aws): Promise<string[]>;
}

async function prepare(
  { aws, fleet, deployment: { files } }: Bench,
  runId = 'run',
  wish?: DiscoveryRequest,
): Promise<Prepared> {
  const discovery = await discover(aws, fleet, wish);
  const plan = await preflight(aws, fleet, files, discovery, { force: false });
  const journal = JSON.parse(JSON.stringify(await readLaunchJournal(aws, fleet, files, discovery, plan)));
  return {
    journal,
    create: (as = aws) => createVersions(as, fleet, files, discovery, journal, runId),
    async settle(change, side, as = aws) {
      const ended = Object.fromEntries(discovery.groups.map((name) => [name, side]));
      return (await settleLaunchSettings(as, journal, change, ended, runId)).map(({ code }) => code);
    },
  };
}

async function point({ aws }: Bench, change: LaunchChange, side: Side): Promise<void> {
  for (const [name, sides] of Object.entries(change.groups)) await updateGroup(aws, name, sides[side].setting);
}

/** A whole refresh as the launch settings see it. */
async function refresh(bench: Bench, side: Side, runId?: string, wish?: DiscoveryRequest) {
  const { create, settle } = await prepare(bench, runId, wish);
  const change = await create();
  await point(bench, change, 'forward');
  await point(bench, change, side);
  const warnings = await settle(change, side);
  return { ...(change.groups[GROUP] as LaunchChange['groups'][string]), warnings, state: await stateOf(bench) };
}

/** Such as `$Latest: old new* old`: the group's version, then the AMI of each version, with the default starred. */
async function stateOf({ aws, cloud }: Bench): Promise<string> {
  const setting = (await readGroup(aws, GROUP))?.setting as LaunchSetting;
  const names: Record<string, string> = { [OLD_AMI]: 'old', [NEW_AMI]: 'new' };
  const versions = cloud.account
    .snapshot()
    .LaunchTemplateVersions.map(
      ({ LaunchTemplateData, DefaultVersion }) =>
        `${names[LaunchTemplateData.ImageId ?? ''] ?? 'alias'}${DefaultVersion ? '*' : ''}`,
    );
  return `${sourcesOf(setting).map((source) => source.split(':').at(-1))}: ${versions.join(' ')}`;
}

const shapes: [string, Edit[], string, string][] = [
  ['a number', [], '2: old* new', '1: old* new old'],
  ['$Latest', [on('$Latest')], '$Latest: old* new', '$Latest: old* new old'],
  ['$Default', [on('$Default')], '$Default: old new*', '$Default: old* new old'],
  ['no version', [on()], '$Default: old new*', '$Default: old* new old'],
  ['$Latest with another group of the fleet', [on('$Latest'), twoGroups], '$Latest: old* new', '$Latest: old* new old'],
  [
    'a $Latest that its instances do not run yet',
    [on('$Latest'), alreadyNew],
    '$Latest: old* new',
    '$Latest: old* new old',
  ],
  ['a number that its instances do not run yet', [on('2'), alreadyNew], '2: old* new', '1: old* new old'],
  ['a launch configuration', [(s) => onLaunchConfiguration(s)], '1: new*', 'shop-lc: new*'],
  [
    'a mixed policy with a second template',
    [
      on('$Latest'),
      (s) => addVersion(s, { KeyName: 'second' }, SECOND_TEMPLATE),
      (s) =>
        mix(s, [
          { InstanceType: 'm5.large' },
          {
            InstanceType: 'c5.large',
            LaunchTemplateSpecification: { LaunchTemplateId: SECOND_TEMPLATE, Version: '1' },
          },
        ]),
    ],
    '$Latest,2: old* new old* new',
    '$Latest,1: old* new old old* new old',
  ],
];

/** As Step Functions does: a function that dies or throws runs again. */
async function retried<Result>(bench: Bench, work: (aws: Aws) => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await new Promise((resolve, reject) => {
        work(connectAs(bench, SERVICE_ROLE, () => reject(new Error('The function died.')))).then(resolve, reject);
      });
    } catch (error) {
      if (attempt === 10) throw error;
      await sleep(5000);
    }
  }
}

const staleReads: Edit = (s) => s.fault('stale-reads', { seconds: 12 });

/** Runs `body` once for each write that it makes, with the function dying after that one. */
async function dyingAtEachWrite(edits: Edit[], body: (bench: Bench) => Promise<void>): Promise<void> {
  for (let dieAfterWrite = 1, writes = 1; dieAfterWrite <= writes; dieAfterWrite++) {
    const run = (bench: Bench): Promise<number> => body(bench).then(() => bench.cloud.gateway.usage.writes);
    writes = await onBench(scenarioWith(...edits), run, { dieAfterWrite });
  }
}

describe.each(shapes)('a group on %s', (_, edits, forward, back) => {
  it.each<[Side, string]>([
    ['forward', forward],
    ['back', back],
  ])('goes %s, wherever the function dies', (side, expected) =>
    dyingAtEachWrite([...edits, staleReads], async (bench) => {
      const { create, settle } = await prepare(bench);
      const change = await retried(bench, create);
      await point(bench, change, side);
      expect(await retried(bench, (aws) => settle(change, side, aws))).toEqual([]);
      expect(await settle(change, side)).toEqual([]);
      expect(await stateOf(bench)).toBe(expected);
    }),
  );
});

it('leaves $Latest on the old AMI after a stop at any write, although reads are stale', () =>
  dyingAtEachWrite([on('$Latest'), twoGroups, staleReads], async (bench) => {
    const { create, settle } = await prepare(bench);
    await new Promise<unknown>((stopped) =>
      create(connectAs(bench, SERVICE_ROLE, () => stopped(undefined))).then(stopped, stopped),
    );
    // The clean-up fails until EC2 lists its copy, and the state machine then retries it.
    const retry = async (error) => {
      expect(error.message).toContain('does not list');
      await sleep(30_000);
      return settle(undefined, 'back');
    };
    expect(await settle(undefined, 'back').catch(retry)).toEqual([]);
    expect(await stateOf(bench)).toMatch(/^\$Latest: old\* (new )?old$/);
  }));

it('pins a group before it makes a version', async () => {
  await onBench(scenarioWith(on('$Latest')), async (bench) => {
    await (await prepare(bench)).create(connectAs(bench, SERVICE_ROLE));
    const writes = bench.cloud.timeline.flatMap((row) => (row.type === 'write' ? row.operation : []));
    expect(writes).toEqual(['autoscaling:UpdateAutoScalingGroup', 'ec2:CreateLaunchTemplateVersion']);
    expect(await stateOf(bench)).toBe('1: old* new');
  });
});

describe('the new version', () => {
  const versionAfter = (...edits: Edit[]) =>
    onBench(scenarioWith(...edits), async (bench) => {
      const { forward } = await refresh(bench, 'forward');
      const [id = '', number = ''] = sourcesOf(forward.setting)[0]?.split(':') ?? [];
      return { forward, ...(await readVersion(bench.aws, id, number)) };
    });

  it("keeps its source's description and data snapshots, but not the old root snapshot", async () => {
    const disk = (DeviceName: string, SnapshotId?: string) => ({ DeviceName, Ebs: { SnapshotId, VolumeSize: 100 } });
    const version = await versionAfter((s) => {
      s.world.Images[1].RootDeviceName = '/dev/xvda';
      s.world.LaunchTemplateVersions[0].VersionDescription = 'from code';
      s.launch.BlockDeviceMappings = [disk('/dev/xvda', 'snap-00000001'), disk('/dev/xvdf', 'snap-00000002')];
      addVersion(s, { InstanceType: 'c5.large' });
    });
    expect(version).toMatchObject({
      number: 3,
      description: 'from code',
      data: { ImageId: NEW_AMI, InstanceType: 'm6i.large' },
    });
    expect(version.data?.BlockDeviceMappings).toEqual([disk('/dev/xvda'), disk('/dev/xvdf', 'snap-00000002')]);
  });

  it("keeps another tool's gzip of the same content", async () => {
    const UserData = gzipSync(bootScript(FILE_SYSTEM, 'shop'), { level: 0 }).toString('base64');
    const { data } = await versionAfter((s) => [
      Object.assign(s.launch, { UserData }),
      Object.assign(s.fleet.userData, { gzip: true }),
    ]);
    expect(data).toMatchObject({ ImageId: NEW_AMI, UserData });
  });

  it('holds what a launch configuration did', async () => {
    const { templateName, data } = await versionAfter((s) =>
      onLaunchConfiguration(s, { AssociatePublicIpAddress: true, SpotPrice: '0.05' }),
    );
    expect(templateName).toBe('fleet-refresh-shop-hosts');
    expect(data).toMatchObject({
      ImageId: NEW_AMI,
      IamInstanceProfile: { Name: 'ecs-host' },
      InstanceMarketOptions: { MarketType: 'spot', SpotOptions: { MaxPrice: '0.05' } },
      NetworkInterfaces: [{ AssociatePublicIpAddress: true, Groups: [HOST_SECURITY_GROUP] }],
    });
    expect([data?.KernelId, data?.SecurityGroupIds]).toEqual([undefined, undefined]);
  });

  it("replaces an override's own AMI", async () => {
    const { forward } = await versionAfter((s) =>
      mix(s, [{ InstanceType: 'm5.large', ImageId: OLD_AMI }, { InstanceType: 'c5.large' }]),
    );
    const overrides = forward.setting.MixedInstancesPolicy?.LaunchTemplate?.Overrides;
    expect(overrides?.map((override) => override.ImageId)).toEqual([NEW_AMI, undefined]);
  });

  it('does without skip matching only where AWS refuses it', async () => {
    const requirements = { VCpuCount: { Min: 2 }, MemoryMiB: { Min: 4096 } };
    expect((await versionAfter()).forward.skipMatching).toBe(true);
    expect((await versionAfter((s) => mix(s, [{ InstanceRequirements: requirements }]))).forward.skipMatching).toBe(
      false,
    );
  });
});

it.each<[string, Edit, string]>([
  ['a number', on('1'), '2: old* new old'],
  ['$Latest', on('$Latest'), '$Latest: old* new old new'],
  ['a launch configuration', (s) => onLaunchConfiguration(s), '1: new*'],
])('rolls a group on %s onto the same version in a second run', async (_, edit, expected) => {
  await onBench(scenarioWith(edit), async (bench) => {
    const first = await refresh(bench, 'back', 'first');
    const second = await refresh(bench, 'forward', 'second');
    expect([second.forward, second.state, second.warnings]).toEqual([first.forward, expected, []]);
  });
});

it.each([
  ['1', '1: old* new old'],
  ['$Latest', '$Latest: old* new old'],
  ['$Default', '$Default: old* new old'],
])('takes a group on %s back with the rollback command', async (version, expected) => {
  await onBench(scenarioWith(on(version)), async (bench) => {
    const { back } = await refresh(bench, 'forward', 'first');
    const rollback = await refresh(bench, 'forward', 'second', { restorePoint: { [GROUP]: back } });
    expect([rollback.forward, rollback.state]).toEqual([back, expected]);
  });
});

it('refuses a rollback to a version that is gone', async () => {
  const setting = { LaunchTemplate: { LaunchTemplateId: TEMPLATE, Version: '7' } };
  const restorePoint = { [GROUP]: { setting, imageId: OLD_AMI, skipMatching: true } };
  const [problem] = await refusalOf(onBench(scenarioWith(), (bench) => prepare(bench, 'run', { restorePoint })));
  expect(problem?.message).toContain(`${TEMPLATE}:7 no longer exists`);
});

it.each([
  [OLD_AMI, '1: alias* new alias', false],
  [NEW_AMI, '2: alias* old new old', true],
])('goes back to what instances ran when their alias stands for %s', async (value, expected, skipMatching) => {
  const scenario = scenarioWith((s) => {
    s.world.Parameters = [{ Name: '/ami', Value: OLD_AMI }];
    s.launch.ImageId = 'resolve:ssm:/ami';
    s.event(1, 'parameter', { name: '/ami', value });
  });
  const { back, state } = await onBench(scenario, (bench) => refresh(bench, 'back'));
  expect([state, back.imageId, back.skipMatching]).toEqual([expected, OLD_AMI, skipMatching]);
});

it('goes back to the launch configuration that instances ran, from a template that is new already', async () => {
  const scenario = scenarioWith((s) => {
    s.world.LaunchConfigurations = [
      { LaunchConfigurationName: 'shop-lc', ImageId: OLD_AMI, UserData: s.launch.UserData },
    ];
    s.launch.ImageId = NEW_AMI;
    s.hosts(1).group.Instances = [{ InstanceId: 'i-00000000000000001', LaunchConfigurationName: 'shop-lc' }];
  });
  const { back, state } = await onBench(scenario, (bench) => refresh(bench, 'back'));
  expect([state, back.imageId]).toEqual(['shop-lc: new*', OLD_AMI]);
});

it('goes forward from an AMI that is gone', async () => {
  const scenario = scenarioWith(on('$Latest'), (s) =>
    s.event(1, 'call', { operation: 'ec2:DeregisterImage', input: { ImageId: OLD_AMI } }),
  );
  expect((await onBench(scenario, (bench) => refresh(bench, 'forward'))).state).toBe('$Latest: old* new');
});

describe('when someone else acts meanwhile', () => {
  const meanwhile = (act: (bench: Bench) => Promise<unknown>, side: Side) =>
    onBench(scenarioWith(on('$Latest')), async (bench) => {
      const { create, settle } = await prepare(bench);
      const change = await create();
      await point(bench, change, side);
      await act(bench);
      return [await settle(change, side), await stateOf(bench)];
    });
  const theirVersion = ({ aws }: Bench): Promise<number> =>
    createVersion(aws, { templateId: TEMPLATE, source: 1, data: { InstanceType: 'c5.large' }, token: 'theirs' });

  it('stays pinned rather than follow their version', async () => {
    expect(await meanwhile(theirVersion, 'forward')).toEqual([['still-pinned'], '2: old* new old']);
  });

  it('leaves a group that they pointed elsewhere', async () => {
    const repoint = async (bench: Bench): Promise<void> =>
      updateGroup(bench.aws, GROUP, {
        LaunchTemplate: { LaunchTemplateId: TEMPLATE, Version: `${await theirVersion(bench)}` },
      });
    expect(await meanwhile(repoint, 'back')).toEqual([[], '3: old* new old']);
  });

  it('refuses user data that a deploy changed after the plan', async () => {
    await onBench(scenarioWith(), async (bench) => {
      const { create } = await prepare(bench);
      bench.deployment.files['boot.sh.tpl'] = btoa('#!/bin/bash\n');
      expect((await refusalOf(create()))[0]?.code).toBe('config-changed');
      expect(await stateOf(bench)).toBe('1: old*');
    });
  });
});

describe('the snapshots that a new version inherits', () => {
  const made = (...edits: Edit[]) =>
    onBench(scenarioWith(...edits), async (bench) => {
      const { forward } = (await (await prepare(bench)).create()).groups[GROUP];
      const { LaunchTemplateId = '', Version = '' } = forward.setting.LaunchTemplate ?? {};
      return (await readVersion(bench.aws, LaunchTemplateId, Version))?.data;
    });

  it("are all of its source's, except those of the old AMI", async () => {
    const disk = (DeviceName: string, SnapshotId: string) => ({ DeviceName, Ebs: { SnapshotId, VolumeSize: 8 } });
    const data = await made((s) => {
      s.world.Images[0].BlockDeviceMappings = [disk('/dev/sdf', 'snap-old')];
      s.world.Images[1].BlockDeviceMappings = [disk('/dev/sdf', 'snap-new')];
      s.launch.BlockDeviceMappings = [disk('/dev/sdf', 'snap-old'), disk('/dev/sdg', 'snap-data')];
    });
    expect(data?.BlockDeviceMappings?.map(({ Ebs }) => Ebs?.SnapshotId)).toEqual([undefined, 'snap-data']);
  });

  it.each([undefined, true])(
    "is the IDs of a configuration's security groups in the group's VPC (public: %s)",
    async (AssociatePublicIpAddress) => {
      const data = await made((s) => {
        s.world.SecurityGroups.unshift({ GroupId: 'sg-0123abcd', GroupName: 'hosts', VpcId: 'vpc-0123abcd' });
        onLaunchConfiguration(s, { SecurityGroups: ['hosts'], AssociatePublicIpAddress });
      });
      expect(data?.SecurityGroupIds ?? data?.NetworkInterfaces?.[0]?.Groups).toEqual([HOST_SECURITY_GROUP]);
    },
  );
});
