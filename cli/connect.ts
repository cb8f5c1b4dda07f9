// Connects on the operator's own credentials. The SDK reads the usual profile, region and endpoint settings.
import { type Aws, connect } from '../core/aws/connection.ts';
import { readIdentity } from '../core/aws/identity.ts';
import { chooseEnvironment } from '../core/config/choose-environment.ts';
import { InputError, messageOf } from '../core/model/errors.ts';
import { readAddress } from '../functions/address.ts';
import { localEnvironments } from './environments.ts';
import { type AwsOptions, DEFAULT_CONFIG } from './options.ts';

/** Without these, the SDK waits for ever when the network connection is lost. */
const TIMEOUTS_MS = { connectionTimeout: 10_000, socketTimeout: 90_000 };

type Operator = Aws & { caller: string };

/** Throws if the credentials belong to none of the fleet file's environments, or not to the one that --env names. */
export async function connectAsOperator(options: AwsOptions & { config?: string }): Promise<Operator> {
  const { env, config = DEFAULT_CONFIG } = options;
  const environments = await localEnvironments(config);
  const named = environments && env !== undefined ? chooseEnvironment(environments, { env }) : undefined;
  const aws = await connectTo(options, named?.region);
  if (environments) chooseEnvironment(environments, { ...aws, env });
  else if (env !== undefined) await requireDeployed(aws, env);
  return aws;
}

async function connectTo({ profile, region }: AwsOptions, fallbackRegion?: string): Promise<Operator> {
  // The AWS CLI reads AWS_DEFAULT_REGION too; the SDK does not.
  const chosen = region || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
  const settings = { requestHandler: TIMEOUTS_MS, ...(profile && { profile }), ...(chosen && { region: chosen }) };
  try {
    const { arn, ...place } = await readIdentity(settings);
    return { ...connect(place, settings), caller: arn };
  } catch (cause) {
    // The SDK gives this error no name of its own.
    if (messageOf(cause) !== 'Region is missing') throw cause;
    if (fallbackRegion) return connectTo({ profile, region: fallbackRegion });
    const owner = profile ? `check that the profile ${profile} exists and has one` : 'give your profile one';
    throw new InputError(`No AWS region is set. Pass --region, set AWS_REGION, or ${owner}.`, { cause });
  }
}

/** Checks --env where there is no local fleet file, by asking the deployed stack which environment it is. */
async function requireDeployed(aws: Aws, env: string): Promise<void> {
  const { environment } = (await readAddress(aws)) ?? {};
  if (environment === env) return;
  throw new InputError(
    `This is account ${aws.account}, ${aws.region}, which holds ${environment ?? 'no environment'}, and not ${env}. Use the credentials and region of the environment that you mean.`,
  );
}
