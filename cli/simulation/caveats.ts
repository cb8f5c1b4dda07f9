// Warnings that a simulation proves less than its outcome suggests: an injected fault was not caught, or never
// occurred.
import type { RefreshRecord } from '../../core/model/record.ts';
import type { TimelineRow } from '../../simulator/aws/context.ts';
import type { FaultOutcome } from '../../simulator/aws/faults.ts';
import type { World } from '../../simulator/aws/world/index.ts';
import { counted } from '../output.ts';
import { movedInstances, secondOf } from './rehearsal.ts';

export interface Caveat {
  code: 'fault-not-caught' | 'fault-never-struck';
  /** The fault, as the world file has it. */
  fault: FaultOutcome['fault'];
  /** The ID of the refresh that succeeded. */
  refresh?: string;
  /** The new hosts that the fault struck. */
  instances?: string[];
  message: string;
}

interface Played {
  refreshes: readonly RefreshRecord[];
  timeline: readonly TimelineRow[];
  faults: readonly FaultOutcome[];
}

interface Host {
  group: string;
  launchedAt: number;
  state: string;
}

/** The caveats for one simulation. Faults that were not caught come first, and then those that never had an effect. */
export function caveatsOf(world: World, { refreshes, timeline, faults }: Played): Caveat[] {
  const hosts = new Map<string, Host>();
  for (const row of timeline) {
    if (row.type !== 'instance') continue;
    hosts.set(row.id, { group: row.group, launchedAt: hosts.get(row.id)?.launchedAt ?? row.at, state: row.state });
  }
  // A host that launches after a refresh has ended still runs that refresh's AMI, so it counts towards it.
  const refreshOf = ({ id, imageId }: FaultOutcome['instances'][number]): RefreshRecord | undefined => {
    const host = hosts.get(id);
    return refreshes.findLast(
      (record) =>
        host !== undefined &&
        record.imageId === imageId &&
        record.groups.includes(host.group) &&
        movedInstances(record.outcome) &&
        secondOf(world, record.startedAt) <= host.launchedAt,
    );
  };

  const passed = refreshes.filter(({ outcome }) => outcome === 'succeeded' || outcome === 'trial-passed');
  const missed = faults.flatMap(({ fault, instances }) =>
    passed.flatMap((record): Caveat[] => {
      const ids = instances.filter((each) => each.isNew && refreshOf(each) === record).map(({ id }) => id);
      if (ids.length === 0) return [];
      const serving = ids.filter((id) => hosts.get(id)?.state === 'InService').length;
      const ending = record.outcome === 'succeeded' ? `${record.kind} succeeded` : 'trial passed';
      const message = `The fault ${fault.kind} struck ${counted(ids.length, 'new host')} of ${record.fleet}, and the ${ending} all the same. In service at the end: ${serving} of ${ids.length}.`;
      return [{ code: 'fault-not-caught', fault, refresh: record.id, instances: ids, message }];
    }),
  );
  const idle = faults
    .filter(({ struckAt }) => struckAt === undefined)
    .map(({ fault }): Caveat => {
      const subject = 'imageId' in fault ? ` of ${fault.imageId}` : '';
      const message = `The fault ${fault.kind}${subject} never struck, so this run says nothing about it.`;
      return { code: 'fault-never-struck', fault, message };
    });
  return [...missed, ...idle];
}
