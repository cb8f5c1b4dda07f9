// The HTTP route by which other systems, such as a CI pipeline, send commands. A command's `order` is its input.
import { createHash } from 'node:crypto';
import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import { invokeLater, invokeNow } from '../../aws/functions.ts';
import { readSecret } from '../../aws/secrets.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { parseCommandInput, readAction } from '../../triggers/commands/command-input.ts';
import type { Command, CommandResult } from '../../triggers/commands/types.ts';
import type { RefreshService } from '../../workflow/service.ts';
import { errorReply, type HttpReply, type HttpRequest, UNSIGNED } from './http.ts';

const HTTP_STATUSES: Record<CommandResult['result'], number> = {
  started: 202,
  done: 200,
  status: 200,
  'bad-input': 400,
  conflict: 409,
};

/** POST /webhook. The body is a command as JSON, signed as https://www.standardwebhooks.com specifies. */
export async function serveWebhook(service: RefreshService, request: HttpRequest): Promise<HttpReply> {
  const { webhook } = service.deployment;
  if (!webhook) return errorReply(404, 'The webhook is off. Add `webhook` to the fleet file.');
  if (!isSigned(request, await readVerifier(service, webhook.secret))) return UNSIGNED;

  try {
    const body = parseJson(request.body);
    const action = readAction(body);
    if (!webhook.actions.includes(action)) {
      return errorReply(
        403,
        `The webhook may not ${action}. To allow it, add it to webhook.actions in the fleet file.`,
      );
    }
    const order = parseCommandInput(body, service.deployment);
    const messageId = createHash('sha256').update(`${request.headers['webhook-id']}`).digest('hex');
    return await forward(service, { order, by: 'webhook', trigger: 'webhook', requestId: `webhook-${messageId}` });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { status: 400, body: { result: 'bad-input', message: error.message } };
  }
}

async function readVerifier({ aws }: RefreshService, secretName: string): Promise<Webhook> {
  const secret = await readSecret(aws, secretName);
  try {
    return new Webhook(secret);
  } catch {
    // The library's error quotes the secret, so it is replaced and not kept as a cause.
    throw new Error(`Secret ${secretName} is not a webhook key. Store it as whsec_ followed by the key in base64.`);
  }
}

function isSigned({ headers, body }: HttpRequest, verifier: Webhook): boolean {
  try {
    verifier.verify(body, headers, { jsonParse: false });
    return true;
  } catch (error) {
    if (error instanceof WebhookVerificationError) return false;
    throw error;
  }
}

function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch (error) {
    throw new InputError(`The body is not JSON (${messageOf(error)}). Send {"action": "start", "fleet": "web"}.`);
  }
}

/** Has the Lambda function for commands run this one, and replies with its result. */
async function forward({ aws, address, log }: RefreshService, command: Command): Promise<HttpReply> {
  try {
    const result = await invokeNow<CommandResult>(aws, address.commandFunction, command);
    return { status: HTTP_STATUSES[result.result], body: result };
  } catch (error) {
    if (command.order.action === 'status') throw error;
    // The command may be half done, and not every sender retries. So invoke the function again asynchronously, which
    // Lambda retries by itself.
    log('WARN', `The command failed and is queued: ${messageOf(error)}`);
    await invokeLater(aws, address.commandFunction, command);
    return {
      status: 202,
      body: {
        result: 'queued',
        message: 'The command is queued. To get its result, send it again with the same webhook-id.',
      },
    };
  }
}
