import type { GetCallerIdentityRequest, GetCallerIdentityResponse } from '@aws-sdk/client-sts';
import { ACCOUNT } from '../context.ts';
import type { Operation, Service } from '../service.ts';

const GetCallerIdentity: Operation<GetCallerIdentityRequest, GetCallerIdentityResponse> = {
  fields: [],
  writes: false,
  rate: { burst: 600, perSecond: 600 },
  // No policy can deny this call.
  needs: () => [],
  run: (_input, caller) => ({ Account: ACCOUNT, Arn: caller.arn, UserId: 'SIMULATED' }),
};

export const sts: Service = { GetCallerIdentity };
