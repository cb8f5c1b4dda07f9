import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Construct } from 'constructs';
import { loadDeployment } from '../core/config/load.ts';
import { prebuiltCode } from '../infra/code.ts';
import { CONSTRUCT_ID, STACK_NAME } from '../infra/names.ts';
import { createService } from '../infra/service.ts';
import { type StackOptions, withToolkit } from './cdk-toolkit.ts';

interface DeployOptions extends StackOptions {
  config: string;
  table?: string;
  bootstrap?: boolean;
  diff?: boolean;
  json?: boolean;
}

export async function deploy(options: DeployOptions): Promise<void> {
  const deployment = loadDeployment(options.config);
  await withToolkit(options, ({ stack, folder, run }) => {
    createService(new Construct(stack, CONSTRUCT_ID), deployment, prebuiltCode, { existingTable: options.table });
    if (options.diff) return run('diff');

    if (options.bootstrap) run('bootstrap');
    const outputsFile = join(folder, 'outputs.json');
    run('deploy', '--outputs-file', outputsFile, '--require-approval', options.yes ? 'never' : 'broadening');

    const outputs: Record<string, string> = JSON.parse(readFileSync(outputsFile, 'utf8'))[STACK_NAME] ?? {};
    const result = { stack: STACK_NAME, account: stack.account, region: stack.region, urls: Object.values(outputs) };
    const lines = [`Deployed ${result.stack} to account ${result.account} in ${result.region}.`, ...result.urls];
    process.stdout.write(`${options.json ? JSON.stringify(result, null, 2) : lines.join('\n')}\n`);
  });
}
