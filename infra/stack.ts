// The CDK app and stack that `deploy` uses, for people who do not add the construct to an app of their own.
import { App, type AppProps, type Environment, Stack } from 'aws-cdk-lib/core';
import { STACK_NAME } from './names.ts';

export function createApp(props: AppProps = {}): App {
  return new App({ ...props, context: { '@aws-cdk/core:enablePartitionLiterals': true } });
}

export function createStack(app: App, env: Environment): Stack {
  const description = 'Rolls Auto Scaling groups onto new AMIs';
  return new Stack(app, STACK_NAME, { env, description, analyticsReporting: false });
}
