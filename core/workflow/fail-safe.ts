// Builds the fail-safe's plan. The fail-safe is a state machine that removes our lifecycle hooks and restores a
// refresh's groups when polls keep failing. Each poll returns the plan to the execution, so that it works without the
// table or any function.
//
// The plan is made from the "run", the refresh's stored state. In that, `progress` is the rollout's state, `undo` lists
// its temporary changes, and a "verdict" is its decision to go back. The "forward" version is the one being rolled out,
// and a "held" host waits on our launch hook.
import { overridesOf } from '../launch/setting.ts';
import { type LaunchSetting, launchesAlike, templatesOf } from '../model/group.ts';
import type { RefreshRequest } from '../model/request.ts';
import { configOf, type GroupConfig } from '../rollout/config.ts';
import { type Host, isDraining, isInService, isLaunching, isOnHook, isWarm } from '../rollout/state/host.ts';
import {
  currentGroup,
  newRollout,
  type Rollout,
  type TemporaryChange,
  type Verdict,
  verdictOf,
} from '../rollout/state/rollout.ts';
import { turnBack } from '../rollout/state/turn-back.ts';
import type { Run } from './documents/runs.ts';

/** How long polls may keep failing before the fail-safe takes over. */
const OUTAGE_AFTER_SECONDS = 600;
/** An execution's state holds 256 KiB, and a child's result repeats its input, so each list of hosts has a limit. */
const MAX_HOSTS_LISTED = 500;

export interface FailSafePlan {
  /** ISO 8601. If no poll has succeeded by then, the fail-safe runs. */
  dueAt: string;
  groups: FailSafeGroupPlan[];
}

export interface FailSafeGroupPlan {
  name: string;
  /** The ECS cluster, or an empty string without one, because a state machine cannot pass on a missing field. */
  cluster: string;
  /** Only a poll can run the user's `terminate` steps, so a leaving host must be kept until polls are back. */
  hasTerminateSteps: boolean;
  /** The instance refresh that we last started. */
  refreshId?: string;
  /** How to put the group's old launch setting back. Unset if the setting is to stay as it is. */
  pointBack?: PointBack;
  /** Scaling processes that we suspended. */
  resume: string[];
  /** Working hosts that we drained for a trial. */
  reactivate: string[];
  /** Failed hosts that we protected from scale-in. Unprotected, they are scaled in, and their replacements stay. */
  unprotect: string[];
  /** Held hosts of the old version that are replacing the new one. They may carry the fleet's only healthy tasks. */
  admit: string[];
  /** Held hosts that we put in the group's target groups, as DeregisterTargets takes them. */
  targets: { Id: string }[];
  /** Every other host on a hook. It is used only for a group whose own listing is too large for Step Functions. */
  waiting: string[];
}

/** The group is pointed at `to` only while it launches this version, and only if `imageId` can launch. */
interface PointBack {
  templateId: string;
  version: string;
  imageId: string;
  to: LaunchSetting;
}

/** Undefined while the run cannot have a hook on any group: before its versions exist, and after its rollout. */
export function failSafePlanOf(run: Run, now: number): FailSafePlan | undefined {
  if (!run.launch || run.progress?.phase.is === 'done') return undefined;
  const config = configOf(run);
  const names = config.groups.map(({ name }) => name);
  const rollout = run.progress ?? newRollout(names, now);
  const lists = hostListsOf(rollout);

  const groups = config.groups.map((group): FailSafeGroupPlan => {
    const { name } = group;
    const idsIn = (hosts: Host[]): string[] => hosts.flatMap((host) => (host.group === name ? host.id : []));
    return {
      name,
      cluster: config.cluster ?? '',
      hasTerminateSteps: config.steps.some(({ when }) => when === 'terminate'),
      refreshId: rollout.groups.find((progress) => progress.name === name)?.refresh?.id,
      pointBack: keepsChange(run.request, rollout) ? undefined : pointBackOf(group, rollout),
      resume: rollout.undo.flatMap((change) => (change.of === 'process' && change.group === name ? change.name : [])),
      reactivate: idsIn(lists.reactivate),
      unprotect: idsIn(lists.unprotect),
      admit: idsIn(lists.admit),
      targets: idsIn(lists.targets).map((Id) => ({ Id })),
      waiting: idsIn(lists.waiting),
    };
  });
  return { dueAt: new Date(now + OUTAGE_AFTER_SECONDS * 1000).toISOString(), groups };
}

/** Whether the plan for `after` undoes a change that the plan for `before` does not know of. */
export function needsMoreUndoing(before: Run, after: Run): boolean {
  const changesOf = (run: Run): string[] =>
    (failSafePlanOf(run, 0)?.groups ?? []).flatMap(({ name, resume, reactivate }) =>
      [...resume, ...reactivate].map((subject) => `${name} ${subject}`),
    );
  const known = new Set(changesOf(before));
  return changesOf(after).some((change) => !known.has(change));
}

/**
 * Whether the groups stay on the forward version through an outage. They do once every host has been replaced through
 * the gate, and in the `rollback` command, whose forward version is the one that people trust.
 */
export function keepsChange({ rollback }: Pick<RefreshRequest, 'rollback'>, rollout: Rollout): boolean {
  // `baking` watches the new hosts, and `closing` undoes the temporary changes. After the bake, the gate may go on once
  // more, to remove the test host of a group that was empty.
  const isRolledOut = ['baking', 'closing'].includes(rollout.phase.is) || rollout.clock.bakedAt !== undefined;
  return !verdictOf(rollout) && (Boolean(rollback) || isRolledOut);
}

/**
 * The rollout as the first poll after the fail-safe must find it. With a `verdict`, one that was going forward rolls
 * back. The cancelled instance refresh and the missing hooks are our own doing, and not another tool's.
 */
export function afterFailSafe(before: Rollout, verdict: Verdict | undefined, now: number): Rollout {
  // The fail-safe set these hosts to ACTIVE, so they may have taken tasks again. The outage is no part of their drain.
  const reactivated = hostListsOf(before).reactivate.flatMap((host): [string, Host][] =>
    host.state.is === 'draining' ? [[host.id, { ...host, state: { ...host.state, since: now } }]] : [],
  );
  const rollout: Rollout = {
    ...before,
    hosts: { ...before.hosts, ...Object.fromEntries(reactivated) },
    groups: before.groups.map((group) => ({
      ...group,
      refresh: group.refresh && { ...group.refresh, cancelled: true },
    })),
    undo: before.undo.map((change) => (change.of === 'hooks' ? { ...change, made: false, seen: false } : change)),
  };
  const earlier = verdictOf(rollout);
  if (!earlier) return verdict ? turnBack(rollout, verdict, now) : rollout;
  // An interrupted rollback or control starts again, so that the outage does not count as its failure.
  const wasLaunching = currentGroup(rollout) !== undefined;
  return wasLaunching ? { ...rollout, phase: { is: 'stopping', verdict: earlier, since: now } } : rollout;
}

function hostListsOf(rollout: Rollout): Record<'reactivate' | 'unprotect' | 'admit' | 'targets' | 'waiting', Host[]> {
  const hosts = Object.values(rollout.hosts);
  const list = (isListed: (host: Host) => boolean): Host[] => hosts.filter(isListed).slice(0, MAX_HOSTS_LISTED);
  const journalled = (isWanted: (change: TemporaryChange) => boolean): Set<string> =>
    new Set(rollout.undo.flatMap((change) => ('host' in change && isWanted(change) ? change.host : [])));
  const drained = journalled((change) => change.of === 'drain');
  const protectedByUs = journalled((change) => change.of === 'protection' && !change.from);

  // A rollback is replacing the new hosts, and this host of the old version is being checked or has passed.
  const isNeededForRollback = (host: Host): boolean =>
    rollout.phase.is === 'returning' &&
    host.side === 'restored' &&
    (host.state.is === 'proving' || host.state.is === 'held');
  const isAdmitted = (host: Host): boolean =>
    isLaunching(host) && (host.state.is === 'admitted' || isNeededForRollback(host));
  return {
    reactivate: list(
      (host) => drained.has(host.id) && !host.failure && !isDraining(host, 'evicted') && isInService(host),
    ),
    unprotect: list((host) => protectedByUs.has(host.id) && host.failure !== undefined && isInService(host)),
    admit: list(isAdmitted),
    targets: list((host) => isLaunching(host) && !isAdmitted(host) && host.times.targeted !== undefined),
    waiting: list((host) => isOnHook(host) && !isWarm(host) && !isAdmitted(host)),
  };
}

function pointBackOf({ name, forward, back }: GroupConfig, rollout: Rollout): PointBack | undefined {
  const { launch, prefersNewVersion } = rollout.groups.find((progress) => progress.name === name) ?? {};
  // A poll can point the current group forward and die before it returns, so that group counts as touched.
  const isUntouched = launch?.is === 'untouched' && currentGroup(rollout) !== name;
  // `left`: another tool chose the setting, or the old one cannot be restored. `prefersNewVersion`: the old version
  // gives no working host, and the new one has failed no check.
  if (isUntouched || launch?.is === 'left' || prefersNewVersion) return undefined;
  const [{ LaunchTemplateId: templateId, Version: version } = {}] = templatesOf(forward.setting);
  if (!templateId || !version || launchesAlike(forward.setting, back.setting)) return undefined;
  return { templateId, version, imageId: back.imageId, to: withoutInstanceMix(back.setting) };
}

/** Auto Scaling keeps the parts of a mixed policy that an update leaves out, so another tool's change to them stays. */
function withoutInstanceMix(setting: LaunchSetting): LaunchSetting {
  const template = setting.MixedInstancesPolicy?.LaunchTemplate;
  if (!template) return setting;
  const needsOverrides = overridesOf(setting).some((each) => each.LaunchTemplateSpecification ?? each.ImageId);
  const { LaunchTemplateSpecification } = template;
  return { MixedInstancesPolicy: { LaunchTemplate: needsOverrides ? template : { LaunchTemplateSpecification } } };
}
