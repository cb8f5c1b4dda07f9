// The lint rules cut-short and cfn-signal-missing, for signals to CloudFormation. Outside a stack operation
// CloudFormation refuses them, so the command fails on every instance that a refresh launches. A `Boot` lists the
// commands that user data runs, the files that it writes, and code that the lint could not follow (`unread`). `current`
// is that of the user data in use now.
import { type Boot, type CommandCall, withoutComments } from './boot.ts';
import { type LintFinding, lintError, lintWarning } from './finding.ts';

const SIGNAL = /cfn-signal|signal-resource|Send-CFNResourceSignal/i;
const CARRIES_FAILURE = /(?:-e|--exit-code)[ =][1-9]|(?:-s|--success)[ =]false|--status[ =]FAILURE/i;
const REFUSED = 'CloudFormation refuses this signal outside a stack operation';

function signals({ calls, writes, unread }: Boot): boolean {
  const commands = calls.filter(({ name }) => !/^(?:echo|printf|logger|ln|chmod|which|command)$/.test(name));
  const code = [...unread, ...writes.map(({ source }) => source.text)].map(withoutComments);
  return [...commands.map(({ name, args }) => [name, ...args].join(' ')), ...code].some((text) => SIGNAL.test(text));
}

/**
 * Whether the command signals success to a stack, and the script does not handle its failure. A signal to a wait
 * condition's URL names no stack, and does not count.
 */
function isUnguardedSignal({ name, args, isTested, detached }: CommandCall): boolean {
  const text = args.join(' ');
  const signalsStack =
    name === 'cfn-signal' ? /--(?:stack|resource)\b/.test(text) : name === 'aws' && args.includes('signal-resource');
  return signalsStack && !isTested && !detached && !CARRIES_FAILURE.test(text);
}

/** True if cfn-signal is the last command, so that its failure leaves nothing of the user data undone. */
export function endsWithSignal({ calls }: Boot): boolean {
  const found = calls.filter(isUnguardedSignal);
  return found.length > 0 && found.every(({ name, isFollowed }) => name === 'cfn-signal' && !isFollowed);
}

function* fatalSignals({ calls }: Boot): Generator<LintFinding> {
  for (const { name, line, guard, isFollowed, stopsOnError } of calls.filter(isUnguardedSignal)) {
    // A `guard` is a condition that the command runs under, so the failure is not certain. `isFollowed` means that more
    // of the script comes after it.
    const report = guard === undefined ? lintError : lintWarning;
    if (isFollowed && stopsOnError) {
      const fix = name === 'cfn-signal' ? 'Make it the last command, or add "|| true".' : 'Add "|| true".';
      yield report('cut-short', line, `${REFUSED}, and "set -e" then skips the rest of the script. ${fix}`);
    } else if (!isFollowed && name === 'aws') {
      // Unlike cfn-signal, the AWS CLI leaves no record of what the signal carried.
      yield report('cut-short', line, `${REFUSED}, so the script ends in failure on each new instance. Add "|| true".`);
    }
  }
}

function lostSignal(boot: Boot, current?: Boot): LintFinding[] {
  if (!current || !signals(current) || signals(boot)) return [];
  const message =
    'The current user data runs cfn-signal and this does not, so a stack update that waits for the signal would time ' +
    'out and roll back. Keep the cfn-signal line, or take the wait out of the stack.';
  return [lintWarning('cfn-signal-missing', 1, message)];
}

export function checkSignal(boot: Boot, current?: Boot): LintFinding[] {
  return [...lostSignal(boot, current), ...fatalSignals(boot)];
}
