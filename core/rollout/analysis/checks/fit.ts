// The fit check: before it is admitted, a new host must have the attributes, GPUs, memory and CPU that the old hosts'
// tasks need. `offers` is what the host registered with ECS. `needs` was learned from the old hosts, for each of their
// instance types. It is unset until a survey, a poll that reads every host, has seen all their tasks.

import type { Node } from '../../../orchestrators/types.ts';
import { secondsBetween } from '../../effects.ts';
import type { HostRequirements } from '../../state/rollout.ts';
import { ATTRIBUTE_GRACE_SECONDS, findUnmetConstraint } from '../constraints.ts';
import { type Check, PASSED } from './types.ts';

const UNITS = { gpus: 'GPUs', memory: 'MiB of memory', cpu: 'CPU units' } as const;

/** What the host lacks, as the end of a sentence about it, or undefined if it lacks nothing. */
function whyUnfit(
  offers: NonNullable<Node['offers']>,
  type: string | undefined,
  needs: HostRequirements,
): string | undefined {
  const sameType = needs.types.find((each) => each.type === type);
  // A host is compared with the old hosts of its instance type. If there are none, it needs only the attributes that
  // all types share, and room for the tasks of any one type.
  const references = sameType ? [sameType] : needs.types;
  const isShared = (name: string): boolean =>
    references.every(({ attributes }) => attributes.some(([other]) => other === name));
  const [attribute, service] =
    references[0]?.attributes.find(([name]) => isShared(name) && !offers.attributes.includes(name)) ?? [];
  if (attribute)
    return `lacks the attribute ${attribute}, which the old hosts have and the service ${service} requires`;

  if (sameType && offers.gpus < sameType.gpus) {
    const user = sameType.service && `, for the service ${sameType.service}`;
    return `has ${offers.gpus} GPUs, where the old ${sameType.type} hosts have ${sameType.gpus}${user}`;
  }
  // With a mixed instances policy, a type that no old host has may be smaller on purpose.
  if (!sameType && needs.isMixed) return undefined;
  // `holds` is the most that the tasks of one old host reserve.
  const shortfalls = references.map(({ holds, service }) => {
    const lacking = (['gpus', 'memory', 'cpu'] as const).find((resource) => offers[resource] < holds[resource]);
    const tasks = `the tasks of one old host, such as those of the service ${service}`;
    return lacking && `has ${offers[lacking]} ${UNITS[lacking]} for tasks, and ${tasks}, take ${holds[lacking]}`;
  });
  return shortfalls.every(Boolean) ? shortfalls[0] : undefined;
}

export const fits: Check = ({ host, since, observed, groupFacts: { needs } }) => {
  if (host.side !== 'new') return PASSED;
  if (!observed.node.known) return { is: 'unknown', what: 'its resources', why: observed.node.why };
  const { offers, standing } = observed.node.value;
  // The fleet has no ECS cluster.
  if (standing === 'unmanaged') return PASSED;
  if (!needs) return { is: 'unknown', what: "the old hosts' work", why: 'no survey has seen all of it' };
  if (!offers) return { is: 'unknown', what: 'its resources', why: 'it has left the cluster' };
  const unmet = findUnmetConstraint(host.id, offers, needs);
  // The host only waits here. A separate rule rolls the refresh back for the constraint, without blaming the AMI.
  if (unmet) return { is: 'waiting', what: `the placement constraint of the service ${unmet.service}` };
  const symptom = whyUnfit(offers, observed.instance?.instanceType, needs);
  if (!symptom) return PASSED;
  if (secondsBetween(since, observed.now) < ATTRIBUTE_GRACE_SECONDS) return { is: 'waiting', what: 'its resources' };
  return { is: 'failed', symptom: { code: 'host-unfit', symptom } };
};
