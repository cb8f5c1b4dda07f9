// Evaluates `a.b`, `a[0]` and `a[*].b` in a Terraform template. An `Unknown` value stands for an expression that failed
// where the failure may yet be ignored, as inside `try`. Only its type is known. `context.guard` gives a failure its
// position in the source, and `dynamic` is the type of a value that could be anything.
import { fail, listNames } from '../failure.ts';
import { countWork } from '../limits.ts';
import type { TraversalStep } from '../syntax/ast.ts';
import { asNumber, asString, sharedType } from '../values/convert.ts';
import { DYNAMIC, isSequenceType, listOf, memberType, memberTypes, type Type } from '../values/types.ts';
import {
  describe,
  list,
  Mapping,
  Null,
  Sequence,
  tuple,
  typeOf,
  UNKNOWN,
  Unknown,
  type Value,
} from '../values/value.ts';
import type { EvaluationContext, Scope } from './context.ts';

/** Applies attribute, index and splat steps to what `source` evaluates to. */
export function applySteps(
  context: EvaluationContext,
  source: () => Value,
  steps: readonly TraversalStep[],
  scope: Scope,
): Value {
  const before = context.failureCount;
  let value = source();
  for (const step of steps) {
    const from = value;
    value = context.guard(step.at, DYNAMIC, () => {
      countWork(1);
      if (step.kind === 'attribute') return attribute(from, step.name);
      if (step.kind === 'index') return index(from, context.evaluate(step.key, scope));
      if (context.failureCount > before) return UNKNOWN;
      return splat(context, from, (item) => applySteps(context, () => item, step.each, scope));
    });
  }
  return value;
}

function attribute(from: Value, name: string): Value {
  const type = typeOf(from);
  if (from instanceof Unknown && type.kind === 'dynamic') return UNKNOWN;
  if (from instanceof Null || (type.kind !== 'object' && type.kind !== 'map')) {
    const advice = from instanceof Sequence ? ` Pick one element first, or use [*].${name}.` : '';
    fail(`Cannot read the attribute "${name}" of ${describe(from)}.${advice}`);
  }
  return entry(from, name) ?? missing(from, `There is no attribute "${name}".`);
}

function index(from: Value, key: Value): Value {
  const type = typeOf(from);
  if (from instanceof Null) fail('Cannot index null.');
  if (key instanceof Null) fail('An index cannot be null.');
  if (type.kind === 'dynamic' || typeOf(key).kind === 'dynamic') return UNKNOWN;
  if (type.kind === 'set') fail('A set has no indexes. Convert it with tolist first.');
  if (!isSequenceType(type) && type.kind !== 'object' && type.kind !== 'map') fail(`Cannot index ${describe(from)}.`);
  if (key instanceof Unknown) return 'element' in type ? new Unknown(type.element) : UNKNOWN;
  if (!isSequenceType(type)) return entry(from, asString(key)) ?? missing(from, 'No element has this key.');
  const position = asNumber(key);
  if (!position.isWhole || position.truncated < 0n) fail('An index must be a whole number, from 0 up.');
  const offset = Number(position.truncated);
  if (!(from instanceof Sequence)) return unknownMember(type, offset) ?? fail('The index is out of range.');
  return from.items[offset] ?? fail(`The index is out of range: the ${type.kind} has length ${from.items.length}.`);
}

function entry(from: Value, name: string): Value | undefined {
  return from instanceof Mapping ? from.entries.get(name) : unknownMember(typeOf(from), name);
}

function unknownMember(type: Type, key: number | string): Value | undefined {
  const member = memberType(type, key);
  return member && new Unknown(member);
}

function missing(from: Value, reason: string): never {
  return fail(from instanceof Mapping ? `${reason} Available keys: ${listNames(from.entries.keys())}.` : reason);
}

/** A splat treats null as no elements and any other single value as one. */
function splat(context: EvaluationContext, from: Value, each: (item: Value) => Value): Value {
  const isSequence = isSequenceType(typeOf(from));
  if (from instanceof Null) return isSequence ? fail('Cannot apply [*] to a null list.') : tuple([]);
  if (from instanceof Unknown && !isSequence) return UNKNOWN;
  const source = from instanceof Sequence || from instanceof Unknown ? from : tuple([from]);
  const resultTypes = (): Type[] => memberTypes(source.type).map((type) => typeOf(each(new Unknown(type))));
  const before = context.failureCount;
  const items = source instanceof Sequence ? source.items.map(each) : undefined;
  const isTuple = source.type.kind === 'tuple';
  if (!items || context.failureCount > before) {
    const elements = resultTypes();
    return new Unknown(isTuple ? { kind: 'tuple', elements } : listOf(elements[0] ?? DYNAMIC));
  }
  if (isTuple) return tuple(items);
  const element = items.length > 0 ? sharedType(items.map(typeOf)) : resultTypes()[0];
  return list(element ?? fail('The results of this splat differ in type. Use a for expression.'), items);
}
