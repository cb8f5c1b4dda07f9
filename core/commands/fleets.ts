import { closest, distance } from 'fastest-levenshtein';
import type { Deployment, Fleet } from '../config/types.ts';
import { InputError } from '../errors.ts';

const LONGEST_QUOTE = 80;
const MOST_LISTED = 10;

/** Someone's word, on one line and cut short, for a message. */
export function quoted(word: unknown): string {
  const text = JSON.stringify(word) ?? 'nothing';
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
}

/** A sentence that offers the name most like `word`, or else lists the names. */
export function offer(word: string, names: readonly string[]): string {
  const typed = word.slice(0, LONGEST_QUOTE).toLowerCase();
  const nearest = closest(typed, names);
  if (nearest && distance(typed, nearest) <= Math.max(2, nearest.length / 3)) return `Did you mean "${nearest}"?`;
  const more = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : '';
  return `Use one of: ${names.slice(0, MOST_LISTED).join(', ')}${more}.`;
}

export function findFleet(deployment: Deployment, name: string): Fleet {
  const fleet = deployment.fleets.find((fleet) => fleet.name === name);
  if (fleet) return fleet;
  const names = deployment.fleets.map((fleet) => fleet.name);
  throw new InputError(`There is no fleet ${quoted(name)}. ${offer(name, names)}`);
}
