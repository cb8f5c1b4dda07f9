// Evaluates a parsed Terraform template. Terraform ignores some failures, as inside `try` or in a branch that is not
// taken, but still uses the failed expression's type. So within `attempt` a failure is recorded and gives an `Unknown`
// value, and elsewhere it is thrown.
import { fail, TemplateFailure, Unsupported, unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';
import type { Expression, ObjectItem } from '../syntax/ast.ts';
import { findReferences } from '../syntax/references.ts';
import { isName } from '../syntax/scanner.ts';
import { parseTemplate } from '../syntax/template-parser.ts';
import { asString, mismatch } from '../values/convert.ts';
import { BOOL, DYNAMIC, NUMBER, STRING, type Type } from '../values/types.ts';
import { Mapping, object, tuple, UNKNOWN, Unknown, type Value } from '../values/value.ts';
import { applySteps } from './access.ts';
import { evaluateCall } from './calls.ts';
import { evaluateConditional } from './conditional.ts';
import type { AttemptedValue, EvaluationContext, Scope } from './context.ts';
import { evaluateFor, renderParts } from './loops.ts';
import { applyUnary, evaluateOperations } from './operators.ts';

const MAX_INNER_TEMPLATES = 2;
/** What a recorded failure costs, in the steps that `countWork` limits so that no template runs too long. */
const FAILURE_WORK_STEPS = 30;

export function checkVariableNames({ entries }: Mapping): void {
  for (const name of entries.keys()) {
    if (!isName(name)) {
      fail(`"${name}" cannot be a variable name. Start with a letter, and use only letters, digits, _ and -.`);
    }
  }
}

/** The caller has checked that every variable that the template names is given. */
export class Evaluator implements EvaluationContext {
  private readonly failures: TemplateFailure[] = [];
  private openAttempts = 0;

  constructor(
    private readonly variables: ReadonlyMap<string, Value>,
    private readonly outerTemplates = 0,
  ) {}

  get failureCount(): number {
    return this.failures.length;
  }

  evaluate(expression: Expression, scope?: Scope): Value {
    try {
      countWork(1);
      return this.compute(expression, scope);
    } catch (error) {
      return this.recover(error, expression.at, DYNAMIC);
    }
  }

  guard(at: number, type: Type, work: () => Value): Value {
    try {
      return work();
    } catch (error) {
      return this.recover(error, at, type);
    }
  }

  attempt(work: () => Value): AttemptedValue {
    const before = this.failures.length;
    this.openAttempts++;
    const value = work();
    this.openAttempts--;
    const failure = this.failures[before];
    if (failure) this.failures.length = before;
    return { value, failure };
  }

  report(failure: TemplateFailure | undefined): void {
    if (!failure) return;
    if (failure instanceof Unsupported || this.openAttempts === 0) throw failure;
    countWork(FAILURE_WORK_STEPS);
    this.failures.push(failure);
  }

  renderInner(text: string, variables: Value): Value {
    if (this.outerTemplates === MAX_INNER_TEMPLATES)
      unsupported('Nesting templatestring more than twice is not supported.');
    if (!(variables instanceof Mapping)) return mismatch('an object of variables', variables);
    countWork(4 * text.length + variables.entries.size);
    checkVariableNames(variables);
    const root = parseTemplate(text.replace(/^\uFEFF/, ''));
    for (const name of findReferences(root).variables.keys()) {
      if (!variables.entries.has(name)) fail(`The inner template uses "${name}", which it is not given.`);
    }
    return new Evaluator(variables.entries, this.outerTemplates + 1).evaluate(root);
  }

  private recover(error: unknown, at: number, type: Type): Value {
    if (!(error instanceof TemplateFailure)) throw error;
    error.at ??= at;
    this.report(error);
    return new Unknown(type);
  }

  private compute(node: Expression, scope: Scope): Value {
    switch (node.kind) {
      case 'literal':
        return node.value;
      case 'variable':
        return this.lookUp(node.name, scope);
      case 'template':
        return this.guard(node.at, STRING, () => renderParts(this, node.parts, scope));
      case 'tuple':
        return tuple(node.items.map((item) => this.evaluate(item, scope)));
      case 'object':
        return this.evaluateObject(node.items, scope);
      case 'ambiguous-key':
        return fail('This key is ambiguous. Put it in parentheses to use its value, or in quotes to use it as it is.');
      case 'access':
        return applySteps(this, (): Value => this.evaluate(node.source, scope), node.steps, scope);
      case 'unary': {
        const operand = this.evaluate(node.operand, scope);
        return this.guard(node.at, node.operator === '!' ? BOOL : NUMBER, () => applyUnary(node.operator, operand));
      }
      case 'binary':
        return evaluateOperations(this, node.first, node.rest, scope);
      case 'conditional':
        return evaluateConditional(this, node, scope);
      case 'for':
        return evaluateFor(this, node, scope);
      case 'call':
        return evaluateCall(this, node, scope);
    }
  }

  private lookUp(name: string, scope: Scope): Value {
    for (let binding = scope; binding; binding = binding.outer) {
      if (binding.name === name) return binding.value;
    }
    return this.variables.get(name) ?? fail(`There is no variable "${name}".`);
  }

  private evaluateObject(items: readonly ObjectItem[], scope: Scope): Value {
    const entries: [string, Value][] = [];
    for (const item of items) {
      const before = this.failureCount;
      const key = this.evaluate(item.key, scope);
      const isUsable = this.failureCount === before && !(key instanceof Unknown);
      const name = isUsable && this.guard(item.key.at, STRING, () => asString(key));
      const value = this.evaluate(item.value, scope);
      if (typeof name === 'string') entries.push([name, value]);
    }
    return entries.length === items.length ? object(entries) : UNKNOWN;
  }
}
