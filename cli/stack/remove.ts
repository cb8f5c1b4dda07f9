import { printJson, printLines } from '../output.ts';
import { type StackOptions, withToolkit } from './cdk-toolkit.ts';

/** CloudFormation deletes a stack by its name, so this needs no fleet file. */
export async function remove(options: StackOptions): Promise<void> {
  await withToolkit(options, ({ stack: { stackName, account, region }, run }) => {
    run('destroy', ...(options.yes ? ['--force'] : []));
    if (options.json) printJson({ stack: stackName, account, region });
    else printLines([`Account ${account} has no stack ${stackName} in ${region} now.`]);
  });
}
