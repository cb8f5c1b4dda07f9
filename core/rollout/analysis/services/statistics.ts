// Puts together, for each ECS service, how it is doing on the hosts that run the change and how it does on the old
// ones. The trial, the final watch of the new hosts (the bake) and the search for crash loops all start from this. A
// `restored` host is one of the old version that a rollback has launched.
import { ifKnown } from '../../../model/read.ts';
import type { ClusterService, Crash, Task } from '../../../orchestrators/types.ts';
import { ageOf, type Context } from '../../context.ts';
import type { Host } from '../../state/host.ts';
import type { ServiceRecord } from '../../state/rollout.ts';
import type { Baseline } from './compare.ts';
import { type PlacedTask, tasksByService } from './note.ts';

export interface ServiceStatistics {
  /** What the rollout has stored of the service at earlier polls. */
  record: ServiceRecord;
  /** The service as ECS describes it. Unset if this poll did not read it, or it has been deleted. */
  service?: ClusterService;
  /** Its crashes on new and restored hosts since a run of crashes last stopped by itself, oldest first. */
  crashes: Crash[];
  /** Its tasks on new and restored hosts, and on the old ones. */
  launched: PlacedTask[];
  old: PlacedTask[];
  /** Its crashes and running time on the old hosts, with which the new ones are compared. */
  baseline: Baseline;
}

export function statisticsOf(context: Context): ServiceStatistics[] {
  const { evidence, hosts } = context.rollout;
  const placed = tasksByService(context, context.hosts);
  const services = new Map(ifKnown(context.snapshot.workload.services)?.map((each) => [each.name, each]));
  return evidence.services.map((record) => {
    const own = evidence.crashes.filter(({ service }) => service === record.name);
    const tasks = placed.get(record.name) ?? [];
    const isOnOldHost = ({ host }: Crash): boolean => hosts[host]?.side === 'old';
    const counts = (crash: Crash): boolean => {
      const host = hosts[crash.host];
      // A Spot reclaim or a person ended the host, so its crashes say nothing of the AMI.
      const wasTakenAway = host?.failure?.fault === 'outside';
      return host !== undefined && host.side !== 'old' && !wasTakenAway && crash.at > (record.recoveredAt ?? 0);
    };
    // A `trusted` revision has been healthy on an old host. Crashes of any other may come from a bad deploy.
    const ofTrustedRevisions = record.old.crashes.filter(([revision]) => record.trusted.includes(revision));
    return {
      record,
      service: services.get(record.name),
      crashes: own.filter(counts),
      launched: tasks.filter(({ host }) => host.side !== 'old'),
      old: tasks.filter(({ host }) => host.side === 'old'),
      baseline: {
        crashes: ofTrustedRevisions.reduce((sum, [, count]) => sum + count, 0),
        seconds: record.old.seconds,
        latest: own
          .filter((crash) => isOnOldHost(crash) && record.trusted.includes(crash.revision))
          .map(({ at }) => at),
        tasks: record.old.tasks ?? 0,
      },
    };
  });
}

export const isWorkingNewHost = ({ side, failure }: Host): boolean => side === 'new' && !failure;

/** The task that has been healthy for longest on the counted hosts, and for how long. Undefined if none is healthy. */
export function longestHealthy(
  context: Context,
  tasks: PlacedTask[],
  isCounted: (host: Host) => boolean,
): { task: Task; since: number; seconds: number } | undefined {
  let oldest: { task: Task; since: number } | undefined;
  for (const { host, task } of tasks) {
    if (task.state.is !== 'healthy' || !isCounted(host)) continue;
    if (!oldest || task.state.since < oldest.since) oldest = { task, since: task.state.since };
  }
  return oldest && { ...oldest, seconds: ageOf(context, oldest.since) };
}
