import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { register as registerAccountCommands } from './account/commands.ts';
import { register as registerLint } from './lint.ts';
import { register as registerOperatorCommands } from './operate/commands.ts';
import { examples } from './options.ts';
import { register as registerRender } from './render.ts';
import { register as registerSimulate } from './simulate.ts';
import { register as registerStackCommands } from './stack/commands.ts';
import { register as registerValidate } from './validate.ts';

const SECTIONS = {
  'Operate:': [registerOperatorCommands],
  'Set up:': [registerAccountCommands, registerStackCommands],
  'Check and rehearse:': [registerValidate, registerRender, registerLint, registerSimulate],
};

export function createProgram(): Command {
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
  return program;
}
