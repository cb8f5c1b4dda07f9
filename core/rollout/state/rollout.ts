// What the rollout remembers between polls. It is saved before a poll acts, so renaming a field or a value needs a
// migration. Times are epoch milliseconds. "The change" is the new AMI and user data. A "survey" is a poll that reads
// every host and task, where other polls read only the hosts that are changing. The "bake" is the time for which the
// new hosts are watched after the last replacement.

import type { RefreshTerms } from '../../aws/refreshes.ts';
import type { LaunchSetting } from '../../model/group.ts';
import type { Cause, Control, Warning } from '../../model/record.ts';
import type { Crash, Resources } from '../../orchestrators/types.ts';
import type { ActionType, Process } from '../actions.ts';
import type { Failure, Host } from './host.ts';

/** How the new hosts failed, which is what the control must be tested for. */
export interface FailedCheck extends Pick<Failure, 'check' | 'code' | 'afterSeconds' | 'services'> {
  group: string;
  /** When the refresh stopped because of this failure. */
  at: number;
  /** If set, only a task of this task definition revision can pass the control. */
  revision?: string;
  /** The share of the group's new hosts that failed it, of those that had passed or failed. */
  failedShare: number;
}

/** Something that the change has yet to show. `seconds` is the time that showing it takes. */
export type Requirement =
  /** A survey must read every new host and its tasks. */
  | { of: 'cluster-read' }
  /** A degraded host must recover, or a failed one must be replaced. */
  | { of: 'host-health' | 'replacement'; host: string }
  /** Another new host must stay healthy for longer than this failed one did. */
  | { of: 'outlive'; host: string; seconds: number }
  /** A task of the service must stay healthy on a new host. */
  | { of: 'service'; service: string; seconds: number; secondsLeft: number }
  | { of: 'no-crash'; service: string }
  /** The service's deployment limits must let ECS move its tasks off the old hosts. */
  | { of: 'movable'; service: string }
  | { of: 'alarm-data'; alarm: string };

/** The decision to stop going forward, and why. */
export interface Verdict {
  outcome: 'cancelled' | 'trial-passed' | 'rolled-back' | 'failed';
  cause?: Cause;
  /** The change is to be quarantined. A control that passes sets this, and one that fails takes it back. */
  blamesImage: boolean;
  /** Set if a control is needed: a fresh host of the old version goes through the same check, to settle the blame. */
  failedCheck?: FailedCheck;
  /** The control's result, once there is one. */
  control?: Control;
  /** New hosts that are already in service stay. */
  keepsNewHosts?: boolean;
}

/** The phase in which old hosts are drained so that their tasks run on new hosts that the gate still holds. */
export interface Trial {
  is: 'trial';
  group: string;
  since: number;
  /** When the trial first had a held host to move tasks to. */
  begunAt?: number;
  /** This trial comes before a later batch, and is only for the services that have not passed. */
  isRepeat?: boolean;
  /** Each service's healthy tasks from before the trial moved any. */
  healthy?: Batch['healthy'];
  /** A drain got stuck because its tasks found no room, so the trial drains no more hosts. */
  full?: boolean;
  /** When a service first had fewer healthy tasks than before the trial, with none starting on a new host. */
  shortSince?: number;
}

export type Phase =
  | Trial
  /** `deferred` are the services that the trial could not move. They do not hold up its batch. */
  | { is: 'rolling'; group: string; since: number; batch: Batch; deferred?: string[] }
  | { is: 'baking'; since: number }
  /**
   * A verdict has been reached. `stoppedAt` is when every instance refresh had ended and every launch setting was back.
   */
  | { is: 'stopping'; verdict: Verdict; since: number; stoppedAt?: number }
  /** New and failed hosts are being replaced with hosts of the old version. */
  | { is: 'returning'; verdict: Verdict; group: string; since: number; batch: Batch }
  /** The fleet is back on the old version, which is now put through the check that the change failed. */
  | { is: 'control'; verdict: Verdict; group: string; since: number }
  /** The temporary changes are being undone, the hooks last. */
  | { is: 'closing'; verdict?: Verdict; since: number }
  | { is: 'done'; verdict?: Verdict; since: number };

/**
 * `landing`: the tasks that the last batch moved are not all healthy again; `landed` lists the services that are.
 * `clear`: the next batch may begin. `open`: a batch is being admitted, and has room for `places` more hosts. `healthy`
 * holds each service's count of healthy tasks from before the batch moved any.
 */
export type Batch = { healthy: [service: string, tasks: number][] } & (
  | { is: 'landing'; since: number; landed: string[] }
  | { is: 'clear'; check?: BatchCheck }
  | { is: 'open'; places: number }
);

/** How far the `batch` steps have got: the user's own checks, which run before each batch. */
export interface BatchCheck {
  step: number;
  since: number;
  /** When the present round began or will begin, and the hosts that have passed in it. */
  roundAt: number;
  passed: string[];
  /** The latest failure in an earlier round, which is reported if the step times out. */
  failure?: { host: string; output?: string };
}

/** How far a group's launch setting has been switched: `forward` is the new version, and `back` the old one. */
export type LaunchSwitch =
  | { is: 'untouched' }
  | { is: 'pointing'; to: 'forward' | 'back' }
  /** `strayedAt` is when reads began to show another setting than the one that we set. */
  | { is: 'pointed'; to: 'forward' | 'back'; strayedAt?: number }
  /** The setting is left as it is now, because someone else chose it or the old one cannot be restored. */
  | { is: 'left' };

/** The Auto Scaling instance refresh that we have asked for on a group. */
export interface OurRefresh {
  /** The preferences that it was started with. */
  terms: RefreshTerms;
  requestedAt: number;
  /** When the first of a series of restarted instance refreshes was requested. */
  firstAt: number;
  /** The instance refreshes that existed before our request. They tell ours apart if the reply is lost. */
  earlierIds: string[];
  id?: string;
  /** DescribeInstanceRefreshes has listed it. */
  seen?: boolean;
  cancelled?: boolean;
  /** How many hosts were left to replace, and how many refreshes before it had replaced none. */
  outdated: number;
  fruitless: number;
}

/** What the old hosts' work needs of a new host. */
export interface HostRequirements {
  /**
   * For each instance type among the old hosts: the attributes that they all have and a service requires, their GPUs,
   * the most resources that one host's tasks took (`holds`), and a service to name in messages.
   */
  types: {
    type: string;
    attributes: [name: string, service: string][];
    gpus: number;
    holds: Resources;
    service: string;
  }[];
  /** The group launches several types, so one that no old host has may be meant to hold less. */
  isMixed: boolean;
  /** The services' placement constraints. Unset in a run that an earlier release began. */
  constraints?: Constraint[];
}

/** A service's placement constraint. */
export interface Constraint {
  service: string;
  expression: string;
  /** The attributes in it that may differ from one new host to the next, such as the zone. */
  varying: string[];
  /** The instance types that the fleet may launch, beside that of the host that is being checked. */
  otherTypes: string[];
}

/** How the old hosts booted, by their own reports. A launched host is compared with this. */
export interface BootBaseline {
  /** SSM cannot ask, so each host's console is read instead. */
  readsConsole?: boolean;
  /** The boot problems that the old hosts have too, by `BootProblem.id`. These fail no launched host. */
  problems: string[];
  /** A new host had one of those problems, so its boot showed nothing. */
  isWaived?: boolean;
  /** The network mount points that most old hosts have. */
  mounts: string[];
}

export interface GroupProgress {
  name: string;
  /** The group's desired capacity. Unset until the group is first read. */
  desired?: { atStart: number; lowest: number };
  launch: LaunchSwitch;
  /**
   * A launch setting that another tool chose. `safe` is the same without our change, once the workflow has made that.
   */
  theirs?: { setting: LaunchSetting; since: number; safe?: LaunchSetting; failure?: string };
  refresh?: OurRefresh;
  /** The `batch` steps that run before an instance refresh whose very start would terminate a host. */
  checkBeforeRefresh?: BatchCheck;
  /**
   * Whether launched hosts are asked for a report on their boot over SSM, or which hosts are being asked to decide
   * that.
   */
  bootCheck?: boolean | string[];
  /**
   * How far the search for `bootBaseline` has got. `among` is where it looks now, and `setback` why the last place gave
   * no answer.
   */
  bootSearch?: { among: 'old-hosts' | 'new-hosts' | 'consoles'; since: number; setback?: string };
  /** Set with `bootCheck`, except in a run that an earlier version began. */
  bootBaseline?: BootBaseline;
  /** The group's checks cannot tell a broken host from a working one, and the fleet file accepts that. */
  hasWeakProof?: boolean;
  needs?: HostRequirements;
  /** Target groups in which not even the current instances are healthy. */
  uncheckedTargets: string[];
  /** The rollback has given up replacing this group's new hosts. */
  wayBackFailed?: boolean;
  /** It gave up because the old version gives no working host, and no check has failed the new one. */
  prefersNewVersion?: boolean;
  /** When DescribeAutoScalingGroups first left the group out. */
  missingSince?: number;
  deleted?: boolean;
}

/**
 * A temporary change. It is saved before it is made, and undoing it restores only that field. The hooks are `made` once
 * our call has succeeded, and `seen` once a read has listed them.
 */
export type TemporaryChange = { group: string } & (
  | { of: 'hooks'; made?: boolean; seen?: boolean }
  /** `from` is the MaxSize to restore, and `to` holds every value that we have set. */
  | { of: 'max-size'; from: number; to: number[] }
  | { of: 'process'; name: Process }
  | { of: 'protection'; host: string; from: boolean }
  | { of: 'drain'; host: string }
  /** An empty group's desired capacity is raised to 1. `lastSet` is the last value that Auto Scaling took from us. */
  | { of: 'canary'; since: number; lastSet?: { desired: 0 | 1; at: number } }
);

/** A command, function call or task that runs for one host. */
export interface Job {
  host: string;
  /** Tells the job from the host's other jobs. */
  key: string;
  kind: 'run' | 'invoke' | 'task';
  /** When the job was first wanted. A time in the future delays its start. */
  since: number;
  /**
   * When the job was sent. It is saved first, because the token that finds the job after a lost reply is made from it.
   */
  askedAt?: number;
  /** The command ID, execution ARN or task ID. */
  ref?: string;
  /** Why the last try gave no answer. `ours` is true if the fault was this service's, and not the host's. */
  setback?: { why: string; at: number; ours: boolean; denied?: boolean };
}

/** What the rollout has learned of one ECS service. */
export interface ServiceRecord {
  name: string;
  isDaemon: boolean;
  /** A drain may stop its tasks before their replacements run. */
  stopsFirst?: boolean;
  targetGroups: string[];
  /**
   * The task definition revisions that have been healthy on an old host. Only their crashes count against a new host.
   */
  trusted: string[];
  /**
   * The revisions deployed during the refresh, with the longest that a task of each has been healthy on an old host.
   */
  deployed?: [revision: string, seconds: number][];
  /**
   * The service's record on old hosts, including the hour before the refresh. `seconds` adds up the running time of all
   * its tasks there, and `tasks` is how many they last ran.
   */
  old: { crashes: [revision: string, count: number][]; seconds: number; tasks?: number };
  /** The longest that a task took to turn healthy on an old host, in seconds. */
  slowestStart: number;
  /** The most of its tasks that launched hosts have run at once. */
  mostOnNew: number;
  /** The service was healthy before the refresh, so the change is not proven until it has passed on a new host. */
  mustPass: boolean;
  /** When a task of it was first seen healthy on a new host. */
  firstRanAt?: number;
  /**
   * For how long `timedTask` has been healthy on a new host, plus the time of the earlier revisions that it replaced.
   * A crash on a new host sets it back to 0.
   */
  healthySeconds: number;
  /** The service's oldest healthy task on a new host at the last survey. */
  timedTask?: { id: string; revision: string };
  /** The longest that any one task has been healthy on a new host. */
  longestTaskSeconds?: number;
  /** `healthySeconds` has been long enough. A crash on a new host takes this back. */
  hasPassed: boolean;
  /** Crashes before this time stopped by themselves, and no longer count. */
  recoveredAt?: number;
}

/** What the rollout has seen for and against the change. */
export interface Evidence {
  /** When a survey last counted the services' tasks. Unset until one has seen every host in service. */
  countedAt?: number;
  /** The survey up to which the services' `healthySeconds` have been added up. */
  timedAt?: number;
  services: ServiceRecord[];
  /** The latest crashes on all hosts, oldest first. */
  crashes: Crash[];
  /** A host on the new version has passed its checks. */
  hostProven: boolean;
  /** A standalone task has exited with 0 on a new host. */
  hasRunJob?: boolean;
  /** A service that had healthy tasks has been seen with none. */
  hadOutage?: boolean;
}

export interface Call {
  /** The call's name in messages. It is also the key that tells it from other calls. */
  what: string;
  /** Unset for a read. */
  action?: { type: ActionType; group: string };
  /** A read that the rollout needs in either direction. */
  isEssentialRead?: boolean;
}

/** A read or an action that has failed at each try from `since` to `at`. */
export interface FailingCall extends Call {
  since: number;
  at: number;
  why: string;
  kind: 'denied' | 'invalid' | 'other';
}

/** A host has passed its checks (`proven`), or has no task left (`drained`). */
export type Milestone = 'proven' | 'drained';

export interface Clock {
  polledAt: number;
  /** When the rollout last made progress: a host changed state, the phase changed, or a requirement was met. */
  movedAt: number;
  /** When the next survey is due. */
  surveyAt: number;
  /** Times the next lifecycle action heartbeat for the hosts that our hooks hold. */
  heartbeatAt: number;
  /** When the bake first began. */
  bakingAt?: number;
  /** When a run of crashes last ended by itself, which starts the bake again. */
  bakeRestartedAt?: number;
  /** When the bake ended. Only the removal of a canary, the one host launched in an empty group, comes after that. */
  bakedAt?: number;
  /** How many seconds AWS took to list an instance refresh that we had started. */
  readLag: number;
  /**
   * How many seconds hosts take to reach each milestone: more than `notBefore`, and at most `by`. This paces the polls.
   */
  timings: Partial<Record<Milestone, { notBefore: number; by: number }>>;
}

export interface Rollout {
  phase: Phase;
  groups: GroupProgress[];
  hosts: Record<string, Host>;
  jobs: Job[];
  /** The journal of temporary changes that are in place, or about to be. */
  undo: TemporaryChange[];
  evidence: Evidence;
  /**
   * What the last survey found that the change has yet to show. `since` is when the wait began, whatever it was for
   * then, and `longestSeconds` is the longest time that any of its requirements takes. The deadline is made from both.
   */
  inconclusive?: { waitingFor: Requirement; since: number; longestSeconds?: number };
  /** The calls that are failing now. */
  troubles: FailingCall[];
  /** When each alarm was first listed, last listed, and last OK. */
  alarms: { name: string; since?: number; readAt: number; okAt?: number }[];
  /** What the code that reads ECS keeps between polls, to save calls. */
  orchestrator?: unknown;
  clock: Clock;
  warnings: Warning[];
  waitingFor?: string;
  /** How many old hosts were terminated while going forward. */
  replaced: number;
  /** IDs of terminated hosts that ran at the start, and were dropped from `hosts` to keep the document small. */
  forgotten: string[];
  /** Instances in service and their tasks, at each change that a poll saw. */
  samples: { at: number; inService: number; tasks?: number }[];
}

export function newRollout(groups: string[], now: number): Rollout {
  return {
    phase: { is: 'trial', group: groups[0] ?? '', since: now },
    groups: groups.map((name) => ({ name, launch: { is: 'untouched' }, uncheckedTargets: [] })),
    hosts: {},
    jobs: [],
    undo: [],
    evidence: { services: [], crashes: [], hostProven: false },
    troubles: [],
    alarms: [],
    clock: { polledAt: now, movedAt: now, surveyAt: now, heartbeatAt: now, readLag: 0, timings: {} },
    warnings: [],
    replaced: 0,
    forgotten: [],
    samples: [],
  };
}

export const newBatch = (now: number): Batch => ({ is: 'landing', since: now, healthy: [], landed: [] });

/** Why the rollout has stopped going forward. Undefined while it has not. */
export function verdictOf({ phase }: Pick<Rollout, 'phase'>): Verdict | undefined {
  return 'verdict' in phase ? phase.verdict : undefined;
}

/** The hosts that run the change or have run it, including those that are gone. */
export function newHostsOf({ hosts }: Pick<Rollout, 'hosts'>): Host[] {
  return Object.values(hosts).filter(({ side }) => side === 'new');
}

/** The group whose hosts are being replaced. */
export function currentGroup({ phase }: Pick<Rollout, 'phase'>): string | undefined {
  return 'group' in phase ? phase.group : undefined;
}

/** The check that the old version has yet to be put through, if any. */
export function awaitedControl(rollout: Pick<Rollout, 'phase'>): FailedCheck | undefined {
  const verdict = verdictOf(rollout);
  return verdict?.control ? undefined : verdict?.failedCheck;
}
