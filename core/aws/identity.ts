// Finds out which account and region the caller's credentials are for.
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import type { ClientSettings, Place } from './connection.ts';

export interface Identity extends Place {
  arn: string;
}

/** Whose credentials these are, and the region that the usual AWS settings choose. */
export async function readIdentity(settings: ClientSettings): Promise<Identity> {
  const client = new STSClient(settings);
  const region = await client.config.region();
  const { Account = '', Arn = '' } = await client.send(new GetCallerIdentityCommand({}));
  return { account: Account, region, partition: Arn.split(':')[1] ?? 'aws', arn: Arn };
}
