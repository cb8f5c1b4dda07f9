import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import {
  Choice,
  Condition,
  Errors,
  Fail,
  type IChainable,
  IntegrationPattern,
  type IStateMachine,
  JsonPath,
  Succeed,
  TaskInput,
  Timeout,
  Wait,
  WaitTime,
} from 'aws-cdk-lib/aws-stepfunctions';
import { LambdaInvoke, StepFunctionsStartExecution } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import type { Construct } from 'constructs';
import type { NextBranch, StepName } from '../core/workflow/cursor.ts';
import { outageStates } from './outage.ts';
import { CANCELLED, invoke, REFUSAL, retryWithBackoff, SUPERSEDED } from './tasks.ts';

export interface Workers {
  prepare: IFunction;
  rollout: IFunction;
}

interface Children {
  roll: IStateMachine;
  failSafe: IStateMachine;
}

const nextIs = (next: NextBranch): Condition => Condition.stringEquals('$.next', next);

/**
 * The state machine for one refresh of one fleet. Only a `Cursor` passes between states: the run's ID and the branch to
 * take next. Everything else is in the table.
 */
export function refreshDefinition(
  scope: Construct,
  { prepare, rollout }: Workers,
  { roll, failSafe }: Children,
): IChainable {
  const owner = JsonPath.executionId;
  const singleTry = (name: StepName, comment: string, state = JsonPath.entirePayload): LambdaInvoke =>
    invoke(scope, name, prepare, { step: name, owner, startTime: JsonPath.executionStartTime, state }, comment);
  const step = (name: StepName, comment: string, state?: string): LambdaInvoke =>
    retryWithBackoff(singleTry(name, comment, state));

  // The input is taken from the context object, which passes it on even when it is `null`.
  const claim = step('Claim', 'Checks the input and takes the lock', JsonPath.executionInput);
  const discover = step('Discover', 'Finds the AMI, the groups, the EFS ID and the other template variables');
  const render = step('RenderUserData', 'Renders the user data and keeps only its digest');
  const preflight = step('Preflight', 'Reports every problem that can be seen before a change');
  const checkApproval = step('CheckApproval', 'Goes on only if an operator approved');
  const takeTurn = step('TakeTurn', 'Waits for the window, the cluster and a free place, then checks again');
  const createVersion = step('CreateVersion', 'Creates the launch template version');
  const promote = step('Promote', 'Publishes a proven AMI');
  const cleanUp = step('CleanUp', 'Restores version aliases and makes $Latest safe');
  const record = step('Record', 'Stores and announces the result, and gives up the lock');
  const noteError = step('NoteError', 'Turns a step that kept failing into a reason to go back');
  const noteOutage = singleTry('NoteOutage', 'Stores that the fail-safe has run, so that the next poll goes back');

  const runId = JsonPath.stringAt('$.runId');
  const startRefresh = retryWithBackoff(
    invoke(
      scope,
      'StartRefresh',
      rollout,
      { runId, owner, polls: 0 },
      'Puts the gate on and starts the instance refresh',
    ),
  );
  const pollUntilRegistered = StepFunctionsStartExecution.jsonPath(scope, 'PollUntilRegistered', {
    comment: 'Polls until every new instance is proven and every old one drained, or until the fleet is back',
    stateMachine: roll,
    integrationPattern: IntegrationPattern.RUN_JOB,
    associateWithParent: true,
    input: TaskInput.fromObject({ runId, owner, polls: 0, failSafe: JsonPath.objectAt('$.failSafe') }),
    outputPath: '$.Output',
  });
  // Retries only a child execution that could not be started. One that ran and failed raises States.TaskFailed, and has
  // had its own retries.
  pollUntilRegistered.addRetry({
    errors: ['SdkClientException', 'AWSStepFunctionsException', 'ExecutionLimitExceededException'].map(
      (name) => `StepFunctions.${name}`,
    ),
    maxAttempts: 8,
  });
  const awaitApproval = retryWithBackoff(
    LambdaInvoke.jsonPath(scope, 'AwaitApproval', {
      lambdaFunction: prepare,
      integrationPattern: IntegrationPattern.WAIT_FOR_TASK_TOKEN,
      payload: TaskInput.fromObject({
        step: 'AwaitApproval' satisfies StepName,
        owner,
        state: JsonPath.entirePayload,
        taskToken: JsonPath.taskToken,
      }),
      taskTimeout: Timeout.at('$.waitSeconds'),
      resultPath: JsonPath.DISCARD,
      retryOnServiceExceptions: false,
    }),
    [Errors.TIMEOUT],
  );

  const superseded = Fail.jsonPath(scope, 'Superseded', {
    error: SUPERSEDED,
    cause: 'Another execution took this refresh over.',
  });
  // These Catch options put the error in `$.error`, and keep the rest of the state.
  const keepState = { resultPath: '$.error' };
  // A state's Catch rules are tried in the order in which they are added, so the specific errors come first.
  awaitApproval.addCatch(checkApproval, { errors: [Errors.TIMEOUT], resultPath: JsonPath.DISCARD });
  for (const state of [discover, render, preflight, checkApproval, takeTurn, createVersion]) {
    state.addCatch(cleanUp, { errors: [REFUSAL, CANCELLED], resultPath: JsonPath.DISCARD });
  }
  const fallible = [discover, render, preflight, awaitApproval, checkApproval, takeTurn, createVersion];
  for (const state of [...fallible, startRefresh, pollUntilRegistered, promote, noteError, noteOutage])
    state.addCatch(superseded, { errors: [SUPERSEDED] });
  for (const state of [...fallible, pollUntilRegistered, promote]) state.addCatch(noteError, keepState);
  // The fail-safe runs when polls keep failing, or when not even a step's error can be recorded.
  const outage = outageStates(scope, failSafe, noteOutage);
  startRefresh.addCatch(outage, keepState);
  noteError.addCatch(
    Choice.jsonPath(scope, 'HooksMayBeOn?')
      .when(Condition.isPresent('$.failSafe'), outage)
      .otherwise(Fail.jsonPath(scope, 'CannotGoOn', { errorPath: '$.error.Error', causePath: '$.error.Cause' })),
    keepState,
  );
  cleanUp.addCatch(record, keepState);

  const waitForTurn = Wait.jsonPath(scope, 'WaitForTurn', { time: WaitTime.secondsPath('$.waitSeconds') });
  const waitForLock = Wait.jsonPath(scope, 'WaitForLock', { time: WaitTime.secondsPath('$.waitSeconds') });
  const outwait = Wait.jsonPath(scope, 'OutwaitStoppedStep', { time: WaitTime.secondsPath('$.waitSeconds') });
  const end = Choice.jsonPath(scope, 'Outcome')
    .when(
      nextIs('fail'),
      Fail.jsonPath(scope, 'NotRefreshed', { errorPath: '$.record.cause.code', causePath: '$.record.cause.message' }),
    )
    .otherwise(Succeed.jsonPath(scope, 'Done', { outputPath: '$.record' }));

  discover.next(render).next(preflight);
  preflight.next(
    Choice.jsonPath(scope, 'Proceed?')
      .when(nextIs('approve'), awaitApproval.next(checkApproval).next(takeTurn))
      .when(nextIs('wait'), takeTurn)
      .when(nextIs('change'), createVersion)
      .otherwise(record),
  );
  takeTurn.next(
    Choice.jsonPath(scope, 'OurTurn?').when(nextIs('wait'), waitForTurn.next(takeTurn)).otherwise(createVersion),
  );
  createVersion.next(startRefresh).next(pollUntilRegistered);
  pollUntilRegistered.next(
    Choice.jsonPath(scope, 'RolloutDone?')
      .when(Condition.isPresent('$.error'), outage)
      .when(Condition.booleanEquals('$.done', true), promote)
      .otherwise(pollUntilRegistered),
  );
  promote.next(cleanUp).next(record).next(end);
  const goBack = Choice.jsonPath(scope, 'GoBack?').when(nextIs('roll'), pollUntilRegistered).otherwise(cleanUp);
  noteError.next(goBack);
  noteOutage.next(goBack);

  return claim.next(
    Choice.jsonPath(scope, 'Claimed?')
      .when(nextIs('claim'), waitForLock.next(claim))
      .when(nextIs('plan'), discover)
      .when(nextIs('roll'), pollUntilRegistered)
      .when(nextIs('wait'), outwait.next(promote))
      .when(nextIs('record'), record)
      .when(nextIs('nothing'), Succeed.jsonPath(scope, 'LeftToAnotherExecution'))
      .otherwise(end),
  );
}
