// Whether the evidence is in that this leg cannot go on.
import {
  diagnoseHost,
  diagnoseLaunches,
  isLackOfCapacity,
  summarize,
  wasRejectedByHook,
} from '../../diagnosis/diagnose.ts';
import { cancelledBy, type RollbackCode } from '../../record.ts';
import { incomingSide, isLaunching, isServing, isWarm } from '../hosts.ts';
import type { Host, Verdict } from '../progress.ts';
import { incomingHosts } from './health.ts';
import { owesProof } from './proof.ts';
import type { Turn } from './turn.ts';

const LAUNCH_PATIENCE = 120;

export function rollBack(code: RollbackCode, message: string, blamesImage: boolean): Verdict {
  return { outcome: 'rolled-back', cause: { code, message }, blamesImage };
}

export function cancel(message: string): Verdict {
  return { outcome: 'cancelled', cause: { code: 'cancelled', message }, blamesImage: false };
}

export function cancelRequest({ snapshot, progress }: Turn): Verdict | undefined {
  if (!snapshot.cancel || progress.direction === 'back') return undefined;
  return { ...cancelledBy(snapshot.cancel), blamesImage: false };
}

/** Diagnoses hosts that have failed, sends away those that the refresh can spare, and fails it if it cannot. */
export function hostsVerdict(turn: Turn): Verdict | undefined {
  const { progress, rules } = turn;
  const side = incomingSide(progress);
  const failed = turn.hosts.filter(
    (host) => host.failure && !host.dismissed && !host.evicted && (host.side === side || isLaunching(host)),
  );
  for (const host of failed) {
    if (host.side === side && !progress.failures.includes(host.id)) progress.failures.push(host.id);
    const consoleOutput = turn.snapshot.consoles.get(host.id);
    if (host.failure && consoleOutput !== undefined)
      host.failure.diagnosis ??= diagnoseHost(host.id, host.failure, consoleOutput);
  }
  const diagnosed = failed.filter((host) => host.failure?.diagnosis);
  if (diagnosed.length < failed.length) turn.pollIn(1);

  const incoming = incomingHosts(turn);
  // Going back there is no better version to fall back on, so a first batch gets its retries too.
  const onePassed =
    progress.direction === 'back' || incoming.some((host) => host.provenAt !== undefined && !host.failure);
  const hopeless =
    progress.failures.length > rules.maxFailures ||
    (!onePassed && !turn.hosts.some(owesProof)) ||
    firstBatchFailed(turn);
  const culprit = diagnosed.find(
    (host) => host.side === side && (hopeless || (isServing(host) && !isOneOff(turn, host, incoming))),
  );
  if (culprit?.failure) {
    const others = progress.failures.filter((id) => id !== culprit.id);
    progress.warnings = progress.warnings.filter(({ code }) => code !== 'instance-failed');
    return rollBack(culprit.failure.code, summarize(culprit.failure.diagnosis ?? '', others), true);
  }
  for (const host of diagnosed.filter(({ side: own }) => !hopeless && (onePassed || own !== side))) {
    if (isLaunching(host)) host.dismissed = true;
    else host.evicted = true;
    turn.warn('instance-failed', host.failure?.diagnosis ?? '');
  }
  return undefined;
}

/** A host can pass its proof and fail in the trial, by when another's replacement may have come. */
function firstBatchFailed({ progress, group }: Turn): boolean {
  const launched = Object.values(progress.hosts).filter(
    (host) => host.group === group.name && host.side === 'new' && !isWarm(host),
  );
  const firstFailure = Math.min(...launched.flatMap((host) => host.failure?.at ?? []));
  const firstBatch = launched.filter(({ launchedAt = 0 }) => launchedAt <= firstFailure);
  return (
    progress.direction === 'forward' &&
    !launched.some((host) => host.hasServed) &&
    firstBatch.length > 0 &&
    firstBatch.every((host) => host.failure)
  );
}

/** What goes wrong in service is that host's own fault only if another has already done better for longer. */
function isOneOff({ progress }: Turn, { failure, launchedAt = 0 }: Host, incoming: Host[]): boolean {
  const elders = incoming.filter(
    (other) =>
      !other.failure &&
      other.disconnectedAt === undefined &&
      (other.launchedAt ?? Number.POSITIVE_INFINITY) <= launchedAt,
  );
  if (failure?.code === 'agent-disconnected') return elders.length > 0;
  const runsTasks = ({ id, hadTasks }: Host): boolean =>
    hadTasks === true && !progress.crashes.some((crash) => crash.host === id);
  return failure?.code === 'tasks-failing' && progress.phase === 'rolling' && elders.some(runsTasks);
}

/** Launches that never got as far as the gate. */
export function launchVerdict(turn: Turn): Verdict | undefined {
  const hosts = Object.values(turn.progress.hosts);
  // What we abandoned has had its verdict, and a host that a scale-in took needs none.
  const isAccountedFor = (text: string): boolean => {
    const host = hosts.find(({ id }) => text.includes(id));
    return (
      Boolean(host?.dismissed) || (host?.leavingAt !== undefined && host.managed === true && !wasRejectedByHook(text))
    );
  };
  const failed = turn.snapshot.failedLaunches.filter(({ text }) => !isAccountedFor(text));
  const [newest] = failed;
  if (!newest) return undefined;
  // Capacity often comes back by itself; a key or a permission does not.
  const transient = isLackOfCapacity(newest.text);
  const patience = transient ? turn.rules.readyTimeout : LAUNCH_PATIENCE;
  const overdue = !turn.hosts.some(isLaunching) && turn.secondsSince(failed.at(-1)?.startedAt ?? turn.now) >= patience;
  turn.progress.waitingFor = 'a launch that keeps failing';
  if (!overdue && (transient || failed.length <= turn.rules.maxFailures)) return undefined;
  return rollBack('launch-failed', diagnoseLaunches(turn.group.name, newest.text), false);
}
