// Turns a short description into the three arguments of `decide`. What it leaves out is healthy: the group `web` is
// rolling under our refresh, its gate is on, its hosts are protected by their owner, and a survey has read everything.
import type { Refresh } from '../../../core/aws/refreshes.ts';
import type { Group, Instance } from '../../../core/model/group.ts';
import { known, NOT_READ, unknown } from '../../../core/model/read.ts';
import type { ClusterService, Crash, Task } from '../../../core/orchestrators/types.ts';
import type { GroupConfig, RolloutConfig } from '../../../core/rollout/config.ts';
import type { GroupReads, Snapshot } from '../../../core/rollout/snapshot.ts';
import {
  type Clock,
  type Evidence,
  type GroupProgress,
  newRollout,
  type Phase,
  type Rollout,
  type TemporaryChange,
} from '../../../core/rollout/state/rollout.ts';
import { ago, asked, type HostSpec, NEW, NOW, OLD, PASSED, record, refresh, rolling, service } from './parts.ts';

export const UNKNOWN = unknown('AWS did not answer.');

const OFFERS = { cpu: 2048, memory: 7600, gpus: 0, attributes: [] };

export interface GroupSpec extends Partial<Group> {
  config?: Partial<GroupConfig>;
  progress?: Partial<GroupProgress>;
  reads?: Partial<GroupReads>;
  refreshes?: Refresh[];
  /** Whether our hooks are on it, and in the journal. */
  gated?: boolean;
  /** Auto Scaling's reply leaves it out. */
  missing?: boolean;
}

export interface Given {
  config?: Partial<RolloutConfig>;
  phase?: Phase;
  /** By ID. A host is in `web` unless it says otherwise. */
  hosts?: Record<string, HostSpec>;
  web?: GroupSpec;
  /** A second group, which rolls after `web`. */
  jobs?: GroupSpec;
  /** By default, each service that has a task on the hosts is at its desired count. */
  services?: ClusterService[] | 'unknown';
  /** The crashes that this poll reports. */
  crashes?: Crash[];
  /** The journal's entries, apart from the lifecycle hooks. */
  undo?: TemporaryChange[];
  evidence?: Partial<Evidence>;
  clock?: Partial<Clock>;
  rollout?: Partial<Rollout>;
  snapshot?: Partial<Snapshot>;
}

const groupsOf = ({ web = {}, jobs }: Given): [string, GroupSpec][] => Object.entries(jobs ? { web, jobs } : { web });
const hostsOf = ({ hosts = {} }: Given) => Object.entries(hosts).map(([id, spec]) => ({ id, group: 'web', ...spec }));
const tasksOf = ({ tasks = [] }: HostSpec): Task[] => (tasks === 'unknown' ? [] : tasks);
const liveTasks = (spec: HostSpec): Task[] => tasksOf(spec).filter(({ state }) => state.is !== 'stopping');
/** A host has the memory for three tasks. */
const usedBy = (spec: HostSpec) => ({ cpu: 0, memory: 2500 * liveTasks(spec).length, gpus: 0 });

/** Left out, a group's size is the number of its hosts that the rollout knows to be in service. */
const sizeOf = (given: Given, name: string): number =>
  given[name as 'web']?.desired ??
  hostsOf(given).filter(({ group, lifecycle }) => group === name && lifecycle === 'InService').length;

function servicesOf(given: Given): ClusterService[] {
  if (Array.isArray(given.services)) return given.services;
  const names = hostsOf(given).flatMap((host) => liveTasks(host).flatMap((task) => task.service || []));
  return [...new Set(names)].map((name) => {
    const count = names.filter((each) => each === name).length;
    return service(name, { desired: count, running: count });
  });
}

export function configFor(given: Given = {}): RolloutConfig {
  return {
    runId: 'run-1',
    fleet: 'shop',
    cluster: 'main',
    platform: 'linux',
    minHealthyPercentage: 100,
    maxHealthyPercentage: 150,
    pause: 0,
    owedServices: [],
    mayLaunchControl: true,
    isRollback: false,
    bakeTime: 0,
    readyTimeout: 600,
    drainTimeout: 1800,
    standaloneTasks: 'wait',
    maxFailures: 2,
    alarms: [],
    steps: [],
    force: false,
    trialOnly: false,
    groups: groupsOf(given).map(([name, { config }]) => ({
      name,
      forward: { setting: NEW, imageId: 'ami-new', skipMatching: true },
      back: { setting: OLD, imageId: 'ami-old', skipMatching: true },
      found: [],
      ...config,
    })),
    ...given.config,
    trial: { hosts: 1, duration: 120, except: [], required: false, requiresWork: false, ...given.config?.trial },
  };
}

export function rolloutFor(given: Given = {}): Rollout {
  const blank = newRollout([], NOW);
  const groups = groupsOf(given);
  const gates = groups.flatMap(([group, { gated = true }]): TemporaryChange[] =>
    gated ? [{ of: 'hooks', group, made: true, seen: true }] : [],
  );
  const hosts = hostsOf(given).flatMap(({ listed, unmet, instance, node, tasks, online, target, ...host }) =>
    unmet ? [] : [[host.id, host]],
  );
  // No service has passed while the trial is on, and all have after it.
  const proof = given.phase?.is === 'trial' ? {} : PASSED;
  const services = servicesOf(given).map(({ name, isDaemon }) => record(name, { isDaemon, ...proof }));
  return {
    ...blank,
    phase: given.phase ?? rolling(),
    groups: groups.map(([name, { progress }]) => ({
      name,
      desired: { atStart: sizeOf(given, name), lowest: sizeOf(given, name) },
      launch: { is: 'pointed', to: 'forward' },
      refresh: asked(),
      bootCheck: false,
      needs: { types: [], isMixed: false },
      uncheckedTargets: [],
      ...progress,
    })),
    hosts: Object.fromEntries(hosts),
    undo: [...gates, ...(given.undo ?? [])],
    evidence: { ...blank.evidence, countedAt: ago(10), services, ...given.evidence },
    clock: { ...blank.clock, polledAt: ago(10), movedAt: ago(1000), ...given.clock },
    ...given.rollout,
  };
}

export function snapshotFor(given: Given = {}, now = NOW): Snapshot {
  const hosts = hostsOf(given).filter(({ listed, lifecycle }) => (listed ?? lifecycle !== 'Terminated') !== false);
  const instancesIn = (name: string, isWarm: boolean): Instance[] =>
    hosts.flatMap(({ id, group, source, listed, lifecycle = '', instance }) => {
      const state = listed || lifecycle;
      const isHere = group === name && state.startsWith('Warmed') === isWarm;
      return isHere ? { id, state, source, healthy: true, protected: state === 'InService', ...instance } : [];
    });
  const byHost = <T>(read: (host: HostSpec) => T | undefined): Map<string, T> =>
    new Map(hosts.flatMap((host) => (read(host) === undefined ? [] : [[host.id, read(host) as T]])));
  const groups = groupsOf(given).filter(([, { missing }]) => !missing);
  const targets = known(byHost(({ target }) => (target ? { state: target } : undefined)));
  const nodes = byHost(({ node, ...host }) =>
    node === 'unknown'
      ? undefined
      : {
          standing: 'open' as const,
          disconnected: false,
          load: liveTasks(host).length,
          offers: OFFERS,
          uses: usedBy(host),
          ...node,
        },
  );
  return {
    now,
    survey: true,
    groups: known(
      new Map(
        groups.map(([name, spec]) => [name, groupFor(name, sizeOf(given, name), instancesIn(name, false), spec)]),
      ),
    ),
    warmPools: new Map(groups.map(([name]) => [name, known(instancesIn(name, true))])),
    byGroup: new Map(groups.map(([name, spec]) => [name, readsFor(spec)])),
    cancel: known(undefined),
    alarms: known(new Map()),
    workload: {
      nodes: known(nodes),
      tasks: known(byHost((host) => (host.tasks === 'unknown' ? undefined : tasksOf(host)))),
      crashes: given.crashes ?? [],
      ranJobs: [],
      services: given.services === 'unknown' ? UNKNOWN : known(servicesOf(given)),
    },
    online: known(byHost(({ online }) => online)),
    statusChecks: NOT_READ,
    consoles: NOT_READ,
    jobs: new Map(),
    targets: new Map(groups.flatMap(([, { targetGroupArns = [] }]) => targetGroupArns.map((arn) => [arn, targets]))),
    diagnostics: new Map(),
    attempts: [],
    ...given.snapshot,
  };
}

function groupFor(name: string, desired: number, instances: Instance[], spec: GroupSpec): Group {
  const { config, progress, reads, refreshes, gated, missing, ...own } = spec;
  return {
    name,
    arn: name,
    minSize: 0,
    maxSize: 100,
    desired,
    setting: NEW,
    instances,
    weighted: false,
    capacityInService: instances.filter(({ state, healthy }) => state === 'InService' && healthy).length,
    hasWarmPool: false,
    rebalancesCapacity: false,
    protectsNewInstances: false,
    suspendedProcesses: [],
    subnetIds: [],
    zones: [],
    targetGroupArns: [],
    classicLoadBalancers: [],
    tags: {},
    unpropagatedTags: [],
    deleting: false,
    ...own,
  };
}

function readsFor({ refreshes = [refresh()], gated = true, reads }: GroupSpec): GroupReads {
  return {
    refreshes: known(refreshes),
    hooks: known(gated ? ['fleet-refresh-launch', 'fleet-refresh-terminate'] : []),
    failedLaunches: known([]),
    terminationCauses: NOT_READ,
    oldImageGone: known(false),
    ...reads,
  };
}

/** A group that the rollout has not changed yet. */
export const untouched = (more: GroupSpec = {}): GroupSpec => ({
  setting: OLD,
  refreshes: [],
  ...more,
  progress: { launch: { is: 'untouched' }, refresh: undefined, ...more.progress },
});

/** A group that launches the new version and has no refresh. */
export const atRest = (more: GroupSpec = {}): GroupSpec => ({
  refreshes: [],
  ...more,
  progress: { refresh: undefined, ...more.progress },
});

/** A group that launches the old version again. */
export const pointedBack = (more: GroupSpec = {}): GroupSpec => ({
  setting: OLD,
  ...more,
  progress: { launch: { is: 'pointed', to: 'back' }, ...more.progress },
});
