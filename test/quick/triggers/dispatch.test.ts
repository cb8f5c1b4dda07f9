// What a dispatch writes down and starts.
import { describe, expect, test } from 'vitest';
import { readGroups } from '../../../core/aws/groups.ts';
import { sourcesOf } from '../../../core/model/group.ts';
import { writeFirstSeen } from '../../../core/triggers/dispatch/first-seen.ts';
import { dispatch } from '../../../core/triggers/dispatch/index.ts';
import { readFirstSeen, updateFirstSeen } from '../../../core/workflow/documents/first-seen.ts';
import { readHistory } from '../../../core/workflow/documents/history.ts';
import { destinationAmong } from '../../../core/workflow/point-back.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
import { fleetWith, following, imageAlias, instances, launching, mixed, on, spec, version } from '../kit/edits.ts';
import { awsError, type Bench, type Edit, errorOf, GROUP, type Loose, onBench, START, TEMPLATE } from '../kit/index.ts';
import * as kit from '../kit/ledger.ts';
import { BLAMED, BLAMELESS, running, start } from '../kit/refresh.ts';

const { alertsOf, attempt, automatic, byParameter, ledgerOf, liveAfterShop, nextImage, order, proof, quarantine } = kit;
const { setParameter, startsOf, store, tick, ticks } = kit;
const onNew = launching({ ImageId: NEW_AMI });
const blockerOf = async (bench: Bench, fleet = 'shop') =>
  (await order(bench, { action: 'status', fleet })).fleets[0].blocker;

test('starts a due refresh once, under a name that a repeated event shares', () =>
  onBench([automatic], async (bench) => {
    await tick(bench);
    await dispatch(bench, { trigger: 'event', imageId: NEW_AMI });
    expect(startsOf(bench)).toEqual(
      ['schedule', 'event'].map((trigger) => ({ fleet: 'shop', imageId: NEW_AMI, trigger })),
    );
    expect(running(bench).map(({ execution }) => execution.arn)).toEqual([
      expect.stringContaining(`:shop-${NEW_AMI}-`),
    ]);
  }));

test('gives the last slot to one fleet, and the next to the other when that has ended', () =>
  onBench(
    [automatic, liveAfterShop('0s', { after: undefined }), (s) => (s.config.maxConcurrent = 1)],
    async (bench) => {
      await tick(bench);
      expect(startsOf(bench)).toMatchObject([{ fleet: 'shop' }]);
      await running(bench)[0].finish();
      await dispatch(bench, { trigger: 'event', ended: 'shop' });
      expect(startsOf(bench)).toMatchObject([{ fleet: 'shop' }, { fleet: 'live' }]);
    },
  ));

test('a recent refusal is checked again only by the schedule, and after the other fleets', () =>
  onBench([automatic, liveAfterShop('0s', { after: undefined })], async (bench) => {
    await store(bench, { refusal: { imageId: NEW_AMI, code: 'efs-unreachable', message: 'no' } });
    await dispatch(bench, { trigger: 'event' });
    await tick(bench);
    expect(startsOf(bench).map(({ fleet, trigger }) => `${fleet} ${trigger}`)).toEqual([
      'live event',
      'live schedule',
      'shop schedule',
    ]);
  }));

test('a banned AMI is passed over for the newest that is left, until its ban is lifted', () =>
  onBench([automatic, nextImage], async (bench) => {
    await order(bench, { action: 'quarantine', imageId: NEXT_AMI });
    await tick(bench);
    await running(bench)[0].finish();
    expect(await blockerOf(bench)).toMatchObject({
      code: 'quarantined',
      message: expect.stringContaining('for every fleet by ann'),
    });
    await order(bench, { action: 'quarantine', imageId: NEXT_AMI, lift: true });
    await tick(bench);
    expect(startsOf(bench).map(({ imageId }) => imageId)).toEqual([NEW_AMI, NEXT_AMI]);
  }));

test('an AMI that is deregistered before any dispatch has seen it keeps its date', () =>
  onBench([automatic], async (bench) => {
    await start(bench).finish();
    await bench.call('ec2:DeregisterImage', { ImageId: NEW_AMI });
    await tick(bench);
    expect(startsOf(bench)).toEqual([]);
  }));

test('a tick creates the publish parameter with the running AMI, unless that is quarantined', () =>
  onBench([kit.publishes], async (bench) => {
    await store(bench, { quarantines: [quarantine(OLD_AMI)] });
    await tick(bench);
    expect(await kit.published(bench)).toBeUndefined();
    await store(bench, { quarantines: [] });
    await tick(bench);
    expect(await kit.published(bench)).toBe(OLD_AMI);
    expect(bench.metrics.slice(-4).map(([name, value]) => [name, Math.floor(value / 86_400)])).toEqual([
      ['SilentLocks', 0],
      ['ImageAge', 46],
      ['OverdueFleets', 0],
      ['RefusedFleets', 0],
    ]);
  }));

test('an idle tick makes no extra call, whatever the ledger holds', () =>
  onBench(
    [automatic, byParameter(), liveAfterShop('0s', { image: { parameter: kit.PARAMETER } }), nextImage],
    async (bench) => {
      for (const fleet of ['shop', 'live']) await start(bench, { fleet }).finish();
      await start(bench, { imageId: NEXT_AMI }).finish({ verdict: BLAMED });
      await order(bench, { action: 'quarantine', imageId: OLD_AMI });
      await tick(bench);
      bench.calls.length = 0;
      await ticks(bench, 1);
      const reads =
        /^(dynamodb:(Query|GetItem)|autoscaling:DescribeAutoScalingGroups|ec2:Describe(Images|Instances)|ssm:GetParameter)/;
      expect(bench.calls.map(({ operation }) => operation).filter((operation) => !reads.test(operation))).toEqual([]);
      expect(bench.inputsOf('dynamodb:GetItem')).toHaveLength(1);
    },
  ));

describe("Image Builder's tests", () => {
  test.each([
    ['AVAILABLE', undefined, 1],
    ['TESTING', 'untested', 3],
    ['FAILED', 'untested', 1],
    ['CANCELLED', 'untested', 1],
  ])('of a build that is %s', (status, code, reads) =>
    onBench([automatic, kit.built(status)], async (bench) => {
      await ticks(bench, 2);
      expect([startsOf(bench).length > 0, (await blockerOf(bench))?.code]).toEqual([!code, code]);
      expect(bench.inputsOf('imagebuilder:GetImage')).toHaveLength(reads);
    }),
  );

  test.each([
    ['ResourceNotFoundException', undefined],
    ['ServiceException', 'unknown'],
  ])('that give %s', (name, code) =>
    onBench([automatic, kit.built('FAILED')], async (bench) => {
      bench.fail('imagebuilder:GetImage', name);
      expect((await blockerOf(bench))?.code).toBe(code);
    }),
  );

  test('are not read for the AMI that the fleet runs', () =>
    onBench([onNew, kit.built('TESTING')], async (bench) => {
      await tick(bench);
      expect(bench.inputsOf('imagebuilder:GetImage')).toEqual([]);
    }));
});

describe('a parameter that is set back', () => {
  test('withdraws each AMI that it steps over, and announces once the one that runs', () =>
    onBench([nextImage, byParameter(NEXT_AMI), onNew], async (bench) => {
      await store(bench, { proofs: [proof(OLD_AMI), proof(NEW_AMI)] });
      await tick(bench);
      await setParameter(bench);
      await ticks(bench, 2);
      const fact = {
        cause: 'unpublished',
        by: kit.PARAMETER,
        reason: `it was set back to ${OLD_AMI}`,
        at: START + 300_000,
      };
      expect(await ledgerOf(bench)).toMatchObject({
        proofs: [{ imageId: OLD_AMI }],
        withdrawals: [
          { imageId: NEXT_AMI, ...fact },
          { imageId: NEW_AMI, isAnnounced: true },
        ],
      });
      expect(alertsOf(bench)).toMatchObject([
        {
          code: 'image-withdrawn',
          imageId: NEW_AMI,
          message: expect.stringMatching(/was withdrawn from \/images\/shop.*--rollback.*--lift/s),
        },
      ]);

      await setParameter(bench, NEW_AMI);
      await tick(bench);
      expect((await ledgerOf(bench)).withdrawals).toMatchObject([{ imageId: NEXT_AMI }]);
    }));

  test('from an AMI that failed brings the older one that the fleet had skipped', () =>
    onBench([automatic, nextImage, byParameter(NEXT_AMI)], async (bench) => {
      await tick(bench);
      await running(bench)[0].finish({ verdict: BLAMED });
      await setParameter(bench, NEW_AMI);
      await ticks(bench, 1);
      expect(startsOf(bench).map(({ imageId }) => imageId)).toEqual([NEXT_AMI, NEW_AMI]);
    }));

  test('leaves a newer AMI that it never held, and is not confused with another parameter', () =>
    onBench([nextImage, byParameter(), launching({ ImageId: NEXT_AMI })], async (bench) => {
      await tick(bench);
      await setParameter(bench);
      await tick(bench);
      expect([(await ledgerOf(bench)).withdrawals, alertsOf(bench)]).toMatchObject([[{ imageId: NEW_AMI }], []]);
      const offered = { shop: { parameter: '/before', imageId: NEXT_AMI, createdAt: START } };
      await updateFirstSeen(bench.table, (known) => ({ ...known, offered }));
      await tick(bench);
      expect((await ledgerOf(bench)).withdrawals).toHaveLength(1);
    }));

  test('is seen again after a tick that could not store it, and that tick promotes nothing', () =>
    onBench([byParameter(), onNew, liveAfterShop('0s')], async (bench) => {
      await store(bench, { proofs: [proof(NEW_AMI)] });
      await order(bench, { action: 'pause' });
      await tick(bench);
      await order(bench, { action: 'resume' });
      await setParameter(bench);
      bench.intercept('dynamodb:PutItem', ({ Item }, proceed) =>
        Item.sk.S === 'fleet#shop' ? Promise.reject(awsError('InternalServerError')) : proceed(),
      );
      expect((await errorOf(tick(bench))).message).toContain('Could not update the ledger of shop');
      bench.intercept('dynamodb:PutItem');
      await tick(bench);
      expect([(await ledgerOf(bench)).withdrawals, startsOf(bench)]).toMatchObject([[{ imageId: NEW_AMI }], []]);
    }));
});

describe('what a fleet is found running', () => {
  test.each<[string, Loose, Edit[], string[]]>([
    ['withdraws a newer proof', { proofs: [proof(OLD_AMI), proof(NEW_AMI)] }, [], [NEW_AMI]],
    ['withdraws an unproven AMI that the fleet had just taken', { attempts: [attempt(NEW_AMI)] }, [], [NEW_AMI]],
    ['does not withdraw an AMI that the fleet never took', { attempts: [attempt(NEW_AMI, 'rolled-back')] }, [], []],
    [
      'does not withdraw an AMI whose quarantine a person has lifted',
      { attempts: [attempt(NEW_AMI, 'succeeded', { isReopened: true })] },
      [],
      [],
    ],
    [
      'does not withdraw an AMI that is quarantined already',
      { attempts: [attempt(NEW_AMI)], quarantines: [quarantine(NEW_AMI)] },
      [],
      [],
    ],
    [
      'does not withdraw an AMI that a host still runs',
      { proofs: [proof(NEW_AMI)] },
      [version({ ImageId: NEW_AMI }), instances(1, 2)],
      [],
    ],
    ['withdraws nothing if the fleet has no group', { proofs: [proof(NEW_AMI)] }, [fleetWith({ group: 'gone' })], []],
  ])('%s', (_, held, edits, withdrawn) =>
    onBench(edits, async (bench) => {
      await store(bench, held);
      await tick(bench);
      const reason = `it took the fleet back to ${OLD_AMI}`;
      expect((await ledgerOf(bench)).withdrawals).toEqual(
        withdrawn.map((imageId) => ({ imageId, cause: 'reverted', by: 'another tool', reason, at: START })),
      );
    }),
  );

  test('is ignored during a rollout', () =>
    onBench([], async (bench) => {
      await start(bench).plan();
      await store(bench, { proofs: [proof(NEW_AMI)] });
      await tick(bench);
      expect((await ledgerOf(bench)).withdrawals).toEqual([]);
    }));

  test.each<[string, Edit[], Loose, number]>([
    ['proves it to a fleet that comes after', [liveAfterShop()], {}, 1],
    ['proves nothing if no fleet comes after', [], {}, 0],
    ['proves nothing that a refresh has left unproven', [liveAfterShop()], { attempts: [attempt(OLD_AMI)] }, 0],
    ['proves nothing in a mixed fleet', [liveAfterShop(), version({ ImageId: NEW_AMI }), instances(1, 2)], {}, 0],
  ])('%s', (_, edits, held, count) =>
    onBench(edits, async (bench) => {
      await store(bench, held);
      await tick(bench);
      expect((await ledgerOf(bench)).proofs).toMatchObject(
        Array(count).fill({ imageId: OLD_AMI, source: 'found', soakingSince: START }),
      );
    }),
  );

  test('was stored by 0.1.0 in the first-seen document, and moves into the ledger', () =>
    onBench([nextImage, onNew, liveAfterShop('1h', { automatic: false })], async (bench) => {
      const settled = { shop: { [OLD_AMI]: 1, [NEW_AMI]: 2, [NEXT_AMI]: 3 }, gone: { [OLD_AMI]: 1 } };
      await bench.table.put({ pk: 'dispatch', sk: 'sightings' }, { images: {}, settled }, 0);
      await tick(bench);
      expect(await ledgerOf(bench)).toMatchObject({
        proofs: [{ soakingSince: 1 }, { soakingSince: 2 }],
        withdrawals: [{ imageId: NEXT_AMI }],
      });
      expect((await readFirstSeen(bench.table)).settled).toEqual({});
    }));

  test('clears an inconclusive hold once the hosts have gone, but not a failed one', () =>
    onBench([nextImage, launching({ ImageId: NEXT_AMI })], async (bench) => {
      await store(bench, {
        proofs: [proof(OLD_AMI, 0, { hold: { is: 'failed' } }), proof(NEW_AMI, 0, { hold: { is: 'inconclusive' } })],
      });
      await tick(bench);
      expect((await ledgerOf(bench)).proofs.map(({ hold }) => hold?.is)).toEqual(['failed', undefined]);
    }));
});

test("dispatchers that write at once keep each other's first-seen entries", () =>
  onBench([], async ({ table }) => {
    const none = await readFirstSeen(table);
    const read = {
      ...none,
      images: { old: { createdAt: 1 }, kept: { createdAt: 1 } },
      builds: { b: 'failed' },
    } as Loose;
    await writeFirstSeen(table, none, read);
    await writeFirstSeen(table, read, { ...read, images: { kept: { createdAt: 2 }, a: { createdAt: 3 } } });
    await writeFirstSeen(table, read, { ...read, images: { ...read.images, b: { createdAt: 4 } } });
    expect(await readFirstSeen(table)).toEqual({
      ...read,
      images: { kept: { createdAt: 2 }, a: { createdAt: 3 }, b: { createdAt: 4 } },
    });
  }));

describe('a followed version that names its AMI by an alias', () => {
  const afterEarlier: Edit = (s) => {
    s.addFleet('first').fleet.automatic = false;
    s.fleet.after = ['first'];
  };
  test.each<[string, Edit[], string[], string | undefined]>([
    [
      'needs no proof if the group launches from that alias already',
      [imageAlias(true), version({ KeyName: 'new' })],
      [],
      undefined,
    ],
    [
      'waits for a proof of the AMI that a new alias resolves to',
      [(s) => (s.world.Parameters = [{ Name: '/ami', Value: NEW_AMI }]), version({ ImageId: 'resolve:ssm:/ami' })],
      [],
      'after',
    ],
    [
      'starts once the AMI that a new alias resolves to is proven',
      [(s) => (s.world.Parameters = [{ Name: '/ami', Value: NEW_AMI }]), version({ ImageId: 'resolve:ssm:/ami' })],
      [NEW_AMI],
      undefined,
    ],
  ])('%s', (_, edits, proven, code) =>
    onBench(
      [
        afterEarlier,
        automatic,
        following,
        ...edits,
        (s) => (s.world.LaunchTemplateVersions[1].LaunchTemplateData.ImageId = proven[0] ?? OLD_AMI),
      ],
      async (bench) => {
        expect((await blockerOf(bench))?.code).toBe(code);
        await tick(bench);
        expect(startsOf(bench)).toEqual(code ? [] : [{ fleet: 'shop', trigger: 'schedule' }]);
      },
    ),
  );
});

describe('a group that another tool points at a quarantined change', () => {
  const broken = version({ ImageId: NEW_AMI });
  const pointAt = (bench: Bench, Version: string) =>
    bench.call('autoscaling:UpdateAutoScalingGroup', { AutoScalingGroupName: GROUP, LaunchTemplate: spec(Version) });
  const launched = async ({ aws }: Bench) => sourcesOf((await readGroups(aws, [GROUP]))[0].setting).join();
  async function tickAndRun(bench: Bench): Promise<void> {
    const before = running(bench).length;
    await ticks(bench, 1);
    for (const run of running(bench).slice(before)) await run.finish();
  }
  const banNew = (bench: Bench) => order(bench, { action: 'quarantine', imageId: NEW_AMI });

  test('is pointed back each time, also at the same content under a new number, and each time announced', () =>
    onBench([following, broken, broken], async (bench) => {
      await start(bench, { version: 2 }).finish({ verdict: BLAMED });
      for (const Version of ['2', '3']) {
        await pointAt(bench, Version);
        await tickAndRun(bench);
        expect(await launched(bench)).toBe(`${TEMPLATE}:1`);
      }
      await tickAndRun(bench);
      const [first, second, ...more] = alertsOf(bench);
      expect([first.key === second.key, more, await readHistory(bench.table, 'shop')]).toMatchObject([false, [], [{}]]);
      expect(first).toMatchObject({ code: 'quarantined-version', fleet: 'shop', imageId: NEW_AMI });
      expect(first.message).toMatch(
        `Group ${GROUP} was set to launch ${TEMPLATE}:2 with no gate, and ${NEW_AMI} with version 2`,
      );
      expect(first.message).toMatch(`pointed back at ${TEMPLATE}:1 (${OLD_AMI})`);
    }));

  test.each<[string, Edit[], (bench: Bench) => Promise<unknown>, string, RegExp?]>([
    ['is pointed back if the AMI is banned', [], banNew, '1', /has been pointed back/],
    ['is pointed back if it is on $Latest', [on('$Latest'), instances(1, 1)], banNew, '1', /has been pointed back/],
    [
      'is pointed back even if most of its hosts run the change',
      [instances(2, 2, 1)],
      banNew,
      '1',
      /has been pointed back/,
    ],
    ['is left alone if all its hosts run the change', [instances(2, 2)], banNew, '2'],
    [
      'is left alone if the AMI is only withdrawn',
      [],
      (bench) =>
        store(bench, {
          quarantines: [quarantine(NEW_AMI, 'settings', { versions: { numbers: {} } })],
          withdrawals: [kit.withdrawal(NEW_AMI)],
        }),
      '2',
    ],
    [
      'is left alone if the quarantine is of another AMI',
      [],
      (bench) => store(bench, { quarantines: [quarantine(NEXT_AMI)] }),
      '2',
    ],
    [
      'is only announced while the fleet is paused',
      [],
      async (bench) => (await banNew(bench)) && order(bench, { action: 'pause' }),
      '2',
      /because the fleet is paused\./,
    ],
    [
      'is only announced while a refresh awaits approval',
      [fleetWith({ approval: true })],
      async (bench) => (await banNew(bench)) && start(bench, { keepImage: true, force: true }).plan(),
      '2',
      /because run-1 is under way\./,
    ],
    [
      'is left to the rollout while one is under way',
      [],
      async (bench) => (await banNew(bench)) && start(bench, { keepImage: true, force: true }).plan(),
      '2',
    ],
    [
      'is only announced if it has no hosts and no earlier refresh',
      [(s) => s.hosts(0)],
      banNew,
      '2',
      /because it has no hosts/,
    ],
    [
      'is only announced if what its hosts run is quarantined too',
      [],
      (bench) => store(bench, { quarantines: [quarantine(NEW_AMI), quarantine(OLD_AMI)] }),
      '2',
      /none of its hosts runs a version/,
    ],
    [
      "is only announced if its hosts' AMI is deregistered",
      [],
      async (bench) => (await banNew(bench)) && bench.call('ec2:DeregisterImage', { ImageId: OLD_AMI }),
      '2',
      /fails preflight\. AMI ami-0a+ does not exist/,
    ],
    [
      'is only announced if Auto Scaling rejects the update',
      [],
      async (bench) => (await banNew(bench)) && bench.fail('autoscaling:UpdateAutoScalingGroup', 'ValidationError'),
      '2',
      /Auto Scaling refused/,
    ],
  ])('%s', (_, edits, prepare, Version, message) =>
    onBench([broken, ...edits], async (bench) => {
      await prepare(bench);
      if (!(await launched(bench)).includes('$')) await pointAt(bench, '2');
      await tickAndRun(bench);
      expect(await launched(bench)).toBe(`${TEMPLATE}:${Version}`);
      expect(alertsOf(bench).map((alert) => alert.message)).toEqual(message ? [expect.stringMatching(message)] : []);
    }),
  );

  test('while the fleet is paused is announced once for each version that it is left on', () =>
    onBench([broken, broken], async (bench) => {
      await banNew(bench);
      await order(bench, { action: 'pause' });
      for (const Version of ['2', '2', '3']) {
        await pointAt(bench, Version);
        await tickAndRun(bench);
      }
      const [first, repeated, second] = alertsOf(bench).map(({ key }) => key);
      expect([repeated === first, second === first, startsOf(bench)]).toEqual([true, false, []]);
    }));

  const empty: Edit = (s) => s.hosts(0);

  test('and has no hosts is pointed back at the version that its failed refresh went back to', () =>
    onBench([following, broken, empty], async (bench) => {
      await start(bench).finish({ verdict: BLAMED });
      await pointAt(bench, '2');
      await tickAndRun(bench);
      expect([await launched(bench), alertsOf(bench)]).toMatchObject([
        `${TEMPLATE}:1`,
        [{ message: expect.stringContaining(`pointed back at ${TEMPLATE}:1 (${OLD_AMI})`) }],
      ]);
    }));

  test('and has no hosts is pointed back at the version of its last refresh, whose AMI keeps its proof', () =>
    onBench([empty], async (bench) => {
      await start(bench).finish();
      await start(bench, { dryRun: true }).finish();
      await order(bench, { action: 'quarantine', imageId: OLD_AMI });
      await pointAt(bench, '1');
      await tickAndRun(bench);
      expect([await launched(bench), await ledgerOf(bench)]).toMatchObject([
        `${TEMPLATE}:2`,
        { proofs: [{ imageId: NEW_AMI }], withdrawals: [] },
      ]);
    }));

  test('and has no hosts is left for a rollback if its own last refresh put it on the banned AMI', () =>
    onBench([empty], async (bench) => {
      await start(bench).finish();
      await banNew(bench);
      await tickAndRun(bench);
      expect([await launched(bench), alertsOf(bench)]).toMatchObject([
        `${TEMPLATE}:2`,
        [{ message: expect.stringContaining('has not been pointed back') }],
      ]);
    }));

  test('and has no hosts keeps its mix of instance types when it is pointed back', () =>
    onBench([broken, empty, mixed({ InstanceType: 'm6i.large' })], async (bench) => {
      await start(bench).finish({ verdict: BLAMELESS });
      await banNew(bench);
      const Overrides = [{ InstanceType: 'm6i.large' }, { InstanceType: 'm5.large' }];
      await bench.call('autoscaling:UpdateAutoScalingGroup', {
        AutoScalingGroupName: GROUP,
        MixedInstancesPolicy: { LaunchTemplate: { LaunchTemplateSpecification: spec('2'), Overrides } },
      });
      await tickAndRun(bench);
      const [{ setting }] = await readGroups(bench.aws, [GROUP]);
      expect(setting.MixedInstancesPolicy.LaunchTemplate).toMatchObject({
        LaunchTemplateSpecification: { Version: '1' },
        Overrides,
      });
    }));

  test('and cannot be pointed back does not keep a refused refresh from being checked again', () =>
    onBench([automatic, nextImage, broken, instances(1, 1), on('2')], async (bench) => {
      await banNew(bench);
      bench.fail('autoscaling:UpdateAutoScalingGroup', 'ValidationError');
      await store(bench, { refusal: { imageId: NEXT_AMI, code: 'efs-unreachable', message: 'no', triedAt: START } });
      for (let round = 0; round < 2; round++) {
        await tickAndRun(bench);
        await dispatch(bench, { trigger: 'event', ended: 'shop' });
      }
      expect(startsOf(bench).flatMap(({ imageId }) => imageId ?? [])).toEqual([NEXT_AMI]);
    }));

  test('keeps its mix of instance types', () =>
    onBench(
      [broken, instances(1, 1), on('2'), mixed({ InstanceType: 'm6i.large' }, { InstanceType: 'm5.large' })],
      async (bench) => {
        await banNew(bench);
        await tickAndRun(bench);
        const [{ setting }] = await readGroups(bench.aws, [GROUP]);
        expect(setting.MixedInstancesPolicy.LaunchTemplate).toMatchObject({
          LaunchTemplateSpecification: { Version: '1' },
          Overrides: [{}, {}],
        });
      },
    ));

  test('is announced even if the function dies just after the write', () =>
    onBench([broken, instances(1, 1), on('2')], async (bench) => {
      await banNew(bench);
      const run = start(bench, { pointBack: true, trigger: 'schedule' });
      await run.step('Claim');
      bench.intercept('autoscaling:UpdateAutoScalingGroup', (_, proceed) =>
        proceed().then(() => Promise.reject(new Error('died'))),
      );
      await errorOf(run.step('Discover'));
      await run.step('Discover');
      expect(alertsOf(bench)).toMatchObject([{ message: expect.stringContaining('has been pointed back') }]);
    }));

  const source = (templateId: string, number: number, imageId = 'good'): Loose => ({
    imageId,
    version: { templateId, number },
  });
  const two = (a: string, b: string, ImageId?: string) => ({
    MixedInstancesPolicy: {
      LaunchTemplate: {
        LaunchTemplateSpecification: spec(a, 'a'),
        Overrides: [{ LaunchTemplateSpecification: spec(b, 'b'), ImageId }],
      },
    },
  });
  test.each<[string, Loose, Loose[], Loose, Loose]>([
    [
      'a launch configuration',
      { LaunchConfigurationName: 'bad' },
      [],
      { name: 'old' },
      { LaunchConfigurationName: 'old' },
    ],
    ['another template', { LaunchTemplate: spec('2', 'b') }, [], source('a', 7), { LaunchTemplate: spec('7', 'a') }],
    ['a template that a mixed policy lacks', two('2', '2'), [], source('c', 7), undefined],
    [
      'one of two templates',
      two('2', '$Latest'),
      [source('a', 2, 'bad'), source('b', 5)],
      source('a', 1),
      two('1', '5'),
    ],
    [
      'one of two, and the other is bad too',
      two('2', '2'),
      [source('a', 2, 'bad'), source('b', 2, 'bad')],
      source('a', 1),
      undefined,
    ],
    [
      "another AMI than an override's",
      two('1', '1', 'bad'),
      [source('a', 1), source('b', 1)],
      source('a', 1),
      two('1', '1', 'good'),
    ],
    ['the very same version', { LaunchTemplate: spec('1', 'a') }, [], source('a', 1), undefined],
    ['a version that was deleted', { LaunchTemplate: spec('1', 'a') }, [], undefined, undefined],
  ])('goes back to hosts that run %s', (_, setting, sources, ran, expected) => {
    const inventory: Loose = { setting, sources, cohorts: [{ source: ran, imageId: 'good' }] };
    expect(destinationAmong(inventory, ({ imageId }) => imageId === 'bad')?.setting).toEqual(expected);
  });
});
