// Creates the AWS SDK clients for one account and region, all with the same timeout, retries and rate limit.
import type { AwsCredentialIdentity, MiddlewareStack, Provider, RequestHandler, RetryStrategyV2 } from '@smithy/types';
import { createPacer } from './pacer.ts';
import { MOST_ATTEMPTS, retryWithin, timeOutAfter } from './retries.ts';

export interface ClientSettings {
  region?: string;
  profile?: string;
  credentials?: AwsCredentialIdentity | Provider<AwsCredentialIdentity>;
  // biome-ignore lint/suspicious/noExplicitAny: each client narrows the request and response types
  requestHandler?: RequestHandler<any, any, any> | Record<string, unknown>;
  maxAttempts?: number;
  retryStrategy?: RetryStrategyV2;
}

interface Client {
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
  /** The same kind of connection, on an assumed role's credentials. */
  elsewhere(place: Place, credentials: AwsCredentialIdentity): Aws;
}

/** An AWS account in one region. */
export interface Place {
  account: string;
  region: string;
  partition: string;
}

/**
 * `timeoutMs` limits one attempt at a call. Retries stop after 1.5 times that, so a call that hangs gets two attempts.
 */
export function connect(
  place: Place,
  settings: ClientSettings = {},
  http: typeof fetch = fetch,
  timeoutMs = 90_000,
): Aws {
  const retries = { maxAttempts: MOST_ATTEMPTS, retryStrategy: retryWithin(1.5 * timeoutMs) };
  const clients = new Map<unknown, Client>();
  return {
    ...place,
    fetch: http,
    elsewhere: (there, credentials) =>
      connect(there, { ...settings, region: there.region, credentials }, http, timeoutMs),
    client<C extends Client>(Class: new (settings: ClientSettings) => C): C {
      const known = clients.get(Class);
      if (known) return known as C;
      const client = new Class({ region: place.region, ...retries, ...settings });
      const awaitRateLimit = createPacer();
      client.middlewareStack.add(
        (next, context) => async (args) => {
          await awaitRateLimit(context.commandName ?? '');
          return next(args);
        },
        { step: 'initialize', name: 'pace' },
      );
      client.middlewareStack.add(timeOutAfter(timeoutMs), { step: 'deserialize', priority: 'high', name: 'timeOut' });
      clients.set(Class, client);
      return client;
    },
  };
}
