import type {
  FunctionConfiguration,
  GetFunctionConfigurationRequest,
  InvokeCommandInput,
  InvokeCommandOutput,
} from '@aws-sdk/client-lambda';
import { matchesArn } from '../../aws/iam/patterns.ts';
import { arnOf, type Place } from '../../aws/place.ts';
import { AwsError, type AwsService, type Operation } from '../../aws/service.ts';
import type { Activity } from '../activity.ts';
import { sleep } from '../clock.ts';
import type { StackFunction } from '../stack/types.ts';
import { failure, type Reply, type Sandbox, type SandboxSupplies, startSandbox } from './sandbox.ts';
import type { UserFunctions } from './user-functions.ts';

// https://docs.aws.amazon.com/lambda/latest/dg/gettingstarted-limits.html
const MAX_SYNC_BYTES = 6 * 1024 * 1024;
const MAX_ASYNC_BYTES = 1024 * 1024;
/** A queued event is tried at once, a minute after a failure, and two minutes after the next. */
const ASYNC_DELAYS_MS = [50, 60_000, 120_000];

export interface LambdaSupplies extends SandboxSupplies {
  activity: Activity;
  newId(): string;
  /** The functions that `invoke` steps call, which are not part of the stack. */
  userFunctions: UserFunctions;
}

export interface Lambda {
  service: AwsService;
  usage: { invocations: number; milliseconds: number };
  /** Invocations under way end on the code that they began with. */
  deploy(functions: StackFunction[]): void;
  /** Whether the function's resource policy lets this AWS service invoke it. */
  admits(arn: string, service: string, sourceArn: string): boolean;
  /** While `isDown` is true, the stack's functions fail before they run any code. */
  setDown(isDown: boolean): void;
  invoke(arn: string, payload: string): Promise<Reply>;
  invokeLater(arn: string, payload: string): void;
}

export function createLambda(supplies: LambdaSupplies): Lambda {
  const usage = { invocations: 0, milliseconds: 0 };
  let isDown = false;
  let deployed = new Map<string, { fn: StackFunction; warm: Sandbox[] }>();

  async function run(arn: string, payload: string): Promise<Reply> {
    const target = deployed.get(arn);
    if (!target) return supplies.userFunctions.run(arn, payload);
    if (isDown) return failure('Runtime.ImportModuleError', 'The function is down.');
    const began = Date.now();
    usage.invocations++;
    const sandbox = target.warm.pop() ?? (await startSandbox(target.fn, supplies));
    const reply = await sandbox.invoke(payload, supplies.newId());
    usage.milliseconds += Math.max(1, Date.now() - began);
    if (sandbox.isAlive()) target.warm.push(sandbox);
    if (Buffer.byteLength(reply.payload) <= MAX_SYNC_BYTES) return reply;
    return failure('Function.ResponseSizeTooLarge', 'Response payload size exceeded maximum allowed payload size.');
  }

  /** The ARN of a function that exists. Any ARN outside the stack is taken to be a user's function. */
  function existing(name: string | undefined): string {
    const arn = functionArn(supplies.place, name);
    if (deployed.has(arn) || arn === name) return arn;
    throw new AwsError('ResourceNotFoundException', `Function not found: ${arn}`, 404);
  }

  function invoke(arn: string, payload: string): Promise<Reply> {
    const reply = run(arn, payload);
    supplies.activity.track(`an invocation of ${arn}`, reply);
    return reply;
  }

  function invokeLater(arn: string, payload: string): void {
    const deliver = async (): Promise<void> => {
      for (const delay of ASYNC_DELAYS_MS) {
        await sleep(delay);
        if (!(await run(arn, payload)).failed) return;
      }
    };
    supplies.activity.track(`a queued invocation of ${arn}`, deliver());
  }

  const Invoke: Operation<InvokeCommandInput, Omit<InvokeCommandOutput, 'Payload'> & { Payload?: Uint8Array }> = {
    fields: ['FunctionName', 'InvocationType', 'Payload'],
    writes: ({ InvocationType }) => InvocationType === 'Event',
    needs: ({ FunctionName }) => [
      { action: 'lambda:InvokeFunction', resource: functionArn(supplies.place, FunctionName) },
    ],
    async run({ FunctionName, InvocationType, Payload }) {
      const arn = existing(FunctionName);
      if (InvocationType === 'DryRun') return { StatusCode: 204 };
      if (!deployed.has(arn)) supplies.userFunctions.wake(arn);
      if (InvocationType === 'Event') {
        invokeLater(arn, checkedPayload(Payload, MAX_ASYNC_BYTES));
        return { StatusCode: 202 };
      }
      const { payload, failed } = await invoke(arn, checkedPayload(Payload, MAX_SYNC_BYTES));
      const FunctionError = failed ? 'Unhandled' : undefined;
      return { StatusCode: 200, ExecutedVersion: '$LATEST', FunctionError, Payload: Buffer.from(payload) };
    },
  };

  const GetFunctionConfiguration: Operation<GetFunctionConfigurationRequest, FunctionConfiguration> = {
    fields: ['FunctionName'],
    writes: false,
    needs: ({ FunctionName }) => [
      { action: 'lambda:GetFunctionConfiguration', resource: functionArn(supplies.place, FunctionName) },
    ],
    run({ FunctionName }) {
      const FunctionArn = existing(FunctionName);
      return {
        FunctionArn,
        ...(deployed.has(FunctionArn) ? { State: 'Active' } : supplies.userFunctions.stateOf(FunctionArn)),
      };
    },
  };

  return {
    service: { Invoke, GetFunctionConfiguration },
    usage,
    invoke,
    invokeLater,
    setDown(down) {
      isDown = down;
    },
    deploy(functions) {
      // Through an alias, a function sees the alias in its own ARN.
      const qualified = functions.flatMap((fn) => fn.aliases.map((alias) => ({ ...fn, arn: `${fn.arn}:${alias}` })));
      deployed = new Map([...functions, ...qualified].map((fn) => [fn.arn, { fn, warm: [] }]));
    },
    admits: (arn, service, sourceArn) =>
      (deployed.get(arn)?.fn.invokers ?? []).some(
        (invoker) => invoker.service === service && matchesArn(invoker.sourceArn, sourceArn),
      ),
  };
}

function functionArn(place: Place, name = ''): string {
  return name.startsWith('arn:') ? name : arnOf(place, 'lambda', `function:${name}`);
}

function checkedPayload(bytes: InvokeCommandInput['Payload'], limit: number): string {
  const payload = Buffer.from((bytes ?? '') as Uint8Array);
  if (payload.length > limit) {
    throw new AwsError('RequestTooLargeException', `Request must be smaller than ${limit} bytes.`, 413);
  }
  const text = payload.toString() || '{}';
  try {
    JSON.parse(text);
  } catch {
    throw new AwsError('InvalidRequestContentException', 'Could not parse request body into json.');
  }
  return text;
}
