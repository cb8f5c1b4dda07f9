// The failures that parsing or evaluating a Terraform template can throw.

/**
 * A template error that Terraform has too, so `try`, `can` and a branch that is not taken may ignore it. It does not
 * extend Error, because a loop can throw thousands and stack traces are slow. Its reason never quotes a value, which
 * may be a secret.
 */
export class TemplateFailure {
  constructor(
    public reason: string,
    /** Offset into the source. The evaluator fills it in for code that sees only values. */
    public at?: number,
  ) {}
}

/**
 * Something that Terraform may accept, and this renderer does not support. Not even `try` ignores it, since the result
 * would silently differ from Terraform's.
 */
export class Unsupported extends TemplateFailure {}

/** A syntax error, with the offset of the `${` or `%{` that it is in. */
export class SequenceFailure extends TemplateFailure {
  constructor(
    failure: TemplateFailure,
    readonly opener: number,
  ) {
    super(failure.reason, failure.at);
  }
}

export function fail(reason: string, at?: number): never {
  throw new TemplateFailure(reason, at);
}

export function unsupported(reason: string, at?: number): never {
  throw new Unsupported(reason, at);
}

const MAX_NAMES = 50;

export function listNames(names: Iterable<string>): string {
  const shown: string[] = [];
  for (const name of names) {
    if (shown.length === MAX_NAMES) return `${shown.join(', ')} and more`;
    shown.push(name);
  }
  return shown.join(', ') || 'none';
}
