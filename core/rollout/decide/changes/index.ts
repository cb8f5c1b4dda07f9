// Temporary changes to the groups, such as hooks, MaxSize and scale-in protection. Each poll works out which it wants.
// Those are written to the journal (`Rollout.undo`) and then made. Every other change in the journal is undone.

import { HEARTBEAT_SECONDS } from '../../../model/hooks.ts';
import { ageOf, type Context, type Rule } from '../../context.ts';
import { actOn, setRollout } from '../../effects.ts';
import { isLaunching, isOnHook } from '../../state/host.ts';
import type { TemporaryChange } from '../../state/rollout.ts';
import { isCanaryStillNeeded, keepCanary } from './canary.ts';
import { keepDrains } from './drains.ts';
import { keepHooks } from './hooks.ts';
import { keepProtection } from './protection.ts';
import { keepMaxSize, keepProcesses } from './scaling.ts';
import type { ChangePlan } from './types.ts';

/** Each `keep…` function returns the journal entries of its kind that should remain, and the calls to make now. */
export const keepChanges: Rule = (context) => {
  const { undo } = context.rollout;
  const kept = context.groups.flatMap((group): ChangePlan[] => {
    const journal = undo.filter((change) => change.group === group.name);
    const of = <Kind extends TemporaryChange['of']>(kind: Kind): Extract<TemporaryChange, { of: Kind }>[] =>
      journal.filter((change): change is Extract<TemporaryChange, { of: Kind }> => change.of === kind);
    const maxSize = keepMaxSize(context, group, of('max-size')[0]);
    const others = [
      maxSize,
      keepProcesses(context, group, of('process'), maxSize.changes),
      keepProtection(context, group, of('protection')),
      keepDrains(context, group, of('drain')),
      keepCanary(context, group, of('canary')[0]),
    ];
    return [
      ...others,
      keepHooks(
        context,
        group,
        of('hooks')[0],
        others.flatMap(({ changes }) => changes).filter((change) => !staysThroughBake(context, change)),
      ),
    ];
  });
  const unread = undo.filter((change) => !context.groups.some(({ name }) => name === change.group));
  return [
    setRollout({ undo: [...unread, ...kept.flatMap(({ changes }) => changes)] }),
    ...kept.flatMap(({ effects }) => effects),
  ];
};

/**
 * Every temporary change is undone before the bake, the final watch of the new hosts. Only a canary stays to be
 * watched: the one host that was launched to test the change on an empty group.
 */
export const staysThroughBake = (context: Context, { of, group }: TemporaryChange): boolean =>
  of === 'canary' && isCanaryStillNeeded(context, { name: group });

/**
 * Sends heartbeats for the hosts that our hooks hold. It uses only stored state, so that a failed read cannot let a
 * hook time out. https://docs.aws.amazon.com/autoscaling/ec2/APIReference/API_LifecycleHook.html
 */
export const keepHolding: Rule = (context) => {
  const { hosts, clock, undo } = context.rollout;
  if (ageOf(context, clock.heartbeatAt) < HEARTBEAT_SECONDS / 3) return [];
  const gated = new Set(undo.flatMap((change) => (change.of === 'hooks' ? change.group : [])));
  const isAnswered = ({ state }: (typeof hosts)[string]): boolean =>
    'answeredAt' in state && state.answeredAt !== undefined;
  const held = Object.values(hosts).filter((host) => isOnHook(host) && gated.has(host.group) && !isAnswered(host));
  if (held.length === 0) return [setRollout({ clock: { ...clock, heartbeatAt: context.now } })];
  return held.map((host) => actOn(host, { type: 'heartbeat', hook: isLaunching(host) ? 'launch' : 'terminate' }));
};
