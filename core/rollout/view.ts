import type { Run } from '../store/runs.ts';

/** Times are epoch milliseconds. */
export interface HostView {
  id: string;
  group: string;
  /** `old` ran at the start, `new` was launched going forward, `restored` going back. */
  side: 'old' | 'new' | 'restored';
  status: 'serving' | 'booting' | 'proven' | 'on-trial' | 'failed' | 'draining' | 'gone';
  /** What it waits for, or why it failed. */
  note?: string;
  launchedAt?: number;
  provenAt?: number;
  admittedAt?: number;
  failedAt?: number;
  drainingAt?: number;
  goneAt?: number;
}

export interface RunView {
  phase:
    | 'planning'
    | 'awaiting-approval'
    | 'awaiting-turn'
    | 'starting'
    | 'trial'
    | 'rolling'
    | 'baking'
    | 'cancelling'
    | 'rolling-back'
    | 'cleaning-up'
    | 'ended';
  group?: string;
  replaced: number;
  total: number;
  /** What holds the refresh up now, as a phrase. */
  waitingFor?: string;
  hosts: HostView[];
  /** Instances in service and the cluster's running tasks, at each change that a poll saw. */
  samples: { at: number; inService: number; tasks?: number }[];
}

/** A run as people see it: in chat, in `watch` and on the HTML page. */
export function viewOf(run: Run): RunView {
  return { phase: run.stage === 'changing' ? 'rolling' : run.stage, replaced: 0, total: 0, hosts: [], samples: [] };
}
