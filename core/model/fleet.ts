// The types of the fleet file after loading: defaults applied, shorthands expanded, every duration in seconds. All of
// it is plain JSON, because a refresh stores its fleet's settings when it starts.
import type { EarlierEnvironment, Environment } from './environment.ts';
import type { Outcome } from './record.ts';

export type Tags = Record<string, string>;
export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

export const IMAGE_ID = /^ami-[0-9a-f]{8,17}$/;

/** Which AMIs the fleet may take: by name and tags, from an SSM parameter, or from an Image Builder pipeline. */
export interface ImageRule {
  name?: string;
  tags?: Tags;
  parameter?: string;
  pipeline?: string;
  owners: string[];
  minAge: number;
  maxAge?: number;
  exclude: string[];
}

/** An AWS resource or SSM parameter that is looked up at the start of each refresh. The user data can use its value. */
export type Lookup =
  | { efs: { creationToken?: string; tags?: Tags; id?: string; attribute: 'id' | 'dnsName' } }
  | { accessPoint: { tags: Tags } }
  | { securityGroup: { name?: string; tags?: Tags } }
  | { parameter: string };

export interface UserDataPart {
  /** As written in the fleet file; a key of `Deployment.files`. */
  path: string;
  /** Whether variables in the file are replaced with their values. */
  interpolate: boolean;
  contentType?: string;
  filename?: string;
  mergeType?: string;
}

export interface UserDataRule {
  /** Empty when the fleet keeps its current user data. */
  parts: UserDataPart[];
  multipart: boolean;
  gzip: boolean;
  vars: Record<string, Json>;
  /** The user data lint rules that the fleet has switched off. */
  ignoreLint: string[];
}

export const DEFAULT_BAKE_SECONDS = 900;

/** The fleet file's `rollout` section: how fast hosts are replaced, and what the new ones must show. */
export interface RolloutRule {
  minHealthyPercentage: number;
  /**
   * True if the fleet file sets `minHealthyPercentage` explicitly, which overrides the group's instance maintenance
   * policy.
   */
  setsMinimum?: boolean;
  /** Ignored if `batchSize` is set: the percentages to send to Auto Scaling are then computed from that. */
  maxHealthyPercentage: number;
  /** The most hosts that may be leaving the group at one time. */
  batchSize?: number;
  /** Seconds from one batch's last termination until the next batch may enter service. */
  pause: number;
  /**
   * The trial moves the work of some old hosts onto new ones before any old host is terminated. `required` defaults to
   * true if there is a trial and `minHealthyPercentage` is 100. Services in `except` need not be proven.
   */
  trial: { hosts: number | '100%'; duration: number; required?: boolean; except?: string[] };
  /**
   * Seconds for which new hosts are watched after the last old host is gone. If unset, they are watched for
   * `DEFAULT_BAKE_SECONDS` from the time that they first do work.
   */
  bakeTime?: number;
  /** Seconds that a new host has to pass its checks. The default depends on the AMI's platform. */
  readyTimeout?: number;
  drainTimeout: number;
  /** Whether a departing host waits for ECS tasks that belong to no service, or stops them at `drainTimeout`. */
  standaloneTasks: 'wait' | 'stop';
  /** How many new hosts may fail before the refresh rolls back. The default depends on the fleet's size. */
  maxFailures?: number;
  /**
   * Whether to roll out even if the fleet's checks cannot tell a broken host from a working one. Unset in a refresh
   * that an earlier release started, which counts as true.
   */
  acceptWeakProof?: boolean;
  alarms: string[];
}

/** The user's own shell command (`run`), Lambda function (`invoke`) or ECS task (`task`), run for a host. */
export type Step = {
  name: string;
  /** A `batch` step runs before each batch enters service, and cannot be a `task`. */
  when: 'launch' | 'terminate' | 'batch';
  timeout: number;
  onFailure: 'fail' | 'continue';
  /** True for a `terminate` step that moves the host's work away. */
  drains?: boolean;
} & (
  | { run: string }
  | { invoke: string }
  /** `roles` are the task definition's task and execution roles, which starting it must pass. */
  | { task: string; roles: string[] }
);

/** When automatic refreshes may start: for `duration` seconds from each time that `cron` matches. */
export interface Window {
  cron: string;
  duration: number;
  timezone: string;
}

export interface Fleet {
  name: string;
  group: { name: string } | { tags: Tags };
  /** Set if another tool creates the launch template's versions. Each is rolled unchanged, and `image` is not used. */
  follow?: 'latest';
  image: ImageRule;
  /** Whether refreshes of this fleet start by themselves, without being asked for. */
  automatic: boolean;
  cluster?: string;
  /** Role names or ARNs. */
  instanceRoles: string[];
  /** The launch templates that the service may change. If unset, it may change any. */
  launchTemplates?: { ids: string[] } | { tags: Tags };
  discover: Record<string, Lookup>;
  userData: UserDataRule;
  rollout: RolloutRule;
  steps: Step[];
  /** The fleets that must prove an AMI first, and for how many seconds each must then stay healthy on it. */
  after: { fleet: string; soak: number }[];
  /** The environments in which the fleet of the same name must prove an AMI first. */
  afterEnvironments?: EarlierEnvironment[];
  /**
   * For how many seconds after this fleet has proven an AMI a later environment may still be waiting to take it. Unset
   * if none follows.
   */
  awaitedFor?: number;
  window?: Window;
  /** Whoever started a refresh may also approve it, unless `allowSelf` is false. */
  approval?: { timeout: number; allowSelf?: boolean };
  /** The SSM parameter to which the fleet's proven AMI is written. */
  publish?: string;
}

/** The commands that can be sent to the deployed service. `webhook.actions` picks those that the webhook accepts. */
export const ACTIONS = [
  'start',
  'try',
  'plan',
  'status',
  'approve',
  'reject',
  'cancel',
  'rollback',
  'quarantine',
  'pause',
  'resume',
] as const;
export type CommandAction = (typeof ACTIONS)[number];

/** The bytes of every user data file, in base64, by path. */
export type Files = Record<string, string>;

/** Everything that one stack is deployed with: its fleets, their user data files, and the settings that they share. */
export interface Deployment {
  /** Left out where the file has no environments. `followers` are those that wait for this one to prove an AMI. */
  environment?: Environment & { followers: Environment[] };
  fleets: Fleet[];
  /** How many fleets may be replacing hosts at the same time. */
  maxConcurrent: number;
  permissionsBoundary?: string;
  notify?: { topic: string; outcomes: Outcome[] };
  slack?: { secret: string; channel: string; operators: string[] };
  webhook?: { secret: string; actions: CommandAction[] };
  files: Files;
}
