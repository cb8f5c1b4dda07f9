// Writes the message for a failed host, launch or drain: what happened, the lines of output that show it, and the next
// step. A "sign" is a known error line, with what it means and what to do about it.
import { formatDuration } from '../../config/duration.ts';
import type { CauseCode } from '../../model/record.ts';
import type { Symptom } from '../state/host.ts';
import { maskedLinesOf, quote, quoteLines } from './quote.ts';
import { BOOT_SIGNS, LAUNCH_SIGNS, type Sign, STORAGE_SIGNS } from './signs.ts';

const QUOTED_LINES = 4;
const HOSTS_NAMED = 10;
const LOOKS_LIKE_AN_ERROR = /error|fail|fatal|denied|refused|timed out|timeout|not found|no such|cannot|unable/i;
/**
 * Lines that working hosts print too: the kernel's own, a shell's trace, and CloudFormation's refusal of a cfn-signal
 * outside a stack operation.
 */
const HARMLESS = /^\[ *\d+\.\d+\] (?![\w.@-]+\[\d+\]:)|^(?:\[ *[\d.]+\] \S+ )?(?:\++ |ci-info:)|cannot be signaled/;
/** cloud-init's own verdict only repeats the symptom. */
const SAYS_NOTHING_NEW = /^(extended_)?status: |^ci-info:|^Cloud-init v\. /;

const NEXT_STEPS: Partial<Record<CauseCode, string>> = {
  'never-registered':
    "Check that the AMI runs the ECS agent, that ECS_CLUSTER is set, that the instance's role may register, and that its subnet reaches ECS.",
  'wrong-cluster': 'Set ECS_CLUSTER in /etc/ecs/ecs.config from the user data.',
  'agent-disconnected':
    "Check the AMI's ECS agent and Docker versions, and whether the user data restarts either of them.",
  'boot-failed': 'Fix the user data or the AMI. If the boot is only slow, raise rollout.readyTimeout.',
  'target-unhealthy':
    "Check that the application starts on the new AMI and answers on the health check's port and path.",
  'tasks-failing': "Read the stopped tasks' logs, and compare the AMI's Docker, kernel and mounts with the old one's.",
  'step-failed': 'Fix what the step checks, or set its onFailure to continue.',
  'host-unfit':
    "Compare the AMI's agent version, drivers and reserved memory, and the attributes that the user data sets, with the old ones.",
};
const NOT_THE_HOSTS_FAULT = 'That says nothing of the AMI. Start the refresh again once its cause is gone.';

function findSign(signs: Sign[], lines: string[]): { sign: Sign; lines: string[] } | undefined {
  for (const sign of signs) {
    const matching = lines.filter((line) => sign.pattern.test(line));
    if (matching.length > 0) return { sign, lines: matching };
  }
  return undefined;
}

/** The first error is usually the cause, and the last ones what followed from it. */
function firstAndLast(lines: string[], count: number): string[] {
  const distinct = [...new Set(lines)];
  const first = Math.ceil(count / 2);
  return distinct.length <= count ? distinct : [...distinct.slice(0, first), ...distinct.slice(first - count)];
}

function errorsIn(lines: string[]): string[] {
  return lines.filter((line) => LOOKS_LIKE_AN_ERROR.test(line) && !HARMLESS.test(line));
}

/** The lines of a command's output or a log. A script's last lines may not look like errors. */
function evidenceInOutput(lines: string[]): string[] {
  return [...errorsIn(lines).slice(0, 1), ...lines.slice(-2 * QUOTED_LINES)];
}

function evidenceOnConsole(lines: string[]): string[] {
  const errors = errorsIn(lines);
  return errors.length > 0 ? firstAndLast(errors, QUOTED_LINES + 2) : lines.slice(-QUOTED_LINES);
}

export function diagnoseHost(instanceId: string, failure: Symptom, consoleOutput: string): string {
  const { code, symptom, output, fault } = failure;
  // `fault` is set when the host is not to blame: one of our own calls failed, or Spot or a person terminated it.
  if (fault) return `${instanceId} ${symptom}.${quoteLines(output, QUOTED_LINES)}\n${NOT_THE_HOSTS_FAULT}`;
  const fromOutput = maskedLinesOf(output ?? '').filter((line) => !SAYS_NOTHING_NEW.test(line));
  // Every console holds some harmless errors. Against a host that did come up, only a broken disk or mount is evidence.
  const aboutTheBoot = ['boot-failed', 'never-registered', 'agent-disconnected', 'target-unhealthy'].includes(code);
  const fromConsole = maskedLinesOf(consoleOutput);
  const found = findSign(BOOT_SIGNS, fromOutput) ?? findSign(aboutTheBoot ? BOOT_SIGNS : STORAGE_SIGNS, fromConsole);
  // The output is only the end of a log, so the first error may be on the console alone.
  const firstError = aboutTheBoot ? errorsIn(fromConsole).slice(0, 1) : [];
  const unrecognised =
    fromOutput.length > 0 || !aboutTheBoot ? evidenceInOutput(fromOutput) : evidenceOnConsole(fromConsole);
  const evidence = found ? firstAndLast(found.lines, QUOTED_LINES) : unrecognised;
  const isQuoted = (error: string): boolean => evidence.some((line) => error.endsWith(line));
  const quoted = quote([...new Set([...firstError.filter((error) => !isQuoted(error)), ...evidence])]);
  const next = found?.sign.next ?? failure.next ?? NEXT_STEPS[code] ?? "Read the instance's console output.";
  return `${instanceId} ${symptom}.${found ? ` ${found.sign.meaning}` : ''}${quoted}\n${next}`;
}

/** The refresh's message gives one host's diagnosis in full, and only the IDs of the other hosts that failed. */
export function summarize(diagnosis: string, otherHosts: string[]): string {
  if (otherHosts.length === 0) return diagnosis;
  const more = otherHosts.length > HOSTS_NAMED ? ` and ${otherHosts.length - HOSTS_NAMED} more` : '';
  return `${diagnosis}\nAlso failed: ${otherHosts.slice(0, HOSTS_NAMED).join(', ')}${more}.`;
}

export function diagnoseLaunches(group: string, activity: string): string {
  const sign = findSign(LAUNCH_SIGNS, [activity])?.sign;
  const next = sign?.next ?? "Read the group's activity history, and fix the launch template or the AMI.";
  return `${group} could not launch instances.${sign ? ` ${sign.meaning}` : ''}${quote(maskedLinesOf(activity))}\n${next}`;
}

export function diagnoseDrain(
  instanceId: string,
  services: string[],
  timeout: number,
  serviceEvents: string[],
): string {
  const happened = `Tasks of the service ${services.join(', ')} had not left ${instanceId} after ${formatDuration(timeout)}.`;
  const next =
    "Check that the cluster has room for them, and that the service's placement constraints and deployment percentages let them move. If they are only slow, raise rollout.drainTimeout.";
  return `${happened}${quote(maskedLinesOf(serviceEvents.join('\n')).slice(0, QUOTED_LINES))}\n${next}`;
}
