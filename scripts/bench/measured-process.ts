import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';

const PRELOAD = new URL('peak-memory.mjs', import.meta.url).href;
const REPEATS = 5;

export interface Measured {
  seconds: number;
  megabytes: number;
  stdout: string;
}

interface Options {
  cwd?: string;
  env?: Record<string, string>;
}

/** Starts plain Node, with none of this process's AWS settings. `measured` rejects unless it exits with 0. */
export function startNode(
  args: string[],
  { cwd, env }: Options = {},
): { child: ChildProcess; measured: Promise<Measured> } {
  const began = performance.now();
  const child = spawn(process.execPath, ['--import', PRELOAD, ...args], {
    cwd,
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true', ...env },
    stdio: ['ignore', 'pipe', 'inherit', 'pipe', 'ipc'],
  });
  const outputs = [text(child.stdout as Readable), text(child.stdio[3] as Readable)] as const;
  const measured = Promise.all([...outputs, once(child, 'exit')]).then(([stdout, peak, [status]]) => {
    assert.equal(status, 0, `node ${args.join(' ')} failed.\n${stdout.slice(-2000)}`);
    return { seconds: (performance.now() - began) / 1000, megabytes: Number(peak) / 2 ** 20, stdout };
  });
  return { child, measured };
}

/** For runs so short that one hiccup of the machine would decide the figure. */
export async function medianOf(run: () => Promise<number>): Promise<number> {
  const figures: number[] = [];
  while (figures.length < REPEATS) figures.push(await run());
  return Number(figures.sort((a, b) => a - b)[Math.floor(REPEATS / 2)]);
}
