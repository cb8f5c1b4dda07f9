import type * as sdk from '@aws-sdk/client-auto-scaling';
import type { z } from 'zod';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import { autoScalingGroup, lifecycleHook } from '../world/compute.ts';
import { subnetIdsOf } from '../world/names.ts';
import { causes } from './causes.ts';
import { checked, invalid } from './errors.ts';
import { ATTRIBUTES, SIZES, sizesAfter } from './group-operations.ts';
import type { Groups } from './groups.ts';
import { TERMINATING } from './hooks.ts';

export function groupCreation(groups: Groups): AwsService {
  const { settings, ec2, targetGroups } = groups.dependencies;

  function checkReferences(given: z.output<typeof autoScalingGroup>): void {
    const subnets = subnetIdsOf(given);
    if (subnets.length === 0 && !given.AvailabilityZones?.length)
      throw invalid('At least one Availability Zone or VPC Subnet is required.');
    // A world that lists no subnets accepts any subnet ID.
    const unknown = subnets.find((id) => ec2.network.subnets.size > 0 && !ec2.network.subnets.has(id));
    if (unknown) throw invalid(`The subnet ID '${unknown}' does not exist`);
    if (!given.TargetGroupARNs.every((arn) => targetGroups.get(arn)))
      throw invalid('One or more target groups not found. Validating load balancer configuration failed.');
  }

  return {
    CreateAutoScalingGroup: {
      fields: [
        'AutoScalingGroupName',
        'LaunchTemplate',
        'LaunchConfigurationName',
        'MixedInstancesPolicy',
        'AvailabilityZones',
        'VPCZoneIdentifier',
        'TargetGroupARNs',
        'LifecycleHookSpecificationList',
        'DesiredCapacityType',
        'Tags',
        ...SIZES,
        ...ATTRIBUTES,
      ],
      writes: true,
      needs: groups.needs('CreateAutoScalingGroup'),
      run({ LifecycleHookSpecificationList = [], ...request }, caller) {
        const { AutoScalingGroupName = '' } = request;
        if (groups.get(AutoScalingGroupName))
          throw new AwsError(
            'AlreadyExists',
            `AutoScalingGroup by this name already exists - A group with the name ${AutoScalingGroupName} already exists`,
          );
        const given = checked(autoScalingGroup, { ...request, CreatedTime: new Date() });
        const { DesiredCapacity } = sizesAfter(given, given);
        const hooks = LifecycleHookSpecificationList.map((hook) =>
          checked(lifecycleHook, { ...hook, AutoScalingGroupName }),
        );
        const canAbandon = hooks.some(
          (hook) => hook.LifecycleTransition === TERMINATING && hook.DefaultResult === 'ABANDON',
        );
        if (request.InstanceLifecyclePolicy && !canAbandon)
          throw new AwsError(
            'InvalidQueryParameter',
            'A lifecycle policy needs a termination hook that abandons by default.',
          );
        const setting = settings.requested(request, {});
        if (!setting)
          throw invalid(
            'Valid requests must contain either LaunchTemplate, LaunchConfigurationName or MixedInstancesPolicy.',
          );
        checkReferences(given);
        settings.tryLaunch(setting, caller, subnetIdsOf(given)[0]);
        const group = groups.add(given);
        group.resize = {
          cause: causes.resize('a user request created an AutoScalingGroup', 0, DesiredCapacity),
          owed: 0,
        };
        for (const hook of hooks) group.hooks.put(hook, Date.now());
        return {};
      },
    } satisfies Operation<sdk.CreateAutoScalingGroupType, object>,
  };
}
