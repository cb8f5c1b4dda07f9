// At the start of each poll, brings the rollout's stored hosts in line with what Auto Scaling lists. It adds new
// instances, notes changes of lifecycle state, and marks as terminated those that are no longer listed.
import { type Group, type Instance, sourcesOf } from '../../model/group.ts';
import { entryOf, ifKnown } from '../../model/read.ts';
import type { GroupConfig, RolloutConfig } from '../config.ts';
import type { GroupListing } from '../snapshot.ts';
import { type Host, isWarm } from './host.ts';
import { withLifecycleState } from './lifecycle-state.ts';
import { type GroupProgress, type Rollout, verdictOf } from './rollout.ts';

// Hosts that are gone are kept for the history page only. Each adds up to 60 bytes to every save.
const HOSTS_KEPT = 3000;

export function track(config: RolloutConfig, before: Rollout, { groups, warmPools, now }: GroupListing): Rollout {
  const hosts = { ...before.hosts };
  const moves: [from: Host | undefined, to: Host][] = [];
  const progresses = before.groups.map((progress) => {
    const groupConfig = config.groups.find(({ name }) => name === progress.name);
    const group = ifKnown(entryOf(groups, progress.name));
    if (!groupConfig || !group || progress.deleted) return progress;
    const pool = warmPools.get(group.name);
    const listed = new Map([...((pool && ifKnown(pool)) ?? []), ...group.instances].map((each) => [each.id, each]));
    for (const host of Object.values(hosts)) {
      const isMissing = host.group === group.name && host.state.is !== 'gone' && !listed.has(host.id);
      if (isMissing && !(isWarm(host) && pool?.known === false))
        moves.push([host, withLifecycleState(host, 'Terminated', now)]);
    }
    for (const instance of listed.values()) {
      const known = hosts[instance.id];
      if (known ? known.lifecycle === instance.state : instance.state.endsWith('Terminated')) continue;
      moves.push([
        known,
        withLifecycleState(known ?? firstRecordOf(config, before, groupConfig, instance, now), instance.state, now),
      ]);
    }
    return withSize(progress, group);
  });
  if (moves.length === 0) return { ...before, groups: progresses };

  for (const [, host] of moves) hosts[host.id] = host;
  const isReplaced = ([from, to]: (typeof moves)[number]): boolean =>
    from?.state.is !== 'gone' &&
    to.state.is === 'gone' &&
    (to.side === 'old' || to.doomed === true) &&
    to.times.served !== undefined;
  // A rollout has a verdict once it has decided to stop going forward. Hosts that go after that are not counted.
  const replaced = before.replaced + (verdictOf(before) ? 0 : moves.filter(isReplaced).length);
  return forgetSome({ ...before, groups: progresses, hosts, replaced, clock: { ...before.clock, movedAt: now } });
}

function withSize(progress: GroupProgress, { desired }: Group): GroupProgress {
  const { atStart, lowest } = progress.desired ?? { atStart: desired, lowest: desired };
  return { ...progress, desired: { atStart, lowest: Math.min(lowest, desired) } };
}

/**
 * The record of an instance that is listed for the first time. This decides its `side`: old, new, or `restored`, which
 * is the old version launched by a rollback.
 */
function firstRecordOf(
  config: RolloutConfig,
  rollout: Rollout,
  groupConfig: GroupConfig,
  { id, source, state }: Instance,
  now: number,
): Host {
  // `forward` is the new version, and `back` the old one. The group's `launch` is `untouched` until it is switched.
  const { name: group, forward, back } = groupConfig;
  const { desired, launch } = rollout.groups.find(({ name }) => name === group) ?? {};
  const host: Host = { id, group, side: 'old', source, lifecycle: '', state: { is: 'aside' }, times: {} };
  // A forced refresh, or one without skip matching, replaces even the hosts that have the right version. Those are
  // `doomed`.
  const doomed = config.force || !forward.skipMatching || undefined;
  const isOf = ({ setting }: typeof back): boolean => sourcesOf(setting).includes(source ?? '');
  // `desired` is unset until the group has been read once. A host in that first read was not launched during the
  // refresh.
  const recorded = desired ? { ...host, times: { launched: now } } : host;
  if (!desired || launch?.is === 'untouched') {
    // A host that an earlier refresh left on the change is judged with the new ones, and is no baseline for them.
    const runsChange = isOf(forward) && !config.isRollback && !(doomed && isOf(back));
    return { ...recorded, doomed, side: runsChange ? 'new' : 'old' };
  }
  if (verdictOf(rollout) && isOf(back))
    return { ...recorded, side: 'restored', ...(state.startsWith('Warmed') && { fromWarmPool: true }) };
  return isOf(forward) ? { ...recorded, side: 'new' } : recorded;
}

/** Drops the earliest terminated hosts once there are too many. Failed ones stay, since they are evidence. */
function forgetSome(rollout: Rollout): Rollout {
  const all = Object.values(rollout.hosts);
  const gone = all.filter(({ state, failure }) => state.is === 'gone' && !failure);
  const dropped = new Set(gone.slice(0, Math.max(0, all.length - HOSTS_KEPT)));
  if (dropped.size === 0) return rollout;
  const originals = [...dropped].flatMap(({ id, times }) => (times.launched === undefined ? id : []));
  const hosts = Object.fromEntries(all.flatMap((host) => (dropped.has(host) ? [] : [[host.id, host]])));
  return { ...rollout, hosts, forgotten: [...rollout.forgotten, ...originals] };
}
