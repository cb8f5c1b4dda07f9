/** An account and a region. A world and its context can each be used as one. */
export interface Place {
  account: string;
  region: string;
}

export const DEFAULT_PLACE: Place = { account: '111122223333', region: 'us-east-1' };

export function partitionOf({ region }: Place): string {
  if (region.startsWith('cn-')) return 'aws-cn';
  return region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
}

export function arnOf(place: Place, service: string, resource: string): string {
  return `arn:${partitionOf(place)}:${service}:${place.region}:${place.account}:${resource}`;
}

/** The ARN of a resource that belongs to no account, such as an AMI or a public parameter. */
export function publicArnOf({ region }: Place, service: string, resource: string): string {
  return arnOf({ account: '', region }, service, resource);
}

/** The ARN of an IAM or STS resource, which has no region. */
export function iamArnOf(place: Place, resource: string, service: 'iam' | 'sts' = 'iam'): string {
  return `arn:${partitionOf(place)}:${service}::${place.account}:${resource}`;
}
