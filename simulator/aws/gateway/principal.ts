import { allows, type PolicyDocument, principalArnOf } from '../iam/index.ts';
import type { Place } from '../place.ts';
import type { Caller } from '../service.ts';

export interface Principal {
  arn: string;
  /** The principal's IAM policies. Left out for an administrator, who may do anything. */
  policies?: readonly PolicyDocument[];
  boundary?: PolicyDocument;
  /** True for one of fleet-refresh's own roles. Only their calls are counted, put on the timeline and hit by faults. */
  service?: boolean;
}

export function callerOf({ arn, policies, boundary }: Principal, { account, region }: Place): Caller {
  const globalKeys = {
    'aws:PrincipalArn': principalArnOf(arn),
    'aws:PrincipalAccount': account,
    'aws:ResourceAccount': account,
    'aws:RequestedRegion': region,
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
