// Adds instances to a group: chooses each one's zone and launch data, and creates those that a world starts with.
import type { LifecycleState } from '@aws-sdk/client-auto-scaling';
import type { _InstanceType } from '@aws-sdk/client-ec2';
import { instanceTypeOf } from '../ec2/instance-types.ts';
import type { Machine, MachineRequest } from '../ec2/machines.ts';
import { findVersion } from '../ec2/templates.ts';
import { LONG_AGO } from '../environment.ts';
import { subnetIdsOf } from '../world/names.ts';
import type { GivenGroup, Group } from './group.ts';
import type { Member, Phase, Pool } from './pool.ts';
import { type LaunchOption, sourceOf } from './settings.ts';

type GivenInstance = NonNullable<GivenGroup['Instances']>[number];

export function zonesOf({ attributes, dependencies }: Group): string[] {
  const zones = subnetIdsOf(attributes).flatMap(
    (id) => dependencies.ec2.network.subnets.get(id)?.AvailabilityZone ?? [],
  );
  if (zones.length > 0) return [...new Set(zones)];
  return attributes.AvailabilityZones?.length
    ? attributes.AvailabilityZones
    : [`${dependencies.environment.world.region}a`];
}

/** The zone with the least capacity. Ties are broken round-robin by `turn`, the number of launches so far. */
export function nextZone(group: Group, pool: Pool, turn: number): string | undefined {
  const zones = zonesOf(group);
  const inTurn = zones.map((_, n) => zones[(turn + n) % zones.length] ?? '');
  return inTurn.sort((a, b) => (pool.zones.get(a) ?? 0) - (pool.zones.get(b) ?? 0))[0];
}

/** How much of `capacity` the group's mixed instances policy wants on Spot instances. */
export function spotShareOf({ launchSetting }: Group, capacity: number): number {
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percentage = 100 } =
    launchSetting.MixedInstancesPolicy?.InstancesDistribution ?? {};
  return Math.floor((Math.max(0, capacity - base) * (100 - percentage)) / 100);
}

/** Launches use the setting's instance types round-robin. */
export function nextOption(group: Group, turn: number): LaunchOption {
  const options = group.dependencies.settings.optionsOf(group.launchSetting);
  return options[turn % options.length] ?? options[0];
}

export function machineRequest(
  group: Group,
  pool: Pool,
  option: LaunchOption,
  turn: number,
  zone?: string,
): MachineRequest {
  const subnets = subnetIdsOf(group.attributes).flatMap((id) => group.dependencies.ec2.network.subnets.get(id) ?? []);
  const inZone = subnets.filter((each) => each.AvailabilityZone === zone);
  const subnet = inZone[turn % inZone.length] ?? subnets[turn % subnets.length];
  const zones = zonesOf(group);
  const template = option.source.LaunchTemplate;
  return {
    data: option.data,
    subnet,
    zone: zone ?? subnet?.AvailabilityZone ?? zones[turn % zones.length] ?? '',
    group: group.name,
    tags: [
      ...group.attributes.Tags.filter((tag) => tag.PropagateAtLaunch !== false),
      { Key: 'aws:autoscaling:groupName', Value: group.name },
      ...(template ? [{ Key: 'aws:ec2launchtemplate:id', Value: template.LaunchTemplateId }] : []),
      ...(template ? [{ Key: 'aws:ec2launchtemplate:version', Value: template.Version }] : []),
    ],
    managed: group.managed,
    warm: pool.isWarm,
    isSpot:
      option.data.InstanceMarketOptions?.MarketType === 'spot' || pool.spot < spotShareOf(group, pool.capacity + 1),
    mayFailForever: group.mayFailForever,
  };
}

export function addMember(group: Group, pool: Pool, machine: Machine, option: LaunchOption, phase: Phase): Member {
  const type = instanceTypeOf(option.data.InstanceType ?? '');
  const units: Record<string, number | undefined> = { vcpu: type?.vcpus, 'memory-mib': type?.memoryMiB };
  const weight = option.weight ?? units[group.attributes.DesiredCapacityType ?? ''];
  const member: Member = {
    machine,
    source: option.source,
    state: 'Pending',
    phase,
    pool,
    weight: Number(weight ?? 1),
    weighted: weight !== undefined,
    protected: group.attributes.NewInstancesProtectedFromScaleIn,
    healthy: true,
    isSpot: machine.isSpot,
    healthKnownAt: LONG_AGO,
    order: group.lifecycle.turn++,
  };
  group.members.set(machine.id, member);
  pool.add(member);
  return member;
}

/**
 * Creates the group's initial instances. A world starts at rest, so a pending instance is put in service, and a
 * terminating or unhealthy one is left out.
 */
export function populate(group: Group, instances: readonly GivenInstance[] | undefined): void {
  const { live, warm } = group;
  for (const given of instances ?? [])
    if (
      isRetained(given) ||
      (!/Terminat|Detach/.test(given.LifecycleState) && given.HealthStatus.toLowerCase() === 'healthy')
    )
      adopt(group, given.LifecycleState.startsWith('Warmed') ? warm : live, given);
  const standby = [...live.members].reduce((sum, { state, weight }) => sum + (state === 'Standby' ? weight : 0), 0);
  group.countedStandby = Math.min(standby, Math.max(0, group.targetOf(live) - live.capacity));
  while (!instances && live.capacity < group.targetOf(live)) adopt(group, live, {});
  while (warm.capacity < group.targetOf(warm)) adopt(group, warm, {});
}

function isRetained({ LifecycleState }: Partial<GivenInstance>): boolean {
  return LifecycleState?.endsWith(':Retained') ?? false;
}

function adopt(group: Group, pool: Pool, given: Partial<GivenInstance>): void {
  const { environment, ec2 } = group.dependencies;
  const { turn } = group.lifecycle;
  const option = optionOfGiven(group, given, nextOption(group, turn));
  const machine = ec2.machines.adopt(given.InstanceId ?? environment.id('i'), {
    ...machineRequest(group, pool, option, turn, given.AvailabilityZone),
    managed: given.SsmManaged ?? group.managed,
  });
  const standby = given.LifecycleState?.includes('Standby');
  const member = addMember(group, pool, machine, option, standby || isRetained(given) ? 'aside' : 'ready');
  member.protected = given.ProtectedFromScaleIn ?? member.protected;
  const usual = pool.isWarm ? restingState(group) : standby ? 'Standby' : 'InService';
  const state = isRetained(given) ? (given.LifecycleState as LifecycleState) : usual;
  group.lifecycle.enter(member, state);
  environment.context.record({ type: 'booted', id: machine.id });
  if (state === 'Warmed:Stopped' || state === 'Warmed:Hibernated') machine.state = 'stopped';
  if (state === 'InService') for (const targetGroup of group.targetGroups) targetGroup.register(machine, LONG_AGO);
}

export function restingState({ attributes }: Group): LifecycleState {
  return `Warmed:${attributes.WarmPoolConfiguration?.PoolState ?? 'Stopped'}`;
}

/**
 * The launch data of an instance that the world lists. If its version or configuration was deleted, the group's current
 * one is used.
 */
function optionOfGiven({ dependencies }: Group, given: Partial<GivenInstance>, usual: LaunchOption): LaunchOption {
  const { LaunchTemplate, LaunchConfigurationName } = given;
  const template = LaunchTemplate && dependencies.ec2.templates.find(LaunchTemplate);
  const version = template && findVersion(template, LaunchTemplate.Version);
  let own: LaunchOption = usual;
  if (version) own = { source: sourceOf(version), data: version.data };
  else if (dependencies.settings.configurations.has(LaunchConfigurationName ?? ''))
    [own] = dependencies.settings.optionsOf({ LaunchConfigurationName });
  else if (LaunchTemplate || LaunchConfigurationName)
    own = { source: { LaunchTemplate, LaunchConfigurationName }, data: usual.data };
  const ownType = usual.data.InstanceType === usual.version?.data.InstanceType ? own.data.InstanceType : undefined;
  const InstanceType = (given.InstanceType ?? ownType ?? usual.data.InstanceType) as _InstanceType | undefined;
  const data = { ...own.data, InstanceType, ImageId: given.ImageId ?? own.data.ImageId };
  return { source: own.source, data, weight: given.WeightedCapacity ?? usual.weight };
}
