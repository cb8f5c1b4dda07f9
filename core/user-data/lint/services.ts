// The lint rules agent-deadlock, blocking-systemctl and upstart-command, for user data that waits for a service which
// cannot start yet. systemd starts ecs.service only after cloud-final.service, which is what runs user data:
// https://docs.aws.amazon.com/AmazonECS/latest/developerguide/ecs-agent-install.html
//
// A `Boot` lists the user data's commands (`calls`) and file writes. A call is `detached` if it runs in the background,
// and `timed` if it runs under `timeout`. Its `guard` is the condition under which it runs, if any.
import { type Boot, type CommandCall, UNKNOWN_TEXT } from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';
import { baseName, operandsOf } from './shell-words.ts';

const NO_BLOCK = 'Add --no-block to systemctl';
const AFTER_USER_DATA = /^(?:cloud-final|cloud-init\.target|multi-user\.target)$/;
const ORDERED_AFTER_USER_DATA = /^After=.*(?<![\w-])(?:cloud-final|cloud-init\.target|ecs\.service)/m;
const TESTS_INIT_SYSTEM = /systemctl|systemd|upstart|(?:-v|which|type|-x) \S*(?:initctl|start)/i;

const unitName = (unit: string): string => unit.replace(/\.service$/, '');

/** The units whose start a command waits for. */
function awaitedUnits({ name, args, detached }: CommandCall): string[] {
  if (detached || args.some((arg) => /^--(?:no-block|user|root|job-mode=ignore-)/.test(arg))) return [];
  const [first = '', ...rest] = operandsOf(args);
  if (name === 'service') return /^(?:re)?start$/.test(rest[0] ?? '') ? [unitName(first)] : [];
  const starts =
    /^(?:start|restart|reload-or-restart)$/.test(first) || (/enable$/.test(first) && args.includes('--now'));
  return name === 'systemctl' && starts ? rest.map(unitName) : [];
}

/** Whether the command runs under no condition and no `timeout`, and has no argument that only the instance knows. */
function isCertain({ timed, guard, args }: CommandCall): boolean {
  return !timed && guard === undefined && !args.includes(UNKNOWN_TEXT);
}

function isUpstart({ name, args }: CommandCall): boolean {
  return name === 'initctl' || (/^(?:start|stop|restart|reload|status)$/.test(name) && args.length > 0);
}

/** Whether the command tests that the ECS agent is up. The agent listens on ports 51678 and 51679. */
function asksAgent({ name, args }: CommandCall): boolean {
  const text = args.join(' ');
  if (['curl', 'wget', 'nc', 'grep'].includes(name) && /\b5167[89]\b/.test(text)) return true;
  if (name === 'systemctl' || name === 'service') {
    return /\b(?:is-active|status)\b/.test(text) && args.some((arg) => unitName(arg) === 'ecs');
  }
  if (name === 'aws') return /\becs (?:list|describe)-container-instances/.test(text);
  return ['docker', 'grep', 'pgrep'].includes(name) && /ecs-agent$/.test(text);
}

/** Whether the user data lets the agent start earlier: it edits or replaces the unit, or runs the container itself. */
function freesAgent({ calls, writes }: Boot): boolean {
  const edits = ({ name, args }: CommandCall): boolean =>
    (name === 'sed' && args.some((arg) => arg.includes('cloud-final'))) ||
    (name === 'docker' && args.includes('run') && args.some((arg) => arg.includes('amazon-ecs-agent')));
  const unit = writes.filter(({ path }) => baseName(path) === 'ecs.service').map(({ source }) => source.text);
  return calls.some(edits) || (unit.length > 0 && !unit.join('\n').includes('cloud-final'));
}

function* agentDeadlocks(boot: Boot): Generator<LintFinding> {
  if (freesAgent(boot)) return;
  // Under Upstart the agent does start at once.
  const mayBeUpstart = boot.calls.some((call) => isUpstart(call) && /start/.test(`${call.name} ${call.args[0]}`));
  const cause = 'The ECS agent starts only after user data has ended';
  for (const call of boot.calls) {
    if (awaitedUnits(call).includes('ecs')) {
      const message = `${cause}, so ${call.guard ? 'if this runs, it' : 'this'} waits ${call.timed ? 'in vain' : 'forever'}.`;
      const fix = `${NO_BLOCK}, or drop the line: the agent starts by itself.`;
      yield (isCertain(call) ? lintError : lintWarning)('agent-deadlock', call.line, `${message} ${fix}`);
    } else if (!call.detached && asksAgent(call) && (call.loop || call.args.includes('--retry'))) {
      // A loop is `bounded` if it ends by itself, and `guarded` if it runs only under a condition.
      const isEndless = call.loop?.bounded === false && !call.loop.guarded && !call.timed && !mayBeUpstart;
      const message = `${cause}, so this waits for it ${isEndless ? 'forever' : 'in vain'}.`;
      const fix = 'Move the wait to a launch step, or to a systemd unit with After=ecs.service.';
      yield (isEndless ? lintError : lintWarning)('agent-deadlock', call.loop?.line ?? call.line, `${message} ${fix}`);
    }
  }
}

function* blockingStarts({ calls, writes }: Boot, isEcsHost: boolean): Generator<LintFinding> {
  const lateUnits = new Set(
    writes
      .filter(({ source }) => ORDERED_AFTER_USER_DATA.test(source.text))
      .map(({ path }) => unitName(baseName(path))),
  );
  for (const call of calls) {
    const { name, args, line } = call;
    const certain = isCertain(call) ? lintError : lintWarning;
    const waitsForBoot = name === 'cloud-init' || (name === 'systemctl' && args.includes('is-system-running'));
    if (waitsForBoot && args.includes('--wait') && !call.detached) {
      const message = 'This waits for the boot to finish, and the boot waits for this script. Remove the line.';
      yield certain('blocking-systemctl', line, message);
    }
    for (const unit of awaitedUnits(call).filter((awaited) => awaited !== 'ecs')) {
      if (AFTER_USER_DATA.test(unit) || lateUnits.has(unit)) {
        const message = `${unit} is ordered after user data, so each would wait for the other. ${NO_BLOCK}.`;
        yield certain('blocking-systemctl', line, message);
      } else if (call.stage === 'early') {
        // The `early` stage is bootcmd and boothooks.
        const message = `Most services wait for this stage of cloud-init, so waiting for ${unit} here can hang the boot.`;
        yield lintWarning('blocking-systemctl', line, `${message} ${NO_BLOCK}.`);
      } else if (isEcsHost && unit === 'docker') {
        const message = 'On ECS-optimized AMIs Docker waits for cloud-init, so waiting for it here can hang the boot.';
        yield lintWarning('blocking-systemctl', line, `${message} ${NO_BLOCK}.`);
      }
    }
  }
}

function* upstartCommands({ calls }: Boot): Generator<LintFinding> {
  const found = calls.filter(isUpstart);
  const guards = [...new Set(found.map(({ guard }) => guard))];
  const safe = new Set(guards.filter((guard) => TESTS_INIT_SYSTEM.test(guard ?? '')));
  for (const { name, line } of found.filter(({ guard }) => !safe.has(guard))) {
    const message =
      `"${name}" belongs to Upstart, which ended with Amazon Linux 1, so on a current AMI this fails with ` +
      '"command not found". Use systemctl with --no-block; the ECS agent needs no start at all.';
    yield lintWarning('upstart-command', line, message);
  }
}

export function checkServices(boot: Boot, isEcsHost: boolean): LintFinding[] {
  return [...agentDeadlocks(boot), ...blockingStarts(boot, isEcsHost), ...upstartCommands(boot)];
}
