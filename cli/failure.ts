import { CommanderError } from 'commander';
import { isDenied, isNamed } from '../core/aws/errors.ts';
import { InputError, messageOf } from '../core/model/errors.ts';
import { printNotes } from './output.ts';

export const EXIT_FAILED = 1;
const EXIT_BAD_INPUT = 2;
export const EXIT_TIMED_OUT = 3;
const EXIT_INTERRUPTED = 130;

const NO_CREDENTIALS = ['CredentialsProviderError', 'TokenProviderError'];
const BAD_CREDENTIALS = [
  'AuthFailure',
  'ExpiredToken',
  'ExpiredTokenException',
  'InvalidClientTokenId',
  'InvalidSignatureException',
  'RequestExpired',
  'SignatureDoesNotMatch',
  'UnrecognizedClientException',
];

/** Ends a command with its message and exit status, and no stack trace. */
export function reportFailure(error: unknown): void {
  if (error instanceof CommanderError) {
    // Commander has already printed the message.
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_INPUT;
    return;
  }
  printNotes([describeFailure(error)]);
  process.exitCode = error instanceof InputError ? EXIT_BAD_INPUT : EXIT_FAILED;
}

/**
 * Describes an error in one line, with what to do. It covers every command, because credentials can expire and the
 * network can fail at any call.
 */
export function describeFailure(error: unknown): string {
  const { code, $metadata } = Object(error) as { code?: string; $metadata?: { httpStatusCode?: number } };
  // Node's AggregateError for a refused connection has a code and no message, so the code is shown instead.
  const [firstLine = ''] = (messageOf(error) || String(code)).split('\n');
  // EC2 appends a long encoded block that only STS can read.
  const reason = firstLine.replace(/\.?\s*(Encoded authorization.*)?$/, '');
  if (isDenied(error)) return `AWS denied a call: ${reason}. Use credentials that allow it.`;
  if (isNamed(error, ...NO_CREDENTIALS))
    return `No usable AWS credentials (${reason}). Sign in, or choose a profile with --profile.`;
  if (isNamed(error, ...BAD_CREDENTIALS)) return `AWS does not accept your credentials (${reason}). Sign in again.`;
  // The SDK puts $metadata on the error of every request that it tried to send.
  if (!$metadata) return messageOf(error) || reason;
  if ($metadata.httpStatusCode === undefined)
    return `Cannot reach AWS (${reason}). Check the network, the region and AWS_ENDPOINT_URL.`;
  return `AWS answered ${(error as Error).name}: ${reason}.`;
}

/** Runs `work`. If Ctrl-C or an error interrupts it, calls `farewell` to tell the user what is still running. */
export async function withFarewell<Result>(farewell: () => void, work: () => Promise<Result>): Promise<Result> {
  const interrupt = (): void => {
    farewell();
    process.exit(EXIT_INTERRUPTED);
  };
  process.once('SIGINT', interrupt);
  try {
    return await work();
  } catch (error) {
    farewell();
    throw error;
  } finally {
    process.off('SIGINT', interrupt);
  }
}
