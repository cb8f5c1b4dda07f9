// What a person or the dispatcher asks for when starting a refresh. It is the input of the Step Functions execution.
// The dispatcher is the Lambda function that starts automatic refreshes.
import type { Trigger } from './record.ts';

/** An execution's input, with its defaults filled in. */
export interface RefreshRequest {
  fleet: string;
  imageId?: string;
  /** Stay on the AMI that the fleet runs. */
  keepImage?: boolean;
  /** Build the new launch template version on this one, instead of the one that the group uses. */
  version?: number;
  dryRun: boolean;
  /** Replace instances that are already up to date too. */
  force: boolean;
  ignoreQuarantine: boolean;
  reason?: string;
  /** Go back to what the fleet ran before its last refresh. */
  rollback: boolean;
  /**
   * The ID of the refresh that a rollback is meant to undo. The rollback is refused if a later one has changed the
   * fleet.
   */
  undoes?: string;
  /**
   * For `quarantine --rollback`: wait until no other refresh is running on the fleet. If the fleet then still uses this
   * AMI, go back to the last good one.
   */
  leaveImageId?: string;
  /**
   * Queue instead of being refused, as `start --all` does: wait for the fleets that come first, for other refreshes in
   * the cluster, and for a `maxConcurrent` slot.
   */
  awaitTurn?: boolean;
  /** The `try` command: check the first new hosts and run the trial on them, then put everything back. */
  trialOnly: boolean;
  /**
   * Set only by the dispatcher: move the groups from $Latest or $Default to a version number, and replace nothing. This
   * is for a fleet with `follow`, whose launch template versions another tool makes.
   */
  pinOnly?: boolean;
  /**
   * Set only by the dispatcher: point groups that would launch a quarantined change back at what they run, and replace
   * nothing.
   */
  pointBack?: boolean;
  trigger: Trigger;
  requestedBy?: string;
}

/**
 * What may be sent to the state machine. `takeOver` is the ID of a refresh whose own execution has died. This execution
 * then cleans up after that refresh, and ends it.
 */
export type ExecutionInput = Pick<RefreshRequest, 'fleet'> & Partial<RefreshRequest> & { takeOver?: string };
