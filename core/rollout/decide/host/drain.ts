// Decides when a draining ECS host is empty, so that the lifecycle hook that holds it can be completed. Terminating it
// sooner would kill tasks.
//
// `node` is the host's container instance. Its `standing` is `open` while it is ACTIVE, and `unmanaged` if the fleet
// has no cluster. Its `load` is ECS's count of its tasks. The host's `times.busy` is set if it has ever had a task, and
// `times.served` if it has been in service.
// https://docs.aws.amazon.com/AmazonECS/latest/developerguide/container-instance-draining.html
import { ifKnown } from '../../../model/read.ts';
import type { Task } from '../../../orchestrators/types.ts';
import type { GroupFacts, HostObservation } from '../../analysis/host-facts.ts';
import { diagnoseDrain } from '../../diagnosis/diagnose.ts';
import { act, type Effect, rollBack, secondsBetween, wakeIn, warn } from '../../effects.ts';
import { FAILING_CALL_LIMIT_SECONDS } from '../../failing-calls.ts';
import type { Draining, Host } from '../../state/host.ts';
import { AGENT_GRACE_SECONDS } from './prove.ts';

/** ECS stops daemon tasks after all the others. One that is still running after this long goes down with the host. */
const DAEMON_GRACE_SECONDS = 120;
const LEAST_DRAIN_GOING_BACK_SECONDS = 3600;

export interface Drain {
  isEmpty: boolean;
  state: Draining;
  effects: Effect[];
}

/**
 * Whether a host that is on its way out can go without killing a task. A host that may have tasks is kept while ECS
 * cannot be read, in a rollback too, until the hook's 48 hours are up.
 */
export function drain(host: Host, before: Draining, observed: HostObservation, groupFacts: GroupFacts): Drain {
  const { now } = observed;
  const node = ifKnown(observed.node);
  // A `problem` means that the host is not registered in the cluster, so it has no tasks there.
  if (node?.standing === 'unmanaged' || node?.problem) return { isEmpty: true, state: before, effects: [] };
  const tasks = ifKnown(observed.tasks);
  // `awaySince` is when the host's agent was first seen disconnected.
  const awaySince = startOf(node?.disconnected, before.awaySince, now);
  const isIdle = looksIdle(host, observed);
  const idleSince = startOf(isIdle, before.idleSince, now);
  const state: Draining = { ...before, awaySince, idleSince, waitingFor: waitingFor(tasks) };
  const idleFor = isIdle && idleSince !== undefined ? secondsBetween(idleSince, now) : -1;

  const isCertain = node !== undefined && tasks !== undefined;
  const mayGo = (task: Task): boolean => task.state.is !== 'stopping' && idleFor >= DAEMON_GRACE_SECONDS;
  // If the host or its tasks could not be read, the other read must show it idle for ten minutes, for any task to stop.
  const haveTasksStopped = isCertain ? tasks.every(mayGo) : idleFor >= FAILING_CALL_LIMIT_SECONDS;
  if (idleFor >= 0 && haveTasksStopped) {
    // Later polls are timed by how long a drain takes. Only a whole drain of a host that had tasks shows that. One that
    // `hadHeadStart` began before Auto Scaling chose the host.
    const isTimed =
      isCertain && !before.hadHeadStart && host.times.busy !== undefined && secondsBetween(before.since, now) > 0;
    return {
      isEmpty: true,
      state,
      effects: isTimed ? [{ type: 'reached', milestone: 'drained', since: before.since }] : [],
    };
  }
  // Without an agent no task can be stopped, or even reported as stopped.
  if (node && awaySince !== undefined && secondsBetween(awaySince, now) >= AGENT_GRACE_SECONDS) {
    const message = `${host.id} could not be drained because its agent was disconnected.`;
    return { isEmpty: true, state, effects: host.times.busy === undefined ? [] : [warn('not-drained', message)] };
  }
  const pace: Effect =
    node?.load || tasks?.length
      ? { type: 'expect', milestone: 'drained', since: before.since }
      : wakeIn(2 + secondsBetween(before.since, now) / 10);
  const effects = [
    pace,
    ...endStandalone(host, state, observed, groupFacts),
    ...reportSlowDrain(host, state, observed, groupFacts),
    ...endSurplus(host, state, observed, groupFacts),
  ];
  return { isEmpty: false, state, effects };
}

/** When a condition began to hold, or undefined if it does not. If this poll cannot tell, the earlier answer stands. */
function startOf(holds: boolean | undefined, since: number | undefined, now: number): number | undefined {
  if (holds === undefined) return since;
  return holds ? (since ?? now) : undefined;
}

/** True if the host has no task but daemons and can be given no more. Undefined if the reads do not settle that. */
function looksIdle(host: Host, observed: HostObservation): boolean | undefined {
  const [node, tasks] = [ifKnown(observed.node), ifKnown(observed.tasks)];
  if (node?.standing === 'open') return false;
  if (tasks) return tasks.every(({ kind }) => kind === 'daemon');
  if (node) return node.load === 0 ? true : undefined;
  const hasNeverWorked = host.times.busy === undefined && host.times.served === undefined;
  return hasNeverWorked ? true : undefined;
}

function waitingFor(tasks: Task[] = []): string {
  const services = servicesAmong(tasks.filter(({ state }) => state.is !== 'stopping'));
  if (services.length > 0) return `tasks of ${services.join(', ')} to move`;
  const standalone = tasks.find(({ kind }) => kind === 'standalone');
  return standalone ? `the standalone task ${standalone.id}` : 'its tasks to stop';
}

function servicesAmong(tasks: Task[]): string[] {
  return [...new Set(tasks.flatMap(({ kind, service }) => (kind === 'replica' ? service : [])))];
}

function isOverdueGoingBack(since: number, { now }: HostObservation, { goingBack, config }: GroupFacts): boolean {
  return goingBack && secondsBetween(since, now) >= Math.max(2 * config.drainTimeout, LEAST_DRAIN_GOING_BACK_SECONDS);
}

/**
 * A service can scale out onto a batch's extra hosts. After a rollback the group has no room for those tasks, so their
 * drain would never end. They are stopped instead, which lets them leave their load balancer and shut down. Any other
 * task can still be drained, or is all that its service has, and keeps its host until the hook's 48 hours are up.
 */
function endSurplus(host: Host, { since }: Draining, observed: HostObservation, groupFacts: GroupFacts): Effect[] {
  // The group must have its desired capacity in service, and the service must run well on the hosts that stay, with no
  // room there for more.
  const { atFullStrength, hasFilledFleet } = groupFacts;
  if (host.side === 'old' || !atFullStrength || !isOverdueGoingBack(since, observed, groupFacts)) return [];
  const tasks = ifKnown(observed.tasks) ?? [];
  const surplus = servicesAmong(tasks).filter(hasFilledFleet);
  return tasks.flatMap(({ id, kind, service, state }) => {
    if (kind !== 'replica' || state.is === 'stopping' || !surplus.includes(service)) return [];
    const message = `No other instance had room for the tasks of ${service} on ${host.id}, so those without task protection were stopped.`;
    return [act({ type: 'stop-task', group: host.group, task: id }), warn('task-stopped', message)];
  });
}

/** A drain does not move standalone tasks. They are stopped at `drainTimeout` if the fleet file allows that. */
function endStandalone(host: Host, { since }: Draining, observed: HostObservation, { config }: GroupFacts): Effect[] {
  const isOverdue = config.standaloneTasks === 'stop' && secondsBetween(since, observed.now) >= config.drainTimeout;
  return (ifKnown(observed.tasks) ?? []).flatMap(({ id, kind, revision, state }) => {
    if (state.is === 'stopping') return [];
    const stop = act({ type: 'stop-task', group: host.group, task: id });
    // A `step` task is one that we started for the user's own steps. If nothing that we run for the host (`jobs`) is
    // waiting for it, it has timed out or was started twice, so it is stopped.
    if (kind === 'step') return observed.jobs.length === 0 ? [stop] : [];
    const message = `Stopped the standalone task ${id} (${revision}) on ${host.id} at drainTimeout.`;
    return kind === 'standalone' && isOverdue ? [stop, warn('task-stopped', message)] : [];
  });
}

/**
 * Tasks that have not moved by `drainTimeout` make the refresh roll back. During a rollback they only cause a warning.
 */
export function reportSlowDrain(
  host: Host,
  { since }: Draining,
  observed: HostObservation,
  { config, goingBack }: GroupFacts,
): Effect[] {
  const services = servicesAmong(ifKnown(observed.tasks) ?? []);
  if (
    services.length === 0 ||
    ifKnown(observed.node)?.disconnected ||
    secondsBetween(since, observed.now) < config.drainTimeout
  )
    return [];
  if (goingBack)
    return [warn('slow-drain', `${host.id} was held past drainTimeout for tasks of ${services.join(', ')}.`)];
  const events = (ifKnown(observed.services) ?? []).flatMap(
    ({ name, event }) => (services.includes(name) && event) || [],
  );
  return [rollBack('drain-timeout', diagnoseDrain(host.id, services, config.drainTimeout, events))];
}
