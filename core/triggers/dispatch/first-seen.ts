// Maintains the first-seen document, in which the dispatcher (the function that starts automatic refreshes) caches
// facts that are lost or costly to read later. Its fields are `images` (each AMI's name and date), `offered` (the AMI
// that each fleet's SSM parameter last held), `builds` (Image Builder's results) and `settled` (the proven AMIs that
// fleet-refresh 0.1.0 stored here). Proven AMIs now belong in the fleet's ledger, the stored list of what it has tried
// and proven.
import { isDeepStrictEqual } from 'node:util';
import type { Image } from '../../aws/images.ts';
import type { Table } from '../../store/table.ts';
import { type FirstSeen, updateFirstSeen } from '../../workflow/documents/first-seen.ts';
import { relevantImages } from './running.ts';
import type { FleetSnapshot } from './types.ts';

/** Dispatchers run concurrently, so each writes only the difference between what it `read` and its `updated` copy. */
export async function writeFirstSeen(table: Table, read: FirstSeen, updated: FirstSeen): Promise<void> {
  if (isDeepStrictEqual(read, updated)) return;
  await updateFirstSeen(table, (stored) => ({
    images: merge(stored.images, read.images, updated.images),
    offered: merge(stored.offered, read.offered, updated.offered),
    builds: merge(stored.builds, read.builds, updated.builds),
    settled: merge(stored.settled, read.settled, updated.settled),
  }));
}

type Entries<Value> = Record<string, Value>;

function merge<Value>(stored: Entries<Value>, read: Entries<Value>, updated: Entries<Value>): Entries<Value> {
  const kept = Object.entries(stored).filter(([key]) => key in updated || !(key in read));
  const changed = Object.entries(updated).filter(([key, value]) => !isDeepStrictEqual(value, read[key]));
  return Object.fromEntries([...kept, ...changed]);
}

function only<Value>(entries: Entries<Value>, isKept: (key: string) => boolean): Entries<Value> {
  return Object.fromEntries(Object.entries(entries).filter(([key]) => isKept(key)));
}

/**
 * Adds the dates of AMIs and each fleet's parameter value. `described` is what EC2 returned for AMIs that had no date
 * yet.
 */
export function addFirstSeen(
  before: FirstSeen,
  fleets: readonly FleetSnapshot[],
  described: readonly Image[],
): FirstSeen {
  const [images, offered] = [{ ...before.images }, { ...before.offered }];
  for (const { id, name, createdAt } of described) images[id] = { name, createdAt };
  for (const { fleet, ledger, parameterValue } of fleets) {
    for (const { imageId, imageCreatedAt: createdAt } of ledger.attempts) {
      if (createdAt !== undefined) images[imageId] ??= { createdAt };
    }
    const { parameter } = fleet.image;
    if (!parameter) delete offered[fleet.name];
    else if (parameterValue) offered[fleet.name] = { parameter, ...parameterValue };
  }
  return { ...before, images, offered };
}

/** Drops the entries that no fleet needs any more. `all` must hold every fleet of the stack. */
export function withoutUnneeded(firstSeen: FirstSeen, all: readonly FleetSnapshot[]): FirstSeen {
  const names = new Set(all.map(({ fleet }) => fleet.name));
  const relevant = new Set(all.flatMap(relevantImages));
  const offered = new Set(all.flatMap(({ candidates }) => candidates.map(({ imageId }) => imageId)));
  return {
    images: only(firstSeen.images, (imageId) => relevant.has(imageId)),
    offered: only(firstSeen.offered, (name) => names.has(name)),
    builds: only(firstSeen.builds, (imageId) => offered.has(imageId)),
    settled: only(firstSeen.settled, (name) => names.has(name)),
  };
}

/** Drops the proofs of version 0.1.0 for these fleets, whose ledgers now hold them. */
export function withoutSettled(fleets: string[], firstSeen: FirstSeen): FirstSeen {
  return { ...firstSeen, settled: only(firstSeen.settled, (name) => !fleets.includes(name)) };
}

/**
 * Restores the stored parameter values of fleets whose ledgers could not be written. The next dispatch then sees the
 * parameter's change again, and a parameter that was set back to an older AMI still takes the newer one out of use.
 */
export function withStoredParameterValues(fleets: string[], firstSeen: FirstSeen, read: FirstSeen): FirstSeen {
  const isFailed = (name: string): boolean => fleets.includes(name);
  const offered = { ...only(firstSeen.offered, (name) => !isFailed(name)), ...only(read.offered, isFailed) };
  return { ...firstSeen, offered };
}
