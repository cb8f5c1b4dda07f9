// The commands that read an account and write files. They change nothing in AWS.
import type { Command } from 'commander';
import { awsCommand, configOption, examples } from '../options.ts';

export function register(program: Command): void {
  awsCommand(program, 'init [groups...]', 'write a fleet file and templates for your Auto Scaling groups')
    .addOption(configOption())
    .option('--force', 'overwrite files that exist')
    .addHelpText('after', examples('fleet-refresh init', 'fleet-refresh init web-asg --region eu-west-1'))
    .action(async (groups, options) => (await import('./init.ts')).init(groups, options));

  awsCommand(program, 'snapshot', 'write a world file of your account, to rehearse a refresh with simulate')
    .addOption(configOption())
    .option('--world <file>', 'the file to write', 'world.json')
    .option('--force', 'overwrite it if it exists')
    .addHelpText(
      'after',
      examples('fleet-refresh snapshot', 'fleet-refresh simulate --world world.json --fleet web --fault boot-fails'),
    )
    .action(async (options) => (await import('./snapshot.ts')).snapshot(options));
}
