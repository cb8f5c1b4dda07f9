// Chooses which old hosts a trial or a control drains, so that ECS moves tasks of the wanted services onto the hosts
// under test. ECS picks where each task goes, so this may take several rounds. A host's `offers` are the resources that
// it registered with ECS, `uses` what its tasks have reserved, and `load` the number of those tasks. Its `standing` is
// `open` while it is ACTIVE in ECS. A trial tests new hosts, and a control tests a fresh host of the old version.
import { rulesOut } from '../../../model/constraint.ts';
import { ifKnown } from '../../../model/read.ts';
import { type ServiceStatistics, statisticsOf } from '../../analysis/services/statistics.ts';
import { ageOf, type Context, type GroupContext, nodeOf, replicasOf } from '../../context.ts';
import type { Effect } from '../../effects.ts';
import { type Host, isDraining, isHealthy } from '../../state/host.ts';
import { trialMoveSeconds } from '../deadlines.ts';
import { gapTo } from '../group/replacement.ts';
import { moveToState } from '../hosts.ts';

/** ECS starts a replacement at once if it has room, so a drain that has started none in this time is stuck. */
const STUCK_AFTER_SECONDS = 90;
const RESOURCES = ['cpu', 'memory', 'gpus'] as const;

export interface Move {
  /** The hosts under test. They come empty, so there is room for the tasks of that many old ones. */
  destinations: Host[];
  /** The services to move. Each has its stored `record`, and its tasks on `old` hosts and on newly `launched` ones. */
  services: ServiceStatistics[];
  /** At least this many hosts are drained, even if fewer would move every service. */
  leastHosts: number;
  /** Never drain a host of a "stop-first" service: one whose task is stopped before its replacement runs. */
  sparesStopFirst: boolean;
  /** A drain has got stuck, so no more are tried. */
  hasStuckDrain: boolean;
}

interface Moves {
  isMoving: boolean;
  hasStuckDrain?: boolean;
  effects: Effect[];
}

type ServicesOn = (host: Host) => string[];

/** A `doomed` host is to be replaced whatever its version, as in a forced refresh. */
const isReplaceable = (host: Host): boolean => host.side === 'old' || host.doomed === true;

/** Drains more old hosts if a wanted service is not yet on its way to the destinations, and undoes stuck drains. */
export function moveWork(context: Context, group: GroupContext, move: Move): Moves {
  const servicesOn: ServicesOn = (host) => replicasOf(context, host)?.map(({ service }) => service) ?? [];
  const isEmptying = (host: Host): boolean =>
    host.state.is === 'draining' && servicesOn(host).length > 0 && !ifKnown(nodeOf(context, host))?.disconnected;
  const moving = group.hosts.filter((host) => isReplaceable(host) && isEmptying(host));
  const stuck = moving.filter((host) => isStuck(context, host, servicesOn(host)));
  if (stuck.length > 0)
    return { isMoving: true, hasStuckDrain: true, effects: moveToState(context, group, stuck, { is: 'serving' }) };
  if (move.hasStuckDrain || move.destinations.length === 0) return { isMoving: moving.length > 0, effects: [] };

  const picks = chooseHosts(context, group, move, moving, servicesOn);
  const effects = moveToState(context, group, picks, { is: 'draining', why: 'trial', since: context.now });
  return { isMoving: moving.length + picks.length > 0, effects };
}

/** The hosts to drain now. `moving` are those whose tasks are already leaving. */
function chooseHosts(
  context: Context,
  group: GroupContext,
  move: Move,
  moving: Host[],
  servicesOn: ServicesOn,
): Host[] {
  const { destinations, services } = move;
  const onTheirWay = new Set([...destinations, ...moving].flatMap(servicesOn));
  const wanted = services.filter((each) => !each.record.isDaemon && canRunOn(context, each, destinations));
  const missing = new Set(wanted.map(({ record }) => record.name).filter((name) => !onTheirWay.has(name)));

  const drainable = drainableHosts(context, group, move, servicesOn);
  const withoutStopFirst = drainable.filter(losesNoTask(context, servicesOn));
  const canMoveSafely = (name: string): boolean =>
    onTheirWay.has(name) || withoutStopFirst.some((host) => servicesOn(host).includes(name));
  // Moving a stop-first service onto a broken host takes it down. Another service may show the same fault without an
  // outage, so stop-first services wait until those that can move safely have passed.
  const hasSaferServiceToTry = wanted.some(
    ({ record }) => !record.stopsFirst && !record.hasPassed && canMoveSafely(record.name),
  );
  const candidates = move.sparesStopFirst || hasSaferServiceToTry ? withoutStopFirst : drainable;

  // Each destination has room for one old host's tasks, unless it is needed to fill a gap in the group.
  const room = destinations.length - gapTo(group.group.desired, group);
  const drained = group.hosts.filter((host) => isDraining(host, 'trial'));
  const haveDrainsEnded = drained.length > 0 && moving.length === 0;
  // ECS may have put every moved task on another old host. The room is then still free, and as many are drained again.
  const nothingLanded = haveDrainsEnded && destinations.every((host) => servicesOn(host).length === 0);
  const toRepeat = nothingLanded && missing.size > 0 ? drained.length : 0;
  const least = Math.max(move.leastHosts - drained.length, toRepeat);
  const most = nothingLanded ? room : room - drained.length;
  const picks = pick(candidates, servicesOn, missing, least, most);
  if (picks.length > 0 || !haveDrainsEnded || hasDrainedForTooLong(context, drained)) return picks;

  // If a service is still missing, drain one more host whose tasks seem to fit in the group's spare capacity.
  return pick(withoutStopFirst.filter(fitsElsewhere(context, group)), servicesOn, missing, 0, 1);
}

/** The working old hosts that have a task that is not known to be barred from the destinations. */
function drainableHosts(context: Context, group: GroupContext, move: Move, servicesOn: ServicesOn): Host[] {
  const barred = new Set(
    move.services.flatMap((each) => (canRunOn(context, each, move.destinations) ? [] : each.record.name)),
  );
  return group.hosts.filter((host) => {
    const node = ifKnown(nodeOf(context, host));
    const isWorking = host.state.is === 'serving' && node?.standing === 'open' && !node.disconnected;
    return isReplaceable(host) && isWorking && servicesOn(host).some((name) => !barred.has(name));
  });
}

/** False only if the service's placement constraints rule out every one of the hosts, as a zone can. */
export function canRunOn(context: Context, { service }: ServiceStatistics, hosts: Host[]): boolean {
  return hosts.some((host) => {
    const values = ifKnown(nodeOf(context, host))?.offers?.values ?? {};
    const facts = new Map(Object.entries(values).map(([name, value]) => [`attribute:${name}`, value]));
    return !service?.constraints?.some((expression) => rulesOut(expression, (subject) => facts.get(subject)));
  });
}

/** Picks from `least` to `most` hosts. Each is the one that adds the most missing services, or else the busiest. */
function pick(hosts: Host[], servicesOn: ServicesOn, missing: Set<string>, least: number, most: number): Host[] {
  const left = new Set(missing);
  const pool = hosts
    .map((host) => ({ host, services: servicesOn(host) }))
    .sort((a, b) => b.services.length - a.services.length);
  const gain = ({ services }: (typeof pool)[number]): number => new Set(services.filter((name) => left.has(name))).size;
  const picks: Host[] = [];
  while (picks.length < most && pool.length > 0) {
    const best = left.size === 0 ? pool[0] : pool.reduce((a, b) => (gain(b) > gain(a) ? b : a));
    if (!best || (gain(best) === 0 && picks.length >= least)) break;
    pool.splice(pool.indexOf(best), 1);
    picks.push(best.host);
    for (const name of best.services) left.delete(name);
  }
  return picks;
}

/** A task may hop from one old host to the next for a long time, and the trial does not follow it for ever. */
function hasDrainedForTooLong(context: Context, drained: Host[]): boolean {
  const firstDrain = Math.min(...drained.map(({ state }) => (state.is === 'draining' ? state.since : context.now)));
  return ageOf(context, firstDrain) >= trialMoveSeconds(context.config);
}

function losesNoTask({ rollout }: Context, servicesOn: ServicesOn): (host: Host) => boolean {
  const stopFirst = new Set(rollout.evidence.services.flatMap(({ name, stopsFirst }) => (stopsFirst ? name : [])));
  return (host) => !servicesOn(host).some((name) => stopFirst.has(name));
}

/**
 * Gives a test of whether the other hosts have the CPU, memory and GPUs free for a host's tasks, taking each task to
 * be of the host's average size. Ports and constraints can still keep a task out, so the test is used only for hosts
 * that lose no task in a stuck drain.
 */
function fitsElsewhere(context: Context, group: GroupContext): (host: Host) => boolean {
  const open = group.hosts.filter(isHealthy).flatMap((host) => {
    const { offers, uses } = ifKnown(nodeOf(context, host)) ?? {};
    return offers && uses ? [{ host, offers, uses }] : [];
  });
  return (host) => {
    const { uses: needs, load = 0 } = ifKnown(nodeOf(context, host)) ?? {};
    if (!needs) return false;
    const needed = RESOURCES.filter((resource) => needs[resource] > 0);
    const placesOn = ({ offers, uses }: (typeof open)[number]): number =>
      Math.min(...needed.map((each) => Math.floor(((offers[each] - uses[each]) * load) / needs[each])));
    const places = open.reduce((sum, other) => sum + (other.host === host ? 0 : placesOn(other)), 0);
    return places >= load;
  };
}

/** Whether a drained host still has its tasks, and ECS has started no replacement for them. */
function isStuck(context: Context, host: Host, services: string[]): boolean {
  const { state } = host;
  if (state.is !== 'draining' || state.why !== 'trial' || ageOf(context, state.since) < STUCK_AFTER_SECONDS)
    return false;
  const isRecent = (at: number): boolean => ageOf(context, at) < STUCK_AFTER_SECONDS;
  const isBeingReplaced = ({ launched, old, crashes }: ServiceStatistics): boolean =>
    crashes.some(({ at }) => isRecent(at)) ||
    [...launched, ...old].some(({ task }) => task.state.is !== 'healthy' || isRecent(task.state.since));
  return !statisticsOf(context).some((each) => services.includes(each.record.name) && isBeingReplaced(each));
}
