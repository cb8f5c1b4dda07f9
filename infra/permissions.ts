// Everything that the stack's roles may do, as plain data. The stack and the `permissions` command both read it here.
import type { Deployment } from '../core/model/fleet.ts';
import { FUNCTIONS } from '../functions/catalog.ts';
import { functionStatements } from './iam/function-policy.ts';
import { machineStatements } from './iam/machine-policy.ts';
import { proofStatements } from './iam/promotion.ts';
import { documentOf, type PolicyDocument, type Site } from './iam/statement.ts';
import { MACHINES, type RoleName } from './names.ts';

/**
 * Placeholders for the values that are known only once the stack is deployed. The `permissions` command prints them.
 */
export const ANY_SITE: Site = {
  partition: '${AWS::Partition}',
  region: '${AWS::Region}',
  account: '${AWS::AccountId}',
  table: '${Table}',
};

/**
 * The policy of each role, by the role's name. The role `proofs` exists only in an environment that later ones read
 * from.
 */
export function permissionsOf(deployment: Deployment, site: Site): Record<RoleName, PolicyDocument> {
  return Object.fromEntries([
    ...FUNCTIONS.map((name) => [name, documentOf(functionStatements(name, deployment, site))]),
    ...MACHINES.map((name) => [`${name}-machine`, documentOf(machineStatements(name, deployment, site))]),
    ...(deployment.environment?.followers.length ? [['proofs', documentOf(proofStatements(site))]] : []),
  ]);
}
