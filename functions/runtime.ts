import { readFileSync } from 'node:fs';
import type { ClientSettings } from '../core/aws/connection.ts';

/** All that a function takes from the process that it runs in. */
export interface Runtime {
  env: Record<string, string | undefined>;
  clientSettings: ClientSettings;
  fetch: typeof fetch;
  readFile(path: string): string;
  writeLog(line: string): void;
}

export const lambdaRuntime: Runtime = {
  env: process.env,
  // The SDK sets no time limit of its own, and one stuck connection would use up the whole invocation.
  clientSettings: { requestHandler: { connectionTimeout: 3_000, socketTimeout: 15_000 } },
  fetch: (input, init) => fetch(input, init),
  readFile: (path) => readFileSync(path, 'utf8'),
  writeLog: (line) => void process.stdout.write(`${line}\n`),
};
