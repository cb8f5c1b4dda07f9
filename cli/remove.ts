import { type StackOptions, withToolkit } from './cdk-toolkit.ts';

/** CloudFormation deletes a stack by its name, so this needs no fleet file. */
export async function remove(options: StackOptions): Promise<void> {
  await withToolkit(options, ({ run }) => run('destroy', ...(options.yes ? ['--force'] : [])));
}
