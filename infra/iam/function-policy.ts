import type { Deployment } from '../../core/model/fleet.ts';
import type { FunctionName } from '../../functions/catalog.ts';
import { arnIn, logGroupName } from '../names.ts';
import { CALLS } from './calls.ts';
import { parameters, taskRoles } from './fleet-scopes.ts';
import { type Action, scopesOf } from './scopes.ts';
import { allow, on, type Scope, type Site, type Statement, unique } from './statement.ts';

const LAUNCH: Action[] = ['ec2:CreateTags', 'ec2:RunInstances', 'iam:PassRole'];

/**
 * Further permissions that AWS requires of an action's caller. Auto Scaling, for one, checks that the caller could
 * launch the template:
 * https://docs.aws.amazon.com/autoscaling/ec2/userguide/ec2-auto-scaling-launch-template-permissions.html
 */
const ALSO_NEEDS: Partial<Record<Action, Action[]>> = {
  'autoscaling:StartInstanceRefresh': LAUNCH,
  'autoscaling:UpdateAutoScalingGroup': LAUNCH,
  'ec2:RunInstances': LAUNCH,
  'elasticfilesystem:DescribeMountTargetSecurityGroups': ['ec2:DescribeNetworkInterfaceAttribute'],
  // Elastic Load Balancing checks these for the caller of RegisterTargets:
  // https://docs.aws.amazon.com/elasticloadbalancing/latest/userguide/elb-api-permissions.html
  'elasticloadbalancing:RegisterTargets': [
    'ec2:DescribeInstances',
    'ec2:DescribeInternetGateways',
    'ec2:DescribeSubnets',
    'ec2:DescribeVpcs',
  ],
};

export function functionStatements(role: FunctionName, deployment: Deployment, site: Site): Statement[] {
  const logStreams = arnIn(site, 'logs', `log-group:${logGroupName(role)}:*`);
  return [
    ...allow(['logs:CreateLogStream', 'logs:PutLogEvents'], on([logStreams])),
    ...callStatements(CALLS[role], role, deployment, site),
  ];
}

/** The policy statements that allow these calls, each restricted to the resources that `role` needs. */
export function callStatements(calls: Action[], role: FunctionName, deployment: Deployment, site: Site): Statement[] {
  const scopes = scopesOf(role, deployment, site);
  const actions = unique(calls.flatMap((action) => [action, ...(ALSO_NEEDS[action] ?? [])])).sort();
  const granted = actions.filter((action) => scopes[action].length > 0);
  // Actions on the same resources share a statement, because IAM limits the size of a role's policies.
  const shared = unique(granted.flatMap((action) => scopes[action])).flatMap((entry) =>
    allow(
      granted.filter((action) => scopes[action].includes(entry)),
      [entry],
    ),
  );

  const ifGranted = (action: Action, statements: Statement[]): Statement[] =>
    granted.includes(action) ? statements : [];
  const resolvesAliases =
    granted.includes('ec2:RunInstances') || granted.includes('ec2:DescribeLaunchTemplateVersions');
  return [
    ...shared,
    ...(resolvesAliases ? allow(['ssm:GetParameters'], imageAliases(site)) : []),
    ...ifGranted('ecs:StartTask', allow(['iam:PassRole'], taskRoles(site, deployment.fleets))),
    ...ifGranted('secretsmanager:GetSecretValue', allow(['kms:Decrypt'], keysUsedBy('secretsmanager', site))),
    ...ifGranted('sns:Publish', allow(['kms:Decrypt', 'kms:GenerateDataKey'], keysUsedBy('sns', site))),
  ];
}

/**
 * The KMS key of a secret or topic is not known offline. So any key is allowed, but only through that service, whose
 * own actions are restricted.
 */
function keysUsedBy(service: string, site: Site): Scope {
  return on([arnIn({ ...site, region: '*', account: '*' }, 'kms', 'key/*')], {
    StringLike: { 'kms:ViaService': `${service}.*.amazonaws.com` },
  });
}

/**
 * EC2 resolves a template's `resolve:ssm:` image with the caller's permissions. AWS does not document that it then sets
 * `aws:ViaAWSService`, so AWS's public parameters, which hold no secret, are granted without that condition.
 */
function imageAliases(site: Site): Scope {
  return [
    ...parameters(site, ['/aws/service/*']),
    ...on([arnIn({ ...site, account: '*' }, 'ssm', 'parameter/*')], { Bool: { 'aws:ViaAWSService': 'true' } }),
  ];
}
