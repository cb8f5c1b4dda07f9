// A run's progress: a line for each thing that happens and, on a terminal, a last line that is kept current.
import { describePhase } from '../../core/commands/describe.ts';
import { type HostView, type RunView, viewOf } from '../../core/rollout/view.ts';
import type { Run } from '../../core/store/runs.ts';
import { type Colour, paint, printable, printNotes } from '../output.ts';

const BAR_WIDTH = 20;

export interface ProgressDisplay {
  show(run: Run): void;
  noteOnce(line: string): void;
  close(): void;
}

const HOST_WORDS: Record<HostView['status'], [words: string, colour?: Colour]> = {
  booting: ['launched'],
  proven: ['proven, and held'],
  serving: ['in service', 'green'],
  'on-trial': ['moving its tasks for the trial'],
  failed: ['failed', 'red'],
  draining: ['draining'],
  gone: ['gone', 'dim'],
};

export function createProgress(): ProgressDisplay {
  const stream = process.stderr;
  const shown = new Map<string, string>();
  const noted = new Set<string>();
  let footer = '';
  const print = (lines: string[]): void => {
    if (stream.isTTY) stream.write('\r\u001b[K');
    printNotes(lines);
    if (stream.isTTY) stream.write(footer.slice(0, (stream.columns || 80) - 1));
  };
  const isNews = (key: string, value: string): boolean => shown.get(key) !== value && Boolean(shown.set(key, value));

  return {
    show(run) {
      const view = viewOf(run);
      const clock = clockOf(run.updatedAt - run.startedAt);
      const headline = headlineOf(run, view);
      const lines = view.hosts.flatMap((host) => {
        const untouched = host.status === 'serving' && host.launchedAt === undefined && !shown.has(host.id);
        return !untouched && isNews(host.id, host.status) ? [`${clock}    ${hostLine(host)}`] : [];
      });
      if (view.phase !== 'ended' && isNews('headline', headline))
        lines.push(`${clock}  ${paint('bold', headline, stream)}`);
      footer =
        view.total > 0
          ? `${barOf(view)} ${view.replaced}/${view.total}${view.waitingFor ? `  waiting for ${printable(view.waitingFor)}` : ''}`
          : '';
      print(lines);
    },
    noteOnce(line) {
      if (!noted.has(line)) print([line]);
      noted.add(line);
    },
    close() {
      footer = '';
      print([]);
    },
  };
}

function headlineOf({ fleet, plan }: Run, { phase, group, replaced, total }: RunView): string {
  if (phase === 'awaiting-approval')
    return `awaiting approval: fleet-refresh approve ${fleet.name} --image ${plan?.imageId}`;
  return group
    ? `${printable(group)}: ${describePhase(phase)}, ${replaced} of ${total} replaced`
    : describePhase(phase);
}

function hostLine({ id, side, status, note }: HostView): string {
  const [words, colour] = HOST_WORDS[status];
  const text = status === 'failed' && note ? `${words}: ${printable(note)}` : words;
  return `${id} ${side.padEnd(8)} ${colour ? paint(colour, text, process.stderr) : text}`;
}

function barOf({ replaced, total }: RunView): string {
  return `[${'#'.repeat(Math.round((BAR_WIDTH * replaced) / total)).padEnd(BAR_WIDTH, '.')}]`;
}

function clockOf(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  return `${String(Math.floor(seconds / 60)).padStart(3)}:${String(seconds % 60).padStart(2, '0')}`;
}
