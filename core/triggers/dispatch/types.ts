// The snapshot: what the dispatcher, which starts automatic refreshes, has read of the fleets and their groups at one
// moment. A "stack" is one installation of fleet-refresh.
import type { Fleet } from '../../model/fleet.ts';
import type { Candidate } from '../../planning/images/newest.ts';
import type { FirstSeen } from '../../workflow/documents/first-seen.ts';
import type { State } from '../../workflow/documents/fleet-state.ts';
import type { Ledger } from '../../workflow/documents/ledger.ts';
import type { UpstreamProofs } from '../../workflow/documents/proofs.ts';
import type { QuarantinedLaunch } from '../../workflow/quarantined-launch.ts';
import type { Latest } from './latest.ts';

export interface GroupSnapshot {
  name: string;
  desired: number;
  /** The number of instances of each AMI, most first. An empty group has the AMI that it would launch, with 0. */
  images: Map<string, number>;
  /** The AMI of each instance, by ID. */
  instances: Map<string, string | undefined>;
  /** The IDs of the instances that are in service. */
  inService: string[];
  /** The template versions or launch configurations that its instances came from. */
  sources: string[];
  targetGroupArns: string[];
  /** The AMI that the group would launch. It is not always read for a group that has instances. */
  launches?: string;
  /** Set if what it launches is quarantined. */
  quarantinedLaunch?: Pick<QuarantinedLaunch, 'setting' | 'imageId' | 'restriction'>;
  /** Whether the group names its template's version as `$Latest` or `$Default`. */
  isOnAlias: boolean;
  /** True if the group has instances, and every one is in service and healthy. */
  steady: boolean;
}

export interface FleetSnapshot {
  fleet: Fleet;
  groups: GroupSnapshot[];
  /** The stored list of AMIs that the fleet has tried, proven, withdrawn or quarantined. */
  ledger: Ledger;
  /** The AMIs that the fleet's image rule offers, newest first. */
  candidates: Candidate[];
  /** The AMI that the fleet's `image.parameter` holds. */
  parameterValue?: { imageId: string; createdAt: number };
  /**
   * The latest template versions. A fleet with `follow`, whose versions another tool makes, has these instead of
   * candidates.
   */
  latest?: Latest;
  /**
   * Why the AMIs that the fleet is offered, or those that it runs, could not be read. Nothing starts while this is set.
   */
  unknown?: string;
  /** True if EC2 did not say which AMIs the fleet's instances run. */
  areHostsUnknown?: boolean;
}

/** `locks` name each fleet's refresh under way, and `bans` are the AMIs that are quarantined for every fleet. */
export interface StackSnapshot extends Pick<State, 'locks' | 'pauses' | 'bans'> {
  now: number;
  maxConcurrent: number;
  fleets: Map<string, FleetSnapshot>;
  /** The AMIs that are proven in the earlier environments, such as staging, that the fleets wait for. */
  upstream: UpstreamProofs;
  /** The cached AMI dates, parameter values and Image Builder results, including those that this snapshot read. */
  firstSeen: FirstSeen;
  /** `firstSeen` as the table held it, before this snapshot added to it. */
  storedFirstSeen: FirstSeen;
}
