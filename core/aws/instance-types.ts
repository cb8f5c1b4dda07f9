import { EC2Client, paginateDescribeInstanceTypes } from '@aws-sdk/client-ec2';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { FILTER_VALUES } from './shapes.ts';

export interface InstanceType {
  architectures: string[];
  bootModes: string[];
  requiresEna: boolean;
}

/** By name. A type that the region does not offer is left out. */
export async function readInstanceTypes(aws: Aws, names: readonly string[]): Promise<Map<string, InstanceType>> {
  const types = await inBatches(names, FILTER_VALUES, (Values) =>
    collect(
      paginateDescribeInstanceTypes(
        { client: aws.client(EC2Client) },
        { Filters: [{ Name: 'instance-type', Values }] },
      ),
      (page) => page.InstanceTypes,
    ),
  );
  return new Map(
    types.map((type) => [
      type.InstanceType ?? '',
      {
        architectures: type.ProcessorInfo?.SupportedArchitectures ?? [],
        bootModes: type.SupportedBootModes ?? [],
        requiresEna: type.NetworkInfo?.EnaSupport === 'required',
      },
    ]),
  );
}
