// Evaluates a fleet's `window`: the times at which an automatic refresh may start.
import { Cron } from 'croner';
import type { Window } from '../model/fleet.ts';

/**
 * When the window next lets a refresh start, in epoch milliseconds: `now` while it is open, Infinity if it never opens.
 * An opening that daylight saving skips moves to the end of the gap, and one that it repeats happens once.
 */
export function nextOpening(window: Window, now: number): number {
  const openings = new Cron(window.cron, { timezone: window.timezone, fixedTimeRule: 'no-wildcard' });
  // An opening within the last `duration` seconds is still open, so the search starts that far back.
  const firstStillOpen = openings.nextRun(new Date(now - window.duration * 1000));
  return Math.max(now, firstStillOpen?.getTime() ?? Number.POSITIVE_INFINITY);
}
