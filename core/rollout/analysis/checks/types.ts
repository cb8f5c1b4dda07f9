// The shape of a check that a launched host must pass before it may take an old one's place. A check is a pure
// function. It is called at each poll until it passes or fails, and returns the AWS calls that it needs as `effects`.

import { formatDuration } from '../../../config/duration.ts';
import type { RolloutConfig } from '../../config.ts';
import type { Effect } from '../../effects.ts';
import type { Host, Symptom } from '../../state/host.ts';
import type { GroupFacts, HostObservation } from '../host-facts.ts';

/**
 * `passed` lists the parts of a check that are done, such as launch steps. `targeted` marks a host that is being
 * registered in target groups, and so must be deregistered if it is rejected.
 */
export type Answer = { effects?: Effect[]; passed?: string[]; targeted?: boolean } & (
  | { is: 'passed' }
  | { is: 'failed'; symptom: Symptom }
  /**
   * `what` names the thing that is waited for. If the host is still waiting `readyTimeout` after `since`, it fails with
   * `late`. `since` defaults to the host's launch.
   */
  | { is: 'waiting'; what: string; late?: Symptom; since?: number }
  /** A read failed, which neither passes nor fails the host. */
  | { is: 'unknown'; what: string; why: string }
);

export interface CheckInput {
  host: Host;
  /** When the host passed the previous check. */
  since: number;
  /** The checks that the host has passed, and the parts of this one. */
  passed: string[];
  /** What this poll read of the host from AWS. */
  observed: HostObservation;
  /** The refresh's settings, and what is known of the host's group. */
  groupFacts: GroupFacts;
}

export type Check = (input: CheckInput) => Answer;

export const PASSED: Answer = { is: 'passed' };

/** A phrase for messages, such as "within 10m". */
export const withinReadyTimeout = ({ readyTimeout }: RolloutConfig): string => `within ${formatDuration(readyTimeout)}`;
