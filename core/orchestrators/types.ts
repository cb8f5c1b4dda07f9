// What the rollout needs from an orchestrator: the system, such as ECS, that places tasks on the hosts. Times are epoch
// milliseconds. A "survey" is a poll that reads every host and task. Other polls read only the hosts that are changing.
import type { Read, Reader } from '../model/read.ts';
import type { RollbackCode } from '../model/record.ts';

export interface Resources {
  cpu: number;
  /** In MiB. */
  memory: number;
  gpus: number;
}

/** A host, as the orchestrator sees it. In ECS, that is a container instance. */
export interface Node {
  /**
   * `absent`: not registered. `joining`: registering. `refused`: registration has failed for good. `open`: takes tasks
   * (ACTIVE in ECS). `closed`: draining. `unmanaged`: the fleet has no orchestrator.
   */
  standing: 'absent' | 'joining' | 'refused' | 'open' | 'closed' | 'unmanaged';
  /** Why a host that is absent, joining or refused cannot work. The symptom ends a sentence about the host. */
  problem?: { code: RollbackCode; symptom: string; output?: string };
  /** The host has registered, but its agent is disconnected, so no task can be started or stopped on it. */
  disconnected: boolean;
  /** The number of tasks that are meant to run on the host. Those that are stopping are not counted. */
  load: number;
  /** The host belongs to a capacity provider, which may resize its group and set its scale-in protection. */
  scaled?: boolean;
  /** The resources and attributes that the host registered. `values` holds the attributes that have a value. */
  offers?: Resources & { attributes: string[]; values?: Record<string, string> };
  /** The resources that the host's tasks have reserved. */
  uses?: Resources;
}

export interface Task {
  id: string;
  /**
   * A `step` is a task that fleet-refresh started for one of the user's own checks or clean-ups (`steps` in the fleet
   * file).
   */
  kind: 'replica' | 'daemon' | 'standalone' | 'step';
  /** Empty unless it is a replica or a daemon. */
  service: string;
  revision: string;
  /** A `starting` task is not healthy, at least not yet. `status` says why, and `running` whether it has started. */
  state:
    | { is: 'starting'; since: number; status: string; running: boolean }
    /**
     * Healthy by its containers' checks and its target groups. `took` is the seconds since its creation, if this read
     * saw that.
     */
    | { is: 'healthy'; since: number; took?: number }
    | { is: 'stopping' };
}

/** A service's task that stopped by itself or failed a health check. */
export interface Crash {
  task: string;
  host: string;
  service: string;
  revision: string;
  at: number;
  /** How many seconds the task ran, or 0 if it never started. */
  ranFor: number;
  /** The seconds from the task's creation to its crash. */
  lived: number;
  reason: string;
}

export interface ClusterService {
  name: string;
  isDaemon: boolean;
  desired: number;
  running: number;
  /**
   * A drain stops none of its tasks before the replacement runs: its minimumHealthyPercent is at least 100.
   * https://docs.aws.amazon.com/AmazonECS/latest/developerguide/container-instance-draining.html
   */
  keepsTasks: boolean;
  /** Its deployment limits let ECS neither stop one of its tasks nor start another, so no drain can move one. */
  isImmovable?: boolean;
  /** The ARNs of the service's target groups. A host with no task of the service cannot be healthy in them. */
  targetGroups: string[];
  /** The attributes that a host must have to run its tasks. */
  requires: string[];
  /** Expressions that a host must meet to take its tasks. */
  constraints?: string[];
  /** The revision from which it starts tasks now. During a deploy, tasks of earlier ones still run. */
  revision?: string;
  /** The service's latest event, which is quoted when its tasks do not move. */
  event?: string;
}

/** One read of the cluster. Maps are by instance ID, and leave out the hosts for which the replies were incomplete. */
export interface Workload {
  nodes: Read<Map<string, Node>>;
  /** All of a host's tasks that have not stopped. */
  tasks: Read<Map<string, Task[]>>;
  /**
   * The crashes since the last read. One is repeated while its task is stopping. A first read gives the last hour's.
   */
  crashes: Crash[];
  /** Hosts on which a standalone task has exited with 0 since the last read. */
  ranJobs: string[];
  /** The services that have tasks on the hosts. While they are unknown, so is the health of tasks. */
  services: Read<ClusterService[]>;
}

export interface ClusterReadPlan {
  now: number;
  /** A survey reads every host's tasks. Any other poll reads only those of `draining` hosts that may be empty. */
  survey: boolean;
  /** Every host that still exists. */
  hosts: string[];
  /**
   * The hosts whose registration is read in this poll: all of them in a survey, and otherwise those that are changing.
   */
  close: string[];
  draining: string[];
  /**
   * The hosts that wait at our launch hook in a trial or a control. Their tasks are described at every survey, even
   * those that were healthy before.
   */
  onTrial: string[];
  /** Hosts that are so late to register that other clusters are searched for them. */
  late: string[];
  /** Services to describe even if they have no task on the hosts. */
  services: string[];
}

export type TaskResult = { ended: false } | { ended: true; succeeded: boolean; reason: string };

export interface Orchestrator {
  observe(readPlan: ClusterReadPlan, read: Reader): Promise<Workload>;
  /**
   * JSON to store and hand back at the next poll. It saves most reads, and exposes replies that leave something out.
   */
  memory(): unknown;
  setDraining(hosts: string[], draining: boolean): Promise<void>;
  /**
   * Deregisters a host that is about to go, so that no more tasks are placed on it. `force` does so even if it has
   * tasks.
   */
  remove(host: string, force: boolean): Promise<void>;
  /** The task's ID, or why it was not started. `token` finds it again if the reply is lost. */
  startTask(host: string, definition: string, token: string): Promise<{ id: string } | { refused: string }>;
  findTask(host: string, token: string): Promise<string | undefined>;
  readTasks(ids: string[]): Promise<Map<string, TaskResult>>;
  /** Leaves the task running while it has task protection. */
  stopTask(id: string, reason: string): Promise<void>;
}
