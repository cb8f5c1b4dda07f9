import { ACCOUNT, REGION } from '../context.ts';
import { allows, type PolicyDocument } from '../iam/index.ts';
import type { Caller } from '../service.ts';

export interface Principal {
  arn: string;
  /** Left out for an administrator. */
  policies?: readonly PolicyDocument[];
  boundary?: PolicyDocument;
  /** One of the service's own roles. Only their calls are counted, put on the timeline and hit by faults. */
  service?: boolean;
}

export const ADMINISTRATOR: Principal = { arn: `arn:aws:iam::${ACCOUNT}:user/operator` };

export function callerOf({ arn, policies, boundary }: Principal): Caller {
  const globalKeys = {
    'aws:PrincipalArn': arn,
    'aws:PrincipalAccount': ACCOUNT,
    'aws:ResourceAccount': ACCOUNT,
    'aws:RequestedRegion': REGION,
    'aws:SecureTransport': 'true',
  };
  return {
    arn,
    may(permission) {
      if (!policies) return true;
      const request = { ...permission, context: { ...globalKeys, ...permission.context } };
      return allows(policies, request) && (!boundary || allows([boundary], request));
    },
  };
}
