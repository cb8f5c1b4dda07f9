import { type Command, InvalidArgumentError, Option } from 'commander';
import { IMAGE_ID } from '../core/model/fleet.ts';

export interface AwsOptions {
  profile?: string;
  region?: string;
  env?: string;
}

export interface CommandOptions extends AwsOptions {
  json?: boolean;
}

export const DEFAULT_CONFIG = 'fleets.yaml';

export const configOption = (): Option => new Option('--config <file>', 'the fleet file').default(DEFAULT_CONFIG);
export const imageOption = (meaning: string, flag = '--image'): Option =>
  new Option(`${flag} <ami>`, meaning).argParser(imageId);
export const envOption = (meaning: string): Option => new Option('--env <name>', meaning);
export const jsonOption = (): Option => new Option('--json', 'print the result as one JSON document');

function imageId(text: string): string {
  if (IMAGE_ID.test(text)) return text;
  throw new InvalidArgumentError("It must be an AMI's ID, such as ami-0123456789abcdef0.");
}

export function examples(...samples: string[]): string {
  return `\nExamples:\n${samples.map((sample) => `  fleet-refresh ${sample}`).join('\n')}`;
}

/** A command that talks to AWS and can answer in JSON. */
export function awsCommand(program: Command, usage: string, description: string, ...samples: string[]): Command {
  const aws = (flags: string, meaning: string): Option => new Option(flags, meaning).helpGroup('AWS:');
  return program
    .command(usage)
    .description(description)
    .addOption(jsonOption())
    .addOption(aws('--profile <name>', 'the profile, in place of AWS_PROFILE'))
    .addOption(aws('--region <name>', "the region, in place of AWS_REGION or the profile's"))
    .addOption(envOption('refuse unless the credentials are those of this environment').helpGroup('AWS:'))
    .addHelpText('after', examples(...samples));
}

/**
 * Writes a command to suggest to the user. It repeats --profile, --region and --env, so that it reaches the same
 * account and region when it is pasted.
 */
export function commandLine(words: string, { profile, region, env }: AwsOptions): string {
  const quoted = (word: string): string => (/^[\w.@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const flags = [
    profile && `--profile ${quoted(profile)}`,
    region && `--region ${quoted(region)}`,
    env && `--env ${quoted(env)}`,
  ];
  return ['fleet-refresh', words, ...flags].filter(Boolean).join(' ');
}
