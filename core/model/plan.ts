// What the planning of a refresh finds out and hands to the rollout, the part that replaces hosts. Planning ends with
// preflight, the read-only checks that can refuse a refresh. All of this is stored with the refresh, so it is plain
// JSON and holds no user data.
import type { LaunchSetting } from './group.ts';
import type { Warning } from './record.ts';

export type Platform = 'linux' | 'windows' | 'bottlerocket';

/** What a group launched before a refresh, by group name, with its versions as numbers. */
export type RestorePoint = Record<string, Destination>;

/** Versions of a fleet's launch templates. */
export interface Versions {
  /** Version numbers, by launch template ID. */
  numbers: Record<string, number>;
  /**
   * A digest of the versions' content. If the refresh builds on these versions with an AMI of its own choice, that
   * AMI's ID is appended. A version that is created again with the same content has the same digest.
   */
  digest: string;
}

/** What a refresh rolls out: an AMI, on the given launch template versions or else on those that the groups use. */
export interface Change {
  imageId: string;
  versions?: Versions;
}

/**
 * What the first step of a refresh looks up in AWS: the change to roll out, the groups, and the user data's variables.
 */
export interface Discovery extends Change {
  /** The names of the fleet's groups, in the order in which they are refreshed. */
  groups: string[];
  /** The values of the fleet's `discover` lookups, such as a file system's ID, by variable name. */
  variables: Record<string, string>;
  /** Set for the `rollback` command, which restores these settings and renders no user data. */
  restorePoint?: RestorePoint;
  /** True if the fleet keeps the AMI that it runs, whichever AMI the fleet file's `image` would select. */
  keepsImage?: boolean;
}

/** What a version's user data is expected to do, which the checks of a new host then verify. */
export interface UserDataExpectations {
  /** The mount points at which the user data certainly mounts a network file system. */
  networkMounts: string[];
  /** The old hosts' mount points that the user data no longer mounts. A `*` matches any text. */
  droppedMounts: string[];
  /** True if the user data may mount a network file system, even if `networkMounts` cannot say where. */
  mountsFileSystem: boolean;
  /** True if the script's last command is cfn-signal. */
  endsWithSignal: boolean;
  hasSeveralScripts: boolean;
  /** True if a Windows script does more work after it has joined its ECS cluster. Older stored plans lack this. */
  runsPastJoining?: boolean;
}

export type PlannedCheck = 'cloud-init' | 'console' | 'launch-agent' | 'ecs' | 'steps' | 'targets' | 'status-checks';

export interface GroupPlan {
  name: string;
  desired: number;
  /** How many instances differ from what the refresh would launch; all of them with `force`. */
  outdated: number;
  batchSize: number;
  /** The checks that preflight expects each new host of this group to go through. */
  proofs: PlannedCheck[];
  /**
   * What the new user data (`forward`) and the current one (`back`) are expected to do. Older stored plans lack this.
   */
  duties?: { forward: UserDataExpectations; back: UserDataExpectations };
}

/** The result of preflight: what the refresh would change. */
export interface Plan {
  imageId: string;
  imageName?: string;
  /**
   * For a fleet with several launch templates whose versions another tool makes (`follow: latest`): the AMIs that new
   * instances get besides `imageId`, if any.
   */
  otherImageIds?: string[];
  /** What most instances run, or what the first group would launch if there are none. */
  previousImageId?: string;
  platform: Platform;
  /** A digest of the user data that new instances get, whether rendered or kept. Gzipped data is unpacked first. */
  userDataDigest: string;
  userDataChanges: boolean;
  /** The top-level launch template fields that differ from what the instances run. Older stored plans lack it. */
  changes?: string[];
  /** False when no instance and no group's setting differs from what the refresh would launch. */
  hasWork: boolean;
  groups: GroupPlan[];
  warnings: Warning[];
}

/** A launch setting to roll a group onto. Its versions are numbers, never $Latest or $Default. */
export interface Destination {
  setting: LaunchSetting;
  /** The AMI that it launches. */
  imageId: string;
  /**
   * Whether an instance refresh onto this setting can use skip matching, which leaves up-to-date instances alone.
   * https://docs.aws.amazon.com/autoscaling/ec2/userguide/asg-instance-refresh-skip-matching.html
   */
  skipMatching: boolean;
}

/** The launch settings of a refresh, once its launch template versions have been created. */
export interface LaunchChange {
  /** For each group, by name: the setting to roll onto, and the setting that its instances ran, for a rollback. */
  groups: Record<string, { forward: Destination; back: Destination }>;
}

/** Versions are compared by content, because another tool can create the same version again under a new number. */
export function isSameChange(a: Change, b: Change): boolean {
  return (a.versions?.digest ?? a.imageId) === (b.versions?.digest ?? b.imageId);
}

export function describeVersions({ numbers }: Pick<Versions, 'numbers'>): string {
  return Object.entries(numbers)
    .map(([id, number]) => `version ${number} of ${id}`)
    .join(' and ');
}
