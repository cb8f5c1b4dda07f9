// What `status` reports, and how it reads.
import { describe, expect, test } from 'vitest';
import { describeFleet, describeImage, summarizeFleet } from '../../../core/triggers/commands/describe.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
import { fleetWith, following, instances, launching, on, secondGroup, spec, version } from '../kit/edits.ts';
import { type Bench, type Edit, GROUP, type Loose, onBench, TEMPLATE } from '../kit/index.ts';
import * as kit from '../kit/ledger.ts';
import { BLAMED, start } from '../kit/refresh.ts';

const { automatic, liveAfterShop, nextImage, order, quarantine, store, withdrawal } = kit;
const statusOf = async (bench: Bench, fleet = 'shop') => (await order(bench, { action: 'status', fleet })).fleets[0];
const broken = version({ ImageId: NEW_AMI });
const ofVersion2 = { versions: { numbers: { [TEMPLATE]: 2 }, digest: 'd' } };

test.each<[string, Edit[], Loose, string[]]>([
  ['nothing', [], { quarantines: [quarantine(NEW_AMI), quarantine(OLD_AMI, 'settings')] }, []],
  [
    'a quarantined AMI, once although it both runs and is launched',
    [],
    { quarantines: [quarantine(OLD_AMI, 'change')] },
    [`runs ${OLD_AMI} quarantined`],
  ],
  ['a withdrawn AMI', [], { withdrawals: [withdrawal(OLD_AMI)] }, [`runs ${OLD_AMI} withdrawn`]],
  ['an excluded AMI', [(s) => (s.fleet.image.exclude = [OLD_AMI])], {}, [`runs ${OLD_AMI} excluded`]],
  [
    'a quarantined launch',
    [broken, instances(1), on('2')],
    { quarantines: [quarantine(NEW_AMI, 'change')] },
    [`launches ${NEW_AMI} quarantined`],
  ],
  [
    'the launch of an empty group',
    [(s) => s.hosts(0)],
    { withdrawals: [withdrawal(OLD_AMI)] },
    [`launches ${OLD_AMI} withdrawn`],
  ],
  [
    'not a failed AMI under other settings',
    [following, broken, broken, instances(1), on('3')],
    { quarantines: [quarantine(NEW_AMI, 'change', ofVersion2)] },
    [],
  ],
  [
    'hosts on quarantined settings',
    [version({ KeyName: 'k' }), instances(1, 2)],
    { quarantines: [quarantine(OLD_AMI, 'settings', ofVersion2)] },
    [`runs ${OLD_AMI} quarantined`],
  ],
])('status lists what a group runs or launches and should not: %s', (_, edits, held, expected) =>
  onBench(edits, async (bench) => {
    await store(bench, held);
    const [{ barred }] = (await statusOf(bench)).groups;
    expect(barred.map(({ use, imageId, standing }) => `${use} ${imageId} ${standing}`)).toEqual(expected);
  }),
);

test.each<[Edit[], Loose, string[]]>([
  [[launching({ ImageId: NEW_AMI })], {}, []],
  [[], { quarantines: [quarantine(NEW_AMI)] }, ['behind']],
  [[broken, instances(1, 2)], {}, ['behind', 'mixed']],
  [[broken, instances(2)], { attempts: [kit.attempt(NEW_AMI)] }, ['launches-other', 'reverted']],
  [[launching({ ImageId: NEW_AMI }), on('$Latest')], { attempts: [kit.attempt(NEW_AMI)] }, []],
  [[], { attempts: [kit.attempt(NEW_AMI)] }, ['behind', 'reverted']],
  [[following, broken], {}, ['behind-version']],
  [[following, on('$Latest')], {}, ['behind-version', 'unpinned']],
])("a group's drift is reported: case %#", (edits, held, drift) =>
  onBench(edits, async (bench) => {
    await store(bench, held);
    expect((await statusOf(bench)).groups[0].drift).toEqual(drift);
  }),
);

test('names the AMI that going back needs, and whether it is still there', () =>
  onBench([nextImage], async (bench) => {
    const needed = async () => (await statusOf(bench)).rollback;
    expect(await needed()).toBeUndefined();
    const first = await start(bench, { imageId: NEW_AMI }).beginRollout();
    expect(await needed()).toEqual({ imageId: OLD_AMI, available: true });
    await first.finish();
    await start(bench).finish({ verdict: BLAMED });
    expect((await needed()).imageId).toBe(OLD_AMI);
    await start(bench, { ignoreQuarantine: true }).finish();
    expect((await needed()).imageId).toBe(NEW_AMI);
    await order(bench, { action: 'quarantine', imageId: NEW_AMI });
    await bench.call('ec2:DeregisterImage', { ImageId: OLD_AMI });
    expect(await needed()).toEqual({ imageId: OLD_AMI, available: false });
    expect(describeFleet(await statusOf(bench))).toContain(
      `A rollback needs ${OLD_AMI}, which can no longer be launched`,
    );
  }));

test("a fleet's last refresh is never a dry run, or a start that was refused for its input or a busy fleet", () =>
  onBench([], async (bench) => {
    await start(bench).finish({ verdict: BLAMED });
    await bench.wait(1);
    for (const input of [{}, { keepImage: true }, { dryRun: true, imageId: NEXT_AMI }])
      await start(bench, input).finish();
    expect((await statusOf(bench)).last).toMatchObject({ id: 'run-1', outcome: 'rolled-back' });
  }));

test('the rollback of a change that kept the AMI needs the AMI that the fleet runs', () =>
  onBench([version({ InstanceType: 'm6i.xlarge' })], async (bench) => {
    await start(bench, { keepImage: true, version: 2 }).finish();
    expect((await statusOf(bench)).rollback).toEqual({ imageId: OLD_AMI, available: true });
  }));

test('a fleet whose group does not exist is blocked as no-group', () =>
  onBench([fleetWith({ group: 'no-such-group' })], async (bench) => {
    expect((await statusOf(bench)).blocker).toEqual({ code: 'no-group', message: expect.stringContaining('group') });
  }));

test('a rollback that has not been planned yet is shown as under way, and a pause without an end has no until', () =>
  onBench([], async (bench) => {
    await start(bench).finish();
    await start(bench, { rollback: true, imageId: OLD_AMI }).step('Claim');
    await order(bench, { action: 'pause', fleet: 'shop' });
    const { run, pause } = await statusOf(bench);
    expect([run.kind, run.trialOnly, run.imageId, pause.until]).toEqual(['rollback', undefined, OLD_AMI, undefined]);
  }));

/** The fleet `shop` runs an AMI that is newer than the new one, and that its rule does not offer to `live`. */
const shopAhead: Edit = (s) => {
  s.world.Images.push({ ImageId: NEXT_AMI, Name: 'other', CreationDate: '2026-03-01T00:00:00Z' });
  s.launch.ImageId = NEXT_AMI;
};

test.each<[string, (bench: Bench) => unknown]>([
  ['has proven it already', (bench) => store(bench, { proofs: [kit.proof(NEW_AMI, 0, { hold: { is: 'failed' } })] })],
  ['cannot be read', (bench) => Object.assign(bench.fleet, { image: { ...bench.fleet.image, parameter: '/gone' } })],
])('status does not warn that an earlier fleet is not offered an AMI if that fleet %s', (_, prepare) =>
  onBench([liveAfterShop(), shopAhead, (s) => (s.fleet.image.exclude = [NEW_AMI])], async (bench) => {
    await prepare(bench);
    const { blocker, warnings } = await statusOf(bench, 'live');
    expect([blocker.code, warnings]).toEqual(['after', undefined]);
  }),
);

describe('--image', () => {
  const outsider: Edit = (s) => s.addFleet('other') && delete s.config.fleets.other;
  const about = (bench: Bench, imageId: string, fleet?: string) => order(bench, { action: 'status', imageId, fleet });

  test('lists groups outside the fleet file, unless a fleet is named', () =>
    onBench([outsider], async (bench) => {
      const ownersOf = ({ instances }: Loose) => [...new Set(instances.map(({ fleet, group }) => `${fleet} ${group}`))];
      const report = await about(bench, OLD_AMI);
      expect([ownersOf(report), report.image]).toEqual([
        [`shop ${GROUP}`, 'null other-hosts'],
        { imageId: OLD_AMI, known: true, launchedBy: ['shop'], standings: [] },
      ]);
      expect(ownersOf(await about(bench, OLD_AMI, 'shop'))).toEqual([`shop ${GROUP}`]);
      expect(describeImage(report).join('\n')).toMatch(
        /^Instances that run this AMI: 6\n.*\(no fleet\) {2}other-hosts {2}running\nFleets that would launch it: shop$/s,
      );
    }));

  test('knows an AMI that EC2 lists, that runs or that is in a ledger, and not one that is only banned', () =>
    onBench([], async (bench) => {
      await order(bench, { action: 'quarantine', imageId: NEXT_AMI });
      await bench.call('ec2:DeregisterImage', { ImageId: OLD_AMI });
      const known = async (imageId: string) => (await about(bench, imageId)).image.known;
      expect([await known(NEW_AMI), await known(OLD_AMI), await known(NEXT_AMI)]).toEqual([true, true, false]);
      expect(describeImage(await about(bench, NEXT_AMI)).slice(0, 2)).toEqual([
        expect.stringContaining('Check the ID'),
        'Instances that run this AMI: none',
      ]);
      await store(bench, { attempts: [kit.attempt(NEXT_AMI)] });
      expect(await known(NEXT_AMI)).toBe(true);
    }));

  test('lists a fleet as launching the AMI if any one of its groups would', () =>
    onBench([broken, secondGroup({ LaunchTemplate: spec('2') }), (s) => s.addFleet('blog')], async (bench) => {
      expect((await about(bench, NEW_AMI)).image.launchedBy).toEqual(['shop']);
    }));

  test('gives each fact in the order of time', () =>
    onBench([liveAfterShop(), launching({ ImageId: NEW_AMI })], async (bench) => {
      await store(bench, {
        attempts: [kit.attempt(NEW_AMI), kit.attempt(OLD_AMI, 'failed')],
        proofs: [kit.proof(NEW_AMI, 3000)],
        quarantines: [quarantine(NEW_AMI, 'settings')],
      });
      await store(
        bench,
        {
          withdrawals: [withdrawal(OLD_AMI), withdrawal(NEW_AMI)],
          quarantines: [quarantine(OLD_AMI), quarantine(NEW_AMI, 'change', { at: 2000 })],
        },
        'live',
      );
      const facts = async () =>
        describeImage(await about(bench, NEW_AMI))
          .join('\n')
          .split('Its standing:\n')[1]
          .split('\n');
      expect(await facts()).toEqual([
        '  1970-01-01T00:00:00Z  shop  tried: succeeded',
        '  1970-01-01T00:00:01Z  live  withdrawn by ann: it leaks',
        '  1970-01-01T00:00:02Z  live  quarantined by ann: it leaks',
        '  1970-01-01T00:00:03Z  shop  proven by us',
      ]);
      await order(bench, { action: 'quarantine', imageId: NEW_AMI });
      expect((await facts()).at(-1)).toBe('  2026-03-02T09:00:00Z  every fleet  quarantined by ann');
    }));
});

test.each<[string, Edit[], RegExp?]>([
  ['can be met', []],
  [
    'is between other names',
    [fleetWith({ image: { name: 'cart-*' } })],
    /^Fleet live comes after shop, which takes AMIs of other names/,
  ],
  [
    'waits for an AMI that the other excludes',
    [(s) => (s.fleet.image.exclude = [NEW_AMI])],
    /^Fleet live waits for shop to prove ami-0b+, which shop is not offered\.$/,
  ],
])('status warns only of an "after" rule that cannot be met: one that %s', (_, edits, warning) =>
  onBench([liveAfterShop(), ...edits], async (bench) => {
    const { after, warnings, blocker } = await statusOf(bench, 'live');
    expect([after, blocker.code, warnings]).toEqual([['shop'], 'after', warning && [expect.stringMatching(warning)]]);
  }),
);

test('a fleet reads as a few lines, or as one row', () =>
  onBench([automatic, nextImage, broken, instances(1, 1, 2), (s) => (s.fleet.image.maxAge = '30d')], async (bench) => {
    await start(bench, { imageId: NEW_AMI }).finish({ verdict: BLAMED });
    await order(bench, { action: 'pause', fleet: 'shop', until: '2026-03-03T00:00Z', reason: 'sale' });
    const report = await order(bench, { action: 'status' });
    expect(report.message).toBe('Status of every fleet in account 111122223333, us-east-1: 0 under way, 1 overdue.');
    expect(describeFleet(report.fleets[0])).toEqual([
      `${GROUP}: 2 × ${OLD_AMI} (shop-2026-01, 46d old), 1 × ${NEW_AMI} (shop-2026-02, 15d old); overdue; behind the newest AMI; runs several AMIs`,
      expect.stringMatching(`^  ${OLD_AMI}: i-0+.* i-0+1$`),
      `  ${NEW_AMI}: i-00000000000000002`,
      expect.stringMatching(`^  It runs ${NEW_AMI}, and should not: ${NEW_AMI} was quarantined by fleet-refresh`),
      `Last: refresh to ${NEW_AMI}, rolled-back at 2026-03-02T09:00:00Z (boot-failed): It did not boot.`,
      `Next: ${NEXT_AMI}, but ann paused it: sale (until 2026-03-03T00:00:00.000Z)`,
    ]);
    expect(summarizeFleet(report.fleets[0])).toEqual([
      'shop',
      `2 × ${OLD_AMI}, 1 × ${NEW_AMI}`,
      'quarantined, overdue, behind, mixed, paused, last rolled-back',
      `${NEXT_AMI}: paused until 2026-03-03T00:00:00Z`,
    ]);
  }));

test.each<[Loose, string[], string]>([
  [{ nextImageId: 'B' }, ['Next: B, within five minutes'], '- - B'],
  [
    { nextVersions: { lt: 2 }, rollback: { imageId: 'A', available: true } },
    ['A rollback needs A', 'Next: version 2 of lt, within five minutes'],
    '- - version 2 of lt',
  ],
  [
    { blocker: { code: 'manual', message: 'm' }, pause: { by: 'ann', until: 'noon', reason: 'r' } },
    ['Nothing to start: m', 'Paused by ann until noon: r'],
    '- paused manual',
  ],
  [
    { run: { kind: 'refresh', imageId: 'B', phase: 'rolling', replaced: 1, total: 2, waitingFor: 'w' } },
    ['Under way: refresh to B, rolling, 1 of 2 replaced, waiting for w'],
    '- - refresh to B: rolling',
  ],
  [
    { run: { kind: 'rollback', phase: 'planning', total: 0 }, pause: { by: 'ann' } },
    ['Under way: rollback, planning', 'Paused by ann'],
    '- paused rollback: planning',
  ],
])('the line that says what happens next: case %#', (fields, lines, row) => {
  const status = { fleet: 'web', groups: [], ...fields };
  expect([describeFleet(status), summarizeFleet(status).slice(1).join(' ')]).toEqual([lines, row]);
});
