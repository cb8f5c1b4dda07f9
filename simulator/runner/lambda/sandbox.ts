import type { Context as LambdaContext } from 'aws-lambda';
import type { Handler } from '../../../functions/handler.ts';
import type { Runtime } from '../../../functions/runtime.ts';
import type { Gateway } from '../../aws/gateway/index.ts';
import type { Place } from '../../aws/place.ts';
import { NotModelled } from '../../aws/service.ts';
import { never } from '../activity.ts';
import { sleep } from '../clock.ts';
import type { StackFunction } from '../stack/types.ts';

/** The time that loading a bundle takes, which Lambda bills but does not count against the timeout. */
const COLD_START_MS = 300;

/** What Lambda answers: JSON, which describes an error if `failed`. */
export interface Reply {
  payload: string;
  failed: boolean;
}

export interface SandboxSupplies {
  place: Place;
  gateway: Pick<Gateway, 'connect'>;
  /** Handler factories by module. */
  code: Record<string, (runtime: Runtime) => Handler>;
  fetch: typeof fetch;
  writeLog(functionName: string, line: string): void;
}

/** One execution environment. It serves one invocation at a time, and none after a crash or a time-out. */
export interface Sandbox {
  invoke(payload: string, requestId: string): Promise<Reply>;
  isAlive(): boolean;
}

export function failure(errorType: string, errorMessage: string): Reply {
  return { payload: JSON.stringify({ errorType, errorMessage }), failed: true };
}

export async function startSandbox(fn: StackFunction, supplies: SandboxSupplies): Promise<Sandbox> {
  const createHandler = supplies.code[fn.module];
  if (!createHandler) throw new NotModelled(`The simulator has no code for the function ${fn.name}.`);
  await sleep(COLD_START_MS);

  let isAlive = true;
  let answer: (reply: Reply) => void = () => {};
  const die = (errorType: string, message: string): void => {
    isAlive = false;
    connection.close();
    answer(failure(errorType, message));
  };
  const connection = supplies.gateway.connect(fn.role, {
    onCrash: () => die('Runtime.ExitError', 'Error: Runtime exited with error: signal: killed'),
  });
  const handler = createHandler({
    env: { ...fn.env, AWS_REGION: supplies.place.region, AWS_LAMBDA_FUNCTION_NAME: fn.name },
    clientSettings: connection.clientSettings,
    fetch: (input, init) => (isAlive ? supplies.fetch(input, init) : never()),
    readFile(path) {
      const content = fn.files[path];
      if (content === undefined) throw new Error(`ENOENT: no such file or directory, open '${path}'`);
      return content;
    },
    writeLog(line) {
      if (isAlive) supplies.writeLog(fn.name, line);
    },
  });

  return {
    isAlive: () => isAlive,
    invoke(payload, requestId) {
      const timer = setTimeout(
        () => die('Sandbox.Timedout', `Error: Task timed out after ${fn.timeoutSeconds.toFixed(2)} seconds`),
        fn.timeoutSeconds * 1000,
      );
      return new Promise<Reply>((resolve) => {
        answer = resolve;
        handler(JSON.parse(payload), contextFor(fn, requestId)).then(
          (result) => resolve({ payload: JSON.stringify(result ?? null), failed: false }),
          (error: unknown) =>
            resolve(error instanceof Error ? failure(error.name, error.message) : failure(typeof error, String(error))),
        );
      }).finally(() => clearTimeout(timer));
    },
  };
}

function contextFor(fn: StackFunction, awsRequestId: string): LambdaContext {
  const deadline = Date.now() + fn.timeoutSeconds * 1000;
  return {
    awsRequestId,
    functionName: fn.name,
    functionVersion: '$LATEST',
    invokedFunctionArn: fn.arn,
    memoryLimitInMB: String(fn.memoryMb),
    getRemainingTimeInMillis: () => deadline - Date.now(),
  } as LambdaContext;
}
