// What CloudFormation does before it creates anything: naming resources and resolving references.
import { ACCOUNT, REGION } from '../../aws/context.ts';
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

export function arnOf(service: string, resource: string): string {
  return `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;
}

const PSEUDO_PARAMETERS: Record<string, string> = {
  'AWS::AccountId': ACCOUNT,
  'AWS::Region': REGION,
  'AWS::Partition': 'aws',
  'AWS::URLSuffix': 'amazonaws.com',
};

interface Naming {
  /** The property that sets the name. Without it, the logical ID serves. */
  nameKey?: string;
  arn(name: string): string;
  refIsArn?: boolean;
}

const NAMING: Record<string, Naming> = {
  'AWS::ApiGatewayV2::Api': { arn: (name) => arnOf('execute-api', name) },
  'AWS::CloudWatch::Alarm': { nameKey: 'AlarmName', arn: (name) => arnOf('cloudwatch', `alarm:${name}`) },
  'AWS::DynamoDB::Table': { nameKey: 'TableName', arn: (name) => arnOf('dynamodb', `table/${name}`) },
  'AWS::Events::Rule': { nameKey: 'Name', arn: (name) => arnOf('events', `rule/${name}`) },
  'AWS::IAM::ManagedPolicy': { arn: (name) => `arn:aws:iam::${ACCOUNT}:policy/${name}`, refIsArn: true },
  'AWS::IAM::Role': { nameKey: 'RoleName', arn: (name) => `arn:aws:iam::${ACCOUNT}:role/${name}` },
  'AWS::Lambda::Function': { nameKey: 'FunctionName', arn: (name) => arnOf('lambda', `function:${name}`) },
  'AWS::Lambda::LayerVersion': { arn: (name) => arnOf('lambda', `layer:${name}:1`), refIsArn: true },
  'AWS::Logs::LogGroup': { nameKey: 'LogGroupName', arn: (name) => arnOf('logs', `log-group:${name}:*`) },
  'AWS::StepFunctions::StateMachine': {
    nameKey: 'StateMachineName',
    arn: (name) => arnOf('states', `stateMachine:${name}`),
    refIsArn: true,
  },
};

/** Returns a way to list the template's resources by type, with their intrinsic functions resolved. */
export function resourcesOf(template: Template): Resources {
  function identify(logicalId: string): Omit<Resource<never>, 'properties'> {
    const resource = template.Resources[logicalId];
    if (!resource) throw new NotModelled(`The template refers to ${logicalId}, which the simulator does not know.`);
    const naming = NAMING[resource.Type];
    const name = String(resolve(resource.Properties?.[naming?.nameKey ?? ''] ?? logicalId));
    const arn = naming?.arn(name) ?? name;
    return { name, arn, ref: naming?.refIsArn ? arn : name };
  }

  function evaluate(intrinsic: string, operand: unknown): unknown {
    if (intrinsic === 'Ref') return PSEUDO_PARAMETERS[String(operand)] ?? identify(String(operand)).ref;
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
