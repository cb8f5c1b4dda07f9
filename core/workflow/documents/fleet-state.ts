// The stored state that outlives a refresh: locks, pauses, bans and each fleet's ledger, its list of what is known
// about each AMI. A ban is a person's quarantine of an AMI for every fleet. It all shares one DynamoDB partition, so
// that the dispatcher, which starts automatic refreshes, reads it with one query.
import { isDeepStrictEqual } from 'node:util';
import { forEachCall } from '../../aws/batches.ts';
import type { Key } from '../../store/item.ts';
import type { Table } from '../../store/table.ts';
import { type Bans, EMPTY_LEDGER, type Ledger } from './ledger.ts';
import { LEDGER_MIGRATIONS } from './ledger-migrations.ts';

const pk = 'state';
/** For more fleets than this, one query of the partition costs fewer calls than a read of each ledger. */
const MAX_SINGLE_READS = 10;
const FLEET = 'fleet#';

const ledgerKey = (fleet: string): Key => ({ pk, sk: FLEET + fleet, migrations: LEDGER_MIGRATIONS });

/** Reserves a fleet for one refresh (a "run"). Times are epoch milliseconds. */
export interface Lock {
  runId: string;
  /** The execution that owns the run: the one that began it, or the one that took it over. */
  execution: string;
  cluster?: string;
  /**
   * Whether the run also holds its cluster and one of the `maxConcurrent` slots. A run that awaits approval holds
   * neither.
   */
  rolling: boolean;
  since: number;
  /** The ID of the queued refresh from which this rollback took the lock. */
  displacedRunId?: string;
}

/** By fleet. All locks are one document, so that a fleet, its cluster and a slot are taken in one conditional write. */
export type Locks = Record<string, Lock>;

export interface Pause {
  by: string;
  reason?: string;
  since: number;
  until?: number;
}

/** By fleet, or `ALL_FLEETS`. */
export type Pauses = Record<string, Pause>;
export const ALL_FLEETS = '*';

export interface State {
  locks: Locks;
  pauses: Pauses;
  bans: Bans;
  /** By fleet. */
  ledgers: Map<string, Ledger>;
}

export async function readState(table: Table): Promise<State> {
  const state: State = { locks: {}, pauses: {}, bans: {}, ledgers: new Map() };
  const migrationsOf = (sk: string): Key['migrations'] => (sk.startsWith(FLEET) ? LEDGER_MIGRATIONS : undefined);
  for (const { key, body } of await table.list(pk, { migrationsOf })) {
    if (key.sk === 'locks') state.locks = body as Locks;
    else if (key.sk === 'pauses') state.pauses = body as Pauses;
    else if (key.sk === 'bans') state.bans = body as Bans;
    else if (key.sk.startsWith(FLEET)) state.ledgers.set(key.sk.slice(FLEET.length), body as Ledger);
  }
  return state;
}

export async function readLocks(table: Table): Promise<Locks> {
  return (await table.get<Locks>({ pk, sk: 'locks' }))?.body ?? {};
}

export async function readPauses(table: Table): Promise<Pauses> {
  return (await table.get<Pauses>({ pk, sk: 'pauses' }))?.body ?? {};
}

export async function readBans(table: Table): Promise<Bans> {
  return (await table.get<Bans>({ pk, sk: 'bans' }))?.body ?? {};
}

export async function readLedger(table: Table, fleet: string): Promise<Ledger> {
  return (await table.get<Ledger>(ledgerKey(fleet)))?.body ?? EMPTY_LEDGER;
}

export async function readLedgers(table: Table, fleets: readonly string[]): Promise<State['ledgers']> {
  if (fleets.length > MAX_SINGLE_READS) return (await readState(table)).ledgers;
  return new Map(await forEachCall(fleets, async (fleet) => [fleet, await readLedger(table, fleet)] as const));
}

export async function updateLocks(table: Table, change: (locks: Locks) => Locks | undefined): Promise<Locks> {
  return (await table.update<Locks>({ pk, sk: 'locks' }, (locks = {}) => change(locks))) ?? {};
}

export async function updatePauses(table: Table, change: (pauses: Pauses) => Pauses | undefined): Promise<Pauses> {
  return (await table.update<Pauses>({ pk, sk: 'pauses' }, (pauses = {}) => change(pauses))) ?? {};
}

export async function updateBans(table: Table, change: (bans: Bans) => Bans | undefined): Promise<Bans> {
  return (await table.update<Bans>({ pk, sk: 'bans' }, (bans = {}) => change(bans))) ?? {};
}

/** Writes only if `change` makes a difference. */
export async function updateLedger(table: Table, fleet: string, change: (ledger: Ledger) => Ledger): Promise<Ledger> {
  const updated = await table.update<Ledger>(ledgerKey(fleet), (ledger = EMPTY_LEDGER) => {
    // Going through JSON drops undefined fields, as storing does, so that they do not count as a difference.
    const next: Ledger = JSON.parse(JSON.stringify(change(ledger)));
    return isDeepStrictEqual(next, ledger) ? undefined : next;
  });
  return updated ?? EMPTY_LEDGER;
}

export function pauseOf(pauses: Pauses, fleet: string, now: number): Pause | undefined {
  return [pauses[fleet], pauses[ALL_FLEETS]].find((pause) => pause && (pause.until === undefined || pause.until > now));
}

/** Why one more refresh cannot roll now, or undefined when it can. */
export function whyNoFreeSlot(
  locks: Locks,
  fleet: string,
  cluster: string | undefined,
  maxConcurrent: number,
): string | undefined {
  const others = Object.entries(locks).filter(([name, lock]) => name !== fleet && lock.rolling);
  const neighbour = others.find(([, lock]) => cluster !== undefined && lock.cluster === cluster);
  if (neighbour) return `fleet ${neighbour[0]} is being refreshed in cluster ${cluster}`;
  if (others.length >= maxConcurrent)
    return `${others.length} refreshes are under way, and maxConcurrent is ${maxConcurrent}`;
  return undefined;
}
