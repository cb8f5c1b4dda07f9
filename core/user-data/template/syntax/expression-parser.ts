// Parses the HCL expressions inside a Terraform template's `${…}` and `%{…}`, by recursive descent. Each node's `at` is
// its offset in the source. `scanner.nested` runs a parse one level deeper, and limits that depth.
import { fail, TemplateFailure } from '../failure.ts';
import { parseNumber } from '../values/number-text.ts';
import { NULL, type Value } from '../values/value.ts';
import type { BinaryOperator, Expression, LoopHeader, ObjectItem, Operation, TraversalStep } from './ast.ts';
import type { Scanner, Token } from './scanner.ts';

/** From the loosest binding to the tightest. */
const PRECEDENCE: readonly (readonly BinaryOperator[])[] = [
  ['||'],
  ['&&'],
  ['==', '!='],
  ['<', '<=', '>', '>='],
  ['+', '-'],
  ['*', '/', '%'],
];

const KEYWORDS: ReadonlyMap<string, Value> = new Map<string, Value>([
  ['true', true],
  ['false', false],
  ['null', NULL],
]);

export class ExpressionParser {
  constructor(
    private readonly scanner: Scanner,
    private readonly parseString: (opener: Token) => Expression,
  ) {}

  parse(): Expression {
    const { scanner } = this;
    const condition = this.parseBinary(0);
    if (!scanner.accept('?')) return condition;
    return scanner.nested(() => {
      const whenTrue = this.parse();
      scanner.expect(':');
      return { kind: 'conditional', at: condition.at, condition, whenTrue, whenFalse: this.parse() };
    });
  }

  /** Reads `key, value in collection`. */
  parseLoopHeader(): LoopHeader {
    const { scanner } = this;
    const first = scanner.expectName('a variable name');
    const names = scanner.accept(',')
      ? { keyName: first, valueName: scanner.expectName('a variable name') }
      : { valueName: first };
    scanner.expect('in');
    return { ...names, collection: this.parse() };
  }

  private parseBinary(level: number): Expression {
    const operators = PRECEDENCE[level];
    if (!operators) return this.parseAccess();
    const first = this.parseBinary(level + 1);
    const rest: Operation[] = [];
    for (;;) {
      const { text, at } = this.scanner.peek();
      const operator = operators.find((candidate) => candidate === text);
      if (!operator) return rest.length > 0 ? { kind: 'binary', at: first.at, first, rest } : first;
      this.scanner.next();
      rest.push({ operator, at, operand: this.parseBinary(level + 1) });
    }
  }

  private parseAccess(): Expression {
    const source = this.parseTerm();
    const steps = this.parseSteps();
    return steps.length > 0 ? { kind: 'access', at: source.at, source, steps } : source;
  }

  /** Reads the `.name`, `[index]` and `[*]` steps after a value. */
  private parseSteps(): TraversalStep[] {
    const { scanner } = this;
    const steps: TraversalStep[] = [];
    for (;;) {
      const { at } = scanner.peek();
      if (scanner.accept('.')) {
        steps.push(scanner.accept('*') ? this.parseAttributeSplat(at) : this.parseDotted(at));
      } else if (!scanner.accept('[')) {
        return steps;
      } else if (scanner.accept('*')) {
        scanner.expect(']');
        steps.push({ kind: 'splat', at, each: scanner.nested(() => this.parseSteps()) });
      } else {
        steps.push({ kind: 'index', at, key: this.enclosed(']', () => this.parse()) });
      }
    }
  }

  /** `.*` applies only the dotted steps after it to each element, where `[*]` applies them all. */
  private parseAttributeSplat(at: number): TraversalStep {
    const each: TraversalStep[] = [];
    while (this.scanner.peek().text === '.') each.push(this.parseDotted(this.scanner.next().at));
    return { kind: 'splat', at, each };
  }

  private parseDotted(at: number): TraversalStep {
    const { kind, text } = this.scanner.peek();
    if (kind !== 'number') return { kind: 'attribute', at, name: this.scanner.expectName('an attribute name') };
    if (text.includes('.')) fail('Indexes cannot be chained with dots. Use brackets, as in list[0][1].', at);
    return { kind: 'index', at, key: this.parseTerm() };
  }

  private parseTerm(): Expression {
    const { scanner } = this;
    const { kind, text, at } = scanner.peek();
    if (kind === 'name') return this.parseNamed(scanner.next());
    if (kind === 'number') return numberLiteral(scanner.next());
    if (kind === 'heredoc' || text === '"') return this.parseString(scanner.next());
    if (text === '-' || text === '!') {
      scanner.next();
      return { kind: 'unary', at, operator: text, operand: scanner.nested(() => this.parseAccess()) };
    }
    if (scanner.accept('(')) return { kind: 'access', at, source: this.enclosed(')', () => this.parse()), steps: [] };
    if (scanner.accept('[')) return this.enclosed(']', () => this.parseTuple(at));
    if (scanner.accept('{')) return this.enclosed('}', () => this.parseObject(at));
    return scanner.unexpected('an expression');
  }

  /** Parses up to the closing bracket. Line ends mean nothing inside brackets. */
  private enclosed<T>(closer: string, parse: () => T): T {
    const { scanner } = this;
    return scanner.nested(() =>
      scanner.withNewlines(false, () => {
        const result = parse();
        scanner.expect(closer);
        return result;
      }),
    );
  }

  private parseNamed({ text, at }: Token): Expression {
    const { scanner } = this;
    let name = text;
    while (scanner.accept('::')) name += `::${scanner.expectName('a function name')}`;
    if (name === text && scanner.peek().text !== '(') {
      const value = KEYWORDS.get(name);
      return value === undefined ? { kind: 'variable', at, name } : { kind: 'literal', at, value };
    }
    scanner.expect('(');
    return this.enclosed(')', () => {
      const { items, endsInComma } = this.parseList(')');
      const expandsLast = items.length > 0 && !endsInComma && scanner.accept('...');
      return { kind: 'call', at, name, args: items, expandsLast };
    });
  }

  private parseList(closer: string): { items: Expression[]; endsInComma: boolean } {
    const items: Expression[] = [];
    while (this.scanner.peek().text !== closer) {
      items.push(this.parse());
      if (!this.scanner.accept(',')) return { items, endsInComma: false };
    }
    return { items, endsInComma: items.length > 0 };
  }

  private parseTuple(at: number): Expression {
    if (this.scanner.accept('for')) return this.parseFor(at, false);
    return { kind: 'tuple', at, items: this.parseList(']').items };
  }

  private parseObject(at: number): Expression {
    const { scanner } = this;
    if (scanner.accept('for')) return this.parseFor(at, true);
    const items: ObjectItem[] = [];
    return scanner.withNewlines(true, () => {
      for (;;) {
        while (scanner.peek().kind === 'newline') scanner.next();
        if (scanner.peek().text === '}') return { kind: 'object', at, items };
        const key = objectKey(scanner.peek(), this.parse());
        if (!scanner.accept(':')) scanner.expect('=');
        items.push({ key, value: this.parse() });
        const { kind, text } = scanner.peek();
        if (kind !== 'newline' && text !== '}' && !scanner.accept(',')) scanner.unexpected('",", a new line or "}"');
      }
    });
  }

  private parseFor(at: number, makesObject: boolean): Expression {
    const { scanner } = this;
    const header = this.parseLoopHeader();
    scanner.expect(':');
    const key = makesObject ? this.parse() : undefined;
    if (makesObject) scanner.expect('=>');
    const value = this.parse();
    const grouped = makesObject && scanner.accept('...');
    return { kind: 'for', at, ...header, key, value, grouped, filter: scanner.accept('if') ? this.parse() : undefined };
  }
}

function numberLiteral({ text, at }: Token): Expression {
  try {
    return { kind: 'literal', at, value: parseNumber(text) ?? fail('This is not a valid number.') };
  } catch (error) {
    if (error instanceof TemplateFailure) error.at = at;
    throw error;
  }
}

/** A bare word is the key itself. Terraform rejects `a.b`, which could be a name or a reference. */
function objectKey(first: Token, key: Expression): Expression {
  const { at } = key;
  if (first.kind !== 'name') return key;
  if (key.kind === 'variable' || key.kind === 'literal') return { kind: 'literal', at, value: first.text };
  const isPath = key.kind === 'access' && key.source.kind === 'variable' && key.steps.every(isFixedStep);
  return isPath ? { kind: 'ambiguous-key', at, key } : key;
}

function isFixedStep(step: TraversalStep): boolean {
  if (step.kind !== 'index') return step.kind === 'attribute';
  const { key } = step;
  return key.kind === 'literal' || (key.kind === 'template' && key.parts.every((part) => part.kind === 'text'));
}
