// Reads a live account into a world file, which is the simulator's description of an account.
import { readImageRecords, readNetworkRecords, readTargetGroupRecords } from '../../../core/aws/account-records.ts';
import { readAlarms } from '../../../core/aws/alarms.ts';
import type { Aws } from '../../../core/aws/connection.ts';
import { readParameters } from '../../../core/aws/parameters.ts';
import type { Fleet } from '../../../core/model/fleet.ts';
import { readImageCatalog } from '../../../core/planning/images/newest.ts';
import { subnetIdsOf } from '../../../simulator/aws/world/names.ts';
import { readContainers } from './containers.ts';
import { type GroupPart, readGroups } from './groups.ts';
import { readStorage } from './storage.ts';

const IMAGES_PER_FLEET = 5;
/** Auto Scaling's delays as they were recorded on AWS, in seconds. */
const RECORDED_TIMING = { refreshStart: 10, settle: 75, terminate: 30 };

/**
 * Reads the account as a world. References to deleted target groups and subnets are dropped, because the simulator
 * rejects a file that has them.
 */
export async function readWorld(
  aws: Aws,
  fleets: Fleet[],
  warn: (message: string) => void,
): Promise<GroupPart & Record<string, unknown>> {
  const [part, network, storage, alarms] = await Promise.all([
    readGroups(aws, warn),
    readNetworkRecords(aws),
    readStorage(aws),
    readAlarms(aws, [...new Set(fleets.flatMap((fleet) => fleet.rollout.alarms))]),
  ]);
  const groups = part.AutoScalingGroups;
  const [ecs, images] = await Promise.all([readContainers(aws, groups, fleets), readImages(aws, part, fleets)]);
  const TargetGroups = await readTargetGroupRecords(aws, [
    ...groups.flatMap((group) => group.TargetGroupARNs ?? []),
    ...ecs.services.flatMap((service) => service.loadBalancers ?? []).flatMap((each) => each.targetGroupArn ?? []),
  ]);
  const targetGroups = new Set(TargetGroups.map((group) => group.TargetGroupArn));
  const subnets = new Set(network.Subnets.map((subnet) => subnet.SubnetId));

  const place = { account: aws.account, region: aws.region };
  return {
    ...place,
    takenFrom: place,
    startTime: new Date().toISOString(),
    timing: RECORDED_TIMING,
    ...part,
    AutoScalingGroups: groups.map((group) => ({
      ...group,
      TargetGroupARNs: group.TargetGroupARNs?.filter((arn) => targetGroups.has(arn)),
      VPCZoneIdentifier: subnetIdsOf(group)
        .filter((id) => subnets.has(id))
        .join(','),
    })),
    TargetGroups,
    ...images,
    ...network,
    ...storage,
    MetricAlarms: [...alarms].map(([AlarmName, { state }]) => ({ AlarmName, StateValue: state })),
    ...ecs,
    services: ecs.services.map((service) => ({
      ...service,
      loadBalancers: service.loadBalancers?.filter(({ targetGroupArn }) => targetGroups.has(targetGroupArn)),
    })),
  };
}

/** The AMIs that run or would be launched, the newest of each fleet, and the parameters and pipelines that name them. */
async function readImages(aws: Aws, part: GroupPart, fleets: Fleet[]): Promise<Record<string, object[]>> {
  const launched = [
    ...part.LaunchConfigurations,
    ...part.LaunchTemplateVersions.map((version) => version.LaunchTemplateData),
    ...part.AutoScalingGroups.flatMap((group) => [
      ...(group.Instances ?? []),
      ...(group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? []),
    ]),
  ].flatMap((launch) => launch?.ImageId ?? []);
  const [catalog, Parameters] = await Promise.all([
    readImageCatalog(aws, fleets),
    readPlainParameters(aws, fleets, launched),
  ]);
  const newestOf = (fleet: Fleet): string[] =>
    catalog
      .candidates(fleet)
      .slice(0, IMAGES_PER_FLEET)
      .map(({ imageId }) => imageId);
  const ids = [...launched, ...Parameters.map(({ Value }) => Value), ...fleets.flatMap(newestOf)];
  const pipelines = new Map(
    fleets.flatMap((fleet) => (fleet.image.pipeline ? [[fleet.image.pipeline, newestOf(fleet)] as const] : [])),
  );
  return {
    Images: await readImageRecords(
      aws,
      ids.filter((id) => id.startsWith('ami-')),
    ),
    ImagePipelines: [...pipelines].map(([name, built]) => ({
      name,
      images: built.toReversed().map((imageId) => ({ imageId })),
    })),
    Parameters,
  };
}

/** The SSM parameters that the fleets and launch templates name. A SecureString is left out, even in encrypted form. */
async function readPlainParameters(
  aws: Aws,
  fleets: Fleet[],
  launched: string[],
): Promise<{ Name: string; Value: string }[]> {
  const named = fleets.flatMap((fleet) => [
    fleet.image.parameter,
    fleet.publish,
    ...Object.values(fleet.discover).map((lookup) => ('parameter' in lookup ? lookup.parameter : undefined)),
  ]);
  const aliased = launched.map((imageId) => /^resolve:ssm:([^:]+)/.exec(imageId)?.[1]);
  const found = await readParameters(
    aws,
    [...named, ...aliased].filter((name) => name !== undefined),
  );
  return [...found].flatMap(([Name, { value, type, dataType }]) =>
    type === 'SecureString' ? [] : [{ Name, Value: value, Type: type, DataType: dataType }],
  );
}
