// The gateway between real AWS SDK clients and the model: HTTP requests go in, and HTTP replies come out.
import type { Context } from '../context.ts';
import { iamArnOf } from '../place.ts';
import { AwsError, type AwsServices, NotModelled } from '../service.ts';
import { clientSettingsFor, type SimulatedClientSettings } from './client-settings.ts';
import { createDispatch, type Dispatch, type Usage } from './dispatch.ts';
import { type Endpoint, endpointOf } from './endpoints.ts';
import { slownessMs, strikesByChance } from './faults.ts';
import type { Organisation } from './organisation.ts';
import type { Principal } from './principal.ts';
import { scopeOf } from './scope.ts';
import { fromJson } from './wire/json.ts';
import type { WireReply, WireRequest } from './wire/protocol.ts';
import { queryProtocol } from './wire/query.ts';
import type { Fields } from './wire/shape.ts';

export type { Principal, Usage };

const LATENCY_MS = 25;
const REPLY_BYTES_PER_MS = 10_000;

export interface GatewayOptions {
  context: Context;
  /** The other simulated accounts. Unset if there are none. */
  organisation?: Organisation;
  /** Kills the function that makes the write with this number, counted from 1, just after the write. */
  dieAfterWrite?: number | undefined;
  /**
   * Called when a client asks for what is not modelled, or the model throws. That call gets no reply, so the simulation
   * must be ended.
   */
  onFatal(error: Error): void;
}

/** One process's link to AWS. Once it has crashed or is closed, none of its calls is run or answered. */
export interface Connection {
  clientSettings: SimulatedClientSettings;
  close(): void;
}

export interface Gateway {
  readonly usage: Usage;
  readonly administrator: Principal;
  /** Only a connection with `onCrash` is hit by the crash faults. */
  connect(principal: Principal, hooks?: { onCrash?(): void }): Connection;
  /**
   * Calls `service:Operation` with JSON input, at once. Rate limits and faults apply only with `limited`.
   * Throws AwsError or NotModelled.
   */
  call(operation: string, input: unknown, principal?: Principal, options?: { limited: boolean }): Promise<Fields>;
  /** Answers an administrator outside the simulation, at once. What is not modelled is an error reply. */
  answer(request: WireRequest): Promise<WireReply>;
}

export function createGateway(
  services: AwsServices,
  { context, organisation, dieAfterWrite, onFatal }: GatewayOptions,
): Gateway {
  const usage: Usage = { apiCalls: {}, deniedCalls: 0, denials: [], writes: 0 };
  const administrator: Principal = { arn: iamArnOf(context, 'user/operator') };
  const dispatch = createDispatch(services, context, usage);
  organisation?.join(context, dispatch);

  function diesAfterWrite(): boolean {
    return ++usage.writes === dieAfterWrite || strikesByChance(context, 'lambda-crash');
  }

  function connect(principal: Principal, { onCrash }: { onCrash?(): void } = {}): Connection {
    let open = true;
    const close = (): void => {
      open = false;
    };

    async function send(request: WireRequest, deliver: (reply: WireReply) => void): Promise<void> {
      if (!open) return;
      const { accessKeyId = '', region = '' } = scopeOf(request) ?? {};
      const route = organisation?.route(accessKeyId, region) ?? { dispatch, principal };
      const { reply, wrote, name } = await exchange(route.dispatch, request, route.principal);
      if (open && wrote && principal.service && onCrash && diesAfterWrite()) {
        close();
        onCrash();
        return;
      }
      const usualMs = LATENCY_MS + Math.floor(reply.body.length / REPLY_BYTES_PER_MS);
      setTimeout(() => open && deliver(reply), usualMs + (principal.service ? slownessMs(context, name) : 0));
    }

    const clientSettings = clientSettingsFor(
      context.region,
      (request) => new Promise((deliver) => send(request, deliver).catch(onFatal)),
    );
    return { clientSettings, close };
  }

  return {
    usage,
    administrator,
    connect,

    async call(operation, json, principal = administrator, { limited } = { limited: false }) {
      const [service = '', name = ''] = operation.split(':');
      const endpoint = endpointOf(service);
      const shape = endpoint.operations.named(name);
      const input = fromJson(shape.input, json ?? {}) as Fields;
      return (await dispatch({ endpoint, shape, input, principal, limited })).output;
    },

    async answer(request) {
      const { protocol } = addresseeOf(request);
      try {
        return (await exchange(dispatch, request, administrator)).reply;
      } catch (error) {
        if (!(error instanceof NotModelled)) throw error;
        return protocol.writeError(new AwsError('NotModelled', error.message));
      }
    },
  };
}

function addresseeOf(request: WireRequest): Endpoint {
  const service = scopeOf(request)?.service;
  if (!service) throw new NotModelled('The request has no Signature Version 4. Sign it, with any credentials.');
  const endpoint = endpointOf(service);
  // CloudWatch has two protocols. An older AWS CLI uses Query, whose requests are forms.
  const isForm =
    service === 'monitoring' && request.headers['content-type']?.startsWith('application/x-www-form-urlencoded');
  return isForm ? { ...endpoint, protocol: queryProtocol('query') } : endpoint;
}

async function exchange(
  dispatch: Dispatch,
  request: WireRequest,
  principal: Principal,
): Promise<{ reply: WireReply; wrote: boolean; name: string }> {
  const endpoint = addresseeOf(request);
  const { protocol, operations } = endpoint;
  let name = '';
  try {
    const { shape, input } = protocol.readRequest(request, operations);
    name = `${endpoint.prefix}:${shape.name}`;
    const { output, wrote } = await dispatch({ endpoint, shape, input, principal, limited: true });
    return { reply: protocol.writeReply(shape, output), wrote, name };
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    return { reply: protocol.writeError(error), wrote: false, name };
  }
}
