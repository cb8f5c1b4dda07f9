// The states of a refresh between its rollout and its record: Promote publishes the AMI, and CleanUp restores the
// launch template aliases. NoteError and NoteOutage handle errors that a Catch of the state machine caught.
//
// A "run" is one refresh's stored state. Its `progress` is the rollout's state, unset until the first poll, and its
// `ending` is set if something other than the rollout has decided the outcome. A "verdict" is the rollout's decision to
// go back.

import { readsAsDenied } from '../aws/errors.ts';
import { writeParameter } from '../aws/parameters.ts';
import { settleLaunchSettings } from '../launch/settle.ts';
import type { Cause } from '../model/record.ts';
import { quoteLines } from '../rollout/diagnosis/quote.ts';
import { type Verdict, verdictOf } from '../rollout/state/rollout.ts';
import { cannotGoBack, turnBack } from '../rollout/state/turn-back.ts';
import { groupsLeftAlone, wasCostly } from '../rollout/summary.ts';
import type { Cursor, StepResult } from './cursor.ts';
import type { Ending, Run } from './documents/runs.ts';
import { afterFailSafe, keepsChange } from './fail-safe.ts';
import { isRolling, type OwnedRun } from './owned-run.ts';
import { mayPublish } from './publishing.ts';
import type { ServiceConnection } from './service.ts';

/** The state machine retries a failing poll for about ten minutes before that counts as one error. */
const ERRORS_BEFORE_GIVING_UP = 3;
/** A rollout that has made progress this recently carries on, although its polls are failing. */
const RECENT_PROGRESS_MS = 480_000;

export function endingOf({ id, ending, progress }: Run): Ending {
  if (ending) return ending;
  if (progress?.phase.is !== 'done') throw new Error(`Refresh ${id} has not ended.`);
  const verdict = verdictOf(progress);
  return verdict ? { ...verdict, wasCostly: wasCostly(progress) } : { outcome: 'succeeded' };
}

/** After a successful refresh, writes its AMI to the fleet's `publish` parameter. */
export async function promoteStep(connection: ServiceConnection, { run }: OwnedRun): Promise<StepResult> {
  const { fleet, plan } = run;
  if (!fleet.publish || !plan || endingOf(run).outcome !== 'succeeded') return {};
  if (!(await mayPublish(connection, run, fleet.publish, plan.imageId))) return {};
  await writeParameter(connection.aws, fleet.publish, plan.imageId, { overwrite: true });
  return { found: { published: fleet.publish } };
}

/** Puts groups back on $Latest or $Default, and makes those safe to launch. It waits until the rollout has ended. */
export async function cleanUpStep({ aws }: ServiceConnection, owned: OwnedRun): Promise<StepResult> {
  const { id, launchJournal, launch, progress, warnings } = owned.run;
  if (!launchJournal || owned.run.settled || isRolling(owned.run)) return {};
  // The version that the groups end on: the new one (`forward`) or the old one (`back`). A group is left alone if
  // another tool chose its setting, or if its old one cannot be restored.
  const side = progress && !verdictOf(progress) ? ('forward' as const) : ('back' as const);
  const leftAlone = progress ? groupsLeftAlone(progress) : [];
  const ours = launchJournal.groups.filter(({ name }) => !leftAlone.includes(name));
  const ended = Object.fromEntries(ours.map(({ name }) => [name, side]));
  const more = await settleLaunchSettings(aws, launchJournal, launch, ended, id);
  await owned.save({ settled: true, warnings: [...warnings, ...more] });
  return {};
}

/** Turns the error that a Catch caught into a cause. `doing` names the work that failed, such as "Polling". */
export function causeOf(error: Cursor['error'], doing: string): Cause {
  let text = error?.Cause ?? '';
  // Unwrap the error. A Lambda error is JSON inside `Cause`, and a child execution's error wraps that in JSON again.
  for (let inner = parseJson(text); inner?.errorMessage ?? inner?.Cause; inner = parseJson(text))
    text = inner?.errorMessage ?? inner?.Cause ?? '';
  const denied = readsAsDenied(text);
  const next = denied
    ? 'Compare the roles with `fleet-refresh permissions`.'
    : "Read the function's log, and check AWS's health dashboard.";
  return {
    code: denied ? 'access-denied' : 'service-error',
    message: `${doing} kept failing.${quoteLines(text || error?.Error, 3)}\n${next}`,
  };
}

function parseJson(text: string): { errorMessage?: string; Cause?: string } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Runs when a step has failed after all its retries. Decides whether to keep polling, roll back or end the run. */
export async function noteErrorStep(_: ServiceConnection, owned: OwnedRun, { error }: Cursor): Promise<StepResult> {
  const { progress, launchJournal, fleet, warnings } = owned.run;
  if (!progress) {
    // `launchJournal` is saved just before the first write to AWS, so without it there is nothing to roll back.
    const ending = owned.run.ending ?? {
      outcome: launchJournal ? 'rolled-back' : 'refused',
      cause: causeOf(error, 'Preparing the refresh'),
    };
    await owned.save({ ending });
    return { next: 'clean-up' };
  }
  if (progress.phase.is === 'done') {
    const { message } = causeOf(error, `Publishing to ${fleet.publish}`);
    await owned.save({
      warnings: [...warnings.filter(({ code }) => code !== 'not-published'), { code: 'not-published', message }],
    });
    return { next: 'clean-up' };
  }

  // A failing poll may still do part of its work. As long as the rollout makes progress, keep going.
  if (Date.now() - progress.clock.movedAt < RECENT_PROGRESS_MS) return { next: 'roll' };

  const verdict: Verdict = { outcome: 'rolled-back', cause: causeOf(error, 'Polling'), blamesImage: false };
  const errors = (owned.run.errors ?? 0) + 1;
  if (errors >= ERRORS_BEFORE_GIVING_UP) return giveUp(owned, verdictOf(progress) ?? verdict, errors);
  // In the `closing` phase, the rollout only undoes its temporary changes.
  const isUndoing = verdictOf(progress) !== undefined || progress.phase.is === 'closing';
  await owned.save({ errors, progress: isUndoing ? progress : turnBack(progress, verdict, Date.now()) });
  return { next: 'roll' };
}

/**
 * Runs after the fail-safe, a state machine that steps in when polls keep failing, has removed the lifecycle hooks. It
 * records that in the run before any poll runs again.
 */
export async function noteOutageStep(
  connection: ServiceConnection,
  owned: OwnedRun,
  cursor: Cursor,
): Promise<StepResult> {
  const { progress, request } = owned.run;
  if (!progress || progress.phase.is === 'done') return noteErrorStep(connection, owned, cursor);
  const doing = 'The fail-safe had to remove the lifecycle hooks, because polling';
  const verdict: Verdict = { outcome: 'rolled-back', cause: causeOf(cursor.error, doing), blamesImage: false };
  // If this step has been failing too, the whole service was down, which is no sign that polls will fail again.
  const wasDown = cursor.serviceError !== undefined;
  const errors = wasDown ? 0 : (owned.run.errors ?? 0) + 1;
  if (errors >= ERRORS_BEFORE_GIVING_UP) return giveUp(owned, verdictOf(progress) ?? verdict, errors);

  const wasPointedBack = cursor.failSafe?.groups.some(({ pointBack }) => pointBack) === true;
  const isStillOnNewVersion = keepsChange(request, progress) && !wasPointedBack;
  const isWorthResuming = errors <= 1 || progress.phase.is === 'closing';
  const mayGoOn = isStillOnNewVersion && isWorthResuming;
  const now = Date.now();
  const resumed = afterFailSafe(progress, mayGoOn ? undefined : verdict, now);
  // The time that the service was down does not count as a standstill.
  await owned.save({ errors, progress: wasDown ? { ...resumed, clock: { ...resumed.clock, movedAt: now } } : resumed });
  return { next: 'roll' };
}

async function giveUp(owned: OwnedRun, verdict: Verdict, errors: number): Promise<StepResult> {
  const { fleet, ending } = owned.run;
  const why = `The refresh could not undo its changes, and its hooks may block launches. The service keeps trying. To do it on your own credentials, run: fleet-refresh cleanup ${fleet.name}`;
  await owned.save({ errors, ending: ending ?? cannotGoBack(verdict, why) });
  return { next: 'clean-up' };
}
