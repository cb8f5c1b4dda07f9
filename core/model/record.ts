// The record of a refresh: how it ended and why. It is stored in the fleet's history, returned by the execution and
// sent in notifications, so users' programs depend on these field names and codes.

export const OUTCOMES = [
  'succeeded',
  'trial-passed',
  'unchanged',
  'planned',
  'cancelled',
  'refused',
  'rolled-back',
  'failed',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** What started a refresh. */
export const TRIGGERS = ['event', 'schedule', 'manual', 'chat', 'webhook'] as const;
export type Trigger = (typeof TRIGGERS)[number];

/**
 * Why a refresh was refused before it replaced any host. `not-proven` means that an earlier fleet or environment has
 * not proven the AMI, and `no-proof` that there is no way to check whether a new host works.
 */
export const REFUSAL_CODES = [
  'bad-input',
  'busy',
  'paused',
  'access-denied',
  'config-changed',
  'image-not-found',
  'image-incompatible',
  'image-quarantined',
  'group-not-found',
  'group-not-ready',
  'cluster-not-found',
  'shared-template',
  'lookup-not-found',
  'lookup-ambiguous',
  'efs-unreachable',
  'template-error',
  'user-data-too-large',
  'user-data-lint',
  'not-approved',
  'not-proven',
  'no-proof',
] as const;
export type RefusalCode = (typeof REFUSAL_CODES)[number];

/**
 * Why a refresh rolled back. `ordered` means that a person asked for it, and `untried` that the fleet's work could not
 * be brought onto a new host to test it.
 */
export const ROLLBACK_CODES = [
  'never-registered',
  'wrong-cluster',
  'agent-disconnected',
  'boot-failed',
  'launch-failed',
  'target-unhealthy',
  'tasks-failing',
  'drain-timeout',
  'step-failed',
  'alarm',
  'host-unfit',
  'untried',
  'gate-bypassed',
  'ordered',
] as const;
export type RollbackCode = (typeof ROLLBACK_CODES)[number];

/** `service-error` is AWS, or the service itself, failing for longer than the retries last. */
export const OTHER_CODES = ['rollback-failed', 'service-error', 'cancelled'] as const;
export type CauseCode = RefusalCode | RollbackCode | (typeof OTHER_CODES)[number];

export interface Cause<Code extends CauseCode = CauseCode> {
  code: Code;
  message: string;
}

export interface Warning {
  code: string;
  message: string;
}

/** The names of the ECS services that passed on new hosts, and of those on the old hosts that were not proven there. */
export interface ServiceEvidence {
  services: string[];
  untried: string[];
  /** The full lengths of both lists. Set only if `abridged` has shortened one. */
  counts?: { services: number; untried: number };
}

/** The control is a fresh host of the old version. This is its result in the check that the new version failed. */
export interface Control {
  result: 'passed' | 'failed' | 'unavailable';
  instanceId?: string;
}

/** An execution's output, a row of history and the body of a notification. Times are ISO 8601. */
export interface RefreshRecord {
  id: string;
  kind: 'refresh' | 'rollback';
  /** Set for the `try` command, which tests a change and then puts everything back. */
  trialOnly?: true;
  /** Set if the refresh was asked to replace up-to-date instances too. */
  force?: true;
  /** Set for a dry run, which changes nothing and sends no notification. */
  dryRun?: true;
  account: string;
  region: string;
  fleet: string;
  groups: string[];
  imageId: string | null;
  previousImageId: string | null;
  /** The top-level launch template fields that differ from what the instances ran. Unset if it ended before its plan. */
  changes?: string[];
  /** The launch template version that the refresh was asked to build on. */
  version?: number;
  /** The fleet rolls the versions that another tool makes. */
  follow?: 'latest';
  trigger: Trigger;
  requestedBy?: string;
  approvedBy?: string;
  reason?: string;
  outcome: Outcome;
  startedAt: string;
  endedAt: string;
  cause?: Cause;
  /** Set if the change caused the failure. Starting the same change again is then refused. */
  quarantined?: true;
  /** ISO 8601. After a rollback that did not blame the change: the earliest time at which the service tries it again. */
  retryAt?: string;
  /** After a cancel: whether instances of the new version entered service, and so stay. Version 0.1.0 did not set it. */
  keptNewInstances?: boolean;
  /**
   * Set after a failure that the change may have caused. No control is run after an alarm, or after `host-unfit`: a new
   * host lacked an attribute or a resource that the tasks need.
   */
  control?: Control;
  warnings: Warning[];
  evidence?: ServiceEvidence;
  /** Instance IDs. `counts` is there when the lists have been cut. */
  instances?: { added: string[]; removed: string[]; counts?: { added: number; removed: number } };
}

const MOST_IDS_SENT = 250;
const MOST_SERVICES_SENT = 200;

/**
 * Shortens a record's lists for sending. Step Functions states, Lambda events, EventBridge events and SNS messages hold
 * 256 KB each. The stored history keeps every ID.
 */
export function abridged(record: RefreshRecord): RefreshRecord {
  const { instances, evidence } = record;
  return {
    ...record,
    ...(instances && { instances: cut(instances, ['added', 'removed'], MOST_IDS_SENT) }),
    ...(evidence && { evidence: cut(evidence, ['services', 'untried'], MOST_SERVICES_SENT) }),
  };
}

function cut<Key extends string, Lists extends Record<Key, string[]>>(lists: Lists, keys: Key[], limit: number): Lists {
  if (keys.every((key) => lists[key].length <= limit)) return lists;
  const counts = Object.fromEntries(keys.map((key) => [key, lists[key].length]));
  return { ...lists, ...Object.fromEntries(keys.map((key) => [key, lists[key].slice(0, limit)])), counts };
}

export function isAutomatic(trigger: Trigger): boolean {
  return trigger === 'event' || trigger === 'schedule';
}

/** Whether the Step Functions execution of a refresh with this outcome ends as FAILED. */
export function failsExecution(outcome: Outcome): boolean {
  return outcome === 'refused' || outcome === 'rolled-back' || outcome === 'failed';
}

/**
 * Whether a refresh succeeded and at least one instance tested the change. Only then is the AMI published, or passed on
 * to the fleets that come after this one.
 */
export function isProven(record: Pick<RefreshRecord, 'outcome' | 'warnings'>): boolean {
  return record.outcome === 'succeeded' && !record.warnings.some((warning) => warning.code === 'unproven');
}

/** The outcome and cause of a refresh that someone cancelled, with or without asking for a rollback. */
export function cancelledBy(request: { by: string; reason?: string; rollback?: true }): {
  outcome: 'cancelled' | 'rolled-back';
  cause: Cause;
} {
  const who = `by ${request.by}${request.reason ? `: ${request.reason}` : '.'}`;
  return request.rollback
    ? { outcome: 'rolled-back', cause: { code: 'ordered', message: `Rolled back ${who}` } }
    : { outcome: 'cancelled', cause: { code: 'cancelled', message: `Cancelled ${who}` } };
}
