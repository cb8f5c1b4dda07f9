// Renders a Terraform template's text with its `%{ if }` and `%{ for }` directives, and evaluates `for` expressions. An
// unknown value stands for an expression that failed where the failure may yet be ignored, as inside `try`.
// `context.guard` runs some work, and gives its failure a position in the source.
import { fail } from '../failure.ts';
import { checkSize, countWork, TextBuilder } from '../limits.ts';
import type { Expression, ForExpression, LoopHeader, Part } from '../syntax/ast.ts';
import { asBool, asString, asText, mismatch } from '../values/convert.ts';
import { fromCount } from '../values/number.ts';
import { DYNAMIC, STRING } from '../values/types.ts';
import { normalize } from '../values/unicode.ts';
import { Mapping, object, Sequence, sizeOf, tuple, UNKNOWN, Unknown, type Value } from '../values/value.ts';
import type { EvaluationContext, Scope } from './context.ts';

export function renderParts(context: EvaluationContext, parts: readonly Part[], scope: Scope): Value {
  const output = new TextBuilder();
  return writeParts(context, parts, scope, output) ? normalize(output.text) : new Unknown(STRING);
}

/** Returns whether all of the text is known. */
function writeParts(context: EvaluationContext, parts: readonly Part[], scope: Scope, output: TextBuilder): boolean {
  let isKnown = true;
  for (const part of parts) {
    if (context.guard(part.at, STRING, () => writePart(context, part, scope, output)) !== true) isKnown = false;
  }
  return isKnown;
}

function writePart(context: EvaluationContext, part: Part, scope: Scope, output: TextBuilder): boolean {
  switch (part.kind) {
    case 'text':
      countWork(1);
      output.add(part.text);
      return true;
    case 'interpolation': {
      const text = evaluateAs(context, part.expression, scope, asText);
      if (text !== undefined) output.add(text);
      return text !== undefined;
    }
    case 'if': {
      const holds = evaluateAs(context, part.condition, scope, asBool);
      return holds !== undefined && writeParts(context, holds ? part.whenTrue : part.whenFalse, scope, output);
    }
    case 'for': {
      const collection = evaluateAs(context, part.collection, scope, asIterable);
      return !!collection && forEach(part, collection, scope, (inner) => writeParts(context, part.body, inner, output));
    }
  }
}

export function evaluateFor(context: EvaluationContext, node: ForExpression, scope: Scope): Value {
  const { filter } = node;
  const collection = evaluateAs(context, node.collection, scope, asIterable);
  if (!collection) return UNKNOWN;
  if (filter) {
    // Terraform tries the filter once with unknown variables, so a bad one fails even on an empty collection.
    const before = context.failureCount;
    evaluateAs(context, filter, bind(node, UNKNOWN, UNKNOWN, scope), asBool);
    if (context.failureCount > before) return UNKNOWN;
  }
  // The results by key. A `for` that makes a tuple has no keys, and collects everything under the empty one.
  const groups = new Map<string, Value[]>();
  let size = 0;
  const isKnown = forEach(node, collection, scope, (inner) => {
    const isKept = filter ? evaluateAs(context, filter, inner, asBool) : true;
    if (!isKept) return isKept === false;
    const key = node.key ? evaluateAs(context, node.key, inner, asString) : '';
    if (key === undefined) return false;
    const value = context.evaluate(node.value, inner);
    const group = groups.get(key);
    size += sizeOf(value);
    checkSize(size);
    if (!group) groups.set(key, [value]);
    else if (node.grouped || !node.key) group.push(value);
    else context.guard(node.key.at, DYNAMIC, () => fail('Two items have the same key. Add ... to group their values.'));
    return true;
  });
  if (!isKnown) return UNKNOWN;
  if (!node.key) return tuple(groups.get('') ?? []);
  return object([...groups].map(([key, values]) => [key, node.grouped ? tuple(values) : (values[0] as Value)]));
}

/** Gives undefined where the value is unknown. A failure to convert is placed at the expression. */
function evaluateAs<T extends Value>(
  context: EvaluationContext,
  expression: Expression,
  scope: Scope,
  as: (value: Value) => T,
): T | undefined {
  const value = context.evaluate(expression, scope);
  const converted = value instanceof Unknown ? value : context.guard(expression.at, DYNAMIC, () => as(value));
  return converted instanceof Unknown ? undefined : (converted as T);
}

function asIterable(value: Value): Sequence | Mapping {
  return value instanceof Sequence || value instanceof Mapping ? value : mismatch('a list or map to loop over', value);
}

/** Visits every element, and returns whether `visit` returned true for all. */
function forEach(
  header: LoopHeader,
  collection: Sequence | Mapping,
  scope: Scope,
  visit: (inner: Scope) => boolean,
): boolean {
  let isKnown = true;
  for (const [position, value] of collection instanceof Mapping ? collection.entries : collection.items.entries()) {
    countWork(1);
    let key = value;
    if (header.keyName && collection.type.kind !== 'set') {
      key = typeof position === 'string' ? position : fromCount(position);
    }
    if (!visit(bind(header, key, value, scope))) isKnown = false;
  }
  return isKnown;
}

function bind({ keyName, valueName }: LoopHeader, key: Value, value: Value, scope: Scope): Scope {
  return { name: valueName, value, outer: keyName ? { name: keyName, value: key, outer: scope } : scope };
}
