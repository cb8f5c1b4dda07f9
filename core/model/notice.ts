// The messages that a refresh, or the Lambda function that starts automatic refreshes, sends to the notify function,
// which passes them on to EventBridge, SNS and Slack. A "run" is one refresh.
import type { RefreshRecord } from './record.ts';

export type AlertCode =
  'old-version-fails' | 'host-kept' | 'soak-restarted' | 'image-withdrawn' | 'quarantined-version' | 'not-pinned';

/**
 * An alert goes to EventBridge, Slack and the SNS topic regardless of `notify.outcomes`, once for each fleet, code and
 * key.
 */
export interface Alert {
  type: 'alert';
  fleet: string;
  code: AlertCode;
  /** Tells this occurrence from others of its code, such as a host's or a run's ID. */
  key: string;
  /** Plain text: what happened, and what to do. */
  message: string;
  /** The refresh and the AMI that it is about, if any. */
  runId?: string;
  imageId?: string;
}

/** What the workflow hands to the notify function, asynchronously and at least once. */
export type Notice =
  /** The run's stage or progress changed. */
  | { type: 'progress'; runId: string }
  /** The run is waiting for a person to approve it. */
  | { type: 'approval'; runId: string }
  /** Nothing has moved since `since`, in epoch milliseconds. */
  | { type: 'stalled'; runId: string; since: number }
  /**
   * A run has ended, and `record` says how. It is sent whole, because a run that was refused before it had reserved its
   * fleet is not stored.
   */
  | { type: 'record'; record: RefreshRecord }
  | Alert;
