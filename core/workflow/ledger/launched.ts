// Another tool can change what a group launches outside any refresh. This says whether the result is a change that is
// quarantined, or withdrawn (taken back without blame). The fleet's ledger lists those, and `bans` are the quarantines
// that a person has set for every fleet.
import { identify } from '../../launch/data.ts';
import type { LaunchSource } from '../../launch/inventory.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Bans, Ledger } from '../documents/ledger.ts';
import { type Restriction, restrictionOn } from './standing.ts';

/** An AMI with the template versions or launch configuration that a group launches, or that some hosts came from. */
export interface Launched {
  imageId?: string;
  sources: readonly LaunchSource[];
}

export function restrictionOnLaunched(
  fleet: Fleet,
  ledger: Ledger,
  bans: Bans,
  launched: Launched,
): Restriction | undefined {
  const { imageId = '', sources } = launched;
  const found = sources.flatMap((source) => source.version ?? []);
  const { numbers, digest } = identify(found);
  // A quarantine knows its versions by a digest of their content. That covers all the fleet's templates, and a group
  // may use only some, so match by version number too.
  const isAmong = (others: Record<string, number>): boolean =>
    found.length > 0 && found.every(({ templateId, number }) => others[templateId] === number);
  const sameNumbers = ledger.quarantines.find(
    (it) => it.imageId === imageId && it.versions && isAmong(it.versions.numbers),
  );
  // Unless another tool makes the versions (`follow`), fleet-refresh chooses the AMI, so the digest includes it. A
  // refresh makes its digest the same way.
  const versions = sameNumbers?.versions ?? { numbers, digest: fleet.follow ? digest : `${digest} ${imageId}` };
  return restrictionOn(ledger, bans, { imageId, versions, isPicked: !fleet.follow });
}
