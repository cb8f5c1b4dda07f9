import { DescribeClustersCommand, ECSClient } from '@aws-sdk/client-ecs';
import { expect, test } from 'vitest';
import { connect } from '../../core/aws/connection.ts';
import { invokeNow, whenAwake } from '../../core/aws/functions.ts';
import { withAccount } from '../support/account.ts';
import { Scenario } from '../support/scenario.ts';

const failure = (statusCode: number, name: string, headers = {}) => ({
  statusCode,
  headers: { 'x-amzn-errortype': name, ...headers },
  body: Buffer.from(JSON.stringify({ __type: name })),
});
const SUCCESS = { statusCode: 200, headers: {}, body: Buffer.from('{}') };
const THROTTLED = failure(400, 'ThrottlingException');

/** Runs `body` in virtual time, against an AWS that gives `reply(n)` to its nth request. */
function against(reply, body) {
  return withAccount(new Scenario(), async ({ cloud, aws: place }) => {
    let requests = 0;
    const requestHandler = { handle: async () => ({ response: await reply(++requests) }) };
    const { clientSettings } = cloud.gateway.connect(cloud.gateway.administrator);
    const aws = connect(place, { ...clientSettings, requestHandler }, fetch, 15_000);
    const began = Date.now();
    const result = await body(aws).catch((error) => error);
    return { result, requests, seconds: (Date.now() - began) / 1000 };
  });
}
const call = (aws) => aws.client(ECSClient).send(new DescribeClustersCommand({}));

test('long throttling of one call does not use up the retries of later calls', async () => {
  const { result, requests } = await against(
    (n) => (n % 4 === 0 ? SUCCESS : THROTTLED),
    async (aws) => {
      for (let n = 0; n < 100; n++) await call(aws);
    },
  );
  expect([result, requests]).toEqual([undefined, 400]);
});

test('a call that is always throttled gives up in time, with its own error', async () => {
  const { result, seconds } = await against(() => THROTTLED, call);
  expect(result.name).toBe('ThrottlingException');
  expect(seconds).toBeGreaterThan(10);
  expect(seconds).toBeLessThan(23);
});

test.each([
  ['a denial', failure(400, 'AccessDeniedException'), 1],
  ["AWS's own fault", failure(503, 'ServerException'), 6],
  ['a request to come back in a minute', failure(429, 'ThrottlingException', { 'retry-after': '60' }), 1],
])('a call that meets %s is tried the right number of times', async (_, reply, attempts) => {
  expect((await against(() => reply, call)).requests).toBe(attempts);
});

test('a call that hangs is tried once more, and then times out', async () => {
  const never = new Promise(() => {});
  const recovered = await against((n) => (n === 1 ? never : SUCCESS), call);
  expect(recovered.result.$metadata.attempts).toBe(2);
  const { result, seconds } = await against(() => never, call);
  expect([result.message, Math.round(seconds)]).toEqual(['AWS did not answer DescribeClusters within 15 seconds.', 30]);
});

test('the command line waits for a function that is asleep, and not for ever', async () => {
  let told = 0;
  const asleep = failure(409, 'CodeArtifactUserPendingException');
  const invoke = (aws) =>
    whenAwake(
      () => invokeNow(aws, 'command', {}),
      () => told++,
    );
  expect(await against((n) => (n > 12 ? SUCCESS : asleep), invoke)).toMatchObject({ result: {}, seconds: 120 });
  expect(told).toBe(1);
  expect((await against(() => asleep, invoke)).result.name).toBe('CodeArtifactUserPendingException');
});
