// The syntax tree of a Terraform template.
import type { Value } from '../values/value.ts';

export type BinaryOperator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%';

/** `at` is an offset into the source. */
type Node<Kind extends string, Fields> = Readonly<{ kind: Kind; at: number } & Fields>;

export interface LoopHeader {
  readonly keyName?: string;
  readonly valueName: string;
  readonly collection: Expression;
}

export type TraversalStep =
  Node<'attribute', { name: string }> | Node<'index', { key: Expression }> | Node<'splat', { each: TraversalStep[] }>;

export interface Operation {
  readonly operator: BinaryOperator;
  readonly at: number;
  readonly operand: Expression;
}

/** `expandsLast` is the `...` of `f(list...)`, which passes each item of the last argument separately. */
export type FunctionCall = Node<'call', { name: string; args: Expression[]; expandsLast: boolean }>;
export type Conditional = Node<'conditional', { condition: Expression; whenTrue: Expression; whenFalse: Expression }>;
export type ObjectItem = Readonly<{ key: Expression; value: Expression }>;
/** `grouped` is the `...` of `{ for … : key => value... }`, which collects the values of equal keys. */
export type ForExpression = Node<
  'for',
  LoopHeader & { key?: Expression; value: Expression; grouped: boolean; filter?: Expression }
>;

/** Chains of operators and of steps are flat, so that the depth of the tree is the nesting that the user wrote. */
export type Expression =
  | Node<'literal', { value: Value }>
  | Node<'variable', { name: string }>
  | Node<'template', { parts: Part[] }>
  | Node<'tuple', { items: Expression[] }>
  | Node<'object', { items: ObjectItem[] }>
  // An object key such as `a.b` in `{ a.b = 1 }`, which could be text or a reference. Evaluating it is an error.
  | Node<'ambiguous-key', { key: Expression }>
  | Node<'access', { source: Expression; steps: TraversalStep[] }>
  | Node<'unary', { operator: '-' | '!'; operand: Expression }>
  | Node<'binary', { first: Expression; rest: Operation[] }>
  | FunctionCall
  | Conditional
  | ForExpression;

export type IfDirective = Node<'if', { condition: Expression; whenTrue: Part[]; whenFalse: Part[] }>;
export type ForDirective = Node<'for', LoopHeader & { body: Part[] }>;
export type Interpolation = Node<'interpolation', { expression: Expression }>;
export type Part = Node<'text', { text: string }> | Interpolation | IfDirective | ForDirective;
