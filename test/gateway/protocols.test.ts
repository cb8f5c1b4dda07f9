import { AutoScaling, InstanceRefreshInProgressFault } from '@aws-sdk/client-auto-scaling';
import { CloudWatch, InvalidNextToken } from '@aws-sdk/client-cloudwatch';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { ClusterNotFoundException, ECS } from '@aws-sdk/client-ecs';
import { EFS, FileSystemNotFound } from '@aws-sdk/client-efs';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { Imagebuilder } from '@aws-sdk/client-imagebuilder';
import { Lambda } from '@aws-sdk/client-lambda';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SFN } from '@aws-sdk/client-sfn';
import { SNS } from '@aws-sdk/client-sns';
import { SSM } from '@aws-sdk/client-ssm';
import { describe, expect, test } from 'vitest';
import { isDenied } from '../../core/aws/errors.ts';
import { AwsError } from '../../simulator/aws/service.ts';
import { allowing, gatewayTo, operation, settled, useVirtualTime } from './support.ts';

useVirtualTime();

const TEXT = 'a <b> & "c" = +%20 é😀\r\nend';
const TIME = new Date('2026-01-02T03:04:05.000Z');
const BYTES = new Uint8Array([0, 255, 1, 128]);

const TRIPS = [
  {
    protocol: 'Query',
    Client: AutoScaling,
    call: 'autoscaling:DescribeAutoScalingGroups',
    input: {
      AutoScalingGroupNames: Array.from({ length: 12 }, (_, n) => `${TEXT} ${n}`),
      Filters: [{ Name: 'tag:app', Values: [] }],
      IncludeInstances: false,
      MaxRecords: 5,
    },
    output: {
      AutoScalingGroups: [
        { AutoScalingGroupName: TEXT, MinSize: 0, CreatedTime: TIME, Instances: [], AvailabilityZones: ['a'] },
        { AutoScalingGroupName: '007', Instances: [{ InstanceId: 'i-1', ProtectedFromScaleIn: false }] },
      ],
    },
  },
  {
    protocol: 'Query with a map',
    Client: SNS,
    call: 'sns:Publish',
    input: { Message: TEXT, MessageAttributes: { 'a.b': { DataType: 'Binary', BinaryValue: Buffer.from(BYTES) } } },
    output: { MessageId: 'm' },
  },
  {
    protocol: 'Query with a map in the reply',
    Client: SNS,
    call: 'sns:GetTopicAttributes',
    input: { TopicArn: 't' },
    output: { Attributes: { Policy: TEXT, Owner: 'o' } },
  },
  {
    protocol: 'EC2 Query',
    Client: EC2,
    call: 'ec2:CreateLaunchTemplateVersion',
    input: {
      ClientToken: 'token',
      LaunchTemplateData: {
        SecurityGroupIds: ['sg-1', 'sg-2'],
        BlockDeviceMappings: [{ DeviceName: '/dev/xvdb', NoDevice: '', Ebs: { VolumeSize: 30, Encrypted: true } }],
        NetworkInterfaces: [{ DeviceIndex: 0, Groups: ['sg-3'] }],
        TagSpecifications: [{ ResourceType: 'instance', Tags: [{ Key: 'k', Value: TEXT }] }],
        InstanceMarketOptions: { SpotOptions: { ValidUntil: TIME } },
      },
    },
    output: {
      LaunchTemplateVersion: { VersionNumber: 2, CreateTime: TIME, LaunchTemplateData: { SecurityGroupIds: ['sg-1'] } },
    },
  },
  {
    protocol: 'EC2 Query with renamed fields',
    Client: EC2,
    call: 'ec2:DescribeImages',
    input: { ImageIds: ['ami-1'], Owners: ['self'], Filters: [{ Name: 'name', Values: ['a', 'b'] }], DryRun: false },
    output: { Images: [{ ImageId: 'ami-1', OwnerId: '012345678901', Public: false, Tags: [{ Key: 'k', Value: '' }] }] },
  },
  {
    protocol: 'JSON 1.1',
    Client: ECS,
    call: 'ecs:DescribeTasks',
    input: { cluster: TEXT, tasks: ['t'] },
    output: { tasks: [{ taskArn: TEXT, startedAt: TIME, containers: [{ exitCode: 0 }] }], failures: [] },
  },
  {
    protocol: 'JSON 1.0',
    Client: DynamoDB,
    call: 'dynamodb:GetItem',
    input: { TableName: 't', Key: { pk: { B: Buffer.from(BYTES) } } },
    output: { Item: { gzip: { B: BYTES }, deep: { M: { list: { L: [{ S: TEXT }] } } } } },
  },
  {
    protocol: 'REST-JSON with a query',
    Client: EFS,
    call: 'elasticfilesystem:DescribeFileSystems',
    input: { CreationToken: TEXT, MaxItems: 3 },
    output: { FileSystems: [{ FileSystemId: 'fs-1', CreationTime: TIME }] },
  },
  {
    protocol: 'REST-JSON with a label, headers and a payload',
    Client: Lambda,
    call: 'lambda:Invoke',
    input: {
      FunctionName: 'arn:aws:lambda:us-east-1:1:function:f',
      InvocationType: 'Event',
      Payload: Buffer.from(TEXT),
    },
    output: { StatusCode: 202, FunctionError: 'Unhandled', Payload: BYTES },
  },
];

function callThrough(Client, call, input, model, principal?) {
  const [service, name] = call.split(':');
  const { client } = gatewayTo({ [service]: { [name]: { ...model, fields: Object.keys(input) } } });
  return settled(client(Client, principal)[name[0].toLowerCase() + name.slice(1)](input));
}

function failing(code: string, status?: number) {
  return operation([], () => {
    throw new AwsError(code, TEXT, status);
  });
}

test.each(TRIPS)('$protocol carries a request and its reply unchanged', async ({ Client, call, input, output }) => {
  const received = [];
  const model = operation([], (given) => {
    received.push(given);
    return { ...output, notInTheSchema: 1 };
  });
  const { $metadata, ...reply } = await callThrough(Client, call, input, model);
  const plain = (value) =>
    JSON.parse(JSON.stringify(value, (_, part) => (ArrayBuffer.isView(part) ? [...part] : (part?.data ?? part))));
  expect(received).toEqual([input]);
  expect(plain(reply)).toEqual(plain(output));
});

test.each([
  [AutoScaling, 'autoscaling:DescribePolicies', 'InstanceRefreshInProgress', InstanceRefreshInProgressFault],
  [ECS, 'ecs:ListTasks', 'ClusterNotFoundException', ClusterNotFoundException],
  [EFS, 'elasticfilesystem:DescribeFileSystems', 'FileSystemNotFound', FileSystemNotFound],
  [CloudWatch, 'cloudwatch:DescribeAlarms', 'InvalidNextToken', InvalidNextToken],
])('$1 gives the typed error for $2', async (Client, call, code, Typed) => {
  const error = await callThrough(Client, call, {}, failing(code)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Typed);
  expect(error.message).toBe(TEXT);
});

test('an EC2 error is named by its code', async () => {
  await expect(callThrough(EC2, 'ec2:DescribeImages', {}, failing('DryRunOperation', 412))).rejects.toMatchObject({
    name: 'DryRunOperation',
    message: TEXT,
    $metadata: { httpStatusCode: 412 },
  });
});

describe.each([
  [AutoScaling, 'autoscaling:DescribePolicies', 'AccessDenied', 'Throttling'],
  [CloudWatch, 'cloudwatch:DescribeAlarms', 'AccessDenied', 'Throttling'],
  [DynamoDB, 'dynamodb:ListTables', 'AccessDeniedException', 'ThrottlingException'],
  [EC2, 'ec2:DescribeImages', 'UnauthorizedOperation', 'RequestLimitExceeded'],
  [ECS, 'ecs:ListClusters', 'AccessDeniedException', 'ThrottlingException'],
  [EFS, 'elasticfilesystem:DescribeFileSystems', 'AccessDeniedException', 'ThrottlingException'],
  [ElasticLoadBalancingV2, 'elasticloadbalancing:DescribeTargetGroups', 'AccessDenied', 'Throttling'],
  [EventBridge, 'events:ListRules', 'AccessDeniedException', 'ThrottlingException'],
  [Imagebuilder, 'imagebuilder:ListImagePipelines', 'AccessDeniedException', 'CallRateLimitExceededException'],
  [Lambda, 'lambda:ListFunctions', 'AccessDeniedException', 'TooManyRequestsException'],
  [SecretsManager, 'secretsmanager:ListSecrets', 'AccessDeniedException', 'ThrottlingException'],
  [SFN, 'states:ListStateMachines', 'AccessDeniedException', 'ThrottlingException'],
  [SNS, 'sns:ListTopics', 'AuthorizationErrorException', 'Throttling'],
  [SSM, 'ssm:ListCommands', 'AccessDeniedException', 'ThrottlingException'],
])('$1', (Client, call, denied, throttled) => {
  test(`is denied with ${denied}`, async () => {
    const model = operation([], () => ({}));
    const error = await callThrough(Client, call, {}, model, allowing('s3:*')).catch((thrown) => thrown);
    expect(error.name).toBe(denied);
    expect(error.message).toContain(call);
    expect(isDenied(error)).toBe(true);
  });

  test(`is throttled with ${throttled}`, async () => {
    const model = operation([], () => ({}), { rate: { burst: 0, perSecond: 0 } });
    await expect(callThrough(Client, call, {}, model)).rejects.toMatchObject({ name: throttled });
  });
});
