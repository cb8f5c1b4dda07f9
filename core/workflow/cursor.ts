// The "cursor": the small JSON state that the refresh state machine passes from step to step.
import type { RefreshRecord } from '../model/record.ts';
import type { FailSafePlan } from './fail-safe.ts';

export type StepName =
  | 'Claim'
  | 'Discover'
  | 'RenderUserData'
  | 'Preflight'
  | 'AwaitApproval'
  | 'CheckApproval'
  | 'TakeTurn'
  | 'CreateVersion'
  | 'NoteError'
  | 'NoteOutage'
  | 'Promote'
  | 'CleanUp'
  | 'Record';

/** Which way the state machine goes at its next choice. */
export type NextBranch =
  'claim' | 'plan' | 'approve' | 'wait' | 'change' | 'roll' | 'clean-up' | 'record' | 'succeed' | 'fail' | 'nothing';

/** An execution's history shows this state, so it never holds user data. The refresh's full state is in the table. */
export interface Cursor {
  runId: string;
  next?: NextBranch;
  waitSeconds?: number;
  /** What the step found, for people who read the execution. */
  found?: Record<string, unknown>;
  /** The error that a Catch of the state machine caught. */
  error?: { Error?: string; Cause?: string };
  /** Set if even NoteOutage, which records that the fail-safe ran, has failed: all of fleet-refresh was down. */
  serviceError?: unknown;
  /**
   * What the fail-safe, a state machine that needs no Lambda function, must undo in the groups if fleet-refresh goes
   * down. It travels here, so that the table is not needed then.
   */
  failSafe?: FailSafePlan;
  record?: RefreshRecord;
}

export type StepResult = Omit<Cursor, 'runId'>;
