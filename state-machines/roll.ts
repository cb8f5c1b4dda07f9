import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import {
  Choice,
  Condition,
  Fail,
  type IChainable,
  JsonPath,
  Succeed,
  Wait,
  WaitTime,
} from 'aws-cdk-lib/aws-stepfunctions';
import { Duration } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { invoke, SUPERSEDED } from './tasks.ts';

// A poll adds 9 history events, and each retry 3 more. An execution fails at 25,000 events, so each child execution
// ends after this many polls, well before that.
const POLLS_PER_EXECUTION = 1000;
const FAILED_POLL_WAIT_SECONDS = 20;

/**
 * The polling loop of a rollout. It runs as a child execution, and its parent starts another until the rollout is done.
 * It returns an `error` if no poll has succeeded by the time that the fail-safe is due.
 */
export function rollDefinition(scope: Construct, rollout: IFunction): IChainable {
  const payload = {
    runId: JsonPath.stringAt('$.runId'),
    owner: JsonPath.stringAt('$.owner'),
    polls: JsonPath.numberAt('$.polls'),
  };
  const poll = invoke(
    scope,
    'Poll',
    rollout,
    payload,
    'Reads the group and ECS, then admits, drains or releases instances',
  )
    .addRetry({ errors: [SUPERSEDED], maxAttempts: 0 })
    .addRetry({ interval: Duration.seconds(1), backoffRate: 1.5, maxAttempts: 5 });
  const handBack = Succeed.jsonPath(scope, 'HandBack');

  // A failing poll can take a second or a minute, so the limit is a deadline, which a Retry rule cannot express. A
  // parent that an earlier release started passes no `failSafe` plan, and the execution then fails.
  const cannotGoOn = Condition.or(
    Condition.stringEquals('$.error.Error', SUPERSEDED),
    Condition.not(Condition.isPresent('$.failSafe')),
  );
  const backOff = Wait.jsonPath(scope, 'BackOff', {
    time: WaitTime.duration(Duration.seconds(FAILED_POLL_WAIT_SECONDS)),
  });
  poll.addCatch(
    Choice.jsonPath(scope, 'FailSafeDue?')
      .when(cannotGoOn, Fail.jsonPath(scope, 'PollFailed', { errorPath: '$.error.Error', causePath: '$.error.Cause' }))
      .when(Condition.timestampGreaterThanEqualsJsonPath('$$.State.EnteredTime', '$.failSafe.dueAt'), handBack)
      .otherwise(backOff.next(poll)),
    { resultPath: '$.error' },
  );

  const wait = Wait.jsonPath(scope, 'Wait', { time: WaitTime.secondsPath('$.waitSeconds') });
  const isFinished = Condition.or(
    Condition.booleanEquals('$.done', true),
    Condition.numberGreaterThanEquals('$.polls', POLLS_PER_EXECUTION),
  );
  return poll.next(Choice.jsonPath(scope, 'Finished?').when(isFinished, handBack).otherwise(wait.next(poll)));
}
