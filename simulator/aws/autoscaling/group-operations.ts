import { isDeepStrictEqual } from 'node:util';
import type * as sdk from '@aws-sdk/client-auto-scaling';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import { subnetIdsOf } from '../world/names.ts';
import { causes } from './causes.ts';
import { terminate } from './departure.ts';
import { checkRange, invalid } from './errors.ts';
import type { Group } from './group.ts';
import type { Groups } from './groups.ts';
import type { Member } from './pool.ts';

export const SIZES = ['MinSize', 'MaxSize', 'DesiredCapacity'] as const;
export const ATTRIBUTES = [
  'AvailabilityZoneDistribution',
  'CapacityRebalance',
  'DefaultCooldown',
  'DefaultInstanceWarmup',
  'HealthCheckGracePeriod',
  'HealthCheckType',
  'InstanceMaintenancePolicy',
  'InstanceLifecyclePolicy',
  'NewInstancesProtectedFromScaleIn',
  'ServiceLinkedRoleARN',
  'TerminationPolicies',
] as const;

export function groupOperations(groups: Groups): AwsService {
  const { settings } = groups.dependencies;
  const groupOf = (instanceId = ''): Group | undefined => groups.all().find(({ members }) => members.has(instanceId));

  return {
    UpdateAutoScalingGroup: {
      fields: [
        'AutoScalingGroupName',
        'LaunchTemplate',
        'LaunchConfigurationName',
        'MixedInstancesPolicy',
        ...SIZES,
        ...ATTRIBUTES,
      ],
      writes: true,
      needs: groups.needs('UpdateAutoScalingGroup'),
      run(input, caller) {
        const group = groups.require(input);
        const { MinSize, MaxSize, DesiredCapacity } = sizesAfter(group.attributes, input);
        const setting = settings.requested(input, group.setting);
        if (setting) {
          const { desired, status } = group.activeRefresh ?? {};
          if (desired && !(status === 'Pending' && isDeepStrictEqual(setting, group.setting)))
            throw invalid(
              'An active instance refresh with a desired configuration exists. All configuration options derived from the desired configuration are not available for update while the instance refresh is active.',
            );
          settings.tryLaunch(setting, caller, subnetIdsOf(group.attributes)[0]);
          group.setting = setting;
        }
        const changed = ATTRIBUTES.filter((name) => input[name] !== undefined).map((name) => [name, input[name]]);
        Object.assign(group.attributes, { MinSize, MaxSize }, Object.fromEntries(changed));
        const sizes = `min: ${MinSize}, max: ${MaxSize}, desired: ${DesiredCapacity}`;
        group.scaleTo(DesiredCapacity, `a user request update of AutoScalingGroup constraints to ${sizes}`);
        return {};
      },
    } satisfies Operation<sdk.UpdateAutoScalingGroupType, object>,

    SetInstanceProtection: {
      fields: ['AutoScalingGroupName', 'InstanceIds', 'ProtectedFromScaleIn'],
      writes: true,
      needs: groups.needs('SetInstanceProtection'),
      run(input) {
        const group = groups.require(input);
        const { InstanceIds = [], ProtectedFromScaleIn = false } = input;
        checkRange('instanceIds', InstanceIds.length, 1, 50);
        for (const member of InstanceIds.map((id) => protectable(group, id))) member.protected = ProtectedFromScaleIn;
        group.wake();
        return {};
      },
    } satisfies Operation<sdk.SetInstanceProtectionQuery, object>,

    TerminateInstanceInAutoScalingGroup: {
      fields: ['InstanceId', 'ShouldDecrementDesiredCapacity'],
      writes: true,
      needs: ({ InstanceId }) =>
        groups.needs('TerminateInstanceInAutoScalingGroup')({ AutoScalingGroupName: groupOf(InstanceId)?.name }),
      run({ InstanceId = '', ShouldDecrementDesiredCapacity }) {
        const group = groupOf(InstanceId);
        const member = group?.members.get(InstanceId);
        if (!group || !member)
          throw invalid(`Instance Id not found - No managed instance found for instance ID: ${InstanceId}`);
        if (member.phase === 'leaving')
          throw new AwsError('ScalingActivityInProgress', `Activity ${member.activity?.ActivityId} is in progress.`);
        if (ShouldDecrementDesiredCapacity && member.state.endsWith(':Retained'))
          throw invalid(`${InstanceId} is retained, so terminating it cannot lower the desired capacity.`);
        const from = group.attributes.DesiredCapacity;
        const shrinking = ShouldDecrementDesiredCapacity ? { from, to: from - member.weight } : undefined;
        if (shrinking) {
          group.scaleTo(sizesAfter(group.attributes, { DesiredCapacity: shrinking.to }).DesiredCapacity);
          // This termination is itself the scale-in, so the group must not remove another instance.
          if (group.resize) group.resize.owed -= member.weight;
        }
        terminate(group, member, causes.user(InstanceId, shrinking));
        return { Activity: member.activity };
      },
    } satisfies Operation<sdk.TerminateInstanceInAutoScalingGroupType, sdk.ActivityType>,
  };
}

type Sizes = Pick<Group['attributes'], (typeof SIZES)[number]>;

/** The sizes after an update. Unless the request sets the desired capacity, AWS moves it to within the new bounds. */
export function sizesAfter(attributes: Sizes, request: Partial<Sizes>): Sizes {
  const { MinSize = attributes.MinSize, MaxSize = attributes.MaxSize } = request;
  const { DesiredCapacity = Math.min(MaxSize, Math.max(MinSize, attributes.DesiredCapacity)) } = request;
  if (MaxSize < MinSize) throw invalid(`Max bound, ${MaxSize}, must be greater than or equal to min bound, ${MinSize}`);
  if (DesiredCapacity < MinSize || DesiredCapacity > MaxSize)
    throw invalid(
      `Desired capacity:${DesiredCapacity} must be between the specified min size:${MinSize} and max size:${MaxSize}`,
    );
  return { MinSize, MaxSize, DesiredCapacity };
}

/**
 * Throws unless the instance is in service or standby. One such instance fails the whole SetInstanceProtection call.
 */
function protectable(group: Group, instanceId: string): Member {
  const member = group.members.get(instanceId);
  if (!member) throw invalid(`The instance ${instanceId} is not part of Auto Scaling group ${group.name}.`);
  if (member.state !== 'InService' && member.state !== 'Standby')
    throw invalid(`The instance ${instanceId} is not in InService or EnteringStandby or Standby.`);
  return member;
}
