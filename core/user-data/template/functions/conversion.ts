// Terraform's type conversion functions, its sensitivity functions, and `templatestring`. `define` takes a checker for
// each argument (`nullable` accepts anything), and then the implementation. As an element type, DYNAMIC means whatever
// fits.
import { convert } from '../values/convert.ts';
import { BOOL, DYNAMIC, listOf, mapOf, NUMBER, STRING, setOf, type Type } from '../values/types.ts';
import { define, type Library, nullable, type TemplateFunction, textArgument } from './define.ts';

/** Marking a value as sensitive changes only what Terraform displays, so here the value passes through unchanged. */
const unchanged = define([nullable], (value) => value);

export const conversionFunctions: Library = {
  tostring: converter(STRING),
  tonumber: converter(NUMBER),
  tobool: converter(BOOL),
  tolist: converter(listOf(DYNAMIC)),
  toset: converter(setOf(DYNAMIC)),
  tomap: converter(mapOf(DYNAMIC)),
  sensitive: unchanged,
  nonsensitive: unchanged,
  ephemeralasnull: unchanged,
  templatestring: (args, context) => define([textArgument, nullable], context.renderInner.bind(context))(args, context),
};

function converter(type: Type): TemplateFunction {
  return define([nullable], (value) => convert(value, type));
}
