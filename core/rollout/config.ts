// The settings of one rollout, which is the part of a refresh that replaces hosts. They are worked out from the fleet
// file, the request and preflight's plan. Durations are in seconds.
import type { Fleet, RolloutRule } from '../model/fleet.ts';
import type { LaunchSetting } from '../model/group.ts';
import type { LaunchJournal } from '../model/launch-journal.ts';
import type { Destination, GroupPlan, LaunchChange, Plan, Platform } from '../model/plan.ts';
import type { RefreshRequest } from '../model/request.ts';

/**
 * `proofs` lists the checks that preflight planned for a new host. `duties` is what the user data is expected to do,
 * such as which file systems it mounts.
 */
export interface GroupConfig extends Partial<Pick<GroupPlan, 'proofs' | 'duties'>> {
  name: string;
  /** The new version, and the old one to which a failed refresh returns. */
  forward: Destination;
  back: Destination;
  /** What the group launched before the refresh: as it was written, and with `$Latest` or `$Default` resolved. */
  found: LaunchSetting[];
}

export interface TrialConfig {
  /** The least number of old hosts whose tasks the trial moves. 0 switches the trial off. */
  hosts: number | '100%';
  /** In seconds. */
  duration: number;
  /** The services that need not be proven. */
  except: string[];
  /** A service that cannot be tried ends the refresh. */
  required: boolean;
  /** The refresh also ends if the old hosts run no service to try. */
  requiresWork: boolean;
}

/** What a rollout must do. It is fixed when the refresh starts. */
export interface RolloutConfig extends RolloutRule, Pick<Fleet, 'cluster' | 'steps'> {
  readyTimeout: number;
  maxFailures: number;
  trial: TrialConfig;
  /** The services that an earlier refresh to this change had to prove, wherever they run now. */
  owedServices: string[];
  /** Whether an extra host may be launched as the control. False where that could upset the group, such as a quorum. */
  mayLaunchControl: boolean;
  /**
   * True for the `rollback` command, whose `forward` version is the earlier one. A refresh that fails does not set it.
   */
  isRollback: boolean;
  /** The ID of the refresh. */
  runId: string;
  fleet: string;
  /** In the order that they roll. */
  groups: GroupConfig[];
  platform: Platform;
  /** Hosts that are already up to date are replaced too. */
  force: boolean;
  /** The refresh ends after its trial, and replaces no host. */
  trialOnly: boolean;
}

/** The fields of a stored refresh that its rollout's settings are made from. */
interface Planned {
  id: string;
  fleet: Fleet;
  request: RefreshRequest;
  plan?: Plan;
  /** Each group's new and old launch setting, once the template versions have been created. */
  launch?: LaunchChange;
  /** Holds each group's launch setting from before the refresh. */
  launchJournal?: LaunchJournal;
  owedServices?: string[];
}

const READY_TIMEOUT_SECONDS: Record<Platform, number> = { linux: 600, bottlerocket: 600, windows: 1800 };

/** The default `maxFailures` is the larger of this number and `SHARE_OF_FAILURES_ALLOWED` of the fleet's hosts. */
const LEAST_FAILURES_ALLOWED = 2;
const SHARE_OF_FAILURES_ALLOWED = 0.05;

export function configOf({
  id,
  fleet,
  request,
  plan,
  launch,
  launchJournal,
  owedServices = [],
}: Planned): RolloutConfig {
  const groups = plan?.groups.flatMap(({ name, proofs, duties }) => {
    const journal = launchJournal?.groups.find((group) => group.name === name);
    const destinations = launch?.groups[name];
    const found = journal ? [journal.original, journal.pinned] : [];
    return destinations ? [{ name, ...destinations, found, proofs, duties }] : [];
  });
  if (!plan || !groups?.length) throw new Error(`Refresh ${id} has no launch template version to roll to.`);
  const { rollout, steps } = fleet;
  const hosts = plan.groups.reduce((sum, { desired }) => sum + desired, 0);
  return {
    ...rollout,
    ...trialSettingsFor(request, rollout),
    maxFailures: rollout.maxFailures ?? Math.max(LEAST_FAILURES_ALLOWED, Math.floor(hosts * SHARE_OF_FAILURES_ALLOWED)),
    owedServices: request.rollback ? [] : owedServices,
    mayLaunchControl: rollout.minHealthyPercentage >= 100 && !steps.some(({ when }) => when === 'batch'),
    isRollback: request.rollback,
    readyTimeout: fleet.rollout.readyTimeout ?? READY_TIMEOUT_SECONDS[plan.platform],
    runId: id,
    fleet: fleet.name,
    cluster: fleet.cluster,
    steps: fleet.steps,
    groups,
    platform: plan.platform,
    force: request.force,
    trialOnly: request.trialOnly,
  };
}

/** The trial's settings, and the other settings that a rollback or a required trial overrides. */
function trialSettingsFor(
  request: RefreshRequest,
  rollout: RolloutRule,
): Partial<RolloutConfig> & Pick<RolloutConfig, 'trial'> {
  const { hosts, duration, required, except = [] } = rollout.trial;
  const noTrial = { hosts: 0, duration: 0, except, required: false, requiresWork: false };
  // A rollback is urgent, and goes to a version that has run before. Its hosts are checked, but it has no trial, alarms
  // or bake.
  if (request.rollback) return { trial: noTrial, alarms: [], bakeTime: 0 };
  if (request.trialOnly || required) {
    const trial = { hosts: hosts || 1, duration, except, required: true, requiresWork: required === true };
    // Below 100%, AWS would terminate old hosts before the trial had begun.
    return { trial, minHealthyPercentage: 100 };
  }
  if (hosts === 0) return { trial: noTrial };
  const isRequired = required ?? rollout.minHealthyPercentage >= 100;
  return { trial: { hosts, duration, except, required: isRequired, requiresWork: false } };
}
