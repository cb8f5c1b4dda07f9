// Copies the fleets' proofs, the AMIs that each has run well, to the table items that later environments read, as
// production reads staging's. It also writes a heartbeat, from which those environments can tell that the proofs are
// current.
import { isDeepStrictEqual } from 'node:util';
import { forEachCall } from '../../aws/batches.ts';
import { EMPTY_LEDGER } from '../../workflow/documents/ledger.ts';
import { readProofs, writeHeartbeat, writeProofs } from '../../workflow/documents/proofs.ts';
import { hasLaterEnvironments, proofsToPublish } from '../../workflow/promotion.ts';
import type { RefreshService } from '../../workflow/service.ts';
import type { StackSnapshot } from './types.ts';

/**
 * `snapshot` has each fleet's stored proofs (in its `ledger`), and the AMIs quarantined for all (`bans`). It must hold
 * every fleet, and must have been read after `asOf`.
 */
export async function publishAllProofs(service: RefreshService, snapshot: StackSnapshot, asOf: number): Promise<void> {
  if (!hasLaterEnvironments(service)) return;
  const { fleets: published } = await readProofs(service.table);
  await forEachCall([...new Set([...snapshot.fleets.keys(), ...published.keys()])], async (fleet) => {
    const proofs = proofsToPublish(snapshot.fleets.get(fleet)?.ledger ?? EMPTY_LEDGER, snapshot.bans);
    if (!isDeepStrictEqual(proofs, published.get(fleet) ?? { proofs: {} }))
      await writeProofs(service.table, fleet, asOf, proofs);
  });
  await writeHeartbeat(service.table, asOf);
}
