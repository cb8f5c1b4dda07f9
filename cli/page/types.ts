// What a page shows. Times are seconds from the start of a refresh.

export type Phase =
  'old' | 'booting' | 'held' | 'control' | 'new' | 'broken' | 'drained' | 'leaving' | 'aside' | 'gone';
export type Tone = 'good' | 'caught' | 'bad' | 'plain';

/** One instance. Each phase lasts until the next change. */
export interface Lane {
  id: string;
  note?: string;
  changes: { at: number; phase: Phase }[];
}

export interface Figure {
  label: string;
  value: string | number;
  outOf?: number;
  isBad?: boolean;
}

/** Each value holds until the next point. */
export interface Series {
  label: string;
  points: { at: number; value: number }[];
}

export interface Panel {
  title: string;
  seconds: number;
  figures: Figure[];
  series: Series[];
  lanes: Lane[];
  /** What a reader must know to compare the panel fairly with the one beside it. */
  footnote?: string;
}

export interface Section {
  heading: string;
  verdict?: { text: string; tone: Tone };
  facts: string[];
  evidence?: string[];
  diagnosis?: { code: string; message: string };
  warnings: string[];
  /** The panels are drawn side by side, on one scale. */
  panels: Panel[];
}
