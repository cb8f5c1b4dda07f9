// Compares both of synth's formats, CloudFormation and Terraform, with the construct's template.
import { existsSync } from 'node:fs';
import { strFromU8, unzipSync } from 'fflate';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Deployment } from '../../core/model/fleet.ts';
import { deploymentFrom } from '../../core/planning/deployment.ts';
import { GUARD_TYPE } from '../../infra/guards.ts';
import { cloudFormationBundle } from '../../infra/portable/cloudformation.ts';
import type { Bundle } from '../../infra/portable/service.ts';
import { terraformBundle } from '../../infra/portable/terraform/index.ts';
import { createService } from '../../infra/service.ts';
import { absentCode, templateOf } from '../../infra/synthesize.ts';
import { type ModuleResource, readModule, type Values } from './read-module.ts';
import { everyFeature, manyFleetsFile, PLACE, type Template } from './support.ts';

const TYPES: Record<string, string> = {
  'AWS::ApiGatewayV2::Api': 'aws_apigatewayv2_api',
  'AWS::ApiGatewayV2::Integration': 'aws_apigatewayv2_integration',
  'AWS::ApiGatewayV2::Route': 'aws_apigatewayv2_route',
  'AWS::ApiGatewayV2::Stage': 'aws_apigatewayv2_stage',
  'AWS::CloudWatch::Alarm': 'aws_cloudwatch_metric_alarm',
  'AWS::CloudWatch::Dashboard': 'aws_cloudwatch_dashboard',
  'AWS::DynamoDB::Table': 'aws_dynamodb_table',
  'AWS::Events::Rule': 'aws_cloudwatch_event_rule',
  'AWS::IAM::ManagedPolicy': 'aws_iam_policy',
  'AWS::IAM::Role': 'aws_iam_role',
  'AWS::Lambda::Alias': 'aws_lambda_alias',
  'AWS::Lambda::Function': 'aws_lambda_function',
  'AWS::Lambda::LayerVersion': 'aws_lambda_layer_version',
  'AWS::Lambda::Permission': 'aws_lambda_permission',
  'AWS::Logs::LogGroup': 'aws_cloudwatch_log_group',
  'AWS::SSM::Parameter': 'aws_ssm_parameter',
  'AWS::StepFunctions::StateMachine': 'aws_sfn_state_machine',
  [GUARD_TYPE]: 'aws_lambda_invocation',
};
const PARTS = ['aws_iam_role_policy', 'aws_iam_role_policy_attachment', 'aws_cloudwatch_event_target'];
const PSEUDO: Values = { 'AWS::AccountId': PLACE.account, 'AWS::Region': PLACE.region, 'AWS::Partition': 'aws' };
const SOURCE = { path: 'fleets.yaml', relativeTo: 'module', text: '' } as const;

/** With references as `readModule` gives them, JSON text parsed, and no word of where the code is. */
function resolved({ Resources }: Template): Template['Resources'] {
  const reference = (id: string, asked: string): string => {
    const { Type } = Resources[id];
    const index = Object.keys(Resources)
      .filter((other) => Resources[other].Type === Type)
      .indexOf(id);
    const ref = /StateMachine|LayerVersion|ManagedPolicy/.test(Type) ? 'arn' : 'name';
    return `<${TYPES[Type]}#${index}.${{ Ref: ref, Arn: 'arn', Name: 'name' }[asked]}>`;
  };
  const plain = JSON.parse(JSON.stringify(Resources), (key, value) => {
    if (key === 'Code' || key === 'Content') return undefined;
    if (value?.Ref) return PSEUDO[value.Ref] ?? (Resources[value.Ref] && reference(value.Ref, 'Ref'));
    if (value?.['Fn::GetAtt']) return reference(value['Fn::GetAtt'][0], value['Fn::GetAtt'][1]);
    return value?.['Fn::Join'] ? value['Fn::Join'][1].join(value['Fn::Join'][0]) : value;
  });
  return parsed(plain);
}

function parsed<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, item) => (String(item).startsWith('{') ? JSON.parse(item) : item));
}

const leavesOf = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [value];

function inTheMiddle(): Deployment {
  const environments = {
    dev: { account: '123456789012', region: 'eu-west-1' },
    staging: { account: PLACE.account, region: PLACE.region, after: 'dev' },
    prod: { account: '444455556666', region: 'eu-west-1', after: 'staging' },
  };
  return deploymentFrom({ ...manyFleetsFile(40), environments }, '.', { env: 'staging' });
}

// Both hold the prebuilt handlers, which `npm test` builds first.
describe.runIf(existsSync('dist/functions')).each<[string, () => Deployment]>([
  ['every feature', () => everyFeature],
  ['large policies, and roles that other accounts trust and assume', inTheMiddle],
])('for a fleet file with %s', (_, load) => {
  let construct: Template['Resources'];
  let module: Bundle;
  let resources: ModuleResource[];
  beforeAll(() => {
    construct = resolved(templateOf({}, (scope) => createService(scope, load(), absentCode)));
    module = terraformBundle(load(), SOURCE);
    resources = parsed(readModule(module).resources);
  });

  const valuesOf = (type: string): Values[] => resources.flatMap((each) => (each.type === type ? [each.values] : []));
  /** The construct's properties of each resource of a type, with the module's values and those of its parts. */
  function pairsOf(Type: string): { theirs: Values; ours: Values; parts: Values[] }[] {
    const all = Object.values(construct).filter((resource) => resource.Type === Type);
    return all.map(({ Properties }, n) => ({
      theirs: Properties,
      ours: valuesOf(TYPES[Type])[n],
      parts: PARTS.flatMap(valuesOf).filter(({ role, rule }) => (role ?? rule) === `<${TYPES[Type]}#${n}.name>`),
    }));
  }

  it("the template is the construct's, and each of its keys is an asset", () => {
    const bundle = cloudFormationBundle(load());
    const text = String(bundle.get('template.json'));
    expect(resolved(JSON.parse(text))).toEqual(construct);
    const keys = [...text.matchAll(/"S3Key": "(.*)"/g)].map(([, key]) => key);
    expect([...keys, 'template.json'].sort()).toEqual([...bundle.keys()].sort());
    expect(text).not.toMatch(/cdk-|Bootstrap/);
  });

  it('the module has the same resources, with every value of theirs', () => {
    const whole = resources.filter(({ type }) => !PARTS.includes(type));
    expect(whole.map(({ type }) => type).sort()).toEqual(
      Object.values(construct)
        .map(({ Type }) => TYPES[Type])
        .sort(),
    );
    for (const { theirs, ours, parts } of Object.keys(TYPES).flatMap(pairsOf)) {
      const { KeySchema, ServiceTimeout, ...rest } = theirs;
      expect(leavesOf([ours, parts])).toEqual(expect.arrayContaining(leavesOf(rest)));
      for (const [key, value] of Object.entries(rest)) {
        const snakeCase = key.replace(/(?<=.)(?=[A-Z])/g, '_').toLowerCase();
        if (snakeCase in ours) expect([key, ours[snakeCase]]).toEqual([key, value]);
      }
    }
    expect(valuesOf('aws_dynamodb_table')).toMatchObject([{ hash_key: 'pk', range_key: 'sk' }]);
  });

  it('the module has the same policies, rules and state machines', () => {
    for (const { theirs, ours, parts } of pairsOf('AWS::IAM::Role')) {
      expect([ours.name, ours.assume_role_policy]).toEqual([theirs.RoleName, theirs.AssumeRolePolicyDocument]);
      expect(parts.map((part) => part.policy ?? part.policy_arn)).toEqual([
        ...(theirs.Policies ?? []).map((policy: Values) => policy.PolicyDocument),
        ...(theirs.ManagedPolicyArns ?? []),
      ]);
    }
    for (const { theirs, ours } of pairsOf('AWS::IAM::ManagedPolicy'))
      expect(ours.policy).toEqual(theirs.PolicyDocument);
    for (const { theirs, ours, parts } of pairsOf('AWS::Events::Rule')) {
      expect([ours.event_pattern, ours.schedule_expression]).toEqual([theirs.EventPattern, theirs.ScheduleExpression]);
      expect(parts.map((part) => ({ Id: part.target_id, Arn: part.arn, Input: part.input }))).toEqual(theirs.Targets);
    }
    const machines = pairsOf('AWS::StepFunctions::StateMachine');
    expect(machines.map(({ ours }) => ours.definition)).toEqual(machines.map(({ theirs }) => theirs.DefinitionString));
  });

  it('the module asks one guard before an update, the other before a destroy, and keeps the table', () => {
    const before = (address: string, seen = new Set<string>()): Set<string> => {
      for (const next of resources.find((each) => each.address === address)?.after ?? []) {
        if (!seen.has(next)) before(next, seen.add(next));
      }
      return seen;
    };
    const [update, deletion] = ['update', 'deletion'].map((name) => `aws_lambda_invocation.${name}_guard`);
    const addresses = resources.map(({ address }) => address);
    const unguarded = addresses.filter((address) => address !== update && !before(address).has(update));
    expect(unguarded.sort()).toEqual([
      'aws_cloudwatch_log_group.guard',
      'aws_dynamodb_table.table',
      'aws_iam_role.guard',
      'aws_iam_role_policy.guard',
      'aws_lambda_function.guard',
      'aws_lambda_layer_version.fleet_file',
    ]);
    expect([...before(update)].sort()).toEqual(unguarded);
    expect([...before(deletion), deletion].sort()).toEqual(addresses.sort());
    expect(valuesOf('aws_lambda_invocation').map((each) => each.lifecycle_scope)).toEqual(['CREATE_ONLY', 'CRUD']);
    expect(valuesOf('aws_dynamodb_table')[0].deletion_protection_enabled).toBe(true);
  });

  it('each function of the module has its own code, and the fleet file', () => {
    const unzipped = ({ filename }: Values) => unzipSync(module.get(filename.slice('./'.length)) as Uint8Array);
    for (const fn of valuesOf('aws_lambda_function'))
      expect(fn.filename).toBe(`./assets/${fn.handler.split('.')[0]}.zip`);
    expect(Object.keys(unzipped({ filename: './assets/guard.zip' }))).toContain('guard.mjs');
    expect(JSON.parse(strFromU8(unzipped(valuesOf('aws_lambda_layer_version')[0])['deployment.json']))).toEqual(load());
  });

  it("the module's variables reach every resource that they apply to", () => {
    const given = {
      tags: { team: 'ops' },
      permissions_boundary: 'bounded',
      name_prefix: 'ops-',
      log_retention_days: 7,
    };
    const set = readModule(module, given);
    const UNTAGGABLE = /_(alias|permission|invocation|layer_version|dashboard|route|integration)$/;
    for (const { type, values } of set.resources) {
      expect([type, values.tags]).toEqual([
        type,
        UNTAGGABLE.test(type) || PARTS.includes(type) ? undefined : given.tags,
      ]);
      if (type === 'aws_iam_role') expect(values.permissions_boundary).toBe('bounded');
      if (type === 'aws_cloudwatch_log_group') expect(values.retention_in_days).toBe(7);
      if (/_(table|rule|iam_policy)$/.test(type)) expect(values.name ?? values.name_prefix).toMatch(/^ops-/);
    }
    expect(set.outputs).toMatchObject({ table_name: '<aws_dynamodb_table#0.name>' });
    expect('slack_url' in set.outputs).toBe(load().slack !== undefined);
  });
});
