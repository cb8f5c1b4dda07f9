// Checks that a fleet's ECS cluster exists, that its services can move to new hosts, and that neither scale-in
// protection nor managed scaling will get in the way.

import { forEachCall } from '../../aws/batches.ts';
import { type CapacityProvider, readCluster } from '../../aws/clusters.ts';
import type { Aws } from '../../aws/connection.ts';
import { describeContainerInstances } from '../../aws/container-instances.ts';
import { canBeDrained, type EcsService, listServiceTasks, readReplicaServices } from '../../aws/services.ts';
import { describeTasks } from '../../aws/tasks.ts';
import { formatDuration } from '../../config/duration.ts';
import type { Fleet } from '../../model/fleet.ts';
import type { Group } from '../../model/group.ts';
import { whyConstrainedOut } from './constraints.ts';
import { type Finding, problem, warning } from './findings.ts';
import { checkProtection } from './group.ts';
import type { HostKind } from './host-kinds.ts';

/** ECS managed scaling removes spare hosts after 15 data points, which are a minute apart. */
const SCALE_IN_AFTER_SECONDS = 15 * 60;
/**
 * The time before the trial's clock starts, while new hosts register and tasks move. Managed scaling already counts the
 * extra hosts as spare capacity then.
 */
const TRIAL_SETUP_SECONDS = 5 * 60;

/** Each of `kinds` is an AMI and instance type that the refresh will launch. */
export async function checkCluster(aws: Aws, fleet: Fleet, groups: Group[], kinds: HostKind[]): Promise<Finding[]> {
  if (!fleet.cluster) return groups.flatMap(checkProtection);
  const cluster = await readCluster(aws, fleet.cluster);
  if (!cluster)
    return [
      problem(
        'cluster-not-found',
        `${aws.region} has no active ECS cluster ${fleet.cluster}. Check the fleet's cluster key.`,
      ),
    ];
  const byGroup = groups.flatMap((group) => {
    const provider = cluster.capacityProviders.find((candidate) => [group.arn, group.name].includes(candidate.group));
    return [...(provider?.protectsHosts ? [] : checkProtection(group)), ...checkManagedScaling(fleet, group, provider)];
  });
  const whyStuck = (service: EcsService): string | undefined =>
    whyNotDrained(service) ??
    (fleet.rollout.trial.except?.includes(service.name) ? undefined : whyConstrainedOut(service, kinds));
  return [...byGroup, ...(await checkServices(aws, fleet.cluster, groups, whyStuck))];
}

function checkManagedScaling({ rollout: { trial } }: Fleet, group: Group, provider?: CapacityProvider): Finding[] {
  // ECS allows managed termination protection only together with managed scaling, so either one means that it scales.
  // `protectsHosts` is that protection.
  const managed = provider && (provider.managesScaling || provider.protectsHosts);
  if (!managed || trial.hosts === 0 || trial.duration + TRIAL_SETUP_SECONDS < SCALE_IN_AFTER_SECONDS) return [];
  return [
    warning(
      'long-trial',
      `Capacity provider ${provider.name} has managed scaling, which counts the extra instances of group ${group.name} as spare capacity ` +
        `and may scale in after about 15 minutes. With a trial.duration of ${formatDuration(trial.duration)} the trial can last that long. ` +
        'Shorten it, and use bakeTime for a longer watch.',
    ),
  ];
}

/** Refuses the refresh for each service that runs on these groups and could never leave their present hosts. */
async function checkServices(
  aws: Aws,
  cluster: string,
  groups: Group[],
  whyStuck: (service: EcsService) => string | undefined,
): Promise<Finding[]> {
  const ours = new Set(groups.flatMap((group) => group.instances.map((instance) => instance.id)));
  const stuck = (await readReplicaServices(aws, cluster)).filter((service) => service.desired > 0 && whyStuck(service));
  const findings = await forEachCall(stuck, async (service) => {
    const tasks = await describeTasks(aws, cluster, await listServiceTasks(aws, cluster, service.name));
    const hostIds = new Set(tasks.map((task) => task.containerInstanceId).filter(Boolean));
    const host = (await describeContainerInstances(aws, cluster, [...hostIds])).find(({ instanceId }) =>
      ours.has(instanceId),
    );
    if (!host) return [];
    return problem('group-not-ready', `Service ${service.name} runs on ${host.instanceId} and ${whyStuck(service)}`);
  });
  return findings.flat();
}

function whyNotDrained(service: EcsService): string | undefined {
  if (canBeDrained(service)) return undefined;
  const { desired, minimumHealthyPercent, maximumPercent } = service;
  return (
    `can never be drained: with ${desired} desired, minimumHealthyPercent ${minimumHealthyPercent} and maximumPercent ` +
    `${maximumPercent}, ECS may neither stop a task nor start one more. ` +
    `Raise maximumPercent to ${Math.ceil((100 * (desired + 1)) / desired)} or more, or lower the minimum.`
  );
}
