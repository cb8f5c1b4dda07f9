// Turns flags into events and faults, so that a snapshot of an account can be played without editing it.

import { InputError } from '../../core/model/errors.ts';
import type { Fleet } from '../../core/model/fleet.ts';
import type { Outcome, RefreshRecord } from '../../core/model/record.ts';
import { instanceTypeOf } from '../../simulator/aws/ec2/instance-types.ts';
import type { World, WorldEvent } from '../../simulator/aws/world/index.ts';
import { fault } from '../../simulator/aws/world/scenario.ts';
import { belongsTo } from '../../simulator/runner/baseline.ts';
import type { FaultPreset } from './faults.ts';
import type { Setup } from './files.ts';
import { launchesOf, versionsOf } from './launches.ts';
import type { Options } from './options.ts';

type Image = World['Images'][number];

const INVENTED_AMI = 'ami-0ffffffffffffffff';
const START_SECOND = 10;

/**
 * Adds to the setup the refresh and the faults that --fleet, --image and --fault ask for. Without those flags it is
 * unchanged.
 */
export function rehearse(setup: Setup, { fleet, image, faults }: Pick<Options, 'fleet' | 'image' | 'faults'>): Setup {
  const needsImage = faults.some(({ ofImage }) => ofImage) && newImagesOf(setup.world).length === 0;
  const started = fleet || image || needsImage ? withRefresh(setup, chooseFleet(setup, fleet), image) : setup;
  return withFaults(started, faults);
}

export function withFaults({ deployment, world }: Setup, presets: readonly FaultPreset[]): Setup {
  const fleet = deployment.fleets.find(({ cluster }) => cluster) ?? (deployment.fleets[0] as Fleet);
  const faults = presets.flatMap(({ kind, ofImage, fields }) => {
    const targets = ofImage ? newImagesOf(world).map(({ ImageId }) => ({ imageId: ImageId })) : [{}];
    return targets.map((target) => fault.parse({ kind, ...target, ...fields?.(world, fleet) }));
  });
  return { deployment, world: { ...world, faults: [...faults, ...world.faults] } };
}

/**
 * The setup for the baseline, which plays AWS's plain instance refresh. That acts on image events alone, so it gets one
 * at each time when the service began a refresh.
 */
export function withoutService({ deployment, world }: Setup, records: readonly RefreshRecord[]): Setup {
  const images = [...world.Images, ...newImagesOf(world)];
  const played = records.filter(({ outcome }) => movedInstances(outcome));
  const events = images.flatMap((image): WorldEvent[] => {
    const first = played.find(({ imageId }) => imageId === image.ImageId);
    return first ? [{ at: secondOf(world, first.startedAt), type: 'image', image, silent: true }] : [];
  });
  return {
    deployment: {
      ...deployment,
      fleets: deployment.fleets.filter(({ name }) => played.some(({ fleet }) => fleet === name)),
    },
    world: { ...world, events: [...world.events.filter(({ type }) => type !== 'image'), ...events] },
  };
}

export function movedInstances(outcome: Outcome): boolean {
  return !['refused', 'planned', 'unchanged'].includes(outcome);
}

export function secondOf({ startTime }: World, time: string): number {
  return (Date.parse(time) - Date.parse(startTime)) / 1000;
}

export function newImagesOf({ events }: World): Image[] {
  return events.flatMap((event) => (event.type === 'image' ? [event.image] : []));
}

function chooseFleet({ deployment: { fleets } }: Setup, name: string | undefined): Fleet {
  const chosen = name === undefined && fleets.length === 1 ? fleets[0] : fleets.find((fleet) => fleet.name === name);
  if (chosen) return chosen;
  const problem = name === undefined ? 'Say which fleet to rehearse' : `The fleet file has no fleet ${name}`;
  throw new InputError(`${problem}. Give --fleet one of: ${fleets.map((fleet) => fleet.name).join(', ')}.`);
}

/**
 * Starts a refresh of one fleet. Approval and ordering are removed, since nobody can approve and the other fleets do
 * not run.
 */
function withRefresh({ deployment, world }: Setup, fleet: Fleet, imageId: string | undefined): Setup {
  const known = [...newImagesOf(world), ...world.Images].find(({ ImageId }) => ImageId === imageId);
  const image = known ?? inventImage(world, fleet, imageId ?? INVENTED_AMI);
  const input = { fleet: fleet.name, imageId: image.ImageId, reason: 'rehearsal' };
  const events: WorldEvent[] = [
    { at: START_SECOND, type: 'image', image, silent: true },
    ...(fleet.follow ? newVersions(world, fleet, image.ImageId) : []),
    { at: START_SECOND, type: 'execute', input },
    ...world.events.filter(({ type }) => type !== 'image'),
  ];
  return {
    deployment: {
      ...deployment,
      fleets: [{ ...fleet, automatic: false, approval: undefined, after: [], afterEnvironments: undefined }],
    },
    world: { ...world, events },
  };
}

/**
 * For a fleet with `follow`, the launch template versions that the other tool would make: a copy of each template's
 * latest version, with this AMI.
 */
function newVersions(world: World, fleet: Fleet, ImageId: string): WorldEvent[] {
  const groups = world.AutoScalingGroups.filter((group) => belongsTo(fleet, group));
  const latest = groups.flatMap(
    (group) => versionsOf(world, group).sort((a, b) => b.VersionNumber - a.VersionNumber)[0] ?? [],
  );
  return [...new Set(latest)].map(({ LaunchTemplateId, VersionNumber }) => ({
    at: START_SECOND,
    type: 'call',
    operation: 'ec2:CreateLaunchTemplateVersion',
    input: { LaunchTemplateId, SourceVersion: `${VersionNumber}`, LaunchTemplateData: { ImageId } },
  }));
}

/**
 * Invents an AMI like the one that the fleet runs, but newer. If that AMI is gone, the architecture is taken from the
 * instance type.
 */
function inventImage(world: World, fleet: Fleet, ImageId: string): Image {
  const launches = launchesOf(
    world,
    world.AutoScalingGroups.find((group) => belongsTo(fleet, group)),
  );
  const images = new Map(world.Images.map((image) => [image.ImageId, image]));
  const [running] = launches.flatMap((launch) => images.get(launch.ImageId ?? '') ?? []);
  const [type] = launches.flatMap(({ InstanceType = '' }) => instanceTypeOf(InstanceType) ?? []);
  const tags = {
    ...Object.fromEntries(running?.Tags.map(({ Key, Value }) => [Key, Value]) ?? []),
    ...fleet.image.tags,
  };
  return {
    Architecture: type?.architecture ?? 'x86_64',
    OwnerId: fleet.image.owners.find((owner) => /^\d+$/.test(owner)) ?? world.account,
    ...running,
    ImageId,
    Name: fleet.image.name?.replaceAll('*', 'rehearsal').replaceAll('?', '0') ?? 'rehearsal',
    State: 'available',
    CreationDate: world.startTime,
    DeprecationTime: undefined,
    Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
  };
}
