import {
  DescribeExecutionCommand,
  paginateListExecutions,
  paginateListStateMachines,
  SendTaskSuccessCommand,
  SFNClient,
  StartExecutionCommand,
  StopExecutionCommand,
} from '@aws-sdk/client-sfn';
import { describe, expect, it } from 'vitest';
import { sleep } from '../support/account.ts';
import { DAY } from '../support/scenario.ts';
import { machine, role, WORKER, type Work, withStack, worker } from './small-stack.ts';

const invoke = (fields: object = {}) => ({
  Type: 'Task',
  Resource: 'arn:aws:states:::lambda:invoke',
  Parameters: { FunctionName: WORKER, 'Payload.$': '$' },
  OutputPath: '$.Payload',
  End: true,
  ...fields,
});
const awaitToken = (fields: object = {}) => ({
  Type: 'Task',
  Resource: 'arn:aws:states:::lambda:invoke.waitForTaskToken',
  Parameters: { FunctionName: WORKER, Payload: { 'token.$': '$$.Task.Token' } },
  End: true,
  ...fields,
});
const catching = (error: string) => ({ Catch: [{ ErrorEquals: [error], ResultPath: '$', Next: 'Caught' }] });
const Caught = { Type: 'Succeed' };
const fail = (): never => {
  throw new RangeError('out of range');
};

function execute(states: Record<string, object>, work?: Work, input: unknown = {}, fields = {}) {
  const main = machine('main', states, fields);
  return withStack({ machines: [main], work, functions: [worker({ timeoutSeconds: 900 })] }, async ({ cloud }) => {
    const { ended, meter } = cloud.executions.start(main.arn, 'one', JSON.stringify(input));
    const ending = await ended;
    return {
      ...ending,
      ...meter,
      result: JSON.parse(ending.output ?? 'null'),
      seconds: cloud.clock.elapsed(),
      usage: cloud.gateway.usage,
    };
  });
}

describe('a task', () => {
  it('is billed and logged as AWS does, retries included', async () => {
    let calls = 0;
    const Retry = [{ ErrorEquals: ['RangeError'], IntervalSeconds: 10, BackoffRate: 3, MaxDelaySeconds: 20 }];
    const run = await execute({ Work: invoke({ Retry }) }, () => (++calls < 3 ? fail() : 'done'));
    expect(run).toMatchObject({ result: 'done', transitions: 2 + 3, historyEvents: 2 + 2 + 3 * 3 });
    expect(Math.floor(run.seconds)).toBe(10 + 20);
  });

  it("gives Catch the function's error, with Lambda's JSON as the cause", async () => {
    const { result } = await execute({ Work: invoke(catching('States.TaskFailed')), Caught }, fail);
    expect([result.Error, JSON.parse(result.Cause).errorMessage]).toEqual(['RangeError', 'out of range']);
  });

  it('has no time limit unless it names one', async () => {
    expect((await execute({ Work: invoke() }, () => sleep(600_000))).status).toBe('SUCCEEDED');
  });

  it("reads TimeoutSecondsPath from the state's input, however long the wait", async () => {
    const run = await execute({ Work: awaitToken({ TimeoutSecondsPath: '$.limit' }) }, undefined, { limit: 40 * DAY });
    expect([run.error, Math.floor(run.seconds)]).toEqual(['States.Timeout', 40 * DAY]);
  });

  it.each([
    ['States.TaskFailed', 'FAILED'],
    ['States.ALL', 'SUCCEEDED'],
  ])('that times out and catches %s ends %s', async (error, status) => {
    expect((await execute({ Work: awaitToken({ TimeoutSeconds: 5, ...catching(error) }), Caught })).status).toBe(
      status,
    );
  });

  it.each([
    ['States.ALL', 'FAILED'],
    ['States.DataLimitExceeded', 'SUCCEEDED'],
  ])('that returns over 256 KiB and catches %s ends %s', async (error, status) => {
    const run = await execute({ Work: invoke(catching(error)), Caught }, () => 'x'.repeat(262_145));
    expect([run.status, run.error ?? run.result.Error]).toEqual([status, 'States.DataLimitExceeded']);
  });

  it("is denied what the state machine's role does not allow", async () => {
    const run = await execute({ Work: invoke() }, undefined, {}, { role: role('states:*') });
    expect([run.error, run.usage.deniedCalls]).toEqual(['Lambda.AccessDeniedException', 1]);
  });

  it('of an unknown kind ends the simulation', async () => {
    const Work = invoke({ Resource: 'arn:aws:states:::sqs:sendMessage', ...catching('States.ALL') });
    await expect(execute({ Work, Caught })).rejects.toThrow('sqs:sendMessage');
  });
});

describe('an execution', () => {
  it('fails at 25,000 history events', async () => {
    const run = await execute({ Loop: { Type: 'Wait', Seconds: 1, Next: 'Loop' } });
    expect(run).toMatchObject({ status: 'FAILED', error: 'States.Runtime', historyEvents: 25_000 });
  });

  it('takes one answer for a task token', async () => {
    const main = machine('main', { Work: awaitToken() });
    let taskToken = '';
    await withStack({ machines: [main], work: (event) => (taskToken = event.token) }, async ({ aws, cloud }) => {
      const { ended } = cloud.executions.start(main.arn);
      await sleep(5000);
      const answer = () => aws.client(SFNClient).send(new SendTaskSuccessCommand({ taskToken, output: '42' }));
      await answer();
      expect((await ended).output).toBe('42');
      await expect(answer()).rejects.toMatchObject({ name: 'TaskTimedOut' });
    });
  });

  it('starts again under its name only while it runs, and with the same input', async () => {
    const main = machine('main', { Pause: { Type: 'Wait', Seconds: 60, End: true } });
    await withStack({ machines: [main] }, async ({ aws }) => {
      const start = (input: string, name = 'one') =>
        aws.client(SFNClient).send(new StartExecutionCommand({ stateMachineArn: main.arn, name, input }));
      expect((await start('1')).startDate).toEqual((await start('1')).startDate);
      await expect(start('2')).rejects.toMatchObject({ name: 'ExecutionAlreadyExists' });
      await sleep(61_000);
      await expect(start('1')).rejects.toMatchObject({ name: 'ExecutionAlreadyExists' });
      await expect(start('1', 'a/b')).rejects.toMatchObject({ name: 'InvalidName' });
      await expect(start('{', 'two')).rejects.toMatchObject({ name: 'InvalidExecutionInput' });
    });
  });

  it("belongs to a machine in the account's list", async () => {
    const machines = ['a', 'b', 'c'].map((name) => machine(name, { Done: { Type: 'Succeed' } }));
    const listed = await withStack({ machines }, async ({ aws }) => {
      const pages = [];
      for await (const page of paginateListStateMachines({ client: aws.client(SFNClient) }, {}))
        pages.push(page.stateMachines);
      return pages.flat();
    });
    expect(listed).toMatchObject(machines.map(({ name, arn }) => ({ name, stateMachineArn: arn, type: 'STANDARD' })));
  });

  it('is listed newest first, over pages', async () => {
    const main = machine('main', { Done: { Type: 'Succeed' } });
    const names = await withStack({ machines: [main] }, async ({ aws, cloud }) => {
      for (const name of ['a', 'b', 'c']) cloud.executions.start(main.arn, name);
      const pages = [];
      for await (const page of paginateListExecutions(
        { client: aws.client(SFNClient) },
        { stateMachineArn: main.arn },
      )) {
        pages.push(page.executions?.map(({ name }) => name));
      }
      return pages;
    });
    expect(names).toEqual([['c', 'b'], ['a']]);
  });

  it('runs no Retry or Catch once it is stopped, and says so on the bus', async () => {
    const Retry = [{ ErrorEquals: ['States.ALL'], IntervalSeconds: 60 }];
    const main = machine('main', { Work: invoke({ Retry, ...catching('States.ALL') }), Caught: invoke() });
    const rules = [{ arn: 'rule', pattern: { detail: { status: ['ABORTED'] } }, targets: [{ arn: WORKER }] }];
    const seen: string[] = [];
    const work: Work = (event) => (seen.push(event.source ?? 'task') === 1 ? fail() : null);
    await withStack({ machines: [main], rules, work }, async ({ aws, cloud }) => {
      const executionArn = cloud.executions.start(main.arn).arn;
      await sleep(10_000);
      await aws.client(SFNClient).send(new StopExecutionCommand({ executionArn, cause: 'enough' }));
      await sleep(600_000);
      const described = await aws.client(SFNClient).send(new DescribeExecutionCommand({ executionArn }));
      expect(described).toMatchObject({ status: 'ABORTED', cause: 'enough' });
    });
    expect(seen).toEqual(['task', 'aws.states']);
  });
});

describe('a child execution', () => {
  const child = machine('child', {
    Pause: { Type: 'Wait', Seconds: 100, Next: 'Choose' },
    Choose: { Type: 'Choice', Choices: [{ Variable: '$.ok', BooleanEquals: true, Next: 'Done' }], Default: 'Broken' },
    Done: { Type: 'Succeed' },
    Broken: { Type: 'Fail', Error: 'Broken', Cause: 'on purpose' },
  });
  const Child = {
    Type: 'Task',
    Resource: 'arn:aws:states:::states:startExecution.sync:2',
    Parameters: { StateMachineArn: child.arn, 'Input.$': '$' },
    End: true,
  };

  it('gives its output as JSON, and its failure as States.TaskFailed', async () => {
    const parent = machine('parent', { Child });
    const [good, bad] = await withStack({ machines: [parent, child] }, ({ cloud }) =>
      Promise.all(
        [true, false].map((ok) => cloud.executions.start(parent.arn, String(ok), JSON.stringify({ ok })).ended),
      ),
    );
    expect(JSON.parse(good.output).Output).toEqual({ ok: true });
    expect([bad.error, JSON.parse(bad.cause).Error]).toEqual(['States.TaskFailed', 'Broken']);
  });

  it.each([
    ['states:*', 'ABORTED'],
    ['states:StartExecution', 'SUCCEEDED'],
  ])('whose parent is stopped, with a role that allows %s, ends %s', async (action, status) => {
    const parent = machine('parent', { Child }, { role: role(action) });
    const ending = await withStack({ machines: [parent, child] }, async ({ cloud }) => {
      const running = cloud.executions.start(parent.arn, 'one', '{"ok":true}');
      await sleep(10_000);
      running.stop({ status: 'ABORTED' });
      return cloud.executions.all()[1].ended;
    });
    expect(ending.status).toBe(status);
  });
});
