// Runs the built command line, as a user would. `npm test` builds it first.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { packageRoot } from '../../infra/package-root.ts';
import type { Scenario } from './scenario.ts';

export interface Exit {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** A folder that lasts as long as the test, with the scenario's fleets.yaml, world.json and templates. */
export function folderWith(scenario?: Scenario): string {
  const folder = mkdtempSync(join(tmpdir(), 'fleet-refresh-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  scenario?.writeTo(folder);
  return folder;
}

export async function runCli(cwd: string, args: string[], env: Record<string, string> = {}): Promise<Exit> {
  const child = startCli(cwd, args, env);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { status, stdout, stderr };
}

/** Starts `simulate --serve` for the rest of the test. `env` points other commands at it. */
export async function serveCli(
  cwd: string,
  args: string[] = [],
): Promise<{ url: string; env: Record<string, string>; stop(): Promise<number | null> }> {
  const child = startCli(cwd, ['simulate', '--serve', '0', '--json', ...args], {});
  const [closed, stderr] = [once(child, 'close'), text(child.stderr)];
  const stop = async (): Promise<number | null> => {
    child.kill('SIGINT');
    return (await closed)[0];
  };
  onTestFinished(async () => void (await stop()));
  for await (const line of createInterface(child.stdout)) return { ...JSON.parse(line), stop };
  throw new Error(`The simulator did not start: ${await stderr}`);
}

export function startCli(cwd: string, args: string[], env: Record<string, string>): ChildProcessWithoutNullStreams {
  const isolated = { PATH: process.env.PATH, HOME: cwd, AWS_EC2_METADATA_DISABLED: 'true' };
  return spawn(process.execPath, [join(packageRoot, 'dist/cli/main.js'), ...args], {
    cwd,
    env: { ...isolated, ...env },
  });
}
