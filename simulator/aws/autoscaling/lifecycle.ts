// One instance's way through a group: launch, hooks, service, termination.
import type { LifecycleState } from '@aws-sdk/client-auto-scaling';
import { AwsError } from '../service.ts';
import { endActivity } from './activities.ts';
import { enrol, machineRequest, nextOption, restingState } from './enrolment.ts';
import type { Group } from './group.ts';
import { LAUNCHING, TERMINATING } from './hooks.ts';
import type { Member, Pool } from './pool.ts';

const HEALTH_CHECK_SECONDS = 10;

export class Lifecycle {
  /** How many launches were tried. */
  turn = 0;
  private readonly group: Group;

  constructor(group: Group) {
    this.group = group;
  }

  /** False if no instance came of it. */
  launch(pool: Pool, why: string): boolean {
    const { group } = this;
    if (group.backoff.isPaused || !group.allows('Launch')) return false;
    const option = nextOption(group, this.turn);
    const machine = group.around.ec2.machines.launch(machineRequest(group, pool, option, this.turn));
    if (machine instanceof AwsError) {
      const reason = `${machine.message.replace(/\.$/, '')}. Launching EC2 instance failed.`;
      endActivity(
        group.activities.begin(`Launching a new EC2 instance.  Status Reason: ${reason}`, why),
        'Failed',
        reason,
      );
      this.turn++;
      group.backoff.fail();
      return false;
    }
    const member = enrol(group, pool, machine, option, 'launching');
    member.activity = group.activities.begin(
      `Launching a new EC2 instance${pool.isWarm ? ' into warm pool' : ''}: ${machine.id}`,
      why,
    );
    this.pend(member);
    return true;
  }

  /** From the warm pool into the group, through the launch hooks a second time. */
  promote(member: Member, why: string): void {
    const { group } = this;
    group.warm.remove(member);
    member.phase = 'launching';
    group.live.add(member);
    member.activity = group.activities.begin(`Launching a new EC2 instance from warm pool: ${member.machine.id}`, why);
    group.around.ec2.machines.resume(member.machine);
    this.pend(member);
  }

  terminate(member: Member, why: string, throughHooks = true): void {
    const { group } = this;
    const { id } = member.machine;
    member.cancelTimer?.();
    group.hooks.drop(id);
    endActivity(member.activity, 'Cancelled', 'The instance was terminated before it entered service.');
    member.activity = group.activities.begin(`Terminating EC2 instance: ${id}`, why);
    const drainSeconds =
      member.state === 'InService' ? Math.max(0, ...group.targetGroups.map((each) => each.drainSeconds)) : 0;
    member.pool.move(member, 'leaving');
    this.enter(member, this.named(member, 'Terminating'));
    for (const targetGroup of group.targetGroups) targetGroup.deregister(id);
    // The load balancer drains first; only then do the termination hooks fire.
    const proceed = (): void =>
      throughHooks && group.hooks.catches(TERMINATING) ? this.holdExit(member) : this.exit(member);
    if (drainSeconds > 0) member.cancelTimer = group.around.environment.after(drainSeconds, proceed);
    else proceed();
  }

  enter(member: Member, state: LifecycleState): void {
    const { id, imageId, tasksKilled } = member.machine;
    member.state = state;
    const killed = state === 'Terminated' && { tasksKilled };
    this.group.around.environment.context.record({
      type: 'instance',
      id,
      group: this.group.name,
      imageId,
      state,
      ...killed,
    });
    this.group.wake();
  }

  private named({ pool }: Member, state: `Pending${string}` | `Terminat${string}`): LifecycleState {
    return (pool.isWarm ? `Warmed:${state}` : state) as LifecycleState;
  }

  private pend(member: Member): void {
    const { hooks } = this.group;
    this.enter(member, this.named(member, 'Pending'));
    if (!hooks.catches(LAUNCHING)) {
      this.admit(member);
      return;
    }
    this.enter(member, this.named(member, 'Pending:Wait'));
    if (member.activity) member.activity.StatusCode = 'MidLifecycleAction';
    hooks.hold(member.machine.id, LAUNCHING, (result, why) => {
      if (result === 'ABANDON') return this.abandon(member, why);
      this.enter(member, this.named(member, 'Pending:Proceed'));
      this.admit(member);
    });
  }

  private abandon(member: Member, why: string): void {
    const { backoff, around } = this.group;
    const message = `Instance failed to complete user's Lifecycle Action: Lifecycle Action was abandoned: ${why}`;
    endActivity(member.activity, 'Cancelled', message);
    backoff.fail();
    const cause = 'an instance was taken out of service in response to a launch failure';
    this.terminate(member, cause, around.environment.world.assume.abandonFiresTerminationHook);
  }

  private admit(member: Member): void {
    const { group } = this;
    endActivity(member.activity, 'Successful');
    member.pool.move(member, 'settling');
    const state = member.pool.isWarm ? restingState(group) : 'InService';
    this.enter(member, state);
    if (member.pool.isWarm && state !== 'Warmed:Running') group.around.ec2.machines.powerOff(member.machine, 'stopped');
    if (!member.pool.isWarm && group.allows('AddToLoadBalancer'))
      for (const targetGroup of group.targetGroups) targetGroup.register(member.machine);
    this.settle(member, Date.now(), group.activeRefresh?.warmupSeconds ?? 0);
  }

  /** An instance is ready once it is warmed up and, where the group asks the load balancer, healthy. */
  private settle(member: Member, since: number, warmupSeconds: number): void {
    const { group } = this;
    const { HealthCheckType = 'EC2', HealthCheckGracePeriod } = group.attributes;
    const asked = HealthCheckType.includes('ELB') && !member.pool.isWarm ? group.targetGroups : [];
    const states = asked.map((targetGroup) => targetGroup.healthOf(member.machine.id).State);
    const elapsed = (Date.now() - since) / 1000;
    const failing = states.includes('unhealthy') && group.allows('ReplaceUnhealthy') && group.allows('Terminate');
    if (failing && elapsed >= HealthCheckGracePeriod) {
      group.backoff.fail();
      this.terminate(member, 'an instance was taken out of service in response to an ELB system health check failure');
    } else if (failing || states.includes('initial') || elapsed < warmupSeconds) {
      const seconds = elapsed < warmupSeconds && asked.length === 0 ? warmupSeconds - elapsed : HEALTH_CHECK_SECONDS;
      member.cancelTimer = group.around.environment.after(seconds, () => this.settle(member, since, warmupSeconds));
    } else {
      member.pool.move(member, 'ready');
      group.backoff.reset();
      group.activeRefresh?.noteProgress();
    }
  }

  private holdExit(member: Member): void {
    const { group } = this;
    this.enter(member, this.named(member, 'Terminating:Wait'));
    if (member.activity) member.activity.StatusCode = 'MidLifecycleAction';
    group.hooks.hold(member.machine.id, TERMINATING, (result) => {
      const retains = group.attributes.InstanceLifecyclePolicy?.RetentionTriggers?.TerminateHookAbandon === 'retain';
      if (result === 'ABANDON' && retains) {
        endActivity(member.activity, 'Cancelled', 'The instance was retained.');
        member.pool.move(member, 'aside');
        return this.enter(member, this.named(member, 'Terminating:Retained'));
      }
      this.enter(member, this.named(member, 'Terminating:Proceed'));
      this.exit(member);
    });
    group.emit('leaving', member);
  }

  private exit(member: Member): void {
    const { group } = this;
    group.around.ec2.machines.powerOff(member.machine, 'terminated');
    member.pool.remove(member);
    group.members.delete(member.machine.id);
    endActivity(member.activity, 'Successful');
    this.enter(member, this.named(member, 'Terminated'));
    group.activeRefresh?.noteExit(member);
  }
}
