// Renders user data templates exactly as Terraform's `templatefile` does, without Terraform. Where the result could
// differ from Terraform's, it throws instead.
import { isUtf8 } from 'node:buffer';
import type { Json } from '../../model/fleet.ts';
import { TemplateError, type TemplateSource, unknownVariableError, withErrorPosition } from './error.ts';
import { checkVariableNames, Evaluator } from './evaluation/evaluator.ts';
import { fail } from './failure.ts';
import { findFunctionProblem } from './functions/index.ts';
import { MAX_BYTES, resetWorkLimit } from './limits.ts';
import { findReferences } from './syntax/references.ts';
import { parseTemplate } from './syntax/template-parser.ts';
import { asText } from './values/convert.ts';
import { decodeJson, fromJson } from './values/json.ts';
import { normalize } from './values/unicode.ts';
import { Mapping, type Value } from './values/value.ts';

export { TemplateError };

const MAX_REPORTED = 50;

/** Returns exactly what Terraform's `templatefile` returns, or throws a TemplateError. */
export function renderTemplate(source: Uint8Array, file: string, vars: Record<string, Json>): string {
  resetWorkLimit();
  const template = readTemplate(source, file);
  return render(
    template,
    withErrorPosition(template, [], () => variablesOf(fromJson(vars))),
  );
}

/** Reads the variables from JSON text, so that numbers keep digits that a JavaScript number would lose. */
export function renderWithVarsFile(source: Uint8Array, file: string, varsJson: Uint8Array, varsFile: string): string {
  resetWorkLimit();
  const vars = readSource(varsJson, varsFile);
  return render(
    readTemplate(source, file),
    withErrorPosition(vars, [], () => variablesOf(decodeJson(vars.text))),
  );
}

/** Finds bad syntax, unknown variables and unavailable functions without evaluating anything. */
export function checkTemplate(source: Uint8Array, file: string, names: string[]): TemplateError[] {
  resetWorkLimit();
  try {
    const template = readTemplate(source, file);
    const { variables, functions } = withErrorPosition(template, names, () =>
      findReferences(parseTemplate(template.text)),
    );
    const known = new Set(names);
    const errors: TemplateError[] = [];
    for (const [name, at] of variables) {
      if (!known.has(name) && errors.length < MAX_REPORTED)
        errors.push(unknownVariableError(template, at, name, names));
    }
    for (const [name, at] of functions) {
      const problem = errors.length < MAX_REPORTED && findFunctionProblem(name);
      if (problem) errors.push(new TemplateError(template, at, problem.reason));
    }
    return errors.sort((a, b) => a.line - b.line || a.column - b.column);
  } catch (error) {
    if (error instanceof TemplateError) return [error];
    throw error;
  }
}

/** Makes a template that renders as `text`, given that the text is in Unicode's composed form, as all output is. */
export function escapeTemplate(text: string): string {
  // Terraform drops a leading byte order mark, and stops reading escapes after a lone carriage return, so both are
  // written as interpolations. Dollar signs just before the carriage return go inside too, or they would escape the
  // `${`.
  return text.replace(/^\uFEFF|\$*\r(?!\n)|(?:\$+|%)\{?/g, (found) => {
    if (found.endsWith('{')) return found.charAt(0) + found;
    return found === '\uFEFF' || found.endsWith('\r') ? `\${${JSON.stringify(found)}}` : found;
  });
}

function render(template: TemplateSource, variables: ReadonlyMap<string, Value>): string {
  const names = [...variables.keys()];
  return withErrorPosition(template, names, () => {
    const root = parseTemplate(template.text);
    for (const [name, at] of findReferences(root).variables) {
      if (!variables.has(name)) throw unknownVariableError(template, at, name, names);
    }
    return asText(new Evaluator(variables).evaluate(root));
  });
}

function variablesOf(value: Value): ReadonlyMap<string, Value> {
  if (!(value instanceof Mapping)) fail('The variables must be a JSON object, such as {"name": "value"}.');
  checkVariableNames(value);
  return value.entries;
}

/** Terraform normalizes the text to Unicode NFC before it parses it. */
function readTemplate(bytes: Uint8Array, file: string): TemplateSource {
  const source = readSource(bytes, file);
  return { file, text: withErrorPosition(source, [], () => normalize(source.text)) };
}

/** TextDecoder drops a leading byte order mark, as Terraform does. */
function readSource(bytes: Uint8Array, file: string): TemplateSource {
  if (bytes.length > MAX_BYTES) {
    throw new TemplateError({ file, text: '' }, 0, 'The file is over the size limit of 1 MB. Make it smaller.');
  }
  const source = { file, text: new TextDecoder().decode(bytes) };
  if (!isUtf8(bytes)) {
    throw new TemplateError(source, source.text.indexOf('\uFFFD'), 'The file is not valid UTF-8. Save it as UTF-8.');
  }
  return source;
}
