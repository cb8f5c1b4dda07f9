// Invokes Lambda functions.
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { Aws } from './connection.ts';
import { FUNCTION_INACTIVE_ERRORS, isNamed } from './errors.ts';

const MAX_WAKE_ATTEMPTS = 60;
const WAKE_RETRY_MS = 10_000;

/** Returns once Lambda has queued the event. Lambda tries a failed invocation twice more. */
export async function invokeLater(aws: Aws, FunctionName: string, event: unknown): Promise<void> {
  const Payload = JSON.stringify(event);
  await aws.client(LambdaClient).send(new InvokeCommand({ FunctionName, InvocationType: 'Event', Payload }));
}

export async function invokeNow<Result>(aws: Aws, FunctionName: string, event: unknown): Promise<Result> {
  const reply = await aws
    .client(LambdaClient)
    .send(new InvokeCommand({ FunctionName, Payload: JSON.stringify(event) }));
  const result = JSON.parse(reply.Payload?.transformToString() || 'null');
  // A function's own error arrives with status 200.
  if (reply.FunctionError) throw new Error(`${FunctionName} failed: ${result?.errorMessage}`);
  return result;
}

/**
 * Repeats `invoke` for up to ten minutes while Lambda reactivates an idle function. Calls `onAsleep` once, at the first
 * failure.
 * https://docs.aws.amazon.com/lambda/latest/dg/functions-states.html
 */
export async function whenAwake<Result>(invoke: () => Promise<Result>, onAsleep: () => void): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await invoke();
    } catch (error) {
      if (!isNamed(error, ...FUNCTION_INACTIVE_ERRORS) || attempt === MAX_WAKE_ATTEMPTS) throw error;
      if (attempt === 1) onAsleep();
      await new Promise((resolve) => setTimeout(resolve, WAKE_RETRY_MS));
    }
  }
}
