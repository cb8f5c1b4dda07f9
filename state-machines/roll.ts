import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Choice, Condition, type IChainable, JsonPath, Succeed, Wait, WaitTime } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { invoke, retryWithBackoff } from './tasks.ts';

// A round makes 9 history events and each retry 3 more; an execution fails at 25,000.
const POLLS_PER_EXECUTION = 1000;

/** The loop that drives the gate. It runs as a child, and its parent starts another until the rollout is done. */
export function rollDefinition(scope: Construct, rollout: IFunction): IChainable {
  const payload = {
    runId: JsonPath.stringAt('$.runId'),
    owner: JsonPath.stringAt('$.owner'),
    polls: JsonPath.numberAt('$.polls'),
  };
  const poll = retryWithBackoff(
    invoke(scope, 'Poll', rollout, payload, 'Reads the group and ECS, then admits, drains or releases instances'),
    35,
  );
  const wait = Wait.jsonPath(scope, 'Wait', { time: WaitTime.secondsPath('$.waitSeconds') });
  const handBack = Condition.or(
    Condition.booleanEquals('$.done', true),
    Condition.numberGreaterThanEquals('$.polls', POLLS_PER_EXECUTION),
  );
  return poll.next(
    Choice.jsonPath(scope, 'Finished?').when(handBack, Succeed.jsonPath(scope, 'HandBack')).otherwise(wait.next(poll)),
  );
}
