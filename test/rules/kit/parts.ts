// The pieces that a row is made of. Every time is given in seconds before the poll.
import type { Refresh, RefreshTerms } from '../../../core/aws/refreshes.ts';
import type { Instance } from '../../../core/model/group.ts';
import type { ClusterService, Crash, Node, Task } from '../../../core/orchestrators/types.ts';
import { ACTION_ORDER } from '../../../core/rollout/actions.ts';
import { callOf } from '../../../core/rollout/failing-calls.ts';
import type { Draining, Failure, Host } from '../../../core/rollout/state/host.ts';
import type {
  Batch,
  Call,
  FailedCheck,
  FailingCall,
  OurRefresh,
  Phase,
  ServiceRecord,
  Verdict,
} from '../../../core/rollout/state/rollout.ts';

export const NOW = Date.UTC(2026, 0, 1);
export const ago = (seconds: number): number => NOW - seconds * 1000;

export const version = (Version: string) => ({ LaunchTemplate: { LaunchTemplateId: 'lt-1', Version } });
export const OLD = version('1');
export const NEW = version('2');

/** A host as the rollout remembers it, and what the poll reads of it. */
export interface HostSpec extends Partial<Host> {
  /** The lifecycle state that Auto Scaling now reports, if it has changed. `false` if the host is no longer listed. */
  listed?: string | false;
  /** True if the rollout has no record of the host yet. */
  unmet?: boolean;
  instance?: Partial<Instance>;
  node?: Partial<Node> | 'unknown';
  tasks?: Task[] | 'unknown';
  online?: boolean;
  /** Its state in each of the group's target groups. */
  target?: string;
}

const host =
  (base: HostSpec) =>
  (more: HostSpec = {}): HostSpec => ({ ...base, ...more, times: { ...base.times, ...more.times } });

export const failure = (more: Partial<Failure> = {}): Failure => ({
  check: 'boot',
  code: 'boot-failed',
  symptom: 'did not boot',
  at: ago(5),
  diagnosis: 'It did not boot.',
  ...more,
});

const OLD_SIDE = { side: 'old', source: 'lt-1:1', lifecycle: 'InService', times: { served: ago(3000) } } as const;
const AT_GATE = { side: 'new', source: 'lt-1:2', lifecycle: 'Pending:Wait' } as const;
const PROVEN = { launched: ago(1000), proven: ago(900) };
const SERVED = { ...AT_GATE, lifecycle: 'InService', times: { ...PROVEN, admitted: ago(800), served: ago(800) } };

export const drainingFor = (why: Draining['why'], seconds = 10): Draining => ({
  is: 'draining',
  why,
  since: ago(seconds),
});

export const old = host({ ...OLD_SIDE, state: { is: 'serving' } });
export const onTrial = host({ ...OLD_SIDE, state: drainingFor('trial'), node: { standing: 'closed' } });
/** An old host that the termination hook holds. */
export const terminating = host({
  ...OLD_SIDE,
  lifecycle: 'Terminating:Wait',
  state: { ...drainingFor('victim'), passed: [] },
  node: { standing: 'closed' },
});
export const gone = host({
  ...OLD_SIDE,
  lifecycle: 'Terminated',
  state: { is: 'gone' },
  times: { ...OLD_SIDE.times, gone: ago(500) },
});
/** A new host that has not joined the cluster yet. */
export const proving = host({
  ...AT_GATE,
  state: { is: 'proving', since: ago(20), passed: [] },
  times: { launched: ago(20) },
  node: { standing: 'absent', problem: { code: 'never-registered', symptom: 'did not register' } },
});
export const held = host({ ...AT_GATE, state: { is: 'held', since: PROVEN.proven }, times: PROVEN });
export const admitted = host({
  ...AT_GATE,
  state: { is: 'admitted', since: ago(5), answeredAt: ago(5) },
  times: { ...PROVEN, admitted: ago(5) },
});
/** A new host in service. */
export const serving = host({ ...SERVED, state: { is: 'serving' } });
/** A new host that failed at the gate, and one that failed in service. */
export const failed = host({
  ...AT_GATE,
  state: { is: 'failed' },
  times: { launched: PROVEN.launched },
  failure: failure(),
  node: { standing: 'closed' },
});
export const failedInService = host({
  ...SERVED,
  state: { is: 'failed' },
  failure: failure(),
  node: { standing: 'closed' },
});
/** For a host that a rollback launched: `held(RESTORED)`. */
export const RESTORED = { side: 'restored', source: 'lt-1:1' } as const;

export const task = (service = 'api', healthyFor = 2000, more: Partial<Task> = {}): Task => ({
  id: `${service}-task`,
  kind: 'replica',
  service,
  revision: `${service}:1`,
  state: { is: 'healthy', since: ago(healthyFor) },
  ...more,
});

export const starting = (service = 'api', seconds = 5, more: Partial<Task> = {}): Task =>
  task(service, 0, { state: { is: 'starting', since: ago(seconds), status: 'RUNNING', running: true }, ...more });

export const service = (name = 'api', more: Partial<ClusterService> = {}): ClusterService => ({
  name,
  isDaemon: false,
  desired: 1,
  running: 1,
  keepsTasks: true,
  targetGroups: [],
  requires: [],
  ...more,
});

/** The record of a service that ran on the old hosts for the hour before, and never crashed. */
export const record = (name = 'api', more: Partial<ServiceRecord> = {}): ServiceRecord => ({
  name,
  isDaemon: false,
  targetGroups: [],
  trusted: [`${name}:1`],
  old: { crashes: [], seconds: 36_000 },
  slowestStart: 10,
  mostOnNew: 0,
  mustPass: true,
  healthySeconds: 0,
  hasPassed: false,
  ...more,
});

/** For a service that has shown all that it had to: `record('api', PASSED)`. */
export const PASSED = { healthySeconds: 700, hasPassed: true, firstRanAt: ago(700) };

export const crash = (host: string, seconds: number, more: Partial<Crash> = {}): Crash => ({
  task: `${host}-${more.service ?? 'api'}-${seconds}`,
  host,
  service: 'api',
  revision: `${more.service ?? 'api'}:1`,
  at: ago(seconds),
  ranFor: 20,
  lived: 30,
  reason: 'Essential container in task exited',
  ...more,
});

export const TERMS: RefreshTerms = {
  minHealthyPercentage: 100,
  maxHealthyPercentage: 150,
  skipMatching: true,
  sparesProtected: false,
};

/** The refresh as AWS lists it. */
export const refresh = (status = 'InProgress', more: Partial<Refresh> = {}): Refresh => ({
  id: 'ours',
  status,
  active: ['Pending', 'InProgress', 'Cancelling', 'RollbackInProgress'].includes(status),
  terms: TERMS,
  ...more,
});

/** The refresh as the rollout remembers it. */
export const asked = (more: Partial<OurRefresh> = {}): OurRefresh => ({
  terms: TERMS,
  requestedAt: ago(1100),
  firstAt: ago(1100),
  earlierIds: [],
  id: 'ours',
  seen: true,
  outdated: 2,
  fruitless: 0,
  ...more,
});

/** An action is named as `protect web`, and anything else is a read. */
function call(what: string): Call {
  const [word, group = ''] = what.split(' ');
  const type = ACTION_ORDER.find((each) => each === word);
  return type ? callOf(type, group) : { what, isEssentialRead: /^the (groups|instance refreshes)/.test(what) };
}

/** A read or an action that has failed at each poll for so long. */
export const failingCall = (what: string, seconds: number, kind: FailingCall['kind'] = 'other'): FailingCall => ({
  ...call(what),
  since: ago(seconds),
  at: NOW,
  why: 'AWS said no.',
  kind,
});

export const ROLLED_BACK: Verdict = {
  outcome: 'rolled-back',
  cause: { code: 'boot-failed', message: 'The first cause.' },
  blamesImage: true,
};
export const CANCELLED: Verdict = {
  outcome: 'cancelled',
  cause: { code: 'cancelled', message: 'Cancelled by the operator.' },
  blamesImage: false,
  keepsNewHosts: true,
};

type PhaseOf<Is extends Phase['is']> = Extract<Phase, { is: Is }>;
const phase =
  <Is extends Phase['is']>(is: Is, base: Omit<PhaseOf<Is>, 'is' | 'since'> & { since?: number }) =>
  (more: Partial<PhaseOf<Is>> = {}) =>
    ({ is, since: ago(1000), ...base, ...more }) as PhaseOf<Is>;

const CLEAR: Batch = { is: 'clear', healthy: [] };
export const trial = phase('trial', { group: 'web' });
export const rolling = phase('rolling', { group: 'web', batch: CLEAR });
export const baking = phase('baking', {});
export const stopping = phase('stopping', { verdict: ROLLED_BACK });
export const returning = phase('returning', { verdict: ROLLED_BACK, group: 'web', batch: CLEAR });
export const closing = phase('closing', { since: ago(300) });

/** The verdict after every new host of `web` has failed this check, 1,100 seconds ago. It awaits a control. */
export const failedCheck = (check: FailedCheck['check'] = 'boot', more: Partial<FailedCheck> = {}): Verdict => ({
  ...ROLLED_BACK,
  failedCheck: { check, code: 'boot-failed', group: 'web', at: ago(1100), failedShare: 1, ...more },
});
export const control = phase('control', { verdict: failedCheck(), group: 'web', since: ago(100) });
