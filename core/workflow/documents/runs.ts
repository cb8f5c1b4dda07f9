// A "run" is the stored state of one refresh, which every step of its execution reads and updates. Its "signals" are
// what operators ask of it, such as a cancel or an approval.
import type { Fleet } from '../../model/fleet.ts';
import type { LaunchJournal } from '../../model/launch-journal.ts';
import type { Alert } from '../../model/notice.ts';
import type { Discovery, LaunchChange, Plan } from '../../model/plan.ts';
import {
  type Cause,
  isAutomatic,
  type Outcome,
  type RefreshRecord,
  type RefusalCode,
  type Warning,
} from '../../model/record.ts';
import type { RefreshRequest } from '../../model/request.ts';
import type { Rollout } from '../../rollout/state/rollout.ts';
import { decodeItem, type Item, type Key, type Stored } from '../../store/item.ts';
import { join } from '../../store/parts.ts';
import type { Table } from '../../store/table.ts';
import { RUN_MIGRATIONS } from './run-migrations.ts';

export interface Ending {
  outcome: Outcome;
  cause?: Cause;
  /** The change caused the failure, and is to be quarantined. */
  blamesImage?: boolean;
  /** The attempt cost an old host or took a service down, so automatic triggers repeat it only once. */
  wasCostly?: boolean;
}

/** One refresh, from its first step to its record. Times are epoch milliseconds. */
export interface Run {
  /** The name of the execution that began it. */
  id: string;
  /** The ARN of the one execution that may act on it. */
  execution: string;
  request: RefreshRequest;
  /** The fleet's settings at the start of the run. A deployment does not change a refresh that is under way. */
  fleet: Fleet;
  startedAt: number;
  /**
   * Written at least every few minutes during the rollout. If it stops moving, the `SilentLocks` metric counts the run.
   */
  updatedAt: number;
  stage: 'planning' | 'awaiting-approval' | 'awaiting-turn' | 'changing' | 'ended';
  /** What the Discover step found: the change to roll out, the groups, and the user data's variables. */
  discovery?: Discovery;
  userDataDigest?: string;
  plan?: Plan;
  approvalDeadline?: number;
  approvedBy?: string;
  /** Since when a queued run has been waiting to learn whether an earlier fleet or environment is healthy. */
  inconclusiveSince?: number;
  /** The ECS services that earlier tries of this change left unproven. It must prove them, wherever they run now. */
  owedServices?: string[];
  /** Why a start that named no AMI did not pick the newest. */
  passedOver?: Cause<RefusalCode>;
  /** The creation time of the AMI that the run rolls, which is later stored with the fleet's attempt at that AMI. */
  imageCreatedAt?: number;
  /** By group, for a run that only points groups away from a quarantined change: the alert to send once it has. */
  pointedBack?: Record<string, Alert>;
  /** The launch settings to restore, saved before the first write to a group or template. */
  launchJournal?: LaunchJournal;
  /** The CleanUp step has undone the temporary changes in `launchJournal`. */
  settled?: boolean;
  /** How many times in a row polling has failed after all its retries. */
  errors?: number;
  /** Each group's new and old launch setting. Set once the launch template versions have been created. */
  launch?: LaunchChange;
  /** The state of the rollout. Unset until its first poll. */
  progress?: Rollout;
  warnings: Warning[];
  /** Set when something other than the rollout decides the outcome. */
  ending?: Ending;
  /** The final result, as the fleet's history shows it. */
  record?: RefreshRecord;
}

/** What operators ask of a run. This is a separate document, so that their writes never conflict with the run's own. */
export interface Signals {
  /** With `rollback`, the new hosts that are already in service are replaced too. A plain cancel keeps them. */
  cancel?: { by: string; reason?: string; rollback?: true };
  /** Wakes the execution that awaits approval. */
  taskToken?: string;
  decision?: { approved: boolean; by: string; reason?: string };
}

/** Who is named as having cancelled a refresh whose execution was stopped or ended early. */
export const JANITOR = 'Step Functions';

const DAY_MS = 86_400_000;
/**
 * Longer than any wait for approval, and than a run's sent notices are kept, so that its name is not reused before
 * those expire.
 */
const RUN_RETENTION_MS = 420 * DAY_MS;
/**
 * A refusal that keeps repeating makes a run every five minutes, so automatic runs that changed nothing expire sooner.
 */
const IDLE_RUN_RETENTION_MS = 7 * DAY_MS;

const runKey = (id: string): Key => ({ pk: `run#${id}`, sk: 'run', migrations: RUN_MIGRATIONS });
const signalsKey = (id: string): Key => ({ pk: `run#${id}`, sk: 'signals' });

export function readRun(table: Table, id: string): Promise<Stored<Run> | undefined> {
  return table.get<Run>(runKey(id));
}

/** Throws Conflict if the run was written after `revision` was read; 0 creates it. */
export function writeRun(table: Table, run: Run, revision: number): Promise<Stored<Run>> {
  return table.put(runKey(run.id), { ...run, updatedAt: Date.now() }, revision, expiryOf(run));
}

/**
 * When DynamoDB may delete the run. Its record stays in the history. A run that may still hold a lock never expires.
 */
function expiryOf({ stage, request, progress }: Run): number | undefined {
  if (stage !== 'ended' && !request.dryRun) return undefined;
  return Date.now() + (isAutomatic(request.trigger) && !progress ? IDLE_RUN_RETENTION_MS : RUN_RETENTION_MS);
}

/** The runs among a table's raw items. A large run is split over several items, which `join` puts together. */
export function runsAmong(items: readonly Item[]): Run[] {
  return items
    .filter((item) => item.sk?.S === 'run')
    .map((item) => join(item, items))
    .filter((item) => item !== undefined)
    .map((item) => decodeItem<Run>(item, RUN_MIGRATIONS).body);
}

export async function updateRun(table: Table, id: string, change: (run: Run) => Run): Promise<void> {
  await table.update<Run>(runKey(id), (run) => run && { ...change(run), updatedAt: Date.now() });
}

export async function readSignals(table: Table, id: string): Promise<Signals> {
  return (await table.get<Signals>(signalsKey(id)))?.body ?? {};
}

export async function updateSignals(
  table: Table,
  id: string,
  change: (signals: Signals) => Signals | undefined,
): Promise<Signals> {
  return (
    (await table.update<Signals>(signalsKey(id), (signals = {}) => change(signals), Date.now() + RUN_RETENTION_MS)) ??
    {}
  );
}
