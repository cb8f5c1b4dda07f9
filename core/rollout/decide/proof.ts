// What a new host must show before it may take an old one's place.
import { formatDuration } from '../../config/duration.ts';
import { isHeld, isLaunching, isServing, isWarm } from '../hosts.ts';
import type { Host } from '../progress.ts';
import { BOOT_CHECK, checkBoot } from './boot-check.ts';
import { runSteps } from './jobs.ts';
import { expect, expectSsm, reached } from './pace.ts';
import { joinTargets, targetProblem } from './targets.ts';
import type { Turn } from './turn.ts';

/** Whether the host passed. If not, it is either waiting or has failed. */
type Check = (turn: Turn, host: Host, launchedAt: number) => boolean;

/** A host in service owes one too if it got past the gate: someone may have removed the hook. */
export function owesProof(host: Host): boolean {
  const launched = isLaunching(host) || (isServing(host) && host.side !== 'old');
  return launched && host.provenAt === undefined && !host.failure && !host.dismissed;
}

export function proveHosts(turn: Turn): void {
  for (const host of turn.hosts.filter(owesProof)) {
    const launchedAt = host.launchedAt ?? turn.now;
    const checks = isWarm(host) ? [bootedCleanly, passesStatusChecks] : PROOFS;
    if (checks.every((check) => check(turn, host, launchedAt)) && !host.failure) {
      Object.assign(host, { provenAt: turn.now, waitingFor: undefined });
      turn.progress.movedAt = turn.now;
      if (isWarm(host)) continue;
      turn.progress.proven ||= host.side === 'new';
      reached(turn, 'proven', launchedAt);
    }
  }
}

/** Waits on, or says that the host's time is up. */
function waitFor(turn: Turn, host: Host, what: string, since: number): 'waiting' | 'late' {
  host.waitingFor = what;
  if (turn.isOver(since, turn.rules.readyTimeout)) return 'late';
  if (host.job?.kind === 'run' && !host.managed) expectSsm(turn, since);
  else expect(turn, 'proven', host.launchedAt ?? since);
  return 'waiting';
}

const within = (turn: Turn): string => `within ${formatDuration(turn.rules.readyTimeout)}`;

const staysInItsCluster: Check = (turn, host) => {
  const other = turn.snapshot.cluster.strays?.get(host.id);
  if (other) turn.fail(host, 'wrong-cluster', `joined the cluster ${other} and not ${turn.rules.cluster}`);
  return other === undefined;
};

const bootedCleanly: Check = (turn, host, launchedAt) => {
  const asked = turn.progress.bootChecks[turn.group.name];
  if (asked === false || host.passed.includes(BOOT_CHECK)) return true;
  if (asked !== true) return false;
  const outcome = checkBoot(turn, host, turn.rules.readyTimeout + 60);
  if (outcome === 'passed') {
    host.passed.push(BOOT_CHECK);
    return true;
  }
  if (outcome !== 'waiting')
    turn.fail(host, 'boot-failed', `did not boot cleanly: the cloud-init check ${outcome.failed}`, outcome.output);
  else if (waitFor(turn, host, host.managed ? 'cloud-init to end' : 'its boot', launchedAt) === 'late')
    failSilentBoot(turn, host);
  return false;
};

function failSilentBoot(turn: Turn, host: Host): void {
  // The check may have been sent only just now, after polls that failed.
  if (host.managed && (!host.job?.ref || !turn.isOver(host.job.since, 30))) return;
  if (host.managed) turn.fail(host, 'boot-failed', `hung in its user data: cloud-init did not end ${within(turn)}`);
  else if (turn.registration(host) === null) {
    turn.fail(host, 'never-registered', `reached neither SSM nor the cluster ${turn.rules.cluster} ${within(turn)}`);
  } else turn.fail(host, 'boot-failed', `did not come online in SSM ${within(turn)}, as the current instances do`);
}

const registers: Check = (turn, host, launchedAt) => {
  const { cluster } = turn.rules;
  if (!cluster) return true;
  const registration = turn.registration(host);
  if (registration?.status === 'ACTIVE' && registration.connected) return true;
  if (registration?.status === 'REGISTRATION_FAILED') {
    turn.fail(host, 'never-registered', `is REGISTRATION_FAILED in the cluster ${cluster}`);
  } else if (waitFor(turn, host, 'ECS registration', launchedAt) === 'late' && registration !== undefined) {
    const symptom = registration ? `was still ${registration.status} in` : 'did not register in';
    turn.fail(host, 'never-registered', `${symptom} the cluster ${cluster} ${within(turn)}`);
  }
  return false;
};

const passesSteps: Check = (turn, host) =>
  runSteps(turn, host, 'launch', (symptom, output) => turn.fail(host, 'step-failed', symptom, output)) && !host.failure;

const turnsHealthy: Check = (turn, host) => {
  if (turn.group.targetGroupArns.length === 0) return true;
  const problem = targetProblem(turn, host);
  if (!problem) return true;
  if (isHeld(host)) joinTargets(turn, host);
  if (
    waitFor(turn, host, 'its load balancer health check', host.targetedAt ?? host.launchedAt ?? turn.now) === 'late'
  ) {
    turn.fail(host, 'target-unhealthy', `was still ${problem} after ${formatDuration(turn.rules.readyTimeout)}`);
  }
  return false;
};

/** The last resort: it shows that the operating system is up, and no more. */
const passesStatusChecks: Check = (turn, host, launchedAt) => {
  if (!needsStatusChecks(turn.rules, turn.progress.bootChecks[host.group], turn.group.targetGroupArns, host))
    return true;
  if (turn.snapshot.passingStatusChecks.has(host.id)) return true;
  if (waitFor(turn, host, 'its EC2 status checks', launchedAt) === 'late') {
    turn.fail(host, 'boot-failed', `did not pass its EC2 status checks ${within(turn)}`);
  }
  return false;
};

export function needsStatusChecks(
  { cluster, steps }: Turn['rules'],
  bootCheck: boolean | string[] | undefined,
  targetGroupArns: string[],
  host: Host,
): boolean {
  const hasBetterProof =
    cluster !== undefined ||
    targetGroupArns.length > 0 ||
    steps.some((step) => step.when === 'launch' && 'run' in step);
  return bootCheck !== true && (isWarm(host) || !hasBetterProof);
}

// Target groups come last, because joining one brings traffic.
const PROOFS = [staysInItsCluster, bootedCleanly, registers, passesStatusChecks, passesSteps, turnsHealthy];
