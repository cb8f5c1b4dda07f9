// Reads and writes SSM parameters.
import { GetParametersCommand, PutParameterCommand, paginateGetParameterHistory, SSMClient } from '@aws-sdk/client-ssm';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { isNamed } from './errors.ts';

export interface Parameter {
  /** Nothing is decrypted: for a SecureString this is the ciphertext. */
  value: string;
  type: string;
  dataType?: string;
}

/**
 * Reads SSM parameters. The map's keys are the names or ARNs as given, with any `:version` or `:label`. Missing
 * parameters are left out.
 */
export async function readParameters(aws: Aws, names: readonly string[]): Promise<Map<string, Parameter>> {
  const wanted = new Set(names);
  const found = await inBatches(
    [...wanted],
    10,
    async (Names) => (await aws.client(SSMClient).send(new GetParametersCommand({ Names }))).Parameters,
  );
  return new Map(
    found.flatMap(({ Name, ARN, Selector = '', Value = '', Type = '', DataType }) =>
      [`${Name}${Selector}`, `${ARN}${Selector}`]
        .filter((name) => wanted.has(name))
        .map((name) => [name, { value: Value, type: Type, dataType: DataType }] as const),
    ),
  );
}

/** The values that a parameter has held, newest first. AWS keeps the last 100. */
export async function readParameterHistory(aws: Aws, Name: string): Promise<string[]> {
  const pages = paginateGetParameterHistory({ client: aws.client(SSMClient), pageSize: 50 }, { Name });
  const versions = await collect(pages, (page) => page.Parameters);
  return versions.sort((a, b) => (b.Version ?? 0) - (a.Version ?? 0)).flatMap((version) => version.Value ?? []);
}

/** Without `overwrite`, a parameter that exists keeps its value. */
export async function writeParameter(
  aws: Aws,
  Name: string,
  Value: string,
  { overwrite }: { overwrite: boolean },
): Promise<void> {
  // A parameter's data type cannot change, and its owner may have made it aws:ec2:image.
  const DataType = overwrite ? (await readParameters(aws, [Name])).get(Name)?.dataType : undefined;
  try {
    await aws
      .client(SSMClient)
      .send(new PutParameterCommand({ Name, Value, Type: 'String', DataType, Overwrite: overwrite }));
  } catch (error) {
    if (!isNamed(error, 'ParameterAlreadyExists')) throw error;
  }
}
