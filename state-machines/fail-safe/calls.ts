// The building blocks of the fail-safe: calls that Step Functions makes to AWS itself, with no function between.
import {
  Condition,
  Errors,
  type IChainable,
  JsonPath,
  Map as MapState,
  type TaskStateBase,
} from 'aws-cdk-lib/aws-stepfunctions';
import { CallAwsService } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import { Duration } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';

/** Auto Scaling and ECS throttle a caller who makes many calls at once. */
const MAX_CONCURRENT_HOSTS = 5;

interface CallOptions {
  /** Where the reply goes. Without it, the reply is dropped. */
  resultPath?: string;
  resultSelector?: Record<string, string>;
}

/**
 * `operation` is `service:action`, and parameters are in PascalCase for every service. Step Functions gives a throttle
 * and a rejection the same error name, so every failure is tried again a few times.
 */
export function call(
  scope: Construct,
  name: string,
  operation: string,
  parameters: Record<string, unknown>,
  { resultPath = JsonPath.DISCARD, resultSelector }: CallOptions = {},
): TaskStateBase {
  const [service = '', action = ''] = operation.split(':');
  // The role is immutable to CDK's grants, so `iamResources` has no effect. `infra/iam/calls.ts` lists its permissions.
  const task = CallAwsService.jsonPath(scope, name, {
    service,
    action,
    parameters,
    resultPath,
    resultSelector,
    iamResources: ['*'],
  });
  return task.addRetry({ errors: [Errors.ALL], interval: Duration.seconds(1), maxAttempts: 3 });
}

/**
 * A Map state that runs `steps` for each item at `itemsPath`. The input of `steps` is `fields`, in which the path
 * `ITEM` stands for the current item.
 */
export function forEach(
  scope: Construct,
  name: string,
  itemsPath: string,
  fields: Record<string, unknown>,
  steps: IChainable,
  resultPath: string = JsonPath.DISCARD,
): MapState {
  const props = { itemsPath, itemSelector: fields, resultPath, maxConcurrency: MAX_CONCURRENT_HOSTS };
  return MapState.jsonPath(scope, name, props).itemProcessor(steps);
}

export const ITEM = '$$.Map.Item.Value';

/** A comparison with a field that is missing fails the execution, so this checks for the field first. */
export function has(path: string, test: (path: string) => Condition): Condition {
  return Condition.and(Condition.isPresent(path), test(path));
}

export const isTrue = (path: string): Condition => Condition.booleanEquals(path, true);
