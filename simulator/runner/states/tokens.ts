import { AwsError } from '../../aws/service.ts';
import type { Task } from './execution.ts';

export interface Tokens {
  /** Resolves with the output that someone sends for this task. */
  awaitAnswer(task: Task, machineArn: string): Promise<unknown>;
  machineOf(token: string): string | undefined;
  answer(token: string, output: unknown): void;
  /** Closes a task token, so that no answer is accepted for it any more. */
  close(token: string): void;
}

export function createTokens(): Tokens {
  const machines = new Map<string, string>();
  const waiting = new Map<string, (output: unknown) => void>();
  return {
    machineOf: (token) => machines.get(token),
    close: (token) => void waiting.delete(token),
    awaitAnswer({ token, signal }, machineArn) {
      machines.set(token, machineArn);
      signal.addEventListener('abort', () => waiting.delete(token));
      return new Promise((resolve) => waiting.set(token, resolve));
    },
    answer(token, output) {
      if (!machines.has(token)) throw new AwsError('InvalidToken', 'The token is not valid.');
      const resolve = waiting.get(token);
      if (!resolve) throw new AwsError('TaskTimedOut', 'The task does not exist any more.');
      waiting.delete(token);
      resolve(output);
    },
  };
}
