// Reads the results of Image Builder's tests. EC2 lists an Image Builder AMI before its tests have run, so an image
// rule by name or tags would otherwise let a fleet take it too early. A fleet's `candidates` are the AMIs that its rule
// matches.
import type { Aws } from '../../aws/connection.ts';
import { readBuildResult } from '../../aws/pipelines.ts';
import { attemptEach } from '../../planning/images/sources.ts';
import type { FirstSeen } from '../../workflow/documents/first-seen.ts';
import { runningImages } from './running.ts';
import type { FleetSnapshot } from './types.ts';

/**
 * Returns the stored results plus those of builds that have finished since. A build that is still running gets no
 * result. If a build cannot be read, the fleets that have its AMI as a candidate get the error in their `unknown`
 * field, which keeps them from starting a refresh.
 */
export async function readBuilds(
  aws: Aws,
  fleets: FleetSnapshot[],
  firstSeen: FirstSeen,
): Promise<FirstSeen['builds']> {
  // `firstSeen` is the stored cache of AMI dates and build results. A build is read only if it has no result there, and
  // its AMI is newer than the oldest that the fleet runs.
  const pending = fleets.flatMap((fleetSnapshot) => {
    const running = runningImages(fleetSnapshot);
    const oldest = Math.min(...running.map((imageId) => firstSeen.images[imageId]?.createdAt ?? 0));
    return fleetSnapshot.candidates.flatMap(({ imageId, createdAt, build }) => {
      const mayBeNext = running.length === 0 || createdAt > oldest;
      return build && mayBeNext && !firstSeen.builds[imageId] ? [{ imageId, build }] : [];
    });
  });
  const results = await attemptEach(
    pending.map(({ build }) => build),
    (build) => readBuildResult(aws, build),
  );
  const builds = { ...firstSeen.builds };
  for (const { imageId, build } of pending) {
    const result = results.get(build);
    if (result === 'passed' || result === 'failed') builds[imageId] = result;
    else if (result instanceof Error) markUnknown(fleets, imageId, result);
  }
  return builds;
}

function markUnknown(fleets: FleetSnapshot[], imageId: string, error: Error): void {
  for (const fleetSnapshot of fleets.filter(({ candidates }) => candidates.some((it) => it.imageId === imageId)))
    fleetSnapshot.unknown ??= `Image Builder's tests of ${imageId} cannot be read: ${error.message}`;
}
