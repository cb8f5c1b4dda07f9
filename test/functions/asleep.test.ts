import { expect, test } from 'vitest';
import { startExecution } from '../../core/aws/executions.ts';
import { AwsError } from '../../simulator/aws/service.ts';
import { Scenario } from '../support/scenario.ts';
import { play } from '../support/trace.ts';

const functionArn = 'arn:aws:lambda:us-east-1:111122223333:function:smoke-test';

function withStep(): Scenario {
  const scenario = new Scenario().hosts(1);
  scenario.fleet.steps = [{ name: 'smoke', invoke: functionArn, when: 'launch' }];
  return scenario;
}

test.each([
  [120, { status: 'SUCCEEDED' }, 11],
  [95, { status: 'FAILED', error: 'Lambda.ResourceConflictException' }, 10],
])(
  'a step whose function takes 100 s to wake passes only if its timeout of %d s allows that',
  async (timeout, ending, calls) => {
    const scenario = withStep().fault('function-asleep', { seconds: 100 }).until(200);
    scenario.world.events = [];
    const act = ({ aws, address }) =>
      startExecution(aws, address.stepMachine, 'a', { functionArn, timeout, payload: {} });
    const { extras, usage } = await play(scenario, { actions: [{ at: 1, act }] });
    expect([extras.executions, usage.apiCalls['lambda:Invoke']]).toMatchObject([[ending], calls]);
  },
);

test('a refresh waits ten minutes for each function of our own to wake', async () => {
  const readyAt = new Map<string, number>();
  const act = ({ cloud }) => {
    const { Invoke } = cloud.lambda.service;
    const { run } = Invoke;
    Invoke.run = (input, ...rest) => {
      const name = /fleet-refresh-(\w+)$/.exec(input.FunctionName)?.[1];
      if (name && !readyAt.has(name)) readyAt.set(name, Date.now() + 600_000);
      if (Date.now() >= (readyAt.get(name) ?? 0)) return run(input, ...rest);
      throw new AwsError('CodeArtifactUserPendingException', 'Lambda is initializing your function.', 409);
    };
  };
  const trace = await play(withStep(), { actions: [{ at: 0, act }] });
  expect([...readyAt.keys()]).toEqual(['prepare', 'rollout', 'notify']);
  expect([trace.outcomes, trace.messages('eventbridge').length]).toEqual([['succeeded'], 1]);
  expect(trace.extras.executions.filter(({ name }) => name.includes('takeover'))).toEqual([]);
});
