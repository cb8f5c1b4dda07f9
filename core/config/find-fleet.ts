// Looks up a fleet by the name that a person gave, and suggests a similar name if there is none.
import { InputError } from '../model/errors.ts';
import type { Deployment, Fleet } from '../model/fleet.ts';
import { quoted, suggest } from './wording.ts';

export function findFleet(deployment: Pick<Deployment, 'fleets'>, name: string): Fleet {
  const fleet = deployment.fleets.find((fleet) => fleet.name === name);
  if (fleet) return fleet;
  const names = deployment.fleets.map((fleet) => fleet.name);
  throw new InputError(`There is no fleet ${quoted(name)}. ${suggest(name, names)}`);
}
