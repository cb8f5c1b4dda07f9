// Routes each task of the refresh state machine to the function that implements it. Before each, it loads the "run",
// the refresh's stored state, and checks that this execution still owns it. A "cursor" is the small state that Step
// Functions passes from one task to the next.
import { isDenied } from '../aws/errors.ts';
import { messageOf, Refusal, refusal } from '../model/errors.ts';
import { awaitApprovalStep, checkApprovalStep, takeTurnStep } from './approval.ts';
import { claim } from './claim.ts';
import { createVersionStep } from './create-version.ts';
import type { Cursor, StepName, StepResult } from './cursor.ts';
import { cleanUpStep, noteErrorStep, noteOutageStep, promoteStep } from './ending.ts';
import { failSafePlanOf } from './fail-safe.ts';
import { loadOwned, type OwnedRun } from './owned-run.ts';
import { discoverStep, preflightStep, renderStep } from './planning.ts';
import { recordStep } from './record.ts';
import type { RefreshService } from './service.ts';

export interface StepEvent {
  step: StepName;
  /** The execution's ARN and start time. */
  owner: string;
  startTime: string;
  /** The execution's input at Claim, and a Cursor after it. */
  state: unknown;
  taskToken?: string;
}

type StepHandler = (service: RefreshService, owned: OwnedRun, cursor: Cursor, event: StepEvent) => Promise<StepResult>;

const STEPS: Record<Exclude<StepName, 'Claim'>, StepHandler> = {
  Discover: storingRefusals(discoverStep),
  RenderUserData: storingRefusals(renderStep),
  Preflight: storingRefusals(preflightStep),
  AwaitApproval: (service, owned, _, { taskToken = '' }) => awaitApprovalStep(service, owned, taskToken),
  CheckApproval: storingRefusals(checkApprovalStep),
  TakeTurn: storingRefusals(takeTurnStep),
  CreateVersion: storingRefusals(createVersionStep),
  NoteError: noteErrorStep,
  NoteOutage: noteOutageStep,
  Promote: promoteStep,
  CleanUp: cleanUpStep,
  Record: recordStep,
};

export async function runStep(service: RefreshService, event: StepEvent): Promise<Cursor> {
  if (event.step === 'Claim') return claim(service, event.owner, event.state, Date.parse(event.startTime));
  const cursor = event.state as Cursor;
  const owned = await loadOwned(service.table, cursor.runId, event.owner);
  const result = await STEPS[event.step](service, owned, cursor, event);
  service.log('INFO', event.step, {
    runId: cursor.runId,
    fleet: owned.run.fleet.name,
    next: result.next,
    outcome: result.record?.outcome,
  });
  // `failSafe` tells the state machine what to undo in the groups if this function stops answering.
  return { runId: cursor.runId, ...result, failSafe: failSafePlanOf(owned.run, Date.now()) };
}

/** A refusal is stored, and then fails its state, so that the console shows which check ended the run. */
function storingRefusals(step: StepHandler): StepHandler {
  return async (service, owned, cursor, event) => {
    try {
      return await step(service, owned, cursor, event);
    } catch (caught) {
      const error = isDenied(caught)
        ? refusal(
            'access-denied',
            `${messageOf(caught)}\nCompare the roles with \`fleet-refresh permissions\`, and deploy again.`,
            { cause: caught },
          )
        : caught;
      if (error instanceof Refusal)
        await owned.save({ ending: { outcome: 'refused', cause: { code: error.code, message: error.message } } });
      throw error;
    }
  };
}
