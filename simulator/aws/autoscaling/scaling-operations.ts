// The calls that steer how a group scales: its desired capacity, its policies and its processes.
import type * as sdk from '@aws-sdk/client-auto-scaling';
import { pageOf } from '../paging.ts';
import { arnOf } from '../place.ts';
import type { AwsService, Operation } from '../service.ts';
import { dropReclaimed } from './departure.ts';
import { invalid } from './errors.ts';
import { PROCESSES } from './group.ts';
import type { Groups } from './groups.ts';

export function scalingOperations(groups: Groups): AwsService {
  const { environment } = groups.dependencies;
  return {
    SetDesiredCapacity: {
      fields: ['AutoScalingGroupName', 'DesiredCapacity'],
      writes: true,
      needs: groups.needs('SetDesiredCapacity'),
      run(input) {
        const group = groups.require(input);
        const { DesiredCapacity: value = 0 } = input;
        const { MinSize, MaxSize } = group.attributes;
        if (value > MaxSize)
          throw invalid(
            `New SetDesiredCapacity value ${value} is above max value ${MaxSize} for the AutoScalingGroup.`,
          );
        if (value < MinSize)
          throw invalid(
            `New SetDesiredCapacity value ${value} is below min value ${MinSize} for the AutoScalingGroup.`,
          );
        group.scaleTo(value);
        return {};
      },
    } satisfies Operation<sdk.SetDesiredCapacityType, object>,

    DescribePolicies: {
      fields: ['AutoScalingGroupName', 'PolicyNames', 'PolicyTypes', 'MaxRecords', 'NextToken'],
      writes: false,
      run(input) {
        const { PolicyNames: names = [], PolicyTypes: types = [] } = input;
        const found = (input.AutoScalingGroupName ? [groups.require(input)] : groups.all())
          .flatMap((group) => group.policies.all)
          .map((policy) => {
            const path = `autoScalingGroupName/${policy.AutoScalingGroupName}:policyName/${policy.PolicyName}`;
            return {
              ...policy,
              PolicyARN: policy.PolicyARN ?? arnOf(environment.world, 'autoscaling', `scalingPolicy:0:${path}`),
            };
          })
          .filter(
            ({ PolicyName, PolicyARN }) =>
              names.length === 0 || names.includes(PolicyName) || names.includes(PolicyARN),
          )
          .filter(({ PolicyType }) => types.length === 0 || types.includes(PolicyType));
        const request = { token: input.NextToken, requested: input.MaxRecords, byDefault: 50, most: 100 };
        const { items, next } = pageOf(environment.context, found, ({ PolicyARN }) => PolicyARN, request);
        return { ScalingPolicies: items, NextToken: next };
      },
    } satisfies Operation<sdk.DescribePoliciesType, sdk.PoliciesType>,

    SuspendProcesses: {
      fields: ['AutoScalingGroupName', 'ScalingProcesses'],
      writes: true,
      needs: groups.needs('SuspendProcesses'),
      run(input) {
        const group = groups.require(input);
        const SuspensionReason = `User suspended at ${new Date().toISOString().slice(0, 19)}Z`;
        const added = processesOf(input)
          .filter((process) => group.allows(process))
          .map((ProcessName) => ({ ProcessName, SuspensionReason }));
        group.attributes.SuspendedProcesses = [...group.attributes.SuspendedProcesses, ...added];
        return {};
      },
    } satisfies Operation<sdk.ScalingProcessQuery, object>,

    ResumeProcesses: {
      fields: ['AutoScalingGroupName', 'ScalingProcesses'],
      writes: true,
      needs: groups.needs('ResumeProcesses'),
      run(input) {
        const group = groups.require(input);
        const resumed: string[] = processesOf(input);
        const { attributes } = group;
        attributes.SuspendedProcesses = attributes.SuspendedProcesses.filter(
          (each) => !resumed.includes(each.ProcessName),
        );
        for (const member of group.members.values()) if (!member.healthy) dropReclaimed(group, member);
        group.wake();
        return {};
      },
    } satisfies Operation<sdk.ScalingProcessQuery, object>,
  };
}

/** The processes that a request names. As on AWS, naming none means all. */
function processesOf({ ScalingProcesses: named = [] }: sdk.ScalingProcessQuery): (typeof PROCESSES)[number][] {
  const unknown = named.find((name) => !PROCESSES.some((process) => process === name));
  if (unknown !== undefined) throw invalid(`The process ${unknown} is not one of ${PROCESSES.join(', ')}.`);
  return PROCESSES.filter((process) => named.length === 0 || named.includes(process));
}
