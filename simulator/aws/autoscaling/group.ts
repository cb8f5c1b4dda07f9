import { EventEmitter } from 'node:events';
import { Backoff } from '../backoff.ts';
import type { Ec2 } from '../ec2/index.ts';
import type { TargetGroup, TargetGroups } from '../elb/target-groups.ts';
import type { Controller, Environment } from '../environment.ts';
import { arnOf } from '../place.ts';
import type { World } from '../world/index.ts';
import { Activities } from './activities.ts';
import { causes } from './causes.ts';
import { Hooks } from './hooks.ts';
import { Lifecycle } from './lifecycle.ts';
import { Policies } from './policies.ts';
import { type Member, Pool } from './pool.ts';
import { Rebalancing } from './rebalancing.ts';
import type { Refresh } from './refresh.ts';
import { fillWarmPool, type Resize, scaleIn, scaleInBesideRefresh, scaleOut } from './scaling.ts';
import type { Setting, Settings } from './settings.ts';

export type GivenGroup = World['AutoScalingGroups'][number];

/** The rest of the account, as far as a group uses it. */
export interface GroupDependencies {
  environment: Environment;
  ec2: Ec2;
  settings: Settings;
  targetGroups: TargetGroups;
  alarmState(name: string): string | undefined;
}

export const PROCESSES = [
  'Launch',
  'Terminate',
  'AddToLoadBalancer',
  'AlarmNotification',
  'AZRebalance',
  'HealthCheck',
  'InstanceRefresh',
  'ReplaceUnhealthy',
  'ScheduledActions',
] as const;
type Process = (typeof PROCESSES)[number];

const ENDLESS_AFTER_FAILURES = 3;

/** Emits `leaving` when a termination hook holds an instance. */
export class Group extends EventEmitter<{ leaving: [Member] }> implements Controller {
  readonly dependencies: GroupDependencies;
  readonly name: string;
  readonly arn: string;
  readonly attributes: Omit<GivenGroup, keyof Setting | 'Instances'>;
  setting: Setting;
  /** Whether the group's instances run the SSM agent. */
  readonly managed: boolean;
  readonly targetGroups: TargetGroup[];
  readonly members = new Map<string, Member>();
  readonly live = new Pool(false);
  readonly warm = new Pool(true);
  readonly hooks: Hooks;
  readonly activities: Activities;
  readonly backoff: Backoff;
  readonly lifecycle: Lifecycle;
  readonly policies = new Policies(this);
  readonly rebalancing = new Rebalancing(this);
  /** Standby instances that the world lists within the desired capacity. A world starts at rest, so none is replaced. */
  countedStandby = 0;
  resize: Resize | undefined;
  /** The group's instance refreshes, oldest first. */
  readonly refreshes: Refresh[] = [];

  constructor(dependencies: GroupDependencies, given: GivenGroup) {
    super();
    const { environment, settings, targetGroups } = dependencies;
    const { Instances, LaunchTemplate, LaunchConfigurationName, MixedInstancesPolicy, ...attributes } = given;
    this.dependencies = dependencies;
    this.name = given.AutoScalingGroupName;
    this.arn = arnOf(
      environment.world,
      'autoscaling',
      `autoScalingGroup:${environment.uuid()}:autoScalingGroupName/${this.name}`,
    );
    this.attributes = attributes;
    this.setting = settings.normalized({ LaunchTemplate, LaunchConfigurationName, MixedInstancesPolicy });
    this.managed = !Instances?.length || Instances.some((instance) => instance.SsmManaged !== false);
    this.targetGroups = given.TargetGroupARNs.flatMap((arn) => targetGroups.get(arn) ?? []);
    this.hooks = new Hooks(environment);
    this.activities = new Activities(environment, this);
    this.backoff = new Backoff(environment, this, (failures) => Math.min(300, 4 ** (failures - 1)));
    this.lifecycle = new Lifecycle(this);
    environment.context.record({ type: 'desired', group: this.name, desired: given.DesiredCapacity });
  }

  get activeRefresh(): Refresh | undefined {
    const newest = this.refreshes.at(-1);
    return newest?.isActive ? newest : undefined;
  }

  /**
   * The setting that the group launches now. During an instance refresh with a desired configuration, a scale-out
   * launches that configuration too.
   */
  get launchSetting(): Setting {
    return this.activeRefresh?.pendingSetting ?? this.setting;
  }

  /** True once launches keep failing. They may never succeed, so the simulation does not wait for them. */
  get mayFailForever(): boolean {
    return this.backoff.failures >= ENDLESS_AFTER_FAILURES;
  }

  get isQuiet(): boolean {
    const moving = ({ weights }: Pool): boolean => weights.launching + weights.settling + weights.leaving > 0;
    const underWay = this.backoff.isPaused || moving(this.live) || moving(this.warm);
    return !this.activeRefresh && (this.mayFailForever || !underWay);
  }

  targetOf(pool: Pool): number {
    const { DesiredCapacity, MaxSize, WarmPoolConfiguration: warm } = this.attributes;
    if (!pool.isWarm) return Math.max(0, DesiredCapacity - Math.min(this.countedStandby, pool.weights.aside));
    if (!warm) return 0;
    const { MinSize = 0, MaxGroupPreparedCapacity: prepared = -1 } = warm;
    return Math.max(MinSize, (prepared < 0 ? MaxSize : prepared) - DesiredCapacity);
  }

  allows(process: Process): boolean {
    return !this.attributes.SuspendedProcesses.some(({ ProcessName }) => ProcessName === process);
  }

  /**
   * Sets the desired capacity, clamped to the group's bounds. `by` is the requester, as later activities will quote it.
   */
  scaleTo(wanted: number, by = 'a user request explicitly set group desired capacity'): void {
    const { MinSize, MaxSize, DesiredCapacity: before } = this.attributes;
    const desired = Math.min(MaxSize, Math.max(MinSize, wanted));
    this.backoff.reset();
    if (desired === before) return;
    this.attributes.DesiredCapacity = desired;
    this.resize = {
      cause: causes.resize(by, before, desired),
      owed: Math.max(0, (this.resize?.owed ?? 0) + before - desired),
    };
    this.dependencies.environment.context.record({ type: 'desired', group: this.name, desired });
  }

  /**
   * Logs a failed launch that the group began itself, as in a zone that lacks the instance type. Capacity does not
   * change.
   */
  logFailedLaunch(message: string): void {
    this.activities.logFailedLaunch(message, causes.rebalanceLaunch());
  }

  wake(): void {
    this.dependencies.environment.wake(this);
  }

  reconcile(): void {
    this.policies.act();
    scaleOut(this);
    this.rebalancing.advance();
    if (this.activeRefresh?.isReplacing) scaleInBesideRefresh(this);
    this.activeRefresh?.advance();
    const mayTrim = !this.activeRefresh?.isReplacing;
    if (mayTrim) scaleIn(this, this.live);
    fillWarmPool(this);
    if (mayTrim) scaleIn(this, this.warm);
    if (this.live.capacity === this.targetOf(this.live)) this.resize = undefined;
  }
}
