// Evaluates function calls in a Terraform template, including `try` and `can`. Those two may ignore a failure, so they
// evaluate their arguments inside `context.attempt`. There, an expression that fails does not throw: it adds one to
// `context.failureCount` and gives an `Unknown`, a placeholder that has only a type, so that evaluation can go on.
import { fail, TemplateFailure } from '../failure.ts';
import { findFunctionProblem, functionNamed, shortName } from '../functions/index.ts';
import type { Expression, FunctionCall } from '../syntax/ast.ts';
import { mismatch } from '../values/convert.ts';
import { BOOL } from '../values/types.ts';
import { normalize } from '../values/unicode.ts';
import { isKnown, Sequence, UNKNOWN, Unknown, type Value } from '../values/value.ts';
import type { EvaluationContext, Scope } from './context.ts';

export function evaluateCall(context: EvaluationContext, call: FunctionCall, scope: Scope): Value {
  const name = shortName(call.name);
  const callee = functionNamed(name);
  if (!callee && name !== 'try' && name !== 'can') throw findFunctionProblem(call.name);
  const before = context.failureCount;
  const args = expandArguments(context, call, scope);
  if (!args) return UNKNOWN;
  if (!callee) return name === 'try' ? evaluateTry(context, args, scope) : evaluateCan(context, args, scope);
  const values = args.map((arg) => context.evaluate(arg, scope));
  if (context.failureCount > before || !values.every(isKnown)) return UNKNOWN;
  try {
    const result = callee(values, context);
    return typeof result === 'string' ? normalize(result) : result;
  } catch (error) {
    if (error instanceof TemplateFailure) {
      error.reason = `In ${name}(): ${error.reason}`;
      // A failure inside a function has an offset into one of its arguments, which means nothing in this template.
      error.at = call.at;
    }
    throw error;
  }
}

/** Spreads the last argument of `f(list...)`. Gives undefined if that is unknown. */
function expandArguments(
  context: EvaluationContext,
  call: FunctionCall,
  scope: Scope,
): readonly Expression[] | undefined {
  const last = call.args.at(-1);
  if (!call.expandsLast || !last) return call.args;
  const before = context.failureCount;
  const spread = context.evaluate(last, scope);
  if (spread instanceof Unknown || context.failureCount > before) return undefined;
  if (!(spread instanceof Sequence)) return mismatch('a list before "..."', spread);
  return [
    ...call.args.slice(0, -1),
    ...spread.items.map((value) => ({ kind: 'literal', at: last.at, value }) as const),
  ];
}

function evaluateTry(context: EvaluationContext, args: readonly Expression[], scope: Scope): Value {
  let reason = 'There are none.';
  for (const arg of args) {
    const { value, failure } = context.attempt(() => context.evaluate(arg, scope));
    if (!failure) return isKnown(value) ? value : UNKNOWN;
    reason = failure.reason;
  }
  return fail(`No argument of try() succeeded. ${reason}`);
}

function evaluateCan(context: EvaluationContext, [arg, extra]: readonly Expression[], scope: Scope): Value {
  if (!arg || extra) fail('can() takes one argument.');
  const { value, failure } = context.attempt(() => context.evaluate(arg, scope));
  return failure || isKnown(value) ? !failure : new Unknown(BOOL);
}
