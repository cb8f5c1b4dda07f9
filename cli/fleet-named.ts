import { suggest } from '../core/config/mistake.ts';
import type { Deployment, Fleet } from '../core/config/types.ts';
import { InputError } from '../core/errors.ts';

export function fleetNamed({ fleets }: Deployment, name: string, file: string): Fleet {
  const fleet = fleets.find((candidate) => candidate.name === name);
  if (fleet) return fleet;
  const names = fleets.map((candidate) => candidate.name);
  throw new InputError(`${file} has no fleet "${name}". ${suggest(name, names)}`);
}
