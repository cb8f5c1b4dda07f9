// Whether the ECS tasks that a batch moved off its old hosts have "landed": they run on other hosts, and are healthy
// again. The next batch waits for that.
import { ifKnown } from '../../../model/read.ts';
import type { Context } from '../../context.ts';
import type { Batch } from '../../state/rollout.ts';
import { seesAllWork, tasksByService } from './note.ts';

/**
 * A batch whose tasks are awaited. `healthy` is each service's count before it, and `landed` lists those that are done.
 */
export type Landing = Extract<Batch, { is: 'landing' }>;

/**
 * The number of healthy tasks of each replica service. Undefined unless this poll saw every task on the fleet's hosts.
 */
export function healthyTasks(context: Context): Map<string, number> | undefined {
  const services = ifKnown(context.snapshot.workload.services);
  // `times.busy` is set for a host that has had a task.
  const hosts = context.hosts.filter((host) => host.times.busy !== undefined);
  if (!services || !seesAllWork(context, hosts)) return undefined;
  const placed = tasksByService(context, hosts);
  const daemons = context.rollout.evidence.services.flatMap(({ name, isDaemon }) => (isDaemon ? name : []));
  return new Map(
    services.flatMap(({ name, running }) => {
      const tasks = placed.get(name)?.map(({ task }) => task) ?? [];
      const unhealthy = tasks.filter(({ state }) => state.is === 'starting' && state.running).length;
      return daemons.includes(name) ? [] : [[name, running - unhealthy]];
    }),
  );
}

/** The services that have fewer healthy tasks than before the batch, or a task still starting on a new host. */
export function stillLanding(
  context: Context,
  { healthy: before, landed }: Landing,
  healthy: Map<string, number>,
): string[] {
  const desired = new Map(ifKnown(context.snapshot.workload.services)?.map((each) => [each.name, each.desired]));
  const short = before.flatMap(([name, count]) => {
    return (healthy.get(name) ?? 0) < Math.min(count, desired.get(name) ?? 0) ? name : [];
  });
  // What the rollout has stored of each service at earlier polls.
  const records = new Map(context.rollout.evidence.services.map((each) => [each.name, each]));
  const launched = context.hosts.filter(({ side }) => side === 'new');
  const starting = [...tasksByService(context, launched)].flatMap(([name, placed]) => {
    const record = records.get(name);
    // Only a `trusted` revision is waited for: one that has been healthy on an old host. Any other may be a bad deploy.
    const isStarting = placed.some(
      ({ task }) => task.kind === 'replica' && task.state.is === 'starting' && record?.trusted.includes(task.revision),
    );
    // A service that crashes on old hosts too always has a task starting, so that is not waited for.
    return isStarting && record?.old.crashes.length === 0 ? name : [];
  });
  return [...new Set([...short, ...starting])].filter((name) => !landed.includes(name));
}
