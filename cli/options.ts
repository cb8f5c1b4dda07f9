import { type Command, Option } from 'commander';

export interface AwsOptions {
  profile?: string;
  region?: string;
}

export const configOption = (): Option => new Option('--config <file>', 'the fleet file').default('fleets.yaml');
export const jsonOption = (): Option => new Option('--json', 'print the result as one JSON document');
export const profileOption = (): Option => new Option('--profile <name>', 'the AWS profile');
export const regionOption = (): Option => new Option('--region <name>', 'the AWS region');

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

export interface CommandOptions extends AwsOptions {
  json?: boolean;
}

/** A command that talks to AWS and can answer in JSON. */
export function awsCommand(program: Command, usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .addOption(profileOption())
    .addOption(regionOption())
    .addOption(jsonOption());
}
