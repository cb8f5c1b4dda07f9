// Promotion between environments, such as from staging to production. Each environment publishes its "proofs", the AMIs
// that its fleets have run well, and a later one reads them across accounts. If it cannot read fresh ones, it waits. An
// answer's `silence` says why they could not be read.
import { isDeepStrictEqual } from 'node:util';
import type { Aws } from '../aws/connection.ts';
import { readParameters } from '../aws/parameters.ts';
import { assumeRole } from '../aws/sessions.ts';
import { type Environment, PROOFS_PARAMETER, proofRoleArn } from '../model/environment.ts';
import { messageOf } from '../model/errors.ts';
import type { Fleet } from '../model/fleet.ts';
import { openTable } from '../store/table.ts';
import { readBans, readLedger, updateLedger } from './documents/fleet-state.ts';
import { type Bans, EMPTY_LEDGER, type Ledger } from './documents/ledger.ts';
import {
  type FleetProofs,
  readProofs,
  type UpstreamAnswer,
  type UpstreamProofs,
  writeProofs,
} from './documents/proofs.ts';
import type { RefreshService } from './service.ts';

/**
 * The earlier environment's dispatcher, its scheduled function, writes a heartbeat every five minutes. If it has missed
 * three, a published proof may since have been withdrawn.
 */
const MAX_HEARTBEAT_AGE_MS = 15 * 60_000;
/** `status` has 25 seconds in all, and must still answer when another region does not. */
const TIMEOUT_MS = 8_000;

export async function readUpstreamProofs(aws: Aws, fleets: readonly Fleet[]): Promise<UpstreamProofs> {
  const earlier = new Map(fleets.flatMap((fleet) => fleet.afterEnvironments ?? []).map((each) => [each.name, each]));
  return new Map(
    await Promise.all([...earlier].map(async ([name, each]) => [name, await readWithTimeout(aws, each)] as const)),
  );
}

/** Calls that are still running at the timeout are abandoned, which is safe because they only read. */
function readWithTimeout(aws: Aws, environment: Environment): Promise<UpstreamAnswer> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve({ silence: `no answer within ${TIMEOUT_MS / 1000} seconds` }), TIMEOUT_MS);
    readEnvironmentProofs(aws, environment)
      .then(resolve, (error) => resolve({ silence: messageOf(error) }))
      .finally(() => clearTimeout(timer));
  });
}

async function readEnvironmentProofs(aws: Aws, environment: Environment): Promise<UpstreamAnswer> {
  const { partition } = aws;
  const { account, region } = environment;
  const remote = await assumeRole(aws, proofRoleArn(partition, environment), { account, region, partition });
  const address = (await readParameters(remote, [PROOFS_PARAMETER])).get(PROOFS_PARAMETER)?.value;
  if (address === undefined)
    return { silence: `it has no parameter ${PROOFS_PARAMETER}; deploy it from this fleet file` };
  const { checkedAt, fleets } = await readProofs(openTable(remote, JSON.parse(address).table));
  if (checkedAt === undefined) return { silence: 'its dispatcher has not reported yet' };
  if (Date.now() - checkedAt <= MAX_HEARTBEAT_AGE_MS) return { fleets };
  return { silence: `its dispatcher last reported at ${new Date(checkedAt).toISOString()}` };
}

export function hasLaterEnvironments({ deployment }: RefreshService): boolean {
  return Boolean(deployment.environment?.followers.length);
}

/**
 * The proofs that other environments may rely on. Left out are an AMI that the fleet was merely `found` running, one
 * that a person has quarantined for every fleet (`bans`), and one with a `hold`: the fleet is unhealthy on it, or its
 * health is unknown.
 */
export function proofsToPublish({ proofs }: Ledger, bans: Bans): FleetProofs {
  const publishable = proofs.filter(({ source, imageId }) => source !== 'found' && !bans[imageId]);
  const inconclusive = publishable.flatMap(({ imageId, hold }) => (hold?.is === 'inconclusive' ? imageId : []));
  return {
    proofs: Object.fromEntries(publishable.flatMap((it) => (it.hold ? [] : [[it.imageId, it.soakingSince]]))),
    ...(inconclusive.length > 0 && { inconclusive }),
  };
}

export async function publishProofsOf(service: RefreshService, fleet: string): Promise<void> {
  const { table, deployment } = service;
  if (!hasLaterEnvironments(service) || !deployment.fleets.some(({ name }) => name === fleet)) return;
  const asOf = Date.now();
  const [ledger, bans] = await Promise.all([readLedger(table, fleet), readBans(table)]);
  await writeProofs(table, fleet, asOf, proofsToPublish(ledger, bans));
}

/**
 * Changes a fleet's ledger, its stored list of what is known about each AMI. If its proofs change, they are published
 * at once, and not at the dispatcher's next run.
 */
export async function changeLedger(
  service: RefreshService,
  fleet: string,
  change: (ledger: Ledger) => Ledger,
): Promise<Ledger> {
  let before = EMPTY_LEDGER;
  const after = await updateLedger(service.table, fleet, (ledger) => {
    before = ledger;
    return change(ledger);
  });
  if (!isDeepStrictEqual(before.proofs, after.proofs)) await publishProofsOf(service, fleet);
  return after;
}
