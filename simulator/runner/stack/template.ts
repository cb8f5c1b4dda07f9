// What CloudFormation does before it creates anything: naming resources and resolving references.

import { arnOf, iamArnOf, type Place, partitionOf } from '../../aws/place.ts';
import { NotModelled } from '../../aws/service.ts';

export interface Template {
  Resources: Record<string, { Type: string; Properties?: Record<string, unknown> }>;
}

export interface Resource<Properties> {
  /** What `Ref` gives. */
  ref: string;
  name: string;
  arn: string;
  properties: Properties;
}

export type Resources = <Properties>(type: string) => Resource<Properties>[];

const pseudoParametersOf = (place: Place): Record<string, string> => ({
  'AWS::AccountId': place.account,
  'AWS::Region': place.region,
  'AWS::Partition': partitionOf(place),
  'AWS::URLSuffix': 'amazonaws.com',
});

interface Naming {
  /** The property that sets the resource's name. Without it, the logical ID is used. */
  nameKey?: string;
  arn(place: Place, name: string): string;
  refIsArn?: boolean;
}

const NAMING: Record<string, Naming> = {
  'AWS::ApiGatewayV2::Api': { arn: (place, name) => arnOf(place, 'execute-api', name) },
  'AWS::CloudWatch::Alarm': { nameKey: 'AlarmName', arn: (place, name) => arnOf(place, 'cloudwatch', `alarm:${name}`) },
  'AWS::DynamoDB::Table': { nameKey: 'TableName', arn: (place, name) => arnOf(place, 'dynamodb', `table/${name}`) },
  'AWS::Events::Rule': { nameKey: 'Name', arn: (place, name) => arnOf(place, 'events', `rule/${name}`) },
  'AWS::IAM::ManagedPolicy': { arn: (place, name) => iamArnOf(place, `policy/${name}`), refIsArn: true },
  'AWS::IAM::Role': { nameKey: 'RoleName', arn: (place, name) => iamArnOf(place, `role/${name}`) },
  'AWS::Lambda::Function': {
    nameKey: 'FunctionName',
    arn: (place, name) => arnOf(place, 'lambda', `function:${name}`),
  },
  'AWS::Lambda::LayerVersion': { arn: (place, name) => arnOf(place, 'lambda', `layer:${name}:1`), refIsArn: true },
  'AWS::Logs::LogGroup': { nameKey: 'LogGroupName', arn: (place, name) => arnOf(place, 'logs', `log-group:${name}:*`) },
  'AWS::StepFunctions::StateMachine': {
    nameKey: 'StateMachineName',
    arn: (place, name) => arnOf(place, 'states', `stateMachine:${name}`),
    refIsArn: true,
  },
};

/** Returns a way to list the template's resources by type, with their intrinsic functions resolved. */
export function resourcesOf(template: Template, place: Place): Resources {
  function identify(logicalId: string): Omit<Resource<never>, 'properties'> {
    const resource = template.Resources[logicalId];
    if (!resource) throw new NotModelled(`The template refers to ${logicalId}, which the simulator does not know.`);
    const naming = NAMING[resource.Type];
    const name = String(resolve(resource.Properties?.[naming?.nameKey ?? ''] ?? logicalId));
    const arn = naming?.arn(place, name) ?? name;
    return { name, arn, ref: naming?.refIsArn ? arn : name };
  }

  function evaluate(intrinsic: string, operand: unknown): unknown {
    if (intrinsic === 'Ref') return pseudoParametersOf(place)[String(operand)] ?? identify(String(operand)).ref;
    const [first, second] = resolve(operand) as [string, unknown];
    if (intrinsic === 'Fn::Join') return (second as unknown[]).join(first);
    if (intrinsic === 'Fn::GetAtt' && second === 'Arn') return identify(first).arn;
    if (intrinsic === 'Fn::GetAtt' && second === 'Name') return identify(first).name;
    throw new NotModelled(`The simulator cannot resolve ${intrinsic} of ${JSON.stringify(operand)}.`);
  }

  function resolve(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(resolve);
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value);
    const intrinsic = entries.find(([key]) => key === 'Ref' || key.startsWith('Fn::'));
    return intrinsic ? evaluate(...intrinsic) : Object.fromEntries(entries.map(([key, item]) => [key, resolve(item)]));
  }

  return <Properties>(type: string) =>
    Object.entries(template.Resources)
      .filter(([, { Type }]) => Type === type)
      .map(([id, { Properties = {} }]) => ({ ...identify(id), properties: resolve(Properties) as Properties }));
}
