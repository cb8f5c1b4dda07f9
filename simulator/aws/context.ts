// What every part of the model shares. The model reads time from Date.now() and setTimeout(), which the runner makes
// virtual.
import type { Faults } from './faults.ts';
import type { Place } from './place.ts';

export type TimelineEntry =
  | { type: 'instance'; id: string; group: string; imageId: string; state: string; tasksKilled?: number }
  | { type: 'desired'; group: string; desired: number }
  | { type: 'booted'; id: string }
  | { type: 'agent'; id: string; cluster: string; connected: boolean }
  | { type: 'tasks'; service: string; running: number; healthy: number }
  | { type: 'task'; task: string; service: string; host?: string | undefined; healthy: boolean }
  | { type: 'spot'; id: string }
  | { type: 'drain'; id: string; draining: boolean }
  | { type: 'empty'; id: string }
  | { type: 'write'; operation: string }
  | { type: 'http'; status: number; body: string }
  | {
      type: 'message';
      channel: 'slack' | 'sns' | 'eventbridge';
      body: unknown;
      topic?: string;
      subject?: string;
      attributes?: Record<string, string | undefined>;
    };

/** `at` is in simulated seconds. */
export type TimelineRow = { at: number } & TimelineEntry;

/** An event for the default bus; the runner adds the envelope. */
export interface BusEvent {
  source: string;
  'detail-type': string;
  resources: string[];
  detail: Record<string, unknown>;
}

export interface Context extends Place {
  /**
   * A seeded random number from 0 up to 1. Each stream has its own sequence, so one part's draws do not shift
   * another's.
   */
  random(stream: string): number;
  record(entry: TimelineEntry): void;
  emit(event: BusEvent): void;
  faults: Faults;
  /** Cuts every paged reply to this many items. */
  pageSize?: number;
}
