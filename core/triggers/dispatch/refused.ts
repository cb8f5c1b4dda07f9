// Counts the fleets whose automatic refresh keeps being refused, for the `RefusedFleets` metric. A refresh is refused
// when a check at its start fails, and the fleet's `ledger.refusal` stores that.
import { nextFor } from './next.ts';
import type { FleetSnapshot, StackSnapshot } from './types.ts';

/** How many fleets stay unpatched until a person fixes something. The `refused-fleet` alarm fires if that lasts. */
export function countRefused(snapshot: StackSnapshot): number {
  return [...snapshot.fleets.values()].filter((fleetSnapshot) => isRefused(snapshot, fleetSnapshot)).length;
}

/**
 * A refusal counts until a refresh passes its checks, even outside the fleet's window for automatic refreshes, or after
 * a newer AMI has come. A fleet whose AMIs cannot be read (`unknown`) counts too.
 */
function isRefused(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): boolean {
  const { imageId, blocker } = nextFor(snapshot, fleetSnapshot);
  if (!fleetSnapshot.fleet.automatic || blocker?.code === 'paused') return false;
  return blocker?.code === 'unknown' || (imageId !== undefined && fleetSnapshot.ledger.refusal !== undefined);
}
