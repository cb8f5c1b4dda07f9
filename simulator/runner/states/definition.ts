// Where aws-local-stepfunctions departs from AWS, the definition is adapted so that the outcome is AWS's.
import { NotModelled } from '../../aws/service.ts';

/** The fields of a state that the runner reads. The library reads the rest. */
export interface State {
  Type: string;
  Resource?: string;
  Parameters?: unknown;
  ResultPath?: string | null;
  TimeoutSeconds?: number;
  TimeoutSecondsPath?: string;
  Retry?: { ErrorEquals: string[] }[];
  Catch?: { ErrorEquals: string[]; ResultPath?: string | null }[];
}

export interface Definition {
  StartAt: string;
  States: Record<string, State>;
  TimeoutSeconds?: number;
}

/** What the handler of an adapted Task state is given. */
export interface TaskCall {
  parameters: Record<string, unknown>;
  timeoutSeconds: unknown;
}

/** AWS's default for a task. The library's is 60. */
const NO_TIMEOUT = 99_999_999;
const STATE_TYPES = ['Task', 'Choice', 'Wait', 'Pass', 'Succeed', 'Fail'];
/** The library would ignore these without a word. */
const UNKNOWN_FIELDS = ['Arguments', 'Output', 'Assign', 'HeartbeatSeconds', 'HeartbeatSecondsPath', 'Credentials'];

export function adaptDefinition(definition: Definition): Definition {
  const States = Object.entries(definition.States).map(([name, state]) => {
    const unknown = STATE_TYPES.includes(state.Type) ? UNKNOWN_FIELDS.find((field) => field in state) : state.Type;
    if (unknown) throw new NotModelled(`State ${name} uses ${unknown}, which the simulator does not run.`);
    return [name, withoutRootResultPath(state.Type === 'Task' ? adaptTask(state) : state)];
  });
  return { ...definition, States: Object.fromEntries(States) };
}

// The library looks for TimeoutSecondsPath in the parameters, where AWS looks in the input, and it does not tell a
// task that its time is up. So the time limit goes to the handler, beside the parameters.
function adaptTask({ Parameters, TimeoutSeconds = NO_TIMEOUT, TimeoutSecondsPath, ...state }: State): State {
  return {
    ...state,
    ...(state.Catch && { Catch: state.Catch.map(withoutRootResultPath) }),
    TimeoutSeconds: NO_TIMEOUT + 1,
    Parameters: {
      ...(Parameters === undefined ? { 'parameters.$': '$' } : { parameters: Parameters }),
      ...(TimeoutSecondsPath ? { 'timeoutSeconds.$': TimeoutSecondsPath } : { timeoutSeconds: TimeoutSeconds }),
    },
  };
}

// The library takes "$" for the name of a field.
function withoutRootResultPath<Holder extends { ResultPath?: string | null }>(holder: Holder): Holder {
  return holder.ResultPath === '$' ? { ...holder, ResultPath: undefined } : holder;
}
