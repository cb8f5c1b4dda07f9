#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { register as registerAccountCommands } from './account/commands.ts';
import { reportFailure } from './failure.ts';
import { register as registerLint } from './lint.ts';
import { register as registerOperatorCommands } from './operate/commands.ts';
import { examples } from './options.ts';
import { ignoreClosedPipes } from './output.ts';
import { register as registerRender } from './render.ts';
import { register as registerSimulate } from './simulate.ts';
import { register as registerStackCommands } from './stack/commands.ts';
import { register as registerValidate } from './validate.ts';

const SECTIONS = {
  'Operate:': [registerOperatorCommands],
  'Set up:': [registerAccountCommands, registerStackCommands],
  'Check and rehearse:': [registerValidate, registerRender, registerLint, registerSimulate],
};

// The SDK is bundled, so its warning that later releases need a newer Node does not apply.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
ignoreClosedPipes();

const program: Command = new Command('fleet-refresh')
  .description('Rolls Auto Scaling groups onto a new AMI, and keeps each old instance until its replacement works.')
  .version(manifest.version)
  .configureHelp({
    subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
  })
  .addHelpText('after', examples('simulate', 'status', 'start web', 'help start'))
  .exitOverride();

for (const [heading, registrations] of Object.entries(SECTIONS)) {
  program.commandsGroup(heading);
  for (const register of registrations) register(program);
}
program.commandsGroup('Help:').helpCommand('help [command]', "show a command's flags and examples");

await program.parseAsync().catch(reportFailure);
