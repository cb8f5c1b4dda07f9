// The input of the code that checks, watches or drains a single host during a rollout: this poll's reads of the host,
// and the facts about its group. A host's "report" is the output of an SSM command that describes its boot and mounts.
import type { Target } from '../../aws/targets.ts';
import type { HostReport } from '../../host-report/report.ts';
import type { Instance } from '../../model/group.ts';
import type { Read } from '../../model/read.ts';
import { entryOf, ifKnown, known, NOT_READ } from '../../model/read.ts';
import type { ClusterService, Node, Task } from '../../orchestrators/types.ts';
import type { RolloutConfig } from '../config.ts';
import { type Context, type GroupContext, instancesOf, nodeOf, tasksOf } from '../context.ts';
import type { Effect } from '../effects.ts';
import { actionOf, longFailingCalls } from '../failing-calls.ts';
import type { JobResult } from '../snapshot.ts';
import { jobId } from '../snapshot.ts';
import type { Host } from '../state/host.ts';
import type { BootBaseline, HostRequirements, Job } from '../state/rollout.ts';
import { type GroupProgress, type Rollout, verdictOf } from '../state/rollout.ts';

/** What this poll read of one host. */
export interface HostObservation {
  now: number;
  /** The host as its group lists it. Unset in the warm pool. */
  instance?: Instance;
  /** The host as ECS sees it: its container instance. */
  node: Read<Node>;
  tasks: Read<Task[]>;
  services: Read<ClusterService[]>;
  /** Whether its SSM agent is online. */
  online: Read<boolean>;
  passesStatusChecks: Read<boolean>;
  /** What its EC2 console output says of its boot. Null until that output shows that the boot has ended. */
  console: Read<HostReport | null>;
  /** Its health in each of `GroupFacts.targetGroups`. The target is undefined where it is not registered. */
  targets: Read<[arn: string, target: Target | undefined][]>;
  /** The commands, function calls and ECS tasks that are being run for the host. */
  jobs: { job: Job; result: Read<JobResult> }[];
}

/** What holds for every host of a group. */
export interface GroupFacts {
  config: RolloutConfig;
  /** The refresh has failed or was cancelled, and is undoing its changes. */
  goingBack: boolean;
  /** A person has asked for a cancel or a rollback, which nothing may hold up for long. */
  isStopRequested?: boolean;
  /** Our lifecycle hooks are on the group. */
  gated: boolean;
  /**
   * Whether launched hosts are asked for a report. This is decided by first sending the command to old hosts, to see
   * whether it works in this group. Unset until it has been decided.
   */
  bootCheck?: boolean;
  /** The boot problems and mounts of the old hosts, with which a launched host is compared. */
  bootBaseline?: BootBaseline;
  /**
   * True if the old hosts sent no report, so that new hosts or console output are being tried to decide `bootCheck`.
   */
  hasAskedOldHosts?: boolean;
  /** A host that this refresh launched in the group has passed its checks. */
  hasProvenHost?: boolean;
  /** The attributes and resources that the old hosts' tasks need. Unset until all those tasks have been read. */
  needs?: HostRequirements;
  /** The ARNs of the target groups in which the host itself must be healthy. */
  targetGroups: string[];
  /** A read has been failing for so long that the rollback goes on without it. */
  goesBackWithoutReads: boolean;
  /** ECS is replacing tasks that were drained or have crashed, so it may place one on any host that registers. */
  tasksAreMoving: boolean;
  /** The group has its desired capacity in service. */
  atFullStrength: boolean;
  /** Whether the service runs well on the hosts that stay, and has no room there for another task. */
  hasFilledFleet(service: string): boolean;
}

/** A host's next state, and what has to be done for it. */
export interface HostUpdate {
  host: Host;
  effects: Effect[];
}

/**
 * The target groups in which a host must be healthy itself. Those of an ECS service are left out: ECS registers tasks
 * in them, and a host with no such task is not a target. Those in which not even the old hosts are healthy
 * (`uncheckedTargets`) are left out too.
 */
export function targetGroupsOf({ evidence }: Rollout, progress: GroupProgress, attached: string[]): string[] {
  const exempt = [...progress.uncheckedTargets, ...evidence.services.flatMap(({ targetGroups }) => targetGroups)];
  return attached.filter((arn) => !exempt.includes(arn));
}

/** Gives a function that picks out what was read of one host. */
export function hostObserver(context: Context, group: GroupContext): (host: Host) => HostObservation {
  const { snapshot, rollout, now } = context;
  const instances = instancesOf(group);
  const arns = targetGroupsOf(rollout, group.progress, group.group.targetGroupArns);
  const reads = arns.map((arn) => snapshot.targets.get(arn) ?? NOT_READ);
  const targetsOf = ({ id }: Host): Read<[string, Target | undefined][]> =>
    reads.find((read) => !read.known) ?? known(arns.map((arn, n) => [arn, ifKnown(reads[n] ?? NOT_READ)?.get(id)]));
  const jobs = new Map<string, HostObservation['jobs']>();
  for (const job of rollout.jobs)
    jobs.set(job.host, [...(jobs.get(job.host) ?? []), { job, result: entryOf(known(snapshot.jobs), jobId(job)) }]);
  return (host) => ({
    now,
    instance: instances.get(host.id),
    node: nodeOf(context, host),
    tasks: tasksOf(context, host),
    services: snapshot.workload.services,
    online: entryOf(snapshot.online, host.id),
    passesStatusChecks: entryOf(snapshot.statusChecks, host.id),
    console: entryOf(snapshot.consoles, host.id),
    targets: targetsOf(host),
    jobs: jobs.get(host.id) ?? [],
  });
}

/** True during a rollback once some read has failed for ten minutes. The rollback then stops waiting for reads. */
export function goesBackWithoutReads({ rollout }: Context): boolean {
  // A rollout has a verdict once it has decided to go back. A failing call with no action is a read.
  return verdictOf(rollout) !== undefined && longFailingCalls(rollout).some((failingCall) => !actionOf(failingCall));
}
