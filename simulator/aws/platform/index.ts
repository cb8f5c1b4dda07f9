// The services around a fleet, which hold data and run no instances.
import type { MetricAlarm } from '@aws-sdk/client-cloudwatch';
import type { Parameter } from '@aws-sdk/client-ssm';
import type { Context } from '../context.ts';
import type { AwsServices } from '../service.ts';
import type { World } from '../world/index.ts';
import { type Alarms, createCloudWatch } from './alarms.ts';
import { createDynamoDb, type Tables } from './dynamodb/index.ts';
import { createEfs, type EfsRecords, efsRecordsOf } from './efs.ts';
import { createImageBuilder, type ImageBuilder } from './image-builder.ts';
import { createIam } from './instance-profiles.ts';
import { putParameter } from './parameters/put.ts';
import { parameterReads } from './parameters/read.ts';
import { ParameterStore } from './parameters/store.ts';
import { HIDDEN } from './resources.ts';
import { createSecretsManager } from './secrets.ts';
import { createSlack, type Slack } from './slack/index.ts';
import { createSns } from './sns.ts';
import { createSts } from './sts.ts';

/** Secrets and SecureString parameters have their values hidden. */
export interface PlatformSnapshot
  extends Pick<
    World,
    'Secrets' | 'InstanceProfiles' | 'FileSystems' | 'MountTargets' | 'AccessPoints' | 'ImagePipelines'
  > {
  Parameters: Parameter[];
  MetricAlarms: MetricAlarm[];
}

export interface Platform {
  /** `ssm` holds only Parameter Store's operations. */
  services: AwsServices;
  tables: Tables;
  parameters: Pick<ParameterStore, 'valueOf' | 'set' | 'install'>;
  alarms: Alarms;
  efs: EfsRecords;
  imageBuilder: ImageBuilder;
  slack: Slack;
  snapshot(): PlatformSnapshot;
}

export function createPlatform(
  world: World,
  context: Context,
  { isImageAvailable }: { isImageAvailable(imageId: string): boolean },
): Platform {
  const { service: dynamodb, tables } = createDynamoDb(context);
  const { service: cloudwatch, alarms } = createCloudWatch(world, context);
  const { service: imagebuilder, imageBuilder } = createImageBuilder(world, context);
  const efs = efsRecordsOf(world);
  const parameters = new ParameterStore(world, context);
  const staleMs = (): number => 1000 * (context.faults.strike('stale-reads')?.seconds ?? 0);

  return {
    services: {
      cloudwatch,
      dynamodb,
      elasticfilesystem: createEfs(efs, context),
      iam: createIam(world),
      imagebuilder,
      secretsmanager: createSecretsManager(world),
      sns: createSns(context),
      ssm: {
        ...parameterReads(parameters, context),
        PutParameter: putParameter(parameters, { isImageAvailable, staleMs }),
      },
      sts: createSts(context),
    },
    tables,
    parameters,
    alarms,
    efs,
    imageBuilder,
    slack: createSlack(world, context),
    snapshot: () => ({
      Parameters: parameters.snapshot(),
      Secrets: world.Secrets.map(({ Name }) => ({ Name, SecretString: HIDDEN })),
      InstanceProfiles: world.InstanceProfiles,
      MetricAlarms: alarms.snapshot(),
      FileSystems: efs.fileSystems,
      MountTargets: efs.mountTargets,
      AccessPoints: efs.accessPoints,
      ImagePipelines: imageBuilder.snapshot(),
    }),
  };
}
