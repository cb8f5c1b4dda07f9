import { describe, expect, test } from 'vitest';
import type { Phase, TemporaryChange, Verdict } from '../../../core/rollout/state/rollout.ts';
import type { Cursor } from '../../../core/workflow/cursor.ts';
import type { Run } from '../../../core/workflow/documents/runs.ts';
import { noteOutageStep } from '../../../core/workflow/ending.ts';
import { failSafePlanOf, needsMoreUndoing } from '../../../core/workflow/fail-safe.ts';
import type { ServiceConnection } from '../../../core/workflow/service.ts';
import {
  admitted,
  configFor,
  drainingFor,
  failed,
  failedInService,
  type Given,
  held,
  NEW,
  NOW,
  OLD,
  old,
  onTrial,
  proving,
  RESTORED,
  rolloutFor,
  terminating,
  untouched,
} from '../kit/index.ts';

const VERDICT: Verdict = { outcome: 'rolled-back', cause: { code: 'alarm', message: 'It fired.' }, blamesImage: false };
const BATCH = { is: 'landing' as const, since: NOW, healthy: [], landed: [] };
const RETURNING: Phase = { is: 'returning', verdict: VERDICT, group: 'web', since: NOW, batch: BATCH };
const BAKING: Phase = { is: 'baking', since: NOW };
const CLOSING: Phase = { is: 'closing', since: NOW };

function runFor(given: Given = {}, more: object = {}): Run {
  const { groups, cluster, steps, ...rollout } = configFor(given);
  const launch = { groups: Object.fromEntries(groups.map(({ name, forward, back }) => [name, { forward, back }])) };
  const fleet = { name: 'shop', cluster, steps, rollout };
  const plan = { groups, platform: 'linux' };
  return { id: 'run-1', fleet, request: {}, plan, launch, progress: rolloutFor(given), warnings: [], ...more } as Run;
}

const plansFor = (given?: Given, more?: object) => failSafePlanOf(runFor(given, more), NOW)?.groups ?? [];
const drain = (host: string): TemporaryChange => ({ of: 'drain', group: 'web', host });
const protection = (host: string, from = false): TemporaryChange => ({ of: 'protection', group: 'web', host, from });
const SUSPENDED: TemporaryChange = { of: 'process', group: 'web', name: 'AlarmNotification' };

describe("the fail-safe's plan", () => {
  test('of a healthy rollout cancels the refresh and points back, after ten minutes', () => {
    const pointBack = { templateId: 'lt-1', version: '2', imageId: 'ami-old', to: OLD };
    const nothing = { resume: [], reactivate: [], unprotect: [], admit: [], targets: [], waiting: [] };
    expect(failSafePlanOf(runFor({ hosts: { o1: old() } }), NOW)).toEqual({
      dueAt: '2026-01-01T00:10:00.000Z',
      groups: [{ name: 'web', cluster: 'main', hasTerminateSteps: false, refreshId: 'ours', pointBack, ...nothing }],
    });
  });

  test('exists from when the versions are made until the rollout is done', () => {
    expect(failSafePlanOf(runFor({}, { launch: undefined }), NOW)).toBeUndefined();
    expect(plansFor({ jobs: {} }, { progress: undefined }).map(({ pointBack }) => pointBack?.version)).toEqual([
      '2',
      undefined,
    ]);
    expect(failSafePlanOf(runFor({ phase: { is: 'done', since: NOW } }), NOW)).toBeUndefined();
  });

  test.each([
    ['launch', false],
    ['terminate', true],
  ] as const)(
    'of a fleet without ECS says whether a %s step must run before termination',
    (when, hasTerminateSteps) => {
      const step = { name: 's', run: 'true', timeout: 60, onFailure: 'fail' as const };
      const config = {
        cluster: undefined,
        steps: [
          { ...step, when },
          { ...step, when: 'batch' as const },
        ],
      };
      expect(plansFor({ config })).toMatchObject([{ cluster: '', hasTerminateSteps }]);
    },
  );

  test('undoes what the journal holds, for working hosts and for its own group only', () => {
    const hosts = {
      trial: onTrial(),
      theirs: onTrial(),
      bad: failedInService(),
      kept: failedInService(),
      out: terminating(),
      o1: old(),
    };
    const evicted = old({ state: drainingFor('evicted') });
    const drains = ['trial', 'bad', 'out', 'evicted', 'refused'].map(drain);
    const undo = [
      ...drains,
      SUSPENDED,
      protection('bad'),
      protection('o1'),
      protection('kept', true),
      protection('refused'),
    ];
    expect(plansFor({ hosts: { ...hosts, evicted, refused: failed() }, undo, jobs: {} })).toMatchObject([
      { resume: ['AlarmNotification'], reactivate: ['trial'], unprotect: ['bad'] },
      { resume: [], reactivate: [], unprotect: [] },
    ]);
  });

  const targeted = { times: { targeted: NOW } };
  const atTheGate = {
    n1: held(targeted),
    in: admitted(targeted),
    r1: held(RESTORED),
    r2: proving(RESTORED),
    r3: failed(RESTORED),
    out: terminating(targeted),
    warm: held({ lifecycle: 'Warmed:Pending:Wait' }),
    o1: old(),
  };

  test('admits only the hosts that a rollback needs, or that a poll has admitted', () => {
    expect(plansFor({ hosts: atTheGate, phase: RETURNING })).toMatchObject([
      { admit: ['in', 'r1', 'r2'], targets: [{ Id: 'n1' }], waiting: ['n1', 'r3', 'out'] },
    ]);
    expect(plansFor({ hosts: atTheGate })).toMatchObject([{ admit: ['in'] }]);
  });

  test('stays small for a large fleet', () => {
    const hosts = Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`n${n}`, held()]));
    expect(plansFor({ hosts })[0].waiting).toHaveLength(500);
  });

  const sameVersion = { back: { setting: NEW, imageId: 'ami-new', skipMatching: true } };
  const configuration = {
    forward: { setting: { LaunchConfigurationName: 'web' }, imageId: 'ami-new', skipMatching: false },
  };
  test.each<[string, Given, boolean, object?]>([
    ['whose rollout has just begun', { web: untouched() }, true],
    ['that is closing after a verdict', { phase: { ...CLOSING, verdict: VERDICT } as Phase }, true],
    ['whose rollout has not begun', { jobs: untouched() }, false],
    ['that was left as it is', { web: { progress: { launch: { is: 'left' } } } }, false],
    ['whose old version failed', { web: { progress: { prefersNewVersion: true } } }, false],
    ['whose rollback gave up for another reason', { web: { progress: { wayBackFailed: true } } }, true],
    ['whose versions are the same', { web: { config: sameVersion } }, false],
    ['that goes to a launch configuration', { web: { config: configuration } }, false],
    ['that has rolled out', { phase: CLOSING }, false],
    ['whose canary is being removed', { clock: { bakedAt: NOW } }, false],
    ['that is baking', { phase: BAKING }, false],
    ['in a rollback', {}, false, { request: { rollback: true } }],
    ['in a rollback that is itself being rolled back', { phase: RETURNING }, true, { request: { rollback: true } }],
  ])('decides whether to point back a group %s', (_, given, pointsBack, more) => {
    expect(plansFor(given, more).at(-1)?.pointBack !== undefined).toBe(pointsBack);
  });

  test.each([
    [{ InstanceType: 'm6i.large' }, false],
    [{ ImageId: 'ami-old' }, true],
    [{ LaunchTemplateSpecification: OLD.LaunchTemplate }, true],
  ])('sends the override %j only if it names a version or an AMI', (override, isSent) => {
    const base = { LaunchTemplateSpecification: OLD.LaunchTemplate };
    const LaunchTemplate = { ...base, Overrides: [{ InstanceType: 'm5.large' }, override] };
    const setting = { MixedInstancesPolicy: { LaunchTemplate, InstancesDistribution: { OnDemandBaseCapacity: 1 } } };
    const [{ pointBack }] = plansFor({
      web: { config: { back: { setting, imageId: 'ami-old', skipMatching: true } } },
    });
    expect(pointBack?.to).toEqual({ MixedInstancesPolicy: { LaunchTemplate: isSent ? LaunchTemplate : base } });
  });
});

test('a plan needs replacing only when there is more to undo', () => {
  const hosts = { o1: onTrial(), o2: onTrial() };
  const withUndo = (...undo: TemporaryChange[]): Run => runFor({ hosts, undo });
  expect(needsMoreUndoing(withUndo(drain('o1')), withUndo(drain('o1'), drain('o2')))).toBe(true);
  expect(needsMoreUndoing(runFor({}, { launch: undefined }), withUndo(SUSPENDED))).toBe(true);
  expect(needsMoreUndoing(withUndo(drain('o1'), SUSPENDED), withUndo(drain('o1')))).toBe(false);
});

describe('after the fail-safe', () => {
  const DOWN = { serviceError: {} };

  async function note(before: Run, cursor: Partial<Cursor> = {}) {
    const owned = { run: before, save: async (change: Partial<Run>) => void Object.assign(owned.run, change) };
    const state = { runId: 'run-1', error: { Error: 'Boom' }, failSafe: failSafePlanOf(before, NOW), ...cursor };
    const { next } = await noteOutageStep({} as ServiceConnection, owned, state);
    return { next, ...owned.run, phase: owned.run.progress?.phase };
  }

  test('a rollout begins a rollback, and records the removed hooks and the cancel as its own doing', async () => {
    const { next, phase, progress, errors } = await note(
      runFor({ undo: [SUSPENDED], jobs: untouched({ gated: false }) }),
    );
    const cause = { code: 'service-error', message: expect.stringMatching(/fail-safe.*polling kept failing/) };
    expect([next, errors]).toEqual(['roll', 1]);
    expect(phase).toMatchObject({ is: 'stopping', verdict: { outcome: 'rolled-back', blamesImage: false, cause } });
    expect(progress?.undo).toEqual([{ of: 'hooks', group: 'web', made: false, seen: false }, SUSPENDED]);
    expect(progress?.groups.map(({ refresh }) => refresh?.cancelled)).toEqual([true, undefined]);
  });

  test('a rollback begins again, with the same verdict', async () => {
    expect((await note(runFor({ phase: RETURNING }))).phase).toMatchObject({ is: 'stopping', verdict: VERDICT });
    const closing = { ...CLOSING, verdict: VERDICT } as Phase;
    expect((await note(runFor({ phase: closing }))).phase).toEqual(closing);
  });

  test.each([
    ['a bake goes on', BAKING, 0, {}, 'baking'],
    ['a bake whose polls fail a second time rolls back', BAKING, 1, {}, 'stopping'],
    ['a bake goes on if the whole service was down', BAKING, 2, DOWN, 'baking'],
    ['closing goes on', CLOSING, 1, {}, 'closing'],
    [
      'closing rolls back if the fail-safe ran an older plan that pointed the group back',
      CLOSING,
      0,
      { failSafe: failSafePlanOf(runFor({ jobs: untouched() }), NOW) },
      'stopping',
    ],
  ])('%s', async (_, phase, errors, cursor, next) => {
    expect((await note(runFor({ phase }, { errors }), cursor)).phase?.is).toBe(next);
  });

  test('only an outage of the whole service restarts the deadline for making progress', async () => {
    const movedAt = async (cursor: object) => (await note(runFor({ phase: CLOSING }), cursor)).progress?.clock.movedAt;
    const before = runFor().progress?.clock.movedAt;
    expect(await movedAt({})).toBe(before);
    expect(await movedAt(DOWN)).not.toBe(before);
  });

  test('the third failure in a row ends the refresh', async () => {
    const { next, ending, errors } = await note(runFor({ phase: RETURNING }, { errors: 2 }));
    expect([next, errors, ending?.outcome]).toEqual(['clean-up', 3, 'failed']);
    expect(ending?.cause?.message).toMatch(/cleanup shop\nIt was going back because: It fired/);
  });

  test.each([undefined, rolloutFor({ phase: { is: 'done', since: NOW } })])(
    'a run with no rollout is cleaned up',
    async (progress) => {
      expect((await note(runFor({}, { progress }))).next).toBe('clean-up');
    },
  );
});
