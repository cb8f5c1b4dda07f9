import type { Deployment } from '../../../core/model/fleet.ts';
import type { ServiceAddress } from '../../../core/workflow/service.ts';
import { SERVICE_PARAMETER } from '../../../functions/catalog.ts';
import { synthesize } from '../../../infra/synthesize.ts';
import type { Place } from '../../aws/place.ts';
import { readStack } from './read.ts';
import type { Template } from './template.ts';
import type { Stack } from './types.ts';

const MOST_CACHED = 100;
const cache = new Map<string, Stack>();

/**
 * Synthesizes and reads the stack. The result is cached for each deployment, because synthesis takes longer than most
 * simulations.
 */
export function loadStack(deployment: Deployment, { account, region }: Place): Stack {
  const place = { account, region };
  const key = JSON.stringify([deployment, place]);
  const known = cache.get(key);
  if (known) return known;
  const { template, layerFiles } = synthesize(deployment, place);
  const stack = readStack(template as Template, place, layerFiles);
  if (cache.size >= MOST_CACHED) cache.clear();
  cache.set(key, stack);
  return stack;
}

/** Where the service's parts are, as the stack tells the command line. */
export function addressOf({ parameters }: Stack): ServiceAddress {
  const parameter = parameters.find(({ name }) => name === SERVICE_PARAMETER);
  if (!parameter) throw new Error(`The stack has no parameter ${SERVICE_PARAMETER}.`);
  return JSON.parse(parameter.value);
}
