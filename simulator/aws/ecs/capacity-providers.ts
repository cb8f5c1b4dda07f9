// What ECS does to the group behind a capacity provider.
import type { Group } from '../autoscaling/group.ts';
import type { Groups } from '../autoscaling/groups.ts';
import { type Hook, TERMINATING } from '../autoscaling/hooks.ts';
import { type Cancel, LONG_AGO } from '../environment.ts';
import { groupNameOf } from '../world/names.ts';
import type { Clusters } from './clusters.ts';
import type { Host } from './host.ts';
import { ManagedScaling } from './managed-scaling.ts';

const HOOK = 'ecs-managed-draining-termination-hook';
const HEARTBEAT_SECONDS = 3600;
/** Managed scaling treats an idle host as spare after 15 one-minute data points. */
const IDLE_SECONDS = 900;

export function attachCapacityProviders(clusters: Clusters, groups: Groups): void {
  for (const { name, autoScalingGroupProvider: provider } of clusters.environment.world.capacityProviders) {
    const group = provider && groups.get(groupNameOf(provider.autoScalingGroupArn));
    if (!group) continue;
    if (provider.managedDraining === 'ENABLED') manageDraining(clusters, group);
    // ECS accepts termination protection only for a group that protects its new instances.
    const protectsHosts =
      provider.managedTerminationProtection === 'ENABLED' && group.attributes.NewInstancesProtectedFromScaleIn;
    if (protectsHosts) manageProtection(clusters, group);
    if (provider.managedScaling?.status === 'ENABLED')
      new ManagedScaling(clusters, group, { ...provider.managedScaling, provider: name, protectsHosts }).start();
  }
}

function manageDraining(clusters: Clusters, group: Group): void {
  const { environment } = clusters;
  const hook: Hook = {
    AutoScalingGroupName: group.name,
    LifecycleHookName: HOOK,
    LifecycleTransition: TERMINATING,
    HeartbeatTimeout: HEARTBEAT_SECONDS,
    DefaultResult: 'CONTINUE',
  };
  group.hooks.put(hook, LONG_AGO);

  const releaseIfEmpty = (instanceId: string): void =>
    environment.wake({
      reconcile(): void {
        const isEmpty = (clusters.agents.locate(instanceId)?.host.load ?? 0) === 0;
        if (isEmpty && group.hooks.isWaiting(instanceId, HOOK)) group.hooks.complete(instanceId, HOOK, 'CONTINUE');
      },
    });
  const keepWaiting = (instanceId: string): void => {
    if (!group.hooks.isWaiting(instanceId, HOOK)) return;
    group.hooks.heartbeat(instanceId, HOOK);
    environment.after(HEARTBEAT_SECONDS / 2, () => keepWaiting(instanceId));
  };

  group.on('leaving', ({ machine }) => {
    clusters.agents.drain(machine.id);
    keepWaiting(machine.id);
    releaseIfEmpty(machine.id);
  });
  group.dependencies.ec2.machines.on('notice', ({ id }) => group.members.has(id) && clusters.agents.drain(id));
  clusters.on('load', (host) => host.load === 0 && releaseIfEmpty(host.instanceId));
}

function manageProtection(clusters: Clusters, group: Group): void {
  const idleTimers = new Map<Host, Cancel>();
  const review = (host: Host): void => {
    const member = group.members.get(host.instanceId);
    idleTimers.get(host)?.();
    idleTimers.delete(host);
    if (!member) return;
    const protect = (value: boolean): void => {
      if (member.state === 'InService') member.protected = value;
      group.wake();
    };
    if (host.load > 0) protect(true);
    else
      idleTimers.set(
        host,
        clusters.environment.after(IDLE_SECONDS, () => protect(false)),
      );
  };
  clusters.on('load', review).on('host', review);
  for (const host of clusters.all().flatMap((cluster) => cluster.registered())) if (host.load === 0) review(host);
}
