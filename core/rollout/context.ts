// Each poll of a rollout decides what to do by running a list of rules, which are pure functions. This is what a rule
// is given: the settings, this poll's reads of AWS (`snapshot`), and the stored state as the rules before it have left
// it (`rollout`).
import { type Group, type Instance, sourcesOf } from '../model/group.ts';
import { entryOf, ifKnown, NOT_READ, type Read } from '../model/read.ts';
import type { Node, Task } from '../orchestrators/types.ts';
import type { GroupConfig, RolloutConfig } from './config.ts';
import { type Effect, secondsBetween } from './effects.ts';
import type { GroupReads, Snapshot } from './snapshot.ts';
import type { Host } from './state/host.ts';
import type { GroupProgress, Rollout } from './state/rollout.ts';

/**
 * One group's settings and reads. `forward` is its new version and `back` its old one. `group` is what Auto Scaling
 * describes, and `progress` what the rollout has stored.
 */
export interface GroupContext extends GroupConfig, GroupReads {
  group: Group;
  progress: GroupProgress;
  /** The group's hosts that Auto Scaling still lists, including those in the warm pool. */
  hosts: Host[];
}

export interface Context {
  config: RolloutConfig;
  snapshot: Snapshot;
  now: number;
  rollout: Rollout;
  /** The groups that this poll could read, and all their hosts. */
  groups: GroupContext[];
  hosts: Host[];
}

/** One part of a poll's decision. It is pure: it calls nothing, and returns what should change. */
export type Rule = (context: Context) => Effect[];

const UNREAD_GROUP: GroupReads = {
  refreshes: NOT_READ,
  hooks: NOT_READ,
  failedLaunches: NOT_READ,
  terminationCauses: NOT_READ,
  oldImageGone: NOT_READ,
};

export function contextOf(config: RolloutConfig, rollout: Rollout, snapshot: Snapshot): Context {
  const live = Object.values(rollout.hosts).filter(({ state }) => state.is !== 'gone');
  const groups = config.groups.flatMap((own): GroupContext[] => {
    const group = ifKnown(entryOf(snapshot.groups, own.name));
    const progress = rollout.groups.find(({ name }) => name === own.name);
    if (!group || !progress || progress.deleted) return [];
    const hosts = live.filter((host) => host.group === own.name);
    return [{ ...own, ...(snapshot.byGroup.get(own.name) ?? UNREAD_GROUP), group, progress, hosts }];
  });
  return { config, snapshot, now: snapshot.now, rollout, groups, hosts: groups.flatMap(({ hosts }) => hosts) };
}

/** A rule that treats every group alike, in every phase. */
export function forEachGroup(rule: (context: Context, group: GroupContext) => Effect[]): Rule {
  return (context) => context.groups.flatMap((group) => rule(context, group));
}

/** Whether every group that still exists was read. */
export function seesEveryGroup({ rollout, groups }: Context): boolean {
  return groups.length === rollout.groups.filter(({ deleted }) => !deleted).length;
}

/** The seconds from `since` to this poll. */
export const ageOf = ({ now }: Pick<Context, 'now'>, since: number): number => secondsBetween(since, now);
/** The host as ECS sees it: its container instance. */
export const nodeOf = ({ snapshot }: Context, { id }: Host): Read<Node> => entryOf(snapshot.workload.nodes, id);
export const tasksOf = ({ snapshot }: Context, { id }: Host): Read<Task[]> => entryOf(snapshot.workload.tasks, id);

const isLiveReplica = ({ kind, state }: Task): boolean => kind === 'replica' && state.is !== 'stopping';

/** The tasks that a drain would move, or undefined if they are not known. */
export function replicasOf(context: Context, host: Host): Task[] | undefined {
  return ifKnown(tasksOf(context, host))?.filter(isLiveReplica);
}

export function instancesOf({ group }: GroupContext): Map<string, Instance> {
  return new Map(group.instances.map((instance) => [instance.id, instance]));
}

/**
 * Whether the host runs the new version. That includes hosts that an interrupted refresh left on it, unless they are
 * marked to be replaced all the same (`doomed`).
 */
export function runsChange({ forward }: GroupContext, host: Host): boolean {
  return host.side === 'new' || (!host.doomed && sourcesOf(forward.setting).includes(host.source ?? ''));
}

/** Whether our lifecycle hooks are on the group, or about to be. `undo` lists the rollout's temporary changes. */
export const hasGate = ({ rollout }: Context, { name }: GroupContext): boolean =>
  rollout.undo.some((change) => change.of === 'hooks' && change.group === name);

/** The AMI that the change gives a host's group. A fleet's groups may each get their own. */
export const newImageOf = ({ config }: Pick<Context, 'config'>, { group }: Pick<Host, 'group'>): string | undefined =>
  config.groups.find(({ name }) => name === group)?.forward.imageId;
