// Learns what a group's ECS tasks need of a host, from its old hosts: attributes, GPUs, memory, CPU and placement
// constraints. This is stored once for each group, and each new host is checked against it before it is admitted.
import { ifKnown } from '../../model/read.ts';
import type { Node, Resources, Task } from '../../orchestrators/types.ts';
import { forEachGroup, instancesOf, nodeOf, tasksOf } from '../context.ts';
import { setGroup } from '../effects.ts';
import { isInService } from '../state/host.ts';
import type { HostRequirements } from '../state/rollout.ts';
import { constraintsOf } from './constraints.ts';
import { seesAllWork } from './services/note.ts';

const NOTHING: Resources = { cpu: 0, memory: 0, gpus: 0 };

/**
 * One old host: its instance type, what it registered with ECS (`offers`), and what its tasks have reserved (`uses`).
 */
interface Sample {
  type: string;
  offers: NonNullable<Node['offers']>;
  uses: Resources;
  /** The host's tasks that belong to a service. */
  tasks: Task[];
}

export const noteNeeds = forEachGroup((context, group) => {
  const old = group.hosts.filter((host) => host.side === 'old' && isInService(host));
  // Wait for a poll that has read every task of the old hosts.
  if (group.progress.needs?.types.length || !seesAllWork(context, old)) return [];
  const instances = instancesOf(group);
  const samples = old.flatMap((host): Sample[] => {
    const { offers, uses = NOTHING } = ifKnown(nodeOf(context, host)) ?? {};
    const tasks = ifKnown(tasksOf(context, host))?.filter(({ service }) => service) ?? [];
    return offers ? [{ type: instances.get(host.id)?.instanceType ?? '', offers, uses, tasks }] : [];
  });
  const running = new Set(samples.flatMap(({ tasks }) => tasks.map(({ service }) => service)));
  const services = ifKnown(context.snapshot.workload.services)?.filter(({ name }) => running.has(name)) ?? [];
  const required = new Map(services.flatMap(({ name, requires }) => requires.map((attribute) => [attribute, name])));
  const types = [...new Set(samples.map(({ type }) => type))].map((type) => {
    const own = samples.filter((each) => each.type === type);
    return { type, ...needsOf(own, required) };
  });
  const isMixed = group.group.setting.MixedInstancesPolicy !== undefined;
  const constraints = constraintsOf(
    context,
    group,
    services,
    samples.map(({ offers }) => offers),
  );
  return [setGroup(group, { needs: { types, isMixed, constraints } })];
});

/**
 * What the old hosts of one instance type need. `required` maps each attribute to a service that requires it. In the
 * result, `holds` is the most that any one host's tasks reserve, and `service` is named in messages.
 */
function needsOf(samples: Sample[], required: Map<string, string>): Omit<HostRequirements['types'][number], 'type'> {
  const busy = samples.filter(({ tasks }) => tasks.length > 0);
  const most = (resource: keyof Resources): number => Math.max(0, ...busy.map(({ uses }) => uses[resource]));
  const [busiest] = busy.toSorted((a, b) => b.uses.gpus - a.uses.gpus || b.uses.memory - a.uses.memory);
  const tasks = busiest?.tasks ?? [];
  return {
    // An attribute that only some old hosts have was put there by hand, so no new host can be expected to have it.
    attributes: [...required].filter(([name]) => samples.every(({ offers }) => offers.attributes.includes(name))),
    gpus: Math.min(...samples.map(({ offers }) => offers.gpus)),
    holds: { cpu: most('cpu'), memory: most('memory'), gpus: most('gpus') },
    service: (tasks.find(({ kind }) => kind === 'replica') ?? tasks[0])?.service ?? '',
  };
}
