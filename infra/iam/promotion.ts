// The only access from one environment to another: a role that reads which AMIs have been proven there.
import { type Environment, PROOFS_PARAMETER, PROOFS_PARTITION } from '../../core/model/environment.ts';
import type { Deployment } from '../../core/model/fleet.ts';
import { arnIn, type RoleName, SERVICE_NAME } from '../names.ts';
import { CALLS } from './calls.ts';
import { parameters } from './fleet-scopes.ts';
import { allow, on, type Site, type Statement, unique } from './statement.ts';

export function proofStatements(site: Site): Statement[] {
  return [
    ...allow(['ssm:GetParameters'], parameters(site, [PROOFS_PARAMETER])),
    ...allow(
      ['dynamodb:Query'],
      on([arnIn(site, 'dynamodb', `table/${site.table}`)], {
        'ForAllValues:StringEquals': { 'dynamodb:LeadingKeys': [PROOFS_PARTITION] },
        Null: { 'dynamodb:LeadingKeys': 'false' },
      }),
    ),
  ];
}

function readerPrefix({ region }: Environment): string {
  return `${SERVICE_NAME}-reader-${region}-`;
}

/**
 * The fixed name of a role that reads an earlier environment's proofs, so that the earlier one can trust it by name.
 * Undefined for other roles.
 */
export function readerName({ environment, fleets }: Deployment, role: RoleName): string | undefined {
  const readsProofs = Object.entries(CALLS).some(([name, calls]) => name === role && calls.includes('sts:AssumeRole'));
  const hasEarlierEnvironment = fleets.some((fleet) => fleet.afterEnvironments);
  return environment && readsProofs && hasEarlierEnvironment ? readerPrefix(environment) + role : undefined;
}

/**
 * The trust policy of the role that reads proofs. IAM rejects a principal that does not exist yet, and stops trusting a
 * role that is recreated. So the principal is the account, and a condition names the roles.
 */
export function proofTrust(followers: Environment[], { partition }: Site): object {
  const iamArn = ({ account }: Environment, resource: string): string => `arn:${partition}:iam::${account}:${resource}`;
  return {
    Principal: { AWS: unique(followers.map((each) => iamArn(each, 'root'))) },
    Condition: {
      ArnLike: { 'aws:PrincipalArn': followers.map((each) => iamArn(each, `role/${readerPrefix(each)}*`)) },
    },
  };
}
