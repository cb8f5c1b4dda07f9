import type { Deployment } from '../../core/model/fleet.ts';
import type { FunctionName } from '../../functions/catalog.ts';
import { arnIn, functionName, type MachineName, machineArn, machineName } from '../names.ts';
import { FAIL_SAFE_CALLS } from './calls.ts';
import { callStatements } from './function-policy.ts';
import { allow, on, type Site, type Statement } from './statement.ts';

/**
 * The EventBridge rule that Step Functions creates, with the parent's role, to learn that a child execution has ended.
 */
const CHILD_ENDED_RULE = 'rule/StepFunctionsGetEventsForStepFunctionsExecutionRule';

const CHILDREN: MachineName[] = ['roll', 'fail-safe'];

export function machineStatements(machine: MachineName, deployment: Deployment, site: Site): Statement[] {
  const { fleets } = deployment;
  const invoke = (arns: string[]): Statement[] => allow(['lambda:InvokeFunction'], on(arns));
  const own = (name: FunctionName): string => arnIn(site, 'lambda', `function:${functionName(name)}`);
  switch (machine) {
    case 'refresh':
      return [
        ...invoke([own('prepare'), own('rollout')]),
        ...allow(['states:StartExecution'], on(CHILDREN.map((child) => machineArn(site, child)))),
        ...allow(
          ['states:DescribeExecution', 'states:StopExecution'],
          on(CHILDREN.map((child) => arnIn(site, 'states', `execution:${machineName(child)}:*`))),
        ),
        ...allow(
          ['events:DescribeRule', 'events:PutRule', 'events:PutTargets'],
          on([arnIn(site, 'events', CHILD_ENDED_RULE)]),
        ),
      ];
    case 'roll':
      return invoke([own('rollout')]);
    case 'fail-safe':
      // The fail-safe acts in place of the rollout function, so it gets access to the same groups and clusters.
      return callStatements(FAIL_SAFE_CALLS, 'rollout', deployment, site);
    case 'step':
      return invoke(fleets.flatMap((fleet) => fleet.steps).flatMap((step) => ('invoke' in step ? step.invoke : [])));
  }
}
