// Evaluates the unary and binary operators of a Terraform template. An unknown value stands for an expression that
// failed where the failure may yet be ignored. `context.attempt` holds a failure back, `context.report` raises it, and
// `context.guard` gives it a position in the source.
import type { BinaryOperator, Expression, Operation } from '../syntax/ast.ts';
import { asBool, asNumber, convert } from '../values/convert.ts';
import { equals } from '../values/equality.ts';
import { add, type BigFloat, compareNumbers, divide, multiply, remainder, subtract } from '../values/number.ts';
import { BOOL, NUMBER } from '../values/types.ts';
import { isKnown, Unknown, type Value } from '../values/value.ts';
import type { AttemptedValue, EvaluationContext, Scope } from './context.ts';

type Numeric = Exclude<BinaryOperator, '&&' | '||' | '==' | '!='>;

const UNKNOWN_BOOL = new Unknown(BOOL);
const UNKNOWN_NUMBER = new Unknown(NUMBER);

const NUMERIC: Readonly<Record<Numeric, (a: BigFloat, b: BigFloat) => Value>> = {
  '+': add,
  '-': subtract,
  '*': multiply,
  '/': divide,
  '%': remainder,
  '<': (a, b) => compareNumbers(a, b) < 0,
  '>': (a, b) => compareNumbers(a, b) > 0,
  // Terraform's `==` compares fractions by how they print, so two numbers can be equal although their bits differ.
  '<=': (a, b) => compareNumbers(a, b) <= 0 || equals(a, b),
  '>=': (a, b) => compareNumbers(a, b) >= 0 || equals(a, b),
};

export function applyUnary(operator: '-' | '!', operand: Value): Value {
  if (operand instanceof Unknown) return convert(operand, operator === '!' ? BOOL : NUMBER);
  if (operator === '!') return !asBool(operand);
  const number = asNumber(operand);
  return number.withSign(!number.negative);
}

/** All operators of one chain have the same precedence. */
export function evaluateOperations(
  context: EvaluationContext,
  first: Expression,
  rest: readonly Operation[],
  scope: Scope,
): Value {
  const chain = rest[0]?.operator;
  if (chain === '&&' || chain === '||') return evaluateLogic(context, chain === '||', first, rest, scope);
  let result = context.evaluate(first, scope);
  for (const { operator, at, operand } of rest) {
    const [left, right] = [result, context.evaluate(operand, scope)];
    const unknown = '+-*/%'.includes(operator) ? UNKNOWN_NUMBER : UNKNOWN_BOOL;
    result = context.guard(at, unknown.type, () => {
      if (operator === '==' || operator === '!=') {
        return isKnown(left) && isKnown(right) ? equals(left, right) === (operator === '==') : unknown;
      }
      const [a, b] = [convert(left, NUMBER), convert(right, NUMBER)];
      return isKnown(a) && isKnown(b) ? NUMERIC[operator as Numeric](asNumber(a), asNumber(b)) : unknown;
    });
  }
  return result;
}

/**
 * Evaluates a chain of `&&` or `||`. `decisive` is the value that settles the result: false for `&&`, true for `||`.
 */
function evaluateLogic(
  context: EvaluationContext,
  decisive: boolean,
  first: Expression,
  rest: readonly Operation[],
  scope: Scope,
): Value {
  let result = context.attempt(() => context.evaluate(first, scope));
  for (const { at, operand } of rest) {
    const [left, right] = [result, context.attempt(() => context.evaluate(operand, scope))];
    result = context.attempt(() => context.guard(at, BOOL, () => combine(context, decisive, left, right)));
  }
  context.report(result.failure);
  return result.value;
}

/** Either side can decide the result, and then a failure of the other is dropped: `x != null && x.enabled`. */
function combine(context: EvaluationContext, decisive: boolean, left: AttemptedValue, right: AttemptedValue): Value {
  const [a, b] = [convert(left.value, BOOL), convert(right.value, BOOL)];
  const decides = (value: Value): boolean => isKnown(value) && (value === true) === decisive;
  if (decides(a) || decides(b)) {
    context.report(decides(a) ? left.failure : right.failure);
    return decisive;
  }
  if (!isKnown(a) || !isKnown(b)) {
    context.report(isKnown(a) ? right.failure : left.failure);
    return UNKNOWN_BOOL;
  }
  context.report(left.failure ?? right.failure);
  return [a, b].map(asBool).includes(decisive) ? decisive : !decisive;
}
