// Measurements over time. They come from the simulator's timeline, not from what the service reports.
import type { TimelineRow } from '../aws/context.ts';

/** A value that holds from second `at` until the next point. */
export interface Point {
  at: number;
  value: number;
}

/**
 * How many instances of these groups can do work, over time. In a cluster that needs a connected agent, even while a
 * launch hook holds the instance. Otherwise it needs a finished boot and the InService state.
 */
export function capacityOver(timeline: readonly TimelineRow[], groups: readonly string[], cluster?: string): Point[] {
  const placed = new Set<string>();
  const ready = new Set<string>();
  const working = new Set<string>();
  const states = cluster === undefined ? /^InService$/ : /^(InService$|Pending)/;
  return pointsOf(timeline, (row) => {
    if (row.type === 'instance') toggle(placed, row.id, groups.includes(row.group) && states.test(row.state));
    else if (row.type === 'booted' && cluster === undefined) ready.add(row.id);
    else if (row.type === 'agent' && row.cluster === cluster) toggle(ready, row.id, row.connected);
    if ('id' in row) toggle(working, row.id, placed.has(row.id) && ready.has(row.id));
    return working.size;
  });
}

/** The running tasks of these services, together. */
export function tasksOver(timeline: readonly TimelineRow[], services: readonly string[]): Point[] {
  const running = new Map<string, number>(services.map((service) => [service, 0]));
  let total = 0;
  return pointsOf(timeline, (row) => {
    if (row.type !== 'tasks' || !running.has(row.service)) return total;
    total += row.running - (running.get(row.service) ?? 0);
    running.set(row.service, row.running);
    return total;
  });
}

export function lowestOf(points: readonly Point[]): number {
  return points.reduce((lowest, { value }) => Math.min(lowest, value), points[0]?.value ?? 0);
}

/** Turns timeline rows into points. Rows of the same instant take effect together, as one point. */
function pointsOf(timeline: readonly TimelineRow[], apply: (row: TimelineRow) => number): Point[] {
  const points: Point[] = [];
  for (const [index, row] of timeline.entries()) {
    const value = apply(row);
    if (timeline[index + 1]?.at !== row.at && value !== points.at(-1)?.value) points.push({ at: row.at, value });
  }
  return points;
}

function toggle(set: Set<string>, id: string, isIn: boolean): void {
  if (isIn) set.add(id);
  else set.delete(id);
}
