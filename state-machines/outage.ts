// What a refresh does once its polls keep failing: it repeats the fail-safe until it can record the outage in its run.
// No poll runs in between, so the two never act on a group at the same time.
import {
  Choice,
  Condition,
  Fail,
  type IChainable,
  IntegrationPattern,
  type IStateMachine,
  JsonPath,
  Pass,
  Result,
  TaskInput,
  Wait,
  WaitTime,
} from 'aws-cdk-lib/aws-stepfunctions';
import { type LambdaInvoke, StepFunctionsStartExecution } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import { Duration } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';

/**
 * The rollout function's timeout. A poll that Step Functions has given up on can still act for this long, so the
 * fail-safe waits it out first.
 */
const POLL_LIFETIME_SECONDS = 60;
const ROUND_INTERVAL_SECONDS = 180;
/**
 * About 40 hours of rounds, which use 17,000 of the 25,000 events that an execution's history holds. After that the
 * execution fails, and the dispatcher takes the run over.
 */
const MAX_ROUNDS = 800;

/**
 * The states of the outage loop. Their input must hold `failSafe` (the plan that the last poll returned) and `error`.
 * The caller chains the state that follows `noteOutage`.
 */
export function outageStates(scope: Construct, failSafe: IStateMachine, noteOutage: LambdaInvoke): IChainable {
  const begin = Pass.jsonPath(scope, 'BeginOutage', {
    result: Result.fromObject({ round: 0 }),
    resultPath: '$.outage',
  });
  const runFailSafe = StepFunctionsStartExecution.jsonPath(scope, 'FailSafe', {
    comment: 'Lets go of the groups, with neither the table nor any function',
    stateMachine: failSafe,
    integrationPattern: IntegrationPattern.RUN_JOB,
    associateWithParent: true,
    input: TaskInput.fromObject({
      groups: JsonPath.objectAt('$.failSafe.groups'),
      round: JsonPath.numberAt('$.outage.round'),
    }),
    resultSelector: { 'isDraining.$': '$.Output.isDraining' },
    resultPath: '$.lastRound',
  });
  const nextRound = Pass.jsonPath(scope, 'NextRound', {
    parameters: { 'round.$': 'States.MathAdd($.outage.round, 1)' },
    resultPath: '$.outage',
  });
  const waitFor = (name: string, seconds: number): Wait =>
    Wait.jsonPath(scope, name, { time: WaitTime.duration(Duration.seconds(seconds)) });

  nextRound.next(runFailSafe);
  runFailSafe.addCatch(noteOutage, { resultPath: JsonPath.DISCARD });
  runFailSafe.next(
    Choice.jsonPath(scope, 'StillDraining?')
      .when(Condition.booleanEquals('$.lastRound.isDraining', true), nextRound)
      .otherwise(noteOutage),
  );
  noteOutage.addCatch(
    Choice.jsonPath(scope, 'KeepWaiting?')
      .when(
        Condition.numberLessThan('$.outage.round', MAX_ROUNDS),
        waitFor('WaitForService', ROUND_INTERVAL_SECONDS).next(nextRound),
      )
      .otherwise(Fail.jsonPath(scope, 'StillDown', { error: 'ServiceDown', cause: 'The service did not come back.' })),
    { resultPath: '$.serviceError' },
  );
  return begin.next(waitFor('OutwaitLastPoll', POLL_LIFETIME_SECONDS)).next(runFailSafe);
}
