import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Stack, Token } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import type { FleetFile } from '../core/config/schema.ts';
import { deploymentFrom, loadDeployment } from '../core/planning/deployment.ts';
import { cdkAssets } from './code.ts';
import type { Alarms } from './monitoring.ts';
import { refuseOtherRegions } from './same-region.ts';
import { createService, type ServiceOptions } from './service.ts';

export type { Alarms, FleetFile };

export interface FleetRefreshProps extends ServiceOptions {
  /** The path of a fleet file, or its content. Values must be literal: CDK tokens are not resolved. */
  readonly config: string | FleetFile;
  /** What user data paths are relative to, when `config` is not a path. The working directory by default. */
  readonly baseDir?: string;
  /** One of the fleet file's `environments`. By default, the one with the stack's account and region. */
  readonly environment?: string;
}

/** The whole service. Its functions and state machines have fixed names, so an account holds one in each region. */
export class FleetRefresh extends Construct {
  /** The main state machine. Each of its executions is one refresh. */
  readonly stateMachine: IStateMachine;
  /** The DynamoDB table that holds the history, the ledgers, the locks and the state of each running refresh. */
  readonly table: ITable;
  readonly alarms: Alarms;
  /** The base URL of the `/slack` and `/webhook` routes. Undefined when neither is configured. */
  readonly url?: string;

  constructor(scope: Construct, id: string, { config, baseDir = '.', environment, ...options }: FleetRefreshProps) {
    super(scope, id);
    const [account, region] = [Stack.of(this).account, Stack.of(this).region].map((value) =>
      Token.isUnresolved(value) ? undefined : value,
    );
    const choice = { env: environment, account, region };
    const deployment =
      typeof config === 'string' ? loadDeployment(config, choice) : deploymentFrom(config, baseDir, choice);
    const known = region ?? deployment.environment?.region;
    if (known) refuseOtherRegions(deployment, known);
    const parts = createService(this, deployment, cdkAssets(), options);
    this.stateMachine = parts.stateMachine;
    this.table = parts.table;
    this.alarms = parts.alarms;
    this.url = parts.url;
  }
}
