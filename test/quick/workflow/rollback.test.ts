// The `rollback` and `quarantine` commands.
import { describe, expect, test } from 'vitest';
import { obeyCancel } from '../../../core/rollout/decide/verdicts/outside.ts';
import { readBanLog } from '../../../core/workflow/documents/ban-log.ts';
import { readBans } from '../../../core/workflow/documents/fleet-state.ts';
import { readHistory } from '../../../core/workflow/documents/history.ts';
import { readProofs } from '../../../core/workflow/documents/proofs.ts';
import { readSignals } from '../../../core/workflow/documents/runs.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
import { fleetWith, SECOND_TEMPLATE, secondGroup, spec, version } from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, GROUP, type Loose, onBench } from '../kit/index.ts';
import * as kit from '../kit/ledger.ts';
import { awaitingApproval, BLAMED, BLAMELESS, CANCELLED, type Refresh, running, start } from '../kit/refresh.ts';

const { ledgerOf, liveAfterShop, nextImage, order, published, publishes } = kit;
const roll = (bench: Bench, imageId: string, fleet = 'shop') => start(bench, { fleet, imageId }).finish();
const rollBack = (bench: Bench, input = {}, end = {}) => start(bench, { rollback: true, ...input }).finish(end);
const ban = (bench: Bench, imageId: string, more = {}) => order(bench, { action: 'quarantine', imageId, ...more });
const cancelOf = async ({ table }: Bench, runId = 'run-1') => (await readSignals(table, runId)).cancel;
const TYPO = 'ami-0123456789abcdef0';

/** Another tool puts the group and its hosts back on the template's first version. */
async function revertByHand(bench: Bench): Promise<void> {
  const group = { AutoScalingGroupName: GROUP };
  await bench.call('autoscaling:UpdateAutoScalingGroup', { ...group, LaunchTemplate: spec('1') });
  const Preferences = { MinHealthyPercentage: 0, InstanceWarmup: 0 };
  await bench.call('autoscaling:StartInstanceRefresh', { ...group, Preferences });
  await bench.wait(300);
}

describe('a rollback', () => {
  test('quarantines the AMI that it leaves at its start, but not in a dry run', () =>
    onBench([], async (bench) => {
      await roll(bench, NEW_AMI);
      await rollBack(bench, { dryRun: true });
      expect((await ledgerOf(bench)).quarantines).toEqual([]);
      const rollback = start(bench, { rollback: true, requestedBy: 'ann', reason: 'corrupts data' });
      await rollback.plan();
      const quarantines = [{ imageId: NEW_AMI, scope: 'image', code: 'ordered', by: 'ann', reason: 'corrupts data' }];
      expect(await ledgerOf(bench)).toMatchObject({ proofs: [], quarantines });
      await rollback.finish();
      expect(await ledgerOf(bench)).toMatchObject({ proofs: [{ imageId: OLD_AMI }], withdrawals: [], quarantines });
    }));

  test('of a change that kept the AMI quarantines only its settings, and is allowed even if the AMI is banned', () =>
    onBench([version({ InstanceType: 'm6i.xlarge' })], async (bench) => {
      const again = { keepImage: true, version: 2 };
      await start(bench, again).finish();
      await ban(bench, OLD_AMI);
      expect(await rollBack(bench)).toMatchObject({ outcome: 'succeeded' });
      expect((await ledgerOf(bench)).quarantines).toMatchObject([
        { scope: 'settings', versions: { numbers: {} }, reason: 'rolled back by run-2' },
      ]);
    }));

  test('does not return to a banned AMI that another tool has taken the fleet off', () =>
    onBench([], async (bench) => {
      await roll(bench, NEW_AMI);
      await revertByHand(bench);
      await ban(bench, NEW_AMI);
      expect((await rollBack(bench, { imageId: NEW_AMI })).cause?.code).toBe('image-quarantined');
    }));

  test('of a change that kept a quarantined AMI leaves that AMI quarantined, unproven and unpublished', () =>
    onBench([publishes, version({ InstanceType: 'm6i.xlarge' })], async (bench) => {
      await start(bench, { imageId: NEW_AMI, version: 1 }).finish({ isProven: false });
      await start(bench, { keepImage: true, version: 2 }).finish({ isProven: false });
      await rollBack(bench, { imageId: OLD_AMI }, { verdict: CANCELLED });
      expect(await rollBack(bench)).toMatchObject({ outcome: 'succeeded', imageId: NEW_AMI });
      const { quarantines, proofs } = await ledgerOf(bench);
      expect(quarantines).toContainEqual(expect.objectContaining({ imageId: NEW_AMI, scope: 'image' }));
      expect([proofs, await published(bench)]).toEqual([[], OLD_AMI]);
    }));

  test('to the AMI of the last refresh changes nothing, and quarantines nothing', () =>
    onBench([], async (bench) => {
      await roll(bench, NEW_AMI);
      expect(await rollBack(bench, { imageId: NEW_AMI })).toMatchObject({ outcome: 'unchanged' });
      expect((await ledgerOf(bench)).quarantines).toEqual([]);
    }));

  test('is refused if only some of the hosts run the banned AMI that it would go to', () =>
    onBench([], async (bench) => {
      await roll(bench, NEW_AMI);
      await bench.call('autoscaling:UpdateAutoScalingGroup', {
        AutoScalingGroupName: GROUP,
        LaunchTemplate: spec('1'),
      });
      await ban(bench, OLD_AMI);
      expect((await rollBack(bench)).cause?.code).toBe('image-quarantined');
    }));

  test('to an AMI that the fleet ran before its first refresh, which failed, changes nothing', () =>
    onBench([], async (bench) => {
      await start(bench).finish({ verdict: BLAMELESS });
      expect(await rollBack(bench, { imageId: OLD_AMI })).toMatchObject({ outcome: 'unchanged' });
    }));

  test('of a forced refresh quarantines nothing', () =>
    onBench([], async (bench) => {
      await start(bench, { keepImage: true, force: true }).finish();
      await rollBack(bench);
      expect((await ledgerOf(bench)).quarantines).toEqual([]);
    }));

  test('goes to a quarantined AMI only when told to, and otherwise names one further back', () =>
    onBench([nextImage], async (bench) => {
      for (const imageId of [NEW_AMI, NEXT_AMI]) await roll(bench, imageId);
      await ban(bench, NEW_AMI);
      expect((await rollBack(bench)).cause).toEqual({
        code: 'image-quarantined',
        message: expect.stringContaining(`rollback shop --to ${OLD_AMI}`),
      });
      await ban(bench, OLD_AMI);
      expect((await rollBack(bench)).cause.message).toContain('start shop --image AMI');
      expect((await ledgerOf(bench)).quarantines).toEqual([]);
      expect(await rollBack(bench, { ignoreQuarantine: true })).toMatchObject({
        outcome: 'succeeded',
        imageId: NEW_AMI,
      });
    }));

  test.each<[string, (bench: Bench) => Promise<Refresh>]>([
    ['the rollback command', async (bench) => start(bench, { rollback: true })],
    ['quarantine --rollback', async (bench) => (await ban(bench, NEXT_AMI, { rollback: true })) && running(bench)[0]],
  ])('by %s is refused before its first write if its AMI was banned after it was planned', (_, begin) =>
    onBench([nextImage], async (bench) => {
      for (const imageId of [NEW_AMI, NEXT_AMI]) await roll(bench, imageId);
      const rollback = await begin(bench);
      await rollback.plan();
      await ban(bench, NEW_AMI);
      expect(await errorOf(rollback.step('CreateVersion'))).toMatchObject({
        code: 'image-quarantined',
        message: expect.stringContaining(`rollback shop --to ${OLD_AMI}`),
      });
      expect((await rollback.run()).launchJournal).toBeUndefined();
    }),
  );

  test("is refused if it would take the fleet's second group to a banned AMI", () => {
    const secondOnNew = [
      version({ ImageId: NEW_AMI }, SECOND_TEMPLATE),
      secondGroup({ LaunchTemplate: spec('1', SECOND_TEMPLATE) }),
    ];
    return onBench([nextImage, ...secondOnNew], async (bench) => {
      await roll(bench, NEXT_AMI);
      await ban(bench, NEW_AMI);
      expect((await rollBack(bench)).cause).toEqual({
        code: 'image-quarantined',
        message: expect.stringMatching(`would go back to ${NEW_AMI}.* start shop --image AMI$`),
      });
    });
  });

  test.each<[string, (bench: Bench) => Promise<unknown>, string[]]>([
    ['withdraws an unproven AMI in between', async () => {}, [NEW_AMI]],
    [
      'withdraws an unproven AMI in between whose last refresh failed',
      (bench) => start(bench, { keepImage: true, force: true }).finish({ verdict: BLAMELESS }),
      [NEW_AMI],
    ],
    [
      'does not withdraw an AMI in between that was rolled back and then lifted',
      async (bench) => (await rollBack(bench)) && ban(bench, NEW_AMI, { lift: true }),
      [],
    ],
  ])('to a named AMI %s', (_, meanwhile, withdrawn) =>
    onBench([nextImage], async (bench) => {
      await start(bench, { imageId: NEW_AMI }).finish({ isProven: false });
      await meanwhile(bench);
      await roll(bench, NEXT_AMI);
      expect(await rollBack(bench, { imageId: OLD_AMI })).toMatchObject({ outcome: 'succeeded' });
      expect((await ledgerOf(bench)).withdrawals.map(({ imageId }) => imageId)).toEqual(withdrawn);
    }),
  );

  test('to a named AMI does not withdraw an AMI that the fleet only attempted', () =>
    onBench([nextImage], async (bench) => {
      for (const _ of [1, 2]) await start(bench, { imageId: NEW_AMI }).finish({ verdict: BLAMELESS });
      await roll(bench, NEXT_AMI);
      await rollBack(bench, { imageId: OLD_AMI });
      expect((await ledgerOf(bench)).withdrawals).toEqual([]);
    }));

  test('by another tool withdraws an unproven AMI in between too', () =>
    onBench([nextImage], async (bench) => {
      await start(bench, { imageId: NEW_AMI }).finish({ isProven: false });
      await roll(bench, NEXT_AMI);
      await revertByHand(bench);
      await kit.tick(bench);
      expect((await ledgerOf(bench)).withdrawals).toMatchObject([
        { imageId: NEXT_AMI, by: 'another tool' },
        { imageId: NEW_AMI, by: 'another tool' },
      ]);
    }));

  test('that reverses an earlier rollback quarantines nothing', () =>
    onBench([], async (bench) => {
      await roll(bench, NEW_AMI);
      await rollBack(bench);
      expect(await rollBack(bench)).toMatchObject({ outcome: 'unchanged', warnings: [{ code: 'already-undone' }] });
      await rollBack(bench, { imageId: NEW_AMI, ignoreQuarantine: true });
      expect((await ledgerOf(bench)).quarantines).toEqual([]);
    }));

  test.each<[string, string, (bench: Bench) => Promise<unknown>]>([
    ['replaces a published AMI that is banned', NEW_AMI, (bench) => ban(bench, OLD_AMI)],
    ['keeps a published AMI that is in good standing', OLD_AMI, async () => {}],
  ])('that proves nothing, after refreshes that proved nothing, %s', (_, expected, meanwhile) =>
    onBench([publishes, nextImage], async (bench) => {
      for (const imageId of [NEW_AMI, NEXT_AMI]) await start(bench, { imageId }).finish({ isProven: false });
      await meanwhile(bench);
      await rollBack(bench, {}, { isProven: false });
      expect(await published(bench)).toBe(expected);
    }),
  );

  test('that proves nothing replaces the published AMI that it leaves, even if that stays in good standing', () =>
    onBench([publishes], async (bench) => {
      await roll(bench, NEW_AMI);
      await rollBack(bench);
      await rollBack(bench, { imageId: NEW_AMI, ignoreQuarantine: true }, { isProven: false });
      expect([await published(bench), (await ledgerOf(bench)).quarantines]).toEqual([NEW_AMI, []]);
    }));

  test.each([
    ['takes the AMI that it leaves out of the parameter', true, NEW_AMI],
    ['publishes no AMI that was never proven', false, OLD_AMI],
  ])('that proves nothing %s', (_, isProven, expected) =>
    onBench([publishes, nextImage], async (bench) => {
      for (const imageId of [NEW_AMI, NEXT_AMI]) await start(bench, { imageId }).finish({ isProven });
      await rollBack(bench, {}, { isProven: false });
      expect(await published(bench)).toBe(expected);
    }),
  );
});

describe('a rollback during a refresh', () => {
  test('rolls it back, whereas a cancel keeps its hosts', () => {
    const verdictFor = (value: object) =>
      obeyCancel({ snapshot: { cancel: { known: true, value } }, rollout: { phase: {} } } as Loose);
    expect(verdictFor({ by: 'ann', reason: 'slow', rollback: true })).toEqual([
      {
        type: 'verdict',
        verdict: {
          outcome: 'rolled-back',
          cause: { code: 'ordered', message: 'Rolled back by ann: slow' },
          blamesImage: false,
        },
      },
    ]);
    expect(verdictFor({ by: 'ann' })).toMatchObject([{ verdict: { outcome: 'cancelled', keepsNewHosts: true } }]);
  });

  test('is a signal to that refresh, whose record says that it is quarantined', () =>
    onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout();
      const reply = await order(bench, { action: 'rollback', fleet: 'shop', reason: 'slow' });
      expect(reply).toMatchObject({
        result: 'started',
        runId: 'run-1',
        execution: refresh.execution.arn,
        message: expect.stringContaining('is quarantined'),
      });
      expect([await cancelOf(bench), kit.startsOf(bench)]).toEqual([{ by: 'ann', reason: 'slow', rollback: true }, []]);
      expect(await order(bench, { action: 'cancel', fleet: 'shop' })).toEqual({
        result: 'conflict',
        message: 'run-1 is already being rolled back.',
      });
      const verdict = { outcome: 'rolled-back', cause: { code: 'ordered', message: '' }, blamesImage: false } as const;
      expect(await refresh.finish({ verdict })).toMatchObject({ quarantined: true });
    }));

  test('wakes a refresh that awaits approval', () =>
    onBench([fleetWith({ approval: true })], async (bench) => {
      await awaitingApproval(bench);
      await order(bench, { action: 'rollback', fleet: 'shop' });
      expect(bench.inputsOf('states:SendTaskSuccess')).toMatchObject([{ taskToken: 'token' }]);
    }));

  test('that has changed nothing ends that refresh, even if the rollback is started as an execution', () =>
    onBench([fleetWith({ approval: true })], async (bench) => {
      const refresh = start(bench);
      await refresh.plan();
      expect(await start(bench, { rollback: true }).step('Claim')).toMatchObject({ next: 'nothing' });
      await errorOf(refresh.step('CheckApproval'));
      const { outcome, cause, quarantined } = await refresh.close();
      expect([outcome, cause, quarantined]).toEqual([
        'rolled-back',
        { code: 'ordered', message: 'Rolled back by execution run-2.' },
        undefined,
      ]);
    }));

  test.each<[string, object, (refresh: Loose, bench: Bench) => Promise<unknown>]>([
    ['names an AMI', { imageId: OLD_AMI }, async () => {}],
    ['names a refresh', { undoes: 'run-0' }, async () => {}],
    ['is a dry run', { dryRun: true }, async () => {}],
    ['comes after a cancel', {}, (_, bench) => order(bench, { action: 'cancel', fleet: 'shop' })],
    ['comes after its end', {}, (refresh) => refresh.endRollout()],
    [
      'comes as it keeps its hosts',
      {},
      (refresh) => refresh.change({ progress: { phase: { is: 'stopping', verdict: { keepsNewHosts: true } } } }),
    ],
    ['meets a run that only pins groups', {}, (refresh) => refresh.change({ request: { pinOnly: true } })],
    ['meets a run that only points groups back', {}, (refresh) => refresh.change({ request: { pointBack: true } })],
    ['meets a refresh that has given up', {}, (refresh) => refresh.change({ ending: { outcome: 'failed' } })],
    ['meets a rollback', {}, (refresh) => refresh.change({ request: { rollback: true } })],
  ])('is refused as busy if it %s', (_, input, before) =>
    onBench([], async (bench) => {
      await before(await start(bench).beginRollout(), bench);
      expect((await rollBack(bench, input)).cause.code).toBe('busy');
      expect((await cancelOf(bench))?.rollback).toBeUndefined();
    }),
  );
});

describe('quarantine', () => {
  test('bans an AMI in the name of whoever first asked, and withdraws its proofs at once', () =>
    onBench([], async (bench) => {
      kit.beFollowed(bench);
      await roll(bench, NEW_AMI);
      expect(await ban(bench, NEW_AMI, { reason: 'leaks' })).toEqual({
        result: 'done',
        message: `Quarantined ${NEW_AMI} for every fleet, and withdrew its proofs. Still on it: shop. To take them off it: fleet-refresh quarantine ${NEW_AMI} --rollback`,
        runs: [],
      });
      const at = Date.now();
      await bench.wait(5);
      await ban(bench, NEW_AMI, { reason: 'again' });
      expect(await readBans(bench.table)).toEqual({ [NEW_AMI]: { at, by: 'ann', reason: 'leaks' } });
      expect(await readBanLog(bench.table)).toEqual([
        { action: 'quarantined', imageId: NEW_AMI, at: new Date(at).toISOString(), by: 'ann', reason: 'leaks' },
      ]);
      expect([(await ledgerOf(bench)).proofs, (await readProofs(bench.table)).fleets.get('shop')]).toEqual([
        [],
        { proofs: {} },
      ]);
    }));

  test('warns of an unknown AMI, and declines --rollback for it', () =>
    onBench([], async (bench) => {
      expect(await ban(bench, TYPO, { rollback: true })).toMatchObject({ result: 'bad-input' });
      expect(await readBans(bench.table)).toEqual({});
      expect((await ban(bench, TYPO)).message).toMatch(/EC2 does not list .* Check the ID\. No fleet runs it\.$/);
    }));

  test('rolls back a refresh to the AMI, and no other', () =>
    onBench([nextImage, liveAfterShop()], async (bench) => {
      await start(bench, { imageId: NEW_AMI }).beginRollout();
      await start(bench, { fleet: 'live', imageId: NEXT_AMI }).plan();
      expect(await ban(bench, NEW_AMI, { reason: 'leaks' })).toMatchObject({
        runs: [{ fleet: 'shop', runId: 'run-1' }],
        message: expect.stringContaining('Rolling back the refresh of shop.'),
      });
      expect([await cancelOf(bench), await cancelOf(bench, 'run-2')]).toEqual([
        { by: 'ann', reason: `${NEW_AMI} was quarantined (leaks)`, rollback: true },
        undefined,
      ]);
    }));

  const sharedCluster: Edit = (s) => {
    s.config.fleets.live.cluster = 'shop';
    s.world.LaunchTemplateVersions[1].LaunchTemplateData.UserData = s.launch.UserData;
    s.world.services.pop();
  };

  test('--rollback takes each fleet to its last good AMI, one at a time where they share a cluster', () =>
    onBench([nextImage, liveAfterShop(), sharedCluster], async (bench) => {
      for (const imageId of [NEW_AMI, NEXT_AMI]) await roll(bench, imageId);
      await roll(bench, NEXT_AMI, 'live');
      await start(bench, { keepImage: true, force: true }).finish();
      const { runs, message } = await ban(bench, NEXT_AMI, { rollback: true });
      expect([runs.map(({ fleet }) => fleet), message]).toEqual([
        ['shop', 'live'],
        expect.stringMatching(/Rolling back shop.* live\.$/),
      ]);
      const [shop, live] = running(bench);
      await shop.plan();
      expect(await live.step('Claim')).toMatchObject({ next: 'claim', waitSeconds: 15 });
      expect(await shop.finish()).toMatchObject({
        kind: 'rollback',
        imageId: NEW_AMI,
        requestedBy: 'ann',
        reason: `${NEXT_AMI} was quarantined`,
      });
      await live.plan();
      expect(await live.finish()).toMatchObject({ outcome: 'succeeded', imageId: OLD_AMI });
    }));

  test.each([
    ['succeeds', {}, 'unchanged', 2],
    ['fails', { verdict: BLAMED }, 'succeeded', 3],
  ])('--rollback waits for a refresh to another AMI, which %s', (_, end, outcome, records) =>
    onBench([nextImage], async (bench) => {
      await roll(bench, NEW_AMI);
      const refresh = await start(bench).beginRollout();
      expect((await ban(bench, NEW_AMI, { rollback: true })).runs).toHaveLength(1);
      const rollback = running(bench)[1];
      await refresh.finish(end);
      expect(await rollback.finish()).toMatchObject({ outcome });
      expect(await readHistory(bench.table, 'shop')).toHaveLength(records);
    }),
  );

  test('--rollback passes over an earlier AMI that is banned too', () =>
    onBench([nextImage], async (bench) => {
      for (const imageId of [NEW_AMI, NEXT_AMI]) await roll(bench, imageId);
      await ban(bench, NEW_AMI);
      await ban(bench, NEXT_AMI, { rollback: true });
      expect(await running(bench)[0].finish()).toMatchObject({ outcome: 'succeeded', imageId: OLD_AMI });
    }));

  test('--rollback leaves a fleet alone that another tool has meanwhile taken off the AMI', () =>
    onBench([nextImage], async (bench) => {
      for (const imageId of [NEW_AMI, NEXT_AMI]) await roll(bench, imageId);
      await ban(bench, NEXT_AMI, { rollback: true });
      await revertByHand(bench);
      expect(await running(bench)[0].finish()).toMatchObject({ outcome: 'unchanged' });
    }));

  test('--rollback gives up on a fleet that stays busy for a day', () =>
    onBench([nextImage], async (bench) => {
      await roll(bench, NEW_AMI);
      await start(bench).beginRollout();
      await ban(bench, NEW_AMI, { rollback: true });
      const rollback = running(bench)[1];
      await bench.wait(86_000);
      expect(await rollback.step('Claim')).toMatchObject({ next: 'claim', waitSeconds: 860 });
      await bench.wait(400);
      expect(await rollback.step('Claim')).toMatchObject({ next: 'record' });
    }));

  test('--rollback says what to do where history holds no way back, and names groups outside the fleet file', () => {
    const outsider: Edit = (s) => s.addFleet('other') && delete s.config.fleets.other;
    return onBench([outsider], async (bench) => {
      await start(bench).finish({ verdict: CANCELLED });
      expect((await ban(bench, OLD_AMI, { rollback: true })).message).toContain(
        'also run it, and are left alone: other-hosts.',
      );
      expect((await running(bench)[0].finish()).cause).toEqual({
        code: 'bad-input',
        message: expect.stringContaining('start shop --image AMI'),
      });
    });
  });

  test("--lift ends the ban and each fleet's own quarantine, and is logged", () =>
    onBench([liveAfterShop()], async (bench) => {
      expect((await ban(bench, NEW_AMI, { lift: true })).message).toContain('nothing was changed');
      await start(bench).finish({ verdict: BLAMED });
      expect((await ban(bench, NEW_AMI, { lift: true })).message).toContain(`of ${NEW_AMI}, for shop.`);
      expect(await ledgerOf(bench)).toMatchObject({ quarantines: [], attempts: [{ isReopened: true }] });
      await bench.wait(1);
      for (const imageId of [NEW_AMI, OLD_AMI]) await ban(bench, imageId);
      await kit.store(bench, { proofs: [kit.proof(NEW_AMI)] }, 'live');
      await bench.wait(1);
      expect((await ban(bench, NEW_AMI, { lift: true, reason: 'mended' })).message).toContain('for every fleet.');
      expect([Object.keys(await readBans(bench.table)), (await ledgerOf(bench, 'live')).proofs]).toEqual([
        [OLD_AMI],
        [],
      ]);
      const log = await readBanLog(bench.table);
      expect(log.map(({ action }) => action)).toEqual(['lifted', 'quarantined', 'quarantined', 'lifted']);
      expect(await readBanLog(bench.table, 5, log[0].at)).toMatchObject([{ by: 'ann', reason: 'mended' }]);
    }));

  test.each([
    [{}, 'imageId: missing'],
    [{ imageId: 'web' }, 'imageId: expected an AMI ID'],
    [{ imageId: NEW_AMI, fleet: 'shop' }, 'quarantine takes no "fleet"'],
    [{ imageId: NEW_AMI, lift: true, rollback: true }, 'either rollback or lift'],
  ])('refuses %j', (fields, message) =>
    onBench([], async (bench) => {
      expect(await order(bench, { action: 'quarantine', ...fields })).toEqual({
        result: 'bad-input',
        message: expect.stringContaining(message),
      });
    }),
  );
});
