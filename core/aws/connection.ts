import type { AwsCredentialIdentity, MiddlewareStack, Provider, RequestHandler } from '@smithy/types';
import { createPacer } from './pacer.ts';

export interface ClientSettings {
  region?: string;
  profile?: string;
  credentials?: AwsCredentialIdentity | Provider<AwsCredentialIdentity>;
  // biome-ignore lint/suspicious/noExplicitAny: each client narrows the request and response types
  requestHandler?: RequestHandler<any, any, any> | Record<string, unknown>;
  maxAttempts?: number;
}

interface Client {
  config: object;
  // biome-ignore lint/suspicious/noExplicitAny: each client has its own input and output unions
  middlewareStack: MiddlewareStack<any, any>;
}

/** One account and region. Every SDK client and HTTP request of the service starts here. */
export interface Aws {
  readonly account: string;
  readonly region: string;
  readonly partition: string;
  readonly fetch: typeof fetch;
  client<C extends Client>(Class: new (settings: ClientSettings) => C): C;
}

export interface Place {
  account: string;
  region: string;
  partition: string;
}

export function connect(place: Place, settings: ClientSettings = {}, http: typeof fetch = fetch): Aws {
  const clients = new Map<unknown, Client>();
  return {
    ...place,
    fetch: http,
    client<C extends Client>(Class: new (settings: ClientSettings) => C): C {
      const known = clients.get(Class);
      if (known) return known as C;
      const client = new Class({ region: place.region, maxAttempts: 6, ...settings });
      makeQuickToCopy(client.config);
      const awaitTurn = createPacer();
      client.middlewareStack.add(
        (next, context) => async (args) => {
          await awaitTurn(context.commandName ?? '');
          return next(args);
        },
        { step: 'initialize', name: 'pace' },
      );
      clients.set(Class, client);
      return client;
    },
  };
}

/**
 * The SDK copies its config three times in each call, and builds it so that V8 stores it as a slow dictionary. V8 lays
 * an object out again once it is enumerated as a prototype, which halves the SDK's time for a small call.
 */
function makeQuickToCopy(config: object): void {
  for (const _ in Object.create(config)) return;
}
