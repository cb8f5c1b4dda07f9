// Judges an ECS service's placement constraint against what is known of a host, so that a rollout need not wait for
// tasks that ECS will never place there. Constraints are written in ECS's cluster query language:
// https://docs.aws.amazon.com/AmazonECS/latest/developerguide/cluster-query-language.html
import { RE2JS } from 're2js';

/** A host's value for a subject, such as `attribute:ecs.ami-id`. Null if it has none, and undefined if that is not known. */
export type HostFacts = (subject: string) => string | null | undefined;

/** Undefined where the answer depends on something that is not known. */
type Truth = boolean | undefined;

const TOKEN = /'[^']*'|"[^"]*"|[=!<>]=|[=!]~|&&|\|\||[()[\],<>!]|[^\s()[\],<>!=&|'"]+|\S/;

const SYNONYMS: Record<string, string> = {
  '&&': 'and',
  '||': 'or',
  '!': 'not',
  '==': 'equals',
  '!=': 'not_equals',
  '=~': 'matches',
  '!~': 'not_matches',
  '<': 'less_than',
  '<=': 'less_than_equal',
  '>': 'greater_than',
  '>=': 'greater_than_equal',
};

/** ECS does not document how it orders values, so these are never decided. */
const ORDERINGS = ['less_than', 'less_than_equal', 'greater_than', 'greater_than_equal'];

/** True only if the host fails the constraint whatever its unknown facts are. Text that cannot be read rules nothing out. */
export function rulesOut(expression: string, facts: HostFacts): boolean {
  try {
    return new Evaluation(expression, facts).result() === false;
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

export function attributesNamedIn(expression: string): string[] {
  return expression.match(/(?<=attribute:)[\w./\\-]+/g) ?? [];
}

const not = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);

function some(truths: Truth[]): Truth {
  if (truths.includes(true)) return true;
  return truths.includes(undefined) ? undefined : false;
}

/** ECS patterns are Java regular expressions. RE2 accepts nearly all of them, and runs in linear time on any input. */
function matches(value: string, pattern: string): Truth {
  try {
    return RE2JS.matches(pattern, value);
  } catch {
    return undefined;
  }
}

/** A recursive-descent parser that evaluates the expression as it reads it. */
class Evaluation {
  private rest: string;
  private readonly facts: HostFacts;

  constructor(expression: string, facts: HostFacts) {
    this.rest = expression;
    this.facts = facts;
  }

  result(): Truth {
    const truth = this.anyOf();
    if (this.peek() !== undefined) throw new SyntaxError();
    return truth;
  }

  /** Reads terms joined by `or`. */
  private anyOf(): Truth {
    const truths = [this.allOf()];
    while (this.take('or')) truths.push(this.allOf());
    return some(truths);
  }

  /** Reads terms joined by `and`. All are true if none is false. */
  private allOf(): Truth {
    const truths = [this.operand()];
    while (this.take('and')) truths.push(this.operand());
    return not(some(truths.map(not)));
  }

  private operand(): Truth {
    if (this.take('not')) return not(this.operand());
    if (!this.take('(')) return this.comparison();
    const truth = this.anyOf();
    if (!this.take(')')) throw new SyntaxError();
    return truth;
  }

  private comparison(): Truth {
    const value = this.facts(this.literal());
    // `!in` and `!exists` are two tokens.
    const hasBang = this.take('not');
    const operator = wordFor(this.next());
    const test = this.testOf(operator.replace(/^not_/, ''));
    if (value === undefined) return undefined;
    const truth = value === null ? false : test(value);
    return hasBang || operator.startsWith('not_') ? not(truth) : truth;
  }

  private testOf(operator: string): (value: string) => Truth {
    if (operator === 'exists') return () => true;
    if (operator === 'matches') {
      const pattern = this.pattern();
      return (value) => matches(value, pattern);
    }
    const allowed = operator === 'in' ? this.list() : [this.literal()];
    if (ORDERINGS.includes(operator)) return () => undefined;
    if (operator !== 'in' && operator !== 'equals') throw new SyntaxError();
    return (value) => allowed.includes(value);
  }

  private list(): string[] {
    if (!this.take('[') && !this.take('(')) throw new SyntaxError();
    const items = [this.literal()];
    while (this.take(',')) items.push(this.literal());
    if (!this.take(']') && !this.take(')')) throw new SyntaxError();
    return items;
  }

  /** Unless it is quoted, a pattern runs to the next space, less the parentheses that it did not open. */
  private pattern(): string {
    const [text = ''] = this.rest.trimStart().split(/\s/);
    if (text === '' || /^['"]/.test(text)) return this.literal();
    const unopened = Math.max(0, text.split(')').length - text.split('(').length);
    return this.consume(text.slice(0, text.length - unopened));
  }

  private literal(): string {
    return this.next().replace(/^(['"])(.*)\1$/, '$2');
  }

  private take(word: string): boolean {
    const isNext = wordFor(this.peek() ?? '') === word;
    if (isNext) this.next();
    return isNext;
  }

  private next(): string {
    const token = this.peek();
    if (token === undefined) throw new SyntaxError();
    return this.consume(token);
  }

  private peek(): string | undefined {
    return this.rest.match(TOKEN)?.[0];
  }

  private consume(text: string): string {
    this.rest = this.rest.trimStart().slice(text.length);
    return text;
  }
}

/** An operator's name in lower case, such as `equals` for `==`. */
function wordFor(token: string): string {
  return Object.hasOwn(SYNONYMS, token) ? (SYNONYMS[token] ?? token) : token.toLowerCase();
}
