import { expression, type Value } from '../hcl.ts';
import { json, prefixed, type Resource, type ResourceTranslator, tags } from '../translator.ts';

/** IAM names are global to the account, so this gives only a prefix, to which Terraform adds a unique suffix. */
function namePrefix(name: string): string {
  return `${prefixed(name)}-`;
}

export const IAM_TRANSLATORS: Record<string, ResourceTranslator> = {
  'AWS::IAM::Role': {
    type: 'aws_iam_role',
    file: 'iam',
    attributes: { Ref: 'name', Arn: 'arn' },
    translate({ Properties: role }, { name, self }) {
      const inline: { PolicyName: string; PolicyDocument: Value }[] = role.Policies ?? [];
      const managed: string[] = role.ManagedPolicyArns ?? [];
      const body = {
        ...(role.RoleName ? { name: role.RoleName } : { name_prefix: namePrefix(name) }),
        description: role.Description,
        permissions_boundary: expression('var.permissions_boundary'),
        tags,
        assume_role_policy: json(role.AssumeRolePolicyDocument),
      };
      return [
        { body },
        ...inline.map(
          ({ PolicyName, PolicyDocument }, n): Resource => ({
            type: 'aws_iam_role_policy',
            suffix: n > 0 ? `_${n + 1}` : undefined,
            body: { name: PolicyName, role: self('name'), policy: json(PolicyDocument) },
          }),
        ),
        ...managed.map(
          (policy_arn, n): Resource => ({
            type: 'aws_iam_role_policy_attachment',
            suffix: `_${n + 1}`,
            body: { role: self('name'), policy_arn },
          }),
        ),
      ];
    },
  },

  'AWS::IAM::ManagedPolicy': {
    type: 'aws_iam_policy',
    file: 'iam',
    attributes: { Ref: 'arn' },
    translate: ({ Properties: policy }, { name }) => [
      { body: { name_prefix: namePrefix(name), tags, policy: json(policy.PolicyDocument) } },
    ],
  },
};
