// Estimates how long a refresh will take, for the `plan` command. No refresh depends on the result.
//
// A refresh replaces hosts in batches, and then watches them for a while, which is called the bake.
import { readTargetGroupRecords } from '../aws/account-records.ts';
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { unless } from '../aws/errors.ts';
import { readGroups } from '../aws/groups.ts';
import { readHookNames } from '../aws/hooks.ts';
import { isRejected } from '../aws/rejection.ts';
import { readReplicaServices } from '../aws/services.ts';
import { DEFAULT_BAKE_SECONDS, type Fleet } from '../model/fleet.ts';
import { HOOK_NAMES } from '../model/hooks.ts';
import type { GroupPlan, Plan, Platform } from '../model/plan.ts';
import type { RefreshRecord } from '../model/record.ts';
import { batchesOf } from './batches.ts';

/**
 * Auto Scaling's own delays, as recorded on AWS (docs/assumptions.md): before the first launch, between a new
 * instance's entering service and the termination of an old one, and for that termination.
 */
const REFRESH_START_SECONDS = 10;
const SETTLE_SECONDS = 75;
const TERMINATE_SECONDS = 30;

/** Assumed values, for what no setting in an account states. */
const TYPICAL_BOOT_SECONDS: Record<Platform, number> = { linux: 90, bottlerocket: 90, windows: 300 };
const TYPICAL_TASK_START_SECONDS = 30;
const TYPICAL_TASK_STOP_SECONDS = 30;

/** ELB's default, for a target group whose attributes cannot be read. */
const DEFAULT_DEREGISTRATION_SECONDS = 300;
/** The lifecycle hooks of fleet-refresh and of ECS. They wait only for boot and drain, which the estimate counts. */
const COUNTED_HOOKS = [...Object.values(HOOK_NAMES), 'ecs-managed-draining-termination-hook'];

const MAX_REFRESHES_COMPARED = 5;

/** What one group's own settings say about the time that a batch takes. */
interface GroupDelays {
  name: string;
  /** The group's default instance warm-up if it has one, or else a typical boot. */
  bootSeconds: number;
  hasWarmup: boolean;
  /** The longest deregistration delay among the target groups of the group and of its cluster's services. */
  deregistrationSeconds: number;
  /** The group's own lifecycle hooks. Only their timeouts are known, so the estimate leaves their time out. */
  hooks: string[];
}

export type EstimateBasis = { basis: 'history'; refreshes: number } | { basis: 'settings'; groups: GroupDelays[] };

type Estimate = { seconds: number } & EstimateBasis;

type Work = Pick<Plan, 'groups' | 'platform'>;

/** `history` holds the fleet's past refreshes, newest first. They are preferred to the groups' settings. */
export async function estimateDuration(
  aws: Aws,
  fleet: Fleet,
  plan: Work,
  history: readonly RefreshRecord[],
): Promise<Estimate> {
  const rolling = plan.groups.filter((group) => group.outdated > 0);
  const past = comparableDurations(history, rolling);
  // A refresh that was quicker than today's trial, pauses and bake must have had other settings.
  const possible = past.filter((seconds) => seconds >= configuredWaitSeconds(fleet, rolling));
  if (possible.length > 0) return { basis: 'history', seconds: median(possible), refreshes: possible.length };
  const groups = await readDelays(aws, fleet, rolling, plan.platform);
  return { basis: 'settings', seconds: secondsFromSettings(fleet, rolling, groups), groups };
}

/** The seconds that the latest successful refreshes took, of those that had as many batches as this one will. */
function comparableDurations(history: readonly RefreshRecord[], rolling: GroupPlan[]): number[] {
  const outdated = sum(rolling.map((group) => group.outdated));
  const batchSize = Math.min(...rolling.map((group) => group.batchSize));
  const isSimilarSize = (replaced: number): boolean =>
    replaced > 0 && outdated > 0 && Math.ceil(replaced / batchSize) === Math.ceil(outdated / batchSize);
  return (
    history
      // A rollback has no trial or bake, and an approved refresh's time includes the wait for a person.
      .filter(({ kind, outcome, approvedBy }) => kind === 'refresh' && outcome === 'succeeded' && !approvedBy)
      .filter(({ instances }) => isSimilarSize(instances?.removed.length ?? 0))
      .slice(0, MAX_REFRESHES_COMPARED)
      .map(({ startedAt, endedAt }) => (Date.parse(endedAt) - Date.parse(startedAt)) / 1000)
  );
}

/** The least time that the fleet file's own waits take. */
function configuredWaitSeconds(fleet: Fleet, rolling: GroupPlan[]): number {
  const waits = sum(rolling.map((group) => trialAndPauseSeconds(fleet, group)));
  const { bakeTime } = fleet.rollout;
  return bakeTime === undefined ? Math.max(waits, DEFAULT_BAKE_SECONDS) : waits + bakeTime;
}

function trialAndPauseSeconds({ rollout, cluster }: Fleet, group: GroupPlan): number {
  // `proofs` lists the checks that a new host gets. It includes `targets` if the host must be healthy in a target
  // group.
  const hasSomethingToWatch = cluster !== undefined || rollout.alarms.length > 0 || group.proofs.includes('targets');
  const trial = rollout.trial.hosts !== 0 && hasSomethingToWatch ? rollout.trial.duration : 0;
  return trial + (batchesOf(group).length - 1) * rollout.pause;
}

function secondsFromSettings(fleet: Fleet, rolling: GroupPlan[], delays: GroupDelays[]): number {
  const { bakeTime } = fleet.rollout;
  const taskMoveSeconds = fleet.cluster ? TYPICAL_TASK_START_SECONDS + TYPICAL_TASK_STOP_SECONDS : 0;
  const groupSeconds = rolling.map((group) => {
    const { bootSeconds = 0, deregistrationSeconds = 0 } = delays.find(({ name }) => name === group.name) ?? {};
    const batchSeconds = bootSeconds + SETTLE_SECONDS + taskMoveSeconds + deregistrationSeconds + TERMINATE_SECONDS;
    return REFRESH_START_SECONDS + batchesOf(group).length * batchSeconds + trialAndPauseSeconds(fleet, group);
  });
  if (bakeTime !== undefined) return sum(groupSeconds) + bakeTime;
  // The default bake begins when the first new host does work, and runs while the later batches roll.
  const firstWorkSeconds = REFRESH_START_SECONDS + (delays[0]?.bootSeconds ?? 0) + TYPICAL_TASK_START_SECONDS;
  return Math.max(sum(groupSeconds), firstWorkSeconds + DEFAULT_BAKE_SECONDS);
}

/** A read that AWS rejects, as for missing permissions, makes the estimate rougher and does not fail it. */
async function readDelays(aws: Aws, fleet: Fleet, rolling: GroupPlan[], platform: Platform): Promise<GroupDelays[]> {
  const names = rolling.map(({ name }) => name);
  if (names.length === 0) return [];
  const groups = await readGroups(aws, names);
  const services = fleet.cluster ? await unless(isRejected, readReplicaServices(aws, fleet.cluster)) : [];
  const serviceDelay = await readDeregistrationSeconds(aws, services?.flatMap((each) => each.targetGroups) ?? []);
  return forEachCall(names, async (name) => {
    const { warmupSeconds, targetGroupArns = [] } = groups.find((group) => group.name === name) ?? {};
    const hooks = (await unless(isRejected, readHookNames(aws, name))) ?? [];
    return {
      name,
      // The health check grace period is not used: it is an upper limit, and a refresh never waits for it to pass.
      bootSeconds: warmupSeconds ?? TYPICAL_BOOT_SECONDS[platform],
      hasWarmup: warmupSeconds !== undefined,
      deregistrationSeconds: Math.max(serviceDelay, await readDeregistrationSeconds(aws, targetGroupArns)),
      hooks: hooks.filter((hook) => !COUNTED_HOOKS.includes(hook)),
    };
  });
}

async function readDeregistrationSeconds(aws: Aws, arns: string[]): Promise<number> {
  const targetGroups = await unless(isRejected, readTargetGroupRecords(aws, arns));
  if (!targetGroups) return DEFAULT_DEREGISTRATION_SECONDS;
  const delays = targetGroups.map(({ Attributes = [] }) =>
    Number(Attributes.find(({ Key }) => Key === 'deregistration_delay.timeout_seconds')?.Value ?? 0),
  );
  return Math.max(0, ...delays);
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Of two middle values it takes the lower, so that one slow refresh out of two does not set the estimate. */
function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return Math.round(sorted[Math.floor((sorted.length - 1) / 2)] ?? 0);
}
