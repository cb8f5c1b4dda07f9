// A host's attributes, and whether they meet a task's requirements and `memberOf` constraints.
import type { Attribute } from '@aws-sdk/client-ecs';
import { instanceTypeOf } from '../ec2/instance-types.ts';
import type { World } from '../world/index.ts';
import { parseQuery, type Query } from '../world/query.ts';
import type { Host } from './host.ts';
import { SERVICE_CAPABILITIES, type TaskNeeds } from './needs.ts';
import type { Shortage } from './room.ts';

export type Obstacle = Shortage | 'constraints';

const AGENT_VERSION = '1.100.0';

const SUBJECTS: Record<string, (host: Host) => string[]> = {
  agentConnected: (host) => [String(host.connected)],
  agentVersion: () => [AGENT_VERSION],
  ec2InstanceId: (host) => [host.instanceId],
  registeredAt: (host) => [new Date(host.registeredAt).toISOString()],
  runningTasksCount: (host) => [String([...host.tasks].filter((task) => task.isRunning).length)],
  'task:group': (host) => [...host.tasks].flatMap((task) => task.request.group ?? []),
};

/** What the agent reports of every instance. */
function builtInAttributes({ machine }: Host): [string, string | undefined][] {
  const isWindows = machine?.os === 'windows';
  return Object.entries({
    'ecs.ami-id': machine?.imageId,
    'ecs.availability-zone': machine?.zone,
    'ecs.cpu-architecture': instanceTypeOf(machine?.data.InstanceType ?? '')?.architecture,
    'ecs.instance-type': machine?.data.InstanceType,
    'ecs.os-family': isWindows ? undefined : 'LINUX',
    'ecs.os-type': isWindows ? 'windows' : 'linux',
    'ecs.subnet-id': machine?.subnet?.SubnetId,
    'ecs.vpc-id': machine?.subnet?.VpcId,
  }).filter(([, value]) => value !== undefined);
}

/**
 * A host has the built-in attributes, and those that its user data sets. A world cannot list what else an AMI provides,
 * so a host is assumed to have every attribute that a task requires, unless a fault removes it or some host's user data
 * sets it.
 */
export class Attributes {
  private readonly implied = new Map<string, string | undefined>();
  private readonly setByUserData = new Set<string>();
  private readonly queries = new Map<string, Query | undefined>();

  constructor(world: World) {
    for (const name of Object.values(SERVICE_CAPABILITIES)) this.implied.set(name, undefined);
    for (const fault of world.faults)
      if (fault.kind === 'host-lacks' && fault.attribute) this.implied.set(fault.attribute, undefined);
  }

  noteHost({ machine }: Host): void {
    for (const name of machine?.intent.attributes.keys() ?? []) this.setByUserData.add(name);
  }

  noteRequired(required: readonly { name: string; value?: string | undefined }[]): void {
    for (const { name, value } of required) this.implied.set(name, value ?? this.implied.get(name));
  }

  /**
   * Assumes that hosts have the attributes that these constraints ask for. The first constraint to name a value sets
   * it.
   */
  noteConstraints(expressions: readonly string[]): void {
    for (const expression of expressions)
      for (const [name, value] of this.query(expression)?.wantedAttributes ?? [])
        this.implied.set(name, this.implied.get(name) ?? value);
  }

  of(host: Host): Attribute[] {
    const implied = [...this.implied].filter(([name]) => !this.setByUserData.has(name));
    return [...new Map([...implied, ...(host.machine?.intent.attributes ?? []), ...builtInAttributes(host)])]
      .filter(([name]) => !host.room.offer.lackedAttributes.includes(name))
      .map(([name, value]) => ({ name, value }));
  }

  /** The host's values for a subject of the cluster query language, or for the field of a placement strategy. */
  valuesOf(host: Host, subject: string): string[] {
    const read = SUBJECTS[subject];
    if (read) return read(host);
    return this.of(host).flatMap(({ name, value = '' }) => (subject === `attribute:${name}` ? value : []));
  }

  accepts(host: Host, query: Query): boolean {
    return query.accepts((subject) => this.valuesOf(host, subject));
  }

  meetsConstraints(host: Host, { constraints }: TaskNeeds): boolean {
    return constraints.every((expression) => {
      const query = this.query(expression);
      return query !== undefined && this.accepts(host, query);
    });
  }

  /** Why the scheduler cannot put the task on this host. ECS looks at resources first, and then at constraints. */
  shortageOn(host: Host, needs: TaskNeeds): Obstacle | undefined {
    return host.room.shortageFor(needs) ?? (this.meetsConstraints(host, needs) ? undefined : 'constraints');
  }

  private query(expression: string): Query | undefined {
    if (!this.queries.has(expression)) this.queries.set(expression, parseQuery(expression));
    return this.queries.get(expression);
  }
}
