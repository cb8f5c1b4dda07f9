import type { World } from '../world/index.ts';

const YEAR_MS = 365 * 86_400_000;

/** Stands in the report for a value that must not be printed. */
export const HIDDEN = '(hidden)';

/** The creation time of any resource for which the world gives no date. */
export function longAgo(world: Pick<World, 'startTime'>): Date {
  return new Date(Date.parse(world.startTime) - YEAR_MS);
}
