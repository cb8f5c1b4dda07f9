// A refresh can be running while a new release is deployed. This converts a rollout's state from stored format 1 to
// format 2. What format 1 did not keep is read from AWS again at the next poll. In format 1, the `leg` is the work on
// the current group, in the current direction. Its `journal` lists the temporary changes, which format 2 calls `undo`.
// A `verdict` is the decision to stop going forward.

import type { Hook } from '../../model/hooks.ts';
import type { Warning } from '../../model/record.ts';
import type { FailureV2, HostV2, PhaseV2, ProgressV2 } from './format-2.ts';
import { type Host, type HostState, placeOf } from './host.ts';
import {
  type Clock,
  type GroupProgress,
  type Job,
  newBatch,
  newRollout,
  type OurRefresh,
  type Rollout,
  type TemporaryChange,
  type Verdict,
} from './rollout.ts';

/** `doomed`: to be replaced whatever its version. `dismissed`: rejected at the launch hook. */
interface HostV1 extends Pick<Host, 'id' | 'group' | 'side' | 'source' | 'doomed'> {
  state: string;
  passed: string[];
  job?: Pick<Job, 'key' | 'kind' | 'since' | 'ref'>;
  failure?: FailureV2;
  answered?: { hook: Hook; at: number };
  hasServed?: boolean;
  hadTasks?: boolean;
  onTrial?: boolean;
  dismissed?: boolean;
  evicted?: boolean;
  protectedByUs?: boolean;
  drainedByUs?: boolean;
  containerInstanceId?: string;
  launchedAt?: number;
  targetedAt?: number;
  provenAt?: number;
  admittedAt?: number;
  leavingAt?: number;
  drainingAt?: number;
  disconnectedAt?: number;
  goneAt?: number;
}

export interface ProgressV1
  extends Pick<Rollout, 'replaced' | 'samples'>,
    Pick<Clock, 'polledAt' | 'movedAt' | 'readLag' | 'timings'> {
  direction: 'forward' | 'back';
  groupIndex: number;
  lastGroupIndex: number;
  phase: 'rolling' | 'stopping' | 'closing' | 'baking' | 'done';
  phaseSince: number;
  leg: {
    since: number;
    begun?: boolean;
    pointedAt?: number;
    uncheckedTargets?: string[];
    refresh?: Omit<OurRefresh, 'firstAt' | 'fruitless'>;
    trial: { status: string };
    refreshedBack?: boolean;
  };
  journal: { hooks?: 'wanted' | 'on'; maxSize?: { original: number; raised: number[] } };
  hosts: Record<string, HostV1>;
  bootChecks: Record<string, boolean | string[]>;
  verdict?: Verdict;
  /** The groups whose launch setting must be left as it is. */
  untouchable: string[];
  warnings: Warning[];
  proven: boolean;
}

/** `groups` are the fleet's groups, as the refresh found them when it was planned. */
export function fromFormat1(old: ProgressV1, groups: { name: string; desired: number }[]): ProgressV2 {
  const { polledAt, movedAt, readLag, timings, replaced, samples, warnings } = old;
  const current = groups[old.groupIndex]?.name ?? '';
  const hosts = Object.values(old.hosts);
  const fresh = newRollout([], polledAt);
  const bakingAt = old.phase === 'baking' ? old.phaseSince : undefined;
  return {
    ...fresh,
    phase: phaseOf(old, current),
    groups: groups.map((group, index) => groupOf(old, group, index)),
    hosts: Object.fromEntries(hosts.map((host) => [host.id, hostOf(host, polledAt)])),
    jobs: hosts.flatMap(({ id, job }) =>
      job ? { ...job, host: id, key: keyOf(job.key), askedAt: job.ref ? job.since : undefined } : [],
    ),
    undo: undoOf(old, current),
    // Format 1 kept no record of the services, and a finished run does not read them again, so its own `proven` stands.
    evidence: {
      services: [],
      crashes: [],
      hostProven: old.proven,
      hasRunJob: (old.proven && old.phase === 'done') || undefined,
    },
    // Format 1 sent its first heartbeat once a lifecycle hook had held a host for half an hour, so one may be due at
    // once.
    clock: { polledAt, movedAt, readLag, timings, bakingAt, surveyAt: 0, heartbeatAt: 0 },
    replaced,
    samples,
    warnings,
  };
}

const keyOf = (key: string): string => (key === 'cloud-init' ? 'boot' : key);

function phaseOf(old: ProgressV1, group: string): PhaseV2 {
  const { phase, phaseSince: since, leg } = old;
  const verdict = old.verdict && { ...old.verdict, keepsNewHosts: old.verdict.outcome === 'cancelled' };
  if (phase === 'done') return { is: 'done', verdict, since };
  if (verdict && phase === 'rolling') return { is: 'returning', verdict, group, since, batch: newBatch(since) };
  // Format 1 went back one group at a time, so other groups may still launch the new version.
  if (verdict) return { is: 'stopping', verdict, since };
  if (phase === 'baking') return { is: 'baking', since };
  if (phase === 'rolling' && leg.trial.status !== 'passed') {
    return { is: 'trial', group, since, wanted: leg.trial.status === 'waiting' ? undefined : [] };
  }
  return { is: 'rolling', group, since, batch: newBatch(since) };
}

function groupOf(old: ProgressV1, { name, desired }: { name: string; desired: number }, index: number): GroupProgress {
  const { leg } = old;
  const isCurrent = index === old.groupIndex && old.phase !== 'baking';
  const wasRead =
    index < old.lastGroupIndex ||
    (index === old.lastGroupIndex && (!isCurrent || leg.begun || old.direction === 'back'));
  const launch = (): GroupProgress['launch'] => {
    if (old.untouchable.includes(name)) return { is: 'left' };
    if (index > old.lastGroupIndex) return { is: 'untouched' };
    if (old.direction === 'back') return { is: 'pointing', to: 'back' };
    return { is: isCurrent && leg.pointedAt === undefined ? 'pointing' : 'pointed', to: 'forward' };
  };
  return {
    name,
    // Format 1 did not note scale-ins. A lowest size of 0 keeps them from being taken for a bypassed gate.
    desired: wasRead ? { atStart: desired, lowest: 0 } : undefined,
    launch: launch(),
    refresh: isCurrent && leg.refresh ? { ...leg.refresh, firstAt: leg.since, fruitless: 0 } : undefined,
    bootCheck: old.bootChecks[name],
    uncheckedTargets: (isCurrent && leg.uncheckedTargets) || [],
    wayBackFailed: isCurrent && leg.refreshedBack && old.verdict?.outcome === 'failed' && old.phase !== 'rolling',
  };
}

function undoOf({ journal: { hooks, maxSize }, hosts }: ProgressV1, group: string): TemporaryChange[] {
  const live = Object.values(hosts).filter(({ state }) => state !== 'Gone');
  return [
    ...(hooks ? [{ of: 'hooks', group, made: hooks === 'on' } as const] : []),
    ...(maxSize ? [{ of: 'max-size', group, from: maxSize.original, to: maxSize.raised } as const] : []),
    ...live.flatMap(({ id: host, group, protectedByUs, drainedByUs }): TemporaryChange[] => [
      ...(protectedByUs ? [{ of: 'protection', group, host, from: false } as const] : []),
      ...(drainedByUs ? [{ of: 'drain', group, host } as const] : []),
    ]),
  ];
}

function hostOf(old: HostV1, now: number): HostV2 {
  const { id, group, side, source, doomed, failure } = old;
  const host: HostV2 = {
    ...{ id, group, side, source, doomed, failure },
    lifecycle: old.state === 'Gone' ? 'Terminated' : old.state,
    state: { is: 'gone' },
    times: {
      launched: old.launchedAt,
      targeted: old.targetedAt,
      proven: old.provenAt,
      admitted: old.admittedAt,
      served: old.hasServed ? (old.admittedAt ?? now) : undefined,
      busy: old.hadTasks ? now : undefined,
      draining: old.leavingAt ?? old.drainingAt,
      gone: old.goneAt,
    },
  };
  return { ...host, state: stateOf(old, host, now) };
}

function stateOf(old: HostV1, host: HostV2, now: number): HostState {
  const since = old.drainingAt ?? old.leavingAt ?? now;
  const proving: HostState = { is: 'proving', since: now, passed: old.passed.map(keyOf) };
  const place = placeOf(host);
  switch (place) {
    case 'launching':
      if (old.admittedAt !== undefined || (old.evicted && old.answered))
        return { is: 'admitted', since: old.admittedAt ?? now };
      if (old.dismissed) return { is: 'draining', why: 'rejected', since };
      if (old.failure) return { is: 'failed' };
      return old.provenAt === undefined ? proving : { is: 'held', since: old.provenAt };
    case 'in':
      if (old.failure) return { is: 'failed' };
      if (old.onTrial) return { is: 'draining', why: 'trial', since };
      return old.side === 'old' || old.provenAt !== undefined ? { is: 'serving' } : proving;
    case 'leaving':
      // A `victim` is a host that Auto Scaling is terminating.
      return { is: 'draining', why: 'victim', since, passed: old.passed.filter((key) => key.startsWith('terminate:')) };
    default:
      return { is: place };
  }
}
