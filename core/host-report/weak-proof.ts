// Decides whether a group's checks are enough to tell a broken host from a working one. If not, the proof is called
// weak. A refresh asks this before it starts, of the checks that it expects to work, and again while it replaces hosts,
// of those that did.
import { abridgedList } from '../config/wording.ts';
import type { Step } from '../model/fleet.ts';
import type { Group } from '../model/group.ts';

export interface AvailableChecks {
  group: Pick<Group, 'name' | 'classicLoadBalancers'>;
  /** The user's own commands, Lambda functions and ECS tasks from the fleet file. */
  steps: Step[];
  /** A clean boot, an ECS task or a healthy load balancer target will show that a host works. */
  showsHostWorks: boolean;
  /** The user data mounts a file system, and no SSM command asks the host about it. */
  hasUnaskedMounts: boolean;
  /** A Windows script goes on after it has joined its ECS cluster, and EC2Launch gives no result of it. */
  hasUnseenEnding: boolean;
}

/** Whether a step tests new hosts. One with `onFailure: continue` does not, since its failure stops nothing. */
export const isProvingStep = ({ when, onFailure }: Step): boolean => when === 'launch' && onFailure === 'fail';

/** What cannot be shown, with the ways to show it. Undefined if the proof is enough. */
export function whyProofIsWeak({
  group,
  steps,
  showsHostWorks,
  hasUnaskedMounts,
  hasUnseenEnding,
}: AvailableChecks): string | undefined {
  if (steps.some(isProvingStep)) return undefined;
  const balancers = group.classicLoadBalancers;
  const gaps = [
    !showsHostWorks &&
      `Nothing can show that a new instance of group ${group.name} works: EC2's status checks pass even if its user data fails. ` +
        'Let SSM manage the instances, attach a target group, or add a launch step.',
    hasUnaskedMounts &&
      `The user data of group ${group.name} mounts a file system, and nothing can ask a new instance whether it did. ` +
        'Let SSM manage the instances, which is enough on Linux, or add a launch step that checks the mount.',
    hasUnseenEnding &&
      `The user data of group ${group.name} goes on after Initialize-ECSAgent, and nothing can show that the rest of it ran. ` +
        'Make that the last command, or add a launch step that checks the rest.',
    balancers.length > 0 &&
      `The gate cannot check health in classic load balancer ${abridgedList(balancers)} of group ${group.name}. ` +
        'Add a launch step that tests the application.',
  ].filter(Boolean);
  return gaps.length > 0 ? gaps.join(' ') : undefined;
}

export const OR_ACCEPT_WEAK_PROOF = 'Or set rollout.acceptWeakProof to roll anyway: the change then ends unproven.';
