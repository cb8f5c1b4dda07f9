import type { Deployment, Fleet } from '../config/types.ts';
import { quoted, suggest } from '../config/wording.ts';
import { InputError } from '../errors.ts';

export function findFleet(deployment: Deployment, name: string): Fleet {
  const fleet = deployment.fleets.find((fleet) => fleet.name === name);
  if (fleet) return fleet;
  const names = deployment.fleets.map((fleet) => fleet.name);
  throw new InputError(`There is no fleet ${quoted(name)}. ${suggest(name, names)}`);
}
