// Each poll of a rollout makes many AWS reads, and any of them can fail. These types carry a failure as a value, so
// that the poll can still act on the reads that worked.

/**
 * The result of a read from AWS, which may be unknown. A failed, partial or empty read never counts as healthy, failed
 * or drained.
 */
export type Read<T> = { known: true; value: T } | { known: false; why: string };

/**
 * Makes one read, and returns unknown if it fails or takes too long. `name` describes the read in messages.
 * `isEssential` marks a read without which even a rollback cannot go on.
 */
export type Reader = <T>(name: string, read: () => Promise<T>, isEssential?: boolean) => Promise<Read<T>>;

export const known = <T>(value: T): Read<T> => ({ known: true, value });
export const unknown = (why: string): Read<never> => ({ known: false, why });

export const NOT_READ = unknown('it was not read in this poll');

export function ifKnown<T>(read: Read<T>): T | undefined {
  return read.known ? read.value : undefined;
}

/** Picks one entry from a read of many. An entry that the reply lacks is unknown. */
export function entryOf<T>(read: Read<ReadonlyMap<string, T>>, key: string): Read<T> {
  if (!read.known) return read;
  const value = read.value.get(key);
  return value === undefined ? NOT_READ : known(value);
}
