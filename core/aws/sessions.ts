// Assumes an IAM role, to reach another account or region.
import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import type { Aws, Place } from './connection.ts';

/** The shortest session that STS allows. */
const SESSION_SECONDS = 900;

/** Connects to `place` as the role. The session name appears in that account's CloudTrail, so it names the caller. */
export async function assumeRole(aws: Aws, RoleArn: string, place: Place): Promise<Aws> {
  const RoleSessionName = `fleet-refresh-${aws.account}-${aws.region}`;
  const request = new AssumeRoleCommand({ RoleArn, RoleSessionName, DurationSeconds: SESSION_SECONDS });
  const {
    AccessKeyId = '',
    SecretAccessKey = '',
    SessionToken,
  } = (await aws.client(STSClient).send(request)).Credentials ?? {};
  return aws.elsewhere(place, {
    accessKeyId: AccessKeyId,
    secretAccessKey: SecretAccessKey,
    sessionToken: SessionToken,
  });
}
