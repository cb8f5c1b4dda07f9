import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { describe, expect, it } from 'vitest';
import { invokeLater, invokeNow } from '../../core/aws/functions.ts';
import { sleep } from '../support/account.ts';
import { role, WORKER, type Work, withStack, worker } from './small-stack.ts';

const writeTwice: Work = async ({ pause = 0 }, aws) => {
  const write = (Name: string) =>
    aws.client(SSMClient).send(new PutParameterCommand({ Name, Value: 'x', Type: 'String', Overwrite: true }));
  await write('/first');
  await sleep(pause);
  await write('/second');
};

describe('a function', () => {
  it('is billed for its time, and for a cold start once', async () => {
    const usage = await withStack({ work: () => sleep(2000) }, async ({ aws, cloud }) => {
      await invokeNow(aws, 'worker', {});
      await invokeNow(aws, 'worker', {});
      return cloud.lambda.usage;
    });
    expect(usage).toEqual({ invocations: 2, milliseconds: 4300 });
  });

  it.each([
    ['times out', { pause: 31_000 }, undefined, 'Sandbox.Timedout'],
    ['dies after a write', {}, 1, 'Runtime.ExitError'],
  ])('that %s makes no further call, and the next invocation works', async (_, event, dieAfterWrite, errorType) => {
    await withStack({ work: writeTwice, dieAfterWrite }, async ({ cloud }) => {
      const reply = await cloud.lambda.invoke(WORKER, JSON.stringify(event));
      await sleep(60_000);
      expect(JSON.parse(reply.payload).errorType).toBe(errorType);
      expect(cloud.gateway.usage.apiCalls).toEqual({ 'ssm:PutParameter': 1 });
      expect(cloud.activity.labels()).toEqual(['the test at second 0']);
      expect((await cloud.lambda.invoke(WORKER, '{}')).failed).toBe(false);
    });
  });

  it('runs under its own role', async () => {
    await withStack({ work: writeTwice, functions: [worker({ role: role('ssm:GetParameter') })] }, async ({ aws }) => {
      await expect(invokeNow(aws, 'worker', {})).rejects.toThrow('not authorized to perform: ssm:PutParameter');
    });
  });

  it('is tried twice more for a queued event, after one minute and two', async () => {
    const times: number[] = [];
    const work = (): never => {
      times.push(Date.now());
      throw new Error('again');
    };
    await withStack({ work }, async ({ aws }) => {
      await invokeLater(aws, 'worker', {});
      await sleep(3_600_000);
    });
    expect(times.map((time) => (time - times[0]) / 1000)).toEqual([0, 60, 180]);
  });

  it("keeps to Lambda's payload limits", async () => {
    await withStack({ work: () => 'x'.repeat(6 * 2 ** 20) }, async ({ aws }) => {
      await expect(invokeNow(aws, 'worker', {})).rejects.toThrow('payload size');
      await expect(invokeLater(aws, 'worker', 'x'.repeat(2 ** 20))).rejects.toMatchObject({
        name: 'RequestTooLargeException',
      });
    });
  });

  it('must exist', async () => {
    await withStack({}, async ({ aws }) => {
      await expect(invokeNow(aws, 'nobody', {})).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
    });
  });
});

describe('the HTTP API', () => {
  const api = {
    arn: 'arn:aws:execute-api:us-east-1:111122223333:api',
    routes: new Map([['POST /in', WORKER]]),
    burst: 2,
    perSecond: 1,
  };

  it('hands over a form in base64, with header names in lower case', async () => {
    const work: Work = ({ body, isBase64Encoded, headers }) => ({
      statusCode: 201,
      body: `${body} ${isBase64Encoded} ${headers['x-mark']}`,
    });
    const headers = { 'Content-Type': 'application/x-www-form-urlencoded', 'X-Mark': 'Yes' };
    const reply = await withStack({ api, work }, ({ cloud }) => cloud.api.post({ path: '/in', headers, body: 'a=1' }));
    expect(reply).toEqual({ status: 201, body: 'YT0x true Yes' });
  });

  it('throttles past its burst, and knows only its routes', async () => {
    const statuses = await withStack({ api }, async ({ cloud }) => {
      const replies = await Promise.all(['/in', '/in', '/in', '/out'].map((path) => cloud.api.post({ path })));
      await sleep(1000);
      return [...replies, await cloud.api.post({ path: '/in' })].map(({ status }) => status);
    });
    expect(statuses).toEqual([200, 200, 429, 404, 200]);
  });

  it("needs the function's permission", async () => {
    const reply = await withStack({ api, functions: [worker({ invokers: [] })] }, ({ cloud }) =>
      cloud.api.post({ path: '/in' }),
    );
    expect(reply.status).toBe(500);
  });
});
