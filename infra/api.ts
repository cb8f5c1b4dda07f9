import { CfnApi, CfnIntegration, CfnRoute, CfnStage } from 'aws-cdk-lib/aws-apigatewayv2';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, type RetentionDays } from 'aws-cdk-lib/aws-logs';
import { CfnDeletionPolicy, type CfnResource, RemovalPolicy } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import type { Place } from '../core/aws/connection.ts';
import { acknowledge } from './acknowledgements.ts';
import { arnIn, SERVICE_NAME } from './names.ts';

interface ApiProps {
  webhook: IFunction;
  paths: string[];
  place: Place;
  logRetention: RetentionDays;
}

/**
 * Every log group outside /aws/vendedlogs/ is added to one resource policy of the account, which holds 5,120 characters.
 * Where that policy is full, the deploy would fail.
 * https://docs.aws.amazon.com/AmazonCloudWatch/latest/logs/AWS-logs-infrastructure-CWL.html
 */
const ACCESS_LOG_GROUP = `/aws/vendedlogs/${SERVICE_NAME}/api`;

const RATE_LIMIT = { throttlingRateLimit: 10, throttlingBurstLimit: 20 };

/** The access log leaves out headers and bodies, because they hold signatures. */
const ACCESS_LOG_FORMAT = JSON.stringify({
  requestId: '$context.requestId',
  time: '$context.requestTime',
  sourceIp: '$context.identity.sourceIp',
  route: '$context.routeKey',
  status: '$context.status',
  milliseconds: '$context.responseLatency',
  error: '$context.integrationErrorMessage',
});

/** Returns the endpoint's base URL. */
export function createApi(parent: Construct, { webhook, paths, place, logRetention }: ApiProps): string {
  const scope = new Construct(parent, 'Api');
  const api = new CfnApi(scope, 'Resource', { name: SERVICE_NAME, protocolType: 'HTTP' });
  const logs = new LogGroup(scope, 'AccessLogs', {
    logGroupName: ACCESS_LOG_GROUP,
    retention: logRetention,
    removalPolicy: RemovalPolicy.DESTROY,
  });
  // Giving a log group another name replaces it, and CloudFormation would delete the old one with its logs.
  (logs.node.defaultChild as CfnResource).cfnOptions.updateReplacePolicy = CfnDeletionPolicy.RETAIN;
  new CfnStage(scope, 'Stage', {
    apiId: api.ref,
    stageName: '$default',
    autoDeploy: true,
    defaultRouteSettings: RATE_LIMIT,
    accessLogSettings: { destinationArn: logs.logGroupArn, format: ACCESS_LOG_FORMAT },
  });

  const integration = new CfnIntegration(scope, 'Integration', {
    apiId: api.ref,
    integrationType: 'AWS_PROXY',
    integrationUri: webhook.functionArn,
    payloadFormatVersion: '2.0',
  });
  for (const path of paths) {
    new CfnRoute(scope, path, { apiId: api.ref, routeKey: `POST /${path}`, target: `integrations/${integration.ref}` });
    webhook.addPermission(`${path}-route`, {
      principal: new ServicePrincipal('apigateway.amazonaws.com'),
      sourceArn: arnIn(place, 'execute-api', `${api.ref}/*/*/${path}`),
    });
  }
  acknowledge(scope, 'AwsSolutions-APIG4');
  return api.attrApiEndpoint;
}
