// The CDK app that cdk.json names: `npx cdk deploy [-c config=FILE] [-c env=NAME] [-c table=NAME]`.
import { existsSync } from 'node:fs';
import type { App } from 'aws-cdk-lib/core';
import { InputError } from '../core/model/errors.ts';
import { FleetRefresh } from './index.ts';
import { CONSTRUCT_ID } from './names.ts';
import { createApp, createStack } from './stack.ts';

const FLEET_FILE = 'fleets.yaml';
const EXAMPLE = 'examples/demo/fleets.yaml';

export const app: App = createApp();
const given: string | undefined = app.node.tryGetContext('config') ?? (existsSync(FLEET_FILE) ? FLEET_FILE : undefined);
if (!given) process.stderr.write(`There is no ${FLEET_FILE} here. Using ${EXAMPLE}, which cannot be deployed.\n`);

// The example stays in its made-up account, so that it never acts on a real group of the same name.
const env = given
  ? { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION }
  : { account: '111122223333', region: 'us-east-1' };

try {
  const props = {
    config: given ?? EXAMPLE,
    environment: app.node.tryGetContext('env'),
    existingTable: app.node.tryGetContext('table'),
  };
  new FleetRefresh(createStack(app, env), CONSTRUCT_ID, props);
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  process.stderr.write(`${error.message}\n`);
  process.exit(2);
}
