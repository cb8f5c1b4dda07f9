// Maintains the first-seen document: AMI dates, parameter values and build results that are lost or costly to read
// later.
import { isDeepStrictEqual } from 'node:util';
import type { Image } from '../../aws/images.ts';
import type { Table } from '../../store/table.ts';
import { type FirstSeen, updateFirstSeen } from '../../workflow/documents/first-seen.ts';
import { relevantImages } from './running.ts';
import type { FleetSnapshot } from './types.ts';

/** Dispatchers run concurrently, so each writes only the difference between what it `read` and what it has `now`. */
export async function writeFirstSeen(table: Table, read: FirstSeen, now: FirstSeen): Promise<void> {
  if (isDeepStrictEqual(read, now)) return;
  await updateFirstSeen(table, (stored) => ({
    images: merge(stored.images, read.images, now.images),
    offered: merge(stored.offered, read.offered, now.offered),
    builds: merge(stored.builds, read.builds, now.builds),
    settled: merge(stored.settled, read.settled, now.settled),
  }));
}

type Entries<Value> = Record<string, Value>;

function merge<Value>(stored: Entries<Value>, read: Entries<Value>, now: Entries<Value>): Entries<Value> {
  const kept = Object.entries(stored).filter(([key]) => key in now || !(key in read));
  const changed = Object.entries(now).filter(([key, value]) => !isDeepStrictEqual(value, read[key]));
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
 * parameter's change again, and no withdrawal is lost.
 */
export function withStoredParameterValues(fleets: string[], firstSeen: FirstSeen, read: FirstSeen): FirstSeen {
  const isFailed = (name: string): boolean => fleets.includes(name);
  const offered = { ...only(firstSeen.offered, (name) => !isFailed(name)), ...only(read.offered, isFailed) };
  return { ...firstSeen, offered };
}
