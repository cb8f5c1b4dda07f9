// How a mistake in the fleet file is described, with helpers for the path that says where it is.

/** The keys and list indexes that lead to a value, such as `['fleets', 'web', 'steps', 0]`. */
export type Path = readonly (string | number)[];

/** Something wrong at a place in the fleet file. */
export interface Mistake {
  path: Path;
  message: string;
  /**
   * True if the mistake is that a value is missing. It is not shown when the schema has already rejected that value.
   */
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
