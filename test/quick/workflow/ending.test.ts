// The steps that change the account before and after the rollout, and those that follow an error.
import { describe, expect, it } from 'vitest';
import { verdictOf } from '../../../core/rollout/state/rollout.ts';
import { updateSignals } from '../../../core/workflow/documents/runs.ts';
import { causeOf } from '../../../core/workflow/ending.ts';
import { NEW_AMI, OLD_AMI } from '../../support/scenario.ts';
import { fleetWith, on } from '../kit/edits.ts';
import { type Bench, errorOf, GROUP, onBench, START, TEMPLATE } from '../kit/index.ts';
import { BLAMED, CANCELLED, type Refresh, type RolloutEnd, start } from '../kit/refresh.ts';
import { stateOf } from '../launch/support.ts';

const PUBLISHES = fleetWith({ publish: '/shop/ami' });
const ERROR = { error: { Error: 'States.TaskFailed', Cause: 'It broke.' } };
const published = ({ cloud }: Bench) => cloud.account.platform.parameters.valueOf('/shop/ami');

describe('the parameter that a fleet publishes', () => {
  it.each<[string, RolloutEnd, string]>([
    ['gets a proven AMI', {}, NEW_AMI],
    ['does not get an AMI that rolled out unproven', { isProven: false }, OLD_AMI],
    ['does not get an AMI that was rolled back, though a host passed', { verdict: BLAMED, isProven: true }, OLD_AMI],
    ['does not get an AMI whose refresh was cancelled', { verdict: CANCELLED, isProven: true }, OLD_AMI],
    [
      'does not get an AMI that only passed a try',
      { verdict: { outcome: 'trial-passed', blamesImage: false }, isProven: true },
      OLD_AMI,
    ],
  ])('%s', (_, end, expected) =>
    onBench([PUBLISHES], async (bench) => {
      const refresh = await start(bench).endRollout(end);
      const { found } = await refresh.step('Promote');
      expect([published(bench), found]).toEqual([
        expected,
        expected === NEW_AMI ? { published: '/shop/ami' } : undefined,
      ]);
    }),
  );

  it('keeps what it held when the refresh began', () =>
    onBench([PUBLISHES, (s) => (s.world.Parameters = [{ Name: '/shop/ami', Value: 'earlier' }])], async (bench) => {
      await start(bench).beginRollout();
      expect(published(bench)).toBe('earlier');
    }));

  it('is not written unless the fleet file names one', () =>
    onBench([], async (bench) => {
      await start(bench).finish();
      expect(bench.inputsOf('ssm:PutParameter')).toEqual([]);
    }));

  it('waits for the end of the rollout', () =>
    onBench([PUBLISHES], async (bench) => {
      const refresh = await start(bench).beginRollout();
      await refresh.step('Promote').catch(() => {});
      expect(published(bench)).toBe(OLD_AMI);
      expect((await errorOf(refresh.step('Record'))).message).toBe('Refresh run-1 has not ended.');
    }));
});

describe('CreateVersion', () => {
  it('keeps its first journal when it runs again, and says what it made', () =>
    onBench([on('$Latest')], async (bench) => {
      const refresh = start(bench);
      await refresh.plan();
      for (const _ of [1, 2])
        expect((await refresh.step('CreateVersion')).found).toEqual({ versions: [`${TEMPLATE}:2`] });
      const { stage, launchJournal } = await refresh.run();
      expect([stage, launchJournal?.groups[0].original.LaunchTemplate?.Version]).toEqual(['changing', '$Latest']);
      const fields = { runId: 'run-1', fleet: 'shop' };
      expect(bench.logs.at(-1)).toEqual({ level: 'INFO', message: 'CreateVersion', fields });
    }));

  it('changes nothing after a cancel, or without a plan', () =>
    onBench([], async (bench) => {
      const refresh = start(bench);
      await refresh.step('Claim');
      expect((await errorOf(refresh.step('CreateVersion'))).message).toContain('not been through Preflight');
      await refresh.plan();
      await updateSignals(bench.table, 'run-1', () => ({ cancel: { by: 'alice' } }));
      expect((await errorOf(refresh.step('CreateVersion'))).name).toBe('Cancelled');
      expect([(await refresh.close()).outcome, await stateOf(bench)]).toEqual(['cancelled', '1: old*']);
    }));

  it('turns a denied call into a refusal, and leaves any other error to be retried', () =>
    onBench([], async (bench) => {
      const refresh = start(bench);
      await refresh.plan();
      bench.fail('ec2:CreateLaunchTemplateVersion', 'InternalFailure', 500);
      expect((await errorOf(refresh.step('CreateVersion'))).name).toBe('InternalFailure');
      expect((await refresh.run()).ending).toBeUndefined();
      bench.fail('ec2:CreateLaunchTemplateVersion', 'UnauthorizedOperation', 403);
      expect(await errorOf(refresh.step('CreateVersion'))).toMatchObject({
        name: 'Refusal',
        cause: { name: 'UnauthorizedOperation' },
      });
      const cause = {
        code: 'access-denied',
        message: expect.stringMatching(/^Unauthorized.*\n.*fleet-refresh permissions/),
      };
      expect((await refresh.run()).ending).toEqual({ outcome: 'refused', cause });
    }));
});

describe('CleanUp', () => {
  const leaveAlone = async (refresh: Refresh): Promise<void> => {
    const { progress } = await refresh.run();
    progress.groups[0].launch = { is: 'left' };
    await refresh.change({ progress });
  };

  it.each<[string, (refresh: Refresh) => Promise<unknown>, string]>([
    ['moves $Default after a success', (refresh) => refresh.endRollout(), '$Default: old new*'],
    [
      'restores $Default after a rollback',
      (refresh) => refresh.endRollout({ verdict: BLAMED }),
      '$Default: old* new old',
    ],
    [
      'restores $Default after a stop before the rollout',
      (refresh) => refresh.plan().then(() => refresh.step('CreateVersion')),
      '$Default: old* new old',
    ],
    ['does nothing while the rollout goes on', (refresh) => refresh.beginRollout(), '2: old* new'],
    [
      'leaves alone a group that the rollout gave up to another tool',
      (refresh) => refresh.endRollout().then(leaveAlone),
      '2: old* new',
    ],
  ])('%s', (_, before, expected) =>
    onBench([on('$Default')], async (bench) => {
      const refresh = start(bench);
      await before(refresh);
      await refresh.step('CleanUp');
      expect(await stateOf(bench)).toBe(expected);
    }),
  );

  it('adds its warnings once', () =>
    onBench([on('$Latest')], async (bench) => {
      const refresh = await start(bench).endRollout({ verdict: BLAMED });
      await refresh.change({ warnings: [{ code: 'earlier', message: '' }] });
      bench.fail('autoscaling:UpdateAutoScalingGroup', 'ValidationError');
      for (const _ of [1, 2]) await refresh.step('CleanUp');
      expect((await refresh.run()).warnings.map(({ code }) => code)).toEqual(['earlier', 'still-pinned']);
    }));
});

it.each([
  [
    { Cause: JSON.stringify({ Cause: JSON.stringify({ errorMessage: 'It broke.' }) }) },
    'service-error',
    /^Polling kept failing\.\n.*It broke\.\nRead the function's log/,
  ],
  [{ Error: 'States.Timeout' }, 'service-error', /States\.Timeout/],
  [{ Cause: '{"other":1}' }, 'service-error', /"other"/],
  [undefined, 'service-error', /^Polling kept failing\.\nRead/],
  [{ Cause: 'User x is NOT authorized to y' }, 'access-denied', /fleet-refresh permissions/],
])('the caught error %j is turned into a cause with advice', (error, code, message) => {
  expect(causeOf(error, 'Polling')).toEqual({ code, message: expect.stringMatching(message) });
});

/** The state machine's next step, the rollout's phase and outcome, and the errors counted. */
async function after(refresh: Refresh, step: 'NoteError' | 'NoteOutage', added: object = {}): Promise<string> {
  const { next } = await refresh.step(step, { ...ERROR, ...added });
  const { progress, errors, ending } = await refresh.run();
  return [next, progress.phase.is, (ending ?? verdictOf(progress))?.outcome, errors]
    .filter((part) => part !== undefined)
    .join(' ');
}

describe('an error that outlasts its retries', () => {
  it.each([
    ['Preflight', 'refused'],
    ['CreateVersion', 'rolled-back'],
  ])('in %s ends the run as %s', (step, outcome) =>
    onBench([], async (bench) => {
      const refresh = start(bench);
      await refresh.plan();
      await refresh.step(step);
      expect((await refresh.step('NoteOutage', ERROR)).next).toBe('clean-up');
      const cause = { code: 'service-error', message: expect.stringMatching(/^Preparing the refresh kept failing/) };
      expect((await refresh.run()).ending).toEqual({ outcome, cause });
    }),
  );

  it('in Promote leaves a success with one warning', () =>
    onBench([PUBLISHES], async (bench) => {
      const refresh = await start(bench).endRollout();
      await refresh.change({ warnings: [{ code: 'earlier', message: '' }] });
      for (const step of ['NoteError', 'NoteOutage'] as const) expect(await after(refresh, step)).toBe('clean-up done');
      const message = expect.stringContaining('Publishing to /shop/ami kept failing');
      expect((await refresh.run()).warnings).toEqual([
        { code: 'earlier', message: '' },
        { code: 'not-published', message },
      ]);
    }));

  it('in the polls rolls back once the rollout makes no progress, and ends the run at the third such error', () =>
    onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout();
      await bench.wait(479);
      expect(await after(refresh, 'NoteError')).toBe('roll trial');
      await bench.wait(1);
      expect(await after(refresh, 'NoteError')).toBe('roll stopping rolled-back 1');
      await bench.wait(480);
      expect(await after(refresh, 'NoteError', { error: { Cause: 'Later.' } })).toBe('roll stopping rolled-back 2');
      expect(await after(refresh, 'NoteError', { error: { Cause: 'Later.' } })).toBe('clean-up stopping failed 3');
      const message = expect.stringMatching(/fleet-refresh cleanup shop\n.*Polling kept failing.*\n.*It broke/);
      expect((await refresh.run()).ending).toMatchObject({
        cause: { code: 'rollback-failed', message },
        blamesImage: false,
      });
    }));

  it('does not roll back a rollout that is only undoing its temporary changes', () =>
    onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout({ phase: { is: 'closing', since: START } });
      await bench.wait(480);
      expect(await after(refresh, 'NoteError')).toBe('roll closing 1');
    }));
});

describe('after the fail-safe,', () => {
  const BAKING = { is: 'baking', since: START };
  const pointedBack = { failSafe: { groups: [{ name: 'other' }, { name: GROUP, pointBack: {} }] } };

  it.each<[string, object | undefined, number, object, string]>([
    ['a rollout goes back', undefined, 0, {}, 'roll stopping rolled-back 1'],
    ['a bake goes on', BAKING, 0, { failSafe: undefined }, 'roll baking 1'],
    [
      'a bake rolls back if the fail-safe pointed the group back',
      BAKING,
      0,
      pointedBack,
      'roll stopping rolled-back 1',
    ],
    ['a bake rolls back if its polls fail a second time', BAKING, 1, {}, 'roll stopping rolled-back 2'],
    [
      'a rollout that is closing goes on after a second failure',
      { is: 'closing', since: START },
      1,
      {},
      'roll closing 2',
    ],
    ['the third failure in a row ends the run as failed', undefined, 2, {}, 'clean-up trial failed 3'],
    ['an outage of the whole service is not counted', BAKING, 2, { serviceError: {} }, 'roll baking 0'],
  ])('%s', (_, phase, errors, added, expected) =>
    onBench([], async (bench) => {
      const refresh = await start(bench).beginRollout(phase && { phase });
      await refresh.change({ errors });
      await bench.wait(900);
      expect(await after(refresh, 'NoteOutage', { failSafe: { groups: [{ name: GROUP }] }, ...added })).toBe(expected);
      const { progress } = await refresh.run();
      const cause = {
        code: 'service-error',
        message: expect.stringMatching(/^The fail-safe had to remove the lifecycle hooks/),
      };
      if (progress.phase.is === 'stopping') expect(progress.phase.verdict).toMatchObject({ cause, blamesImage: false });
      if (progress.phase.is === 'baking')
        expect(progress.clock).toMatchObject({
          polledAt: START,
          movedAt: 'serviceError' in added ? Date.now() : START,
        });
    }),
  );
});
