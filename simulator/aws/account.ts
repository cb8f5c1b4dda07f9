// A simulated AWS account, built from a world.
import { Groups } from './autoscaling/groups.ts';
import { autoScalingService } from './autoscaling/index.ts';
import { Settings } from './autoscaling/settings.ts';
import type { Context } from './context.ts';
import { createEc2, ec2Service } from './ec2/index.ts';
import { commandFault } from './ec2/machines.ts';
import { interrupt } from './ec2/spot.ts';
import { attachCapacityProviders } from './ecs/capacity-providers.ts';
import { Clusters } from './ecs/clusters.ts';
import { ecsService } from './ecs/index.ts';
import { applyToServices } from './ecs/service-events.ts';
import { elbService } from './elb/operations.ts';
import { createTargetGroups } from './elb/target-groups.ts';
import { Environment } from './environment.ts';
import { type Alarms, setAlarmState } from './platform/alarms.ts';
import { createPlatform, type Platform } from './platform/index.ts';
import { runCommandService } from './run-command/operations.ts';
import type { AwsService, AwsServices, Operation } from './service.ts';
import { type Snapshot, snapshotOf } from './snapshot.ts';
import type { World, WorldEvent } from './world/index.ts';

/** The world's events that happen inside the account. The other events are API calls or HTTP requests made to it. */
export type AccountEvent = Extract<
  WorldEvent,
  { type: 'image' | 'parameter' | 'scale' | 'deploy' | 'protect' | 'spot' | 'alarm' | 'rebalance' | 'failed-launch' }
>;

export interface Account {
  services: AwsServices;
  platform: Platform;
  applyEvent(event: AccountEvent): void;
  /** True if no instance refresh is active and no instance or task is changing state. Endless retries do not count. */
  isQuiet(): boolean;
  /** Whether a `command-fails` fault covers this text, such as a function's ARN, on this instance. */
  commandFails(instanceId: string, text: string): boolean;
  snapshot(): Snapshot;
}

/** Call this with the clock at the world's start, because it writes what is already running to the timeline. */
export function createAccount(world: World, context: Context): Account {
  const environment = new Environment(world, context);
  const ec2 = createEc2(environment, (name) => platform.parameters.valueOf(name));
  const platform: Platform = createPlatform(world, context, {
    isImageAvailable: (imageId) => ec2.images.get(imageId)?.State === 'available',
  });
  const targetGroups = createTargetGroups(environment);
  const settings = new Settings(world, ec2);
  const groups = new Groups({ environment, ec2, settings, targetGroups, alarmState: platform.alarms.stateOf });
  const clusters = new Clusters(environment, ec2.machines, targetGroups);
  environment.act(() => attachCapacityProviders(clusters, groups));

  for (const { name: pipeline, images } of world.ImagePipelines)
    for (const { imageId, status } of images) {
      const image = ec2.images.get(imageId);
      const createdAt = image && new Date(image.CreationDate);
      const build = { pipeline, imageId, name: image?.Name, tags: image?.Tags, status, createdAt };
      platform.imageBuilder.record(build, { silent: true });
    }

  function addImage({ image: given, silent, pipeline }: Extract<AccountEvent, { type: 'image' }>): void {
    const { ImageId: imageId, Name: name, Tags: tags } = ec2.images.add(given, silent);
    if (!pipeline) return;
    const build = { pipeline: pipeline.name, imageId, name, tags };
    platform.imageBuilder.record({ ...build, status: 'TESTING' }, { silent });
    environment.work(pipeline.testSeconds, () =>
      platform.imageBuilder.record(
        { ...build, status: pipeline.tests === 'pass' ? 'AVAILABLE' : 'FAILED' },
        { silent },
      ),
    );
  }

  const setAlarm: Alarms['set'] = (...change) => {
    platform.alarms.set(...change);
    for (const group of groups.all()) group.wake();
  };

  function apply(event: AccountEvent): void {
    if (event.type === 'image') addImage(event);
    if (event.type === 'parameter') platform.parameters.set(event.name, event.value);
    if (event.type === 'scale' && event.group) groups.get(event.group)?.scaleTo(event.desired);
    if (event.type === 'rebalance') groups.get(event.group)?.rebalancing.begin();
    if (event.type === 'failed-launch') groups.get(event.group)?.logFailedLaunch(event.message);
    if ('service' in event) applyToServices(clusters, event);
    if (event.type === 'spot') interrupt(environment, ec2.machines, event.imageId);
    if (event.type === 'alarm') setAlarm(event.name, event.state);
  }

  const withReconciliation = (service: AwsService): AwsService => {
    const wrap = (operation: Operation): Operation => ({
      ...operation,
      run: (input, caller) => environment.act(() => operation.run(input, caller)),
    });
    return Object.fromEntries(Object.entries(service).map(([name, operation]) => [name, wrap(operation)]));
  };

  return {
    services: {
      ...platform.services,
      autoscaling: withReconciliation(autoScalingService(groups)),
      cloudwatch: withReconciliation({
        ...platform.services.cloudwatch,
        SetAlarmState: setAlarmState(context, platform.alarms, setAlarm),
      }),
      ec2: ec2Service(environment, ec2),
      ecs: withReconciliation(ecsService(clusters, groups)),
      elasticloadbalancing: elbService(context, targetGroups, ec2.machines),
      ssm: { ...platform.services.ssm, ...runCommandService(environment, ec2.machines) },
    },
    platform,
    applyEvent: (event) => environment.act(() => apply(event)),
    isQuiet: () => !environment.isWorking && groups.all().every((group) => group.isQuiet),
    commandFails(instanceId, text) {
      const machine = ec2.machines.get(instanceId);
      return machine !== undefined && commandFault(machine, text) !== undefined;
    },
    snapshot: () => snapshotOf(groups, clusters, platform),
  };
}
