import { GUARD_TYPE } from '../../../guards.ts';
import { Block, type Body, Call, expression } from '../hcl.ts';
import { json, prefixed, type ResourceTranslator, tags } from '../translator.ts';

/**
 * For Terraform the template's code bucket is set to the module's folder, so bucket and key give the archive's path.
 */
function archive({ S3Bucket, S3Key }: { S3Bucket: string; S3Key: string }): Body {
  const filename = `${S3Bucket}/${S3Key}`;
  return { filename, source_code_hash: new Call('filebase64sha256', filename) };
}

export const FUNCTION_TRANSLATORS: Record<string, ResourceTranslator> = {
  'AWS::Lambda::Function': {
    type: 'aws_lambda_function',
    file: 'functions',
    attributes: { Ref: 'function_name', Arn: 'arn' },
    translate({ Properties: fn }, { shared }) {
      const variables = Object.entries<string>(fn.Environment.Variables).map(([key, value]) => [
        key,
        shared(key.toLowerCase(), value),
      ]);
      const body = {
        function_name: fn.FunctionName,
        description: fn.Description,
        role: fn.Role,
        runtime: fn.Runtime,
        architectures: fn.Architectures,
        handler: fn.Handler,
        ...archive(fn.Code),
        layers: fn.Layers,
        memory_size: fn.MemorySize,
        timeout: fn.Timeout,
        tags,
        environment: new Block({ variables: Object.fromEntries(variables) }),
        logging_config: new Block({ log_format: 'Text', log_group: fn.LoggingConfig.LogGroup }),
      };
      return [{ body }];
    },
  },

  'AWS::Lambda::LayerVersion': {
    type: 'aws_lambda_layer_version',
    file: 'functions',
    attributes: { Ref: 'arn' },
    translate: ({ Properties: layer }, { name }) => [
      {
        body: {
          layer_name: prefixed(name),
          description: layer.Description,
          ...archive(layer.Content),
          lifecycle: new Block({ create_before_destroy: true }),
        },
      },
    ],
  },

  'AWS::Lambda::Alias': {
    type: 'aws_lambda_alias',
    file: 'functions',
    attributes: {},
    translate: ({ Properties: alias }) => [
      {
        body: {
          name: alias.Name,
          description: alias.Description,
          function_name: alias.FunctionName,
          function_version: alias.FunctionVersion,
        },
      },
    ],
  },

  'AWS::Lambda::Permission': {
    type: 'aws_lambda_permission',
    file: 'functions',
    attributes: {},
    translate: ({ Properties: grant }, { name }) => [
      {
        body: {
          statement_id: name,
          action: grant.Action,
          function_name: grant.FunctionName,
          principal: grant.Principal,
          source_arn: grant.SourceArn,
        },
      },
    ],
  },

  'AWS::Logs::LogGroup': {
    type: 'aws_cloudwatch_log_group',
    file: 'functions',
    attributes: { Ref: 'name', Arn: 'arn' },
    // `UpdateReplacePolicy` is read and dropped: Terraform can keep a replaced log group only by never deleting it.
    translate: ({ Properties: logs, UpdateReplacePolicy: _dropped }) => [
      {
        body: {
          name: logs.LogGroupName,
          retention_in_days: expression(`coalesce(var.log_retention_days, ${logs.RetentionInDays})`),
          tags,
        },
      },
    ],
  },

  [GUARD_TYPE]: {
    type: 'aws_lambda_invocation',
    file: 'guards',
    attributes: {},
    // `ServiceTimeout` is dropped: Terraform invokes the guard synchronously, so the function's own timeout is the
    // limit.
    translate({ Properties: { ServiceToken, ServiceTimeout: _, ...input } }) {
      const body = { function_name: ServiceToken, input: json(input) };
      // The update guard is CREATE_ONLY. With CRUD, the provider would save an update's input even when the guard
      // refused it, and a second apply would go through unchecked. With CREATE_ONLY a new input replaces the resource,
      // and a failed call is not saved.
      const update = {
        comment:
          'Fails an apply that would take a fleet or the table from under a refresh, before the service changes.',
        body: { lifecycle_scope: 'CREATE_ONLY', ...body },
      };
      const deletion = {
        comment:
          "Is destroyed first, and fails during a refresh, whose hook would otherwise block its group's launches.",
        body: { lifecycle_scope: 'CRUD', ...body },
      };
      // Only the update guard has properties of its own.
      const isUpdateGuard = 'Table' in input;
      return [isUpdateGuard ? update : deletion];
    },
  },
};
