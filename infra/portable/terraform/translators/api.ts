import { Block } from '../hcl.ts';
import { json, type ResourceTranslator, tags } from '../translator.ts';

export const API_TRANSLATORS: Record<string, ResourceTranslator> = {
  'AWS::ApiGatewayV2::Api': {
    type: 'aws_apigatewayv2_api',
    file: 'api',
    attributes: { Ref: 'id', ApiEndpoint: 'api_endpoint' },
    translate: ({ Properties: api }) => [{ body: { name: api.Name, protocol_type: api.ProtocolType, tags } }],
  },

  'AWS::ApiGatewayV2::Stage': {
    type: 'aws_apigatewayv2_stage',
    file: 'api',
    attributes: {},
    translate: ({ Properties: stage }) => [
      {
        body: {
          api_id: stage.ApiId,
          name: stage.StageName,
          auto_deploy: stage.AutoDeploy,
          tags,
          default_route_settings: new Block({
            throttling_rate_limit: stage.DefaultRouteSettings.ThrottlingRateLimit,
            throttling_burst_limit: stage.DefaultRouteSettings.ThrottlingBurstLimit,
          }),
          access_log_settings: new Block({
            destination_arn: stage.AccessLogSettings.DestinationArn,
            format: json(stage.AccessLogSettings.Format),
          }),
        },
      },
    ],
  },

  'AWS::ApiGatewayV2::Integration': {
    type: 'aws_apigatewayv2_integration',
    file: 'api',
    attributes: { Ref: 'id' },
    translate: ({ Properties: integration }) => [
      {
        body: {
          api_id: integration.ApiId,
          integration_type: integration.IntegrationType,
          integration_uri: integration.IntegrationUri,
          payload_format_version: integration.PayloadFormatVersion,
        },
      },
    ],
  },

  'AWS::ApiGatewayV2::Route': {
    type: 'aws_apigatewayv2_route',
    file: 'api',
    attributes: {},
    translate: ({ Properties: route }) => [
      { body: { api_id: route.ApiId, route_key: route.RouteKey, target: route.Target } },
    ],
  },
};
