// At each poll, sets to DRAINING the ECS hosts that should take no task, and sets back to ACTIVE those that we drained
// and no longer need to. Each drain has an entry in the rollout's journal of temporary changes until it is undone. A
// host's `standing` is `open` for ACTIVE, and `closed` for DRAINING.
// https://docs.aws.amazon.com/AmazonECS/latest/developerguide/container-instance-draining.html
import { ifKnown } from '../../../model/read.ts';
import { type Context, type GroupContext, hasGate, nodeOf } from '../../context.ts';
import { actOn } from '../../effects.ts';
import { type Host, isDraining, isLeaving, isOnHook } from '../../state/host.ts';
import { verdictOf } from '../../state/rollout.ts';
import { type ChangeOf, type ChangePlan, NOTHING, together } from './types.ts';

/** In a rollback, a failed host stays ACTIVE if its tasks run this long between crashes. They are better than none. */
const USEFUL_RUN_SECONDS = 120;

export function keepDrains(context: Context, group: GroupContext, journal: ChangeOf<'drain'>[]): ChangePlan {
  const changes = new Map(journal.map((change) => [change.host, change]));
  return together(
    group.hosts.map((host): ChangePlan => {
      const change = changes.get(host.id);
      const isWanted = takesNoWork(context, group, host);
      if (!isWanted && !change) return NOTHING;
      const node = ifKnown(nodeOf(context, host));
      if (isWanted) {
        // If ECS could not be read, the drain is sent anyway, but only at a survey (a poll that reads every host).
        const isOpen = node ? node.standing === 'open' : context.snapshot.survey;
        // A terminating host never has to be reactivated, so it needs no journal entry. One returning to the warm pool
        // does.
        const isFinal = host.lifecycle.includes('Terminating');
        const entry = change ?? (isOpen ? ({ of: 'drain', group: group.name, host: host.id } as const) : undefined);
        return { changes: entry && !isFinal ? [entry] : [], effects: isOpen ? [actOn(host, { type: 'drain' })] : [] };
      }
      if (!change || isLeaving(host) || (node && node.standing !== 'closed')) return NOTHING;
      return { changes: [change], effects: [actOn(host, { type: 'activate' })] };
    }),
  );
}

function takesNoWork(context: Context, group: GroupContext, host: Host): boolean {
  const { state, failure } = host;
  const { phase } = context.rollout;
  // Auto Scaling is terminating a `victim`. It is drained only once our termination hook holds it.
  if (isDraining(host, 'victim')) return isOnHook(host) && hasGate(context, group);
  // A `released` host is empty, and we have let it terminate.
  if (state.is === 'draining' || state.is === 'released') return true;
  // A failed host is drained. Being the emptiest, it would otherwise attract every moved task, and no drain would end.
  // That does not apply to one in Standby or otherwise out of service (`aside`), nor once the refresh is undoing its
  // changes (`closing`).
  if (!failure || state.is === 'aside' || phase.is === 'closing' || phase.is === 'done') return false;
  const runsTasksForAWhile = failure.check === 'tasks' && (failure.afterSeconds ?? 0) >= USEFUL_RUN_SECONDS;
  // A rollout has a verdict once it has decided to go back.
  const isStillUseful =
    verdictOf(context.rollout) !== undefined && runsTasksForAWhile && host.lifecycle === 'InService';
  return !isStillUseful;
}
