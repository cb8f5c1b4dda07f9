import type { Machine } from '../ec2/machines.ts';
import { LONG_AGO } from '../environment.ts';
import { arnOf } from '../place.ts';
import type { Permission } from '../service.ts';
import { resourceTagKeys } from '../tags.ts';
import { dropReclaimed } from './departure.ts';
import { invalid } from './errors.ts';
import { type GivenGroup, Group, type GroupDependencies } from './group.ts';
import { populate } from './members.ts';
import type { Member } from './pool.ts';

interface OnGroup {
  AutoScalingGroupName?: string | undefined;
}

/** The account's groups, with the instances and hooks that the world starts with. */
export class Groups {
  readonly dependencies: GroupDependencies;
  private readonly byName = new Map<string, Group>();

  constructor(dependencies: GroupDependencies) {
    const { world } = dependencies.environment;
    this.dependencies = dependencies;
    for (const given of world.AutoScalingGroups) populate(this.add(given), given.Instances);
    for (const policy of world.ScalingPolicies) this.require(policy).policies.all.push(policy);
    for (const hook of world.LifecycleHooks) this.require(hook).hooks.put(hook, LONG_AGO);
    dependencies.ec2.machines
      .on(
        'booted',
        this.forMember((group, member) => group.lifecycle.noteBoot(member)),
      )
      .on('reclaimed', this.forMember(dropReclaimed));
  }

  add(given: GivenGroup): Group {
    const group = new Group(this.dependencies, given);
    this.byName.set(group.name, group);
    group.wake();
    return group;
  }

  all(): Group[] {
    return [...this.byName.values()];
  }

  get(name: string): Group | undefined {
    return this.byName.get(name);
  }

  require({ AutoScalingGroupName: name = '' }: OnGroup): Group {
    const group = this.byName.get(name);
    if (!group) throw invalid(`AutoScalingGroup name not found - AutoScalingGroup ${name} not found`);
    return group;
  }

  /** The IAM permissions that an operation needs to change a group. */
  needs(operation: string): (input: OnGroup) => Permission[] {
    return ({ AutoScalingGroupName: name = '' }) => {
      const group = this.byName.get(name);
      const resource =
        group?.arn ??
        arnOf(this.dependencies.environment.world, 'autoscaling', `autoScalingGroup:*:autoScalingGroupName/${name}`);
      const context = resourceTagKeys('autoscaling:ResourceTag', group?.attributes.Tags);
      return [{ action: `autoscaling:${operation}`, resource, context }];
    };
  }

  private forMember(act: (group: Group, member: Member) => void): (machine: Machine) => void {
    return (machine) => {
      const group = this.byName.get(machine.group);
      const member = group?.members.get(machine.id);
      if (group && member) act(group, member);
    };
  }
}
