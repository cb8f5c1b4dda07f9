// Raises MaxSize to make room for the surge (the hosts above desired capacity), and suspends the scaling processes that
// would get in the refresh's way. Both are temporary changes, which have entries in the rollout's journal until they
// are undone.

import { surgeSize } from '../../../model/group.ts';
import { ifKnown } from '../../../model/read.ts';
import type { Process } from '../../actions.ts';
import { type Context, type GroupContext, nodeOf } from '../../context.ts';
import { act, warn } from '../../effects.ts';
import { type Host, isCandidate, isInService, isLaunching } from '../../state/host.ts';
import type { TemporaryChange } from '../../state/rollout.ts';
import { isAtRest, termsOf } from '../group/refresh.ts';
import { isCurrent, needsRefresh, workOf } from '../group/replacement.ts';
import { type ChangeOf, type ChangePlan, NOTHING, together } from './types.ts';

/** The journal's entry holds the MaxSize to restore (`from`), and every value that we have set since (`to`). */
export function keepMaxSize(
  context: Context,
  own: GroupContext,
  journalled: ChangeOf<'max-size'> | undefined,
): ChangePlan {
  const { group, name } = own;
  // A maximum that we did not set is the owner's new choice.
  const ours = journalled?.to.includes(group.maxSize) ? journalled : undefined;
  const from = ours?.from ?? group.maxSize;
  const { outdated } = workOf(context, own);
  if (needsRefresh(context, own)) {
    const { minHealthyPercentage, maxHealthyPercentage } = termsOf(context, own, outdated);
    const size = Math.min(group.desired, from);
    const surge = surgeSize(size, minHealthyPercentage, maxHealthyPercentage);
    // If the group has scaled out into the room that we added, MaxSize rises by one more, but only when nothing is
    // launching.
    const hasNoRoom = surge > 0 && group.desired >= group.maxSize && !own.hosts.some(isLaunching);
    const needed = Math.max(size + surge, hasNoRoom ? group.desired + 1 : 0);
    if (group.maxSize >= needed) return { changes: ours ? [ours] : [], effects: [] };
    const change: TemporaryChange = {
      of: 'max-size',
      group: name,
      from,
      to: [...new Set([...(ours?.to ?? []), needed])],
    };
    return { changes: [change], effects: [act({ type: 'set-max-size', group: name, maxSize: needed })] };
  }
  if (!ours || group.minSize > from) return NOTHING;
  // MaxSize stays raised while we have an instance refresh on the group, until the final clean-up (`closing`).
  if (own.progress.refresh && context.rollout.phase.is !== 'closing') return { changes: [ours], effects: [] };
  const scaledBack = warn(
    'scaled-back',
    `${name} had grown past its MaxSize of ${from} while that was raised, and was scaled back to it.`,
  );
  const restore = act({ type: 'set-max-size', group: name, maxSize: from });
  return { changes: [ours], effects: group.desired > from ? [restore, scaledBack] : [restore] };
}

export function keepProcesses(
  context: Context,
  group: GroupContext,
  journal: ChangeOf<'process'>[],
  maxSize: TemporaryChange[],
): ChangePlan {
  // An undefined `isWanted` means that this poll cannot tell, so the process stays as the journal has it.
  const keep = (process: Process, isWanted: boolean | undefined): ChangePlan => {
    const change = journal.find(({ name }) => name === process);
    const isSuspended = group.group.suspendedProcesses.includes(process);
    if (isWanted ?? change !== undefined) {
      if (isSuspended) return { changes: change ? [change] : [], effects: [] };
      return {
        changes: [{ of: 'process', group: group.name, name: process }],
        effects: [act({ type: 'suspend', group: group.name, process })],
      };
    }
    return change && isSuspended
      ? { changes: [change], effects: [act({ type: 'resume', group: group.name, process })] }
      : NOTHING;
  };
  // A group at its own maximum has nothing to gain from a scaling policy, which would only take the surge's room.
  const isAtMaximum = maxSize.some((change) => change.of === 'max-size' && group.group.desired >= change.from);
  return together([
    keep('AlarmNotification', isAtMaximum || mustSuspendManagedScaling(context, group)),
    keep('InstanceRefresh', mustSuspendRefresh(context, group)),
  ]);
}

/**
 * Whether ECS managed scaling must be suspended. It reads drained hosts, and those that our launch hook holds, as spare
 * capacity, and would terminate old hosts during a trial that may yet fail. It is resumed as soon as a service is short
 * of tasks. Undefined if this poll cannot tell.
 */
function mustSuspendManagedScaling(context: Context, group: GroupContext): boolean | undefined {
  const { phase } = context.rollout;
  // `stopping` is the first phase of a rollback. Groups roll one at a time, and the current one is the one under test.
  const isOnTrial =
    phase.is === 'stopping' || ((phase.is === 'trial' || phase.is === 'control') && isCurrent(context, group));
  if (!isOnTrial || !group.hosts.some(isLaunching)) return false;
  const services = ifKnown(context.snapshot.workload.services);
  // Only a survey reads every host and task.
  if (!services || !context.snapshot.survey) return undefined;
  const daemons = context.rollout.evidence.services.flatMap(({ name, isDaemon }) => (isDaemon ? name : []));
  const hasEveryTask = services.every(({ name, running, desired }) => running >= desired || daemons.includes(name));
  // `scaled` marks a host that belongs to an ECS capacity provider.
  return hasEveryTask && group.hosts.some((host) => ifKnown(nodeOf(context, host))?.scaled);
}

/**
 * Whether the instance refresh must be suspended. A scale-out admits new hosts before the trial has passed. After a
 * scale-in, the instance refresh would count them as replacements and terminate old hosts. Undefined keeps it as it is.
 */
function mustSuspendRefresh(context: Context, group: GroupContext): boolean | undefined {
  const { phase } = context.rollout;
  if (phase.is === 'stopping') return isAtRest(context, group) ? false : undefined;
  const isOfTrial = ({ side, times }: Host): boolean => side === 'new' && (times.launched ?? 0) >= phase.since;
  // A trial that `isRepeat` comes before a later batch, after new hosts have been admitted on purpose.
  const launched =
    phase.is === 'trial' && !phase.isRepeat && isCurrent(context, group) ? group.hosts.filter(isOfTrial) : [];
  // A suspended refresh launches nothing, and the trial needs a host at the gate.
  return launched.some((host) => isInService(host) || host.state.is === 'admitted') && launched.some(isCandidate);
}
