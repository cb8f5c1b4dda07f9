// What user data makes an instance do, whatever its format. The readers fill this in, and the rules judge it.
import type { LintFinding } from './finding.ts';

/** Stands for text that is known only on the instance, such as a command's output. */
export const UNKNOWN_TEXT = '\0';

/** In cloud-init's order. `early` is bootcmd and boothooks, which run at every boot before systemd's basic target. */
export const STAGES = ['early', 'write_files', 'per-boot', 'script', 'runcmd'] as const;
export type Stage = (typeof STAGES)[number];

export interface SourceText {
  text: string;
  /** The line in the whole user data of a line of `text`, counted from 0. */
  lineOf(index: number): number;
}

/** The circumstances in which a command runs. */
export interface Flow {
  stage: Stage;
  /** The script does not wait for it. */
  detached: boolean;
  /** It is given up after a time. */
  timed: boolean;
  /** The source of the outermost `if`, `case`, `&&`, `||` or early `exit` that decides whether it runs. */
  guard?: string;
  /** Something answers on its standard input. */
  fed?: boolean;
  loop?: { line: number; bounded: boolean; guarded: boolean };
  /** More of its script runs after it. */
  isFollowed?: boolean;
  /** The script looks at its exit status, as `if` and `||` do, so a failure does not end the script. */
  isTested?: boolean;
}

export interface CommandCall extends Flow {
  /** Without its folder, and without wrappers such as sudo. */
  name: string;
  args: string[];
  line: number;
  /** `set -e` is in force. */
  stopsOnError: boolean;
}

export interface Write {
  path: string;
  source: SourceText;
  replaces: boolean;
  conditional: boolean;
  stage: Stage;
}

export interface ClusterSetting {
  value: string;
  line: number;
  conditional?: boolean;
}

export interface Boot {
  calls: CommandCall[];
  writes: Write[];
  /** By Windows or Bottlerocket, which have no ecs.config. */
  clusters: ClusterSetting[];
  /** Code in a language that no reader follows. */
  unread: string[];
  platform: 'linux' | 'windows' | 'bottlerocket';
  /** How many scripts cloud-init runs at the end of the boot. Each runcmd is one. */
  scripts: number;
  /** Scripts run again at every boot. */
  repeats: boolean;
  /** The calls, writes and findings of each cloud-config list, which a later part may replace. */
  lists: Map<string, object[]>;
  findings: LintFinding[];
}

export function emptyBoot(): Boot {
  return {
    calls: [],
    writes: [],
    clusters: [],
    unread: [],
    platform: 'linux',
    scripts: 0,
    repeats: false,
    lists: new Map(),
    findings: [],
  };
}

export function sourceAt(text: string, firstLine: number): SourceText {
  return { text, lineOf: (index) => firstLine + index };
}

/** Text whose lines cannot be told apart in the user data, because it was encoded or put together. */
export function sourceOn(text: string, line: number): SourceText {
  return { text, lineOf: () => line };
}

export function linesOf({ text, lineOf }: SourceText): { text: string; line: number }[] {
  return text.split('\n').map((line, index) => ({ text: line, line: lineOf(index) }));
}

/** Gives the line of an offset in the source. */
export function locator({ text, lineOf }: SourceText): (offset: number) => number {
  const breaks = Array.from(text.matchAll(/\n/g), (match) => match.index);
  return (offset) => {
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return lineOf(low);
  };
}

export function withoutComments(text: string): string {
  return text.replace(/(^|[ \t])#.*/gm, '$1');
}
