// The ledger's pure rules: what a fact covers, how facts change, and who may take what.
import { describe, expect, test } from 'vitest';
import { LEDGER_MIGRATIONS } from '../../../core/workflow/documents/ledger-migrations.ts';
import { isDoneWith, wasAttemptedByRefresh } from '../../../core/workflow/ledger/attempts.ts';
import { shouldReport, withEndedRun } from '../../../core/workflow/ledger/ended-run.ts';
import * as facts from '../../../core/workflow/ledger/facts.ts';
import { objectionsTo, whyNotTake } from '../../../core/workflow/ledger/may-take.ts';
import { proofOf, restrictionOn } from '../../../core/workflow/ledger/standing.ts';
import { proofsToPublish } from '../../../core/workflow/promotion.ts';
import type { Loose } from '../kit/index.ts';
import { attempt, fact, ledgerWith, proof, quarantine, withdrawal } from '../kit/ledger.ts';

const versions = (digest: string, number = 2) => ({ digest, numbers: { lt: number } });
const idsOf = (list: { imageId: string }[]) => list.map(({ imageId }) => imageId).join('');

describe('a quarantine', () => {
  const SUBJECTS = {
    same: { imageId: 'B', userDataDigest: 'x' },
    mended: { imageId: 'B', userDataDigest: 'y' },
    named: { imageId: 'B' },
    picked: { imageId: 'B', isPicked: true },
    version: { imageId: 'B', versions: versions('v', 9) },
    otherVersion: { imageId: 'B', versions: versions('w') },
    otherImage: { imageId: 'C', userDataDigest: 'x', isPicked: true },
  };
  test.each([
    ['image', { userDataDigest: 'x' }, 'same mended named picked version otherVersion'],
    ['change', { userDataDigest: 'x' }, 'same picked'],
    ['settings', { userDataDigest: 'x' }, 'same'],
    ['settings', {}, ''],
    ['change', { userDataDigest: 'x', versions: versions('v') }, 'picked version'],
    ['settings', { versions: versions('v') }, 'version'],
  ])('of scope %s with the fields %j covers the changes: %s', (scope, more, covered) => {
    const ledger = ledgerWith({ quarantines: [quarantine('B', scope, more)] });
    expect(
      Object.keys(SUBJECTS)
        .filter((name) => restrictionOn(ledger, {}, SUBJECTS[name]))
        .join(' '),
    ).toBe(covered);
  });

  const WHO = 'by ann at 1970-01-01T00:00:01Z (it leaks)';
  test.each([
    [{}, { B: fact }, {}, 'quarantined', 'ban', `B was quarantined for every fleet ${WHO}`],
    [
      {},
      { B: { at: 1500, by: 'bo' } },
      {},
      'quarantined',
      'ban',
      'B was quarantined for every fleet by bo at 1970-01-01T00:00:01Z',
    ],
    [{ quarantines: [quarantine('B')] }, {}, {}, 'quarantined', 'image', `B was quarantined ${WHO}`],
    [
      { quarantines: [quarantine('B', 'settings', SUBJECTS.same)] },
      {},
      SUBJECTS.same,
      'quarantined',
      'settings',
      `B with this user data was quarantined ${WHO}`,
    ],
    [
      { quarantines: [quarantine('B', 'change', SUBJECTS.version)] },
      {},
      SUBJECTS.version,
      'quarantined',
      'change',
      `B with version 9 of lt was quarantined ${WHO}`,
    ],
    [
      { quarantines: [quarantine('B', 'change', SUBJECTS.version)] },
      {},
      SUBJECTS.picked,
      'quarantined',
      'change',
      `B was quarantined ${WHO}`,
    ],
    [
      { withdrawals: [withdrawal('A'), withdrawal('B', 'unpublished')] },
      {},
      {},
      'withdrawn',
      'unpublished',
      `B was withdrawn ${WHO}`,
    ],
  ])('or withdrawal says who, when and why: %#', (held, bans, subject, standing, kind, message) => {
    expect(restrictionOn(ledgerWith(held), bans, { imageId: 'B', ...subject })).toMatchObject({
      standing,
      kind,
      message,
    });
  });
});

describe('the facts in a ledger:', () => {
  const proven = ledgerWith({
    proofs: [proof('A'), proof('B', 5)],
    watch: { imageId: 'B', since: 1, workingSince: 2 },
  });
  const newProof = (source: string, imageId = 'B'): Loose => ({ imageId, source, at: 9, by: 'us' });

  test('a second proof does not restart the soak, and replaces the first only if that came from finding the fleet on the AMI', () => {
    expect(facts.withProof(proven, newProof('watch'))).toBe(proven);
    const found = ledgerWith({ proofs: [proof('B', 5, { source: 'found', hold: { is: 'failed' } })] });
    expect(facts.withProof(found, newProof('found'))).toBe(found);
    expect(facts.withProof(found, newProof('refresh')).proofs).toEqual([
      { ...newProof('refresh'), soakingSince: 5, hold: { is: 'failed' } },
    ]);
    expect(facts.withProof(proven, newProof('found', 'C')).proofs.at(-1)).toMatchObject({
      imageId: 'C',
      soakingSince: 9,
    });
  });

  test.each([
    ['a withdrawal', (ledger) => facts.withWithdrawal(ledger, withdrawal('B'))],
    ['a quarantine of the AMI', (ledger) => facts.withQuarantine(ledger, quarantine('B'))],
    ['a quarantine by the gate', (ledger) => facts.withQuarantine(ledger, quarantine('B', 'change'))],
  ])('%s removes the proof, prevents a new one, and changes nothing when repeated', (_, edit) => {
    const after = edit(proven);
    expect([idsOf(after.proofs), after.watch]).toEqual(['A', { imageId: 'B', since: 1 }]);
    expect(facts.withProof(after, newProof('refresh'))).toBe(after);
    expect(edit(after)).toEqual(after);
  });

  test("quarantines of different settings are all kept, and leave the AMI's proof", () => {
    const given = [{ userDataDigest: 'x' }, { userDataDigest: 'y' }, { userDataDigest: 'y', versions: versions('v') }];
    const after = given.reduce(
      (ledger, more) => facts.withQuarantine(ledger, quarantine('B', 'settings', more)),
      proven,
    );
    expect([idsOf(after.proofs), after.quarantines.length]).toEqual(['AB', 3]);
    expect(facts.withQuarantine(after, quarantine('B', 'change', given[0])).quarantines).toHaveLength(4);
    expect(facts.withoutProof(proven, 'A').watch).toEqual(proven.watch);
  });

  test('the ledger keeps its latest hundred proofs, withdrawals and quarantines', () => {
    let ledger = ledgerWith();
    for (let n = 0; n <= 100; n++) {
      ledger = facts.withProof(ledger, newProof('refresh', `p${n}`));
      ledger = facts.withQuarantine(facts.withWithdrawal(ledger, withdrawal(`w${n}`)), quarantine(`q${n}`));
    }
    expect([ledger.proofs, ledger.withdrawals, ledger.quarantines].map((list) => list[0].imageId)).toEqual([
      'p1',
      'w1',
      'q1',
    ]);
  });

  test("a success ends the fleet's own quarantine and withdrawal of the AMI, but not the publisher's withdrawal", () => {
    const held = ledgerWith({
      quarantines: [quarantine('B'), quarantine('B', 'change', { userDataDigest: 'x' }), quarantine('C', 'change')],
      withdrawals: [withdrawal('B'), withdrawal('B', 'unpublished'), withdrawal('C')],
    });
    const after = facts.withSuccess(held, { imageId: 'B', userDataDigest: 'y' });
    expect(after.quarantines.map(({ imageId, scope }) => `${imageId} ${scope}`)).toEqual(['B settings', 'C change']);
    expect(after.withdrawals.map(({ imageId, cause }) => `${imageId} ${cause}`)).toEqual([
      'B unpublished',
      'C reverted',
    ]);
  });

  test('a lift lets one AMI be tried again, and removes its proof only if the AMI was banned', () => {
    const attempts = [attempt('B', 'rolled-back', { retry: { at: 9 } }), attempt('C', 'cancelled')];
    const base = { ...proven, attempts, refusal: { imageId: 'B' } };
    expect(facts.withLift(base, 'B', {})).toBe(base);
    for (const held of [
      { quarantines: [quarantine('B', 'settings'), quarantine('C')] },
      { withdrawals: [withdrawal('B'), withdrawal('C')] },
    ]) {
      const after = facts.withLift({ ...base, ...held }, 'B', { isInUse: true });
      expect([idsOf(after.proofs), idsOf([...after.quarantines, ...after.withdrawals]), after.refusal]).toEqual([
        'AB',
        'C',
        undefined,
      ]);
      expect(['B', 'C'].map((imageId) => isDoneWith(after, { imageId }, 0))).toEqual([false, true]);
      expect(after.attempts[0].retry).toBeUndefined();
    }
    expect(facts.withLift(base, 'A', { wasBanned: true })).toMatchObject({
      proofs: [{ imageId: 'B' }],
      refusal: { imageId: 'B' },
    });
  });

  test('a lift does not reopen the last refresh while the fleet still runs its AMI', () => {
    const ledger = ledgerWith({ attempts: [attempt('B')] });
    const lifted = [true, false].map((isInUse) => facts.withLift(ledger, 'B', { wasBanned: true, isInUse }));
    expect(lifted.map(({ attempts }) => attempts[0].isReopened)).toEqual([undefined, true]);
  });

  test('later environments see only proofs from a refresh or a health check that are neither on hold nor banned', () => {
    const proofs = [
      proof('A', 1, { soakingSince: 7 }),
      proof('B', 2, { source: 'found' }),
      proof('C', 3, { hold: { is: 'failed' } }),
      proof('D', 4, { hold: { is: 'inconclusive' } }),
      proof('E', 5),
      proof('F', 6, { source: 'watch' }),
    ];
    expect(proofsToPublish(ledgerWith({ proofs }), { E: fact })).toEqual({
      proofs: { A: 7, F: 6 },
      inconclusive: ['D'],
    });
    expect(proofsToPublish(ledgerWith(), {})).toStrictEqual({ proofs: {} });
    expect(proofOf(ledgerWith({ proofs }), { E: fact }, 'E')).toBeUndefined();
  });
});

describe('a run that has ended', () => {
  function after(ledger: Loose, ending: Loose, { changes = ['ImageId'], at = 5, ...more }: Loose = {}) {
    const plan = { userDataDigest: 'x', changes };
    const run = { id: 'run', fleet: { automatic: true }, request: {}, plan, ...more.run };
    const endedAt = new Date(at).toISOString();
    const record = { id: 'run', imageId: 'B', kind: 'refresh', trigger: 'event', warnings: [], endedAt, ...ending };
    return withEndedRun(ledgerWith(ledger), { run, record, ending, cancel: more.cancel });
  }
  const GOOD = { outcome: 'succeeded' };
  const BLAMED = { outcome: 'rolled-back', cause: { code: 'alarm' }, blamesImage: true };
  const refused = (code: string, more = {}) => ({
    outcome: 'refused',
    cause: { code, message: 'm'.repeat(600) },
    ...more,
  });

  test('proves its AMI, and keeps its date and the crash rates that its soak is judged by', () => {
    const services = [
      {
        name: 'api',
        old: {
          crashes: [
            ['a:1', 2],
            ['a:2', 3],
          ],
          seconds: 99.6,
        },
      },
    ];
    expect(
      after({ refusal: {} }, GOOD, { run: { imageCreatedAt: 3, progress: { groups: [], evidence: { services } } } }),
    ).toEqual(
      ledgerWith({
        attempts: [{ imageId: 'B', outcome: 'succeeded', endedAt: 5, imageCreatedAt: 3 }],
        proofs: [{ imageId: 'B', source: 'refresh', at: 5, soakingSince: 5, by: 'fleet-refresh', reason: 'run' }],
        watch: { imageId: 'B', since: 5, crashRates: { api: { crashes: 5, taskSeconds: 100 } } },
      }),
    );
    expect(after({}, { ...GOOD, warnings: [{ code: 'unproven' }] }).proofs).toEqual([]);
    expect(after({ attempts: [attempt('B', 'failed', { imageCreatedAt: 3 })] }, GOOD).attempts).toMatchObject([
      { imageCreatedAt: 3 },
    ]);
  });

  test.each([
    ['a new AMI', ['ImageId', 'UserData'], 'change', true],
    ['a forced refresh', [], 'change', true],
    ['new user data', ['UserData'], 'settings', false],
  ])('quarantines %s that is to blame', (_, changes, scope, isGated) => {
    const ledger = after({}, BLAMED, { changes });
    expect(ledger.quarantines).toEqual([
      { imageId: 'B', userDataDigest: 'x', code: 'alarm', scope, at: 5, by: 'fleet-refresh', reason: 'alarm in run' },
    ]);
    expect(wasAttemptedByRefresh(ledger, 'B')).toBe(isGated);
    expect(wasAttemptedByRefresh(ledger, 'A')).toBe(false);
  });

  test.each([
    ['succeeded', {}, true],
    ['unchanged', {}, false],
    ['succeeded', { keptImage: true }, false],
  ])(
    'with only new user data, after an attempt that ended %s %j, does not change whether a refresh brought the AMI',
    (outcome, more, isGated) => {
      const attempts = [attempt('B', outcome, more), attempt('A')];
      expect(wasAttemptedByRefresh(after({ attempts }, GOOD, { changes: ['UserData'] }), 'B')).toBe(isGated);
    },
  );

  test("is quarantined in a person's name if they rolled it back, however it ended, once it had begun", () => {
    const cancel = { by: 'ann', reason: 'slow', rollback: true };
    const begun = { cancel, run: { progress: {} } };
    const ordered = { outcome: 'rolled-back', cause: { code: 'ordered' } };
    for (const ending of [ordered, GOOD])
      expect(after({}, ending, begun)).toMatchObject({
        proofs: [],
        quarantines: [{ scope: 'image', code: 'ordered', by: 'ann', reason: 'slow' }],
      });
    expect(after({}, ordered, { ...begun, changes: ['UserData'] }).quarantines).toMatchObject([{ scope: 'settings' }]);
    expect(
      after({}, ordered, { cancel, run: { progress: {}, request: { trialOnly: true } } }).quarantines,
    ).toHaveLength(1);
    expect(after({}, ordered, { cancel }).quarantines).toEqual([]);
    expect(after({}, { outcome: 'cancelled' }, { ...begun, cancel: { by: 'ann' } }).quarantines).toEqual([]);
    expect(after({}, { ...BLAMED, kind: 'rollback' }).quarantines).toEqual([]);
  });

  test("leaves the ledger alone if it was a dry run, a person's refused start, refused as busy or paused, or without an AMI", () => {
    expect(after({}, BLAMED, { run: { request: { dryRun: true } } })).toEqual(ledgerWith());
    const endings = [
      refused('efs-unreachable', { trigger: 'manual' }),
      refused('busy'),
      refused('paused'),
      { outcome: 'cancelled', imageId: null },
    ];
    for (const ending of endings) expect(after({}, ending)).toEqual(ledgerWith());
    expect(after({}, { outcome: 'failed' }, { run: { request: { trialOnly: true } } }).attempts).toHaveLength(1);
  });

  test.each([
    ['failed', { is: 'failed', why: 'a fresh host of it failed in run' }],
    ['passed', undefined],
  ])("with a control that %s decides whether the old AMI's soak starts again", (result, hold) => {
    const ending = { outcome: 'rolled-back', previousImageId: 'A', control: { result } };
    expect(after({ proofs: [proof('Z'), proof('A')] }, ending).proofs.map((it) => it.hold)).toEqual([undefined, hold]);
  });

  test('is reported once for each distinct refusal', () => {
    const first = after({}, refused('efs-unreachable'));
    const again = after(first, refused('efs-unreachable'), { at: 9, run: { id: 'second' } });
    expect(again.refusal).toEqual({
      imageId: 'B',
      runId: 'run',
      code: 'efs-unreachable',
      message: 'm'.repeat(500),
      since: 5,
      triedAt: 9,
    });
    const tells = (ending: Loose, request = {}) =>
      shouldReport({ request } as Loose, { id: 'second', imageId: 'B', trigger: 'event', ...ending }, again);
    expect([refused('efs-unreachable'), refused('busy'), { outcome: 'unchanged' }].map((it) => tells(it))).toEqual([
      false,
      false,
      false,
    ]);
    const news = [
      refused('efs-unreachable', { id: 'run' }),
      refused('efs-unreachable', { imageId: 'C' }),
      refused('user-data-lint'),
      refused('busy', { trigger: 'chat' }),
      GOOD,
    ];
    expect(news.map((it) => tells(it))).toEqual(news.map(() => true));
    expect([{ outcome: 'unchanged', trigger: 'manual' }, GOOD].map((it) => tells(it, { leaveImageId: 'B' }))).toEqual([
      false,
      true,
    ]);
  });

  test('with nothing to do leaves the earlier outcome, and notes new version numbers', () => {
    const unchanged = { outcome: 'unchanged' };
    const waiting = { attempts: [attempt('B', 'rolled-back', { retry: { at: 6 } })] };
    expect(after(waiting, unchanged)).toEqual(ledgerWith(waiting));
    expect(after(waiting, unchanged, { at: 6 }).attempts).toEqual([attempt('B', 'unchanged', { endedAt: 6 })]);
    const known = {
      attempts: [attempt('A'), attempt('B', 'succeeded', { versions: versions('v'), isReopened: true })],
    };
    expect(after(known, unchanged, { run: { discovery: { versions: versions('v', 3) } } }).attempts).toEqual([
      attempt('A'),
      attempt('B', 'succeeded', { versions: versions('v', 3) }),
    ]);
  });
});

describe('whether a fleet may take a change:', () => {
  const STAGING = { name: 'staging', account: '1', region: 'r', soak: 10 };
  const fleetWith = (rules = {}): Loose => ({ name: 'web', image: { minAge: 0 }, after: [], ...rules });
  const OFFER = { imageId: 'B', createdAt: 0, isNewImage: true };
  const knowing = (ledgers: Loose = {}, more = {}): Loose => ({
    now: 10_000,
    bans: {},
    ledgers: new Map(Object.entries(ledgers).map(([name, held]) => [name, ledgerWith(held)])),
    ...more,
  });
  const answering = (answer: Loose) => ({ upstream: new Map([['staging', answer]]) });
  const publishing = (proofs: Loose) => answering({ fleets: new Map([['web', proofs]]) });

  const CASES = {
    quarantined: [knowing({ web: { quarantines: [quarantine('B')] } }), {}, {}],
    withdrawn: [knowing({ web: { withdrawals: [withdrawal('B')] } }), {}, {}],
    untested: [knowing(), {}, { tests: 'running' }],
    'min-age': [knowing(), { image: { minAge: 11 } }, {}],
    after: [knowing(), { after: [{ fleet: 'first', soak: 0 }] }, {}],
    soak: [knowing({ first: { proofs: [proof('B', 1)] } }), { after: [{ fleet: 'first', soak: 10 }] }, {}],
    unknown: [knowing({}, answering({ silence: 'no' })), { afterEnvironments: [STAGING] }, {}],
  };
  const ALL = Object.keys(CASES).join(' ');
  test.each([
    ['the schedule', { trigger: 'schedule' }, true, ALL],
    ['a start', {}, true, 'quarantined withdrawn untested'],
    ['a start that names it', {}, false, 'quarantined withdrawn'],
    ['--ignore-quarantine', { ignoreQuarantine: true }, false, ''],
    ['--from-version', { version: 2 }, true, ALL],
    ['--from-version that names it', { version: 2 }, false, 'quarantined withdrawn'],
    ['--all', { awaitTurn: true }, false, 'quarantined withdrawn after unknown'],
  ])('%s is stopped only by the objections that apply to it', (_, asker, isPicked, expected) => {
    const held = Object.values(CASES).flatMap(
      ([knowledge, rules, offer]) =>
        whyNotTake(knowledge, fleetWith(rules), { ...OFFER, ...offer, isPicked }, { trigger: 'manual', ...asker })
          ?.code ?? [],
    );
    expect(held.join(' ')).toBe(expected);
  });

  test('the AMI that it runs only has to be free of quarantine and withdrawal', () => {
    const codes = Object.values(CASES).flatMap(([knowledge, rules, offer]) =>
      objectionsTo(knowledge, fleetWith(rules), { ...OFFER, ...offer, isNewImage: false }),
    );
    expect(codes.map(({ code }) => code)).toEqual(['quarantined', 'withdrawn']);
  });

  test.each([
    [{ minAge: 10 }, {}, []],
    [{ minAge: 0 }, { createdAt: 20_000 }, []],
    [{ minAge: 11 }, {}, [{ code: 'min-age', message: 'it is not yet 11s old', until: 11_000 }]],
    [{ minAge: 0 }, { tests: 'failed' }, [{ code: 'untested', message: "B failed Image Builder's tests" }]],
    [
      { minAge: 0 },
      { tests: 'running' },
      [{ code: 'untested', message: "B has not yet passed Image Builder's tests" }],
    ],
  ])('the image rule %j and the offer %j raise the expected objection', (image, offer, expected) => {
    expect(objectionsTo(knowing(), fleetWith({ image }), { ...OFFER, ...offer })).toEqual(expected);
  });

  const held = (is: string, at = 0) => ({ proofs: [proof('B', at, { hold: { is, why: 'why' } })] });
  test.each([
    [{ proofs: [proof('B')] }, 10, undefined],
    [{ proofs: [proof('B', 20_000)] }, 0, undefined],
    [
      { proofs: [proof('B', 0, { soakingSince: 1 })] },
      10,
      { code: 'soak', message: 'it is soaking in first', until: 10_001 },
    ],
    [{ proofs: [proof('A')] }, 0, { code: 'after', message: 'first has not proven it' }],
    [
      { withdrawals: [withdrawal('B')] },
      0,
      { code: 'after', message: expect.stringMatching(/^in first, B was withdrawn by ann/) },
    ],
    [held('failed'), 0, { code: 'after', message: 'its soak starts again when first is healthy: why' }],
    [held('inconclusive'), 0, { code: 'soak', message: 'first is not known to be healthy: why', isInconclusive: true }],
    [held('inconclusive', 1), 10, { code: 'soak', message: 'it is soaking in first', until: 10_001 }],
  ])(
    'an earlier fleet with the ledger %j and a soak of %i seconds raises the expected objection',
    (first, soak, expected) => {
      expect(objectionsTo(knowing({ first }), fleetWith({ after: [{ fleet: 'first', soak }] }), OFFER)[0]).toEqual(
        expected,
      );
    },
  );

  const WHERE = 'staging (account 1, r)';
  test.each([
    [{}, undefined],
    [publishing({ proofs: { B: 0 } }), undefined],
    [publishing({ proofs: { original: 0 } }), undefined],
    [publishing({ proofs: { B: 1 } }), { code: 'soak', message: `it is soaking in ${WHERE}`, until: 10_001 }],
    [
      publishing({ proofs: {}, inconclusive: ['B'] }),
      { code: 'soak', message: `web is not known to be healthy in ${WHERE}`, isInconclusive: true },
    ],
    [publishing({ proofs: {}, inconclusive: ['original'] }), expect.objectContaining({ isInconclusive: true })],
    [answering({ fleets: new Map() }), { code: 'after', message: `web has not proven it in ${WHERE}` }],
    [
      { upstream: new Map() },
      { code: 'unknown', message: `${WHERE} cannot be reached: it was not asked`, isInconclusive: true },
    ],
  ])("an earlier environment's answer raises the expected objection: case %#", (upstream, expected) => {
    const [objection] = objectionsTo(knowing({}, upstream), fleetWith({ afterEnvironments: [STAGING] }), {
      ...OFFER,
      copyOf: 'original',
    });
    const { environment, ...rest } = objection ?? {};
    expect([objection && rest, environment]).toEqual([expected, expected && 'staging']);
  });

  test('objections with no known end come first, and then the soak that ends last', () => {
    const after = [20, 40, 0, 30].map((soak) => ({ fleet: `f${soak}`, soak }));
    const proven = { proofs: [proof('B')] };
    const objections = objectionsTo(knowing({ f20: proven, f30: proven, f40: proven }), fleetWith({ after }), OFFER);
    expect(objections.map(({ until }) => until)).toEqual([undefined, 40_000, 30_000, 20_000]);
  });
});

describe('a ledger of format 1', () => {
  const migrate = (...attempts: Loose[]): Loose =>
    LEDGER_MIGRATIONS[0]({ attempts, refusal: { code: 'kept' } } as never);
  const blamed = (more = {}) =>
    attempt('B', 'rolled-back', { endedAt: 3, quarantine: { userDataDigest: 'x', code: 'alarm' }, ...more });
  const good = (imageId: string, endedAt: number, more = {}) =>
    attempt(imageId, 'succeeded', { endedAt, provenAt: endedAt, ...more });

  test('keeps its attempts, proofs, quarantines and refusal', () => {
    expect(migrate(good('A', 1), blamed())).toEqual({
      attempts: [attempt('A', 'succeeded', { endedAt: 1 }), attempt('B', 'rolled-back', { endedAt: 3 })],
      proofs: [
        { imageId: 'A', source: 'refresh', at: 1, soakingSince: 1, by: 'fleet-refresh', reason: 'a refresh proved it' },
      ],
      withdrawals: [],
      quarantines: [
        {
          imageId: 'B',
          userDataDigest: 'x',
          code: 'alarm',
          scope: 'change',
          at: 3,
          by: 'fleet-refresh',
          reason: 'alarm',
        },
      ],
      refusal: { code: 'kept' },
    });
  });

  const undone = (more = {}) => attempt('B', 'rolled-back', { endedAt: 4, ...more });
  const v = { versions: versions('v') };
  test.each([
    ['failed user data on a proven AMI', [blamed({ provenAt: 1 })], 'B', ['settings']],
    ['failed user data on an AMI that it always ran', [blamed({ keptImage: true })], '', ['settings']],
    ['a failed version, then a good one', [blamed(v), good('B', 5)], 'B', ['settings']],
    ['a failed version, then another AMI', [blamed(v), good('C', 5), attempt('B', 'cancelled')], 'C', ['change']],
    ['a proof, then a run with nothing to do', [good('B', 1, v), attempt('B', 'unchanged')], 'B', []],
    ['a proof, then a failure', [good('B', 1, v), blamed()], '', ['change']],
    ["a person's rollback", [undone(), good('A', 4)], 'A', ['image']],
    ["a person's rollback of a version", [undone(v), good('B', 4)], 'B', ['settings']],
    ['a rollback, and that AMI again by a version', [undone(), good('A', 4), good('B', 6, v)], 'BA', []],
    ['a refresh that went back without blame', [undone(), good('C', 5)], 'C', []],
    ['two runs that ended at once', [undone({ outcome: 'cancelled' }), good('C', 4)], 'C', []],
  ])('is migrated correctly after %s', (_, attempts, proofs, scopes) => {
    const ledger = migrate(...attempts);
    expect([idsOf(ledger.proofs), ledger.quarantines.map(({ scope }) => scope)]).toEqual([proofs, scopes]);
  });
});
