// Parses the argument of Terraform's `yamldecode`. Terraform's parser follows YAML 1.1, and the `yaml` library 1.2.
// Whatever the two read differently is rejected as unsupported.
import { Composer, type CST, isCollection, Lexer, type ParsedNode, Parser, type Scalar, visit } from 'yaml';
import { fail, unsupported } from '../failure.ts';
import { checkNesting, countWork } from '../limits.ts';

/** The cost of parsing, in the evaluation steps that `countWork` limits so that no template runs too long. */
const STEPS_PER_CHARACTER = 8;
/** Text that the two parsers read differently: control characters, a lone CR, a directive, or a tab as indent. */
const DISPUTED = /[^\t\n\r -~\xa0-\u2027\u202a-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]|\r(?!\n)|^%|^[ ?:-]*\t/mu;

export function parseYamlArgument(text: string): ParsedNode | null {
  countWork(200 + STEPS_PER_CHARACTER * text.length);
  const source = text.replace(/^\uFEFF/, '');
  if (DISPUTED.test(source))
    unsupported('YAML with a directive, a tab as indent or a control character is not supported.');
  const [document, second] = new Composer({ schema: 'failsafe', uniqueKeys: false }).compose(readTokens(source));
  if (!document) fail('The text holds no YAML document.');
  const [error] = document.errors;
  if (error) {
    const where = `${error.code} at character ${error.pos[0] + 1}`;
    if (mayBeForgiven(source)) unsupported(`YAML that breaks the rules is not supported (${where}).`);
    fail(`The YAML is not valid (${where}).`);
  }
  if (second) fail('The text holds more than one YAML document.');
  visit(document, {
    Scalar(_, node, path) {
      const isInFlow = path.some((parent) => isCollection(parent) && parent.flow);
      if (node.type?.startsWith('BLOCK')) alignBlock(node, source, node === document.contents);
      else if (isInFlow && node.type === 'PLAIN' && /\?|^:|:$/.test(node.source ?? '')) {
        unsupported('Unquoted text with ? or an outer colon is not supported inside YAML brackets. Quote it.');
      }
    },
  });
  return document.contents;
}

/** Checks the nesting as it grows, because the library recurses until the stack runs out. */
function* readTokens(source: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(source)) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the scalar being read.
    checkNesting(parser.stack.length - 2);
  }
  yield* parser.end();
}

/** Terraform is lax about comments, block headers, anchors, and the indent inside brackets and quotes. */
function mayBeForgiven(source: string): boolean {
  const opener = source.search(/["'[{]/);
  return /[#|>&!*?]/.test(source) || (opener >= 0 && source.trimEnd().includes('\n', opener));
}

/** Makes a `|` or `>` block read as it does in Terraform, or rejects it where that cannot be done. */
function alignBlock(node: Scalar, source: string, isRoot: boolean): void {
  const [start = 0, end = 0] = node.range ?? [];
  const block = source.slice(start, end);
  // With a stated indent, the library drops closing lines of only spaces, and may leave them out of the range.
  const withNextLines = block + (/^\s*/.exec(source.slice(end))?.[0] ?? '');
  const hasLooseSpaces = /\n +$/.test(block) || (/^.[+-]?\d/.test(block) && /\n +\r?\n/.test(withNextLines));
  if (hasLooseSpaces || (isRoot && /\n[^ \r\n]/.test(block))) {
    unsupported('A YAML block with unindented text, or with lines of only spaces, is not supported here.');
  }
  // The library ends a block with a line feed even where the text stops without one.
  if (!block.endsWith('\n')) node.source = node.source?.replace(/\n$/, '');
}
