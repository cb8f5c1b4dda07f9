import type * as sdk from '@aws-sdk/client-ec2';
import type { Environment } from '../environment.ts';
import { arnOf } from '../place.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';
import { resourceTagKeys } from '../tags.ts';
import { cloudInitLog } from './boot.ts';
import type { Ec2 } from './index.ts';
import { instanceTypeOf } from './instance-types.ts';
import { byIds, ec2Page, filtered } from './listing.ts';
import type { Machine } from './machines.ts';

const STATE_CODES = { running: 16, 'shutting-down': 32, terminated: 48, stopped: 80 };
const CONSOLE_BYTES = 65_536;

export function instanceOperations(environment: Environment, { machines }: Ec2): AwsService {
  const isVisible = (machine: Machine): boolean => environment.isVisible(machine.createdAt);
  const pick = (ids: string[]): Machine[] =>
    ids.length === 0
      ? machines.all().filter(isVisible)
      : byIds(
          ids,
          (id) => [machines.get(id)].find((machine) => machine && isVisible(machine)),
          (missing) => new AwsError('InvalidInstanceID.NotFound', `The instance IDs '${missing}' do not exist`),
        );

  return {
    DescribeInstances: {
      fields: ['InstanceIds', 'Filters', 'MaxResults', 'NextToken'],
      writes: false,
      run(input) {
        const { InstanceIds: ids = [] } = input;
        const tagged = pick(ids).map((machine) => ({ machine, Tags: machine.tags }));
        const found = filtered(tagged, input.Filters, {
          'instance-id': ({ machine }) => machine.id,
          'image-id': ({ machine }) => machine.imageId,
          'instance-lifecycle': ({ machine }) => (machine.isSpot ? 'spot' : undefined),
          'instance-state-name': ({ machine }) => machine.state,
        });
        const page = ec2Page(environment.context, found, ({ machine }) => machine.id, input, { ids });
        const Reservations = page.items.map(({ machine }) => ({
          ReservationId: machine.id.replace(/^i/, 'r'),
          OwnerId: environment.world.account,
          Instances: [describe(machine, environment)],
        }));
        return { Reservations, NextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeInstancesRequest, sdk.DescribeInstancesResult>,

    DescribeInstanceStatus: {
      fields: ['InstanceIds', 'IncludeAllInstances', 'MaxResults', 'NextToken'],
      writes: false,
      run(input) {
        const { InstanceIds: ids = [] } = input;
        if (ids.length > 100) throw new AwsError('InvalidRequest', 'The maximum number of instance IDs is 100.');
        const found = pick(ids).filter((machine) => input.IncludeAllInstances || machine.state === 'running');
        const page = ec2Page(environment.context, found, (machine) => machine.id, input, { ids });
        return { InstanceStatuses: page.items.map(statusOf), NextToken: page.next };
      },
    } satisfies Operation<sdk.DescribeInstanceStatusRequest, sdk.DescribeInstanceStatusResult>,

    GetConsoleOutput: {
      fields: ['InstanceId', 'Latest'],
      writes: false,
      needs: ({ InstanceId = '' }) => [
        {
          action: 'ec2:GetConsoleOutput',
          resource: arnOf(environment.world, 'ec2', `instance/${InstanceId}`),
          context: {
            'ec2:Region': environment.world.region,
            ...resourceTagKeys('ec2:ResourceTag', machines.get(InstanceId)?.tags),
          },
        },
      ],
      run({ InstanceId = '', Latest }) {
        const [machine] = pick([InstanceId]) as [Machine];
        if (Latest && instanceTypeOf(machine.data.InstanceType ?? '')?.nitro === false)
          throw new AwsError(
            'UnsupportedOperation',
            'The latest console output needs an instance on the Nitro System.',
          );
        const posted = Latest || machine.boot !== 'running';
        const Output = posted ? Buffer.from(consoleOf(machine)).subarray(-CONSOLE_BYTES).toString('base64') : undefined;
        return { InstanceId, Timestamp: new Date(), Output };
      },
    } satisfies Operation<sdk.GetConsoleOutputRequest, sdk.GetConsoleOutputResult>,
  };
}

function consoleOf(machine: Machine): string {
  const lines = machine.os === 'linux' ? cloudInitLog(machine) : machine.result.log;
  return [`Booting ${machine.imageId}`, ...lines, ''].join('\r\n');
}

function describe(machine: Machine, { startedAt }: Environment): sdk.Instance {
  return {
    InstanceId: machine.id,
    ImageId: machine.imageId,
    InstanceType: machine.data.InstanceType,
    State: { Name: machine.state, Code: STATE_CODES[machine.state] },
    StateReason: machine.stateReason,
    InstanceLifecycle: machine.isSpot ? 'spot' : undefined,
    LaunchTime: new Date(machine.createdAt || startedAt),
    Placement: { AvailabilityZone: machine.zone },
    SubnetId: machine.subnet?.SubnetId,
    VpcId: machine.subnet?.VpcId,
    KeyName: machine.data.KeyName,
    Platform: machine.os === 'windows' ? 'Windows' : undefined,
    SecurityGroups: machine.securityGroupIds.map((GroupId) => ({ GroupId })),
    Tags: machine.tags,
  };
}

/** An instance's EC2 status checks. They show that the system answers on the network, not that user data worked. */
function statusOf({ id, zone, state, boot }: Machine): sdk.InstanceStatus {
  const running = boot === 'running' ? 'initializing' : 'ok';
  const summary = { Status: state === 'running' ? running : 'not-applicable' } as const;
  return {
    InstanceId: id,
    AvailabilityZone: zone,
    InstanceState: { Name: state, Code: STATE_CODES[state] },
    InstanceStatus: summary,
    SystemStatus: summary,
  };
}
