// What the Lambda function that runs operators' commands takes and returns. Times are ISO 8601, so that a result can be
// printed as it is.
import type { CommandAction } from '../../model/fleet.ts';
import type { RefreshRecord, Trigger } from '../../model/record.ts';
import type { RunView } from '../../rollout/view.ts';

/** What an operator asks for: an action and its options. */
export interface CommandInput {
  action: CommandAction;
  /** Left out, `status`, `pause` and `resume` mean every fleet. */
  fleet?: string;
  /**
   * The AMI to roll, to go back to, to quarantine or to look for. For `approve` and `reject`, the AMI that the person
   * was shown.
   */
  imageId?: string;
  /** Limits `approve`, `reject`, `cancel` and `rollback` to the refresh that the person was shown. */
  runId?: string;
  /** Roll out the other changes on the AMI that the fleet already runs. */
  keepImage?: boolean;
  /** The version of the group's launch template to build on. */
  version?: number;
  /** Replace every instance, even those that are up to date. */
  force?: boolean;
  ignoreQuarantine?: boolean;
  /** Queue until the fleet's cluster and a `maxConcurrent` slot are free, instead of being refused as busy. */
  awaitTurn?: boolean;
  /** For `rollback`: check it, and change nothing. */
  dryRun?: boolean;
  /** For `quarantine`: also take every fleet off the AMI. */
  rollback?: boolean;
  /** For `quarantine`: end the AMI's quarantines and withdrawals (see `StandingStatus`) instead. */
  lift?: boolean;
  /** When a pause ends by itself. */
  until?: string;
  reason?: string;
}

export interface Command {
  /** The command's input. The field keeps the name `order`, because installed copies of the command line send that. */
  order: CommandInput;
  /** Who sent the command. This goes into the refresh record. */
  by: string;
  trigger: Exclude<Trigger, 'event' | 'schedule'>;
  /** Commands with the same ID act once. */
  requestId: string;
  /** A Slack response URL to which the result is posted. */
  replyTo?: string;
}

/** `message` is one line for people. */
export type CommandResult = Declined | Started | Done | StatusReport;

/** Nothing was changed: the input is invalid (`bad-input`), or does not fit what the fleet is doing (`conflict`). */
export interface Declined {
  result: 'bad-input' | 'conflict';
  message: string;
}

/** From `start`, `try`, `plan` and `rollback`. The execution's output is the record. */
export interface Started {
  result: 'started';
  message: string;
  runId: string;
  execution: string;
}

export interface Done {
  result: 'done';
  message: string;
  /** The refresh that was approved, rejected or cancelled. */
  runId?: string;
  /** The refreshes that a quarantine is rolling back, and the rollbacks that it started. */
  runs?: AffectedRun[];
}

export interface AffectedRun {
  fleet: string;
  runId: string;
  execution: string;
}

export interface StatusReport {
  result: 'status';
  message: string;
  account: string;
  region: string;
  fleets: FleetStatus[];
  /** The instances that run the AMI that the command named. */
  instances?: InstanceStatus[];
  image?: {
    imageId: string;
    /** False if EC2 does not list it, nothing runs it and no fleet has a record of it. */
    known: boolean;
    /** The fleets with a group that would launch it. */
    launchedBy: string[];
    standings: StandingStatus[];
  };
}

/**
 * One fact that a fleet has stored about an AMI, with its time, author and reason. The AMI is `tried` once a refresh to
 * it has ended, and `proven` once the fleet's workload has run well on it. It is `withdrawn` if the fleet or its SSM
 * parameter was set back to an older AMI, and `quarantined` if a refresh or a person found it bad.
 */
export interface StandingStatus {
  /** Null for a quarantine of every fleet. */
  fleet: string | null;
  standing: 'tried' | 'proven' | 'withdrawn' | 'quarantined';
  at: string;
  by?: string;
  reason?: string;
}

export interface InstanceStatus {
  /** Null for a group outside the fleet file. */
  fleet: string | null;
  group: string;
  instanceId: string;
  /** The EC2 instance state. An instance in a warm pool may be `stopped`. */
  state: string;
}

export interface FleetStatus {
  fleet: string;
  groups: GroupStatus[];
  /** The fleet runs an AMI that is older than `image.maxAge`. */
  overdue: boolean;
  /** The fleets that it comes after. */
  after?: string[];
  /** The AMI that going back would need, and whether EC2 can still launch it. */
  rollback?: { imageId: string; available: boolean };
  /** Mistakes that fail nothing, such as an `after` that can never be met. */
  warnings?: string[];
  /** The AMI that automatic triggers take next, if any. */
  nextImageId?: string;
  /**
   * For a fleet with `follow`, which rolls out the launch template versions that another tool makes: the versions that
   * automatic triggers take next, by template ID.
   */
  nextVersions?: Record<string, number>;
  /** Unset if nothing keeps automatic triggers from starting `nextImageId`. */
  blocker?: Blocker;
  pause?: { by: string; reason?: string; since: string; until?: string };
  run?: RunStatus;
  /** The newest record, other than of a dry run or one that found nothing to do. */
  last?: Pick<RefreshRecord, 'id' | 'kind' | 'trialOnly' | 'outcome' | 'imageId' | 'endedAt' | 'cause'>;
}

export interface GroupStatus {
  name: string;
  desired: number;
  /** Most instances first. An empty group lists what it would launch, with 0 instances. */
  images: ImageStatus[];
  drift: Drift[];
  /** The quarantined, withdrawn or excluded AMIs that the group runs or would launch. */
  barred: RestrictedImage[];
  /** An AMI is older than `image.maxAge`. */
  overdue: boolean;
}

/** An AMI that a group runs or would launch, and should not. */
export interface RestrictedImage {
  imageId: string;
  use: 'runs' | 'launches';
  standing: 'quarantined' | 'withdrawn' | 'excluded';
  message: string;
}

/** One AMI of a group. It has no name or age if it was deregistered before the service first saw it. */
export interface ImageStatus {
  imageId: string;
  name?: string;
  createdAt?: string;
  ageSeconds?: number;
  instances: number;
  instanceIds: string[];
}

export type Drift =
  /** The fleet has a newer AMI than one that the group runs. */
  | 'behind'
  /** The fleet follows its template, and the group is not on the latest version. */
  | 'behind-version'
  /** The fleet follows its template, and the group launches each new version with no gate. */
  | 'unpinned'
  /** The instances run several AMIs. */
  | 'mixed'
  /** The group would launch an AMI that none of its instances runs. */
  | 'launches-other'
  /** Something else took the group off the AMI that the last refresh put it on. */
  | 'reverted';

/** Why automatic triggers start nothing now. */
export interface Blocker {
  code:
    | 'up-to-date'
    | 'no-group'
    | 'no-image'
    /** Something that the decision depends on could not be read. */
    | 'unknown'
    | 'busy'
    /** The change has been attempted, and is not repeated automatically. */
    | 'tried'
    | 'quarantined'
    | 'withdrawn'
    /** Image Builder's tests of the AMI have failed, or are still running. */
    | 'untested'
    /** The last refresh could not launch instances, and waits for its retry. */
    | 'capacity'
    /** The last refresh rolled back for another reason that was not the change's fault, and waits for its retry. */
    | 'retry'
    /** The fleet has `automatic: false`. */
    | 'manual'
    | 'paused'
    /** The AMI is younger than the fleet's `minAge`. */
    | 'min-age'
    /** An earlier fleet or environment has not proven the AMI. */
    | 'after'
    /** The earlier fleet has proven the AMI, and has yet to stay healthy on it for the `soak` time. */
    | 'soak'
    /** It is outside the times at which the fleet's automatic refreshes may start. */
    | 'window'
    /** Another refresh holds the fleet's cluster, or `maxConcurrent` refreshes are under way. */
    | 'turn'
    /** A check before the refresh keeps refusing it. */
    | 'refused';
  /** A phrase, such as "the window is closed". */
  message: string;
  /** When the blocker ends by itself. */
  until?: string;
  /** The earlier environment that it waits for. */
  environment?: string;
}

export interface RunStatus extends Pick<RunView, 'phase' | 'group' | 'replaced' | 'total' | 'waitingFor'> {
  id: string;
  execution: string;
  kind: 'refresh' | 'rollback';
  trialOnly?: true;
  imageId?: string;
  trigger: Trigger;
  requestedBy?: string;
  startedAt: string;
}
