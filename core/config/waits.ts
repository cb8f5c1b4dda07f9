// Works out for how long an environment must keep checking a fleet's health after proving an AMI, because a later
// environment may still be waiting to take that AMI. The later one never says when it has stopped waiting, so the time
// is derived from its rules.
import type { Deployment, Fleet } from '../model/fleet.ts';

/**
 * Time for the later environment's next scheduled look for new AMIs, for other refreshes to end, and for the AMI to be
 * copied.
 */
const MARGIN_SECONDS = 3600;
/** A fleet's maintenance window is taken to open at least once a week. */
const WINDOW_SECONDS = 7 * 86_400;

/**
 * How long a fleet of the later environment may wait before it takes an AMI. `soak` is how long the AMI must first stay
 * healthy in the earlier environment, and `after` asks the same of fleets in its own.
 */
function longestWaitSeconds({ image, window, approval, after }: Fleet, soak: number): number {
  const ownSoak = Math.max(0, ...after.map((rule) => rule.soak));
  const untilDue = Math.max(soak, image.minAge) + ownSoak + MARGIN_SECONDS;
  return untilDue + (window ? WINDOW_SECONDS : 0) + (approval?.timeout ?? 0);
}

/** Sets `awaitedFor`, that time in seconds, on each fleet that a later environment comes after. */
export function withWaits(deployments: Deployment[]): Deployment[] {
  const waits = new Map<string, number>();
  for (const fleet of deployments.flatMap(({ fleets }) => fleets)) {
    for (const { name, soak } of fleet.afterEnvironments ?? []) {
      const key = `${name} ${fleet.name}`;
      waits.set(key, Math.max(waits.get(key) ?? 0, longestWaitSeconds(fleet, soak)));
    }
  }
  return deployments.map((deployment) => ({
    ...deployment,
    fleets: deployment.fleets.map((fleet) => {
      const awaitedFor = waits.get(`${deployment.environment?.name} ${fleet.name}`);
      return awaitedFor === undefined ? fleet : { ...fleet, awaitedFor };
    }),
  }));
}
