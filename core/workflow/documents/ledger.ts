// A fleet's ledger stores the standing of each change (an AMI, or template versions): tried, proven, withdrawn or
// quarantined. A proven AMI must "soak" before later fleets take it: this fleet must stay healthy on it for a set time.
// The "dispatcher" is the scheduled function that starts automatic refreshes and checks that health. Times are epoch
// milliseconds.
import type { Change } from '../../model/plan.ts';
import type { CauseCode, Outcome } from '../../model/record.ts';

/** The `by` of a fact that fleet-refresh recorded by itself. */
export const SERVICE = 'fleet-refresh';

/** When something was recorded, by whom, and why. */
export interface Fact {
  at: number;
  by: string;
  reason?: string;
}

/**
 * The change has rolled back `count` times in a row without being blamed, and may be tried again from the time `at`.
 */
export interface Retry {
  count: number;
  at: number;
  /** The cause of the last rollback. Version 0.1.0 stored none, and retried only `launch-failed`. */
  code?: CauseCode;
  /** The failed attempt cost an old host or took a service down, so this retry is the last. */
  isLast?: true;
}

/** The latest attempt at a change. Its record in the history says who started it, and why. */
export interface Attempt extends Change {
  outcome: Outcome;
  endedAt: number;
  /** EC2 stops listing a deregistered AMI, but its date is still needed to tell which AMIs are newer. */
  imageCreatedAt?: number;
  retry?: Retry;
  /** The ECS services that failed attempts left unproven. The next attempt must prove them. */
  owedServices?: string[];
  /** Only the `try` command has used the AMI, and no full refresh. */
  trialOnly?: boolean;
  /** The fleet ran this AMI before any refresh of ours, so the outcome says nothing against it. */
  keptImage?: boolean;
  /** This attempt did not succeed, but an earlier one did, so the fleet has taken the change. */
  succeededEarlier?: true;
  /** A person has lifted the AMI's quarantine since, so automatic triggers may try the change again. */
  isReopened?: true;
}

/**
 * Why a proof does not count at present: the fleet is unhealthy (`failed`), or its health is unknown (`inconclusive`).
 * A failed soak starts again once the fleet is healthy.
 */
export interface SoakHold {
  is: 'failed' | 'inconclusive';
  why: string;
}

/** The fleet has run this AMI well. Fleets and environments that come after it may take the AMI once it has soaked. */
export interface ImageProof extends Fact {
  imageId: string;
  /**
   * A `refresh` ran the fleet's work on the AMI, or the dispatcher's `watch` saw that work run well afterwards.
   * A fleet that was only `found` on the AMI proves it to the fleets of its own stack, and to no other environment.
   */
  source: 'refresh' | 'watch' | 'found';
  /** When the soak began: `at`, or the end of the latest failure. */
  soakingSince: number;
  hold?: SoakHold;
}

/** The fleet may no longer take this AMI, although nothing has blamed it for a failure. */
export interface Withdrawal extends Fact {
  imageId: string;
  /** The fleet's `image.parameter` was set back to an older AMI, or the fleet itself went back to one. */
  cause: 'unpublished' | 'reverted';
  /** An alert has said that the fleet still runs the AMI. */
  isAnnounced?: true;
}

/** This fleet may not take the change, because it failed or a person rolled it back. */
export interface Quarantine extends Fact, Change {
  /** Why the refresh failed, or `ordered` if a person rolled it back. */
  code: CauseCode;
  /**
   * - `image`: the AMI, whatever comes with it. A person rolled it back.
   * - `change`: the AMI with these versions and this user data. The service no longer picks that AMI by itself.
   * - `settings`: only these versions and this user data. The fleet has run the AMI well with others.
   */
  scope: 'image' | 'change' | 'settings';
  userDataDigest?: string;
}

/** How often an ECS service crashed, and for how many seconds its tasks ran in total. */
export interface CrashRate {
  crashes: number;
  taskSeconds: number;
}

/** What the dispatcher keeps between its health checks of the fleet, for the AMI that the fleet runs. */
export interface Watch {
  imageId: string;
  /** When the fleet took the AMI, or was first checked on it. */
  since: number;
  /** By service: its crash rate before this AMI. If no refresh measured that, the first health check does. */
  crashRates?: Record<string, CrashRate>;
  /** The task definition revisions that have run well. A crash of any other may be a bad deploy. */
  goodRevisions?: string[];
  /** When the last health check that read everything ran. */
  lookedAt?: number;
  /** When a health check last found a failure. Crashes before then have been counted. */
  failedAt?: number;
  /** By service: when a health check last found it crashing. */
  crashingAt?: Record<string, number>;
  /** Since when the fleet's workload has run well at every health check. */
  workingSince?: number;
  /** By instance ID: since when a host has been in service without being able to work. */
  degradedSince?: Record<string, number>;
  /** Nothing can check the fleet's hosts, so time without a failure does not prove the AMI. */
  hasWeakProof?: true;
}

/** Each list is oldest first. */
export interface Ledger {
  /** Automatic triggers do not repeat these changes, unless the attempt has `retry` or `isReopened`. */
  attempts: Attempt[];
  proofs: ImageProof[];
  withdrawals: Withdrawal[];
  quarantines: Quarantine[];
  watch?: Watch;
  /**
   * The latest refusal of an automatic refresh. The refresh is repeated, but the same refusal is recorded and announced
   * once.
   */
  refusal?: Change & { runId: string; code: CauseCode; message: string; since: number; triedAt: number };
}

export const EMPTY_LEDGER: Ledger = { attempts: [], proofs: [], withdrawals: [], quarantines: [] };

/** By AMI. A ban is a quarantine for every fleet of the stack, which a person sets with the `quarantine` command. */
export type Bans = Record<string, Fact>;
