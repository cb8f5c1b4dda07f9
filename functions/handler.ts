import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import middy from '@middy/core';
import type { Context } from 'aws-lambda';
import { connect } from '../core/aws/connection.ts';
import { messageOf } from '../core/model/errors.ts';
import type { Deployment } from '../core/model/fleet.ts';
import { openTable } from '../core/store/table.ts';
import type { Log, RefreshService, ServiceAddress } from '../core/workflow/service.ts';
import { DEPLOYMENT_PATH, isWakeUp } from './catalog.ts';
import { CALL_TIMEOUT_MS, type Runtime } from './runtime.ts';
import { createLogger, createMetric } from './telemetry.ts';

export type Handler = (event: unknown, context: Context) => Promise<unknown>;

const METHODS = { INFO: 'info', WARN: 'warn', ERROR: 'error' } as const;

/**
 * Adds logging and one-time setup to a function's work. Events are never logged, because they can hold signatures and
 * tokens.
 */
export function serve(runtime: Runtime, work: (service: RefreshService, event: unknown) => Promise<unknown>): Handler {
  const logger = createLogger(runtime);
  const log: Log = (level, message, fields = {}) => logger[METHODS[level]](message, fields);
  let service: RefreshService | undefined;

  // Middy's early timeout is off. It would return with writes still in flight, which Lambda would resume in a later
  // invocation.
  return middy<unknown, unknown>({ timeoutEarlyInMillis: 0 })
    .use(injectLambdaContext(logger, { logEvent: false }))
    .onError(({ error }) => log('ERROR', messageOf(error), { error: error?.name, stack: error?.stack }))
    .handler(async (event) => {
      service ??= start(runtime, log);
      return isWakeUp(event) ? undefined : work(service, event);
    });
}

function start(runtime: Runtime, log: Log): RefreshService {
  if (!runtime.env.SERVICE) throw new Error('The SERVICE variable is not set. Deploy this function with its stack.');
  const address: ServiceAddress = JSON.parse(runtime.env.SERVICE);
  const deployment: Deployment = JSON.parse(runtime.readFile(DEPLOYMENT_PATH));
  const { account, region, partition } = address;
  const aws = connect({ account, region, partition }, runtime.clientSettings, runtime.fetch, CALL_TIMEOUT_MS);
  return { aws, address, deployment, log, table: openTable(aws, address.table), metric: createMetric(runtime) };
}
