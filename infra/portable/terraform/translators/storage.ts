import { Block, expression } from '../hcl.ts';
import { prefixed, type ResourceTranslator, tags } from '../translator.ts';

export const STORAGE_TRANSLATORS: Record<string, ResourceTranslator> = {
  'AWS::DynamoDB::Table': {
    type: 'aws_dynamodb_table',
    file: 'storage',
    attributes: { Ref: 'name', Arn: 'arn' },
    translate({ Properties: table, DeletionPolicy, UpdateReplacePolicy }, { name }) {
      const keys: { AttributeName: string; KeyType: string }[] = table.KeySchema;
      const attributes: { AttributeName: string; AttributeType: string }[] = table.AttributeDefinitions;
      const { AttributeName, Enabled } = table.TimeToLiveSpecification;
      const isKept = [DeletionPolicy, UpdateReplacePolicy].some((policy) => policy?.startsWith('Retain'));
      const body = {
        name: prefixed(name),
        billing_mode: table.BillingMode,
        hash_key: keys.find((key) => key.KeyType === 'HASH')?.AttributeName,
        range_key: keys.find((key) => key.KeyType === 'RANGE')?.AttributeName,
        deletion_protection_enabled: isKept && expression('var.keep_history'),
        tags,
        attribute: attributes.map((each) => new Block({ name: each.AttributeName, type: each.AttributeType })),
        ttl: new Block({ attribute_name: AttributeName, enabled: Enabled }),
        point_in_time_recovery: new Block({
          enabled: table.PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled,
        }),
        lifecycle: new Block({ ignore_changes: [expression('name')] }),
      };
      const comment =
        'Locks, journals and history. A destroy removes everything else, and then fails here unless keep_history is false.\n' +
        'The table keeps its first name, since a new one would replace it.';
      return [{ comment, body }];
    },
  },

  'AWS::SSM::Parameter': {
    type: 'aws_ssm_parameter',
    file: 'storage',
    attributes: {},
    translate: ({ Properties: parameter }, { name, shared }) => [
      {
        body: {
          name: parameter.Name,
          description: parameter.Description,
          type: parameter.Type,
          // The parameter holds no secret, and Terraform would hide `value` in a plan.
          insecure_value: shared(name, parameter.Value),
          tags,
        },
      },
    ],
  },
};
