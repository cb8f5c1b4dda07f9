// Counts the fleets whose automatic refresh keeps being refused, for the `RefusedFleets` metric.
import { nextFor } from './next.ts';
import type { FleetSnapshot, StackSnapshot } from './types.ts';

/** How many fleets stay unpatched until a person fixes something. The `refused-fleet` alarm fires if that lasts. */
export function countRefused(snapshot: StackSnapshot): number {
  return [...snapshot.fleets.values()].filter((fleetSnapshot) => isRefused(snapshot, fleetSnapshot)).length;
}

/**
 * A refusal counts until a refresh passes its checks, even while the window is closed or after a newer AMI has come.
 */
function isRefused(snapshot: StackSnapshot, fleetSnapshot: FleetSnapshot): boolean {
  const { imageId, blocker } = nextFor(snapshot, fleetSnapshot);
  if (!fleetSnapshot.fleet.automatic || blocker?.code === 'paused') return false;
  return blocker?.code === 'unknown' || (imageId !== undefined && fleetSnapshot.ledger.refusal !== undefined);
}
