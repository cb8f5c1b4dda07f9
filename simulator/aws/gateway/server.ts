import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { NotModelled } from '../service.ts';
import type { Gateway } from './index.ts';
import { textReply, type WireReply } from './wire/protocol.ts';

const LOOPBACK = '127.0.0.1';

export interface ServedGateway {
  url: string;
  close(): Promise<void>;
}

/** Serves the account as an AWS endpoint. Any credentials make an administrator. Port 0 takes a free port. */
export async function serveGateway(gateway: Pick<Gateway, 'answer'>, port: number): Promise<ServedGateway> {
  const server = createServer(async (request, response) => {
    const { statusCode, headers, body } = await answer(gateway, request);
    response.writeHead(statusCode, headers).end(body);
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

async function answer(gateway: Pick<Gateway, 'answer'>, request: IncomingMessage): Promise<WireReply> {
  try {
    const { pathname, searchParams } = new URL(request.url ?? '/', `http://${LOOPBACK}`);
    return await gateway.answer({
      method: request.method ?? 'GET',
      path: pathname,
      query: Object.fromEntries(searchParams),
      headers: Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)])),
      body: await buffer(request),
    });
  } catch (error) {
    return textReply(error instanceof NotModelled ? 400 : 500, 'text/plain', `${error}\n`);
  }
}
