// Runs the checks of the stack's guard before CloudFormation begins. If the guard itself refuses, the stack rolls back
// or is left in DELETE_FAILED.
import type { Aws } from '../../core/aws/connection.ts';
import { isDenied } from '../../core/aws/errors.ts';
import type { Deployment } from '../../core/model/fleet.ts';
import {
  type Deployed,
  refuseIfRefreshWouldBreak,
  refuseToRemove,
  servedBy,
} from '../../core/triggers/dispatch/guard.ts';
import { readAddress } from '../../functions/address.ts';
import { findLeftTables, refuseToForget } from '../../functions/left-table.ts';
import { describeFailure } from '../failure.ts';
import { printNotes, printWarnings } from '../output.ts';

/**
 * The table that the stack is to use in place of its own: the one given, or else the one that it was last given.
 * A new stack adopts the table that a removed one left.
 */
export async function tableFor(aws: Aws, given: string | undefined): Promise<string | undefined> {
  if (given !== undefined) return given;
  return ifAllowed('which table is in use', findTable(aws));
}

async function findTable(aws: Aws): Promise<string | undefined> {
  const deployed = await readAddress(aws);
  if (deployed) return deployed.isExistingTable && deployed.table;
  const left = await findLeftTables(aws);
  if (left.length > 1) refuseToForget(left);
  const [table] = left;
  if (table) printNotes([`Using the table ${table}, with the quarantines and pauses of an earlier installation.`]);
  return table;
}

export async function checkUpdate(aws: Aws, deployment: Deployment, table: string | undefined): Promise<void> {
  await checkIfDeployed(aws, (deployed) =>
    refuseIfRefreshWouldBreak(aws, deployed, servedBy(deployment, table ?? deployed.table)),
  );
}

export async function checkRemoval(aws: Aws): Promise<void> {
  await checkIfDeployed(aws, (deployed) => refuseToRemove(aws, deployed));
}

async function checkIfDeployed(aws: Aws, ask: (deployed: Deployed) => Promise<void>): Promise<void> {
  const asking = readAddress(aws).then((deployed) => deployed && ask(deployed));
  await ifAllowed('whether a refresh is under way', asking);
}

/**
 * Turns a denied read into a warning. Deploying needs only CDK's roles, so the caller's own credentials may be unable
 * to read anything.
 */
async function ifAllowed<Result>(what: string, read: Promise<Result>): Promise<Result | undefined> {
  try {
    return await read;
  } catch (error) {
    if (!isDenied(error)) throw error;
    printWarnings([`Cannot see ${what}, so only the stack's guard checks that. ${describeFailure(error)}`]);
    return undefined;
  }
}
