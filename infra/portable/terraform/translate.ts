// Translates a CloudFormation template to Terraform resources. It throws at any type, property or function that it does
// not know, since leaving one out would install a different service.
import { isDeepStrictEqual } from 'node:util';
import type { Template, TemplateResource } from '../../synthesize.ts';
import { expression, type Value } from './hcl.ts';
import { json, type Resource, type ResourceTranslator, type TranslationContext } from './translator.ts';
import { API_TRANSLATORS } from './translators/api.ts';
import { FUNCTION_TRANSLATORS } from './translators/functions.ts';
import { IAM_TRANSLATORS } from './translators/iam.ts';
import { MONITORING_TRANSLATORS } from './translators/monitoring.ts';
import { STORAGE_TRANSLATORS } from './translators/storage.ts';
import { WORKFLOW_TRANSLATORS } from './translators/workflow.ts';
import { watchReads } from './unread.ts';

const TRANSLATORS: Record<string, ResourceTranslator> = {
  ...API_TRANSLATORS,
  ...FUNCTION_TRANSLATORS,
  ...IAM_TRANSLATORS,
  ...MONITORING_TRANSLATORS,
  ...STORAGE_TRANSLATORS,
  ...WORKFLOW_TRANSLATORS,
};

const PSEUDO_PARAMETERS: Record<string, string> = {
  'AWS::AccountId': 'local.account',
  'AWS::Partition': 'local.partition',
  'AWS::Region': 'local.region',
};

export interface Translated extends Resource {
  name: string;
  file: string;
  /** The logical ID of the CloudFormation resource that it comes from. Several Terraform resources may share one. */
  origin: string;
}

export interface Translation {
  resources: Translated[];
  locals: Record<string, Value>;
  outputs: { id: string; value: Value; description?: string }[];
}

/** `names` holds Terraform's name for each logical ID. */
export function translate(template: Template, names: Record<string, string>): Translation {
  const { Resources, Outputs = {}, Description: _, ...others } = template;
  if (Object.keys(others).length > 0) throw unknown(`the section ${Object.keys(others)}`);

  function translatorOf(id: string): ResourceTranslator {
    const translator = TRANSLATORS[Resources[id]?.Type ?? ''];
    if (!translator) throw unknown(`${Resources[id]?.Type ?? 'the reference'} ${id}`);
    return translator;
  }

  function reference(id: string, asked: string): string {
    if (PSEUDO_PARAMETERS[id]) return expression(PSEUDO_PARAMETERS[id]);
    const { type, attributes } = translatorOf(id);
    if (!attributes[asked]) throw unknown(`${asked} of ${id}`);
    return expression(`${type}.${names[id]}.${attributes[asked]}`);
  }

  function resolve<Result>(part: unknown): Result {
    return JSON.parse(JSON.stringify(part), (_, value) => {
      const intrinsic = Object.keys(value ?? {}).find((key) => key === 'Ref' || key.startsWith('Fn::'));
      if (intrinsic === undefined) return value;
      const operand = value[intrinsic];
      if (intrinsic === 'Ref') return reference(operand, 'Ref');
      if (intrinsic === 'Fn::GetAtt') return reference(operand[0], operand[1]);
      if (intrinsic === 'Fn::Join') return operand[1].join(operand[0]);
      throw unknown(intrinsic);
    });
  }

  const locals: Record<string, Value> = {};
  const shared: TranslationContext['shared'] = (wanted, text) => {
    if (!text.startsWith('{')) return text;
    const value = json(text);
    const name = Object.keys(locals).find((known) => isDeepStrictEqual(locals[known], value)) ?? wanted;
    if (name in locals && !isDeepStrictEqual(locals[name], value)) throw unknown(`a second value of ${name}`);
    locals[name] = value;
    return expression(`local.${name}`);
  };

  const resources = Object.entries(Resources).flatMap(([origin, resource]) => {
    const { type, file, translate: toTerraform } = translatorOf(origin);
    const name = String(names[origin]);
    const self = (attribute: string): string => expression(`${type}.${name}.${attribute}`);
    const { watched, unread } = watchReads(resolve<TemplateResource>(partsToTranslate(resource)));
    const [first, ...rest] = toTerraform(watched, { name, self, shared });
    const all = [{ type, ...first }, ...rest];
    // Serializing reads every nested property, so that a value which was passed on whole, such as a policy, counts as
    // read.
    JSON.stringify(all);
    if (unread().length > 0) throw unknown(`${unread().join(', ')} of ${origin}`);
    return all.map((each) => ({ ...each, name: name + (each.suffix ?? ''), file, origin }));
  });

  const outputs = Object.entries(Outputs).map(([id, { Value, Description, ...rest }]) => {
    if (Object.keys(rest).length > 0) throw unknown(`${Object.keys(rest)} of the output ${id}`);
    return { id, value: resolve<Value>(Value), description: Description };
  });
  return { resources, locals, outputs };
}

/**
 * The parts of a resource that its `ResourceTranslator` must translate. The rest is handled elsewhere: dependencies by order.ts, a
 * policy of Delete by Terraform's default, and the permissions boundary by a variable.
 */
function partsToTranslate({ Type: _, DependsOn: __, Properties, ...rest }: TemplateResource): object {
  const { PermissionsBoundary: ___, ...own } = Properties;
  return { ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== 'Delete')), Properties: own };
}

function unknown(what: string): Error {
  return new Error(
    `The Terraform generator does not know ${what}, so it wrote nothing. A newer aws-cdk-lib can cause this: ` +
      "try the oldest that this package's peerDependencies allow.",
  );
}
