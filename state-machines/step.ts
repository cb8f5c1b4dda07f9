import { CustomState, type IChainable } from 'aws-cdk-lib/aws-stepfunctions';
import { Stack } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';

/** Calls a user's `invoke` step, so that no function of ours waits on it. The result stays out of the history's output. */
export function stepDefinition(scope: Construct): IChainable {
  // CDK's LambdaInvoke wants a function that is known at synthesis.
  return new CustomState(scope, 'InvokeStep', {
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
}
