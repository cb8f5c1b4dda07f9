import { expect, test } from 'vitest';
import { NotModelled } from '../../simulator/aws/service.ts';
import { platformOf, settled, useVirtualTime } from './support.ts';

useVirtualTime();

const POST = 'https://slack.com/api/chat.postMessage';
const UPDATE = 'https://slack.com/api/chat.update';
const hello = { channel: 'C1', text: 'hello' };
const section = (text: string) => ({ type: 'section', text: { type: 'mrkdwn', text } });
const button = (value: string) => ({ type: 'button', action_id: 'a', text: { type: 'plain_text', text: 'Go' }, value });

function workspace(faults = []) {
  const { platform, rows } = platformOf({ faults, Secrets: [{ Name: 'slack', SecretString: '{"botToken":"token"}' }] });
  const send = (url: string, message: object, token = 'token') => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    return settled(platform.slack.fetch(url, { method: 'POST', headers, body: JSON.stringify(message) }));
  };
  return { send, rows, slack: platform.slack, reply: async (...args) => (await send(...args)).json() };
}

test('a message is posted, updated in place, and a command answered', async () => {
  const { send, reply, rows } = workspace();
  const { ts } = await reply(POST, { ...hello, blocks: [section('x'.repeat(3000))] });
  expect(await reply(UPDATE, { ...hello, ts, text: 'done' })).toEqual({ ok: true, channel: 'C1', ts });
  expect(await (await send('https://hooks.slack.com/commands/T/1/x', { text: 'ok' })).text()).toBe('ok');
  expect(rows.map(({ channel, body }) => [channel, body.method, body.text])).toEqual([
    ['slack', 'chat.postMessage', 'hello'],
    ['slack', 'chat.update', 'done'],
    ['slack', 'response_url', 'ok'],
  ]);
});

test.each([
  ['invalid_auth', POST, {}, 'another token'],
  ['channel_not_found', POST, { channel: undefined }],
  ['no_text', POST, { text: '' }],
  ['message_not_found', UPDATE, { ts: '1.000001' }],
  ['invalid_blocks', POST, { blocks: [section('x'.repeat(3001))] }],
  ['invalid_blocks', POST, { blocks: Array(51).fill(section('x')) }],
  ['invalid_blocks', POST, { blocks: [{ type: 'actions', elements: [button('x'.repeat(2001))] }] }],
  ['invalid_blocks', POST, { blocks: [{ type: 'actions', elements: [button('1'), button('2')] }] }],
])('%s (%#) comes with status 200, and nothing is posted', async (error, url, change, token = 'token') => {
  const { send, rows } = workspace();
  const response = await send(url, { ...hello, ...change }, token);
  expect([response.status, await response.json(), rows]).toMatchObject([200, { ok: false, error }, []]);
});

test('a burst in one channel is limited, and another channel is not', async () => {
  const { send } = workspace();
  for (let n = 0; n < 5; n++) await send(POST, hello);
  const limited = await send(POST, hello);
  expect([limited.status, limited.headers.get('retry-after')]).toEqual([429, '1']);
  expect((await send(POST, { ...hello, channel: 'C2' })).status).toBe(200);
});

test('Slack can be down, or limit everything', async () => {
  const { send, slack, rows } = workspace([{ kind: 'slack-down' }]);
  expect((await send(POST, hello)).status).toBe(503);
  slack.setDown(false);
  slack.setRateLimited(true);
  expect((await send(POST, hello)).status).toBe(429);
  expect(rows).toEqual([]);
});

test('any other address is an error', async () => {
  await expect(workspace().send('https://hooks.slack.com.example/commands/x', hello)).rejects.toBeInstanceOf(
    NotModelled,
  );
});
