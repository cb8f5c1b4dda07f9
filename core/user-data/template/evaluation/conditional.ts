// Evaluates `a ? b : c` in a Terraform template. `context.attempt` holds back a branch's failure, and `context.report`
// raises it if that branch is taken. A failed expression gives an `Unknown`, which has only a type. `dynamic` is the
// type of a bare `null`, or of a failure whose type is not known.
import { fail, unsupported } from '../failure.ts';
import type { Conditional } from '../syntax/ast.ts';
import { asBool, convert, sharedType } from '../values/convert.ts';
import { DYNAMIC, isPrimitive, memberTypes, sameType, type Type } from '../values/types.ts';
import { unify } from '../values/unify.ts';
import { describe, Null, typeOf, Unknown, type Value } from '../values/value.ts';
import type { EvaluationContext, Scope } from './context.ts';

/** Both branches are evaluated, because the result takes a type that fits both. */
export function evaluateConditional(context: EvaluationContext, node: Conditional, scope: Scope): Value {
  const whenTrue = context.attempt(() => context.evaluate(node.whenTrue, scope));
  const whenFalse = context.attempt(() => context.evaluate(node.whenFalse, scope));
  const type = commonType(whenTrue.value, whenFalse.value);
  const condition = context.evaluate(node.condition, scope);
  if (condition instanceof Unknown) return new Unknown(type);
  return context.guard(node.at, type, () => {
    const [taken, other] = asBool(condition) ? [whenTrue, whenFalse] : [whenFalse, whenTrue];
    context.report(taken.failure);
    if (typeOf(other.value).kind === type.kind) checkSecondConversion(typeOf(taken.value), type);
    return convert(taken.value, type);
  });
}

function commonType(a: Value, b: Value): Type {
  const [first, second] = [typeOf(a), typeOf(b)];
  if (a instanceof Null && first.kind === 'dynamic') return second;
  if (b instanceof Null && second.kind === 'dynamic') return first;
  if (first.kind === 'dynamic' || second.kind === 'dynamic') return DYNAMIC;
  return (
    unify([first, second]) ??
    fail(`The two results, ${describe(a)} and ${describe(b)}, have no common type. Convert one of them.`)
  );
}

/**
 * When one branch is a list or map and the other a tuple or object, Terraform converts the latter in two steps, but
 * passes the original value to the second. Its result for nested elements of different types is accidental.
 */
function checkSecondConversion(from: Type, to: Type): void {
  if ((to.kind !== 'list' && to.kind !== 'map') || 'element' in from || isPrimitive(to.element)) return;
  const members = memberTypes(from);
  if (sharedType(members) || sameType(unify(members) ?? DYNAMIC, to.element)) return;
  unsupported(
    'Choosing between a list or map and nested values of mixed types is not supported. Use tolist or tomap on both.',
  );
}
