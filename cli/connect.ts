// Connects on the operator's own credentials. The SDK reads the usual profile, region and endpoint settings.
import { type Aws, connect } from '../core/aws/connection.ts';
import { isNamed } from '../core/aws/errors.ts';
import { readIdentity } from '../core/aws/identity.ts';
import { InputError, messageOf } from '../core/errors.ts';
import type { AwsOptions } from './options.ts';

function explain(cause: unknown): Error {
  // Node's AggregateError for a refused connection has a code and no message.
  const [reason = ''] = (messageOf(cause) || String((cause as NodeJS.ErrnoException).code)).split('\n');
  const quoted = reason.replace(/\.$/, '');
  // The SDK gives this error no name of its own.
  if (reason === 'Region is missing') {
    return new InputError('No AWS region is set. Pass --region, set AWS_REGION, or give your profile one.', { cause });
  }
  if (isNamed(cause, 'CredentialsProviderError', 'TokenProviderError')) {
    return new Error(`No usable AWS credentials (${quoted}). Sign in, or choose a profile with --profile.`, { cause });
  }
  if (isNamed(cause, 'ExpiredToken', 'InvalidClientTokenId', 'SignatureDoesNotMatch')) {
    return new Error(`AWS does not accept your credentials (${quoted}). Sign in again.`, { cause });
  }
  return new Error(`Cannot reach AWS (${quoted}). Check the network, the region and AWS_ENDPOINT_URL.`, { cause });
}

export async function connectAsOperator({ profile, region }: AwsOptions): Promise<Aws & { caller: string }> {
  // The AWS CLI reads AWS_DEFAULT_REGION too; the SDK does not.
  const chosen = region ?? process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION;
  const settings = { ...(profile && { profile }), ...(chosen && { region: chosen }) };
  try {
    const { arn, ...place } = await readIdentity(settings);
    return { ...connect(place, settings), caller: arn };
  } catch (cause) {
    throw explain(cause);
  }
}
