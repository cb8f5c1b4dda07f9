// The commands that operate the deployed service. Each loads its code, and the SDK, only when it runs.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../core/config/duration.ts';
import { isTime } from '../../core/config/time.ts';
import { InputError } from '../../core/model/errors.ts';
import { awsCommand, configOption, imageOption } from '../options.ts';

const AMI = 'ami-0123456789abcdef0';

const reasonOption = (): Option => new Option('--reason <text>', 'why, for the record');
const detachOption = (): Option => new Option('--detach', 'return once it has passed its checks');
const timeoutOption = (): Option =>
  new Option('--timeout <duration>', 'stop watching after this long, and exit with 3').argParser(duration);
const forceOption = (): Option => new Option('--force', 'also replace instances that already match');
const keepImageOption = (): Option =>
  new Option('--keep-image', 'stay on the AMI that the fleet runs').conflicts('image');
const versionOption = (): Option =>
  new Option('--from-version <number>', "build on this version of the group's launch template")
    .argParser(count)
    .conflicts('all');

function duration(text: string): number {
  const seconds = parseDuration(text);
  if (!seconds) throw new InvalidArgumentError('Write it as 90s, 10m, 2h or 3d.');
  return seconds;
}

/** Parses a date in UTC, a time with its zone, or a duration that counts back from now. */
function pastTime(text: string): string {
  const ago = parseDuration(text);
  const time = /^[\d-]{10}$/.test(text) ? `${text}T00:00Z` : text;
  if (ago || isTime(time)) return new Date(ago ? Date.now() - ago * 1000 : time).toISOString();
  throw new InvalidArgumentError('Write it as 2030-01-31, 2030-01-31T08:00Z or 90d.');
}

function count(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 999999.');
  return Number(text);
}

export function register(program: Command): void {
  const command = awsCommand.bind(undefined, program);

  command('status [fleet]', 'show what runs, and what blocks the next refresh', 'status', `status --image ${AMI}`)
    .addOption(imageOption('list the instances that run this AMI'))
    .option('--check', 'exit with 1 if an AMI in use is overdue, quarantined, withdrawn or excluded, or is --image')
    .action(async (fleet, options) => (await import('./status.ts')).status(fleet, options));

  command('plan [fleet]', 'show what a refresh would do; needs no stack', 'plan', `plan web --image ${AMI}`)
    .addOption(configOption())
    .addOption(imageOption('this AMI, and not the newest'))
    .addOption(keepImageOption())
    .addOption(versionOption())
    .addOption(forceOption())
    .action(async (fleet, options) => (await import('./plan.ts')).plan(fleet, options));

  command('start [fleet]', 'start a refresh and watch it', `start web --image ${AMI}`, 'start --all --reason "CVE fix"')
    .option('--all', 'every fleet, in the order of after and without its soak')
    .addOption(imageOption('this AMI, and not the newest'))
    .addOption(keepImageOption())
    .addOption(versionOption())
    .addOption(forceOption())
    .option('--ignore-quarantine', 'take an AMI that is quarantined or withdrawn')
    .option('--dry-run', "run the deployed service's checks and change nothing")
    .addOption(reasonOption())
    .addOption(detachOption())
    .addOption(timeoutOption())
    .action(async (fleet, options) => {
      const namesFleet = fleet !== undefined;
      const givesBothOrNeither = namesFleet === Boolean(options.all);
      if (givesBothOrNeither) throw new InputError('Name one fleet to start, or give --all.');
      const action = options.dryRun ? 'plan' : 'start';
      if (options.all) await (await import('./start-all.ts')).startAll(action, options);
      else await (await import('./start.ts')).start(action, fleet, options);
    });

  command('try <fleet>', 'test an AMI on real tasks, then put everything back', `try web --image ${AMI}`)
    .addOption(imageOption('this AMI, and not the newest'))
    .addOption(keepImageOption())
    .addOption(versionOption())
    .option('--force', 'even if the instances already match')
    .option('--ignore-quarantine', 'even an AMI that is quarantined or withdrawn')
    .addOption(reasonOption())
    .addOption(detachOption())
    .addOption(timeoutOption())
    .action(async (fleet, options) => (await import('./start.ts')).start('try', fleet, options));

  command(
    'watch [fleet]',
    'follow the refresh under way, or show the last one',
    'watch web',
    'watch --id ID --timeout 1h',
  )
    .option('--id <refresh>', 'this refresh, whatever has started since')
    .addOption(timeoutOption())
    .action(async (fleet, options) => (await import('./watch.ts')).watch(fleet, options));

  command('cancel <fleet>', 'stop the refresh; new instances already in service stay', 'cancel web --reason "incident"')
    .addOption(reasonOption())
    .action(async (fleet, options) => (await import('./tell.ts')).tell('cancel', fleet, options));

  command(
    'rollback <fleet>',
    'undo the last refresh, or the one under way',
    'rollback web --reason "latency"',
    `rollback web --to ${AMI}`,
  )
    .addOption(imageOption('go back to the settings with which the fleet last ran this AMI', '--to'))
    .showHelpAfterError('Use: rollback FLEET, or rollback FLEET --to AMI')
    .option('--ignore-quarantine', 'even to an AMI that is quarantined or withdrawn')
    .option('--dry-run', 'say from what to what, run the checks and change nothing')
    .addOption(reasonOption())
    .addOption(detachOption())
    .addOption(timeoutOption())
    .action(async (fleet, options) =>
      (await import('./start.ts')).start('rollback', fleet, { ...options, image: options.to }),
    );

  command(
    'quarantine <ami>',
    'keep an AMI out of every fleet',
    `quarantine ${AMI} --rollback --reason "corrupts data"`,
    `quarantine ${AMI} --lift`,
  )
    .addOption(
      new Option('--rollback', 'also take every fleet that runs it back to its last good AMI').conflicts('lift'),
    )
    .option('--lift', 'end every quarantine and withdrawal of it')
    .addOption(reasonOption())
    .option('--detach', 'with --rollback, return once the rollbacks have been started')
    .addOption(timeoutOption())
    .action(async (ami, options) => (await import('./quarantine.ts')).quarantine(ami, options));

  for (const action of ['approve', 'reject'] as const) {
    command(`${action} <fleet>`, `${action} the refresh that awaits approval`, `${action} web --image ${AMI}`)
      .addOption(imageOption('only if it is for this AMI'))
      .addOption(reasonOption())
      .action(async (fleet, options) => (await import('./tell.ts')).tell(action, fleet, options));
  }

  command(
    'pause [fleet]',
    'let no refresh start, in one fleet or all',
    'pause --for 3d --reason "sale"',
    'pause web --until 2030-01-31T08:00Z',
  )
    .addOption(new Option('--for <duration>', 'end the pause after this long').argParser(duration).conflicts('until'))
    .option('--until <time>', 'end the pause at this time, given with its zone')
    .addOption(reasonOption())
    .action(async (fleet, options) => (await import('./tell.ts')).tell('pause', fleet, options));

  command('resume [fleet]', 'end a pause', 'resume', 'resume web').action(async (fleet, options) =>
    (await import('./tell.ts')).tell('resume', fleet, options),
  );

  command(
    'history [fleet]',
    'list past refreshes, newest first',
    'history --since 2030-01-31',
    'history web --html last-refresh.html',
  )
    .option('--since <date>', 'only those that started then or later', pastTime)
    .option('--limit <count>', 'how many to list; 20, or all with --since', count)
    .option('--id <refresh>', 'only this refresh')
    .option('--html <file>', 'draw that refresh, or the last that moved instances, as a page')
    .action(async (fleet, options) => (await import('./history.ts')).history(fleet, options));

  command('cleanup [fleet]', 'undo an unfinished refresh if the stack is down', 'cleanup', 'cleanup web --force')
    .option('--force', 'take over even a refresh that the service is still working on')
    .option('--table <name>', "the service's table, if its stack is gone")
    .action(async (fleet, options) => (await import('./cleanup.ts')).cleanup(fleet, options));
}
