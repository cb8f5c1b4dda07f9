import { formatDuration } from '../../core/config/duration.ts';
import type { RefreshRecord } from '../../core/model/record.ts';
import type { HostView, RunView } from '../../core/rollout/view.ts';
import { renderPage, sectionOf } from './document.ts';
import type { Lane, Panel, Phase } from './types.ts';

/** The page of one real refresh, as the service saw it. */
export function pageOfRun(record: RefreshRecord, view: RunView): string {
  const { id, account, region } = record;
  const section = sectionOf(record, view.hosts.length > 0 ? [panelOf(record, view)] : []);
  return renderPage(`fleet-refresh ${id}`, `Account ${account}, ${region}. Times are those of the service's polls.`, [
    section,
  ]);
}

function panelOf(
  { startedAt, endedAt, groups, control }: RefreshRecord,
  { hosts, samples, replaced, total }: RunView,
): Panel {
  const secondOf = (time: number): number => Math.max(0, time - Date.parse(startedAt)) / 1000;
  const seconds = secondOf(Date.parse(endedAt));
  const failed = hosts.filter(({ failedAt }) => failedAt !== undefined).length;
  const series = [
    { label: 'Hosts in service', points: samples.map(({ at, inService }) => ({ at: secondOf(at), value: inService })) },
    {
      label: 'Running tasks',
      points: samples.flatMap(({ at, tasks }) => (tasks === undefined ? [] : [{ at: secondOf(at), value: tasks }])),
    },
  ];
  return {
    title: groups.join(', '),
    seconds,
    figures: [
      { label: 'Hosts replaced', value: replaced, outOf: total },
      { label: 'Failed their proof', value: failed, isBad: failed > 0 },
      { label: 'Time', value: formatDuration(seconds) },
    ],
    series: series.filter(({ points }) => points.length > 0),
    lanes: hosts
      .map((host) => laneOf(host, host.id === control?.instanceId, secondOf))
      .sort((a, b) => (a.changes[0]?.at ?? 0) - (b.changes[0]?.at ?? 0)),
  };
}

function laneOf(host: HostView, isControl: boolean, secondOf: (time: number) => number): Lane {
  const serving = host.side === 'new' ? 'new' : 'old';
  const arrival: [number | undefined, Phase][] = [
    [host.launchedAt, isControl ? 'control' : 'booting'],
    [host.provenAt, isControl ? 'control' : 'held'],
    [host.admittedAt, serving],
  ];
  const moments: typeof arrival = [
    ...(host.side === 'old' || host.launchedAt === undefined ? [[0, serving] satisfies [number, Phase]] : arrival),
    [host.failedAt, 'broken'],
    // A host that the trial drained, and that is serving again, is not drawn as leaving.
    [host.status === 'serving' ? undefined : host.drainingAt, 'leaving'],
    [host.goneAt, 'gone'],
  ];
  const changes = moments.flatMap(([time, phase]) => (time === undefined ? [] : [{ at: secondOf(time), phase }]));
  return { id: host.id, note: host.note, changes: changes.sort((a, b) => a.at - b.at) };
}
