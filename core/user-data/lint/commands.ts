// The lint rules interactive-command and cut-short, for commands that work at a prompt but not in an unattended script:
// a package manager that asks for confirmation, and a reboot before the end. A `Boot` lists the user data's commands
// (`calls`) and file writes. A call's `guard` is the condition under which it runs, if any. UNKNOWN_TEXT stands for a
// value that is known only on the instance.
import type { Boot, CommandCall } from './boot.ts';
import { UNKNOWN_TEXT } from './boot.ts';
import { type LintFinding, lintWarning } from './finding.ts';
import { operandsOf } from './shell-words.ts';

const INSTALLER = /^(?:yum|dnf|microdnf|apt|apt-get|zypper|amazon-linux-extras)$/;
const ASKING_VERBS =
  /^(?:(?:group|local|re)?install|update|(?:dist-|full-)?upgrade|downgrade|(?:auto)?remove|erase|purge)$/;
const SAYS_YES =
  /^(?:-[a-zA-Z]*y|-qq|-n$|--(?:assume-?(?:yes|no)|yes|force-yes|non-interactive|no-confirm|dry-run))|assume-?yes/i;

function asksForConfirmation({ name, args, hasInput }: CommandCall): boolean {
  if (!INSTALLER.test(name) || hasInput || args.some((arg) => SAYS_YES.test(arg) || arg.includes(UNKNOWN_TEXT)))
    return false;
  const verb = operandsOf(args, /^-[oct]$/).find((word) => word !== 'group' && word !== 'module') ?? '';
  // apt's update only reads the lists.
  return ASKING_VERBS.test(verb) && !(name.startsWith('apt') && verb === 'update');
}

function* unansweredPrompts({ calls, writes }: Boot): Generator<LintFinding> {
  const settings = [...writes.map(({ source }) => source.text), ...calls.map(({ args }) => args.join(' '))];
  if (settings.some((text) => /(?<!--)assume-?yes/i.test(text))) return;
  for (const { name, line } of calls.filter(asksForConfirmation)) {
    const message = `${name} asks before it goes on, and gives up when nobody answers. Add -y.`;
    yield lintWarning('interactive-command', line, message);
  }
}

function isReboot({ name, args }: CommandCall): boolean {
  if (name === 'shutdown') return args.includes('-r') && args.includes('now');
  return name === 'reboot' || (name === 'systemctl' && args[0] === 'reboot');
}

function* reboots({ calls, repeats }: Boot): Generator<LintFinding> {
  // These stages run at the first boot only, unless cloud-init is set to run them at every boot (`repeats`).
  const once = calls.filter(({ stage, detached }) => (stage === 'script' || stage === 'runcmd') && !detached);
  const index = once.findIndex((call) => isReboot(call) && call.guard === undefined);
  const rest = once.slice(index + 1).filter(({ name }) => !['exit', 'echo', 'sleep', 'logger', 'true'].includes(name));
  const reboot = once[index];
  if (!reboot || repeats || rest.length === 0) return;
  const message = 'User data runs once, so what follows this reboot may never run. Make the reboot the last command.';
  yield lintWarning('cut-short', reboot.line, message);
}

export function checkCommands(boot: Boot): LintFinding[] {
  return [...unansweredPrompts(boot), ...reboots(boot)];
}
