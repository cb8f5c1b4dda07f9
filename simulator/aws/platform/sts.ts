import type * as sdk from '@aws-sdk/client-sts';
import type { Organisation } from '../gateway/organisation.ts';
import { principalArnOf, trusts } from '../iam/index.ts';
import type { Place } from '../place.ts';
import { AwsError, type AwsService, type Operation } from '../service.ts';

const RATE = { burst: 600, perSecond: 600, bucket: 'all' };

export function createSts({ account }: Place): AwsService {
  const GetCallerIdentity: Operation<sdk.GetCallerIdentityRequest, sdk.GetCallerIdentityResponse> = {
    fields: [],
    writes: false,
    rate: RATE,
    // GetCallerIdentity needs no permission, and no policy can deny it.
    needs: () => [],
    run: (_input, caller) => ({ Account: account, Arn: caller.arn, UserId: 'SIMULATED' }),
  };
  return { GetCallerIdentity };
}

/**
 * The AssumeRole operation. The caller's policies must allow it, and the role must trust the caller. A missing role is
 * denied in the same words.
 */
export function assumeRole(organisation: Organisation): Operation<sdk.AssumeRoleRequest, sdk.AssumeRoleResponse> {
  return {
    fields: ['RoleArn', 'RoleSessionName', 'DurationSeconds'],
    writes: false,
    rate: RATE,
    needs: ({ RoleArn = '' }) => [{ action: 'sts:AssumeRole', resource: RoleArn }],
    run({ RoleArn = '', RoleSessionName = '', DurationSeconds = 3600 }, caller) {
      // A session that a role opens lasts an hour at most.
      if (!/^[\w+=,.@-]{2,64}$/.test(RoleSessionName) || DurationSeconds < 900 || DurationSeconds > 3600)
        throw new AwsError('ValidationError', 'RoleSessionName or DurationSeconds is not valid.');
      const role = organisation.role(RoleArn);
      if (!role || !trusts(role.trust, principalArnOf(caller.arn))) {
        const message = `User: ${caller.arn} is not authorized to perform: sts:AssumeRole on resource: ${RoleArn}`;
        throw new AwsError('AccessDenied', message, 403);
      }
      const Expiration = new Date(Date.now() + DurationSeconds * 1000);
      const secrets = { SecretAccessKey: 'simulated', SessionToken: 'simulated' };
      return { Credentials: { AccessKeyId: organisation.openSession(role), ...secrets, Expiration } };
    },
  };
}
