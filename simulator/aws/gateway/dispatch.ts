// What AWS does with a decoded request before and after the service sees it, whatever the protocol.
import type { Context } from '../context.ts';
import { AwsError, type AwsServices, type Caller, NotModelled, type Operation } from '../service.ts';
import type { Endpoint } from './endpoints.ts';
import { afterEmptyReads, failureOf, strikesByChance } from './faults.ts';
import { callerOf, type Principal } from './principal.ts';
import { createRateLimits } from './rate-limits.ts';
import type { Fields, OperationShape } from './wire/shape.ts';

export interface Usage {
  /** By `service:Operation`. Every attempt counts, throttled and denied ones too. */
  apiCalls: Record<string, number>;
  deniedCalls: number;
  /** The message of each distinct denial. */
  denials: string[];
  /** Accepted writes after which a function could die: the range of `dieAfterWrite`. */
  writes: number;
}

export interface Call {
  endpoint: Endpoint;
  shape: OperationShape;
  input: Fields;
  principal: Principal;
  /** Whether rate limits and faults apply. */
  limited: boolean;
}

export type Dispatch = (call: Call) => Promise<{ output: Fields; wrote: boolean }>;

export function createDispatch(services: AwsServices, context: Context, usage: Usage): Dispatch {
  const takeToken = createRateLimits();

  function throttle({ endpoint, shape, principal }: Call, operation: Operation): void {
    const unlucky = principal.service && strikesByChance(context, 'throttle');
    if (!unlucky && takeToken(endpoint.prefix, shape.name, operation.rate)) return;
    const [code, status] = endpoint.throttled;
    throw new AwsError(code, 'Rate exceeded', status);
  }

  // Counts denials here, and not in `authorize`, because AWS also checks some permissions inside an operation.
  function countDenial({ endpoint }: Call, error: unknown): void {
    if (!(error instanceof AwsError) || error.code !== endpoint.denied[0]) return;
    usage.deniedCalls++;
    if (!usage.denials.includes(error.message)) usage.denials.push(error.message);
  }

  return async (call) => {
    const { endpoint, shape, input, principal } = call;
    const name = `${endpoint.prefix}:${shape.name}`;
    const operation = modelOf(services, call, name);
    if (principal.service) usage.apiCalls[name] = (usage.apiCalls[name] ?? 0) + 1;
    const isExposed = call.limited && principal.service;
    const failure = isExposed && failureOf(context, endpoint, name);
    if (failure) throw failure;
    try {
      if (call.limited) throttle(call, operation);
      const missing = shape.input.required.find((field) => input[field] === undefined);
      if (missing) throw new AwsError(endpoint.missing, `The request must contain the parameter ${missing}.`);
      const caller = callerOf(principal, context);
      if (principal.policies) authorize(call, operation, caller, name);
      const result = operation.run(input, caller);
      const output = result instanceof Promise ? await result : result;
      const wrote = typeof operation.writes === 'function' ? operation.writes(input) : operation.writes;
      if (wrote && principal.service) context.record({ type: 'write', operation: name });
      return { output: isExposed ? afterEmptyReads(context, name, input, output) : output, wrote };
    } catch (error) {
      if (principal.service) countDenial(call, error);
      throw error;
    }
  };
}

function modelOf(services: AwsServices, { endpoint, shape, input }: Call, name: string): Operation {
  const operation = services[endpoint.prefix]?.[shape.name];
  if (!operation) throw new NotModelled(`The simulator does not model ${name}.`);
  const unknown = Object.keys(input).filter((field) => !operation.fields.includes(field));
  if (unknown.length > 0) throw new NotModelled(`The simulator does not model ${unknown.join(', ')} in ${name}.`);
  return operation;
}

function authorize({ endpoint, input }: Call, operation: Operation, caller: Caller, name: string): void {
  const needs = operation.needs?.(input) ?? [{ action: name, resource: '*' }];
  const lacking = needs.find((permission) => !caller.may(permission));
  if (!lacking) return;
  const [code, status] = endpoint.denied;
  const message = `User: ${caller.arn} is not authorized to perform: ${lacking.action} on resource: ${lacking.resource}`;
  throw new AwsError(code, message, status);
}
