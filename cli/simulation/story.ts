// A simulation as text for a terminal.

import { formatDuration } from '../../core/config/duration.ts';
import type { RefreshRecord } from '../../core/model/record.ts';
import { describeEvidence, kindOf } from '../../core/triggers/commands/outcome.ts';
import type { Report } from '../../simulator/runner/index.ts';
import { counted } from '../output.ts';
import type { Phase } from '../page/types.ts';
import type { Chapter } from './chapters.ts';
import type { Course } from './course.ts';
import { figuresOf } from './figures.ts';
import type { Overview } from './overview.ts';

const LINE_CHARACTERS = 100;
const TIME_COLUMN_CHARACTERS = 8;
const FIGURE_COLUMN_CHARACTERS = 16;

export interface Story {
  caveats?: string[];
  overviews?: Overview[];
  chapters: Chapter[];
}

export function tellDemo([good, broken]: readonly Chapter[], hasPage: boolean): string {
  return paragraphs([
    ['A simulated account: 8 ECS hosts under managed scaling run 24 tasks. Nothing here touches AWS.'],
    good ? ['1. A good AMI appears', ...describeChapter(good)] : [],
    broken ? ['2. A broken AMI appears instead: its ECS agent never starts', ...describeChapter(broken)] : [],
    broken ? tableOf(broken) : [],
    hasPage ? [] : ['See each instance over time: fleet-refresh simulate --html rollout.html'],
  ]);
}

export function tellSimulation(
  { caveats = [], overviews = [], chapters }: Story,
  usage: Report['usage'],
  seconds: number,
): string {
  const calls = Object.values(usage.apiCalls).reduce((sum, count) => sum + count, 0);
  const cost = `${calls} AWS calls, ${usage.stateTransitions} state transitions, ${usage.lambdaSeconds.toFixed(1)} s in Lambda`;
  return paragraphs([
    caveats.flatMap((caveat) => wrap(caveat, LINE_CHARACTERS)),
    ...chapters.flatMap((chapter) => [[headingOf(chapter), ...describeChapter(chapter)], tableOf(chapter)]),
    ...overviews.map(({ fleet, images }) => [`${fleet}, in all accounts`, ...images.map((line) => `   ${line}`)]),
    chapters.length === 0 ? ['No refresh took place. To rehearse one, add --fleet NAME.'] : [],
    [`Simulated ${formatDuration(seconds)}${calls > 0 ? `: ${cost}` : ''}.`],
  ]);
}

function headingOf({ fleet: name, place, imageId, record }: Chapter): string {
  const fleet = place ? `${name} in ${place}` : name;
  if (!record) return `${fleet}: plain instance refresh to ${imageId}`;
  return `${fleet}: ${kindOf(record)}${imageId ? ` to ${imageId}` : ''}, started ${record.startedAt.slice(0, 19)}Z (${record.trigger})`;
}

function describeChapter({ record, ours, cluster }: Chapter): string[] {
  if (!record) return [];
  const seconds = (Date.parse(record.endedAt) - Date.parse(record.startedAt)) / 1000;
  const milestones: Milestone[] = [...(ours ? milestonesOf(ours, cluster) : []), [seconds, endingOf(record, ours)]];
  const notes = [
    record.cause?.message ?? '',
    ...describeEvidence(record),
    ...record.warnings.map(({ message }) => `Warning: ${message}`),
  ];
  return [
    ...milestones.map(([at, text]) => `${formatDuration(at).padStart(TIME_COLUMN_CHARACTERS)}  ${text}`),
    ...notes
      .flatMap((note) => wrap(note, LINE_CHARACTERS - TIME_COLUMN_CHARACTERS - 2))
      .map((line) => `${' '.repeat(TIME_COLUMN_CHARACTERS)}  ${line}`),
  ];
}

type Milestone = [at: number, text: string];

const GIVEN_UP = 'A new host is given up';

function milestonesOf({ lanes, originals }: Course, cluster: string | undefined): Milestone[] {
  const [old, fresh] = [lanes.slice(0, originals), lanes.slice(originals)];
  const launches = fresh.flatMap(({ changes }) => changes[0]?.at ?? []);
  const first = (among: typeof lanes, phase: Phase, text: string): Milestone[] => {
    const times = among.flatMap(({ changes }) =>
      changes.filter((change) => change.phase === phase).map(({ at }) => at),
    );
    return times.length > 0 ? [[times.reduce((a, b) => Math.min(a, b)), text]] : [];
  };
  return [
    ...launches.slice(0, 1).map((at): Milestone => [at, 'The first new hosts launch, and the gate holds them']),
    ...first(fresh, 'held', cluster ? `A new host registers in the cluster ${cluster}` : 'A new host has booted'),
    ...first(old, 'drained', 'The trial drains an old host, so that its tasks move'),
    ...first(fresh, 'control', 'A fresh host of the old AMI launches, as a control'),
    ...first(fresh, 'new', 'New hosts have proven themselves, and go into service'),
    ...first(old, 'gone', 'The first old host is terminated'),
    // A host that terminates within one second never has the phase `leaving`, so `gone` is looked for too.
    ...[...first(fresh, 'leaving', GIVEN_UP), ...first(fresh, 'gone', GIVEN_UP)].slice(0, 1),
  ].sort(([a], [b]) => a - b);
}

function endingOf({ outcome, cause }: RefreshRecord, course: Course | undefined): string {
  if (outcome !== 'succeeded' || !course) return cause ? `${outcome} (${cause.code})` : outcome;
  const killed = course.tasks.length > 0 ? `, ${counted(course.tasksKilled, 'task')} killed` : '';
  return `succeeded: ${counted(course.originalsLost, 'host')} replaced${killed}`;
}

function tableOf({ ours, plain }: Chapter): string[] {
  const columns = [
    ...(ours ? [{ title: 'fleet-refresh', figures: figuresOf(ours) }] : []),
    ...(plain ? [{ title: 'plain instance refresh', figures: figuresOf(plain) }] : []),
  ];
  const row = (label: string, cells: string[]): string =>
    `   ${label.padEnd(24)}${cells.map((cell) => cell.padEnd(FIGURE_COLUMN_CHARACTERS)).join('')}`.trimEnd();
  const rows = columns[0]?.figures.map(({ label }, index) =>
    row(
      label,
      columns.map(({ figures }) =>
        [figures[index]?.value, figures[index]?.outOf].filter((part) => part !== undefined).join(' of '),
      ),
    ),
  );
  return rows
    ? [
        row(
          '',
          columns.map(({ title }) => title),
        ),
        ...rows,
      ]
    : [];
}

function wrap(text: string, width: number): string[] {
  const pattern = new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, 'gm');
  return text.match(pattern) ?? [];
}

function paragraphs(blocks: readonly string[][]): string {
  return blocks.flatMap((lines) => (lines.length > 0 ? [lines.join('\n')] : [])).join('\n\n');
}
