import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Stack } from 'aws-cdk-lib/core';
import type { Place } from '../../core/aws/connection.ts';
import { createApp, createStack } from '../../infra/stack.ts';
import type { CommandOptions } from '../options.ts';

export interface StackOptions extends CommandOptions {
  yes?: boolean;
}

interface Toolkit {
  /** An empty stack in the caller's account and region. */
  stack: Stack;
  /** A temporary folder for scratch files. */
  folder: string;
  /** Runs a command of the CDK toolkit on the stack. Its progress goes to standard error. */
  run(command: string, ...flags: string[]): void;
}

const ADVICE: Record<string, string> = {
  deploy: ' If this account and region have never held a CDK stack, run it again with --bootstrap.',
  destroy: ' If the guard refused, nothing has been deleted: see "fleet-refresh status", and remove it again later.',
};

const require = createRequire(import.meta.url);

/**
 * Throws if the CDK toolkit is older than aws-cdk-lib needs. A fresh install gets matching versions, but a lockfile can
 * hold the toolkit back.
 */
export function refuseOldToolkit(installed: string, needed: string | undefined): void {
  if (needed === undefined || installed.localeCompare(needed, 'en', { numeric: true }) >= 0) return;
  throw new Error(
    `Your aws-cdk-lib needs aws-cdk ${needed} or later, and ${installed} is installed. Run "npm update aws-cdk".`,
  );
}

export function withToolkit(
  { account, region }: Place,
  { profile }: StackOptions,
  work: (toolkit: Toolkit) => void,
): void {
  const folder = mkdtempSync(join(tmpdir(), 'fleet-refresh-'));
  const app = createApp({ outdir: join(folder, 'assembly'), autoSynth: false });

  const run = (command: string, ...flags: string[]): void => {
    const { directory, manifest } = app.synth();
    refuseOldToolkit(require('aws-cdk/package.json').version, manifest.minimumCliVersion);
    const toolkit = require.resolve('aws-cdk/bin/cdk');
    const common = ['--app', directory, '--no-notices', ...(profile ? ['--profile', profile] : [])];
    const { status } = spawnSync(process.execPath, [toolkit, command, ...common, ...flags], {
      // Runs in the scratch folder, so that the toolkit does not read a cdk.json of the user's.
      cwd: folder,
      env: { ...process.env, AWS_REGION: region, CDK_DISABLE_CLI_TELEMETRY: 'true' },
      stdio: ['inherit', process.stderr, 'inherit'],
    });
    if (status !== 0) throw new Error(`"cdk ${command}" failed, for the reason above.${ADVICE[command] ?? ''}`);
  };

  try {
    work({ stack: createStack(app, { account, region }), folder, run });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
