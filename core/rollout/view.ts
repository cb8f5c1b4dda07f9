// Turns a refresh's stored state into the progress that people see: in Slack, in `watch` and on the HTML page.
import type { Plan } from '../model/plan.ts';
import { type Host, isCandidate } from './state/host.ts';
import { currentGroup, type Rollout, verdictOf } from './state/rollout.ts';

/** Times are epoch milliseconds. */
export interface HostView {
  id: string;
  group: string;
  /** `old` ran at the start, `new` was launched going forward, `restored` going back. */
  side: 'old' | 'new' | 'restored';
  status: 'serving' | 'booting' | 'proven' | 'on-trial' | 'failed' | 'draining' | 'gone';
  /** What it waits for, or why it failed. */
  note?: string;
  launchedAt?: number;
  provenAt?: number;
  admittedAt?: number;
  failedAt?: number;
  drainingAt?: number;
  goneAt?: number;
}

export interface RunView {
  phase:
    | 'planning'
    | 'awaiting-approval'
    | 'awaiting-turn'
    | 'starting'
    | 'trial'
    | 'rolling'
    | 'baking'
    | 'cancelling'
    | 'rolling-back'
    | 'control'
    | 'cleaning-up'
    | 'ended';
  group?: string;
  replaced: number;
  total: number;
  /** What holds the refresh up now, as a phrase. */
  waitingFor?: string;
  hosts: HostView[];
  /** Instances in service and the cluster's running tasks, at each change that a poll saw. */
  samples: { at: number; inService: number; tasks?: number }[];
}

/** The fields of a stored refresh that the view is made from. `progress` is unset until the rollout begins. */
interface Viewed {
  stage: 'planning' | 'awaiting-approval' | 'awaiting-turn' | 'changing' | 'ended';
  plan?: Plan;
  progress?: Rollout;
}

/** The phase, the counts and each host's status, as of the last poll. */
export function viewOf({ stage, plan, progress }: Viewed): RunView {
  const total = plan?.groups.reduce((sum, group) => sum + group.outdated, 0) ?? 0;
  if (!progress)
    return { phase: stage === 'changing' ? 'starting' : stage, replaced: 0, total, hosts: [], samples: [] };
  const hosts = Object.values(progress.hosts).map(viewOfHost);
  const awaitedHost = Object.values(progress.hosts).find((host) => isBootingOrLeaving(host) && waitingFor(host));
  const [failingCall] = progress.troubles;
  return {
    phase: stage === 'ended' ? stage : phaseOf(progress),
    group: currentGroup(progress) ?? progress.groups.findLast(({ launch }) => launch.is !== 'untouched')?.name,
    replaced: progress.replaced,
    total: Math.max(total, progress.replaced),
    waitingFor:
      progress.waitingFor ??
      (awaitedHost && `${waitingFor(awaitedHost)} on ${awaitedHost.id}`) ??
      (failingCall && `a failing call (${failingCall.what})`),
    hosts,
    samples: progress.samples,
  };
}

function phaseOf(rollout: Rollout): RunView['phase'] {
  const { phase } = rollout;
  // A rollout has a verdict once it has decided to stop going forward.
  const outcome = verdictOf(rollout)?.outcome;
  if (phase.is === 'done' || outcome === 'trial-passed') return 'cleaning-up';
  if (phase.is === 'control') return 'control';
  if (outcome) return outcome === 'cancelled' ? 'cancelling' : 'rolling-back';
  if (phase.is === 'baking') return 'baking';
  return phase.is === 'trial' && phase.begunAt !== undefined ? 'trial' : 'rolling';
}

function viewOfHost(host: Host): HostView {
  const { id, group, side, state, times, failure } = host;
  return {
    id,
    group,
    side,
    status: statusOf(host),
    note: failure?.symptom ?? waitingFor(host),
    launchedAt: times.launched,
    provenAt: times.proven,
    admittedAt: times.admitted,
    failedAt: failure?.at,
    drainingAt: state.is === 'serving' ? undefined : times.draining,
    goneAt: times.gone,
  };
}

function isBootingOrLeaving({ state }: Host): boolean {
  // A `proving` host is going through its checks, and a `released` one has been let go to terminate.
  return state.is === 'proving' || state.is === 'released' || (state.is === 'draining' && state.why !== 'trial');
}

function waitingFor({ state, lifecycle }: Host): string | undefined {
  if ('waitingFor' in state) return state.waitingFor;
  // We have completed our own lifecycle action, so a host that still waits is held by someone else's hook.
  return 'answeredAt' in state && lifecycle.endsWith(':Wait') ? "the group's own lifecycle hook" : undefined;
}

function statusOf(host: Host): HostView['status'] {
  const { state, failure } = host;
  if (state.is === 'gone') return 'gone';
  if (failure) return 'failed';
  if (state.is === 'draining' && state.why === 'trial') return 'on-trial';
  if (state.is === 'draining' || state.is === 'released') return 'draining';
  // Both have passed their checks. A `held` host waits at the gate, and an `admitted` one has been let through.
  if (state.is === 'held' || state.is === 'admitted') return 'proven';
  return isCandidate(host) ? 'booting' : 'serving';
}
