// Calls Slack's Web API and its response URLs.
import type { Aws } from '../../aws/connection.ts';
import { messageOf } from '../../model/errors.ts';
import type { ServiceConnection } from '../../workflow/service.ts';
import type { Message } from './markup.ts';

const CALL_TIMEOUT_MS = 5_000;
const MAX_RATE_LIMIT_WAIT_SECONDS = 10;
const RESPONSE_URL = /^https:\/\/hooks\.slack\.com\//;

/** Identifies a posted message. `ts` is its timestamp, which Slack uses as its ID. */
export interface Posted {
  channel: string;
  ts: string;
}

/** Slack received the call and rejected it. */
export class SlackError extends Error {
  override readonly name = 'SlackError';
  readonly code: string;

  constructor(method: string, code: string) {
    super(`Slack refused ${method}: ${code}`);
    this.code = code;
  }
}

/** Calls a Web API method. After a short rate limit it waits and tries once more. Any other failure is thrown. */
export async function callSlack(
  aws: Aws,
  botToken: string,
  method: 'chat.postMessage' | 'chat.update',
  request: Message & { channel: string; [argument: string]: unknown },
): Promise<Posted> {
  const send = (): Promise<Response> =>
    postJson(aws, `https://slack.com/api/${method}`, request, { authorization: `Bearer ${botToken}` });
  let response = await send();
  const retryAfter = Number(response.headers.get('retry-after') ?? 1);
  if (response.status === 429 && retryAfter <= MAX_RATE_LIMIT_WAIT_SECONDS) {
    await new Promise((resolve) => setTimeout(resolve, retryAfter * 1000));
    response = await send();
  }
  if (!response.ok) throw new SlackError(method, `HTTP ${response.status}`);
  const { ok, error, channel, ts } = (await response.json()) as Posted & { ok: boolean; error: string };
  if (!ok) throw new SlackError(method, error);
  return { channel, ts };
}

/**
 * Answers a slash command or a button press. A failure is only logged, because the command has already been handled.
 */
export async function postResponse(
  { aws, log }: Pick<ServiceConnection, 'aws' | 'log'>,
  responseUrl: string,
  message: Message,
  audience: 'ephemeral' | 'in_channel',
): Promise<void> {
  try {
    if (!RESPONSE_URL.test(responseUrl)) throw new Error("the response URL is not Slack's");
    const response = await postJson(aws, responseUrl, { ...message, response_type: audience, replace_original: false });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
  } catch (error) {
    log('WARN', `Could not answer in Slack: ${messageOf(error)}`);
  }
}

function postJson(aws: Aws, url: string, body: unknown, headers: Record<string, string> = {}): Promise<Response> {
  return aws.fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json; charset=utf-8', ...headers },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(CALL_TIMEOUT_MS),
  });
}
