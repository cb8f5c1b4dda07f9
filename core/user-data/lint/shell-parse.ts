// Parses a shell script for the lint, unless it is nested so deeply that parsing would take too long or overflow the
// stack.
import { forEachChild, type ParsedScript, parse, type SyntaxNode } from 'unbash';

/** 100 levels of nesting, each of up to five levels of the tree. */
const MAX_TREE_DEPTH = 500;
const MIN_ALLOWANCE_CHARS = 200_000;

/** The parser reads text once more for each substitution around it. This estimates that before it starts. */
function isTooCostly(text: string): boolean {
  let allowance = 4 * text.length + MIN_ALLOWANCE_CHARS;
  let [depth, position] = [0, 0];
  for (const { 0: token, index } of text.matchAll(/[$<>]\(|\)|$/g)) {
    allowance -= depth * (index - position);
    if (allowance < 0) return true;
    [depth, position] = [token === ')' ? Math.max(0, depth - 1) : depth + 1, index];
  }
  return false;
}

function isTooDeep(node: SyntaxNode, depth: number): boolean {
  let tooDeep = depth > MAX_TREE_DEPTH;
  forEachChild(node, (child) => {
    tooDeep ||= isTooDeep(child, depth + 1);
  });
  return tooDeep;
}

/** Undefined for a script that is nested too deeply to follow. */
export function parseShell(text: string): ParsedScript | undefined {
  if (isTooCostly(text)) return undefined;
  const script = parse(text);
  return isTooDeep(script, 0) ? undefined : script;
}
