// The two errors that users are meant to see: a mistake in their input, and a refresh that is refused before it has
// replaced any host.
import type { Cause, RefusalCode } from './record.ts';

/** A file or argument that the user must correct. The message holds the place and the fix. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

/** One reason to refuse a refresh: a code for programs, and a message for people. */
export interface Problem extends Cause<RefusalCode> {
  /** Set if the problem is that AWS denied one of planning's own calls: a read, or the dry run of a launch. */
  denial?: { of: 'read' | 'dry-run'; error: unknown };
}

/** One or more checks failed before any change. The first problem gives the cause code. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly code: RefusalCode;
  readonly problems: readonly Problem[];

  constructor(problems: readonly [Problem, ...Problem[]], options?: ErrorOptions) {
    super(problems.map((problem) => problem.message).join('\n'), options);
    this.code = problems[0].code;
    this.problems = problems;
  }
}

export function refusal(code: RefusalCode, message: string, options?: ErrorOptions): Refusal {
  return new Refusal([{ code, message }], options);
}

export function refuseIfAny([first, ...rest]: readonly Problem[]): void {
  if (first) throw new Refusal([first, ...rest]);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
