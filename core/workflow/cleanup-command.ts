// The `cleanup` command, for when the deployed service cannot end a refresh. It takes over the refresh's stored state
// (the "run"), and undoes its changes from the operator's machine, on the operator's own credentials.
import { readExecution, stopExecution } from '../aws/executions.ts';
import { messageOf } from '../model/errors.ts';
import type { RefreshRecord } from '../model/record.ts';
import { announce } from './announce.ts';
import { readLocks } from './documents/fleet-state.ts';
import type { Run } from './documents/runs.ts';
import { cleanUpStep, promoteStep } from './ending.ts';
import { isRolling } from './owned-run.ts';
import { finishRun } from './record.ts';
import { pollOnce } from './roll.ts';
import type { ServiceConnection } from './service.ts';
import { mayStillWrite, OPERATOR, STEP_TIMEOUT_SECONDS, takeOver } from './take-over.ts';

/**
 * Ends the run and undoes its changes. `pause` is called between polls with the run as it stands, and resolves when the
 * seconds have passed.
 */
export async function undoRun(
  connection: ServiceConnection,
  runId: string,
  operator: string,
  pause: (seconds: number, run: Run) => Promise<void>,
): Promise<RefreshRecord> {
  const owned = await takeOver(connection, runId, OPERATOR + operator, { by: operator, reason: 'cleaned up by hand.' });
  await stopFormerOwner(connection, runId, operator);
  // The stopped execution may still be creating a launch template version, which the cleanup must not miss.
  if (mayStillWrite(owned.run)) await pause(STEP_TIMEOUT_SECONDS, owned.run);
  while (isRolling(owned.run)) await pause((await pollOnce(connection, owned)) ?? 0, owned.run);
  // If the refresh has succeeded after all, this writes its AMI to the fleet's `publish` parameter.
  await promoteStep(connection, owned);
  await cleanUpStep(connection, owned);
  return finishRun(connection, owned, (record) =>
    announce(connection, { type: 'record', record }).catch((error) =>
      connection.log('WARN', `Nobody was notified: ${messageOf(error)}`),
    ),
  );
}

/**
 * Stops the run's execution. While the functions are down it cannot learn that it lost the run, and would keep running
 * the fail-safe, the state machine that removes our lifecycle hooks during an outage.
 */
async function stopFormerOwner({ aws, table, log }: ServiceConnection, runId: string, operator: string): Promise<void> {
  const lock = Object.values(await readLocks(table)).find((each) => each.runId === runId);
  try {
    if (lock && (await readExecution(aws, lock.execution))?.status === 'RUNNING')
      await stopExecution(aws, lock.execution, `${operator} took the refresh over with the cleanup command.`);
  } catch (error) {
    log('WARN', `Stop ${lock?.execution} yourself, or its fail-safe may remove the hooks again: ${messageOf(error)}`);
  }
}
