// Runs `advanceHost` on one described host, with frozen inputs. What a row leaves out is known and healthy.
import { expect, it } from 'vitest';
import type { HostReport } from '../../../core/host-report/report.ts';
import type { Step } from '../../../core/model/fleet.ts';
import { known, NOT_READ, type Read } from '../../../core/model/read.ts';
import { checksOf } from '../../../core/rollout/analysis/checks/index.ts';
import type { GroupFacts, HostObservation } from '../../../core/rollout/analysis/host-facts.ts';
import type { RolloutConfig } from '../../../core/rollout/config.ts';
import { advanceHost } from '../../../core/rollout/decide/host/advance.ts';
import type { JobResult } from '../../../core/rollout/snapshot.ts';
import type { CheckName, Host } from '../../../core/rollout/state/host.ts';
import type { Job } from '../../../core/rollout/state/rollout.ts';
import { ago, brief, configFor, frozen, type HostSpec, NOW, proving, task, UNKNOWN } from '../kit/index.ts';

export const TARGET_GROUP = 'arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/shop/1';

export const OFFERS = { cpu: 2048, memory: 7600, gpus: 0, attributes: [] };

/** The host `h1`, with the rest of what the poll read and the facts about its group. `target: 'none'` is not registered. */
export interface Given extends HostSpec {
  observed?: Partial<HostObservation>;
  groupFacts?: Partial<GroupFacts>;
  config?: Partial<RolloutConfig>;
}

const read = <T>(value: T | undefined): Read<T> => (value === undefined ? NOT_READ : known(value));

function targetsOf(target: string | undefined): HostObservation['targets'] {
  if (target === undefined) return known([]);
  return target === 'unknown' ? UNKNOWN : known([[TARGET_GROUP, target === 'none' ? undefined : { state: target }]]);
}

export function step({ observed, groupFacts, config, instance, node, tasks = [], online, target, ...host }: Given) {
  const load = tasks === 'unknown' ? 0 : tasks.filter(({ state }) => state.is !== 'stopping').length;
  const observation: HostObservation = {
    now: NOW,
    instance: { id: 'h1', state: host.lifecycle, healthy: true, protected: false, ...instance },
    node:
      node === 'unknown' ? UNKNOWN : known({ standing: 'open', disconnected: false, load, offers: OFFERS, ...node }),
    tasks: tasks === 'unknown' ? UNKNOWN : known(tasks),
    services: known([]),
    online: read(online),
    passesStatusChecks: NOT_READ,
    console: NOT_READ,
    targets: targetsOf(target),
    jobs: [],
    ...observed,
  };
  const allFacts: GroupFacts = {
    config: configFor({ config }),
    goingBack: false,
    gated: true,
    bootCheck: false,
    needs: { types: [], isMixed: false },
    targetGroups: target === undefined ? [] : [TARGET_GROUP],
    goesBackWithoutReads: false,
    tasksAreMoving: false,
    atFullStrength: true,
    hasFilledFleet: () => true,
    ...groupFacts,
  };
  const before = { id: 'h1', group: 'web', ...host } as Host;
  const { host: after, effects } = advanceHost(frozen(before), frozen(observation), frozen(allFacts));
  const { state, failure, times, unwellSince } = after;
  const actions = effects.flatMap((effect) => (effect.type === 'act' ? effect.action : []));
  const warnings = effects.flatMap((effect) => (effect.type === 'warn' ? effect.warning : []));
  const verdict = effects.find((effect) => effect.type === 'verdict')?.verdict;
  const wakes = effects.flatMap((effect) => (effect.type === 'wake' ? effect : []));
  return {
    is: state.is,
    state,
    times,
    unwellSince,
    waitingFor: 'waitingFor' in state ? state.waitingFor : undefined,
    failure,
    code: failure?.code,
    /** Whose fault the failure is. Only the host's own can be held against the AMI. */
    fault: failure && (failure.fault ?? 'host'),
    symptom: failure?.symptom,
    actions,
    did: actions.map(brief),
    jobs: effects.flatMap((effect) => (effect.type === 'job' ? effect.job : [])),
    warnings: warnings.map(({ code }) => code),
    warning: warnings[0]?.message,
    verdict,
    cause: verdict?.cause.code,
    wake: wakes.length > 0 ? Math.min(...wakes.map(({ seconds }) => seconds)) : undefined,
    wantsSurvey: wakes.some(({ survey }) => survey),
    milestones: effects.flatMap((effect) =>
      'milestone' in effect ? `${effect.type} ${effect.milestone} ${(NOW - effect.since) / 1000}` : [],
    ),
  };
}

export type Row = [behaviour: string, given: Given, expected: Partial<Record<keyof ReturnType<typeof step>, unknown>>];

export function table(rows: Row[]): void {
  for (const [behaviour, given, expected] of rows) it(behaviour, () => expect(step(given)).toMatchObject(expected));
}

/** A new host at the gate that was launched so many seconds ago, and has joined the cluster. */
export const launched = (seconds: number, more: Given = {}): Given =>
  proving({
    node: {},
    state: { is: 'proving', since: ago(seconds), passed: [] },
    ...more,
    times: { launched: ago(seconds), ...more.times },
  });

/** The names of the checks that come before this one, for a host that is not asked for a report. */
export function checksBefore(check: CheckName): string[] {
  const names = checksOf(proving() as Host, { bootCheck: false }).map(([name]) => name);
  return names.slice(0, names.indexOf(check));
}

export const ABSENT = {
  standing: 'absent',
  problem: { code: 'never-registered', symptom: 'did not register' },
} as const;
export const NO_CLUSTER = { config: { cluster: undefined }, node: { standing: 'unmanaged' } } as const;

export const fleetStep = (name: string, more: object = {}): Step =>
  ({
    name,
    when: 'launch',
    timeout: 300,
    onFailure: 'fail',
    ...('invoke' in more || 'task' in more ? {} : { run: `./${name}` }),
    ...more,
  }) as Step;

/** What is seen of a job that was wanted so many seconds ago. With a result it was also started then. */
export function job(key: string, seconds: number, result?: JobResult | 'unknown', more: Partial<Job> = {}) {
  const isListed = result !== undefined && (result === 'unknown' || result.status !== 'missing');
  const started = { askedAt: result && ago(seconds), ref: isListed ? 'ref-1' : undefined };
  const own: Job = { host: 'h1', key, kind: 'run', since: ago(seconds), ...started, ...more };
  return { jobs: [{ job: own, result: result && result !== 'unknown' ? known(result) : NOT_READ }] };
}

export const RUNNING = { status: 'running', ref: 'ref-1' } as const;
export const PASSED = { status: 'passed', ref: 'ref-1' } as const;
/** The result of the report's command, on a host that is healthy unless `report` says otherwise. */
export const reported = (report: Partial<HostReport> = {}) =>
  ({
    ...PASSED,
    report: { errors: [], mounts: { mounted: [], listed: [], automounts: [] }, log: '', ...report },
  }) as const;
export const FAILED = { status: 'failed', output: 'mount: no such device' } as const;

export const STOPPING = { state: { is: 'stopping' } } as const;
export const daemon = (more = {}) => task('logs', 2000, { kind: 'daemon', ...more });
export const standalone = (more = {}) =>
  task('', 2000, { id: 'report', kind: 'standalone', revision: 'report:3', ...more });
