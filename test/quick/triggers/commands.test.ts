// People's commands: their fields, that each is carried out once, and those that start, pause or signal a refresh.
import { describe, expect, it } from 'vitest';
import { parseCommandInput } from '../../../core/triggers/commands/command-input.ts';
import { runCommand } from '../../../core/triggers/commands/index.ts';
import { readPauses } from '../../../core/workflow/documents/fleet-state.ts';
import { readSignals } from '../../../core/workflow/documents/runs.ts';
import { NEW_AMI, OLD_AMI, Scenario } from '../../support/scenario.ts';
import { fleetWith, launching } from '../kit/edits.ts';
import { type Bench, errorOf, onBench, START } from '../kit/index.ts';
import { order, startsOf } from '../kit/ledger.ts';
import { awaitingApproval, running, start } from '../kit/refresh.ts';

const APPROVAL = fleetWith({ approval: true });
const toShop = (bench: Bench, action: string, fields: object = {}, more: object = {}) =>
  order(bench, { action, fleet: 'shop', ...fields }, more);
const conflict = (message: string) => ({ result: 'conflict', message });

describe('the command', () => {
  const deployment = new Scenario().toDeployment();
  const VALID = {
    fleet: 'shop',
    imageId: NEW_AMI,
    keepImage: true,
    version: 1,
    force: false,
    ignoreQuarantine: true,
    reason: 'x'.repeat(500),
    awaitTurn: true,
    runId: 'x'.repeat(80),
    dryRun: true,
    until: '2030-01-31T08:00Z',
    rollback: true,
    lift: true,
  };
  const PLAN = 'fleet imageId keepImage version force ignoreQuarantine reason';

  it.each([
    ['start', `${PLAN} awaitTurn`],
    ['try', `${PLAN} awaitTurn`],
    ['plan', PLAN],
    ['status', 'fleet imageId'],
    ['approve', 'fleet imageId reason runId'],
    ['reject', 'fleet imageId reason runId'],
    ['cancel', 'fleet reason runId'],
    ['rollback', 'fleet imageId ignoreQuarantine reason runId dryRun'],
    ['quarantine', 'imageId reason rollback lift'],
    ['pause', 'fleet reason until'],
    ['resume', 'fleet reason'],
  ])('%s takes %s', (action, expected) => {
    const base = action === 'quarantine' ? { action, imageId: NEW_AMI } : { action, fleet: 'shop' };
    const isTaken = ([key, value]: [string, unknown]): boolean => {
      try {
        return parseCommandInput({ ...base, [key]: value }, deployment)[key] === value;
      } catch (error) {
        expect(error.message).toMatch(new RegExp(`^${action} takes no .${key}`));
        return false;
      }
    };
    expect(Object.keys(Object.fromEntries(Object.entries(VALID).filter(isTaken))).join(' ')).toBe(expected);
  });

  it.each([['status'], ['pause'], ['resume']])('%s may name no fleet', (action) => {
    expect(parseCommandInput({ action, force: undefined }, deployment)).toEqual({ action });
  });

  it.each<[unknown, RegExp]>([
    [null, /^Expected a JSON object/],
    ['start', /^Expected a JSON object/],
    [[], /^Expected a JSON object/],
    [{}, /^action: missing\./],
    [{ action: 'stort' }, /^action: .stort. is unknown\. Did you mean .?start/],
    [{ action: 1 }, /^action: 1 is unknown/],
    [{ action: 'start' }, /^fleet: missing\. Name the fleet to start\./],
    [{ action: 'start', fleet: 'other' }, /other/],
    [{ action: 'start', fleet: 1 }, /^fleet: expected a fleet's name, but got 1/],
    [{ action: 'start', imageId: 'ami' }, /^imageId: expected an AMI ID/],
    [{ action: 'start', force: 'yes' }, /^force: expected true or false/],
    [{ action: 'start', version: 0 }, /^version: expected a launch template version's number/],
    [{ action: 'start', version: 1.5 }, /^version: expected/],
    [{ action: 'start', reason: 'x'.repeat(501) }, /^reason: expected text of at most 500/],
    [{ action: 'start', reason: ['x'] }, /^reason: expected/],
    [{ action: 'cancel', runId: 'a b' }, /^runId: expected the ID of a refresh/],
    [{ action: 'pause', until: '2030-01-31T08:00' }, /^until: expected a time with its zone/],
    [{ action: 'rollback', imageId: NEW_AMI, runId: 'x' }, /Name only one of them/],
    [{ action: 'quarantine' }, /^imageId: missing/],
    [{ action: 'quarantine', imageId: NEW_AMI, rollback: true, lift: true }, /either rollback or lift/],
  ])('%j is refused', (given, message) => expect(() => parseCommandInput(given, deployment)).toThrow(message));
});

describe('a command', () => {
  it('with bad input changes nothing', () =>
    onBench([], async (bench) => {
      expect(await order(bench, { action: 'start' })).toEqual({
        result: 'bad-input',
        message: expect.stringContaining('fleet: missing'),
      });
      expect(bench.calls).toEqual([]);
    }));

  it('is carried out, logged and answered once, however often it arrives', () =>
    onBench([], async (bench) => {
      const replies: unknown[] = [];
      const command = { order: { action: 'pause' }, by: 'ann', trigger: 'chat', requestId: 'one', replyTo: 'there' };
      const send = () => runCommand(bench, command, async (_, ...reply) => void replies.push(reply));
      const result = await send();
      const fields = { action: 'pause', by: 'ann', trigger: 'chat', result: 'done' };
      expect(bench.logs).toEqual([{ level: 'INFO', message: result.message, fields }]);
      expect(Number(bench.inputsOf('dynamodb:PutItem')[0].Item.expiresAt.N)).toBe(START / 1000 + 30 * 86_400);
      await order(bench, { action: 'resume' });
      expect([await send(), replies, await readPauses(bench.table)]).toEqual([result, [['there', result]], {}]);
    }));

  it('for the status stores nothing', () =>
    onBench([], async (bench) => {
      expect((await toShop(bench, 'status')).result).toBe('status');
      expect(bench.inputsOf('dynamodb:PutItem')).toEqual([]);
    }));

  it.each(['approve', 'reject', 'cancel'])(
    'to %s that is repeated after a failure never hits a later refresh',
    (action) =>
      onBench([APPROVAL], async (bench) => {
        const first = await awaitingApproval(bench);
        bench.fail('states:SendTaskSuccess', 'InternalFailure', 500);
        await errorOf(toShop(bench, action, {}, { requestId: 'one' }));
        await first.change({ ending: { outcome: 'cancelled' } });
        await first.close();
        await awaitingApproval(bench);
        expect(await toShop(bench, action, {}, { requestId: 'one' })).toEqual(
          conflict(`run-1 is not under way in shop, so there is nothing to ${action}.`),
        );
      }),
  );
});

describe('a start', () => {
  it.each([
    ['start', { force: true }, { force: true }, 'refresh of shop'],
    ['try', {}, { trialOnly: true }, 'try of shop'],
    ['plan', {}, { dryRun: true }, 'plan of shop'],
    ['rollback', { dryRun: true }, { rollback: true, dryRun: true }, 'dry run of a rollback of shop'],
  ])('by %s begins an execution', (action, fields, input, work) =>
    onBench([], async (bench) => {
      const result = await toShop(bench, action, fields);
      const { name: runId, arn: execution } = running(bench)[0].execution;
      const message = `Started a ${work} in account 111122223333, us-east-1: ${runId}.`;
      expect([result, runId]).toEqual([
        { result: 'started', message, runId, execution },
        expect.stringMatching(`^shop-${action}-`),
      ]);
      expect(startsOf(bench)).toEqual([{ fleet: 'shop', trigger: 'manual', requestedBy: 'ann', ...input }]);
    }),
  );

  it.each<[object, object, string]>([
    [{}, {}, `shop from ${NEW_AMI} to ${OLD_AMI} in`],
    [{}, { runId: 'run-1' }, `shop from ${NEW_AMI} to ${OLD_AMI} in`],
    [{ keepImage: true }, {}, `shop to its earlier launch settings on ${OLD_AMI} in`],
    [{ keepImage: true }, { imageId: OLD_AMI }, `shop to ${OLD_AMI} in`],
  ])('of a rollback after %j, with %j, says where it goes', (input, fields, course) =>
    onBench([launching({ UserData: btoa('#!/bin/sh\n') })], async (bench) => {
      await start(bench, input).finish();
      expect((await toShop(bench, 'rollback', fields)).message).toContain(course);
      expect(startsOf(bench)[0].undoes).toBe(fields.runId);
    }),
  );

  it('of a second rollback says that it will change nothing', () =>
    onBench([], async (bench) => {
      await start(bench).finish();
      await start(bench, { rollback: true }).finish();
      expect((await toShop(bench, 'rollback')).message).toContain('rollback of shop that will change nothing in');
    }));

  it('of a rollback that must undo one refresh is declined while another runs', () =>
    onBench([], async (bench) => {
      await start(bench).finish();
      await start(bench, { force: true }).plan();
      expect(await toShop(bench, 'rollback', { runId: 'run-1' })).toEqual(
        conflict('Fleet shop is busy with run-2. Wait for it, or cancel it.'),
      );
    }));

  it.each([
    ['plan', 'It has changed nothing yet.'],
    ['beginRollout', 'Its new instances are replaced'],
  ])('of a plain rollback turns back a refresh that has got as far as %s', (reached, consequence) =>
    onBench([], async (bench) => {
      const refresh = start(bench);
      await refresh[reached]();
      const message = expect.stringMatching(`^Rolling back run-1 in account .*\\. ${consequence}`);
      expect(await toShop(bench, 'rollback', { reason: 'bad' })).toEqual({
        result: 'started',
        message,
        runId: 'run-1',
        execution: refresh.execution.arn,
      });
      expect([await readSignals(bench.table, 'run-1'), startsOf(bench)]).toEqual([
        { cancel: { by: 'ann', reason: 'bad', rollback: true } },
        [],
      ]);
      expect(await toShop(bench, 'cancel')).toEqual(conflict('run-1 is already being rolled back.'));
    }),
  );
});

describe('pause and resume', () => {
  const said = async (bench: Bench, fields: object): Promise<string> => {
    const { result, message } = await order(bench, fields);
    return `${result}: ${message}`;
  };

  it("keep a fleet's own pause apart from a pause of every fleet", () =>
    onBench([(s) => s.addFleet('blog')], async (bench) => {
      const CARRIES_ON = 'A refresh that is rolling carries on.';
      for (const [fields, expected] of [
        [{ action: 'pause', fleet: 'shop' }, `Paused shop until someone resumes. ${CARRIES_ON}`],
        [
          { action: 'pause', fleet: 'blog', until: '2026-03-03T09:00Z' },
          `Paused blog until 2026-03-03T09:00:00.000Z. ${CARRIES_ON}`,
        ],
        [{ action: 'pause' }, `Paused every fleet until someone resumes. ${CARRIES_ON}`],
        [{ action: 'resume' }, 'Resumed, but these keep their own pause: shop, blog.'],
        [{ action: 'resume', fleet: 'blog' }, 'Resumed blog.'],
        [{ action: 'pause' }, `Paused every fleet until someone resumes. ${CARRIES_ON}`],
        [
          { action: 'resume', fleet: 'shop' },
          'Fleet shop has no pause of its own now, but ann has paused every fleet. Resume all to lift that.',
        ],
        [{ action: 'resume' }, 'Resumed.'],
      ] as const)
        expect(await said(bench, fields)).toBe(`done: ${expected}`);
    }));

  it('accept only a future time, and forget a pause that has ended', () =>
    onBench([], async (bench) => {
      expect(await said(bench, { action: 'pause', until: '2026-03-02T09:00Z' })).toMatch(
        /^bad-input: until: .* has passed/,
      );
      await toShop(bench, 'pause', { until: '2026-03-02T09:01Z' });
      await bench.wait(60);
      await order(bench, { action: 'pause', reason: 'a freeze' });
      expect(await readPauses(bench.table)).toEqual({ '*': { by: 'ann', reason: 'a freeze', since: START + 60_000 } });
    }));
});

describe('a refresh that awaits approval', () => {
  const done = (message: string) => ({ result: 'done', message, runId: 'run-1' });
  const APPROVED = done(`Approved ${NEW_AMI} for shop.`);
  const REJECTED = done(`Rejected ${NEW_AMI} for shop.`);
  const CANCELLING = done(
    'Cancelling run-1. New instances that are in service stay, and those that have not passed their checks are terminated.',
  );
  const first = { by: 'bob', reason: 'mine' };

  it.each<[string, string, object, object]>([
    ['approve', 'approve', APPROVED, { decision: { approved: true, ...first } }],
    ['reject', 'reject', REJECTED, { decision: { approved: false, ...first } }],
    ['approve', 'reject', conflict('bob has already approved run-1.'), { decision: { approved: true, ...first } }],
    ['reject', 'approve', conflict('bob has already rejected run-1.'), { decision: { approved: false, ...first } }],
    ['cancel', 'approve', conflict('bob has cancelled run-1.'), { cancel: first }],
    ['cancel', 'cancel', CANCELLING, { cancel: first }],
  ])('obeys the first command (%s), and not a second (%s)', (one, other, expected, signals) =>
    onBench([APPROVAL], async (bench) => {
      await awaitingApproval(bench);
      await toShop(bench, one, { reason: 'mine', runId: 'run-1' }, { by: 'bob' });
      expect(await toShop(bench, other)).toEqual(expected);
      expect(await readSignals(bench.table, 'run-1')).toEqual({ taskToken: 'token', ...signals });
      expect(bench.inputsOf('states:SendTaskSuccess')).toHaveLength(2);
    }),
  );

  it.each<[object, string, object, object, object]>([
    [{}, 'approve', { imageId: OLD_AMI }, {}, conflict(`Fleet shop awaits approval of ${NEW_AMI}, not ${OLD_AMI}.`)],
    [{ allowSelf: true }, 'approve', { imageId: NEW_AMI }, {}, APPROVED],
    [
      { allowSelf: false },
      'approve',
      {},
      {},
      conflict('ann started run-1, and approval.allowSelf is false. Ask someone else to approve it.'),
    ],
    [{ allowSelf: false }, 'approve', {}, { by: 'bob' }, APPROVED],
    [{ allowSelf: false }, 'reject', {}, {}, REJECTED],
    [{}, 'cancel', { runId: 'other' }, {}, conflict('other is not under way in shop, so there is nothing to cancel.')],
  ])('with the approval rule %j answers the command %s %j %j', (approval, action, fields, more, expected) =>
    onBench([fleetWith({ approval })], async (bench) => {
      await awaitingApproval(bench, { requestedBy: 'ann' });
      expect(await toShop(bench, action, fields, more)).toEqual(expected);
    }),
  );

  it('is the only kind that can be approved, and one that is ending cannot be cancelled', () =>
    onBench([], async (bench) => {
      expect(await toShop(bench, 'cancel')).toEqual(
        conflict('No refresh of shop is under way, so there is nothing to cancel.'),
      );
      expect((await toShop(bench, 'cancel', { runId: 'run-0' })).message).toMatch(/^run-0 is not under way/);
      const refresh = start(bench);
      await refresh.plan();
      expect(await toShop(bench, 'approve')).toEqual(
        conflict('run-1 does not await approval. To stop it, use: cancel shop'),
      );
      expect([await toShop(bench, 'cancel'), bench.inputsOf('states:SendTaskSuccess')]).toEqual([CANCELLING, []]);
      await refresh.change({ ending: { outcome: 'refused' } });
      expect(await toShop(bench, 'cancel')).toEqual(conflict('run-1 is already ending (refused).'));
    }));
});
