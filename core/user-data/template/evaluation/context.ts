// The interface between the evaluator of Terraform templates and the code for each kind of expression.
import type { TemplateFailure } from '../failure.ts';
import type { Expression } from '../syntax/ast.ts';
import type { Type } from '../values/types.ts';
import type { Value } from '../values/value.ts';

/** The loop variables in reach, innermost first. */
export type Scope = { readonly name: string; readonly value: Value; readonly outer: Scope } | undefined;

export interface AttemptedValue {
  readonly value: Value;
  readonly failure?: TemplateFailure;
}

/** What each kind of expression needs from the evaluator. */
export interface EvaluationContext {
  /**
   * Within `attempt`, records the failure and returns an unknown value, a stand-in that has only a type, so that
   * evaluation goes on. Elsewhere it throws.
   */
  evaluate(expression: Expression, scope: Scope): Value;
  /** Runs work whose failure the caller may drop, or pass on to `report`. */
  attempt(work: () => Value): AttemptedValue;
  /** Raises a failure that `attempt` held back, as `evaluate` would have. */
  report(failure: TemplateFailure | undefined): void;
  /**
   * Runs `work`. If it fails, the failure gets the source offset `at`, and is handled as in `evaluate`: within
   * `attempt` the result is an unknown value of this type.
   */
  guard(at: number, type: Type, work: () => Value): Value;
  /** Increases each time a failure is recorded, so a caller can tell whether some work failed. */
  readonly failureCount: number;
  /** Renders another template, for `templatestring`. */
  renderInner(text: string, variables: Value): Value;
}
