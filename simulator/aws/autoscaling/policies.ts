// A group's scaling policies. Only simple scaling acts: the others need metrics, which a world does not have.
import type { World } from '../world/index.ts';
import type { Group } from './group.ts';

export type Policy = World['ScalingPolicies'][number];

/** CloudWatch invokes a policy once a minute for as long as its alarm fires. */
const ALARM_ACTION_INTERVAL_SECONDS = 60;

export class Policies {
  readonly all: Policy[] = [];
  private readonly group: Group;
  /** The seconds of cooldown that begin once the last policy's instances have launched or terminated. */
  private dueCooldown: number | undefined;
  private isCooling = false;

  constructor(group: Group) {
    this.group = group;
  }

  act(): void {
    const { group } = this;
    // Any instance on a hook pauses simple scaling, whoever launched it.
    if (this.isCooling || group.hooks.isHolding) return;
    if (this.dueCooldown === undefined) this.trigger();
    else if (group.live.weights.launching + group.live.weights.leaving === 0) this.coolDown(this.dueCooldown);
  }

  private trigger(): void {
    const { group } = this;
    const { MinSize, MaxSize, DesiredCapacity, DefaultCooldown = 300 } = group.attributes;
    if (!group.allows('AlarmNotification')) return;
    for (const policy of this.all.filter(({ PolicyType, Enabled }) => PolicyType === 'SimpleScaling' && Enabled)) {
      const alarm = policy.Alarms.find(({ AlarmName }) => group.dependencies.alarmState(AlarmName) === 'ALARM');
      const desired = Math.min(MaxSize, Math.max(MinSize, adjusted(DesiredCapacity, policy)));
      if (!alarm || desired === DesiredCapacity) continue;
      this.dueCooldown = policy.Cooldown ?? DefaultCooldown;
      group.scaleTo(desired, `a monitor alarm ${alarm.AlarmName} in state ALARM triggered policy ${policy.PolicyName}`);
      return;
    }
  }

  private coolDown(seconds: number): void {
    this.dueCooldown = undefined;
    this.isCooling = true;
    this.group.dependencies.environment.after(Math.max(ALARM_ACTION_INTERVAL_SECONDS, seconds), () => {
      this.isCooling = false;
      this.group.wake();
    });
  }
}

/** A percentage rounds toward zero, but moves at least one instance. */
function adjusted(capacity: number, policy: Policy): number {
  const { AdjustmentType, ScalingAdjustment: by = 0, MinAdjustmentMagnitude: least = 1 } = policy;
  if (AdjustmentType === 'ExactCapacity') return by;
  if (AdjustmentType !== 'PercentChangeInCapacity') return capacity + by;
  return capacity + Math.sign(by) * Math.max(least, Math.trunc((capacity * Math.abs(by)) / 100));
}
