// The faults that hit the service's calls on their way to AWS and back.
import type { Context } from '../context.ts';
import { AwsError } from '../service.ts';
import type { Endpoint } from './endpoints.ts';
import type { Fields } from './wire/shape.ts';

/** The SDK retries by a reply's status as well as its code, so the codes that AWS sends with a 500 get one. */
const SERVER_ERROR = /Internal|Unavailable$|^(Server|Service|ServiceUnavailable)Exception$|^ResourceContention$/;

export function strikesByChance(
  { faults, random }: Context,
  kind: 'throttle' | 'lambda-crash' | 'empty-reads',
): boolean {
  return faults.strike(kind, { when: ({ rate }) => random(kind) < rate }) !== undefined;
}

/** The error of a `call-fails` fault on this operation, if one applies. The call then has no effect. */
export function failureOf({ faults }: Context, { denied, throttled }: Endpoint, name: string): AwsError | undefined {
  const code = faults.strike('call-fails', { when: ({ operation }) => operation === name })?.code;
  if (!code) return undefined;
  const status = [denied, throttled].find(([each]) => each === code)?.[1] ?? (SERVER_ERROR.test(code) ? 500 : 400);
  return new AwsError(code, `${name} failed with ${code}.`, status);
}

/**
 * How long a `call-slow` fault delays the reply. The call takes effect at once, so the reply is that much out of date.
 */
export function slownessMs({ faults }: Context, name: string): number {
  return 1000 * (faults.strike('call-slow', { when: ({ operation }) => operation === name })?.seconds ?? 0);
}

/** An empty read of ECS lists nothing, and describes all that it was asked about as missing. */
export function afterEmptyReads(context: Context, name: string, input: Fields, output: Fields): Fields {
  const lists = Object.keys(output).filter((field) => Array.isArray(output[field]) && field !== 'tags');
  if (!/^ecs:(List|Describe)/.test(name) || lists.length === 0 || !strikesByChance(context, 'empty-reads'))
    return output;
  const empty = Object.fromEntries(lists.map((field) => [field, []]));
  if (name.startsWith('ecs:List')) return empty;
  const asked = lists.flatMap((field) => input[field] ?? []);
  return { ...empty, failures: asked.map((arn) => ({ arn, reason: 'MISSING' })) };
}
