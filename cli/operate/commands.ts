// The commands that operate the deployed service. Each loads its code, and the SDK, only when it runs.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../core/config/duration.ts';
import { awsCommand, configOption, imageOption } from '../options.ts';

const AMI = 'ami-0123456789abcdef0';

const reasonOption = (): Option => new Option('--reason <text>', 'why, for the record');
const detachOption = (): Option => new Option('--detach', 'return once it has passed its checks');
const forceOption = (): Option => new Option('--force', 'also replace instances that already match');

function duration(text: string): number {
  const seconds = parseDuration(text);
  if (!seconds) throw new InvalidArgumentError('Write it as 90s, 10m, 2h or 3d.');
  return seconds;
}

function count(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 999999.');
  return Number(text);
}

export function register(program: Command): void {
  const command = awsCommand.bind(undefined, program);

  command('status [fleet]', 'show what runs, and what blocks the next refresh', 'status', 'status --check')
    .option('--check', 'exit with 1 if an AMI is older than its maxAge')
    .action(async (fleet, options) => (await import('./status.ts')).status(fleet, options));

  command('plan [fleet]', 'show what a refresh would do; needs no stack', 'plan', `plan web --image ${AMI}`)
    .addOption(configOption())
    .addOption(imageOption('this AMI, and not the newest'))
    .addOption(forceOption())
    .action(async (fleet, options) => (await import('./plan.ts')).plan(fleet, options));

  command('start <fleet>', 'start a refresh and watch it', 'start web', `start web --image ${AMI} --reason "CVE fix"`)
    .addOption(imageOption('this AMI, and not the newest'))
    .addOption(forceOption())
    .option('--ignore-quarantine', 'try an AMI that was rolled back')
    .option('--dry-run', "run the deployed service's checks and change nothing")
    .addOption(reasonOption())
    .addOption(detachOption())
    .action(async (fleet, options) =>
      (await import('./start.ts')).start(options.dryRun ? 'plan' : 'start', fleet, options),
    );

  command('watch <fleet>', 'follow the refresh under way, or show the last one', 'watch web').action(
    async (fleet, options) => (await import('./watch.ts')).watch(fleet, options),
  );

  command('cancel <fleet>', 'stop the refresh; instances that are proven stay', 'cancel web --reason "incident"')
    .addOption(reasonOption())
    .action(async (fleet, options) => (await import('./tell.ts')).tell('cancel', fleet, options));

  command('rollback <fleet>', 'go back to what ran before the last refresh', 'rollback web --reason "latency"')
    .addOption(reasonOption())
    .addOption(detachOption())
    .action(async (fleet, options) => (await import('./start.ts')).start('rollback', fleet, options));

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

  command('history [fleet]', 'list past refreshes, newest first', 'history', 'history web --html last-refresh.html')
    .option('--limit <count>', 'how many to list', count, 20)
    .option('--id <refresh>', 'only this refresh')
    .option('--html <file>', 'draw that refresh, or the last that moved instances, as a page')
    .action(async (fleet, options) => (await import('./history.ts')).history(fleet, options));

  command('cleanup [fleet]', 'undo an open refresh while the service is down', 'cleanup', 'cleanup web --force')
    .option('--force', 'take over even a refresh that the service is still working on')
    .option('--table <name>', "the service's table, if its stack is gone")
    .action(async (fleet, options) => (await import('./cleanup.ts')).cleanup(fleet, options));
}
