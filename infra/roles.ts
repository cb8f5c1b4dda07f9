import { CfnManagedPolicy, CfnRole, type IRole, Role } from 'aws-cdk-lib/aws-iam';
import { Token } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { proofRoleName } from '../core/model/environment.ts';
import type { Deployment } from '../core/model/fleet.ts';
import { acknowledge } from './acknowledgements.ts';
import { pack } from './iam/packing.ts';
import { proofTrust, readerName } from './iam/promotion.ts';
import { LONGEST_SITE } from './iam/sizes.ts';
import type { Site } from './iam/statement.ts';
import type { RoleName } from './names.ts';
import { permissionsOf } from './permissions.ts';

/**
 * Returns a function that creates a role. The roles are immutable to CDK's own grants, so they hold exactly what the
 * `permissions` command prints.
 */
export function createRoles(parent: Construct, deployment: Deployment, site: Site): (name: RoleName) => IRole {
  const documents = permissionsOf(deployment, site);
  const unknown = (Object.keys(site) as (keyof Site)[]).filter((key) => Token.isUnresolved(site[key]));
  // A value that is known only at deployment is a CDK token here, so it is measured at its longest possible length.
  const measure = (value: unknown): number =>
    unknown.reduce((json, key) => json.replaceAll(site[key], LONGEST_SITE[key]), JSON.stringify(value)).length;

  return (name) => {
    const scope = new Construct(parent, `${name}-role`);
    const { inline, managed } = pack(name, documents[name].Statement, measure);
    const policies = managed.map(
      (policyDocument, n) => new CfnManagedPolicy(scope, `Policy${n + 1}`, { policyDocument }),
    );
    const Service = name.endsWith('-machine') ? 'states.amazonaws.com' : 'lambda.amazonaws.com';
    // The `proofs` role is assumed by later environments. Every other role is assumed by an AWS service.
    const followed = name === 'proofs' ? deployment.environment : undefined;
    const trust = followed ? proofTrust(followed.followers, site) : { Principal: { Service } };
    const role = new CfnRole(scope, 'Resource', {
      roleName: followed ? proofRoleName(followed) : readerName(deployment, name),
      description: `fleet-refresh: ${name}`,
      assumeRolePolicyDocument: {
        Version: '2012-10-17',
        Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', ...trust }],
      },
      permissionsBoundary: deployment.permissionsBoundary,
      // IAM refuses a policy without statements.
      policies: inline.Statement.length > 0 ? [{ policyName: name, policyDocument: inline }] : undefined,
      managedPolicyArns: policies.length > 0 ? policies.map((policy) => policy.ref) : undefined,
    });
    acknowledge(scope, 'AwsSolutions-IAM5');
    return Role.fromRoleArn(scope, 'Closed', role.attrArn, { mutable: false });
  };
}
