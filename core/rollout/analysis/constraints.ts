// Finds ECS placement constraints that no new host can meet, so that the refresh rolls back before it drains an old
// host. A constraint is the service's own choice, so the AMI is not blamed.
import { attributesNamedIn, type HostFacts, rulesOut } from '../../model/constraint.ts';
import { templatesOf } from '../../model/group.ts';
import { ifKnown } from '../../model/read.ts';
import type { ClusterService, Node } from '../../orchestrators/types.ts';
import { ageOf, type Context, forEachGroup, type GroupContext, nodeOf } from '../context.ts';
import { rollBack } from '../effects.ts';
import { type Constraint, type HostRequirements, verdictOf } from '../state/rollout.ts';

/** The resources and attributes that a host registered with ECS. */
type Offers = NonNullable<Node['offers']>;

/** Attributes can be put on a host just after it has registered, so wait this long before ruling the host out. */
export const ATTRIBUTE_GRACE_SECONDS = 30;

const AMI = 'ecs.ami-id';
const INSTANCE_TYPE = 'ecs.instance-type';
const ARCHITECTURE = 'ecs.cpu-architecture';
/** Auto Scaling chooses these anew for each launch. */
const PLACEMENT_ATTRIBUTES = ['ecs.availability-zone', 'ecs.subnet-id'];

/**
 * Lists the services' placement constraints. Each comes with the attributes that may differ between new hosts
 * (`varying`) and the fleet's other instance types, so that one new host can show that none will meet it.
 */
export function constraintsOf(
  context: Context,
  group: GroupContext,
  services: ClusterService[],
  oldHosts: Offers[],
): Constraint[] {
  // Hosts from different launch templates may differ in any attribute, so one host shows nothing about the others.
  if (templatesOf(group.group.setting).length > 1) return [];
  const otherTypes = otherTypesOf(context, group);
  const differs = (name: string): boolean => new Set(oldHosts.map((offers) => attributeOf(offers, name))).size > 1;
  const varies = (name: string): boolean => {
    if (name === AMI) return false;
    if (name === INSTANCE_TYPE) return otherTypes === undefined;
    if (name === ARCHITECTURE) return otherTypes?.length !== 0;
    return PLACEMENT_ATTRIBUTES.includes(name) || differs(name);
  };
  const servicesToProve = services.filter(({ name }) => !context.config.trial.except.includes(name));
  return servicesToProve.flatMap(({ name: service, constraints = [] }) =>
    constraints.map((expression) => {
      const varying = attributesNamedIn(expression).filter(varies);
      return { service, expression, varying, otherTypes: otherTypes ?? [] };
    }),
  );
}

/**
 * The instance types that the fleet may launch, besides this group's own. Undefined if Auto Scaling chooses them by
 * their attributes.
 */
function otherTypesOf({ groups }: Context, { name }: GroupContext): string[] | undefined {
  const overrides = groups.flatMap(({ group }) => group.setting.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? []);
  if (overrides.some(({ InstanceRequirements }) => InstanceRequirements)) return undefined;
  const neighbours = groups.flatMap(({ group }) => (group.name === name ? [] : group.instances));
  const types = [...overrides.map((each) => each.InstanceType), ...neighbours.map((each) => each.instanceType)];
  return [...new Set(types.filter((type) => type !== undefined))];
}

/** An attribute's value. Null if the host lacks the attribute, and empty if it has it without a value. */
function attributeOf({ attributes, values }: Offers, name: string): string | null {
  return attributes.includes(name) ? (values?.[name] ?? '') : null;
}

/**
 * A constraint that rules out this host, and every other that the refresh could launch. `needs` is what the old hosts'
 * tasks require of a host.
 */
export function findUnmetConstraint(
  instanceId: string,
  offers: Offers,
  needs: HostRequirements,
): Constraint | undefined {
  return needs.constraints?.find(({ expression, varying, otherTypes }) => {
    const factsWith =
      (instanceType?: string): HostFacts =>
      (subject) => {
        if (subject === 'ec2InstanceId') return instanceId;
        const [, name] = subject.split('attribute:');
        if (name === undefined || varying.includes(name)) return undefined;
        return name === INSTANCE_TYPE && instanceType ? instanceType : attributeOf(offers, name);
      };
    // `undefined` stands for this host's own instance type.
    return [undefined, ...otherTypes].every((type) => rulesOut(expression, factsWith(type)));
  });
}

/**
 * Ends the refresh if a constraint rules out every new host. The `fit` check, which compares a host with what the
 * services need, only keeps such a host waiting, so that no host fails and the AMI is not quarantined.
 */
export const watchConstraints = forEachGroup((context, { hosts, progress: { needs } }) => {
  // A rollout has a verdict once it has decided to go back.
  if (!needs || verdictOf(context.rollout)) return [];
  for (const host of hosts) {
    const { id, side, state } = host;
    // A `proving` host is going through its checks. This relies on `fit` coming straight after `join` (registration
    // with ECS) in the list of checks.
    const isAtFit = side === 'new' && state.is === 'proving' && state.passed.at(-1) === 'join';
    if (!isAtFit || ageOf(context, state.since) < ATTRIBUTE_GRACE_SECONDS) continue;
    const offers = ifKnown(nodeOf(context, host))?.offers;
    const unmet = offers && findUnmetConstraint(id, offers, needs);
    if (unmet) return [rollBack('host-unfit', describeUnmet(unmet, id, offers))];
  }
  return [];
});

function describeUnmet({ service, expression }: Constraint, instanceId: string, offers: Offers): string {
  const has = [...new Set(attributesNamedIn(expression))].map((name) => {
    const value = attributeOf(offers, name);
    return value === null ? `no ${name}` : `${name}=${value}`;
  });
  const shown = has.length > 0 ? ` ${instanceId} has ${has.join(', ')}.` : '';
  return (
    `No new host can meet the placement constraint "${expression}" of the service ${service}.${shown}\n` +
    'That says nothing against the AMI. Change the constraint so that it takes both the old hosts and the new, or have ' +
    'the user data set the attribute. If the tasks can move to hosts outside this fleet, name the service in rollout.trial.except.'
  );
}
