// What the fail-safe does to a group as a whole. The state holds the group's `FailSafeGroupPlan` in `$.plan`.
import {
  Choice,
  Condition,
  type IChainable,
  JsonPath,
  type Map as MapState,
  Pass,
  Result,
  type TaskStateBase,
} from 'aws-cdk-lib/aws-stepfunctions';

import type { Construct } from 'constructs';
import { call, forEach, has, ITEM } from './calls.ts';
import { reactivateHost } from './hosts.ts';

export const GROUP = { 'AutoScalingGroupName.$': '$.plan.name' };
/** The fields that every chain in `hosts.ts` reads. */
export const HOST = { 'host.$': ITEM, 'group.$': '$.plan.name', 'cluster.$': '$.plan.cluster' };

/**
 * Makes a call that must succeed. If it fails, this round ends for the group, and the lifecycle hooks stay in place.
 */
export type EssentialCall = (
  name: string,
  operation: string,
  parameters: Record<string, unknown>,
  resultPath?: string,
) => TaskStateBase;

/** Cancels the active instance refresh, if it is ours. */
export function cancelOurRefresh(scope: Construct, essential: EssentialCall, next: IChainable): IChainable {
  // AWS lists the active refresh first.
  const refresh = '$.refreshes.InstanceRefreshes[0]';
  const isOneOf = (path: string, values: string[]): Condition =>
    has(path, () => Condition.or(...values.map((value) => Condition.stringEquals(path, value))));
  const hasOurId = has('$.plan.refreshId', (path) =>
    Condition.stringEqualsJsonPath(path, `${refresh}.InstanceRefreshId`),
  );
  // A poll can start an instance refresh and die before it returns the ID, so ours is also recognised by its
  // preferences. Keep this in step with `toRefresh` in core/aws/refreshes.ts.
  const hasOurPreferences = Condition.and(
    has(`${refresh}.Preferences.InstanceWarmup`, (path) => Condition.numberEquals(path, 0)),
    isOneOf(`${refresh}.Preferences.ScaleInProtectedInstances`, ['Refresh', 'Ignore']),
    Condition.not(Condition.isPresent(`${refresh}.DesiredConfiguration`)),
  );
  const isOursAndActive = Condition.and(
    isOneOf(`${refresh}.Status`, ['Pending', 'InProgress']),
    Condition.or(hasOurId, hasOurPreferences),
  );
  const cancel = essential('CancelRefresh', 'autoscaling:cancelInstanceRefresh', {
    ...GROUP,
    WaitForTransitioningInstances: false,
  });
  return essential(
    'ReadRefresh',
    'autoscaling:describeInstanceRefreshes',
    { ...GROUP, MaxRecords: 1 },
    '$.refreshes',
  ).next(Choice.jsonPath(scope, 'OurRefresh?').when(isOursAndActive, cancel.next(next)).otherwise(next));
}

/** Leaves the group's launch templates, target groups and hosts in `$.live`. */
export function readGroup(scope: Construct, name: string, failed: IChainable, next: IChainable): IChainable {
  const group = '$.AutoScalingGroups[*]';
  const hostsIn = (state: string): string => `${group}.Instances[?(@.LifecycleState == '${state}')].InstanceId`;
  // Each of these paths gives a list, which is empty where the group lacks the field.
  const resultSelector = {
    'template.$': `${group}.LaunchTemplate`,
    'mixedTemplate.$': `${group}.MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification`,
    'targetGroups.$': `${group}.TargetGroupARNs[*]`,
    'inService.$': hostsIn('InService'),
    'held.$': hostsIn('Pending:Wait'),
    'leaving.$': hostsIn('Terminating:Wait'),
    'aboutToLeave.$': hostsIn('Terminating'),
  };
  const parameters = { 'AutoScalingGroupNames.$': 'States.Array($.plan.name)' };
  const read = call(scope, name, 'autoscaling:describeAutoScalingGroups', parameters, {
    resultPath: '$.live',
    resultSelector,
  });
  // The description of a group of about 800 hosts exceeds a state's 256 KB limit. The last poll's view is then used
  // instead.
  const recall = Pass.jsonPath(scope, `${name}FromPlan`, {
    resultPath: '$.live',
    parameters: {
      isRecalled: true,
      targetGroups: [],
      'inService.$': '$.plan.reactivate',
      'held.$': '$.plan.waiting',
      'leaving.$': '$.plan.waiting',
    },
  });
  read.addCatch(recall.next(next), { errors: ['States.DataLimitExceeded'], resultPath: JsonPath.DISCARD });
  read.addCatch(failed, { resultPath: '$.error' });
  return read.next(next);
}

/** Points the group at the old version, if it still launches our new one and the old AMI can launch. Reads `$.live`. */
export function pointBack(scope: Construct, essential: EssentialCall, next: IChainable): IChainable {
  const to = '$.plan.pointBack.to';
  const launchesOurs = (spec: string): Condition =>
    Condition.and(
      has(`${spec}.LaunchTemplateId`, (path) => Condition.stringEqualsJsonPath(path, '$.plan.pointBack.templateId')),
      has(`${spec}.Version`, (path) =>
        Condition.or(
          Condition.stringEqualsJsonPath(path, '$.plan.pointBack.version'),
          // `$Latest` counts as our version too. If a tool has put that alias back, it resolves to our unproven
          // version.
          Condition.stringEquals(path, '$Latest'),
        ),
      ),
    );
  const isMixed = Condition.isPresent(`${to}.MixedInstancesPolicy`);
  const isOurs = Condition.and(
    Condition.isPresent('$.plan.pointBack'),
    Condition.or(
      Condition.isPresent('$.live.isRecalled'),
      Condition.and(isMixed, launchesOurs('$.live.mixedTemplate[0]')),
      Condition.and(Condition.not(isMixed), launchesOurs('$.live.template[0]')),
    ),
  );

  // A filter gives an empty list for an AMI that is gone, where `ImageIds` would give an error.
  const filter = { Name: 'image-id', 'Values.$': 'States.Array($.plan.pointBack.imageId)' };
  const readImage = essential(
    'ReadOldImage',
    'ec2:describeImages',
    { Filters: [filter], IncludeDeprecated: true },
    '$.image',
  );
  const canLaunch = has('$.image.Images[0].State', (path) => Condition.stringEquals(path, 'available'));
  const choice = Choice.jsonPath(scope, 'OldImageCanLaunch?');
  for (const field of ['LaunchTemplate', 'MixedInstancesPolicy', 'LaunchConfigurationName']) {
    const update = essential(`PointBack${field}`, 'autoscaling:updateAutoScalingGroup', {
      ...GROUP,
      [`${field}.$`]: `${to}.${field}`,
    });
    choice.when(Condition.and(canLaunch, Condition.isPresent(`${to}.${field}`)), update.next(next));
  }
  return Choice.jsonPath(scope, 'LaunchesOurVersion?')
    .when(isOurs, readImage.next(choice.otherwise(next)))
    .otherwise(next);
}

/**
 * Undoes the refresh's temporary changes: trial drains, suspended processes, scale-in protection and early target
 * registration. Failures are ignored, because they are no reason to keep blocking launches.
 */
export function undoTemporaryChanges(scope: Construct, next: IChainable): IChainable {
  const attemptForEach = (
    name: string,
    items: string,
    operation: string,
    request: Record<string, unknown>,
  ): MapState => {
    const done = Pass.jsonPath(scope, `${name}Done`, { result: Result.fromString('done') });
    // Only the Map state can see its item, so it builds the request, and the call passes each field on.
    const fields = Object.keys(request).map((key) => key.replace('.$', ''));
    const parameters = Object.fromEntries(fields.map((field) => [`${field}.$`, `$.${field}`]));
    const attempt = call(scope, name, operation, parameters).addCatch(done);
    return forEach(scope, `${name}Each`, items, request, attempt.next(done));
  };
  const reactivate = forEach(
    scope,
    'ReactivateTrialHosts',
    '$.plan.reactivate',
    { ...HOST, 'isInService.$': `States.ArrayContains($.live.inService, ${ITEM})` },
    reactivateHost(scope),
  );
  const resume = attemptForEach('ResumeProcess', '$.plan.resume', 'autoscaling:resumeProcesses', {
    ...GROUP,
    'ScalingProcesses.$': `States.Array(${ITEM})`,
  });
  const unprotect = attemptForEach('UnprotectFailedHost', '$.plan.unprotect', 'autoscaling:setInstanceProtection', {
    ...GROUP,
    'InstanceIds.$': `States.Array(${ITEM})`,
    ProtectedFromScaleIn: false,
  });
  const deregister = attemptForEach(
    'DeregisterHeldHosts',
    '$.live.targetGroups',
    'elasticloadbalancingv2:deregisterTargets',
    { 'TargetGroupArn.$': ITEM, 'Targets.$': '$.plan.targets' },
  );
  const hasTargets = Choice.jsonPath(scope, 'HeldHostsAreTargets?')
    .when(Condition.isPresent('$.plan.targets[0]'), deregister.next(next))
    .otherwise(next);
  return reactivate.next(resume).next(unprotect).next(hasTargets);
}
