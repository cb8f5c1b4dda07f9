// Brings one instance into a group: the launch, the launch hooks, then service and health checks.
import type { LifecycleState } from '@aws-sdk/client-auto-scaling';
import { AwsError } from '../service.ts';
import { abandonment, endActivity, holdActivity } from './activities.ts';
import { causes } from './causes.ts';
import { terminate } from './departure.ts';
import type { Group } from './group.ts';
import { LAUNCHING } from './hooks.ts';
import { addMember, machineRequest, nextOption, nextZone, restingState } from './members.ts';
import type { Member, Pool } from './pool.ts';

const HEALTH_CHECK_SECONDS = 10;

export class Lifecycle {
  /** How many launches the group has tried. Zones and instance types are chosen round-robin by this count. */
  turn = 0;
  /** True if the next launch replaces an instance that failed a health check. */
  replacesUnhealthyNext = false;
  private readonly group: Group;

  constructor(group: Group) {
    this.group = group;
  }

  /** Launches one instance. Undefined if launches are paused or suspended, or EC2 refused. */
  launch(pool: Pool, cause: string): Member | undefined {
    const { group } = this;
    if (group.backoff.isPaused || !group.allows('Launch')) return undefined;
    const option = nextOption(group, this.turn);
    const request = machineRequest(group, pool, option, this.turn, nextZone(group, pool, this.turn));
    const machine = group.dependencies.ec2.machines.launch(request);
    if (machine instanceof AwsError) {
      group.activities.logFailedLaunch(machine.message, cause, request);
      this.turn++;
      group.backoff.fail();
      return undefined;
    }
    const member = addMember(group, pool, machine, option, 'launching');
    member.activity = group.activities.begin(
      `Launching a new EC2 instance${pool.isWarm ? ' into warm pool' : ''}: ${machine.id}`,
      cause,
      machine,
    );
    this.pend(member);
    return member;
  }

  /** Moves an instance from the warm pool into the group. It goes through the launch hooks a second time. */
  promote(member: Member, cause: string): void {
    const { group } = this;
    group.warm.remove(member);
    member.phase = 'launching';
    group.live.add(member);
    member.activity = group.activities.begin(
      `Launching a new EC2 instance from warm pool: ${member.machine.id}`,
      cause,
      member.machine,
    );
    group.dependencies.ec2.machines.resume(member.machine);
    this.pend(member);
  }

  enter(member: Member, state: LifecycleState): void {
    const { id, imageId, tasksKilled } = member.machine;
    member.state = state;
    const killed = state === 'Terminated' && { tasksKilled };
    this.group.dependencies.environment.context.record({
      type: 'instance',
      id,
      group: this.group.name,
      imageId,
      state,
      ...killed,
    });
    this.group.wake();
  }

  /** Enters a Pending or Terminating state, with the `Warmed:` prefix for an instance of the warm pool. */
  pass(member: Member, state: `Pending${string}` | `Terminat${string}`): void {
    this.enter(member, (member.pool.isWarm ? `Warmed:${state}` : state) as LifecycleState);
  }

  /**
   * Under `assume.hookHoldsRefresh: false`, an instance refresh counts an instance as healthy once it has booted, even
   * on a hook.
   */
  noteBoot(member: Member): void {
    if (this.group.dependencies.environment.world.assume.hookHoldsRefresh || member.phase !== 'launching') return;
    member.pool.countEarly(member);
    this.group.activeRefresh?.noteProgress();
    this.group.wake();
  }

  private pend(member: Member): void {
    const { hooks } = this.group;
    this.pass(member, 'Pending');
    if (!hooks.catches(LAUNCHING)) {
      this.admit(member);
      return;
    }
    this.pass(member, 'Pending:Wait');
    holdActivity(member.activity, true);
    hooks.hold(member.machine.id, LAUNCHING, (result, why) => {
      if (result === 'ABANDON') return this.abandon(member, why);
      this.pass(member, 'Pending:Proceed');
      this.admit(member);
    });
  }

  private abandon(member: Member, why: string): void {
    const { backoff, dependencies } = this.group;
    endActivity(member.activity, 'Cancelled', abandonment(member.activity, why));
    backoff.fail();
    terminate(
      this.group,
      member,
      causes.launchFailure(),
      dependencies.environment.world.assume.abandonFiresTerminationHook,
    );
  }

  admit(member: Member): void {
    const { group } = this;
    endActivity(member.activity, 'Successful');
    member.pool.move(member, 'settling');
    const state = member.pool.isWarm ? restingState(group) : 'InService';
    this.enter(member, state);
    if (member.pool.isWarm && state !== 'Warmed:Running')
      group.dependencies.ec2.machines.powerOff(member.machine, 'stopped');
    if (!member.pool.isWarm && group.allows('AddToLoadBalancer'))
      for (const targetGroup of group.targetGroups) targetGroup.register(member.machine);
    const healthKnownAfterMs = Math.round(1000 * group.dependencies.environment.duration('settle'));
    member.healthKnownAt = Date.now() + healthKnownAfterMs;
    this.settle(member, Date.now(), Math.max(healthKnownAfterMs / 1000, group.activeRefresh?.warmupSeconds ?? 0));
  }

  /** Marks an instance as ready once it is warmed up and, if the group uses load balancer health checks, healthy. */
  private settle(member: Member, since: number, warmupSeconds: number): void {
    const { group } = this;
    const { HealthCheckType = 'EC2', HealthCheckGracePeriod } = group.attributes;
    const asked = HealthCheckType.includes('ELB') && !member.pool.isWarm ? group.targetGroups : [];
    const states = asked.map((targetGroup) => targetGroup.healthOf(member.machine.id).State);
    const elapsed = (Date.now() - since) / 1000;
    const failing = states.includes('unhealthy') && group.allows('ReplaceUnhealthy') && group.allows('Terminate');
    if (failing && elapsed >= HealthCheckGracePeriod) {
      group.backoff.fail();
      this.replacesUnhealthyNext = true;
      terminate(group, member, causes.loadBalancer());
    } else if (failing || states.includes('initial') || elapsed < warmupSeconds) {
      const seconds = elapsed < warmupSeconds && asked.length === 0 ? warmupSeconds - elapsed : HEALTH_CHECK_SECONDS;
      member.cancelTimer = group.dependencies.environment.after(seconds, () =>
        this.settle(member, since, warmupSeconds),
      );
    } else {
      member.pool.move(member, 'ready');
      group.backoff.reset();
      group.activeRefresh?.noteProgress();
      const failsIn = (Math.min(...asked.map((each) => each.failsAt(member.machine))) - Date.now()) / 1000;
      if (failsIn > 0 && Number.isFinite(failsIn))
        member.cancelTimer = group.dependencies.environment.after(failsIn, () => this.settle(member, since, 0));
    }
  }
}
