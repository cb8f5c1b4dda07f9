// Turns a failure in a Terraform template into an error for the user, with its file, line and column. A sequence is one
// `${…}` or `%{…}`. These are often meant for the shell, so the messages say how to escape them.
import { InputError } from '../../model/errors.ts';
import { listNames, SequenceFailure, TemplateFailure } from './failure.ts';

export interface TemplateSource {
  readonly file: string;
  readonly text: string;
}

/** A template or its variables cannot be rendered. The message starts with `file:line:column`. */
export class TemplateError extends InputError {
  override readonly name = 'TemplateError';
  readonly line: number;
  readonly column: number;

  constructor(source: TemplateSource, at: number, reason: string) {
    const lines = source.text.slice(0, at).split('\n');
    const column = [...(lines.at(-1) ?? '')].length + 1;
    super(`${source.file}:${lines.length}:${column}: ${reason}`);
    this.line = lines.length;
    this.column = column;
  }
}

/**
 * Runs `work`, and turns a TemplateFailure that it throws into a TemplateError with the line and column in `source`.
 * `names` are the available variables, which the message may list.
 */
export function withErrorPosition<T>(source: TemplateSource, names: readonly string[], work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof SequenceFailure) throw sequenceError(source, error, names);
    if (error instanceof TemplateFailure) throw new TemplateError(source, error.at ?? 0, error.reason);
    throw error;
  }
}

export function unknownVariableError(
  source: TemplateSource,
  at: number,
  name: string,
  names: readonly string[],
): TemplateError {
  const opener = /\$\{!?$/.exec(source.text.slice(Math.max(0, at - 3), at));
  const advice = opener ? escapeAdvice(sequenceAt(source.text, at - opener[0].length)) : '';
  return new TemplateError(source, at, `There is no variable "${name}". ${available(names)}${advice}`);
}

function sequenceError(source: TemplateSource, failure: SequenceFailure, names: readonly string[]): TemplateError {
  const { opener, at = opener } = failure;
  const sequence = sequenceAt(source.text, opener);
  // Terraform reads the `#` or `//` in shell code such as ${#list[@]} or ${path//a/b} as the start of a comment. It
  // then misses the closing brace and fails lines later, so the error points at the start of the sequence instead.
  const overran = at >= source.text.length || (sequence.endsWith('}') && at >= opener + sequence.length);
  const reason = `${failure.reason}${escapeAdvice(sequence)} ${available(names)}`;
  return new TemplateError(source, overran && /#|\/\/|\{$/.test(sequence) ? opener : at, reason);
}

/** The whole `${...}` if it is short and on one line, otherwise its opening. */
function sequenceAt(text: string, opener: number): string {
  return /^..[^}\r\n]*\}/.exec(text.slice(opener, opener + 120))?.[0] ?? text.slice(opener, opener + 2);
}

function escapeAdvice(sequence: string): string {
  return ` If ${sequence} is meant for the shell, write ${sequence[0]}${sequence} to pass it through.`;
}

function available(names: readonly string[]): string {
  return `Available variables: ${listNames(names.toSorted())}.`;
}
