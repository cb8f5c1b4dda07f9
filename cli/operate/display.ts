// A run's progress: a line for each thing that happens and, on a terminal, a last line that is kept current.

import { verdictOf } from '../../core/rollout/state/rollout.ts';
import { type HostView, type RunView, viewOf } from '../../core/rollout/view.ts';
import { describePhase } from '../../core/triggers/commands/describe.ts';
import type { Run } from '../../core/workflow/documents/runs.ts';
import { type Colour, indent, paint, printable, printNotes } from '../output.ts';
import { describeImages } from './records.ts';
import type { Session } from './service.ts';

const BAR_CHARACTERS = 20;
const CLEAR_LINE = '\r\u001b[K';
/**
 * After this long with no news, a line says what the run is waiting for. A log file has no status line to show that.
 */
const QUIET_MS = 3 * 60_000;

export interface Display {
  show(run: Run): void;
  noteOnce(line: string): void;
  close(): void;
}

const HOST_WORDS: Record<
  HostView['status'],
  { words: string; colour?: Colour; since?: keyof HostView & `${string}At` }
> = {
  booting: { words: 'launched', since: 'launchedAt' },
  proven: { words: 'proven, and held', since: 'provenAt' },
  serving: { words: 'in service', colour: 'green' },
  'on-trial': { words: 'moving its tasks for the trial' },
  failed: { words: 'failed', colour: 'red', since: 'failedAt' },
  draining: { words: 'draining', since: 'drainingAt' },
  gone: { words: 'gone', colour: 'dim', since: 'goneAt' },
};

/**
 * Creates the progress display. If it is given `fleets`, it shows several runs at once: each line then names its fleet,
 * and only hosts that fail get a line.
 */
export function createDisplay(commandLine: Session['commandLine'], fleets: string[] = []): Display {
  const terminal = process.stderr.isTTY && process.env.TERM !== 'dumb' ? process.stderr : undefined;
  const shown = new Map<string, string>();
  /** Whether `value` differs from what was last shown under `key`. It is then remembered as shown. */
  const isNewToShow = (key: string, value: string): boolean => {
    if (shown.get(key) === value) return false;
    shown.set(key, value);
    return true;
  };
  const width = Math.max(0, ...fleets.map((fleet) => fleet.length + 2));
  const views = new Map<string, RunView>();
  const lastPrintedAt = new Map<string, number>();
  let footer = '';

  function print(lines: string[]): void {
    terminal?.write(CLEAR_LINE);
    printNotes(lines);
    // The footer is cut to the terminal's width, because a line that wrapped could not be cleared.
    terminal?.write(footer.slice(0, (terminal.columns || 80) - 1));
  }

  function newsOf(run: Run, view: RunView): string[] {
    const now = clockOf(run, run.updatedAt);
    const { id, plan, progress } = run;
    const printedAt = lastPrintedAt.get(id);
    const images = plan?.hasWork && describeImages(plan);
    const headline = headlineOf(run, view, commandLine);
    // Someone who starts watching late is shown the hosts that are changing, and not those that have finished.
    const isSettled = ({ status }: HostView): boolean => status === 'serving' || status === 'gone';
    const hosts = view.hosts
      .filter((host) => {
        const isUntouched = host.side === 'old' && host.status === 'serving' && !shown.has(host.id);
        if (fleets.length > 0 && host.failedAt === undefined) return false;
        const settledBeforeWatching = printedAt === undefined && isSettled(host);
        return isNewToShow(host.id, host.status) && !isUntouched && !settledBeforeWatching;
      })
      .map((host) => ({ host, at: Math.max(timeOf(host) ?? run.updatedAt, printedAt ?? 0) }))
      .sort((a, b) => a.at - b.at);
    const cause = view.phase === 'ended' ? undefined : progress && verdictOf(progress)?.cause;
    return [
      ...(images && isNewToShow(`${id} images`, images) ? [`AMI: ${images}`] : []),
      ...hosts.map(({ host, at }) => `${clockOf(run, at)}    ${hostLine(host)}`),
      ...(view.phase !== 'ended' && isNewToShow(`${id} headline`, headline)
        ? [`${now}  ${paint('bold', headline)}`]
        : []),
      ...(run.record && fleets.length > 0 && isNewToShow(`${id} end`, '') ? [`${now}  ${run.record.outcome}`] : []),
      ...(cause && isNewToShow(`${id} cause`, cause.code)
        ? indent(`${cause.code}: ${cause.message}`).map((line) => ' '.repeat(now.length + 2) + line)
        : []),
    ];
  }

  return {
    show(run) {
      const view = viewOf(run);
      const waiting = view.waitingFor ? `waiting for ${view.waitingFor}` : '';
      const lines = newsOf(run, view);
      const quietForMs = run.updatedAt - (lastPrintedAt.get(run.id) ?? run.updatedAt);
      if (lines.length === 0 && waiting && quietForMs >= QUIET_MS)
        lines.push(`${clockOf(run, run.updatedAt)}  ${waiting}`);
      if (lines.length > 0) lastPrintedAt.set(run.id, run.updatedAt);
      views.set(run.fleet.name, view);
      const all = [...views.values()];
      const ended = `${all.filter(({ phase }) => phase === 'ended').length} of ${fleets.length} fleets have ended`;
      footer = printable(barOf(all, fleets.length > 0 ? ended : waiting)).replace(/\s/g, ' ');
      print(lines.map((line) => (width > 0 ? run.fleet.name.padEnd(width) : '') + line));
    },
    noteOnce(line) {
      if (isNewToShow(line, 'noted')) print([line]);
    },
    close() {
      footer = '';
      print([]);
    },
  };
}

function headlineOf({ fleet, plan }: Run, view: RunView, commandLine: Session['commandLine']): string {
  const { phase, group, replaced, total } = view;
  if (phase === 'awaiting-approval')
    return `awaiting approval: ${commandLine(`approve ${fleet.name} --image ${plan?.imageId}`)}`;
  return group ? `${group}: ${describePhase(phase)}, ${replaced} of ${total} replaced` : describePhase(phase);
}

function timeOf(host: HostView): number | undefined {
  const { since } = HOST_WORDS[host.status];
  return since ? host[since] : undefined;
}

function hostLine({ id, side, status, note, failedAt }: HostView): string {
  const { words, colour } = HOST_WORDS[status];
  // A host can fail and be terminated between two reads, so its later line carries the reason too.
  const text = failedAt !== undefined && note ? `${words}: ${note}` : words;
  return `${id}  ${side}  ${colour ? paint(colour, text) : text}`;
}

function barOf(views: RunView[], note: string): string {
  const sum = (key: 'replaced' | 'total'): number => views.reduce((count, view) => count + view[key], 0);
  const [replaced, total] = [sum('replaced'), sum('total')];
  if (total === 0) return '';
  return `[${'#'.repeat(Math.round((BAR_CHARACTERS * replaced) / total)).padEnd(BAR_CHARACTERS, '.')}] ${replaced}/${total}  ${note}`;
}

/** Minutes and seconds since the run began. */
function clockOf({ startedAt }: Run, time: number): string {
  const seconds = Math.max(0, Math.round((time - startedAt) / 1000));
  return `${String(Math.floor(seconds / 60)).padStart(3)}:${String(seconds % 60).padStart(2, '0')}`;
}
