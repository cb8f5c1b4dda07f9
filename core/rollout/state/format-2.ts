// A refresh can be running while a new release is deployed. This converts a rollout's state from stored format 2 to
// format 3. Format 2 had no control, and did not measure how long each service had been healthy on new hosts.
import { ACTION_ORDER } from '../actions.ts';
import type { CheckName, Failure, Host } from './host.ts';
import type { FailingCall, Phase, Rollout, ServiceRecord, Trial } from './rollout.ts';

export type FailureV2 = Omit<Failure, 'check'> & { tasks?: { services: string[]; ranFor: number } };
export type HostV2 = Omit<Host, 'failure'> & { failure?: FailureV2 };
export type PhaseV2 = Exclude<Phase, Trial> | (Trial & { wanted?: string[] });
type ServiceV2 = Omit<ServiceRecord, 'mustPass' | 'hasPassed' | 'healthySeconds'> & {
  ranOnOld: boolean;
  ranOnNew: boolean;
};

export interface ProgressV2 extends Omit<Rollout, 'phase' | 'hosts' | 'evidence'> {
  phase: PhaseV2;
  hosts: Record<string, HostV2>;
  evidence: Omit<Rollout['evidence'], 'services'> & { services: ServiceV2[] };
  /** Format 2's name for `inconclusive`: the rollout was waiting for evidence. */
  doubt?: { since: number };
}

export function fromFormat2({ doubt, ...old }: ProgressV2): Rollout {
  const isOver = old.phase.is === 'done';
  return {
    ...old,
    phase: phaseOf(old.phase),
    hosts: Object.fromEntries(Object.entries(old.hosts).map(([id, host]) => [id, hostOf(host)])),
    evidence: { ...old.evidence, services: old.evidence.services.map((each) => serviceOf(each, old)) },
    troubles: old.troubles.map(failingCallOf),
    // Nothing may be admitted until a poll has read every host and task (`cluster-read`), and judged the new hosts by
    // today's rules.
    inconclusive: doubt && !isOver ? { waitingFor: { of: 'cluster-read' }, since: doubt.since } : undefined,
  };
}

function phaseOf(phase: PhaseV2): Phase {
  if (phase.is !== 'trial') return phase;
  const { wanted, ...trial } = phase;
  // Format 2 set `wanted` once the trial had begun.
  return { ...trial, begunAt: wanted && trial.since };
}

/**
 * A running task's age is read again at the next poll that reads all tasks. A run that had no more to do keeps what it
 * had found.
 */
function serviceOf({ ranOnOld, ranOnNew, ...rest }: ServiceV2, { phase, hosts }: ProgressV2): ServiceRecord {
  const hasFailed = Object.values(hosts).some(({ failure }) => failure?.tasks?.services.includes(rest.name));
  const isPastTrial = phase.is !== 'trial';
  return { ...rest, mustPass: ranOnOld, healthySeconds: 0, hasPassed: ranOnNew && isPastTrial && !hasFailed };
}

const CHECKS: Partial<Record<Failure['code'], CheckName>> = {
  'boot-failed': 'boot',
  'host-unfit': 'fit',
  'step-failed': 'steps',
  'target-unhealthy': 'targets',
};

function hostOf({ failure: stored, ...host }: HostV2): Host {
  if (!stored) return host;
  const { tasks, ...failure } = stored;
  const { proven } = host.times;
  if (tasks)
    return { ...host, failure: { ...failure, check: 'tasks', services: tasks.services, afterSeconds: tasks.ranFor } };
  if (proven === undefined) return { ...host, failure: { ...failure, check: CHECKS[failure.code] ?? 'join' } };
  return { ...host, failure: { ...failure, check: 'health', afterSeconds: (failure.at - proven) / 1000 } };
}

/** Format 2 kept only a call's name. */
function failingCallOf(failingCall: FailingCall): FailingCall {
  const { what } = failingCall;
  const type = ACTION_ORDER.find((each) => what.startsWith(`${each} `));
  if (type) return { ...failingCall, action: { type, group: what.slice(type.length + 1) } };
  return { ...failingCall, isEssentialRead: what === 'the groups' || what.startsWith('the instance refreshes') };
}
