// Where a refresh asks the ledger: its choice of AMI, its plan, its turn, and just before its first write.
import { describe, expect, test } from 'vitest';
import { checkPlan } from '../../../core/workflow/ask-ledger.ts';
import { updateFirstSeen } from '../../../core/workflow/documents/first-seen.ts';
import { readLocks, updateBans } from '../../../core/workflow/documents/fleet-state.ts';
import { readHistory } from '../../../core/workflow/documents/history.ts';
import { readProofs } from '../../../core/workflow/documents/proofs.ts';
import { readSignals } from '../../../core/workflow/documents/runs.ts';
import { NEW_AMI, NEXT_AMI, OLD_AMI } from '../../support/scenario.ts';
import {
  fleetWith,
  following,
  instances,
  launching,
  on,
  SECOND_TEMPLATE,
  secondGroup,
  spec,
  version,
} from '../kit/edits.ts';
import { type Bench, type Edit, errorOf, type Loose, onBench } from '../kit/index.ts';
import * as kit from '../kit/ledger.ts';
import { BLAMED, BLAMELESS, CANCELLED, type Refresh, start } from '../kit/refresh.ts';

const { fact, ledgerOf, liveAfterShop, nextImage, order, proof, quarantine, store, withdrawal } = kit;
const ban = ({ table }: Bench, ...ids: string[]) =>
  updateBans(table, () => Object.fromEntries(ids.map((id) => [id, fact])));
const bigger = version({ InstanceType: 'm6i.xlarge' });
const young: Edit = (s) => (s.fleet.image.minAge = '30d');

/** The AMI of a dry run, with its cause or else its warnings. */
async function planned(bench: Bench, input = {}): Promise<string> {
  const { imageId, outcome, cause, warnings } = await start(bench, { dryRun: true, ...input }).finish();
  const ofLedger = warnings.map(({ code }) => code).filter((code) => /passed-over|skipped/.test(code));
  return [imageId, cause?.code ?? outcome, ...ofLedger].join(' ').trim();
}

describe('a start that names no AMI', () => {
  test.each<[string, Edit[], Loose, object, string]>([
    ['takes the newest', [nextImage], {}, {}, `${NEXT_AMI} planned`],
    [
      'passes over a quarantined one',
      [nextImage],
      { quarantines: [quarantine(NEXT_AMI, 'change')] },
      {},
      `${NEW_AMI} planned image-passed-over`,
    ],
    [
      'is refused if every newer AMI is withdrawn',
      [nextImage],
      { withdrawals: [withdrawal(NEXT_AMI), withdrawal(NEW_AMI)] },
      {},
      `${NEXT_AMI} image-quarantined`,
    ],
    [
      'takes a withdrawn AMI with --ignore-quarantine',
      [],
      { withdrawals: [withdrawal(NEW_AMI)] },
      { ignoreQuarantine: true },
      `${NEW_AMI} planned`,
    ],
    [
      'does not pick an older AMI than it runs because the newest is quarantined',
      [nextImage, launching({ ImageId: NEW_AMI })],
      { quarantines: [quarantine(NEXT_AMI)] },
      {},
      `${NEXT_AMI} image-quarantined`,
    ],
    [
      'picks an older AMI if the one that it runs is quarantined',
      [launching({ ImageId: NEW_AMI })],
      { quarantines: [quarantine(NEW_AMI)] },
      {},
      `${OLD_AMI} planned image-passed-over`,
    ],
    [
      'stays on one that only a forced refresh failed',
      [launching({ ImageId: NEW_AMI })],
      { quarantines: [quarantine(NEW_AMI, 'change')] },
      {},
      `${NEW_AMI} unchanged`,
    ],
    ['takes one whose tests passed', [kit.built('AVAILABLE')], {}, {}, `${NEW_AMI} planned`],
    ["is refused while Image Builder's tests are running", [kit.built('TESTING')], {}, {}, 'image-not-found'],
    ["never takes an AMI that failed Image Builder's tests", [kit.built('FAILED')], {}, {}, 'image-not-found'],
    [
      'is the only kind that obeys those tests: a person may name an AMI that failed them',
      [kit.built('FAILED')],
      {},
      { imageId: NEW_AMI },
      `${NEW_AMI} planned`,
    ],
    ["does not ask about another account's build", [kit.built('FAILED', '444455556666')], {}, {}, `${NEW_AMI} planned`],
    ['passes over minAge', [young], {}, {}, `${NEW_AMI} planned rules-skipped`],
    [
      'obeys minAge with --from-version, and keeps its AMI',
      [young, bigger],
      {},
      { version: 2 },
      `${OLD_AMI} planned image-passed-over`,
    ],
    [
      'keeps its AMI with --from-version if the newest is quarantined',
      [bigger],
      { quarantines: [quarantine(NEW_AMI, 'change')] },
      { version: 2 },
      `${OLD_AMI} planned image-passed-over`,
    ],
    ['says when the rule offers nothing', [fleetWith({ image: { name: 'none' } })], {}, {}, 'image-not-found'],
  ])('%s', (_, edits, held, input, expected) =>
    onBench(edits, async (bench) => {
      await store(bench, held);
      expect(await planned(bench, input)).toBe(expected);
    }),
  );
});

test('a start that passes over the newest AMI takes no other if the date of the running AMI is unknown', () =>
  onBench([nextImage], async (bench) => {
    await ban(bench, NEXT_AMI);
    await bench.call('ec2:DeregisterImage', { ImageId: OLD_AMI });
    expect(await planned(bench)).toBe(`${NEXT_AMI} image-quarantined`);
  }));

test('a queued start picks the newest AMI although an earlier fleet has yet to prove it', () =>
  onBench([liveAfterShop()], async (bench) => {
    expect(await planned(bench, { fleet: 'live', awaitTurn: true })).toBe(`${NEW_AMI} planned`);
  }));

test('without a table, the plan command finds no AMI quarantined and none proven', () =>
  onBench([liveAfterShop()], async (bench) => {
    await store(bench, { proofs: [proof(NEW_AMI)] });
    const refresh = start(bench, { fleet: 'live' });
    await refresh.plan();
    await ban(bench, NEW_AMI);
    const { problems, warnings } = await checkPlan(bench.aws, undefined, (await refresh.run()) as Loose, {
      asksEnvironments: false,
    });
    expect([problems, warnings]).toMatchObject([[], [{ message: expect.stringContaining('shop has not proven it') }]]);
  }));

describe("just before its first write, a refresh reads the fleet's image parameter again", () => {
  const writeAfter = (meanwhile: (bench: Bench) => unknown, input = {}) =>
    onBench([nextImage, kit.byParameter()], async (bench) => {
      const refresh = start(bench, input);
      await refresh.plan();
      await meanwhile(bench);
      return refresh.step('CreateVersion').then(
        () => 'written',
        ({ name, message }) => `${name}: ${message}`,
      );
    });

  test('and is refused if that is back on an older AMI', async () => {
    const why = `${NEW_AMI} was withdrawn: ${kit.PARAMETER} is back on ${OLD_AMI}.`;
    expect(await writeAfter((bench) => kit.setParameter(bench))).toContain(`Refusal: ${why}`);
  });

  test('and goes ahead if that has moved on to a newer AMI', async () => {
    expect(await writeAfter((bench) => kit.setParameter(bench, NEXT_AMI))).toBe('written');
  });

  test('and does not go ahead if that cannot be read', async () => {
    expect(await writeAfter((bench) => bench.fail('ssm:GetParameters', 'InternalServerError', 500))).not.toBe(
      'written',
    );
  });
});

test('a change that the gate blamed is refused, and its AMI may be named with other settings', () =>
  onBench([bigger], async (bench) => {
    expect(await start(bench).finish({ verdict: BLAMED })).toMatchObject({ quarantined: true });
    const { cause } = await start(bench, { imageId: NEW_AMI }).finish();
    expect(cause.message).toMatch(
      /was quarantined by fleet-refresh at .*boot-failed in run-1.*name this one with --image.*--keep-image.*add --ignore-quarantine/s,
    );
    expect(await planned(bench, { imageId: NEW_AMI, version: 2 })).toBe(`${NEW_AMI} planned`);
    await start(bench, { imageId: NEW_AMI, ignoreQuarantine: true }).finish();
    expect(await ledgerOf(bench)).toMatchObject({ quarantines: [], proofs: [{ imageId: NEW_AMI }] });
  }));

test('a ban also holds for the AMI that the fleet runs, once there is something to roll', () =>
  onBench([], async (bench) => {
    await ban(bench, OLD_AMI);
    expect(await planned(bench, { keepImage: true })).toBe(`${OLD_AMI} unchanged`);
    const { cause } = await start(bench, { keepImage: true, force: true }).finish();
    expect(cause.message).toContain(`fleet-refresh quarantine ${OLD_AMI} --lift`);
  }));

test("a person's start names each rule that it skips", () =>
  onBench(
    [liveAfterShop('1h', { image: { name: 'shop-*', minAge: '30d' }, window: { cron: '0 5 * * *', duration: '1h' } })],
    async (bench) => {
      const { warnings } = await start(bench, { fleet: 'live', dryRun: true }).finish();
      expect(warnings[0].message).toBe(
        "A person's start of live passes over minAge (it is not yet 30d old) and after (shop has not proven it) and window (it is closed).",
      );
    },
  ));

test('a later run of the same change must prove the services that a failed one left unproven', () =>
  onBench([], async (bench) => {
    await store(bench, { attempts: [kit.attempt(NEW_AMI, 'rolled-back', { owedServices: ['api'] })] });
    const refresh = start(bench);
    await refresh.plan();
    expect((await refresh.run()).owedServices).toEqual(['api']);
  }));

test('an automatic run of a change that has been attempted does nothing, and leaves no record', () =>
  onBench([], async (bench) => {
    await start(bench).finish({ verdict: CANCELLED });
    expect(await start(bench, { imageId: NEW_AMI, trigger: 'event' }).finish()).toMatchObject({ outcome: 'unchanged' });
    expect(await readHistory(bench.table, 'shop')).toHaveLength(1);
  }));

describe('after an approval', () => {
  async function approved(
    bench: Bench,
    fleet: string,
    meanwhile: () => Promise<unknown>,
    input = {},
  ): Promise<Refresh> {
    const refresh = start(bench, { fleet, imageId: NEW_AMI, trigger: 'event', ...input });
    expect(await refresh.plan()).toMatchObject({ next: 'approve' });
    await meanwhile();
    await order(bench, { action: 'approve', fleet });
    await refresh.step('CheckApproval');
    return refresh;
  }
  const live = liveAfterShop('0s', { approval: true });
  const proven = (more = {}) => ({ proofs: [proof(NEW_AMI, 0, more)] });

  test.each<[string, (bench: Bench) => Promise<unknown>, string | undefined]>([
    ['nothing has changed', async () => {}, undefined],
    ['the AMI is banned', (bench) => ban(bench, NEW_AMI), 'image-quarantined'],
    ['the earlier fleet has lost its proof', (bench) => store(bench, { proofs: [] }), 'not-proven'],
    ['the earlier fleet is failing', (bench) => store(bench, proven({ hold: { is: 'failed' } })), 'not-proven'],
    [
      'a deploy has excluded the AMI',
      async (bench) => bench.deployment.fleets[1].image.exclude.push(NEW_AMI),
      'image-not-found',
    ],
    ['the fleet is paused', (bench) => order(bench, { action: 'pause' }), 'paused'],
  ])('during which %s, the refresh is checked again', (_, meanwhile, code) =>
    onBench([live], async (bench) => {
      await store(bench, proven());
      const refresh = await approved(bench, 'live', () => meanwhile(bench));
      if (code) expect(await errorOf(refresh.step('TakeTurn'))).toMatchObject({ code });
      else expect(await refresh.step('TakeTurn')).toMatchObject({ next: 'change' });
      expect((await readLocks(bench.table)).live.rolling).toBe(!code);
    }),
  );

  test("a refresh waits an hour from when it finds an earlier fleet's health unknown, however long it has queued", () =>
    onBench([live], async (bench) => {
      const refresh = await approved(bench, 'live', () =>
        store(bench, proven({ hold: { is: 'inconclusive', why: 'x' } })),
      );
      await bench.wait(7200);
      await refresh.step('TakeTurn');
      await bench.wait(3599);
      expect(await refresh.step('TakeTurn')).toMatchObject({
        next: 'wait',
        waitSeconds: 60,
        found: { waitingFor: 'shop is not known to be healthy: x' },
      });
      await bench.wait(1);
      expect(await errorOf(refresh.step('TakeTurn'))).toMatchObject({
        code: 'not-proven',
        message: expect.stringContaining(`start live --image ${NEW_AMI}`),
      });
    }));

  test("that hour starts again once the earlier fleet's health has been known", () =>
    onBench([live, (s) => (s.config.maxConcurrent = 1)], async (bench) => {
      const unknown = proven({ hold: { is: 'inconclusive', why: 'x' } });
      const refresh = await approved(bench, 'live', () => store(bench, unknown));
      await start(bench).plan();
      for (const facts of [unknown, proven(), unknown]) {
        await store(bench, facts);
        expect(await refresh.step('TakeTurn')).toMatchObject({ next: 'wait' });
        await bench.wait(3600);
      }
    }));

  test('an automatic refresh waits for its window', () =>
    onBench([fleetWith({ approval: true, window: { cron: '1 9 * * *', duration: '1h' } })], async (bench) => {
      const refresh = await approved(bench, 'shop', async () => {});
      expect(await refresh.step('TakeTurn')).toMatchObject({
        next: 'wait',
        waitSeconds: 30,
        found: { waitingFor: 'the window' },
      });
      await bench.wait(60);
      expect(await refresh.step('TakeTurn')).toMatchObject({ next: 'change' });
    }));

  test.each([
    ['event', 'image-quarantined'],
    ['manual', undefined],
  ])('a parameter that was set back stops the AMI only if no person named it (trigger: %s)', (trigger, code) =>
    onBench([kit.byParameter(), fleetWith({ approval: true })], async (bench) => {
      const refresh = await approved(bench, 'shop', () => kit.setParameter(bench), { trigger });
      expect((await refresh.step('TakeTurn').catch((error) => error)).code).toBe(code);
    }),
  );

  test.each([
    [undefined, /^Nobody approved .* within 7d/],
    ['too late', /^ann rejected .* \(too late\)\./],
  ])('that timed out or was rejected (reason: %s), the refresh is refused', (reason, message) =>
    onBench([fleetWith({ approval: { timeout: '7d' } })], async (bench) => {
      const refresh = start(bench);
      expect(await refresh.plan()).toMatchObject({ waitSeconds: 7 * 86_400 });
      await refresh.step('AwaitApproval', {}, '');
      expect(bench.notices).toEqual([{ type: 'approval', runId: 'run-1' }]);
      if (reason) await order(bench, { action: 'reject', fleet: 'shop', reason });
      refresh.cursor.runId = 'run-1';
      expect(await errorOf(refresh.step('CheckApproval'))).toMatchObject({
        code: 'not-approved',
        message: expect.stringMatching(message),
      });
    }),
  );
});

test('a ban between the plan and the first write stops the refresh, and one after it does not stop a repeat of that step', () =>
  onBench([], async (bench) => {
    const refresh = start(bench);
    await refresh.plan();
    await ban(bench, NEW_AMI);
    expect(await errorOf(refresh.step('CreateVersion'))).toMatchObject({ code: 'image-quarantined' });
    expect(bench.inputsOf('ec2:CreateLaunchTemplateVersion')).toEqual([]);
    await ban(bench);
    await refresh.step('CreateVersion');
    await ban(bench, NEW_AMI);
    await refresh.step('CreateVersion');
    expect((await refresh.run()).imageCreatedAt).toBe(Date.parse('2026-02-15T00:00:00Z'));
  }));

describe('in the order of start --all', () => {
  test.each([
    ['succeeds', {}, 'succeeded'],
    ['is unproven', { isProven: false }, 'not-proven'],
    ['goes back', { verdict: BLAMELESS }, 'not-proven'],
  ])('a fleet waits for an earlier one that %s, and skips the soak', (_, end, expected) =>
    onBench([liveAfterShop('24h')], async (bench) => {
      const [shop, live] = [await start(bench).beginRollout(), start(bench, { fleet: 'live', awaitTurn: true })];
      await live.plan();
      expect(await live.step('TakeTurn')).toMatchObject({
        next: 'wait',
        waitSeconds: 30,
        found: { waitingFor: 'the refresh of shop' },
      });
      await shop.finish(end);
      const { outcome, cause } = await live.finish();
      expect(cause?.code ?? outcome).toBe(expected);
    }),
  );

  test('a fleet is refused if an earlier one is rolled back while it waits, and is told which run did that', () =>
    onBench([liveAfterShop('24h')], async (bench) => {
      await start(bench).finish();
      const live = start(bench, { fleet: 'live', awaitTurn: true, keepImage: true, force: true });
      await start(bench, { rollback: true }).finish();
      const message = expect.stringMatching(/after shop, whose rollback run-3 ended succeeded\..* start live$/);
      expect((await live.finish()).cause).toEqual({ code: 'not-proven', message });
    }));

  test('a start that found the earlier fleet busy does not stop a later fleet', () =>
    onBench([liveAfterShop('24h')], async (bench) => {
      const [shop, live] = [await start(bench).beginRollout(), start(bench, { fleet: 'live', awaitTurn: true })];
      await bench.wait(1);
      expect((await start(bench).finish()).cause.code).toBe('busy');
      await shop.finish();
      expect((await live.finish()).outcome).toBe('succeeded');
    }));

  test.each([
    ['while it waited', 0, 'not-proven'],
    ['before it began', 1, undefined],
  ])(
    'a change that keeps the AMI is stopped only by a failure during its wait (the earlier fleet failed %s)',
    (_, wait, code) =>
      onBench([liveAfterShop('24h')], async (bench) => {
        const shop = await start(bench).beginRollout();
        await bench.wait(1);
        await start(bench).finish();
        const begin = () => start(bench, { fleet: 'live', awaitTurn: true, keepImage: true, force: true });
        const early = wait ? undefined : begin();
        await shop.finish({ verdict: CANCELLED });
        await bench.wait(wait);
        await start(bench, { dryRun: true }).finish();
        expect((await (early ?? begin()).finish()).cause?.code).toBe(code);
      }),
  );
});

describe('going back to an older AMI', () => {
  const onNext = [nextImage, launching({ ImageId: NEXT_AMI })];
  const proofs = [OLD_AMI, NEW_AMI, NEXT_AMI].map((imageId) => proof(imageId));

  test('withdraws the newer ones before the first write, in later environments too', () =>
    onBench(onNext, async (bench) => {
      kit.beFollowed(bench);
      await store(bench, { proofs });
      await start(bench, { imageId: OLD_AMI, requestedBy: 'ann' }).beginRollout();
      const withdrawn = { by: 'ann', cause: 'reverted', reason: 'the fleet went back to an older AMI' };
      expect((await ledgerOf(bench)).withdrawals).toMatchObject([
        { imageId: NEXT_AMI, ...withdrawn },
        { imageId: NEW_AMI },
      ]);
      expect((await readProofs(bench.table)).fleets.get('shop')).toEqual({ proofs: { [OLD_AMI]: 0 } });
    }));

  test.each<[string, boolean, string[]]>([
    ['withdraws a deregistered AMI whose date the dispatcher has stored', true, [NEXT_AMI, NEW_AMI]],
    ['leaves a deregistered AMI of unknown date', false, [NEXT_AMI]],
  ])('%s', (_, isDateStored, withdrawn) =>
    onBench(onNext, async (bench) => {
      await store(bench, { proofs });
      const images = isDateStored ? { [NEW_AMI]: { createdAt: Date.parse('2026-02-15') } } : {};
      await updateFirstSeen(bench.table, (stored) => ({ ...stored, images }));
      await bench.call('ec2:DeregisterImage', { ImageId: NEW_AMI });
      await start(bench, { imageId: OLD_AMI }).beginRollout();
      expect((await ledgerOf(bench)).withdrawals.map(({ imageId }) => imageId)).toEqual(withdrawn);
    }),
  );

  test.each<[string, Edit[], object, string[], string[]]>([
    ['by a try withdraws nothing', onNext, { imageId: OLD_AMI, trialOnly: true }, [OLD_AMI, NEW_AMI, NEXT_AMI], []],
    ['by another tool is noticed on the way to the next', [nextImage], {}, [OLD_AMI, NEXT_AMI], [NEW_AMI]],
    [
      'by a followed version only costs the proofs',
      [following, ...onNext, version({ ImageId: NEW_AMI }), on('1'), instances(1, 1)],
      {},
      [OLD_AMI, NEW_AMI],
      [],
    ],
  ])('%s', (_, edits, input, proven, withdrawn) =>
    onBench(edits, async (bench) => {
      await store(bench, { proofs });
      await start(bench, input).beginRollout();
      const ledger = await ledgerOf(bench);
      expect([ledger.proofs, ledger.withdrawals].map((list) => list.map(({ imageId }) => imageId))).toEqual([
        proven,
        withdrawn,
      ]);
    }),
  );
});

test.each<[string, (bench: Bench) => Promise<unknown>]>([
  ['a ban', (bench) => ban(bench, NEW_AMI)],
  ['a withdrawal', (bench) => store(bench, { withdrawals: [withdrawal(NEW_AMI, 'unpublished')] })],
  ['a rollback', (bench) => order(bench, { action: 'rollback', fleet: 'shop' })],
])('%s that comes too late to stop a rollout keeps its AMI from being published', (_, late) =>
  onBench([kit.publishes], async (bench) => {
    const refresh = await start(bench).beginRollout();
    await late(bench);
    expect(await refresh.finish()).toMatchObject({ outcome: 'succeeded' });
    expect(await kit.published(bench)).toBe(OLD_AMI);
  }),
);

describe("a ban of the AMI in a followed fleet's second template", () => {
  const twoTemplates = [
    following,
    nextImage,
    version({ ImageId: NEW_AMI }),
    version({}, SECOND_TEMPLATE),
    version({ ImageId: NEXT_AMI }, SECOND_TEMPLATE),
    secondGroup({ LaunchTemplate: spec('1', SECOND_TEMPLATE) }),
  ];

  test("refuses a person's start, unless that ignores the quarantine", () =>
    onBench(twoTemplates, async (bench) => {
      await ban(bench, NEXT_AMI);
      expect((await start(bench).finish()).cause).toEqual({
        code: 'image-quarantined',
        message: expect.stringContaining(`quarantine ${NEXT_AMI} --lift`),
      });
      expect((await start(bench, { ignoreQuarantine: true }).finish()).outcome).toBe('succeeded');
    }));

  test('rolls back a refresh that is under way', () =>
    onBench(twoTemplates, async (bench) => {
      await start(bench).beginRollout();
      await order(bench, { action: 'quarantine', imageId: NEXT_AMI });
      expect((await readSignals(bench.table, 'run-1')).cancel).toMatchObject({ rollback: true });
    }));
});
