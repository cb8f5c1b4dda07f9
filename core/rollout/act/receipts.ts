// After a poll's AWS calls, this stores what only their success can tell, such as the ID of a new instance refresh.
// `rollout.undo` is the journal of the temporary changes that the refresh must undo before it ends.
import type { Action } from '../actions.ts';
import { longFailingCalls } from '../failing-calls.ts';
import type { Host } from '../state/host.ts';
import type { GroupProgress, Job, Rollout, TemporaryChange } from '../state/rollout.ts';

export interface Receipt {
  /** The action that succeeded. Its `hosts` are only those for which it did. */
  action: Action;
  at: number;
  refreshId?: string;
  job?: Partial<Job>;
}

export function noteReceipt(rollout: Rollout, { action, at, refreshId, job }: Receipt): Rollout {
  const isOfGroup = (change: TemporaryChange, kind: TemporaryChange['of']): boolean =>
    change.of === kind && change.group === action.group;
  const withGroup = (change: (group: GroupProgress) => Partial<GroupProgress>): Rollout => ({
    ...rollout,
    groups: rollout.groups.map((group) => (group.name === action.group ? { ...group, ...change(group) } : group)),
  });
  switch (action.type) {
    case 'put-hooks':
      return {
        ...rollout,
        undo: rollout.undo.map((change) => (isOfGroup(change, 'hooks') ? { ...change, made: true } : change)),
      };
    // The canary is the one host that is launched to test the change on an empty group.
    case 'set-desired': {
      const lastSet = { desired: action.desired, at };
      return {
        ...rollout,
        undo: rollout.undo.map((change) =>
          change.of === 'canary' && change.group === action.group ? { ...change, lastSet } : change,
        ),
      };
    }
    case 'delete-hooks':
      return { ...rollout, undo: rollout.undo.filter((change) => !isOfGroup(change, 'hooks')) };
    // This action ends a host's drain.
    case 'activate':
      // ECS can refuse one host in a reply that succeeds. So a drain normally leaves the journal only when a read shows
      // the host ACTIVE, and the reply is believed only while calls keep failing.
      if (longFailingCalls(rollout).length === 0) return rollout;
      return {
        ...rollout,
        undo: rollout.undo.filter((change) => change.of !== 'drain' || !action.hosts.includes(change.host)),
      };
    // These set the group to launch the new version, or the old one.
    case 'point-forward':
    case 'point-back':
      return withGroup(() => ({ launch: { is: 'pointed', to: action.type === 'point-back' ? 'back' : 'forward' } }));
    case 'start-refresh':
      return withGroup(({ refresh }) => ({ refresh: refresh && { ...refresh, id: refresh.id ?? refreshId } }));
    case 'heartbeat':
      return { ...rollout, clock: { ...rollout.clock, heartbeatAt: at } };
    // A job is an SSM command, function call or ECS task for one host.
    case 'start-job': {
      const isStarted = ({ host, key }: Job): boolean => key === action.key && action.hosts.includes(host);
      return { ...rollout, jobs: rollout.jobs.map((each) => (isStarted(each) ? { ...each, ...job } : each)) };
    }
    // These three complete a host's lifecycle action: the first two at launch, and `release` at termination.
    case 'admit':
    case 'abandon':
    case 'release': {
      const answered = action.hosts.flatMap((id): [string, Host][] => {
        const host = rollout.hosts[id];
        const isAnswer = host?.state.is === 'admitted' || host?.state.is === 'released';
        return isAnswer ? [[id, { ...host, state: { ...host.state, answeredAt: at } as Host['state'] }]] : [];
      });
      return { ...rollout, hosts: { ...rollout.hosts, ...Object.fromEntries(answered) } };
    }
    default:
      return rollout;
  }
}
