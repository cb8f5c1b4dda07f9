// ECS's cluster query language, in which `memberOf` constraints and the filter of ListContainerInstances are written.
// https://docs.aws.amazon.com/AmazonECS/latest/developerguide/cluster-query-language.html

/** A host's values for a subject, such as `attribute:ecs.ami-id`. Only `task:group` can have several. */
export type ValuesOf = (subject: string) => string[];

type Test = (valuesOf: ValuesOf) => boolean;
type Compare = (value: string, argument: string) => boolean;

export interface Query {
  accepts: Test;
  /** Each attribute that the query asks a host to have, with a value that would do. */
  wantedAttributes: Map<string, string | undefined>;
}

const MOST_CHARACTERS = 2000;
const TOKEN = /'[^']*'|"[^"]*"|[=!<>]=|[=!]~|&&|\|\||!?[\w:.*/@\\-]+|\S/g;
/**
 * Matches the pattern after `=~`, `!~` or `matches`, which may hold brackets and bars of its own. It runs to the next
 * space, less any closing parentheses that it did not open.
 */
const PATTERN = /(?<=(?:[=!]~|\b(?:not_)?matches\s)\s*)[^\s'"]\S*/g;
const SUBJECT = /^(attribute:.+|task:group|agentConnected|agentVersion|ec2InstanceId|registeredAt|runningTasksCount)$/;

const OPERATOR_WORDS: Record<string, string> = {
  equals: '==',
  not_equals: '!=',
  greater_than: '>',
  greater_than_equal: '>=',
  less_than: '<',
  less_than_equal: '<=',
  not_exists: '!exists',
  not_in: '!in',
  matches: '=~',
  not_matches: '!~',
};
const NEGATIONS: Record<string, string> = { '!=': '==', '!~': '=~', '!in': 'in', '!exists': 'exists' };

/** Runs of digits are compared as numbers, which puts counts, versions and ISO dates in order. */
const order = (value: string, argument: string): number => value.localeCompare(argument, 'en', { numeric: true });

const COMPARISONS: Record<string, Compare> = {
  '==': (value, argument) => value === argument,
  '>': (value, argument) => order(value, argument) > 0,
  '>=': (value, argument) => order(value, argument) >= 0,
  '<': (value, argument) => order(value, argument) < 0,
  '<=': (value, argument) => order(value, argument) <= 0,
};

/** Parses a query. Returns undefined if ECS would reject it. */
export function parseQuery(text: string): Query | undefined {
  if (text.length > MOST_CHARACTERS) return undefined;
  try {
    return new Parser(text).query();
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function quotePattern(rest: string): string {
  const unopened = Math.max(0, rest.split(')').length - rest.split('(').length);
  const end = rest.length - unopened;
  return `'${rest.slice(0, end)}'${rest.slice(end)}`;
}

class Parser {
  private readonly tokens: string[];
  private readonly wantedAttributes: Query['wantedAttributes'] = new Map();
  private isNegated = false;

  constructor(text: string) {
    this.tokens = text.replace(PATTERN, quotePattern).match(TOKEN) ?? [];
  }

  query(): Query {
    const accepts = this.anyOf();
    if (this.tokens.length > 0) throw new SyntaxError();
    return { accepts, wantedAttributes: this.wantedAttributes };
  }

  private anyOf(): Test {
    const tests = [this.allOf()];
    while (this.take('or', '||')) tests.push(this.allOf());
    return (host) => tests.some((test) => test(host));
  }

  private allOf(): Test {
    const tests = [this.operand()];
    while (this.take('and', '&&')) tests.push(this.operand());
    return (host) => tests.every((test) => test(host));
  }

  private operand(): Test {
    if (this.take('not', '!')) {
      this.isNegated = !this.isNegated;
      const negated = this.operand();
      this.isNegated = !this.isNegated;
      return (host) => !negated(host);
    }
    if (!this.take('(')) return this.comparison();
    const inner = this.anyOf();
    this.expect(')');
    return inner;
  }

  private comparison(): Test {
    const subject = this.word();
    if (!SUBJECT.test(subject)) throw new SyntaxError();
    const written = this.word();
    const symbol = OPERATOR_WORDS[written.toLowerCase()] ?? written.toLowerCase();
    const isNegative = symbol in NEGATIONS;
    const { accepts, example } = this.argumentOf(NEGATIONS[symbol] ?? symbol);
    if (subject.startsWith('attribute:') && isNegative === this.isNegated)
      this.wantedAttributes.set(subject.slice('attribute:'.length), example);
    return (valuesOf) => valuesOf(subject).some(accepts) !== isNegative;
  }

  private argumentOf(operator: string): { accepts(value: string): boolean; example?: string | undefined } {
    if (operator === 'exists') return { accepts: () => true };
    if (operator === 'in') {
      const list = this.list();
      return { accepts: (value) => list.includes(value), example: list[0] };
    }
    const argument = this.word();
    if (operator === '=~') {
      const pattern = new RegExp(`^(?:${argument})$`);
      return { accepts: (value) => pattern.test(value), example: argument.replaceAll('.*', '') };
    }
    const compare = COMPARISONS[operator];
    if (!compare) throw new SyntaxError();
    return { accepts: (value) => compare(value, argument), example: argument };
  }

  private list(): string[] {
    this.expect('[', '(');
    const list = [this.word()];
    while (this.take(',')) list.push(this.word());
    this.expect(']', ')');
    return list;
  }

  private word(): string {
    const token = this.tokens.shift();
    if (token === undefined || /^[()[\],]$/.test(token)) throw new SyntaxError();
    return token.replace(/^(['"])(.*)\1$/, '$2');
  }

  private take(...words: string[]): boolean {
    return words.includes(this.tokens[0]?.toLowerCase() ?? '') && Boolean(this.tokens.shift());
  }

  private expect(...words: string[]): void {
    if (!this.take(...words)) throw new SyntaxError();
  }
}
