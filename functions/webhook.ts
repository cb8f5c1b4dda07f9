import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { errorReply, type HttpReply } from '../core/channels/chat/http.ts';
import { serveSlack } from '../core/channels/chat/slack-route.ts';
import { serveWebhook } from '../core/channels/chat/webhook-route.ts';
import type { RefreshService } from '../core/workflow/service.ts';
import { type Handler, serve } from './handler.ts';
import { lambdaRuntime, type Runtime } from './runtime.ts';

const MAX_BODY_BYTES = 64 * 1024;

export function createHandler(runtime: Runtime): Handler {
  return serve(runtime, async (service, event): Promise<APIGatewayProxyStructuredResultV2> => {
    const { status, body } = await route(service, event as APIGatewayProxyEventV2);
    if (body === undefined) return { statusCode: status };
    return { statusCode: status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  });
}

async function route(service: RefreshService, event: APIGatewayProxyEventV2): Promise<HttpReply> {
  const body = Buffer.from(event.body ?? '', event.isBase64Encoded ? 'base64' : 'utf8');
  if (body.length > MAX_BODY_BYTES) return errorReply(413, `The body has ${body.length} bytes. Send at most 64 KB.`);
  const headers = Object.fromEntries(
    Object.entries(event.headers).map(([name, value = '']) => [name.toLowerCase(), value]),
  );
  if (event.routeKey === 'POST /slack') return serveSlack(service, { headers, body });
  if (event.routeKey === 'POST /webhook') return serveWebhook(service, { headers, body });
  return errorReply(404, 'Use POST /slack or POST /webhook.');
}

export const handler = createHandler(lambdaRuntime);
