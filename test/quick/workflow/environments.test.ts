// Which steps of a refresh ask an earlier environment for its proofs, and what they make of the answer.
import { expect, test } from 'vitest';
import { writeHeartbeat, writeProofs } from '../../../core/workflow/documents/proofs.ts';
import { NEW_AMI, OLD_AMI } from '../../support/scenario.ts';
import { fleetWith, version } from '../kit/edits.ts';
import { type Bench, type Edit, onBench } from '../kit/index.ts';
import { order, setParameter } from '../kit/ledger.ts';
import { start } from '../kit/refresh.ts';

/** The fleet comes after the environment `staging`, which has proven these AMIs. Both share the bench's table. */
function afterStaging(proven: string[], edits: Edit[], body: (bench: Bench) => Promise<void>): Promise<void> {
  return onBench([version({ InstanceType: 'm6i.xlarge' }), ...edits], async (bench) => {
    const Credentials = { AccessKeyId: 'a', SecretAccessKey: 'b', SessionToken: 'c' };
    bench.intercept('sts:AssumeRole', () => ({ Credentials }));
    bench.fleet.afterEnvironments = [{ name: 'staging', account: '111122223333', region: 'us-east-1', soak: 0 }];
    await setParameter(bench, '{"table":"test"}', '/fleet-refresh/proofs');
    await writeProofs(bench.table, 'shop', Date.now(), { proofs: Object.fromEntries(proven.map((id) => [id, 0])) });
    await writeHeartbeat(bench.table, Date.now());
    await body(bench);
  });
}
const timesAsked = (bench: Bench): number => bench.inputsOf('sts:AssumeRole').length;

test.each<[string, object, string[], string]>([
  ['an automatic refresh', { trigger: 'schedule', imageId: NEW_AMI }, [], 'not-proven'],
  ['an automatic refresh', { trigger: 'schedule', imageId: NEW_AMI }, [NEW_AMI], 'change'],
  ['a refresh of start --all', { awaitTurn: true }, [], 'not-proven'],
  ["a person's start", {}, [], 'change'],
])('after its approval, %s (%j) of an AMI with the proofs %j in staging gets: %s', (_, input, proven, expected) =>
  afterStaging(proven, [fleetWith({ approval: true })], async (bench) => {
    const refresh = start(bench, input);
    await refresh.plan();
    await order(bench, { action: 'approve', fleet: 'shop' });
    await refresh.step('CheckApproval');
    expect(
      await refresh.step('TakeTurn').then(
        ({ next }) => next,
        ({ code }) => code,
      ),
    ).toBe(expected);
  }),
);

test('a start with --from-version is refused if staging loses the proof of its AMI during the approval', () =>
  afterStaging([NEW_AMI], [fleetWith({ approval: true })], async (bench) => {
    const refresh = start(bench, { version: 2 });
    await refresh.plan();
    await writeProofs(bench.table, 'shop', Date.now(), { proofs: {} });
    await order(bench, { action: 'approve', fleet: 'shop' });
    await refresh.step('CheckApproval');
    expect(await refresh.step('TakeTurn').catch(({ code }) => code)).toBe('not-proven');
  }));

test.each<[string[], string]>([
  [[], OLD_AMI],
  [[NEW_AMI], NEW_AMI],
])('with the proofs %j in staging, a start with --from-version picks %s', (proven, imageId) =>
  afterStaging(proven, [], async (bench) => {
    expect(await start(bench, { version: 2, dryRun: true }).finish()).toMatchObject({ outcome: 'planned', imageId });
  }),
);

test('an automatic refresh that names no AMI does not pick one that staging has not proven', () =>
  afterStaging([], [], async (bench) => {
    expect((await start(bench, { trigger: 'schedule' }).finish()).cause?.code).toBe('not-proven');
  }));

test("a person's start asks staging once, to warn that it skips the rule", () =>
  afterStaging([], [], async (bench) => {
    const { outcome, warnings } = await start(bench).finish();
    const message = expect.stringContaining('after (shop has not proven it in');
    expect([outcome, warnings, timesAsked(bench)]).toEqual(['succeeded', [{ code: 'rules-skipped', message }], 1]);
  }));

test("a person's start goes ahead with a warning if staging cannot be reached", () =>
  afterStaging([NEW_AMI], [], async (bench) => {
    bench.fail('sts:AssumeRole', 'AccessDenied');
    const { outcome, warnings } = await start(bench).finish();
    expect([outcome, warnings[0].message]).toEqual(['succeeded', expect.stringContaining('cannot be reached')]);
  }));

test.each<[string, object]>([
  ['an automatic refresh that does not wait, since the dispatcher just has', { trigger: 'schedule', imageId: NEW_AMI }],
  ['a refresh that keeps the AMI', { keepImage: true, force: true }],
])('staging is not asked by %s', (_, input) =>
  afterStaging([], [], async (bench) => {
    expect([(await start(bench, input).finish()).outcome, timesAsked(bench)]).toEqual(['succeeded', 0]);
  }),
);
