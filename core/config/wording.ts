// Helpers for error messages: quoting what the user wrote, listing names, and suggesting what they may have meant.
import { closest, distance } from 'fastest-levenshtein';

const MAX_QUOTE_LENGTH = 80;
const MAX_LISTED_NAMES = 20;

/** A value in quotes, on one line, and shortened if it is long. */
export function quoted(word: unknown): string {
  const text = JSON.stringify(word) ?? 'nothing';
  return text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text;
}

/** Joins names with commas. A long list is cut, and ends with "and 5 more". */
export function abridgedList(names: readonly string[], total = names.length): string {
  const shown = names.slice(0, MAX_LISTED_NAMES).join(', ');
  return total > MAX_LISTED_NAMES ? `${shown} and ${total - MAX_LISTED_NAMES} more` : shown;
}

/** The choice of which `given` may be a misspelling, ignoring case, hyphens, underscores and spaces. */
export function nearest(given: string, choices: readonly string[]): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const word = plain(given.slice(0, MAX_QUOTE_LENGTH));
  const words = choices.map(plain);
  const best = closest(word, words) ?? '';
  const isTypo = word.length > 2 && distance(word, best) <= 2;
  return isTypo ? choices[words.indexOf(best)] : undefined;
}

/** A sentence that offers the nearest choice, or else lists them. */
export function suggest(given: string, choices: readonly string[]): string {
  const match = nearest(given, choices);
  return match === undefined ? `Use one of: ${abridgedList(choices)}.` : `Did you mean "${match}"?`;
}
