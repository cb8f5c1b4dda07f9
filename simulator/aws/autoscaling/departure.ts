// Terminates one instance of a group: load balancer deregistration, then the termination hooks, then shutdown.
import { SPOT_RECLAIM } from '../ec2/spot.ts';
import { abandonment, endActivity, holdActivity } from './activities.ts';
import { causes } from './causes.ts';
import type { Group } from './group.ts';
import { TERMINATING } from './hooks.ts';
import type { Member } from './pool.ts';

export function terminate(group: Group, member: Member, cause: string, throughHooks = true): void {
  const { id } = member.machine;
  member.cancelTimer?.();
  group.hooks.drop(id);
  endActivity(member.activity, 'Cancelled', 'The instance was terminated before it entered service.');
  member.activity = group.activities.begin(`Terminating EC2 instance: ${id}`, cause, member.machine);
  const drainSeconds =
    member.state === 'InService' ? Math.max(0, ...group.targetGroups.map((each) => each.drainSeconds)) : 0;
  member.pool.move(member, 'leaving');
  group.lifecycle.pass(member, 'Terminating');
  for (const targetGroup of group.targetGroups) targetGroup.deregister(id);
  // The load balancer drains first; only then do the termination hooks fire.
  const proceed = (): void =>
    throughHooks && group.hooks.catches(TERMINATING) ? hold(group, member) : shutDown(group, member);
  if (drainSeconds > 0) member.cancelTimer = group.dependencies.environment.after(drainSeconds, proceed);
  else proceed();
}

/** Auto Scaling learns of a Spot reclaim from its health check. The termination hooks fire, though the host is gone. */
export function dropReclaimed(group: Group, member: Member): void {
  member.healthy = false;
  if (member.phase === 'leaving' || member.phase === 'aside') return;
  const isLaunching = member.phase === 'launching';
  if (!isLaunching && !(group.allows('HealthCheck') && group.allows('ReplaceUnhealthy') && group.allows('Terminate')))
    return;
  const message = `Instance became unhealthy while waiting for instance to be in InService state. Termination Reason: ${SPOT_RECLAIM.Message}`;
  endActivity(member.activity, 'Cancelled', message);
  group.lifecycle.replacesUnhealthyNext = !isLaunching;
  terminate(group, member, isLaunching ? causes.launchFailure() : causes.notRunning());
}

export function isRetaining({ attributes }: Group): boolean {
  return attributes.InstanceLifecyclePolicy?.RetentionTriggers?.TerminateHookAbandon === 'retain';
}

function hold(group: Group, member: Member): void {
  group.lifecycle.pass(member, 'Terminating:Wait');
  holdActivity(member.activity, false);
  group.hooks.hold(member.machine.id, TERMINATING, (result, why) => {
    if (result === 'ABANDON' && isRetaining(group)) {
      endActivity(member.activity, 'Cancelled', abandonment(member.activity, why));
      member.pool.move(member, 'aside');
      return group.lifecycle.pass(member, 'Terminating:Retained');
    }
    group.lifecycle.pass(member, 'Terminating:Proceed');
    shutDown(group, member);
  });
  group.emit('leaving', member);
}

function shutDown(group: Group, member: Member): void {
  group.dependencies.ec2.machines.terminate(member.machine, () => {
    member.pool.remove(member);
    group.members.delete(member.machine.id);
    endActivity(member.activity, 'Successful');
    group.lifecycle.pass(member, 'Terminated');
    group.activeRefresh?.noteExit(member);
  });
}
