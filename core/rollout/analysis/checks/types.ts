// The shape of a check that a launched host must pass before it may take an old one's place.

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
   * `what` is awaited. `late` becomes the failure `readyTimeout` after `since`, which defaults to the host's launch.
   */
  | { is: 'waiting'; what: string; late?: Symptom; since?: number }
  /** A read failed, which neither passes nor fails the host. */
  | { is: 'unknown'; what: string; why: string }
);

export interface CheckInput {
  host: Host;
  /** When the host passed the previous check. */
  since: number;
  passed: string[];
  observed: HostObservation;
  groupFacts: GroupFacts;
}

export type Check = (input: CheckInput) => Answer;

export const PASSED: Answer = { is: 'passed' };

export const withinReadyTimeout = ({ readyTimeout }: RolloutConfig): string => `within ${formatDuration(readyTimeout)}`;
