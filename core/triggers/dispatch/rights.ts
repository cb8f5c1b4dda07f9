// The rights that a fleet's settings give the service. `infra/iam/` turns the same settings into IAM policies, and a
// test checks that whatever narrows a policy is listed here.
import { createHash } from 'node:crypto';
import type { Fleet, Step, Tags } from '../../model/fleet.ts';

/** A permission in words, such as `change the group web`. It completes the phrase "the right to". */
export type Right = string;

const ANY_TEMPLATE: Right = 'change any launch template';
const TEMPLATE_PREFIX = 'change the launch template';

/** What a refresh needs from its first write until it has ended. */
export function rightsToRoll(fleet: Fleet): Right[] {
  const { group, cluster, instanceRoles, steps, publish, rollout } = fleet;
  return [
    'name' in group ? `change the group ${group.name}` : `change the groups tagged ${listTags(group.tags)}`,
    ...(cluster ? [`drain hosts in the cluster ${cluster}`] : []),
    ...instanceRoles.map((role) => `pass the role ${role} to EC2`),
    ...templateRights(fleet),
    ...steps.flatMap((step) => stepRights(step, fleet)),
    ...(publish ? [`write the parameter ${publish}`] : []),
    ...(rollout.alarms.length > 0 ? ['read alarms'] : []),
  ];
}

/** What a refresh also needs before its first write, to find its AMI and render its user data. */
export function rightsToPlan({ image, discover, afterEnvironments = [] }: Fleet): Right[] {
  const looksUp = Object.values(discover).flatMap((lookup) => ('parameter' in lookup ? lookup.parameter : []));
  return [
    ...(image.parameter ? [`read the AMIs in the parameter ${image.parameter}`] : []),
    ...(image.pipeline ? [`read the pipeline ${image.pipeline}`] : []),
    ...looksUp.map((name) => `read the parameter ${name}`),
    ...afterEnvironments.map(({ name, account, region }) => `read the proofs of ${name} in ${account} ${region}`),
  ];
}

/** Every right of these fleets. Each is a short hash, because all must fit in one property of a custom resource. */
export function grantsOf(fleets: readonly Fleet[]): string[] {
  const rights = fleets.flatMap((fleet) => [...rightsToRoll(fleet), ...rightsToPlan(fleet)]);
  return [...new Set(rights.map(digestOf))].sort();
}

/** Whether `grants` holds the right. The right to change any launch template includes those to change certain ones. */
export function isGranted(right: Right, grants: readonly string[]): boolean {
  const isCovered = right.startsWith(TEMPLATE_PREFIX) && grants.includes(digestOf(ANY_TEMPLATE));
  return isCovered || grants.includes(digestOf(right));
}

function templateRights({ follow, launchTemplates }: Fleet): Right[] {
  // With `follow`, another tool makes the template versions.
  if (follow) return [];
  if (!launchTemplates) return [ANY_TEMPLATE];
  if ('tags' in launchTemplates) return [`${TEMPLATE_PREFIX}s tagged ${listTags(launchTemplates.tags)}`];
  return launchTemplates.ids.map((id) => `${TEMPLATE_PREFIX} ${id}`);
}

/**
 * A step is the user's own command (`run`), function (`invoke`) or ECS task. A `run` step needs only the right to its
 * group's instances, which comes with the group.
 */
function stepRights(step: Step, { cluster }: Fleet): Right[] {
  if ('invoke' in step) return [`invoke ${step.invoke}`];
  if (!('task' in step)) return [];
  return [`start the task ${step.task} in ${cluster}`, ...step.roles.map((role) => `pass the role ${role} to ECS`)];
}

function listTags(tags: Tags): string {
  const pairs = Object.entries(tags).map(([key, value]) => `${key}=${value}`);
  return pairs.sort().join(', ');
}

function digestOf(right: Right): string {
  return createHash('sha256').update(right).digest('hex').slice(0, 12);
}
