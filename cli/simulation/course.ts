// A *course* is what happened to a fleet's instances over a stretch of the simulator's timeline.
import type { TimelineRow } from '../../simulator/aws/context.ts';
import { capacityOver, type Point, tasksOver } from '../../simulator/runner/measures.ts';
import type { Lane, Phase } from '../page/types.ts';

export interface Subject {
  groups: string[];
  cluster?: string;
  services: string[];
  /** The AMI that counts as new. */
  imageId: string;
  /** The instance that was launched to test the old version. */
  control?: string;
}

/** Times are seconds from the start of the stretch. */
export interface Course {
  seconds: number;
  /** One lane for each instance. Those that ran at the start come first. */
  lanes: Lane[];
  originals: number;
  originalsLost: number;
  tasksKilled: number;
  capacity: Point[];
  /** The desired capacity of all the groups together, at the start and at the end. */
  desired: { atStart: number; atEnd: number };
  /** Empty without a cluster. */
  tasks: Point[];
}

interface Host extends Lane {
  isNew: boolean;
  state: string;
  isReady: boolean;
  wasReady?: boolean;
  isDraining: boolean;
  /** True if the host boots, or joins its cluster, at any time in the whole simulation. */
  everWorks: boolean;
  isControl: boolean;
}

export function courseOf(timeline: readonly TimelineRow[], subject: Subject, from: number, to: number): Course {
  // Maps a simulated second to seconds since `from`. Everything earlier becomes 0, which shows how things stood before.
  // A row at exactly `from` gets a tiny positive time, so that the refresh's first action is not taken for the starting
  // state.
  const since = (at: number): number => (at === 0 || at < from ? 0 : Math.max(at - from, Number.EPSILON));
  const rows = timeline.filter(({ at }) => at <= to).map((row) => ({ ...row, at: since(row.at) }));
  const lanes = lanesOf(rows, subject, hostsThatWork(timeline, subject));
  const originals = lanes.filter(({ changes }) => changes[0]?.at === 0);
  const kills = rows.map((row) =>
    row.type === 'instance' && row.at > 0 && subject.groups.includes(row.group) ? row.tasksKilled : 0,
  );
  return {
    seconds: to - from,
    lanes,
    originals: originals.length,
    originalsLost: originals.filter(({ changes }) =>
      changes.some(({ phase }) => phase === 'gone' || phase === 'leaving'),
    ).length,
    tasksKilled: kills.reduce((sum: number, count = 0) => sum + count, 0),
    capacity: capacityOver(rows, subject.groups, subject.cluster),
    desired: { atStart: desiredAt(rows, subject, 0), atEnd: desiredAt(rows, subject, to - from) },
    tasks: subject.services.length > 0 ? tasksOver(rows, subject.services) : [],
  };
}

function desiredAt(rows: readonly TimelineRow[], { groups }: Subject, second: number): number {
  const byGroup = new Map<string, number>();
  for (const row of rows) {
    if (row.type === 'desired' && row.at <= second && groups.includes(row.group)) byGroup.set(row.group, row.desired);
  }
  return [...byGroup.values()].reduce((sum, desired) => sum + desired, 0);
}

function hostsThatWork(timeline: readonly TimelineRow[], { cluster }: Subject): Set<string> {
  const isReady = (row: TimelineRow): row is TimelineRow & { id: string } =>
    cluster === undefined ? row.type === 'booted' : row.type === 'agent' && row.cluster === cluster && row.connected;
  return new Set(timeline.filter(isReady).map(({ id }) => id));
}

function lanesOf(rows: readonly TimelineRow[], subject: Subject, working: Set<string>): Lane[] {
  const { groups, cluster, imageId, control } = subject;
  const hosts = new Map<string, Host>();
  for (const row of rows) {
    if (row.type === 'instance' && groups.includes(row.group) && !hosts.has(row.id)) {
      hosts.set(row.id, {
        id: row.id,
        note: row.imageId,
        changes: [],
        isNew: row.imageId === imageId,
        state: '',
        isReady: false,
        isDraining: false,
        everWorks: working.has(row.id),
        isControl: row.id === control,
      });
    }
    const host = 'id' in row ? hosts.get(row.id) : undefined;
    if (!host) continue;
    if (row.type === 'instance') host.state = row.state;
    else if (row.type === 'drain') host.isDraining = row.draining;
    else if (row.type === 'booted' && cluster === undefined) host.isReady = true;
    else if (row.type === 'agent' && row.cluster === cluster) host.isReady = row.connected;
    host.wasReady ||= host.isReady;
    if (host.changes.at(-1)?.at === row.at) host.changes.pop();
    if (host.changes.at(-1)?.phase !== phaseOf(host)) host.changes.push({ at: row.at, phase: phaseOf(host) });
  }
  return [...hosts.values()].filter(({ changes }) => changes[0]?.phase !== 'gone');
}

/** One rule for both kinds of refresh: a host that is not ready is booting if it will be, and broken if it never will. */
function phaseOf({ state, isReady, wasReady, everWorks, isDraining, isNew, isControl }: Host): Phase {
  const isPending = state.startsWith('Pending');
  if (state.endsWith('Terminated')) return 'gone';
  if (state.includes('Terminating')) return 'leaving';
  if (!isPending && state !== 'InService') return 'aside';
  if (!isReady && (wasReady || !everWorks)) return 'broken';
  // A control host leaves within seconds of passing, so it has its own colour from its launch. Otherwise that colour
  // would be too brief to see.
  if (isPending && isControl) return 'control';
  if (!isReady) return 'booting';
  if (isPending) return 'held';
  if (isDraining) return 'drained';
  return isNew ? 'new' : 'old';
}
