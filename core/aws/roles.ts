// Reads IAM instance profiles.
import { GetInstanceProfileCommand, IAMClient } from '@aws-sdk/client-iam';
import type { Aws } from './connection.ts';

/** The ARN of the role in an instance profile, which is given by name or ARN. */
export async function readProfileRole(aws: Aws, profile: string): Promise<string | undefined> {
  const InstanceProfileName = profile.slice(profile.lastIndexOf('/') + 1);
  const reply = await aws.client(IAMClient).send(new GetInstanceProfileCommand({ InstanceProfileName }));
  return reply.InstanceProfile?.Roles?.[0]?.Arn;
}
