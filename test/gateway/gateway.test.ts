import { EC2 } from '@aws-sdk/client-ec2';
import { ECS } from '@aws-sdk/client-ecs';
import { describe, expect, test, vi } from 'vitest';
import { AwsError, NotModelled } from '../../simulator/aws/service.ts';
import { allowing, gatewayTo, operation, ROLE, START, settled, useVirtualTime } from './support.ts';

useVirtualTime();

const OPERATOR = { arn: 'arn:aws:iam::111122223333:user/ada' };

function cluster(faults = {}, draw?: number) {
  const stopped: string[] = [];
  const rate = { burst: 3, perSecond: 1, bucket: 'reads' };
  const ecs = {
    ListClusters: operation([], () => ({ clusterArns: ['prod'] }), { rate }),
    ListServices: operation([], () => ({ serviceArns: ['x'.repeat(1_000_000)] }), { rate }),
    StopTask: operation(
      ['task'],
      ({ task }) => {
        if (task === 'gone') throw new AwsError('InvalidParameterException', 'No such task.');
        if (task === 'bug') throw new TypeError('a fault in the model');
        stopped.push(task);
        return {};
      },
      { writes: true, needs: ({ task }) => [{ action: 'ecs:StopTask', resource: `arn:aws:ecs:r:1:task/${task}` }] },
    ),
  };
  return { ...gatewayTo({ ecs }, faults, draw), stopped };
}

/** Whether the call is ever answered, well or badly. */
async function isAnswered(call: Promise<unknown>): Promise<boolean> {
  const answered = vi.fn();
  call.then(answered, answered);
  await vi.runAllTimersAsync();
  return answered.mock.calls.length > 0;
}

describe('a call that the model does not know ends the simulation with no reply:', () => {
  test.each([
    ['an operation', (ecs) => ecs.listTasks({}), 'does not model ecs:ListTasks'],
    ['a field', (ecs) => ecs.stopTask({ task: 'a', reason: 'why' }), 'does not model reason in ecs:StopTask'],
    ['a fault of its own', (ecs) => ecs.stopTask({ task: 'bug' }), 'a fault in the model'],
  ])('%s', async (_, call, message) => {
    const { client, fatal, stopped } = cluster();
    expect(await isAnswered(call(client(ECS)))).toBe(false);
    expect(fatal.map(String)).toEqual([expect.stringContaining(message)]);
    expect(stopped).toEqual([]);
  });
});

test('a missing required field is refused before the model runs', async () => {
  const { client, stopped } = cluster();
  await expect(settled(client(ECS).stopTask({}))).rejects.toMatchObject({ name: 'InvalidParameterException' });
  expect(stopped).toEqual([]);
});

test("only the service's calls are counted, and only its accepted writes reach the timeline", async () => {
  const { client, gateway, rows } = cluster();
  await settled(client(ECS).listClusters({}));
  await settled(client(ECS).stopTask({ task: 'a' }));
  await expect(settled(client(ECS).stopTask({ task: 'gone' }))).rejects.toThrow('No such task.');
  await settled(client(ECS, OPERATOR).stopTask({ task: 'b' }));
  await gateway.call('ecs:StopTask', { task: 'c' });
  expect(gateway.usage.apiCalls).toEqual({ 'ecs:ListClusters': 1, 'ecs:StopTask': 2 });
  expect(rows).toEqual([{ type: 'write', operation: 'ecs:StopTask' }]);
});

test('a dry run is no write', async () => {
  const CreateTags = operation(['DryRun', 'Resources', 'Tags'], () => ({}), { writes: (input) => !input.DryRun });
  const { client, rows } = gatewayTo({ ec2: { CreateTags } });
  await settled(client(EC2).createTags({ DryRun: true, Resources: ['lt-1'], Tags: [{ Key: 'k' }] }));
  expect(rows).toEqual([]);
});

test('a role acts only on the resources that its policy and its boundary both allow', async () => {
  const { client, gateway, stopped } = cluster();
  const role = allowing('ecs:Stop*', 'arn:aws:ecs:r:1:task/ours-*');
  const bounded = { ...role, boundary: { Statement: { Effect: 'Allow', Action: 'ec2:*', Resource: '*' } } };
  await settled(client(ECS, role).stopTask({ task: 'ours-1' }));
  await expect(settled(client(ECS, role).stopTask({ task: 'theirs' }))).rejects.toThrow('task/theirs');
  await expect(settled(client(ECS, bounded).stopTask({ task: 'ours-2' }))).rejects.toThrow('not authorized');
  expect(stopped).toEqual(['ours-1']);
  expect(gateway.usage.deniedCalls).toBe(2);
});

test('callers and operations share a bucket, which refills', async () => {
  const { client } = cluster();
  const [ours, theirs] = [client(ECS), client(ECS, OPERATOR)];
  const burst = async () => {
    const calls = [ours.listClusters({}), theirs.listClusters({}), ours.listServices({}), ours.listClusters({})];
    return (await settled(Promise.allSettled(calls))).filter(({ status }) => status === 'fulfilled').length;
  };
  expect(await burst()).toBe(3);
  vi.advanceTimersByTime(1_000);
  expect(await burst()).toBe(1);
  vi.advanceTimersByTime(60_000);
  expect(await burst()).toBe(3);
});

test("the throttle fault hits the service's calls, which the SDK retries, and nobody else's", async () => {
  const { client, gateway } = cluster({ faults: [{ kind: 'throttle', rate: 0.3 }] }, 0.29);
  await expect(settled(client(ECS, ROLE, 3).listClusters({}))).rejects.toMatchObject({ name: 'ThrottlingException' });
  expect(gateway.usage.apiCalls).toEqual({ 'ecs:ListClusters': 3 });
  expect((await settled(client(ECS, OPERATOR).listClusters({}))).clusterArns).toEqual(['prod']);
});

test('a call takes 25 virtual milliseconds, and a large reply longer', async () => {
  const ecs = cluster().client(ECS);
  await settled(ecs.listClusters({}));
  expect(Date.now() - START).toBe(25);
  await settled(ecs.listServices({}));
  expect(Date.now() - START).toBe(150);
});

describe('a function that dies', () => {
  function sandbox(gateway) {
    const onCrash = vi.fn();
    const { clientSettings, close } = gateway.connect(ROLE, { onCrash });
    return { ecs: new ECS({ ...clientSettings, maxAttempts: 1 }), onCrash, close };
  }

  test('after a write has made that write, gets no more replies, and makes no other', async () => {
    const { gateway, stopped } = cluster({ dieAfterWrite: 2 });
    const { ecs, onCrash } = sandbox(gateway);
    expect(await isAnswered(ecs.stopTask({ task: 'a' }))).toBe(true);
    expect(await isAnswered(Promise.race([ecs.listClusters({}), ecs.stopTask({ task: 'b' })]))).toBe(false);
    expect(await isAnswered(ecs.stopTask({ task: 'c' }))).toBe(false);
    expect(await isAnswered(sandbox(gateway).ecs.stopTask({ task: 'd' }))).toBe(true);
    expect(stopped).toEqual(['a', 'b', 'd']);
    expect(onCrash).toHaveBeenCalledOnce();
  });

  test('dies by chance only after a write that was accepted', async () => {
    const { ecs, onCrash } = sandbox(cluster({ faults: [{ kind: 'lambda-crash', rate: 1 }] }).gateway);
    expect(await isAnswered(ecs.listClusters({}))).toBe(true);
    expect(await isAnswered(ecs.stopTask({ task: 'gone' }))).toBe(true);
    expect(await isAnswered(ecs.stopTask({ task: 'a' }))).toBe(false);
    expect(onCrash).toHaveBeenCalledOnce();
  });

  test('from a time-out makes no more calls', async () => {
    const { gateway, stopped } = cluster();
    const { ecs, close } = sandbox(gateway);
    close();
    expect(await isAnswered(ecs.stopTask({ task: 'a' }))).toBe(false);
    expect(stopped).toEqual([]);
  });
});

describe('a direct call', () => {
  const echo = operation(['SourceVersion', 'LaunchTemplateData'], (input) => input);
  const call = (input, name = 'ec2:CreateLaunchTemplateVersion') =>
    gatewayTo({ ec2: { CreateLaunchTemplateVersion: echo } }).gateway.call(name, input);

  test("gives YAML's values the SDK's types", async () => {
    const spot = (ValidUntil) => ({ InstanceMarketOptions: { SpotOptions: { ValidUntil } } });
    expect(await call({ SourceVersion: 1, LaunchTemplateData: spot('2026-01-05T10:00:00Z') })).toEqual({
      SourceVersion: '1',
      LaunchTemplateData: spot(new Date(START)),
    });
  });

  test('names a misspelt or mistyped part', async () => {
    await expect(call({ LaunchTemplateData: { ImageID: 'a' } })).rejects.toThrow('ImageID in LaunchTemplateData');
    await expect(call({ LaunchTemplateData: { SecurityGroupIds: 'a' } })).rejects.toThrow(
      'SecurityGroupIds must be a list',
    );
    await expect(call({}, 'ec2:Image')).rejects.toBeInstanceOf(NotModelled);
    await expect(call({}, 's3:GetObject')).rejects.toBeInstanceOf(NotModelled);
  });
});
