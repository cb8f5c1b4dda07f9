// Preflight: compares a fleet with what a refresh would make of it, runs every check, and makes the plan. It only
// reads. `discovery` is what the step before it found: the groups, the AMI, and for a rollback the launch settings to
// return to (`restorePoint`).
import { forEachCall } from '../aws/batches.ts';
import type { Aws } from '../aws/connection.ts';
import { type FleetDiff, readFleetDiff } from '../launch/fleet-diff.ts';
import { countOutdated, type FieldChange, fieldChangesOf, settingDiffers } from '../launch/group-diff.ts';
import { mostRunImage } from '../launch/inventory.ts';
import { type Problem, refuseIfAny } from '../model/errors.ts';
import type { Files, Fleet } from '../model/fleet.ts';
import { batchSize } from '../model/group.ts';
import type { Discovery, GroupPlan, Plan } from '../model/plan.ts';
import { digestOf } from '../user-data/content.ts';
import { renderFor } from '../user-data/planned.ts';
import { checkCluster } from './preflight/cluster.ts';
import { checkFileSystems } from './preflight/efs.ts';
import { type Finding, gather, problemsOf, refuseIfDenied, warningsOf } from './preflight/findings.ts';
import { checkFleetFile } from './preflight/fleet-file.ts';
import {
  checkFleetSize,
  checkHooks,
  checkProcesses,
  checkRefreshes,
  checkStandby,
  checkSwitchedOn,
  checkWeights,
} from './preflight/group.ts';
import { type HostKind, hostKindsOf } from './preflight/host-kinds.ts';
import { assessProof, expectationsOfGroup } from './preflight/host-proof.ts';
import { checkCompatibility, checkImage } from './preflight/image.ts';
import { checkLaunch } from './preflight/launch.ts';
import { platformOf } from './preflight/platform.ts';
import { checkAlarms, checkTrial } from './preflight/proof.ts';
import { checkRebalancing, checkSimpleScaling } from './preflight/scaling.ts';
import { checkAllowed, checkOwnership, checkSharing, checkWayBack } from './preflight/templates.ts';
import { checkTerminateSteps } from './preflight/terminate-steps.ts';
import {
  changesContent,
  checkOverwriting,
  checkUserData,
  type Overwriting,
  type UserDataChange,
  userDataChangesOf,
} from './preflight/user-data.ts';
import { checkRootDevice } from './preflight/volumes.ts';
import { checkWarmPool } from './preflight/warm-pool.ts';

/** The plan, the problems that would refuse it, and the differences that the `plan` command shows. */
export interface Inspection {
  plan: Plan;
  /** The first problem's code becomes the cause of the refusal. */
  problems: Problem[];
  /** One entry for each group, or for each of its templates where it has several. */
  userData: UserDataChange[];
  /** The launch template fields in which instances differ from their replacements. */
  fields: FieldChange[];
}

export async function preflight(
  aws: Aws,
  fleet: Fleet,
  files: Files,
  discovery: Discovery,
  options: { force: boolean } & Overwriting,
): Promise<Plan> {
  const { plan, problems } = await inspect(aws, fleet, files, discovery, options);
  refuseIfAny(problems);
  return plan;
}

/** Returns the plan even if checks fail. The result also holds user data, so only its `plan` may be stored. */
export async function inspect(
  aws: Aws,
  fleet: Fleet,
  files: Files,
  discovery: Discovery,
  { force, ...overwriting }: { force: boolean } & Overwriting,
): Promise<Inspection> {
  const rendered = renderFor(aws, fleet, files, discovery);
  const fleetDiff = await readFleetDiff(aws, fleet, discovery, rendered).catch(refuseIfDenied);
  const { image, groupDiffs } = fleetDiff;
  // A kind is one combination of template version, AMI and instance type that the refresh will launch.
  const kinds = hostKindsOf(fleetDiff);
  const userData = groupDiffs.flatMap(userDataChangesOf);
  const fields = groupDiffs.flatMap(fieldChangesOf);
  const platform = platformOf(image, kinds[0]?.data ?? {});
  const hasWork = force || groupDiffs.some((diff) => settingDiffers(diff) || countOutdated(diff, false) > 0);

  const isRollback = discovery.restorePoint !== undefined;
  // The proof is weak if the checks that a group supports cannot tell a broken host from a working one.
  const acceptsWeakProof = isRollback || fleet.rollout.acceptWeakProof !== false;
  const assessed = forEachCall(groupDiffs, ({ inventory: { group } }) => {
    const launches = kinds.filter((kind) => kind.group.name === group.name);
    return assessProof(aws, { fleet, group, platform, launches, acceptsWeakProof });
  });
  const proofFindings = assessed.then((all) => (hasWork ? all.flatMap((each) => each.findings) : []));
  const findings = await gather([
    checkFleetFile(aws, fleet, groupDiffs, kinds, hasWork),
    checkImage(aws, fleet, discovery, kinds),
    ...(hasWork ? readinessChecks(aws, fleet, discovery, fleetDiff, kinds, userData) : []),
    ...(hasWork && !discovery.restorePoint
      ? groupDiffs.map((diff) => checkOverwriting(aws, fleet, diff, overwriting))
      : []),
    proofFindings,
  ]);

  // A denied read is among the findings already.
  const assessments = await assessed.catch(() => []);
  const groups = groupDiffs.map((diff, n): GroupPlan => {
    const { group } = diff.inventory;
    return {
      name: group.name,
      desired: group.desired,
      outdated: countOutdated(diff, force),
      batchSize: batchSize(group.desired, fleet.rollout),
      // These two are stored names. `proofs` lists the checks that a new host will get, and `duties` is what its user
      // data is expected to do, such as which file systems it mounts.
      proofs: assessments[n]?.proofs ?? [],
      duties: expectationsOfGroup(diff, platform, isRollback),
    };
  });
  const otherImageIds = [...new Set(kinds.map((kind) => kind.imageId))].filter((id) => id !== image.id);
  const plan: Plan = {
    imageId: image.id,
    imageName: image.name,
    ...(fleet.follow && otherImageIds.length > 0 && { otherImageIds }),
    previousImageId: mostRunImage(groupDiffs.map((diff) => diff.inventory)),
    platform,
    userDataDigest: digestOfAll(userData),
    userDataChanges: userData.some(changesContent),
    changes: [...new Set(fields.map(({ field }) => field))].sort(),
    hasWork,
    groups,
    warnings: warningsOf(findings),
  };
  return { plan, problems: problemsOf(findings), userData, fields };
}

/**
 * The order decides which problem gives the cause code: first those of the change, then those of the group, and last
 * the dry run, which would only repeat them in EC2's words.
 */
function readinessChecks(
  aws: Aws,
  fleet: Fleet,
  discovery: Discovery,
  fleetDiff: FleetDiff,
  kinds: HostKind[],
  userData: UserDataChange[],
): (Promise<Finding[]> | Finding[])[] {
  const { groupDiffs } = fleetDiff;
  const groups = groupDiffs.map((diff) => diff.inventory.group);
  // A rollback has no trial and watches no alarm, since an alarm is often the reason for it.
  const isRefresh = discovery.restorePoint === undefined;
  return [
    checkCompatibility(aws, fleet, kinds),
    isRefresh ? kinds.flatMap(checkRootDevice) : [],
    checkCluster(aws, fleet, groups, kinds),
    isRefresh ? checkUserData(fleet, userData) : [],
    checkFileSystems(aws, fleet, discovery, groupDiffs),
    checkSharing(fleetDiff),
    checkAllowed(fleet, fleetDiff),
    checkFleetSize(groups),
    isRefresh ? checkSwitchedOn(groups) : [],
    ...groups.flatMap((group) => [
      checkRefreshes(aws, group),
      checkHooks(aws, group),
      checkProcesses(group),
      checkStandby(group),
      checkSimpleScaling(aws, group),
      checkRebalancing(group),
      isRefresh ? checkWeights(group) : [],
      isRefresh ? checkTerminateSteps(aws, fleet, group) : [],
    ]),
    ...(isRefresh ? groupDiffs.map((diff) => checkWarmPool(aws, fleet, diff)) : []),
    isRefresh ? checkAlarms(aws, fleet) : [],
    checkLaunch(aws, fleet, kinds),
    groupDiffs.flatMap((diff) => checkWayBack(diff, fleetDiff)),
    isRefresh
      ? groupDiffs.flatMap((diff) => [...checkOwnership(fleet, diff), ...checkTrial(fleet, diff.inventory.group)])
      : [],
  ];
}

/** One digest for the whole fleet, whose groups may each keep different user data. */
function digestOfAll(userData: UserDataChange[]): string {
  const [first = '', ...others] = [...new Set(userData.map(({ next }) => digestOf(next)))].sort();
  return others.length === 0 ? first : digestOf(Buffer.from([first, ...others].join()));
}
