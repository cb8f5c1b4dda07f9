// The interface for translating one CloudFormation resource type to Terraform, and helpers for its implementations.
import type { TemplateResource } from '../../synthesize.ts';
import { type Body, Call, expression, type Value } from './hcl.ts';

export interface Resource {
  type: string;
  /**
   * Added to the resource's name, where one CloudFormation resource becomes several Terraform resources of this type.
   */
  suffix?: string;
  body: Body;
  comment?: string;
}

export interface TranslationContext {
  /** The resource's name in Terraform. */
  name: string;
  /** Returns a reference to an attribute of the first resource that `translate` returns. */
  self(attribute: string): string;
  /** Makes a local value of a JSON object, so that it is written once. Other text stays as it is. */
  shared(name: string, text: string): string;
}

export interface ResourceTranslator {
  type: string;
  /** The name, without `.tf`, of the module's file that holds resources of this type. */
  file: string;
  /** Terraform's attribute for `Ref`, and for each name that `Fn::GetAtt` may ask for. */
  attributes: Record<string, string>;
  /**
   * Returns the main Terraform resource, which is of `type`, and any that belong to it, such as a role's policies. The
   * generator fails if this does not read every property, so that none is dropped unnoticed.
   */
  translate(resource: TemplateResource, context: TranslationContext): [Omit<Resource, 'type'>, ...Resource[]];
}

export const tags: string = expression('var.tags');

/** The name for a resource that CloudFormation would name by itself. */
export function prefixed(name: string): string {
  return expression('var.name_prefix') + name.replaceAll('_', '-');
}

/** JSON as an HCL value, which a reviewer and a plan can show line by line. */
export function json(value: Value): Call {
  return new Call('jsonencode', typeof value === 'string' ? JSON.parse(value) : value);
}
