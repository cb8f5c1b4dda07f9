// Reads what each EC2 instance type supports, so that an AMI can be checked against it.
import { EC2Client, type InstanceTypeInfo, paginateDescribeInstanceTypes } from '@aws-sdk/client-ec2';
import { collect, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { MAX_FILTER_VALUES } from './shapes.ts';

/** Hardware that is of no use without its driver. */
export type Accelerator = 'NVIDIA' | 'Neuron';

export interface InstanceType {
  architectures: string[];
  bootModes: string[];
  virtualizations: string[];
  rootDeviceTypes: string[];
  requiresEna: boolean;
  accelerator?: Accelerator;
}

/** By name. A type that the region does not offer is left out. */
export async function readInstanceTypes(aws: Aws, names: readonly string[]): Promise<Map<string, InstanceType>> {
  const types = await inBatches(names, MAX_FILTER_VALUES, (Values) =>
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
        virtualizations: type.SupportedVirtualizationTypes ?? [],
        rootDeviceTypes: type.SupportedRootDeviceTypes ?? [],
        accelerator: acceleratorOf(type),
      },
    ]),
  );
}

function acceleratorOf({ GpuInfo, NeuronInfo }: InstanceTypeInfo): Accelerator | undefined {
  if (GpuInfo?.Gpus?.some(({ Manufacturer }) => Manufacturer === 'NVIDIA')) return 'NVIDIA';
  return NeuronInfo ? 'Neuron' : undefined;
}
