import { ExecutionTimeoutError, StateMachine, type StateMachineDefinition } from 'aws-local-stepfunctions';
import { never } from '../activity.ts';
import { sleep } from '../clock.ts';
import { adaptDefinition, type Definition, type State, selectResult, type TaskCall, tasksOf } from './definition.ts';
import { limitWildcards, TaskError } from './errors.ts';

export const MAX_PAYLOAD_BYTES = 262_144;
const MAX_HISTORY_EVENTS = 25_000;

// aws-local-stepfunctions needs Promise.withResolvers, and Node 20 lacks it.
Promise.withResolvers ??= <T>(): PromiseWithResolvers<T> => {
  const resolvers = {} as PromiseWithResolvers<T>;
  resolvers.promise = new Promise<T>((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  return resolvers;
};

export interface Ending {
  status: 'SUCCEEDED' | 'FAILED' | 'TIMED_OUT' | 'ABORTED';
  output?: string;
  error?: string;
  cause?: string;
}

export interface Meter {
  transitions: number;
  historyEvents: number;
  maxPayloadBytes: number;
}

export interface Task {
  resource: string;
  parameters: Record<string, unknown>;
  /** The value of $$.Task.Token for this attempt. */
  token: string;
  /** Aborts when the task times out or its execution is stopped. */
  signal: AbortSignal;
}

export interface Launch {
  definition: Definition;
  input: string;
  /** The Execution and StateMachine parts of the context object. */
  context: Record<string, Record<string, string>>;
  newToken(): string;
  /** Rejects with a TaskError. Anything else that it throws is a fault of the simulation. */
  runTask(task: Task): Promise<unknown>;
  onPayload(payload: string): void;
}

export interface Running {
  meter: Meter;
  /** Rejects only on a fault of the simulation. */
  ended: Promise<Ending>;
  stop(ending: Ending): void;
}

/** Runs one execution of a Standard state machine, counting as AWS does and within AWS's limits. */
export function runExecution(launch: Launch): Running {
  // The start and the end are each billed as a transition, and each is an event of the history.
  const meter: Meter = { transitions: 2, historyEvents: 2, maxPayloadBytes: 0 };
  const { promise: ended, resolve: end, reject: breakDown } = Promise.withResolvers<Ending>();
  const token = { Token: launch.newToken() };
  // A Choice state takes no time, so its EnteredTime is the present. No definition of ours reads that in another state.
  const stateContext = {
    get EnteredTime() {
      return new Date().toISOString();
    },
  };
  let isOver = false;
  // The tasks that are running. There can be several, because a Map state runs its items at once.
  const runningTasks = new Set<AbortController>();

  function stop(ending: Ending): void {
    if (isOver) return;
    isOver = true;
    end(ending);
    run.abort();
    for (const task of runningTasks) task.abort();
  }

  function addHistory(events: number): void {
    meter.historyEvents = Math.min(meter.historyEvents + events, MAX_HISTORY_EVENTS);
    if (meter.historyEvents < MAX_HISTORY_EVENTS) return;
    const cause = `The execution reached the maximum number of history events (${MAX_HISTORY_EVENTS}).`;
    stop({ status: 'FAILED', error: 'States.Runtime', cause });
  }

  function checkSize(state: string, value: unknown): void {
    const payload = JSON.stringify(value);
    const bytes = Buffer.byteLength(payload);
    meter.maxPayloadBytes = Math.max(meter.maxPayloadBytes, bytes);
    launch.onPayload(payload);
    if (bytes <= MAX_PAYLOAD_BYTES) return;
    const cause = `The state/task '${state}' returned a result with a size exceeding the maximum number of bytes service limit.`;
    throw new TaskError('States.DataLimitExceeded', cause);
  }

  async function attempt(name: string, resource: string, { parameters, timeoutSeconds }: TaskCall): Promise<unknown> {
    if (!Number.isInteger(timeoutSeconds) || Number(timeoutSeconds) < 1) {
      throw new TaskError('States.Runtime', `The TimeoutSecondsPath of '${name}' does not give a positive integer.`);
    }
    checkSize(name, parameters);
    // A task adds three history events: scheduled, started and ended. One that waits adds a fourth, submitted.
    addHistory(/\.(sync|waitForTaskToken)/.test(resource) ? 4 : 3);
    if (isOver) return never();
    const control = new AbortController();
    runningTasks.add(control);
    const task = { resource, parameters, token: token.Token, signal: control.signal };
    token.Token = launch.newToken();
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      late.reject(new TaskError('States.Timeout', ''));
      control.abort();
    }, Number(timeoutSeconds) * 1000);
    const result = await Promise.race([late.promise, launch.runTask(task)]).finally(() => {
      clearTimeout(timer);
      runningTasks.delete(control);
    });
    checkSize(name, result);
    return result;
  }

  const handlerFor = (name: string, state: State) => async (call: TaskCall) => {
    // Lets the events of earlier states be counted first. The library also retries a task after an abort.
    await sleep(0);
    if (isOver) return never();
    return attempt(name, state.Resource ?? '', call)
      .then((result) => selectResult(state, result))
      .catch((error: unknown) => {
        if (error instanceof TaskError) throw limitWildcards(error, state);
        breakDown(error);
        return never();
      });
  };

  const handlers = Object.fromEntries(
    tasksOf(launch.definition).map(([name, state]) => [name, handlerFor(name, state)]),
  );
  const definition = adaptDefinition(launch.definition) as StateMachineDefinition;
  const run = new StateMachine(definition, { validationOptions: { noValidate: true } }).run(JSON.parse(launch.input), {
    // Without a handler of ours, the library would call the real Lambda.
    overrides: { taskResourceLocalHandlers: handlers as Record<string, never> },
    context: { ...launch.context, Task: token, State: stateContext },
  });

  async function follow(): Promise<Ending> {
    const result = run.result.then(
      (output): Ending => ({ status: 'SUCCEEDED', output: JSON.stringify(output) }),
      endingOf,
    );
    checkSize(launch.definition.StartAt, JSON.parse(launch.input));
    for await (const event of run.eventLogs) {
      if (event.type === 'StateEntered' || event.type === 'StateRetried') meter.transitions++;
      if (event.type === 'StateEntered' || event.type === 'StateExited') addHistory(1);
      if (event.type === 'MapIterationStarted') addHistory(2);
      if (event.type === 'StateExited') checkSize(event.state.name, event.state.output);
    }
    return result;
  }

  follow().then(stop, (error: Error) => stop({ status: 'FAILED', error: error.name, cause: error.message }));
  return { meter, ended, stop };
}

function endingOf(error: Error): Ending {
  if (error instanceof ExecutionTimeoutError) return { status: 'TIMED_OUT' };
  const { name, message } = error.cause instanceof Error ? error.cause : error;
  return { status: 'FAILED', error: name, cause: message };
}
