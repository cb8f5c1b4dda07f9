// Two custom resources that call the guard function, which refuses a change that would harm a running refresh. One runs
// before any update, and one before any deletion.
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { CfnResource, CustomResource, Duration } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import type { Served } from '../core/triggers/dispatch/guard.ts';
import { RUN_MIGRATIONS } from '../core/workflow/documents/run-migrations.ts';

export const GUARD_TYPE = 'Custom::FleetRefreshGuard';

interface GuardsProps extends Served {
  guard: LambdaFunction;
  /** The resources that the guard function needs to run, and that must therefore be deployed before it is called. */
  needs: Construct[];
}

/** Call this last: it adds a dependency to every resource that is in `scope` by then. */
export function createGuards(
  scope: Construct,
  { guard, needs, fleets, table, grants, permissionsBoundary }: GuardsProps,
): void {
  const create = (id: string, properties?: Record<string, unknown>): CustomResource =>
    new CustomResource(scope, id, {
      resourceType: GUARD_TYPE,
      serviceToken: guard.functionArn,
      serviceTimeout: Duration.minutes(5),
      properties,
    });

  const all = resourcesIn(scope);
  const earlier = new Set([guard.node.defaultChild, ...needs.flatMap(resourcesIn)]);
  const update = create('UpdateGuard', {
    Fleets: fleets,
    Table: table,
    Grants: grants,
    Boundary: permissionsBoundary,
    // A custom resource is called only when a property changes. This one makes a downgrade call the guard, which then
    // refuses because it cannot read a running refresh.
    RunFormat: String(RUN_MIGRATIONS.length + 1),
  });
  for (const resource of all) if (!earlier.has(resource)) resource.node.addDependency(update);

  // The deletion guard depends on everything, so CloudFormation deletes it first, and deletes nothing else if it
  // refuses. Its service token already makes it depend on the guard function.
  create('DeletionGuard').node.addDependency(...all.filter((each) => each !== guard.node.defaultChild), update);
}

function resourcesIn(scope: Construct): CfnResource[] {
  return scope.node.findAll().filter(CfnResource.isCfnResource);
}
