import { json, prefixed, type Resource, type ResourceTranslator, tags } from '../translator.ts';

export const WORKFLOW_TRANSLATORS: Record<string, ResourceTranslator> = {
  'AWS::StepFunctions::StateMachine': {
    type: 'aws_sfn_state_machine',
    file: 'state-machines',
    attributes: { Ref: 'arn', Arn: 'arn', Name: 'name' },
    translate: ({ Properties: machine }) => [
      {
        body: {
          name: machine.StateMachineName,
          role_arn: machine.RoleArn,
          tags,
          definition: json(machine.DefinitionString),
        },
      },
    ],
  },

  'AWS::Events::Rule': {
    type: 'aws_cloudwatch_event_rule',
    file: 'rules',
    attributes: { Ref: 'name', Arn: 'arn' },
    translate({ Properties: rule }, { name, self }) {
      const targets: { Id: string; Arn: string; Input?: string }[] = rule.Targets;
      const body = {
        name: prefixed(name),
        description: rule.Description,
        state: rule.State,
        schedule_expression: rule.ScheduleExpression,
        tags,
        event_pattern: rule.EventPattern && json(rule.EventPattern),
      };
      return [
        { body },
        ...targets.map(
          ({ Id, Arn, Input }, n): Resource => ({
            type: 'aws_cloudwatch_event_target',
            suffix: n > 0 ? `_${n + 1}` : undefined,
            body: { rule: self('name'), target_id: Id, arn: Arn, input: Input && json(Input) },
          }),
        ),
      ];
    },
  },
};
