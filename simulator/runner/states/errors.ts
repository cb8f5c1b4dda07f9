/** The parts of a state that say which errors it handles. */
type Handlers = Partial<Record<'Retry' | 'Catch', { ErrorEquals: string[] }[]>>;

/** A task's failure. Retry and Catch match its name, and the message becomes the Cause. */
export class TaskError extends Error {
  isRetryable = true;
  isCatchable = true;

  constructor(name: string, cause: string) {
    super(cause);
    this.name = name;
  }
}

/** The wildcards that do not match an error: https://docs.aws.amazon.com/step-functions/latest/dg/concepts-error-handling.html */
const MISSED_BY: Record<string, string[]> = {
  'States.Timeout': ['States.TaskFailed'],
  'States.DataLimitExceeded': ['States.TaskFailed', 'States.ALL'],
  'States.Runtime': ['States.TaskFailed', 'States.ALL', 'States.Runtime'],
};

/**
 * Keeps a wildcard such as States.ALL from matching an error that it misses on AWS. The library lets every wildcard
 * match what a handler throws, unless the error itself says otherwise.
 */
export function limitWildcards(error: TaskError, state: Handlers): TaskError {
  const names = [error.name, 'States.TaskFailed', 'States.ALL'].filter(
    (name) => !MISSED_BY[error.name]?.includes(name),
  );
  const isMatched = (rules: Handlers['Retry'] = []): boolean =>
    rules.some(({ ErrorEquals }) => ErrorEquals.some((name) => names.includes(name)));
  error.isRetryable = isMatched(state.Retry);
  error.isCatchable = isMatched(state.Catch);
  return error;
}
