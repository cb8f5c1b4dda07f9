// What `--fault KIND` means: each kind of fault, with fields that suit the fleet.
import { InputError } from '../../core/model/errors.ts';
import type { Fleet } from '../../core/model/fleet.ts';
import { instanceTypeOf } from '../../simulator/aws/ec2/instance-types.ts';
import type { World } from '../../simulator/aws/world/index.ts';
import { lastName } from '../../simulator/aws/world/names.ts';
import { belongsTo } from '../../simulator/runner/baseline.ts';
import { launchesOf } from './launches.ts';

type Fields = Record<string, unknown>;

/**
 * A kind of fault, with its fields as the world file has them. If `ofImage` is true it affects an AMI, whose `imageId`
 * is added later.
 */
export interface FaultPreset {
  kind: string;
  ofImage: boolean;
  fields?(world: World, fleet: Fleet): Fields;
}

/** The period of a simulated outage: five minutes that begin while the first new hosts boot. */
const OUTAGE_SECONDS = { from: 60, until: 360 };

const PRESETS: FaultPreset[] = [
  { kind: 'agent-never-registers', ofImage: true },
  { kind: 'agent-disconnects', ofImage: true, fields: () => ({ after: 45 }) },
  { kind: 'registration-fails', ofImage: true, fields: () => ({ message: 'The simulated registration failed.' }) },
  { kind: 'boot-fails', ofImage: true },
  { kind: 'mount-fails', ofImage: true },
  { kind: 'user-data-skipped', ofImage: true },
  { kind: 'boot-reboots', ofImage: true },
  { kind: 'host-lacks', ofImage: true, fields: whatTheWorkNeeds },
  { kind: 'tasks-crash', ofImage: true },
  { kind: 'tasks-hang', ofImage: true },
  { kind: 'tasks-unhealthy', ofImage: true },
  { kind: 'command-fails', ofImage: true },
  { kind: 'target-unhealthy', ofImage: true },
  { kind: 'launch-fails', ofImage: true },
  {
    kind: 'service-flaky',
    ofImage: false,
    fields: (world, fleet) => ({ service: largestService(world, fleet), every: 300 }),
  },
  {
    kind: 'call-fails',
    ofImage: false,
    fields: (_, fleet) => ({ operation: usualRead(fleet), code: 'InternalFailure', ...OUTAGE_SECONDS }),
  },
  { kind: 'call-slow', ofImage: false, fields: (_, fleet) => ({ operation: usualRead(fleet), seconds: 10 }) },
  { kind: 'empty-reads', ofImage: false, fields: () => ({ rate: 0.1 }) },
  { kind: 'function-asleep', ofImage: false, fields: () => ({ seconds: 60 }) },
  { kind: 'throttle', ofImage: false, fields: () => ({ rate: 0.2 }) },
  { kind: 'lambda-crash', ofImage: false, fields: () => ({ rate: 0.1 }) },
  { kind: 'stale-reads', ofImage: false, fields: () => ({ seconds: 15 }) },
  { kind: 'slack-down', ofImage: false },
];

export function faultPresetFor(kind: string): FaultPreset {
  const preset = PRESETS.find((known) => known.kind === kind);
  if (!preset) throw new InputError(`--fault ${kind} is unknown. Use ${PRESETS.map((each) => each.kind).join(', ')}.`);
  return preset;
}

function usualRead({ cluster }: Fleet): string {
  return cluster ? 'ecs:DescribeContainerInstances' : 'autoscaling:DescribeInstanceRefreshes';
}

/** The services of the fleet's cluster, the largest first. */
function servicesOf({ services }: World, { cluster }: Fleet): World['services'] {
  return services
    .filter(({ clusterArn }) => lastName(clusterArn) === cluster)
    .sort((a, b) => b.desiredCount - a.desiredCount);
}

function largestService(world: World, fleet: Fleet): string {
  const [largest] = servicesOf(world, fleet);
  if (!largest)
    throw new InputError(`--fault service-flaky needs an ECS service, and the fleet ${fleet.name} runs none.`);
  return largest.serviceName;
}

/** What `host-lacks` takes from the new hosts: an attribute that a service requires, or else GPUs, or else memory. */
function whatTheWorkNeeds(world: World, fleet: Fleet): Fields {
  const families = servicesOf(world, fleet).map(({ taskDefinition = '' }) => lastName(taskDefinition).split(':')[0]);
  const definitions = world.taskDefinitions.filter(({ family }) => families.includes(family));
  const [attribute] = definitions.flatMap(({ requiresAttributes = [] }) => requiresAttributes.map(({ name }) => name));
  if (attribute) return { attribute };
  const needs = definitions
    .flatMap((each) => each.containerDefinitions)
    .flatMap((each) => each.resourceRequirements ?? []);
  if (needs.some(({ type }) => type === 'GPU')) return { gpus: 16 };
  const group = world.AutoScalingGroups.find((candidate) => belongsTo(fleet, candidate));
  const [type] = launchesOf(world, group).flatMap(({ InstanceType = '' }) => instanceTypeOf(InstanceType) ?? []);
  return { memory: type?.memoryMiB ?? 8192 };
}
