import { paginateGetParameterHistory, SSM } from '@aws-sdk/client-ssm';
import { expect, test, vi } from 'vitest';
import { allowing, pagesOf, platformOf, settled, useVirtualTime } from './support.ts';

useVirtualTime();

const PUBLIC = '/aws/service/ecs/image_id';
const Parameters = [
  { Name: '/web/ami', Value: 'ami-old', DataType: 'aws:ec2:image' },
  { Name: '/db/password', Value: 'hunter2', Type: 'SecureString' },
  { Name: PUBLIC, Value: 'ami-1' },
];

test('a batch names what is missing, and takes at most ten', async () => {
  const { call } = platformOf({ Parameters });
  expect(await call('ssm:GetParameters', { Names: ['/web/ami', '/none'] })).toMatchObject({
    Parameters: [{ Name: '/web/ami', Value: 'ami-old', Version: 1 }],
    InvalidParameters: ['/none'],
  });
  await expect(call('ssm:GetParameters', { Names: [...'abcdefghijk'] })).rejects.toThrow('1 to 10');
  await expect(call('ssm:GetParameter', { Name: '/none' })).rejects.toMatchObject({ code: 'ParameterNotFound' });
});

test("a SecureString's value is given only on request, and never in the snapshot", async () => {
  const { call, platform } = platformOf({ Parameters, Secrets: [{ Name: 'slack', SecretString: 'hunter2' }] });
  const read = async (WithDecryption) =>
    (await call('ssm:GetParameter', { Name: '/db/password', WithDecryption })).Parameter;
  expect((await read(true)).Value).toBe('hunter2');
  expect(JSON.stringify([await read(false), platform.snapshot()])).not.toContain('hunter2');
});

test('history keeps the last 100 versions, oldest first, and a version can be read by number', async () => {
  const { platform, client } = platformOf({ Parameters });
  for (let n = 2; n <= 102; n++) platform.parameters.set('/web/ami', `ami-${n}`);
  const pages = await pagesOf(paginateGetParameterHistory({ client: client(SSM) }, { Name: '/web/ami' }));
  expect(pages.map((page) => [page.Parameters[0].Value, page.Parameters.length])).toEqual([
    ['ami-3', 50],
    ['ami-53', 50],
  ]);
  expect(platform.parameters.valueOf('/web/ami:7')).toBe('ami-7');
});

test('a public parameter has no history', async () => {
  const { call } = platformOf({ Parameters });
  await expect(call('ssm:GetParameterHistory', { Name: PUBLIC })).rejects.toThrow('No access');
});

test("a change raises an event, except for AWS's parameters and the stack's own", () => {
  const { platform, events } = platformOf({ Parameters });
  platform.parameters.set(PUBLIC, 'ami-2');
  platform.parameters.install('/stack/own', 'x');
  platform.parameters.set('/web/ami', 'ami-2');
  expect(events).toMatchObject([{ source: 'aws.ssm', detail: { operation: 'Update', name: '/web/ami' } }]);
  expect(platform.parameters.valueOf('/stack/own')).toBe('x');
  expect(platform.snapshot().Parameters).toHaveLength(3);
});

test('a public parameter has no account in its ARN', async () => {
  const { client } = platformOf({ Parameters });
  const read = (account) =>
    settled(
      client(SSM, allowing('ssm:*', `arn:aws:ssm:us-east-1:${account}:parameter/*`)).getParameter({ Name: PUBLIC }),
    );
  expect((await read('')).Parameter.Value).toBe('ami-1');
  await expect(read('111122223333')).rejects.toThrow('not authorized');
});

test('an AMI is checked after the reply: a good one appears later, and a bad one never', async () => {
  const { call, platform, events } = platformOf({ Parameters });
  await call('ssm:PutParameter', { Name: '/web/ami', Value: 'ami-good', Overwrite: true });
  await call('ssm:PutParameter', { Name: '/web/ami', Value: 'ami-gone', Overwrite: true });
  expect(platform.parameters.valueOf('/web/ami')).toBe('ami-old');
  vi.runAllTimers();
  expect(platform.parameters.valueOf('/web/ami')).toBe('ami-good');
  expect(events.map(({ detail }) => 'exception' in detail)).toEqual([true, false]);
});

test('under stale reads a new parameter is missing for a while, yet exists', async () => {
  const { call, platform } = platformOf({ faults: [{ kind: 'stale-reads', seconds: 20 }] });
  const create = () => call('ssm:PutParameter', { Name: '/new', Value: 'v', Type: 'String' });
  await create();
  vi.advanceTimersByTime(19_000);
  expect(platform.parameters.valueOf('/new')).toBeUndefined();
  await expect(create()).rejects.toMatchObject({ code: 'ParameterAlreadyExists' });
  vi.advanceTimersByTime(1_000);
  expect(platform.parameters.valueOf('/new')).toBe('v');
});

test.each([
  [{ Type: undefined }, 'type is required'],
  [{ Name: '/aws/mine' }, 'reserved'],
  [{ Name: '/web/ami', DataType: 'text', Overwrite: true }, 'cannot be changed'],
  [{ Name: 'a/b' }, 'not valid'],
  [{ Value: 'x'.repeat(4097) }, '4096'],
  [{ Type: 'SecureString', DataType: 'aws:ec2:image' }, 'not supported'],
])('a bad write is refused: %#', async (change, message) => {
  const put = platformOf({ Parameters }).call('ssm:PutParameter', {
    Name: '/a',
    Value: 'v',
    Type: 'String',
    ...change,
  });
  await expect(put).rejects.toThrow(message);
});
