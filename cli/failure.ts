import { CommanderError } from 'commander';
import { isDenied } from '../core/aws/errors.ts';
import { InputError, messageOf } from '../core/errors.ts';

export const EXIT_FAILED = 1;
export const EXIT_BAD_INPUT = 2;

/** Ends a command with its message and exit status, and no stack trace. */
export function reportFailure(error: unknown): void {
  if (error instanceof CommanderError) {
    // Commander has already printed the message.
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_INPUT;
    return;
  }
  process.stderr.write(`${describe(error)}\n`);
  process.exitCode = error instanceof InputError ? EXIT_BAD_INPUT : EXIT_FAILED;
}

function describe(error: unknown): string {
  // Node's AggregateError for a refused connection has a code and no message.
  const message = messageOf(error) || `Cannot reach AWS (${(error as NodeJS.ErrnoException).code}).`;
  if (!isDenied(error)) return message;
  // EC2 appends a long encoded block that only STS can read.
  return `AWS denied a call: ${message.replace(/\.?\s*(Encoded authorization.*)?$/s, '')}. Use credentials that allow it.`;
}
