// Puts the gate on a group and takes it off: our launch and termination lifecycle hooks. They go on before any other
// change, and come off last, in the `closing` phase, once no host waits on them.
import { HOOK_NAMES } from '../../../model/hooks.ts';
import { ifKnown } from '../../../model/read.ts';
import { ageOf, type Context, type GroupContext, nodeOf } from '../../context.ts';
import { act, wakeIn } from '../../effects.ts';
import { actionOf, FAILING_CALL_LIMIT_SECONDS, longFailingCalls, secondsWithoutProgress } from '../../failing-calls.ts';
import { type Host, isDraining, isLaunching } from '../../state/host.ts';
import type { TemporaryChange } from '../../state/rollout.ts';
import { type ChangeOf, type ChangePlan, NOTHING } from './types.ts';

/** How long the hooks stay on for Auto Scaling to terminate surplus hosts, so that those are drained first. */
const SURPLUS_TERMINATED_WITHIN_SECONDS = 300;

/**
 * `change` is the hooks' entry in the journal of temporary changes: `made` once our call has succeeded, and `seen` once
 * a read has listed them. `others` are the group's other entries that are still to be undone.
 */
export function keepHooks(
  context: Context,
  group: GroupContext,
  change: ChangeOf<'hooks'> | undefined,
  others: TemporaryChange[],
): ChangePlan {
  const { phase } = context.rollout;
  // Only a phase that replaces or tests hosts names a group, and only such a phase needs the hooks.
  if (!change && !('group' in phase)) return NOTHING;
  if (change && phase.is === 'closing' && !holdsAnything(context, group)) {
    // Polls get rarer as the rollout's last progress (`movedAt`) gets older.
    const pace = wakeIn(1 + ageOf(context, context.rollout.clock.movedAt) / 10);
    // The hooks normally wait for the other changes to be undone. If that is stuck they come off anyway, because a hook
    // that nobody answers blocks every launch.
    const isStuck =
      longFailingCalls(context.rollout).some(actionOf) ||
      secondsWithoutProgress(context.rollout, context.now) >= FAILING_CALL_LIMIT_SECONDS;
    if (!awaitsScaleIn(context, group) && (others.length === 0 || isStuck))
      return {
        changes: [{ ...change, made: false, seen: false }],
        effects: [act({ type: 'delete-hooks', group: group.name }), wakeIn(1)],
      };
    return { changes: [change], effects: [pace] };
  }
  const names = ifKnown(group.hooks);
  const areOn = names && Object.values(HOOK_NAMES).every((name) => names.includes(name));
  const kept: TemporaryChange = { ...change, of: 'hooks', group: group.name, seen: change?.seen || areOn };
  return { changes: [kept], effects: (areOn ?? change?.made) ? [] : [act({ type: 'put-hooks', group: group.name })] };
}

/**
 * Whether a launch is waiting at the gate. A stream of failing launches would keep the hooks on for ever, so after a
 * while in `closing` only hosts that have tasks count, and those from before `closing` that had some. Such a host ends
 * a long drain empty, and until it has gone Auto Scaling would terminate an unprotected old host in its place.
 */
export function holdsLaunch(context: Context, { hosts }: GroupContext): boolean {
  const { phase } = context.rollout;
  const isEndless = phase.is === 'closing' && ageOf(context, phase.since) >= 2 * context.config.readyTimeout;
  // `load` is ECS's count of the host's tasks. If ECS was not read, a host that has ever had one (`times.busy`) counts.
  const isBusy = (host: Host): boolean => (ifKnown(nodeOf(context, host))?.load ?? host.times.busy ?? 0) > 0;
  const hasDrained = ({ times }: Host): boolean => times.busy !== undefined && (times.launched ?? 0) < phase.since;
  return hosts.some((host) => isLaunching(host) && (!isEndless || isBusy(host) || hasDrained(host)));
}

/**
 * Whether any host still needs one of the hooks. Auto Scaling is terminating a `victim`, and is being asked to
 * terminate an `evicted` host. A `released` host is empty and may go, and `answeredAt` is when we completed its
 * lifecycle action.
 */
function holdsAnything(context: Context, group: GroupContext): boolean {
  const isUnanswered = ({ state }: Host): boolean => state.is === 'released' && state.answeredAt === undefined;
  const isHeldBack = (host: Host): boolean =>
    !host.lifecycle.endsWith('Proceed') && (isDraining(host, 'victim') || isUnanswered(host));
  return holdsLaunch(context, group) || group.hosts.some((host) => isHeldBack(host) || isDraining(host, 'evicted'));
}

/** Whether the group is above its desired capacity, so that Auto Scaling is about to terminate hosts. */
function awaitsScaleIn(context: Context, { group }: GroupContext): boolean {
  return (
    !group.weighted &&
    group.capacityInService > group.desired &&
    ageOf(context, context.rollout.clock.movedAt) < SURPLUS_TERMINATED_WITHIN_SECONDS
  );
}
