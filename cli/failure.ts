import { CommanderError } from 'commander';
import { InputError } from '../core/errors.ts';

export const EXIT_FAILED = 1;
export const EXIT_BAD_INPUT = 2;

/** Ends a command with its message and exit status, and no stack trace. */
export function reportFailure(error: unknown): void {
  if (error instanceof CommanderError) {
    // Commander has already printed the message.
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_INPUT;
    return;
  }
  process.stderr.write(`${error instanceof Error ? error.message : String(error)}\n`);
  process.exitCode = error instanceof InputError ? EXIT_BAD_INPUT : EXIT_FAILED;
}
