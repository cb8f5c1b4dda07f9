import { closest, distance } from 'fastest-levenshtein';

export type Path = readonly (string | number)[];

/** Something wrong at a place in the fleet file. */
export interface Mistake {
  path: Path;
  message: string;
  /** It reports that something is absent, which says nothing new if a value there was already refused. */
  absent?: boolean;
}

export function formatPath(path: Path): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : `${index > 0 ? '.' : ''}${key}`)).join('');
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    root,
  );
}

const MAX_LISTED = 20;

/** The one of `choices` that `given` may be a slip for. */
export function nearest(given: string, choices: readonly string[]): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const word = plain(given.slice(0, 100));
  const words = choices.map(plain);
  const best = closest(word, words) ?? '';
  const isSlip = word.length > 2 && distance(word, best) <= 2;
  return isSlip ? choices[words.indexOf(best)] : undefined;
}

export function suggest(given: string, choices: readonly string[]): string {
  const match = nearest(given, choices);
  if (match !== undefined) return `Did you mean "${match}"?`;
  return `Use one of: ${choices.slice(0, MAX_LISTED).join(', ')}${choices.length > MAX_LISTED ? ', …' : '.'}`;
}
