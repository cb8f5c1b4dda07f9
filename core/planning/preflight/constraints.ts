// Finds the placement constraints of an ECS service that no new host could meet. The constraints of task definitions
// are checked later, during the rollout: a definition's environment may hold secrets, so preflight has no permission to
// read one.
import type { EcsService } from '../../aws/services.ts';
import { type HostFacts, rulesOut } from '../../model/constraint.ts';
import type { HostKind } from './host-kinds.ts';

/** Stands for a new host's ID. That is not known yet, so it cannot be an ID that a constraint names. */
const UNNAMED_INSTANCE = 'i-00000000000000000';

/**
 * Why the service's tasks could move to no new host, as the end of a sentence about the service. Each of `kinds` is an
 * AMI and instance type that the refresh will launch.
 */
export function whyConstrainedOut({ constraints }: EcsService, kinds: HostKind[]): string | undefined {
  const unmet = kinds.map((kind) => constraints.find((expression) => rulesOut(expression, factsOf(kind))));
  if (unmet.length === 0 || unmet.includes(undefined)) return undefined;
  const expressions = [...new Set(unmet)].map((expression) => `"${expression}"`).join(' and ');
  const hosts = new Set(kinds.map(({ imageId, instanceType }) => `${instanceType ?? 'any type'} on ${imageId}`));
  return (
    `has the placement constraint ${expressions}, which no new host (${[...hosts].join(', ')}) can meet. ` +
    'Change the constraint so that it takes both the old hosts and the new. If its tasks can move to hosts outside ' +
    'this fleet, name the service in rollout.trial.except.'
  );
}

function factsOf({ imageId, image, instanceType }: HostKind): HostFacts {
  const known = new Map([
    ['attribute:ecs.ami-id', image && imageId],
    ['attribute:ecs.instance-type', instanceType],
    ['attribute:ecs.cpu-architecture', image?.architecture],
    ['ec2InstanceId', UNNAMED_INSTANCE],
  ]);
  return (subject) => known.get(subject);
}
