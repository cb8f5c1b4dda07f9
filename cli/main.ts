#!/usr/bin/env node
import { Command } from 'commander';
import { register as registerAccountCommands } from './account/commands.ts';
import { reportFailure } from './failure.ts';
import { register as registerLint } from './lint.ts';
import { register as registerOperatorCommands } from './operate/commands.ts';
import { register as registerRender } from './render.ts';
import { register as registerSimulate } from './simulate.ts';
import { register as registerValidate } from './validate.ts';

// The SDK is bundled, so its warning that later releases need a newer Node does not apply.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const program: Command = new Command('fleet-refresh')
  .description('Rolls Auto Scaling groups onto a new AMI, and keeps each old instance until its replacement works.')
  .exitOverride();

registerSimulate(program);
registerAccountCommands(program);
registerOperatorCommands(program);

program
  .command('permissions')
  .description("print what each of the stack's IAM roles may do, offline")
  .option('--config <file>', 'the fleet file', 'fleets.yaml')
  .option('--json', 'print the policy documents, by role')
  .addHelpText('after', '\nExample:\n  fleet-refresh permissions --json > for-review.json')
  .action(async (options) => (await import('./permissions.ts')).permissions(options));

program
  .command('deploy')
  .description('create or update the stack from the fleet file')
  .option('--config <file>', 'the fleet file', 'fleets.yaml')
  .option('--profile <name>', 'the AWS profile')
  .option('--region <name>', 'the AWS region')
  .option('--bootstrap', "first create CDK's bucket and roles, which each account and region needs once")
  .option('--table <name>', 'use the table that a removed stack left behind; give it on every deploy')
  .option('--diff', 'only show what would change')
  .option('--yes', 'do not ask before widening permissions')
  .option('--json', 'print the result as JSON')
  .addHelpText('after', '\nExamples:\n  fleet-refresh deploy --bootstrap\n  fleet-refresh deploy --diff')
  .action(async (options) => (await import('./deploy.ts')).deploy(options));

program
  .command('remove')
  .description('delete the stack; its table, your groups and their launch templates stay')
  .option('--profile <name>', 'the AWS profile')
  .option('--region <name>', 'the AWS region')
  .option('--yes', 'do not ask first')
  .addHelpText('after', '\nExample:\n  fleet-refresh remove --region eu-west-1')
  .action(async (options) => (await import('./remove.ts')).remove(options));

registerValidate(program);
registerRender(program);
registerLint(program);

await program.parseAsync().catch(reportFailure);
