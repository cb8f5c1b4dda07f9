// Finds the variables and functions that a Terraform template uses, without evaluating it. A node's `at` is its offset
// in the source.
import type { Expression, LoopHeader, Part, TraversalStep } from './ast.ts';

type Node = Expression | Part | TraversalStep;

/** Each name with the offset of its first use. */
interface References {
  readonly variables: Map<string, number>;
  readonly functions: Map<string, number>;
}

/** Looks in every branch, taken or not, as Terraform does. Loop variables are left out. */
export function findReferences(root: Expression): References {
  const found: References = { variables: new Map(), functions: new Map() };
  const note = (names: Map<string, number>, name: string, at: number): void => {
    if (!names.has(name)) names.set(name, at);
  };
  const visit = (node: Node | undefined, loops: readonly LoopHeader[]): void => {
    if (!node) return;
    if (node.kind === 'call') note(found.functions, node.name, node.at);
    if (node.kind === 'variable' && !loops.some((loop) => loop.keyName === node.name || loop.valueName === node.name)) {
      note(found.variables, node.name, node.at);
    }
    if (node.kind === 'for') visit(node.collection, loops);
    const inner = node.kind === 'for' ? [...loops, node] : loops;
    for (const child of childrenOf(node)) visit(child, inner);
  };
  visit(root, []);
  return found;
}

function childrenOf(node: Node): readonly (Node | undefined)[] {
  switch (node.kind) {
    case 'literal':
    case 'variable':
    case 'text':
    case 'attribute':
      return [];
    case 'template':
      return node.parts;
    case 'interpolation':
      return [node.expression];
    case 'tuple':
      return node.items;
    case 'object':
      return node.items.flatMap(({ key, value }) => [key, value]);
    case 'ambiguous-key':
    case 'index':
      return [node.key];
    case 'splat':
      return node.each;
    case 'access':
      return [node.source, ...node.steps];
    case 'unary':
      return [node.operand];
    case 'binary':
      return [node.first, ...node.rest.map(({ operand }) => operand)];
    case 'call':
      return node.args;
    case 'conditional':
      return [node.condition, node.whenTrue, node.whenFalse];
    case 'if':
      return [node.condition, ...node.whenTrue, ...node.whenFalse];
    case 'for':
      return 'body' in node ? node.body : [node.key, node.value, node.filter];
  }
}
