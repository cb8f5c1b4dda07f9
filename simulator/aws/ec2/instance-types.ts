// Instance types are worked out from their names, by AWS's naming convention.
import type * as sdk from '@aws-sdk/client-ec2';
import type { Environment } from '../environment.ts';
import { AwsError, type AwsService, NotModelled, type Operation } from '../service.ts';
import { byIds, ec2Page, wildcard } from './listing.ts';

export interface InstanceType {
  name: string;
  architecture: 'x86_64' | 'arm64';
  nitro: boolean;
  virtualizations: sdk.VirtualizationType[];
  vcpus: number;
  memoryMiB: number;
  gpus: number;
}

const NAME = /^(a|c|d|dl|f|g|gr|h|hpc|i|im|inf|is|m|p|r|t|trn|vt|x|z)(\d)([a-z-]*)\.(?:(\d*)xlarge|(\w+)(?:-\d+xl)?)$/;
const XEN = /^(t[12]|[mc][1-4]|r[34]|i[23]|d2|h1|x1e?|p[23]|g[23]s?|f1)\./;
const PARAVIRTUAL = /^(t1|m[123]|c[13])\./;
const VCPUS: Record<string, number> = { nano: 1, micro: 1, small: 1, medium: 1, large: 2, metal: 96 };
const GIB_PER_VCPU: Record<string, number> = { a: 2, c: 2, gr: 8, i: 8, p: 8, r: 8, z: 8, x: 16 };
/** The small burstable sizes share their vCPUs, and differ in memory. */
const BURSTABLE_GIB: Record<string, number> = { nano: 0.5, micro: 1, small: 2, medium: 4 };
/** GPU counts by type name; the first match wins. Other G and P types have one. */
const GPUS: [RegExp, number][] = [
  [/^p2\.16x/, 16],
  [/^p2\.8x|^p3\.16x|^p.*\.(24|48)x|^g.*\.48x|^g4dn\.metal/, 8],
  [/^p3\.8x|^g3\.16x|^g4ad\.16x|^g.*\.(12|24)x/, 4],
  [/^g3\.8x|^g4ad\.8x|^g5g\.(16x|metal)/, 2],
  [/^[gp]/, 1],
];

export function instanceTypeOf(name: string): InstanceType | undefined {
  const [, series, , options = '', multiple, size = ''] = NAME.exec(name) ?? [];
  const sized = multiple === undefined ? VCPUS[size] : 4 * Number(multiple || 1);
  if (!series || !sized) return undefined;
  const burstableGiB = series === 't' ? BURSTABLE_GIB[size] : undefined;
  return {
    name,
    architecture: series === 'a' || options.startsWith('g') ? 'arm64' : 'x86_64',
    nitro: !XEN.test(name),
    virtualizations: PARAVIRTUAL.test(name) ? ['hvm', 'paravirtual'] : ['hvm'],
    vcpus: burstableGiB && !/^t[12]\.(nano|micro|small)/.test(name) ? 2 : sized,
    memoryMiB: (burstableGiB ?? sized * (GIB_PER_VCPU[series] ?? 4)) * 1024,
    gpus: GPUS.find(([pattern]) => pattern.test(name))?.[1] ?? 0,
  };
}

interface Requirements {
  VCpuCount?: { Min?: number | undefined } | undefined;
  MemoryMiB?: { Min?: number | undefined } | undefined;
  AllowedInstanceTypes?: string[] | undefined;
}

/** The smallest common type that meets the minimums. Auto Scaling takes the architecture from the AMI. */
export function typeMeeting(
  { VCpuCount, MemoryMiB, AllowedInstanceTypes }: Requirements,
  architecture: string,
): string {
  const families = architecture === 'arm64' ? ['m6g', 'c6g', 'r6g'] : ['m5', 'c5', 'r5'];
  const fitting = ['', '1x', '2x', '4x', '8x', '12x', '24x']
    .flatMap((size) => families.flatMap((family) => instanceTypeOf(`${family}.${size.replace(/^1x/, 'x')}large`) ?? []))
    .filter(({ vcpus, memoryMiB }) => vcpus >= (VCpuCount?.Min ?? 0) && memoryMiB >= (MemoryMiB?.Min ?? 0));
  const allowed = fitting.find(({ name }) => AllowedInstanceTypes?.some((pattern) => wildcard(pattern).test(name)));
  return (allowed ?? fitting[0])?.name ?? `${families[2]}.metal`;
}

export function instanceTypeOperations({ context }: Environment): AwsService {
  return {
    DescribeInstanceTypes: {
      fields: ['InstanceTypes', 'Filters', 'MaxResults', 'NextToken'],
      writes: false,
      run(input) {
        const types = askedTypes(input);
        const page = ec2Page(context, types, (type) => type.name, input, { most: 100 });
        return { InstanceTypes: page.items.map(describe), NextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeInstanceTypesRequest, sdk.DescribeInstanceTypesResult>,
  };
}

function askedTypes({ InstanceTypes = [], Filters = [] }: sdk.DescribeInstanceTypesRequest): InstanceType[] {
  const [filter, ...others] = Filters;
  if (filter?.Name === 'instance-type' && others.length + InstanceTypes.length === 0)
    return [...new Set(filter.Values)].flatMap((name) => instanceTypeOf(name) ?? []);
  if (filter || InstanceTypes.length === 0)
    throw new NotModelled('DescribeInstanceTypes is modelled for named types only.');
  if (InstanceTypes.length > 100) throw new AwsError('InvalidParameterValue', 'Give at most 100 instance types.');
  const notFound = (missing: string): AwsError =>
    new AwsError('InvalidInstanceType', `The following supplied instance types do not exist: [${missing}]`);
  return byIds(InstanceTypes, instanceTypeOf, notFound);
}

function describe(type: InstanceType): sdk.InstanceTypeInfo {
  const { name, architecture, nitro, virtualizations, vcpus, memoryMiB, gpus } = type;
  const x86Modes: sdk.BootModeType[] = nitro ? ['legacy-bios', 'uefi'] : ['legacy-bios'];
  return {
    InstanceType: name as sdk._InstanceType,
    Hypervisor: nitro ? 'nitro' : 'xen',
    NeuronInfo: /^(inf|trn)/.test(name) ? { NeuronDevices: [{ Count: 1 }] } : undefined,
    ProcessorInfo: { SupportedArchitectures: [architecture] },
    SupportedBootModes: architecture === 'arm64' ? ['uefi'] : x86Modes,
    SupportedRootDeviceTypes: ['ebs'],
    SupportedVirtualizationTypes: virtualizations,
    VCpuInfo: { DefaultVCpus: vcpus },
    MemoryInfo: { SizeInMiB: memoryMiB },
    GpuInfo:
      gpus > 0 ? { Gpus: [{ Count: gpus, Manufacturer: name.startsWith('g4ad') ? 'AMD' : 'NVIDIA' }] } : undefined,
    NetworkInfo: { EnaSupport: nitro ? 'required' : 'unsupported' },
  };
}
