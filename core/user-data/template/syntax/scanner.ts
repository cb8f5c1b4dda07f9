// Splits the expressions of a Terraform template into tokens.
import { fail } from '../failure.ts';
import { checkNesting } from '../limits.ts';

export interface Token {
  readonly kind: 'name' | 'number' | 'heredoc' | 'newline' | 'symbol' | 'end';
  readonly text: string;
  readonly at: number;
}

const NAME = String.raw`[\p{ID_Start}_][\p{ID_Continue}-]*`;
const WHOLE_NAME = new RegExp(`^${NAME}$`, 'u');
const BLANK = /[ \t]+|\/\*[\s\S]*?\*\//y;
const TOKENS: readonly (readonly [Token['kind'], RegExp])[] = [
  ['name', new RegExp(NAME, 'uy')],
  ['number', /\d(?:\.*(?:[eE][+-]?)?\d)*/y],
  ['newline', /\r?\n|(?:#|\/\/)[^\n]*\n?/y],
  ['heredoc', new RegExp(String.raw`<<-?${NAME}\r?\n`, 'uy')],
  ['symbol', /[=!<>]=|&&|\|\||::|\.\.\.|=>|~\}|./suy],
];

export function isName(text: string): boolean {
  return WHOLE_NAME.test(text);
}

/** A position in the source. The parsers pull tokens one by one, because text and expressions are read differently. */
export class Scanner {
  position = 0;
  /** How many `%{ if }` and `%{ for }` directives are open. The template parser keeps this count. */
  directiveDepth = 0;
  private depth = 0;
  /** Line ends separate the items of an object, and mean nothing anywhere else. */
  private seesNewlines = false;
  private peeked?: { from: number; token: Token };

  constructor(readonly text: string) {}

  /** Consumes what a sticky pattern matches right here. */
  match(pattern: RegExp): string | undefined {
    const found = this.matchAt(pattern, this.position);
    this.position += found?.length ?? 0;
    return found;
  }

  peek(): Token {
    if (this.peeked?.from !== this.position) this.peeked = { from: this.position, token: this.scan() };
    return this.peeked.token;
  }

  next(): Token {
    const token = this.peek();
    this.position = token.at + token.text.length;
    return token;
  }

  accept(text: string): boolean {
    if (this.peek().text !== text) return false;
    this.next();
    return true;
  }

  expect(text: string): void {
    if (!this.accept(text)) this.unexpected(`"${text}"`);
  }

  expectName(what: string): string {
    return this.peek().kind === 'name' ? this.next().text : this.unexpected(what);
  }

  unexpected(wanted: string): never {
    const { kind, text, at } = this.peek();
    const lineEnd = kind === 'newline' ? 'the end of the line' : JSON.stringify(text.slice(0, 40));
    return fail(`Expected ${wanted} but found ${kind === 'end' ? 'the end of the file' : lineEnd}.`, at);
  }

  withNewlines<T>(seen: boolean, parse: () => T): T {
    const before = this.seesNewlines;
    this.seeNewlines(seen);
    const result = parse();
    this.seeNewlines(before);
    return result;
  }

  nested<T>(parse: () => T): T {
    checkNesting(++this.depth, this.position);
    const result = parse();
    this.depth--;
    return result;
  }

  private seeNewlines(seen: boolean): void {
    if (seen !== this.seesNewlines) this.peeked = undefined;
    this.seesNewlines = seen;
  }

  private matchAt(pattern: RegExp, at: number): string | undefined {
    pattern.lastIndex = at;
    return pattern.test(this.text) ? this.text.slice(at, pattern.lastIndex) : undefined;
  }

  private scan(): Token {
    let at = this.position;
    for (;;) {
      const blank = this.matchAt(BLANK, at);
      if (blank) {
        at += blank.length;
        continue;
      }
      const token = this.tokenAt(at);
      if (token.kind !== 'newline' || this.seesNewlines) return token;
      at += token.text.length;
    }
  }

  private tokenAt(at: number): Token {
    for (const [kind, pattern] of TOKENS) {
      const text = this.matchAt(pattern, at);
      if (text) return { kind, text, at };
    }
    return { kind: 'end', text: '', at };
  }
}
