// The world's EFS, IAM, Parameter Store, CloudWatch, Secrets Manager and Image Builder records.
import type { MetricAlarm } from '@aws-sdk/client-cloudwatch';
import type * as efs from '@aws-sdk/client-efs';
import type * as iam from '@aws-sdk/client-iam';
import type { ImagePipeline } from '@aws-sdk/client-imagebuilder';
import type { Parameter } from '@aws-sdk/client-ssm';
import { z } from 'zod';
import { listOf, name, pasted, strict, tags, text } from './fields.ts';

const lifeCycleState = z
  .enum(['creating', 'available', 'updating', 'deleting', 'deleted', 'error'])
  .default('available');

export const alarmState = z.enum(['OK', 'ALARM', 'INSUFFICIENT_DATA']);

export const fileSystem = pasted<Partial<efs.FileSystemDescription>>()({
  FileSystemId: name,
  CreationToken: name.optional(),
  OwnerId: text.optional(),
  LifeCycleState: lifeCycleState,
  Tags: tags,
});

export const mountTarget = pasted<Partial<efs.MountTargetDescription>>()({
  MountTargetId: name,
  FileSystemId: name,
  SubnetId: name,
  OwnerId: text.optional(),
  LifeCycleState: lifeCycleState,
  /** If this is left out, the mount target accepts every instance. */
  SecurityGroups: z.array(name).optional(),
});

export const accessPoint = pasted<efs.AccessPointDescription>()({
  AccessPointId: name,
  FileSystemId: name,
  OwnerId: text.optional(),
  LifeCycleState: lifeCycleState,
  Tags: tags,
});

const identity = { Arn: name.optional(), Path: name.default('/') };

export const instanceProfile = pasted<Partial<iam.InstanceProfile>>()({
  InstanceProfileName: name,
  ...identity,
  Roles: z.array(pasted<Partial<iam.Role>>()({ RoleName: name, ...identity })).max(1, 'can hold only one role'),
});

export const parameter = pasted<Parameter>()({
  Name: name,
  Value: text,
  Type: z.enum(['String', 'StringList', 'SecureString']).default('String'),
  DataType: name.default('text'),
  Version: z.int().min(1).default(1),
});

export const metricAlarm = pasted<MetricAlarm>()({ AlarmName: name, StateValue: alarmState.default('OK') });

export const secret = pasted<{ ARN?: string }>()({ Name: name, SecretString: z.string() });

export const imagePipeline = pasted<ImagePipeline>()({
  name,
  /** What the pipeline built before the start, oldest first. */
  images: listOf(
    strict({ imageId: name, status: z.enum(['AVAILABLE', 'TESTING', 'FAILED', 'CANCELLED']).default('AVAILABLE') }),
  ),
});
