import {
  Choice,
  Condition,
  CustomState,
  Fail,
  type IChainable,
  Pass,
  Wait,
  WaitTime,
} from 'aws-cdk-lib/aws-stepfunctions';
import { Duration, Stack } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { TASK_INACTIVE_ERRORS } from './tasks.ts';

const WAKE_RETRY_SECONDS = 10;

/**
 * The state machine that calls a user's `invoke` step, so that no function of ours waits for it. The function's result
 * is left out of the execution's output.
 */
export function stepDefinition(scope: Construct): IChainable {
  // This is a custom state because CDK's LambdaInvoke needs a function that is known at synthesis.
  const invoke = new CustomState(scope, 'InvokeStep', {
    stateJson: {
      Type: 'Task',
      Resource: `arn:${Stack.of(scope).partition}:states:::lambda:invoke`,
      Parameters: { 'FunctionName.$': '$.functionArn', 'Payload.$': '$.payload' },
      TimeoutSecondsPath: '$.timeout',
      ResultPath: null,
      Retry: [
        {
          ErrorEquals: ['Lambda.TooManyRequestsException', 'Lambda.ServiceException', 'Lambda.SdkClientException'],
          IntervalSeconds: 2,
          MaxAttempts: 6,
        },
      ],
    },
  });

  // Retries an inactive function in a loop. A Retry rule cannot take its limit from the input, and would call the
  // function after the step had timed out.
  const wait = Wait.jsonPath(scope, 'LetItWake', { time: WaitTime.duration(Duration.seconds(WAKE_RETRY_SECONDS)) });
  const countDown = Pass.jsonPath(scope, 'CountDown', {
    parameters: {
      'functionArn.$': '$.functionArn',
      'payload.$': '$.payload',
      'timeout.$': `States.MathAdd($.timeout, -${WAKE_RETRY_SECONDS})`,
    },
  });
  const timeLeft = Choice.jsonPath(scope, 'TimeLeft?')
    .when(Condition.numberGreaterThan('$.timeout', WAKE_RETRY_SECONDS), wait.next(countDown).next(invoke))
    .otherwise(Fail.jsonPath(scope, 'StillAsleep', { errorPath: '$.error.Error', causePath: '$.error.Cause' }));
  return invoke.addCatch(timeLeft, { errors: TASK_INACTIVE_ERRORS, resultPath: '$.error' });
}
