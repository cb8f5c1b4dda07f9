// The simulator runs state machines with the library aws-local-stepfunctions. Where that departs from AWS, the
// definition is adapted so that the outcome is AWS's.
import { JSONPath } from 'jsonpath-plus';
import { NotModelled } from '../../aws/service.ts';
import { TaskError } from './errors.ts';

/** The fields of a state that the runner reads. The library reads the rest. */
export interface State {
  Type: string;
  Resource?: string;
  Parameters?: unknown;
  ResultSelector?: Record<string, unknown>;
  ResultPath?: string | null;
  ItemProcessor?: Definition;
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

/** AWS's default timeout for a task, which is in effect none. The library's default is 60 seconds. */
const NO_TIMEOUT_SECONDS = 99_999_999;
const STATE_TYPES = ['Task', 'Choice', 'Wait', 'Pass', 'Succeed', 'Fail', 'Map'];
/** Fields that the library would silently ignore, so a definition that uses one is rejected. */
const UNSUPPORTED_FIELDS = ['Arguments', 'Output', 'Assign', 'HeartbeatSeconds', 'HeartbeatSecondsPath', 'Credentials'];

export function adaptDefinition(definition: Definition): Definition {
  const States = Object.entries(definition.States).map(([name, state]) => {
    const unknown = STATE_TYPES.includes(state.Type) ? UNSUPPORTED_FIELDS.find((field) => field in state) : state.Type;
    if (unknown) throw new NotModelled(`State ${name} uses ${unknown}, which the simulator does not run.`);
    if (state.ItemProcessor)
      return [name, withoutRootResultPath({ ...state, ItemProcessor: adaptDefinition(state.ItemProcessor) })];
    return [name, withoutRootResultPath(state.Type === 'Task' ? adaptTask(state) : state)];
  });
  return { ...definition, States: Object.fromEntries(States) };
}

/** Every Task state by name, those inside Map states too. */
export function tasksOf({ States }: Definition): [string, State][] {
  return Object.entries(States).flatMap(([name, state]): [string, State][] => {
    if (state.ItemProcessor) return tasksOf(state.ItemProcessor);
    return state.Type === 'Task' ? [[name, state]] : [];
  });
}

/** In AWS, a path with a wildcard or a filter gives a list, even of nothing. The library fails where it finds nothing. */
export function selectResult({ ResultSelector }: State, result: unknown): unknown {
  if (!ResultSelector) return result;
  const fields = Object.entries(ResultSelector).map(([key, path]) => {
    if (!key.endsWith('.$') || typeof path !== 'string' || !path.startsWith('$.'))
      throw new NotModelled(`The simulator runs only paths in a ResultSelector, and ${key} is none.`);
    const found: unknown[] = JSONPath({ path, json: result as object });
    const isList = /\[[*?]/.test(path);
    if (!isList && found.length === 0) throw new TaskError('States.Runtime', `The JSONPath '${path}' found nothing.`);
    return [key.slice(0, -'.$'.length), isList ? found : found[0]];
  });
  return Object.fromEntries(fields);
}

// The library looks for TimeoutSecondsPath in the parameters, where AWS looks in the input, and it does not tell a
// task that its time is up. So the time limit goes to the handler, beside the parameters.
function adaptTask({
  ResultSelector: _,
  Parameters,
  TimeoutSeconds = NO_TIMEOUT_SECONDS,
  TimeoutSecondsPath,
  ...state
}: State): State {
  return {
    ...state,
    ...(state.Catch && { Catch: state.Catch.map(withoutRootResultPath) }),
    TimeoutSeconds: NO_TIMEOUT_SECONDS + 1,
    Parameters: {
      ...(Parameters === undefined ? { 'parameters.$': '$' } : { parameters: Parameters }),
      ...(TimeoutSecondsPath ? { 'timeoutSeconds.$': TimeoutSecondsPath } : { timeoutSeconds: TimeoutSeconds }),
    },
  };
}

// Drops a ResultPath of "$", which is the default anyway. The library would take it for the name of a field.
function withoutRootResultPath<Holder extends { ResultPath?: string | null }>(holder: Holder): Holder {
  return holder.ResultPath === '$' ? { ...holder, ResultPath: undefined } : holder;
}
