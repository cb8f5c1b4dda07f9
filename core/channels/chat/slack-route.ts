// The HTTP route that Slack calls for slash commands and button presses.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { invokeLater } from '../../aws/functions.ts';
import { InputError } from '../../model/errors.ts';
import type { CommandAction } from '../../model/fleet.ts';
import { parseCommandInput } from '../../triggers/commands/command-input.ts';
import type { Command, CommandInput } from '../../triggers/commands/types.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { errorReply, type HttpReply, type HttpRequest, UNSIGNED } from './http.ts';
import { escapeText } from './markup.ts';
import { postResponse } from './slack-api.ts';
import { readSlackSecret } from './slack-secret.ts';
import { helpText, parseSlashCommand } from './slash-command.ts';

const MAX_SIGNATURE_AGE_SECONDS = 300;
const OPEN_TO_ALL: CommandAction[] = ['plan', 'status'];

/** The Slack user who sent the request, and the response URL that takes the answer. */
interface SlackSender {
  user: string;
  replyTo?: string;
  requestId: string;
}

/**
 * POST /slack. Slack needs a reply within three seconds, so this only queues the command. The command function answers
 * later, through the response URL.
 */
export async function serveSlack(service: RefreshService, request: HttpRequest): Promise<HttpReply> {
  const { slack } = service.deployment;
  if (!slack) return errorReply(404, 'Slack is off. Add `slack` to the fleet file.');
  if (!isSigned(request, await readSlackSecret(service.aws, slack.secret, 'signingSecret'))) return UNSIGNED;

  const form = new URLSearchParams(request.body.toString());
  const requestId = `slack-${createHash('sha256').update(`${request.headers['x-slack-signature']}`).digest('hex')}`;
  const payload = form.get('payload');
  if (payload !== null) return servePress(service, payload, requestId);

  const user = form.get('user_id');
  if (!user) return errorReply(400, 'user_id: missing. Send a slash command or a button press.');
  const text = await serveSlashCommand(service, form, {
    user,
    replyTo: form.get('response_url') ?? undefined,
    requestId,
  });
  return { status: 200, body: { response_type: 'ephemeral', text } };
}

// https://docs.slack.dev/authentication/verifying-requests-from-slack
function isSigned({ headers, body }: HttpRequest, signingSecret: string): boolean {
  const timestamp = headers['x-slack-request-timestamp'];
  const isFresh = Math.abs(Math.floor(Date.now() / 1000) - Number(timestamp)) <= MAX_SIGNATURE_AGE_SECONDS;
  const digest = createHmac('sha256', signingSecret).update(`v0:${timestamp}:`).update(body).digest('hex');
  const expected = Buffer.from(`v0=${digest}`);
  const given = Buffer.from(headers['x-slack-signature'] ?? '');
  return isFresh && given.length === expected.length && timingSafeEqual(given, expected);
}

async function serveSlashCommand(service: RefreshService, form: URLSearchParams, sender: SlackSender): Promise<string> {
  try {
    const input = parseSlashCommand(form.get('text') ?? '', service.deployment, Date.now());
    if (input === 'help') return helpText(form.get('command') ?? '/fleet');
    await queue(service, input, sender);
    return escapeText(`Working on it: ${input.action} ${input.fleet ?? 'all'}`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return escapeText(error.message);
  }
}

async function servePress(service: RefreshService, payload: string, requestId: string): Promise<HttpReply> {
  const press = parsePress(payload);
  if (!press) return errorReply(400, 'payload: expected a press of one of the buttons on a refresh message.');
  const { input, user, replyTo } = press;
  try {
    await queue(service, parseCommandInput(input, service.deployment), { user, replyTo, requestId });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Slack ignores the HTTP reply to a button press, so the error goes to the response URL.
    if (replyTo) await postResponse(service, replyTo, { text: escapeText(error.message) }, 'ephemeral');
  }
  return { status: 200 };
}

/** Reads a button press. Each button's value is the JSON of the command that it sends. */
function parsePress(payload: string): { input: unknown; user: string; replyTo?: string } | undefined {
  try {
    const { type, user, actions, response_url: replyTo } = JSON.parse(payload);
    return type === 'block_actions' ? { input: JSON.parse(actions[0].value), user: user.id, replyTo } : undefined;
  } catch {
    return undefined;
  }
}

async function queue(
  service: RefreshService,
  input: CommandInput,
  { user, replyTo, requestId }: SlackSender,
): Promise<void> {
  if (!OPEN_TO_ALL.includes(input.action) && !service.deployment.slack?.operators.includes(user)) {
    service.log('WARN', 'Someone who is not an operator asked for a change.', { user, ...input });
    throw new InputError(`Only operators may ${input.action}. Ask one, or add ${user} to slack.operators.`);
  }
  const command: Command = { order: input, by: user, trigger: 'chat', requestId, replyTo };
  await invokeLater(service.aws, service.address.commandFunction, command);
}
