// The `status` check: a launched host must pass EC2's own status checks before it is admitted.

import { type Host, isWarm, type Symptom } from '../../state/host.ts';
import type { GroupFacts } from '../host-facts.ts';
import { type Check, PASSED, withinReadyTimeout } from './types.ts';

/** Used only where no better check exists: status checks show that the operating system is up, and no more. */
export const passesStatusChecks: Check = ({ host, observed: { passesStatusChecks }, groupFacts }) => {
  if (!needsStatusChecks(host, groupFacts)) return PASSED;
  const what = 'its EC2 status checks';
  if (!passesStatusChecks.known) return { is: 'unknown', what, why: passesStatusChecks.why };
  // The failure that the host gets if it is still waiting at `readyTimeout`.
  const late: Symptom = {
    code: 'boot-failed',
    symptom: `did not pass ${what} ${withinReadyTimeout(groupFacts.config)}`,
  };
  return passesStatusChecks.value ? PASSED : { is: 'waiting', what, late };
};

/**
 * True if the host cannot be asked about its boot over SSM (`bootCheck` is false), and no cluster, target group or
 * launch step with a command will show that it works. None of those three is used for a host in the warm pool.
 */
export function needsStatusChecks(
  host: Host,
  groupFacts: Pick<GroupFacts, 'config' | 'bootCheck' | 'targetGroups'>,
): boolean {
  const { cluster, steps } = groupFacts.config;
  const runsCommand = steps.some((step) => step.when === 'launch' && 'run' in step);
  const hasBetterProof = cluster !== undefined || groupFacts.targetGroups.length > 0 || runsCommand;
  return groupFacts.bootCheck === false && (isWarm(host) || !hasBetterProof);
}
