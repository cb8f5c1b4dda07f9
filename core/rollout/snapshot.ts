// What one poll of a rollout plans to read from AWS (`ReadPlan`), and what it has read (`Snapshot`). The poll decides
// what to do from the snapshot alone. A `Read` is a value that is unknown if its call failed or was not made, and a map
// lacks the entries that could not be read.

import type { Alarm } from '../aws/alarms.ts';
import type { FailedLaunch, Interruption, TerminationCause } from '../aws/evidence.ts';
import type { Refresh } from '../aws/refreshes.ts';
import type { Target } from '../aws/targets.ts';
import type { HostReport } from '../host-report/report.ts';
import type { Group, Instance } from '../model/group.ts';
import type { Read } from '../model/read.ts';
import type { ClusterReadPlan, Workload } from '../orchestrators/types.ts';
import type { Call, FailingCall, Job } from './state/rollout.ts';

export interface CancelRequest {
  by: string;
  reason?: string;
  /** The `rollback` command asked, so the new hosts that are in service go too. */
  rollback?: true;
}

/** The groups and their instances. They are read first, because they say which hosts there are to ask about. */
export interface GroupListing {
  now: number;
  /** By name. */
  groups: Read<Map<string, Group>>;
  /** By group name. */
  warmPools: Map<string, Read<Instance[]>>;
}

/**
 * What a poll must read after the groups. `targetGroups` holds ARNs, and the other lists of strings hold instance IDs.
 */
export interface ReadPlan {
  groups: GroupReadPlan[];
  /** What to read of the ECS cluster. */
  workload: ClusterReadPlan;
  ssmAgents: string[];
  statusChecks: string[];
  /** Hosts whose boot is judged from their console output, because SSM cannot reach them. */
  consoles: string[];
  targetGroups: string[];
  /**
   * Failed hosts whose diagnostics are still to be collected: the console output, and EC2's reason for stopping them.
   */
  failedHosts: string[];
}

export interface GroupReadPlan {
  name: string;
  refreshes: boolean;
  hooks: boolean;
  failedLaunchesSince?: number;
  /** Instances that have left the group, and whose cause of termination is not yet known. */
  terminated: string[];
  /** An AMI to check, because the group is about to be pointed back at it. */
  oldImageId?: string;
}

export interface GroupReads {
  refreshes: Read<Refresh[]>;
  hooks: Read<string[]>;
  failedLaunches: Read<FailedLaunch[]>;
  terminationCauses: Read<Map<string, TerminationCause>>;
  oldImageGone: Read<boolean>;
}

/**
 * How a job stands: an SSM command, function call or ECS task that runs for one host. `ref` is its ID in AWS. `report`
 * is the host's description of its boot and mounts, if the job asked for that.
 */
export type JobResult =
  /** The reply to the job's start was lost, and AWS does not list the job. */
  | { status: 'missing' }
  | { status: 'running' | 'passed'; ref: string; report?: HostReport }
  | { status: 'failed'; output?: string }
  /**
   * The job was interrupted before it gave a result. `ours` is true if the fault was fleet-refresh's, not the host's.
   */
  | { status: 'cut-off'; why: string; ours: boolean };

export interface Diagnostics {
  console: string;
  /** Set if something other than a failure ended the instance, such as a Spot reclaim or a person. */
  interruption?: Interruption;
}

/** How a read or an action went. */
export type CallOutcome = Call & { failure?: Pick<FailingCall, 'why' | 'kind'> };

export interface Snapshot extends GroupListing {
  /** A survey reads every host and task. Other polls read only the hosts that are changing. */
  survey: boolean;
  cancel: Read<CancelRequest | undefined>;
  alarms: Read<Map<string, Alarm>>;
  /** By group name. */
  byGroup: Map<string, GroupReads>;
  /** The ECS cluster's container instances, tasks and services. */
  workload: Workload;
  /** By instance ID: whether its SSM agent is online, and whether it passes EC2's status checks. */
  online: Read<Map<string, boolean>>;
  statusChecks: Read<Map<string, boolean>>;
  /** By instance ID. Null until the console shows that cloud-init has ended. */
  consoles: Read<Map<string, HostReport | null>>;
  /** By `jobId`. */
  jobs: Map<string, JobResult>;
  /** By target group ARN, then instance ID. */
  targets: Map<string, Read<Map<string, Target>>>;
  diagnostics: Map<string, Diagnostics>;
  /** How each of this poll's reads went. */
  attempts: CallOutcome[];
}

export const jobId = ({ host, key }: Pick<Job, 'host' | 'key'>): string => `${host} ${key}`;
