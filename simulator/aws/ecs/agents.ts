// The ECS agents, which register instances in their clusters.
import { faultOf, type Machine, type Machines } from '../ec2/machines.ts';
import { SPOT_RECLAIM } from '../ec2/spot.ts';
import { LONG_AGO } from '../environment.ts';
import type { World } from '../world/index.ts';
import { groupNameOf } from '../world/names.ts';
import type { Cluster } from './cluster.ts';
import type { Clusters } from './clusters.ts';
import type { Host } from './host.ts';
import { offerOf, Room } from './room.ts';
import { STOPS } from './stops.ts';

type GivenHost = World['containerInstances'][number];
type Known = Partial<Host> & Pick<Host, 'instanceId' | 'machine' | 'registeredAt'>;

const NO_TRUNK = 'Unexpected EC2 error while attempting to Create Network Interface';

export class Agents {
  private readonly clusters: Clusters;
  private readonly machines: Machines;
  private readonly byInstance = new Map<string, { cluster: Cluster; host: Host }>();
  /** The cluster, by group name, of groups whose user data names none, as when it is baked into the AMI. */
  private readonly bakedClusters = new Map<string, string>();

  constructor(clusters: Clusters, machines: Machines) {
    this.clusters = clusters;
    this.machines = machines;
    const listed = new Map(clusters.environment.world.containerInstances.map((given) => [given.ec2InstanceId, given]));
    for (const id of new Set([...listed.keys(), ...machines.all().map((machine) => machine.id)]))
      this.adopt(id, machines.get(id), listed.get(id));
    machines.on('booted', (machine) => this.start(machine)).on('down', (machine) => this.stop(machine));
    machines.on('notice', (machine) => machine.intent.drainsOnSpotNotice && this.drain(machine.id));
  }

  /** Where an EC2 instance is registered. */
  locate(instanceId: string): { cluster: Cluster; host: Host } | undefined {
    const found = this.byInstance.get(instanceId);
    return found?.host.status === 'INACTIVE' ? undefined : found;
  }

  drain(instanceId: string): void {
    const found = this.locate(instanceId);
    if (found?.host.status === 'ACTIVE') found.cluster.setStatus(found.host, 'DRAINING');
  }

  /** Registers the instances that were waiting for this cluster. An agent keeps trying until its cluster exists. */
  join(cluster: Cluster): void {
    for (const machine of this.machines.all())
      if (machine.boot !== 'running' && this.clusterOf(machine) === cluster) this.start(machine);
  }

  private clusterOf(machine: Machine | undefined): Cluster | undefined {
    if (!machine || machine.warm || machine.state !== 'running') return undefined;
    const cluster = this.clusters.get(machine.intent.cluster ?? this.bakedClusters.get(machine.group));
    return cluster?.record.status === 'ACTIVE' ? cluster : undefined;
  }

  private adopt(instanceId: string, machine: Machine | undefined, given: GivenHost | undefined): void {
    const [, named, id] = /container-instance\/(.+)\/(.+)$/.exec(given?.containerInstanceArn ?? '') ?? [];
    const cluster = named ? this.clusters.get(named) : this.clusterOf(machine);
    if (!cluster || given?.status === 'INACTIVE') return;
    if (machine && !machine.intent.cluster) this.bakedClusters.set(machine.group, cluster.name);
    const status = given?.status === 'DRAINING' || given?.status === 'REGISTRATION_FAILED' ? given.status : 'ACTIVE';
    const state = { status, statusReason: given?.statusReason, connected: given?.agentConnected ?? true } as const;
    this.register(cluster, { id, instanceId, machine, ...state, registeredAt: LONG_AGO });
  }

  /** The agent starts when the boot ends, even if user data failed. */
  private start(machine: Machine): void {
    const { environment } = this.clusters;
    if (!this.clusterOf(machine) || faultOf(machine, 'agent-never-registers')) return;
    environment[machine.mayFailForever ? 'after' : 'work'](environment.duration('register'), () => {
      const cluster = this.clusterOf(machine);
      if (!cluster) return;
      const known = { instanceId: machine.id, machine, registeredAt: Date.now() };
      const failure = faultOf(machine, 'registration-fails');
      const failed = { status: 'REGISTRATION_FAILED', statusReason: failure?.message ?? NO_TRUNK } as const;
      this.register(cluster, failure ? { ...known, ...failed, connected: false } : known);
    });
  }

  private register(cluster: Cluster, known: Known): void {
    const { environment } = this.clusters;
    const { machine } = known;
    const provider = environment.world.capacityProviders.find(
      ({ autoScalingGroupProvider: each }) => each && groupNameOf(each.autoScalingGroupArn) === machine?.group,
    );
    const room = new Room(offerOf(machine, environment.world.tasksPerInstance));
    const host = cluster.register({ ...known, capacityProvider: provider?.name, room });
    this.byInstance.set(host.instanceId, { cluster, host });
    const drop = machine && faultOf(machine, 'agent-disconnects');
    if (drop) environment.after(drop.after ?? 0, () => cluster.disconnect(host));
  }

  /** ECS deregisters a terminated instance by itself, unless it had lost its agent. */
  private stop(machine: Machine): void {
    const { cluster, host } = this.locate(machine.id) ?? {};
    if (!cluster || !host) return;
    machine.tasksKilled += host.load;
    const stop = machine.stateReason === SPOT_RECLAIM ? STOPS.interrupted() : STOPS.hostGone(machine.id);
    if (host.connected || host.status === 'REGISTRATION_FAILED') cluster.deregister(host, stop);
    else cluster.endTasks(host, stop);
  }
}
