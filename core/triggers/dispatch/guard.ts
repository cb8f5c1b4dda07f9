// Refuses a deployment or removal of the service that would break a refresh under way. The stack's custom resource (the
// guard) enforces this, and the command line runs the same check before it deploys.
import type { Aws } from '../../aws/connection.ts';
import { isNamed, unless } from '../../aws/errors.ts';
import type { Deployment } from '../../model/fleet.ts';
import { openTable } from '../../store/table.ts';
import { readLocks } from '../../workflow/documents/fleet-state.ts';
import { type Run, readRun } from '../../workflow/documents/runs.ts';
import type { ServiceAddress } from '../../workflow/service.ts';
import { grantsOf, isGranted, rightsToPlan, rightsToRoll } from './rights.ts';

/** The fleets, table and permissions of a stack. */
export interface Served {
  fleets: readonly string[];
  table: string;
  /**
   * A hash of each permission that the fleets need. Missing when CloudFormation rolls back to a stack of version 0.1.0.
   */
  grants?: readonly string[];
  permissionsBoundary?: string;
}

/** What the guard needs to know of the service as it is deployed now. */
export type Deployed = Pick<ServiceAddress, 'table' | 'permissionsBoundary'>;

export function servedBy({ fleets, permissionsBoundary }: Deployment, table: string): Served {
  return { fleets: fleets.map(({ name }) => name), table, grants: grantsOf(fleets), permissionsBoundary };
}

/**
 * Throws if going from `deployed` to `next` would leave a refresh unable to finish. Its lifecycle hook would then block
 * every launch of its group. Only a refresh that holds its fleet's lock in the table can have changes to undo, so only
 * those are checked.
 */
export async function refuseIfRefreshWouldBreak(aws: Aws, deployed: Deployed, next: Served): Promise<void> {
  if (next.table !== deployed.table) {
    throw new Error(
      `The service keeps its locks, pauses and history in the table ${deployed.table}, and this would move it to ` +
        `${next.table}. Give --table ${deployed.table} (existingTable in CDK). To change tables, remove the service first.`,
    );
  }
  const table = openTable(aws, deployed.table);
  const isGone = (error: unknown): boolean => isNamed(error, 'ResourceNotFoundException');
  const locks = (await unless(isGone, readLocks(table))) ?? {};
  const stranded: string[] = [];
  for (const [fleet, { runId }] of Object.entries(locks)) {
    if (!next.fleets.includes(fleet)) {
      stranded.push(fleet);
      continue;
    }
    const losses = rightsLostBy((await readRun(table, runId))?.body, deployed, next);
    if (losses.length > 0) stranded.push(`${fleet} (it would lose ${losses.join(', and ')})`);
  }
  if (stranded.length === 0) return;
  throw new Error(
    'A refresh is under way. Wait for it to end, or run `fleet-refresh cancel` (`fleet-refresh cleanup` if the ' +
      `service is down), then try again. Fleets: ${stranded.join(', ')}`,
  );
}

export function refuseToRemove(aws: Aws, { table }: Deployed): Promise<void> {
  return refuseIfRefreshWouldBreak(aws, { table }, { fleets: [], table });
}

/**
 * The permissions that a refresh under way (`run`) needs and the deployment would remove. It keeps its fleet's settings
 * from its start, but acts with the IAM roles of the latest deployment.
 */
function rightsLostBy(run: Run | undefined, deployed: Deployed, { grants, permissionsBoundary }: Served): string[] {
  if (!run || !grants) return [];
  // `run.launch` is set once the refresh has created its template versions. Until then it may still have to plan.
  const needed = [...rightsToRoll(run.fleet), ...(run.launch ? [] : rightsToPlan(run.fleet))];
  const lost = needed.filter((right) => !isGranted(right, grants)).map((right) => `the right to ${right}`);
  // The boundary's policy is not read, so any new boundary counts as a loss. Version 0.1.0 did not store its boundary.
  const before = deployed.permissionsBoundary;
  const isNewBoundary = permissionsBoundary !== undefined && before !== undefined && before !== permissionsBoundary;
  return isNewBoundary ? [...lost, `whatever ${permissionsBoundary} does not allow`] : lost;
}
