// Keeps count of how each ECS service does on old hosts and on new ones. These counts are the rollout's stored
// `evidence`, from which it decides whether the change is proven or makes tasks crash.
//
// Tasks are counted at each "survey", a poll that reads every host and task. The first count is the "baseline". A
// service's `trusted` task definition revisions are those that have been healthy on an old host, and `mustPass` means
// that the change is not proven until the service has run well on a new one.
import { ifKnown } from '../../../model/read.ts';
import type { Crash, Task } from '../../../orchestrators/types.ts';
import { ageOf, type Context, nodeOf, type Rule, runsChange, tasksOf } from '../../context.ts';
import { excerpt } from '../../diagnosis/quote.ts';
import { setRollout, warn } from '../../effects.ts';
import { type Host, isHealthy, isInService } from '../../state/host.ts';
import type { Evidence, ServiceRecord } from '../../state/rollout.ts';

const CRASHES_KEPT = 300;
/**
 * The first survey sees this much history, since ECS lists stopped tasks for about an hour.
 * https://docs.aws.amazon.com/AmazonECS/latest/APIReference/API_ListTasks.html
 */
const BASELINE_SECONDS = 3600;
/** A revision counts as working once a task has run this long. ECS waits as long for a task with no health check. */
const HEALTHY_AFTER_SECONDS = 40;
const LONGEST_START_SECONDS = 3600;
const CRASHES_IN_A_LOOP = 3;

export interface PlacedTask {
  host: Host;
  task: Task;
}

/** The services' tasks on these hosts, where they are known, by service. */
export function tasksByService(context: Context, hosts: Host[]): Map<string, PlacedTask[]> {
  const placed = new Map<string, PlacedTask[]>();
  for (const host of hosts) {
    for (const task of ifKnown(tasksOf(context, host)) ?? []) {
      if (!task.service || task.state.is === 'stopping') continue;
      const own = placed.get(task.service) ?? [];
      placed.set(task.service, own);
      own.push({ host, task });
    }
  }
  return placed;
}

/** Whether this poll knows every task on the hosts, and how healthy it is. */
export function seesAllWork(context: Context, hosts: Host[]): boolean {
  const { survey, workload } = context.snapshot;
  return (
    survey &&
    workload.services.known &&
    hosts.every((host) => nodeOf(context, host).known && tasksOf(context, host).known)
  );
}

export const noteEvidence: Rule = (context) => {
  const before = context.rollout.evidence;
  const evidence = withHosts(context, withWork(context, withCrashes(context, withOwedServices(context, before))));
  const isBaseline = before.countedAt === undefined && evidence.countedAt !== undefined;
  const looping = evidence.services.filter(
    ({ old }) => isBaseline && old.crashes.some(([, count]) => count >= CRASHES_IN_A_LOOP),
  );
  const message = (name: string): string =>
    `Tasks of ${name} were crashing before the refresh, so only a clearly higher rate on new instances was counted.`;
  return [setRollout({ evidence }), ...looping.map(({ name }) => warn('already-crashing', message(name)))];
};

function newRecord(name: string): ServiceRecord {
  const old = { crashes: [], seconds: 0 };
  return {
    name,
    isDaemon: false,
    targetGroups: [],
    trusted: [],
    old,
    slowestStart: 0,
    mostOnNew: 0,
    mustPass: false,
    healthySeconds: 0,
    hasPassed: false,
  };
}

const recordsOf = ({ services }: Evidence): Map<string, ServiceRecord> =>
  new Map(services.map((each) => [each.name, each]));

/** Adds the services that an earlier refresh to this change had to prove. */
function withOwedServices({ config }: Context, evidence: Evidence): Evidence {
  const missing = config.owedServices.filter((name) => !evidence.services.some((record) => record.name === name));
  const added = missing.map((name) => ({ ...newRecord(name), mustPass: true }));
  return added.length > 0 ? { ...evidence, services: [...evidence.services, ...added] } : evidence;
}

/** Adds the new crashes. One on a new host restarts its service's healthy time. */
function withCrashes({ snapshot, rollout }: Context, evidence: Evidence): Evidence {
  const counted = new Set(evidence.crashes.map(({ task }) => task));
  const fresh = snapshot.workload.crashes.filter(({ task }) => !counted.has(task));
  if (fresh.length === 0) return evidence;
  const isOld = ({ host }: Crash): boolean => rollout.hosts[host]?.side === 'old';
  const records = recordsOf(evidence);
  for (const { service, revision } of fresh.filter(isOld)) {
    const record = records.get(service) ?? newRecord(service);
    const counts = new Map(record.old.crashes);
    counts.set(revision, (counts.get(revision) ?? 0) + 1);
    records.set(service, { ...record, old: { ...record.old, crashes: [...counts] } });
  }
  for (const { service, host } of fresh) {
    const record = records.get(service);
    if (record && rollout.hosts[host]?.side === 'new')
      records.set(service, { ...record, healthySeconds: 0, hasPassed: false });
  }
  const kept = fresh.map((crash) => ({ ...crash, reason: isOld(crash) ? '' : excerpt(crash.reason).slice(0, 500) }));
  const crashes = [...evidence.crashes, ...kept].sort((a, b) => a.at - b.at);
  return { ...evidence, services: [...records.values()], crashes: withinBounds(crashes) };
}

/**
 * Keeps the list small. The revision with the most crashes loses its oldest, so one loop cannot push out the others.
 */
function withinBounds(crashes: Crash[]): Crash[] {
  const byRevision = new Map<string, Crash[]>();
  for (const crash of crashes) byRevision.set(crash.revision, [...(byRevision.get(crash.revision) ?? []), crash]);
  const dropped = new Set<Crash | undefined>();
  while (crashes.length - dropped.size > CRASHES_KEPT)
    dropped.add([...byRevision.values()].reduce((a, b) => (b.length > a.length ? b : a)).shift());
  return crashes.filter((crash) => !dropped.has(crash));
}

/** Counts each service's tasks at a survey. The first count is the baseline, so it waits until every host is read. */
function withWork(context: Context, evidence: Evidence): Evidence {
  const services = ifKnown(context.snapshot.workload.services);
  const isBaseline = evidence.countedAt === undefined;
  if (!services || !context.snapshot.survey) return evidence;
  if (isBaseline && (context.groups.length === 0 || !seesAllWork(context, context.hosts.filter(isInService))))
    return evidence;
  const placed = tasksByService(context, context.hosts);
  const records = recordsOf(evidence);
  for (const service of services) {
    const all = placed.get(service.name) ?? [];
    const known = records.get(service.name) ?? newRecord(service.name);
    // The most tasks that the service has had at once on hosts other than the old ones.
    const mostOnNew = Math.max(known.mostOnNew, all.filter(({ host }) => host.side !== 'old').length);
    const { isDaemon, targetGroups, keepsTasks } = service;
    const described = { isDaemon, targetGroups, stopsFirst: !keepsTasks || undefined };
    records.set(service.name, withOldWork(context, { ...known, ...described, mostOnNew }, all));
  }
  return { ...evidence, countedAt: context.now, services: [...records.values()] };
}

/**
 * Updates what is known of a service on old hosts: its working revisions, its running time and its slowest start.
 * `countedAt` is when tasks were last counted, and is unset before the baseline.
 */
function withOldWork(context: Context, record: ServiceRecord, all: PlacedTask[]): ServiceRecord {
  const { countedAt = context.now } = context.rollout.evidence;
  const isBaseline = context.rollout.evidence.countedAt === undefined;
  const seconds = isBaseline ? BASELINE_SECONDS : ageOf(context, countedAt);
  const old = all.filter(({ host }) => host.side === 'old');
  // Work that was healthy before the refresh must be proven wherever it ran, but only old hosts give a crash rate.
  const found = isBaseline ? all.filter(({ host }) => host.side === 'old' || isInService(host)) : old;
  const healthy = found.flatMap(({ task: { revision, state } }) =>
    state.is === 'healthy' ? [{ revision, ...state }] : [],
  );
  const lasting = healthy.filter(({ since }) => isBaseline || ageOf(context, since) >= HEALTHY_AFTER_SECONDS);
  // For a revision that was deployed during the refresh, note the greatest age that it has reached on an old host.
  const deployed = new Map(record.deployed);
  for (const { revision, since } of isBaseline ? [] : lasting) {
    if (deployed.has(revision) || !record.trusted.includes(revision))
      deployed.set(revision, Math.max(deployed.get(revision) ?? 0, Math.round(ageOf(context, since))));
  }
  const slowest = healthy.reduce((most, { took = 0 }) => Math.max(most, took), record.slowestStart);
  return {
    ...record,
    trusted: [...new Set([...record.trusted, ...lasting.map(({ revision }) => revision)])],
    ...(deployed.size > 0 && { deployed: [...deployed] }),
    old: {
      ...record.old,
      seconds: Math.round(record.old.seconds + old.length * seconds),
      tasks: old.length || record.old.tasks,
    },
    slowestStart: Math.min(LONGEST_START_SECONDS, Math.round(slowest)),
    mustPass: record.mustPass || lasting.length > 0,
  };
}

/** Notes whether a host of the change has worked, and whether a standalone task has succeeded on one (`hasRunJob`). */
function withHosts(context: Context, evidence: Evidence): Evidence {
  const works = (host: Host): boolean => {
    const node = ifKnown(nodeOf(context, host));
    return isHealthy(host) && node !== undefined && !node.problem && !node.disconnected;
  };
  const isNew = (id: string): boolean => context.rollout.hosts[id]?.side === 'new';
  return {
    ...evidence,
    hostProven:
      evidence.hostProven ||
      context.groups.some((group) => group.hosts.some((host) => runsChange(group, host) && works(host))),
    hasRunJob: evidence.hasRunJob || context.snapshot.workload.ranJobs.some(isNew) || undefined,
  };
}
