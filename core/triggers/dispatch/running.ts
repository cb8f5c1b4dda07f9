// Works out, from a snapshot of what was read from AWS and the table, which AMIs a fleet runs and how old they are. The
// snapshot's `firstSeen.images` caches each AMI's date.
import type { FleetSnapshot, StackSnapshot } from './types.ts';

/** The AMIs that the fleet runs, the one with the most instances first. */
export function runningImages({ groups }: Pick<FleetSnapshot, 'groups'>): string[] {
  const counts = new Map<string, number>();
  for (const [imageId, count] of groups.flatMap((group) => [...group.images])) {
    counts.set(imageId, (counts.get(imageId) ?? 0) + count);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([imageId]) => imageId);
}

/** The AMIs that the fleet runs, has tried or has proven, whose ages decide what automatic triggers take. */
export function relevantImages(fleetSnapshot: FleetSnapshot): string[] {
  const { attempts, proofs } = fleetSnapshot.ledger;
  return [...runningImages(fleetSnapshot), ...[...attempts, ...proofs].map(({ imageId }) => imageId)];
}

/** An AMI that was deregistered before the service first saw it has no date, and counts as older than any other. */
export function isOlder(snapshot: StackSnapshot, imageId: string, than: { createdAt: number }): boolean {
  return (snapshot.firstSeen.images[imageId]?.createdAt ?? Number.NEGATIVE_INFINITY) < than.createdAt;
}

/** The AMI that all the fleet's instances run, if every one is in service and healthy. */
export function onlyHealthyImage({ groups }: FleetSnapshot): string | undefined {
  const inUse = groups.filter((group) => group.desired > 0);
  const [imageId, other] = runningImages({ groups: inUse });
  return other === undefined && inUse.every((group) => group.steady) ? imageId : undefined;
}

export function ageSeconds(snapshot: StackSnapshot, imageId: string): number | undefined {
  const image = snapshot.firstSeen.images[imageId];
  return image && Math.floor((snapshot.now - image.createdAt) / 1000);
}

/** Whether the fleet runs an AMI that is older than its `image.maxAge`. */
export function isOverdue(
  snapshot: StackSnapshot,
  { fleet, groups }: Pick<FleetSnapshot, 'fleet' | 'groups'>,
): boolean {
  const { maxAge } = fleet.image;
  return maxAge !== undefined && runningImages({ groups }).some((id) => (ageSeconds(snapshot, id) ?? 0) > maxAge);
}
