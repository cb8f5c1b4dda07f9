import { type EventPattern, Rule, type RuleProps, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Duration } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import type { Fleet } from '../core/model/fleet.ts';
import { WAKE_UP } from '../functions/catalog.ts';
import { imageParameters } from './iam/fleet-scopes.ts';
import { unique } from './iam/statement.ts';

export const DISPATCH_INTERVAL: Duration = Duration.minutes(5);

/** An event pattern holds 2,048 characters by default, and the rest of the pattern needs some of them. */
const MAX_NAME_LIST_CHARACTERS = 1_700;

/**
 * Creates the EventBridge rules that invoke the dispatcher. An event only tells it to look at the current state, so the
 * schedule makes up for any event that is lost.
 */
export function createRules(scope: Construct, dispatch: IFunction, fleets: Fleet[], refreshMachineArn: string): void {
  const route = (id: string, description: string, trigger: Pick<RuleProps, 'eventPattern' | 'schedule'>): void => {
    const rule = new Rule(scope, id, {
      description,
      ...trigger,
      targets: [{ bind: () => ({ arn: dispatch.functionArn }) }],
    });
    dispatch.addPermission(id, { principal: new ServicePrincipal('events.amazonaws.com'), sourceArn: rule.ruleArn });
  };

  route('Schedule', 'Looks for due refreshes and dead executions', { schedule: Schedule.rate(DISPATCH_INTERVAL) });
  route('ImageAvailable', 'An AMI became available', {
    eventPattern: { source: ['aws.ec2'], detailType: ['EC2 AMI State Change'], detail: { State: ['available'] } },
  });
  route('RefreshEnded', 'A refresh ended, or its execution died', {
    eventPattern: {
      source: ['aws.states'],
      detailType: ['Step Functions Execution Status Change'],
      detail: { stateMachineArn: [refreshMachineArn], status: ['SUCCEEDED', 'FAILED', 'TIMED_OUT', 'ABORTED'] },
    },
  });

  if (fleets.some((fleet) => fleet.image.pipeline)) {
    route('ImageBuilt', 'An Image Builder image passed its tests', {
      eventPattern: {
        source: ['aws.imagebuilder'],
        detailType: ['EC2 Image Builder Image State Change'],
        detail: { state: { status: ['AVAILABLE'] } },
      },
    });
  }
  const parameters = unique(imageParameters(fleets));
  if (parameters.length > 0) {
    route('ParameterChanged', 'A parameter that names an AMI changed', { eventPattern: parameterChanges(parameters) });
  }
}

/**
 * Invokes rarely used functions every five days. Lambda reclaims a function after 14 idle days and fails the next call,
 * which Slack and CloudFormation do not repeat.
 */
export function keepAwake(scope: Construct, functions: IFunction[]): void {
  const rule = new Rule(scope, 'KeepAwake', {
    description: 'Keeps rarely used functions ready',
    schedule: Schedule.rate(Duration.days(5)),
    targets: functions.map(({ functionArn }) => ({
      bind: () => ({ arn: functionArn, input: RuleTargetInput.fromObject(WAKE_UP) }),
    })),
  });
  const principal = new ServicePrincipal('events.amazonaws.com');
  for (const target of functions) target.addPermission('KeepAwake', { principal, sourceArn: rule.ruleArn });
}

function parameterChanges(names: string[]): EventPattern {
  // An event holds a parameter's name, never its ARN. If the fleet file gives an ARN, or more names than a pattern can
  // hold, the rule matches changes to every parameter instead.
  const matchable =
    JSON.stringify(names).length <= MAX_NAME_LIST_CHARACTERS && names.every((name) => !name.startsWith('arn:'));
  return {
    source: ['aws.ssm'],
    detailType: ['Parameter Store Change'],
    detail: { operation: ['Create', 'Update', 'LabelParameterVersion'], ...(matchable && { name: names }) },
  };
}
