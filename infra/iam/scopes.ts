// For each IAM action, the resources and conditions to which it is restricted. Which of those an action supports comes
// from https://docs.aws.amazon.com/service-authorization/latest/reference/
import { proofRoleArn } from '../../core/model/environment.ts';
import type { Deployment, Fleet } from '../../core/model/fleet.ts';
import { type FunctionName, SERVICE_PARAMETER, TABLE_PARAMETER } from '../../functions/catalog.ts';
import { arnIn, functionName, machineArn, machineName } from '../names.ts';
import * as named from './fleet-scopes.ts';
import { on, type Scope, type Site } from './statement.ts';

export type Action = keyof ReturnType<typeof scopesOf>;

/** For actions that do not support resource-level permissions. */
const ANYWHERE: Scope = on(['*']);

const INVOKES: Partial<Record<FunctionName, FunctionName>> = { webhook: 'command' };

export function scopesOf(role: FunctionName, deployment: Deployment, site: Site) {
  return {
    ...groupScopes(deployment, site),
    ...launchScopes(deployment, site),
    ...clusterScopes(role, deployment, site),
    ...lookupScopes(role, deployment, site),
    ...serviceScopes(role, deployment, site),
  };
}

function each<const Name extends string>(actions: Name[], scope: Scope): Record<Name, Scope> {
  return Object.fromEntries(actions.map((action) => [action, scope])) as Record<Name, Scope>;
}

function groupScopes({ fleets }: Deployment, site: Site) {
  const alarms = fleets.some((fleet) => fleet.rollout.alarms.length > 0);
  return {
    ...each(
      [
        'autoscaling:DescribeAutoScalingGroups',
        'autoscaling:DescribeInstanceRefreshes',
        'autoscaling:DescribeLaunchConfigurations',
        'autoscaling:DescribeLifecycleHooks',
        'autoscaling:DescribePolicies',
        'autoscaling:DescribeScalingActivities',
        'autoscaling:DescribeWarmPool',
        'ec2:DescribeInstanceStatus',
        'ec2:DescribeInstances',
        'ec2:DescribeInternetGateways',
        'ec2:DescribeVpcs',
        'elasticloadbalancing:DescribeTargetHealth',
        'ssm:DescribeInstanceInformation',
        'ssm:GetCommandInvocation',
        'ssm:ListCommandInvocations',
      ],
      ANYWHERE,
    ),
    ...each(
      [
        'autoscaling:CancelInstanceRefresh',
        'autoscaling:CompleteLifecycleAction',
        'autoscaling:DeleteLifecycleHook',
        'autoscaling:PutLifecycleHook',
        'autoscaling:RecordLifecycleActionHeartbeat',
        'autoscaling:ResumeProcesses',
        'autoscaling:SetInstanceProtection',
        'autoscaling:StartInstanceRefresh',
        'autoscaling:SuspendProcesses',
        'autoscaling:TerminateInstanceInAutoScalingGroup',
        'autoscaling:UpdateAutoScalingGroup',
      ],
      named.groups(site, fleets),
    ),
    // The fleet file names no target groups: they are whichever a group has at the time.
    ...each(
      ['elasticloadbalancing:DeregisterTargets', 'elasticloadbalancing:RegisterTargets'],
      on([arnIn(site, 'elasticloadbalancing', 'targetgroup/*')]),
    ),
    // CloudWatch returns composite alarms only to a caller that may describe every alarm.
    ...each(['cloudwatch:DescribeAlarmHistory', 'cloudwatch:DescribeAlarms'], alarms ? ANYWHERE : []),
    'ec2:GetConsoleOutput': on([arnIn(site, 'ec2', 'instance/*')]),
    'ssm:SendCommand': named.commandTargets(site, fleets),
  };
}

function launchScopes({ fleets }: Deployment, site: Site) {
  const anyOwner = { ...site, account: '*' };
  return {
    ...each(
      [
        'ec2:DescribeImages',
        'ec2:DescribeInstanceTypes',
        'ec2:DescribeLaunchTemplateVersions',
        'ec2:DescribeNetworkInterfaceAttribute',
        'ec2:DescribeSecurityGroups',
        'ec2:DescribeSubnets',
      ],
      ANYWHERE,
    ),
    'ec2:CreateLaunchTemplate': named.newTemplates(site, fleets.filter(makesVersions)),
    ...each(
      ['ec2:CreateLaunchTemplateVersion', 'ec2:ModifyLaunchTemplate'],
      named.templates(site, fleets.filter(makesVersions)),
    ),
    // The service only makes dry runs, which IAM cannot tell from real launches. Images, snapshots and subnets may
    // belong to other accounts.
    'ec2:RunInstances': on([
      arnIn(anyOwner, 'ec2', '*'),
      arnIn(anyOwner, 'license-manager', 'license-configuration:*'),
      arnIn(anyOwner, 'resource-groups', 'group/*'),
    ]),
    'ec2:CreateTags': on([arnIn(site, 'ec2', '*')], {
      StringEquals: { 'ec2:CreateAction': ['CreateLaunchTemplate', 'RunInstances'] },
    }),
    'iam:PassRole': named.instanceRoles(site, fleets),
  };
}

function clusterScopes(role: FunctionName, { fleets }: Deployment, site: Site) {
  const clusters = named.clusterArns(site, fleets);
  const stepTasks = named.taskDefinitions(site, fleets);
  const withEcs = (scope: Scope): Scope => (clusters.length > 0 ? scope : []);
  // Preflight looks for every fleet's instances in every cluster, since the fleet file may have left `cluster` out.
  const toFindHosts = (scope: Scope): Scope => (role === 'prepare' ? scope : withEcs(scope));
  return {
    // These reads cover all clusters, because a host that is missing from its own is looked for in every other.
    ...each(
      [
        'ecs:DescribeCapacityProviders',
        'ecs:DescribeClusters',
        'ecs:DescribeContainerInstances',
        'ecs:ListContainerInstances',
      ],
      toFindHosts(on([arnIn(site, 'ecs', '*')])),
    ),
    ...each(
      [
        'ecs:DescribeServices',
        'ecs:DescribeTasks',
        'ecs:GetTaskProtection',
        'ecs:ListServices',
        'ecs:ListTasks',
        'ecs:StopTask',
        'ecs:UpdateContainerInstancesState',
      ],
      named.inClusters(site, fleets, ['*']),
    ),
    'ecs:DeregisterContainerInstance': on(clusters),
    'ecs:ListClusters': toFindHosts(ANYWHERE),
    'ecs:StartTask': stepTasks,
    'ecs:DescribeTaskDefinition': role === 'rollout' ? withEcs(ANYWHERE) : [],
  };
}

function lookupScopes(role: FunctionName, { fleets }: Deployment, site: Site) {
  const published = named.parameters(site, named.publishedParameters(fleets));
  const images = named.parameters(site, named.imageParameters(fleets));
  const discovered = role === 'prepare' ? named.parameters(site, named.discoveredParameters(fleets)) : [];
  const pipelines = named.pipelines(site, fleets);
  return {
    // EFS reads are not restricted, because the IDs are not known at deployment. File systems are found by tag or
    // creation token, or named in user data that the fleet file does not hold.
    ...each(
      [
        'elasticfilesystem:DescribeAccessPoints',
        'elasticfilesystem:DescribeFileSystems',
        'elasticfilesystem:DescribeMountTargetSecurityGroups',
        'elasticfilesystem:DescribeMountTargets',
      ],
      ANYWHERE,
    ),
    'ssm:GetParameters':
      role === 'guard'
        ? named.parameters(site, [SERVICE_PARAMETER, TABLE_PARAMETER])
        : [...images, ...discovered, ...(role === 'command' ? [] : published)],
    'ssm:GetParameterHistory': images,
    'ssm:PutParameter': role === 'guard' ? named.parameters(site, [TABLE_PARAMETER]) : published,
    // An image rule by name, tags or parameter can match an AMI from any Image Builder build, whose test result is then
    // read.
    'imagebuilder:GetImage': on(
      fleets.some(({ follow, image }) => !follow && !image.pipeline) ? [arnIn(site, 'imagebuilder', 'image/*')] : [],
    ),
    'imagebuilder:ListImagePipelineImages': pipelines,
    'imagebuilder:ListImagePipelines': pipelines.length > 0 ? ANYWHERE : [],
  };
}

function serviceScopes(role: FunctionName, deployment: Deployment, site: Site) {
  const machine = role === 'rollout' ? 'step' : 'refresh';
  return {
    ...each(
      ['dynamodb:GetItem', 'dynamodb:PutItem', 'dynamodb:Query'],
      on([arnIn(site, 'dynamodb', `table/${site.table}`)]),
    ),
    'dynamodb:ListTables': ANYWHERE,
    'events:PutEvents': on([arnIn(site, 'events', 'event-bus/default')], {
      // `events:source` holds one value for each entry of the request. ForAllValues alone would also pass a request
      // that lacks the key, so the Null condition requires it.
      'ForAllValues:StringEquals': { 'events:source': 'fleet-refresh' },
      Null: { 'events:source': 'false' },
    }),
    'lambda:InvokeFunction': on([arnIn(site, 'lambda', `function:${functionName(INVOKES[role] ?? 'notify')}`)]),
    'secretsmanager:GetSecretValue': on(named.secretArns(site, secretsOf(role, deployment))),
    'sns:Publish': on(deployment.notify ? [deployment.notify.topic] : []),
    'sts:AssumeRole': on(
      deployment.fleets
        .flatMap((fleet) => fleet.afterEnvironments ?? [])
        .map((each) => proofRoleArn(site.partition, each)),
    ),
    'states:DescribeExecution': on([arnIn(site, 'states', `execution:${machineName(machine)}:*`)]),
    'states:SendTaskSuccess': ANYWHERE,
    'states:StartExecution': on([machineArn(site, machine)]),
  };
}

function secretsOf(role: FunctionName, { slack, webhook }: Deployment): string[] {
  return [slack, role === 'webhook' ? webhook : undefined].flatMap((channel) => channel?.secret ?? []);
}

function makesVersions({ follow }: Fleet): boolean {
  return !follow;
}
