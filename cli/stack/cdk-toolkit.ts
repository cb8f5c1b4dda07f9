import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Stack } from 'aws-cdk-lib/core';
import { createApp, createStack } from '../../infra/stack.ts';
import { connectAsOperator } from '../connect.ts';
import type { CommandOptions } from '../options.ts';

export interface StackOptions extends CommandOptions {
  yes?: boolean;
}

interface Toolkit {
  /** Empty, and in the caller's account and region. */
  stack: Stack;
  /** For scratch files. */
  folder: string;
  /** Runs a command of the CDK toolkit on the stack. Its progress goes to standard error. */
  run(command: string, ...flags: string[]): void;
}

const ADVICE: Record<string, string> = {
  deploy: ' If this account and region have never held a CDK stack, run it again with --bootstrap.',
  destroy: ' The stack cannot be deleted while a refresh is under way: see "fleet-refresh status".',
};

export async function withToolkit({ profile, region }: StackOptions, work: (toolkit: Toolkit) => void): Promise<void> {
  const identity = await connectAsOperator({ profile, region });
  const folder = mkdtempSync(join(tmpdir(), 'fleet-refresh-'));
  const app = createApp({ outdir: join(folder, 'assembly'), autoSynth: false });

  const run = (command: string, ...flags: string[]): void => {
    const toolkit = createRequire(import.meta.url).resolve('aws-cdk/bin/cdk');
    const common = ['--app', app.synth().directory, '--no-notices', ...(profile ? ['--profile', profile] : [])];
    const { status } = spawnSync(process.execPath, [toolkit, command, ...common, ...flags], {
      // Away from any cdk.json of the user's.
      cwd: folder,
      env: { ...process.env, AWS_REGION: identity.region, CDK_DISABLE_CLI_TELEMETRY: 'true' },
      stdio: ['inherit', process.stderr, 'inherit'],
    });
    if (status !== 0) throw new Error(`"cdk ${command}" failed, for the reason above.${ADVICE[command] ?? ''}`);
  };

  try {
    work({ stack: createStack(app, { account: identity.account, region: identity.region }), folder, run });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
