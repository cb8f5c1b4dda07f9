// One instance, as the rollout remembers it. All of this is stored, so renaming a field or a value needs a migration.
// Times are epoch milliseconds. "The gate" is our launch lifecycle hook, which holds a new instance in Pending:Wait.
import type { TerminationCause } from '../../aws/evidence.ts';
import type { Hook } from '../../model/hooks.ts';
import type { CauseCode } from '../../model/record.ts';

export type HostState =
  | { is: 'serving' }
  /** The host is at rest in the warm pool. */
  | { is: 'pooled' }
  /** Out of service: the host is in standby, detached or retained. It is listed, but adds no capacity. */
  | { is: 'aside' }
  /** The host is going through its checks. `passed` names those behind it, and `since` is when it passed the last. */
  | { is: 'proving'; since: number; passed: string[]; waitingFor?: string }
  /** The host has passed its checks, and waits at the gate to be admitted. */
  | { is: 'held'; since: number }
  /**
   * We have chosen CONTINUE for the launch hook. That is final, even while the group's own hook still holds the host.
   */
  | { is: 'admitted'; since: number; answeredAt?: number }
  /**
   * The host has failed a check. It takes no more work, and waits to be rejected at the gate or evicted from service.
   */
  | { is: 'failed' }
  | Draining
  /** The host is empty, and we let it terminate. `answeredAt` is when we last completed its lifecycle action. */
  | { is: 'released'; hook: Hook; since: number; answeredAt?: number }
  | { is: 'gone' };

export interface Draining {
  is: 'draining';
  /**
   * Why the host is drained. `trial`: to move its tasks onto the hosts under test. `victim`: Auto Scaling is
   * terminating it. `rejected`: its launch will be abandoned. `evicted`: it failed in service, and we are asking for
   * its termination.
   */
  why: 'trial' | 'victim' | 'rejected' | 'evicted';
  since: number;
  /** The drain began before Auto Scaling chose the host, so its length does not predict that of other drains. */
  hadHeadStart?: true;
  /** When the host first seemed to have no task left but daemons. */
  idleSince?: number;
  /** When the host's agent was first seen disconnected during this drain. */
  awaySince?: number;
  /**
   * The terminate steps (the user's own, for a departing host) that the host has passed. Unset until the termination
   * hook holds it.
   */
  passed?: string[];
  kept?: KeptForRetry;
  waitingFor?: string;
}

/** A terminate step has failed `failures` times since `since`, and the host stays for the next try. */
export interface KeptForRetry {
  since: number;
  failures: number;
  retryAt: number;
  failure: Symptom;
}

export interface Symptom {
  code: CauseCode;
  /** What was seen, as the end of a sentence about the host. */
  symptom: string;
  /** A job's output, or a stopped task's reason. */
  output?: string;
  /** Advice for the user. If unset, the message gives the usual advice for `code`. */
  next?: string;
  /** Who is at fault, if the host is not: `ours` is a call of this service, `outside` a Spot reclaim or a person. */
  fault?: 'ours' | 'outside';
}

/**
 * `health` is whether a proven host stays healthy, and `tasks` whether services run well on it. Those two apply for as
 * long as the host is watched. Each of the others is passed once, before the host is admitted. `join` is its
 * registration with ECS, `fit` whether it has what the tasks need, `status` EC2's status checks, and `steps` the user's
 * own launch steps.
 */
export type CheckName = 'boot' | 'mounts' | 'join' | 'fit' | 'status' | 'steps' | 'targets' | 'health' | 'tasks';

export interface Failure extends Symptom {
  check: CheckName;
  at: number;
  /** For `health`, how long the host stayed healthy after its checks. For `tasks`, how long the last task ran. */
  afterSeconds?: number;
  /** For `tasks`, the services that did not run well on it. */
  services?: string[];
  /**
   * The message for people, set once diagnostics have been collected. Until then the failure cannot stop the refresh.
   */
  diagnosis?: string;
}

export interface Host {
  id: string;
  group: string;
  /**
   * A `new` host runs the change, whoever launched it. A `restored` one was launched going back. The rest are `old`.
   */
  side: 'old' | 'new' | 'restored';
  /** The launch template version or launch configuration that the host was launched from. */
  source?: string;
  /** To be replaced even if it has the right version, because the refresh is forced or cannot use skip matching. */
  doomed?: boolean;
  /** Auto Scaling's own word for its state, such as `Pending:Wait`. */
  lifecycle: string;
  state: HostState;
  /** When a proven host became degraded. It fails if the health problem outlasts a grace period. */
  unwellSince?: number;
  failure?: Failure;
  /** The host was let through a check that could not be made, so it cannot serve as the control. */
  skippedCheck?: true;
  /** It was launched into the warm pool, so it does not boot as a fresh host does, and cannot serve as the control. */
  fromWarmPool?: true;
  /**
   * The termination cause. `unhealthy` means that Auto Scaling marked it so in service; the cause was not looked up.
   */
  takenBy?: TerminationCause | 'unhealthy';
  /** When the host was first seen to reach each milestone. `launched` is unset for a host that ran at the start. */
  times: Partial<Record<HostMilestone, number>>;
}

/** `targeted`: its target group check began. `served`: it entered service. `busy`: it had a task. */
type HostMilestone =
  'launched' | 'targeted' | 'proven' | 'admitted' | 'served' | 'busy' | 'draining' | 'rejected' | 'gone';

export const isWarm = ({ lifecycle }: Host): boolean => lifecycle.startsWith('Warmed');
export const isInService = ({ lifecycle }: Host): boolean => lifecycle === 'InService';
export const isOnHook = ({ lifecycle }: Host): boolean => lifecycle.endsWith(':Wait');

/**
 * The host's lifecycle state, simplified: `in` is InService, and `aside` is out of service. A host that a scale-in
 * returns to the warm pool passes through Warmed:Pending like a launch, but is leaving.
 */
export function placeOf({
  lifecycle,
  times,
}: Pick<Host, 'lifecycle' | 'times'>): 'launching' | 'in' | 'leaving' | 'pooled' | 'aside' | 'gone' {
  if (lifecycle === 'InService') return 'in';
  if (lifecycle.endsWith('Terminated')) return 'gone';
  if (lifecycle.endsWith('Retained')) return 'aside';
  if (lifecycle.includes('Terminating')) return 'leaving';
  if (lifecycle.startsWith('Warmed:Pending')) return times.served === undefined ? 'launching' : 'leaving';
  if (lifecycle.startsWith('Pending')) return 'launching';
  return lifecycle.startsWith('Warmed') ? 'pooled' : 'aside';
}

export const isLaunching = (host: Host): boolean => placeOf(host) === 'launching';
export const isLeaving = (host: Host): boolean => placeOf(host) === 'leaving';
export const hasLeft = (host: Host): boolean => ['leaving', 'gone'].includes(placeOf(host));

/** Whether the host is at the gate and may yet be admitted. */
export function isCandidate(host: Host): boolean {
  return isLaunching(host) && (host.state.is === 'proving' || host.state.is === 'held');
}

/** The failed terminate step that keeps this host, if any. Undefined once someone has completed the hook by hand. */
export function keptOf(host: Host): KeptForRetry | undefined {
  return host.state.is === 'draining' && isOnHook(host) ? host.state.kept : undefined;
}

export function isDraining(host: Host, why: Draining['why']): boolean {
  return host.state.is === 'draining' && host.state.why === why;
}

/** Whether the host has passed its checks, is in service or on its way there, and has no known health problem. */
export function isHealthy(host: Host): boolean {
  const isProven = ['held', 'admitted', 'serving'].includes(host.state.is) && !isWarm(host);
  return isProven && !host.failure && host.unwellSince === undefined;
}

/** A host that fails in service cannot be abandoned at the gate, so it has to be replaced. */
export const hasFailedInService = (host: Host): boolean => host.state.is === 'failed' && isInService(host);
