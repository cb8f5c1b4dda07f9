// The "proofs" that an environment publishes to later environments: the AMIs that each of its fleets has run well.
// Later environments can read only this DynamoDB partition, and may run an earlier release. So fields may be added to
// these documents, but never changed.
import { PROOFS_PARTITION as pk } from '../../model/environment.ts';
import type { Table } from '../../store/table.ts';

const FLEET = 'fleet#';
const HEARTBEAT = { pk, sk: 'heartbeat' };

export interface FleetProofs {
  /**
   * By AMI: when its soak began, in epoch milliseconds. The soak is the healthy time that later environments wait for.
   */
  proofs: Record<string, number>;
  /** AMIs that are left out of `proofs` only until the fleet's health is known again. */
  inconclusive?: string[];
}

/** `asOf` is a time just before the writer read the fleet's own list of proofs. It orders concurrent writers. */
type StoredProofs = FleetProofs & { asOf: number };

export interface PublishedProofs {
  /** When all fleets' proofs were last brought up to date. */
  checkedAt?: number;
  fleets: Map<string, FleetProofs>;
}

/** An earlier environment's proofs, or (`silence`) why they could not be read. */
export type UpstreamAnswer = Pick<PublishedProofs, 'fleets'> | { silence: string };

/** By environment. */
export type UpstreamProofs = Map<string, UpstreamAnswer>;

export async function readProofs(table: Table): Promise<PublishedProofs> {
  const published: PublishedProofs = { fleets: new Map() };
  for (const { key, body } of await table.list<StoredProofs>(pk)) {
    const { asOf, ...proofs } = body;
    if (key.sk === HEARTBEAT.sk) published.checkedAt = asOf;
    else if (key.sk.startsWith(FLEET)) published.fleets.set(key.sk.slice(FLEET.length), proofs);
  }
  return published;
}

/** A writer with older data than the stored document may remove proofs. It cannot restore one or shorten its soak. */
export async function writeProofs(table: Table, fleet: string, asOf: number, next: FleetProofs): Promise<void> {
  await table.update<StoredProofs>({ pk, sk: FLEET + fleet }, (known) => {
    if (!known || asOf >= known.asOf) return { ...next, asOf };
    const kept = Object.entries(known.proofs).filter(([imageId]) => imageId in next.proofs);
    return { ...known, proofs: Object.fromEntries(kept) };
  });
}

/** Tells later environments that the proofs were up to date at `asOf`. They distrust proofs whose heartbeat is old. */
export async function writeHeartbeat(table: Table, asOf: number): Promise<void> {
  await table.update(HEARTBEAT, () => ({ asOf }));
}
