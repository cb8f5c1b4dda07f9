// Finds where an AMI is in use, and what the fleets' ledgers say about it. A ledger is the stored list of AMIs that a
// fleet has tried (`attempts`), proven (`proofs`), taken back without blame (`withdrawals`) or quarantined.
import { readGroups } from '../../aws/groups.ts';
import { readImages } from '../../aws/images.ts';
import { readInstancesOfImage } from '../../aws/instances.ts';
import { readLaunchImages } from '../../aws/launch-images.ts';
import { groupsOf } from '../../planning/discovery/groups.ts';
import type { State } from '../../workflow/documents/fleet-state.ts';
import type { Fact, Ledger } from '../../workflow/documents/ledger.ts';
import { proofOf } from '../../workflow/ledger/standing.ts';
import type { RefreshService } from '../../workflow/service.ts';
import type { InstanceStatus, StandingStatus } from './types.ts';

export interface ImageUse {
  /** Every Auto Scaling instance of the region that runs it. */
  instances: InstanceStatus[];
  /** The fleets that have such an instance, or a group that would launch the AMI. */
  fleets: string[];
  /** False if the ID is probably mistyped. A deregistered AMI is still known if it runs or is in a fleet's ledger. */
  isKnown: boolean;
}

/** Lists instances through EC2, because a group's own list leaves out its warm pool. Draining instances count too. */
export async function findImageUse(
  { aws, deployment }: RefreshService,
  { ledgers }: State,
  imageId: string,
): Promise<ImageUse> {
  const [allGroups, found, [image]] = await Promise.all([
    readGroups(aws),
    readInstancesOfImage(aws, imageId),
    readImages(aws, [imageId]),
  ]);
  const members = deployment.fleets.flatMap((fleet) => groupsOf(fleet, allGroups).map((group) => ({ fleet, group })));
  const owners = new Map(members.map(({ fleet, group }) => [group.name, fleet.name]));
  const launches = await readLaunchImages(
    aws,
    members.map(({ group }) => group),
  );
  const instances = found.map((instance) => ({ fleet: owners.get(instance.group) ?? null, ...instance }));
  const inUse = new Set([
    ...instances.map(({ fleet }) => fleet),
    ...[...launches].flatMap(([group, launched]) => (launched === imageId ? owners.get(group) : [])),
  ]);
  const fleets = deployment.fleets.map(({ name }) => name).filter((name) => inUse.has(name));
  const isInLedger = [...ledgers.values()].some(({ attempts, proofs }) =>
    [...attempts, ...proofs].some((fact) => fact.imageId === imageId),
  );
  return { instances, fleets, isKnown: image !== undefined || inUse.size > 0 || isInLedger };
}

const iso = (time: number): string => new Date(time).toISOString();

/** Every stored fact about the AMI, oldest first. A ban is a quarantine for all fleets, so its `fleet` is null. */
export function standingsOf({ ledgers, bans }: Pick<State, 'ledgers' | 'bans'>, imageId: string): StandingStatus[] {
  const row = (
    fleet: string | null,
    standing: StandingStatus['standing'],
    { at, by, reason }: Fact,
  ): StandingStatus => ({
    fleet,
    standing,
    at: iso(at),
    by,
    reason,
  });
  const ofFleet = ([fleet, ledger]: [string, Ledger]): StandingStatus[] => {
    const proof = proofOf(ledger, bans, imageId);
    const attempt = ledger.attempts.findLast((it) => it.imageId === imageId);
    // A quarantine with the scope `settings` blames the user data or template version, so it says nothing of the AMI.
    const quarantines = ledger.quarantines.filter((it) => it.imageId === imageId && it.scope !== 'settings');
    return [
      ...(attempt ? [{ fleet, standing: 'tried', at: iso(attempt.endedAt), reason: attempt.outcome } as const] : []),
      ...(proof ? [row(fleet, 'proven', proof)] : []),
      ...ledger.withdrawals.flatMap((it) => (it.imageId === imageId ? row(fleet, 'withdrawn', it) : [])),
      ...quarantines.map((it) => row(fleet, 'quarantined', it)),
    ];
  };
  const ban = bans[imageId];
  const rows = [...[...ledgers].flatMap(ofFleet), ...(ban ? [row(null, 'quarantined', ban)] : [])];
  return rows.sort((a, b) => a.at.localeCompare(b.at));
}
