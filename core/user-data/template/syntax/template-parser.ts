// Parses a Terraform template into text, interpolations and directives. A sequence is one `${…}` or `%{…}`.
import { fail, SequenceFailure, TemplateFailure, Unsupported } from '../failure.ts';
import { checkNesting } from '../limits.ts';
import { trimEnd, trimStart } from '../values/unicode.ts';
import type { Expression, ForDirective, IfDirective, Interpolation, Part } from './ast.ts';
import { ExpressionParser } from './expression-parser.ts';
import { fileReader, heredocReader, quotedReader, removeIndent, type TextReader } from './literals.ts';
import { Scanner, type Token } from './scanner.ts';

type Marker = { readonly kind: 'else' | 'endif' | 'endfor'; readonly at: number };
type Piece = { kind: 'text'; at: number; text: string } | Interpolation | IfDirective | ForDirective | Marker;

const OPENER = /[$%]\{~?/y;

export function parseTemplate(text: string): Expression {
  return new TemplateParser(text).parseFile();
}

class TemplateParser {
  private readonly scanner: Scanner;
  private readonly expressions: ExpressionParser;

  constructor(text: string) {
    this.scanner = new Scanner(text);
    this.expressions = new ExpressionParser(this.scanner, (opener) => this.parseString(opener));
  }

  parseFile(): Expression {
    return assemble(this.readPieces(fileReader(this.scanner), false), 0);
  }

  private parseString({ kind, text, at }: Token): Expression {
    if (kind !== 'heredoc') return assemble(this.readPieces(quotedReader(this.scanner, at), true), at);
    const pieces = this.readPieces(heredocReader(this.scanner, text.replace(/^<<-?/, '').trimEnd(), at), true);
    if (text.startsWith('<<-')) removeIndent(pieces);
    return assemble(pieces, at);
  }

  private readPieces(reader: TextReader, isNested: boolean): Piece[] {
    const { scanner } = this;
    const pieces: Piece[] = [];
    let stripsNext = false;
    while (!reader.ends()) {
      const at = scanner.position;
      const opener = scanner.match(OPENER);
      if (opener === undefined) {
        const text = reader.readPiece();
        pieces.push({ kind: 'text', at, text: stripsNext ? trimStart(text) : text });
        stripsNext = false;
        continue;
      }
      const previous = pieces.at(-1);
      if (opener.endsWith('~') && previous?.kind === 'text') previous.text = trimEnd(previous.text);
      pieces.push(isNested ? scanner.nested(() => this.readSequence(at)) : this.readOuterSequence(at));
      stripsNext = scanner.text.startsWith('~}', scanner.position - 2);
    }
    return pieces;
  }

  /** Adds to a syntax error where its sequence opens, so that the message can say how to escape that for the shell. */
  private readOuterSequence(at: number): Piece {
    try {
      return this.readSequence(at);
    } catch (error) {
      throw error instanceof TemplateFailure && !(error instanceof Unsupported)
        ? new SequenceFailure(error, at)
        : error;
    }
  }

  private readSequence(at: number): Piece {
    const { scanner } = this;
    return scanner.withNewlines(false, () => {
      const piece: Piece =
        scanner.text[at] === '$'
          ? { kind: 'interpolation', at, expression: this.expressions.parse() }
          : this.readDirective(at);
      if (!scanner.accept('~}')) scanner.expect('}');
      return piece;
    });
  }

  private readDirective(at: number): Piece {
    const { scanner, expressions } = this;
    const kind = scanner.peek().text;
    if (kind === 'if' || kind === 'for') {
      scanner.next();
      checkNesting(++scanner.directiveDepth, at);
      if (kind === 'for') return { kind, at, ...expressions.parseLoopHeader(), body: [] };
      return { kind, at, condition: expressions.parse(), whenTrue: [], whenFalse: [] };
    }
    if (kind !== 'else' && kind !== 'endif' && kind !== 'endfor') {
      return scanner.unexpected('if, else, endif, for or endfor');
    }
    if (kind !== 'else' && --scanner.directiveDepth < 0) scanner.directiveDepth = 0;
    scanner.next();
    return { kind, at };
  }
}

/** Puts the pieces between a directive and its end inside it. */
function assemble(pieces: readonly Piece[], at: number): Expression {
  // A lone interpolation keeps its type: "${list}" is a list. An `access` with no steps evaluates to its source.
  if (pieces.length === 1 && pieces[0]?.kind === 'interpolation') {
    return { kind: 'access', at, source: pieces[0].expression, steps: [] };
  }
  const root: Part[] = [];
  const open: { directive: IfDirective | ForDirective; parts: Part[] }[] = [];
  for (const piece of pieces) {
    const inner = open.at(-1);
    switch (piece.kind) {
      case 'else':
        if (inner?.directive.kind !== 'if' || inner.parts === inner.directive.whenFalse) {
          misplaced(piece, inner?.directive);
        }
        inner.parts = inner.directive.whenFalse;
        break;
      case 'endif':
      case 'endfor':
        if (piece.kind !== `end${inner?.directive.kind}`) misplaced(piece, inner?.directive);
        open.pop();
        break;
      default:
        append(inner?.parts ?? root, piece);
        if (piece.kind === 'if') open.push({ directive: piece, parts: piece.whenTrue });
        if (piece.kind === 'for') open.push({ directive: piece, parts: piece.body });
    }
  }
  const unclosed = open.at(-1)?.directive;
  if (unclosed) fail(`This %{ ${unclosed.kind} } has no %{ end${unclosed.kind} }. Add one.`, unclosed.at);
  return { kind: 'template', at, parts: root };
}

function append(parts: Part[], part: Part): void {
  const last = parts.at(-1);
  if (last?.kind === 'text' && part.kind === 'text') parts[parts.length - 1] = { ...last, text: last.text + part.text };
  else parts.push(part);
}

function misplaced(marker: Marker, inner: IfDirective | ForDirective | undefined): never {
  const why = inner ? `the open %{ ${inner.kind} } needs %{ end${inner.kind} } first` : 'no directive is open';
  return fail(`Unexpected %{ ${marker.kind} }: ${why}.`, marker.at);
}
