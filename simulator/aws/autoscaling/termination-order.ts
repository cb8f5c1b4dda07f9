// The order in which a scale-in or a refresh terminates instances: first by purchase option (Spot or On-Demand,
// whichever has too many), then the fullest zone, then the termination policies.
// https://docs.aws.amazon.com/autoscaling/ec2/userguide/ec2-auto-scaling-termination-policies.html
import { HOUR_MS } from '../environment.ts';
import type { Group } from './group.ts';
import { spotShareOf } from './members.ts';
import type { Member, Pool } from './pool.ts';
import { referencesOf, type Setting } from './settings.ts';

/** An instance with a lower rank is terminated sooner. */
type Rank = (member: Member, setting: Setting) => number;

const configuration: Rank = ({ source: { LaunchConfigurationName: name } }, setting) => {
  if (!name) return 0;
  return name === setting.LaunchConfigurationName ? -1 : -2;
};

const template: Rank = ({ source: { LaunchTemplate: own } }, setting) => {
  const isCurrent = referencesOf(setting).some(({ LaunchTemplateId }) => LaunchTemplateId === own?.LaunchTemplateId);
  return isCurrent ? Number(own?.Version) : 0;
};

const allocation: Rank = ({ machine }, { MixedInstancesPolicy }) => {
  const overrides = MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
  return Number(overrides.some(({ InstanceType }) => InstanceType === machine.data.InstanceType));
};

/**
 * AWS's default policy breaks ties by the next billing hour, which is close to random. The world's `assume.victim`
 * decides instead.
 */
const POLICIES: Record<string, Rank[]> = {
  Default: [allocation, configuration, template],
  AllocationStrategy: [allocation],
  OldestLaunchConfiguration: [configuration],
  OldestLaunchTemplate: [template],
  OldestInstance: [({ order }) => order],
  NewestInstance: [({ order }) => -order],
  ClosestToNextInstanceHour: [({ machine }) => -((Date.now() - machine.createdAt) % HOUR_MS)],
};

/** Sorts instances by the group's termination policies. A custom Lambda policy is ignored. */
export function sortByTerminationPolicy(group: Group, members: readonly Member[]): Member[] {
  const { world, context } = group.dependencies.environment;
  const last: Rank = ({ order }) =>
    world.assume.victim === 'random' ? context.random('victim') : world.assume.victim === 'oldest' ? order : -order;
  const ranks = [...group.attributes.TerminationPolicies.flatMap((name) => POLICIES[name] ?? []), last];
  return members
    .map((member) => ({ member, key: ranks.map((rank) => rank(member, group.launchSetting)) }))
    .sort((a, b) => a.key.map((value, n) => value - (b.key[n] ?? 0)).find((difference) => difference !== 0) ?? 0)
    .map(({ member }) => member);
}

/**
 * Yields candidates, which come in the policies' order, so that zones and Spot stay balanced. Each one yielded counts
 * as gone when the next is picked.
 */
export function* inBalancedOrder(group: Group, pool: Pool, candidates: readonly Member[]): Generator<Member> {
  const queues = new Map<string, { member: Member; place: number }[]>();
  for (const [place, member] of [...candidates.entries()].reverse()) {
    const key = `${member.machine.zone} ${member.isSpot}`;
    queues
      .set(key, queues.get(key) ?? [])
      .get(key)
      ?.push({ member, place });
  }
  const zones = new Map(pool.zones);
  let { capacity, spot } = pool;
  for (;;) {
    const takesSpot = spot > spotShareOf(group, capacity - 1);
    const heads = [...queues.values()].flatMap((queue) => queue.slice(-1).map((head) => ({ ...head, queue })));
    const [next] = heads.sort(
      (a, b) =>
        Number(b.member.isSpot === takesSpot) - Number(a.member.isSpot === takesSpot) ||
        (zones.get(b.member.machine.zone) ?? 0) - (zones.get(a.member.machine.zone) ?? 0) ||
        a.place - b.place,
    );
    if (!next) return;
    const { member, queue } = next;
    const weight = pool.weightOf(member);
    queue.pop();
    zones.set(member.machine.zone, (zones.get(member.machine.zone) ?? 0) - weight);
    capacity -= weight;
    if (member.isSpot) spot -= weight;
    yield member;
  }
}
