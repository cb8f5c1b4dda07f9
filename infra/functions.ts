import type { IRole } from 'aws-cdk-lib/aws-iam';
import { Architecture, CfnAlias, Function as LambdaFunction, LayerVersion, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, type RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Duration, RemovalPolicy } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { ACTIONS, type Deployment } from '../core/model/fleet.ts';
import type { ServiceAddress } from '../core/workflow/service.ts';
import { FUNCTIONS, type FunctionName } from '../functions/catalog.ts';
import { acknowledge } from './acknowledgements.ts';
import type { CodeSource } from './code.ts';
import { functionName, logGroupName } from './names.ts';

export type Functions = Record<FunctionName, LambdaFunction>;

interface FunctionsProps {
  deployment: Deployment;
  address: ServiceAddress;
  code: CodeSource;
  logRetention: RetentionDays;
  roleOf(name: FunctionName): IRole;
}

const SETTINGS: Record<FunctionName, { seconds: number; megabytes?: number; description: string }> = {
  // The workflow assumes that an invocation of `prepare` or `rollout` has ended a minute after it began. With a longer
  // timeout, one could still be writing to a group when the fail-safe or a takeover starts.
  prepare: { seconds: 60, description: 'Plans a refresh, writes launch templates and records the outcome' },
  rollout: { seconds: 60, description: 'Looks at a rolling group once, and admits, drains or abandons instances' },
  dispatch: { seconds: 120, description: 'Starts the refreshes that are due, and takes over those that died' },
  command: { seconds: 25, description: 'Carries out a command from chat, the webhook or the command line' },
  // The webhook gets more memory because Lambda gives CPU in proportion to it, and Slack waits only three seconds for
  // an answer, cold start included.
  webhook: { seconds: 28, megabytes: 512, description: 'Checks signatures and passes commands on' },
  notify: { seconds: 40, description: 'Tells Slack, SNS and EventBridge' },
  guard: { seconds: 120, description: 'Refuses an update or removal that would strand a refresh' },
};

export function createFunctions(scope: Construct, props: FunctionsProps): Functions {
  const layer = new LayerVersion(scope, 'FleetFile', {
    description: 'The fleet file of fleet-refresh, with its user data',
    code: props.code.layer(props.deployment),
  });

  const create = (name: FunctionName): LambdaFunction => {
    const { seconds, megabytes = 256, description } = SETTINGS[name];
    const created = new LambdaFunction(scope, name, {
      functionName: functionName(name),
      description,
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      code: props.code.handler(name),
      handler: `${name}.handler`,
      layers: [layer],
      memorySize: megabytes,
      timeout: Duration.seconds(seconds),
      role: props.roleOf(name),
      environment: { SERVICE: JSON.stringify(props.address) },
      logGroup: new LogGroup(scope, `${name}-logs`, {
        logGroupName: logGroupName(name),
        retention: props.logRetention,
        removalPolicy: RemovalPolicy.DESTROY,
      }),
    });
    acknowledge(created, 'AwsSolutions-L1');
    return created;
  };
  const functions = Object.fromEntries(FUNCTIONS.map((name) => [name, create(name)])) as Functions;
  for (const action of ACTIONS) {
    new CfnAlias(functions.command, action, {
      name: action,
      description: `Takes only ${action} orders`,
      functionName: functions.command.functionName,
      functionVersion: '$LATEST',
    });
  }
  return functions;
}
