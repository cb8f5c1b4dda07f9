// A capacity provider's target tracking policy, which follows the CapacityProviderReservation metric:
// https://docs.aws.amazon.com/AmazonECS/latest/developerguide/managed-scaling-behavior.html
import type { Group } from '../autoscaling/group.ts';
import { isServing, type Member } from '../autoscaling/pool.ts';
import type { Cancel } from '../environment.ts';
import type { World } from '../world/index.ts';
import type { Clusters } from './clusters.ts';
import { Replica } from './replica.ts';
import { offerOfType, tasksFitting } from './room.ts';

type Provider = NonNullable<World['capacityProviders'][number]['autoScalingGroupProvider']>;

interface ScalingPolicy extends NonNullable<Provider['managedScaling']> {
  provider: string;
  protectsHosts: boolean;
}

const READING_SECONDS = 60;
const READINGS_TO_SCALE_IN = 15;

export class ManagedScaling {
  private readonly clusters: Clusters;
  private readonly group: Group;
  private readonly policy: ScalingPolicy;
  private lowReadings = 0;
  private stopAwaiting: Cancel | undefined;

  constructor(clusters: Clusters, group: Group, policy: ScalingPolicy) {
    this.clusters = clusters;
    this.group = group;
    this.policy = policy;
  }

  start(): void {
    const { clusters, policy } = this;
    clusters.on('waiting', (provider) => provider === policy.provider && this.awaitReading());
    clusters.environment.after(READING_SECONDS, () => this.read());
  }

  private read(): void {
    const { group, policy } = this;
    const { environment } = this.clusters;
    this.stopAwaiting?.();
    this.stopAwaiting = undefined;
    environment.after(READING_SECONDS, () => this.read());

    const { scalingCountsHeld } = environment.world.assume;
    const counts = (member: Member): boolean =>
      isServing(member) || (scalingCountsHeld && member.phase === 'launching');
    const hosts = [...group.live.members].filter(counts);
    const idle = hosts.filter(({ machine }) => !this.clusters.agents.locate(machine.id)?.host.load);
    const extra = this.extraHosts();
    const needed = extra > 0 ? hosts.length + extra : hosts.length - idle.length;
    // CapacityProviderReservation, in percent. For an empty group it is 200 if tasks are waiting, and otherwise 100.
    const reservationIfEmpty = extra > 0 ? 200 : 100;
    const reservation = hosts.length > 0 ? (100 * needed) / hosts.length : reservationIfEmpty;
    // Target tracking treats an empty group as a group of one host.
    const hostsAtFullUse = hosts.length > 0 ? needed : reservation / 100;
    const wanted = Math.ceil((100 * hostsAtFullUse) / policy.targetCapacity);

    this.lowReadings = reservation < policy.targetCapacity ? this.lowReadings + 1 : 0;
    if (!group.allows('AlarmNotification')) return;
    if (reservation > policy.targetCapacity) this.scaleOut(wanted, hosts);
    else if (this.lowReadings >= READINGS_TO_SCALE_IN) this.scaleIn(wanted, idle);
  }

  private scaleOut(wanted: number, hosts: readonly Member[]): void {
    const { DesiredCapacity, MaxSize } = this.group.attributes;
    if (Math.min(wanted, MaxSize) <= DesiredCapacity) return;
    const warmupMs = this.policy.instanceWarmupPeriod * 1000;
    if (hosts.every(({ machine }) => Date.now() - machine.createdAt >= warmupMs)) this.resize(wanted, 'High');
    else this.awaitReading();
  }

  /** Scales in by less than half of the hosts each minute. */
  private scaleIn(wanted: number, idle: readonly Member[]): void {
    const { group } = this;
    const { DesiredCapacity } = group.attributes;
    if (this.policy.protectsHosts) for (const member of idle.filter(isServing)) member.protected = false;
    const step = Math.max(1, Math.ceil(DesiredCapacity / 2) - 1);
    if (wanted < DesiredCapacity) this.resize(Math.max(wanted, DesiredCapacity - step), 'Low');
    group.wake();
  }

  private resize(desired: number, alarm: 'High' | 'Low'): void {
    const name = `TargetTracking-${this.group.name}-Alarm${alarm}`;
    this.group.scaleTo(desired, `a monitor alarm ${name} in state ALARM triggered policy ECSManagedAutoScalingPolicy`);
  }

  /**
   * How many hosts the waiting tasks need. Tasks with equal needs are packed into hosts of the group's smallest type,
   * and the kind of task that needs the most hosts decides.
   */
  private extraHosts(): number {
    const { group, policy, clusters } = this;
    const offers = group.dependencies.settings
      .optionsOf(group.launchSetting)
      .map(({ data }) => offerOfType(data.InstanceType, clusters.environment.world.tasksPerInstance));
    const byKind = new Map<string, number>();
    for (const service of clusters.all().flatMap(({ services }) => [...services.values()])) {
      if (!(service instanceof Replica) || service.placement.scalingProvider !== policy.provider) continue;
      const { needs, isOneToAHost } = service.placement;
      const perHost = Math.min(...offers.map((offer) => tasksFitting(offer, needs)), ...(isOneToAHost ? [1] : []));
      const kind = JSON.stringify([needs, perHost]);
      // A task that is too big for the type is not counted.
      if (perHost > 0) byKind.set(kind, (byKind.get(kind) ?? 0) + service.waiting.size / perHost);
    }
    const extra = Math.ceil(Math.max(0, ...byKind.values()) - 1e-9);
    return extra > 0 ? Math.min(policy.maximumScalingStepSize, Math.max(policy.minimumScalingStepSize, extra)) : 0;
  }

  /** Keeps the simulation going until the next data point, which may cause a scale-out. */
  private awaitReading(): void {
    this.stopAwaiting ??= this.clusters.environment.work(READING_SECONDS, () => {});
  }
}
