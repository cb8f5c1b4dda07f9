// The account's clusters and services.
import { EventEmitter } from 'node:events';
import type { Machines } from '../ec2/machines.ts';
import type { TargetGroups } from '../elb/target-groups.ts';
import type { Environment } from '../environment.ts';
import { AwsError } from '../service.ts';
import { lastName } from '../world/names.ts';
import { Agents } from './agents.ts';
import { Attributes } from './attributes.ts';
import { Cluster } from './cluster.ts';
import { Daemon } from './daemon.ts';
import { Definitions } from './definitions.ts';
import { makeFlaky } from './flaky.ts';
import type { Host } from './host.ts';
import { Replica } from './replica.ts';
import type { GivenService, Scheduler } from './scheduler.ts';
import { Task } from './task.ts';

/**
 * Emits `host` when a host's status or connection changes, `load` when it gains or loses a task that is no daemon, and
 * `waiting` with the capacity provider for which a task has begun to wait.
 */
export class Clusters extends EventEmitter<{ host: [Host]; load: [Host]; waiting: [string] }> {
  readonly environment: Environment;
  readonly targetGroups: TargetGroups;
  readonly attributes: Attributes;
  readonly definitions: Definitions;
  readonly agents: Agents;
  private readonly byName = new Map<string, Cluster>();
  private addressesDrawn = 0;

  constructor(environment: Environment, machines: Machines, targetGroups: TargetGroups) {
    super();
    const { world } = environment;
    this.setMaxListeners(0);
    this.environment = environment;
    this.targetGroups = targetGroups;
    this.attributes = new Attributes(world);
    this.definitions = new Definitions(world, this.attributes);
    for (const record of world.clusters) this.addCluster(record);
    this.agents = new Agents(this, machines);
    const services = world.services.filter(({ status }) => status === 'ACTIVE').map((given) => this.addService(given));
    // Daemons are placed first, as on AWS. Large tasks come next, so that all tasks of a tightly packed cluster fit.
    const size = ({ deployments }: Scheduler): number => deployments.primary.definition.needs.memory;
    for (const service of services.toSorted((a, b) => Number(b.isDaemon) - Number(a.isDaemon) || size(b) - size(a)))
      service.populate();
    for (const service of services) service.open();
    for (const cluster of this.all()) this.startJobs(cluster);
    makeFlaky(this);
  }

  all(): Cluster[] {
    return [...this.byName.values()];
  }

  get(nameOrArn = 'default'): Cluster | undefined {
    return this.byName.get(lastName(nameOrArn));
  }

  require(nameOrArn: string | undefined): Cluster {
    const cluster = this.get(nameOrArn);
    if (!cluster) throw new AwsError('ClusterNotFoundException', 'Cluster not found.');
    return cluster;
  }

  /** The services with this name: one for each cluster that has one. */
  servicesNamed(name = ''): Scheduler[] {
    return this.all().flatMap(({ services }) => services.get(name) ?? []);
  }

  addCluster(record: Cluster['record']): Cluster {
    const cluster = new Cluster(this, record);
    this.byName.set(cluster.name, cluster);
    return cluster;
  }

  /** Adds a service, which starts no task until `open` is called. */
  addService(stated: GivenService): Scheduler {
    const cluster = this.require(stated.clusterArn);
    const isDaemon = stated.schedulingStrategy === 'DAEMON';
    const { defaultCapacityProviderStrategy: capacityProviderStrategy } = cluster.record;
    const takesDefault = !isDaemon && !stated.launchType && !stated.capacityProviderStrategy?.length;
    const given = takesDefault && capacityProviderStrategy ? { ...stated, capacityProviderStrategy } : stated;
    const service = isDaemon ? new Daemon(cluster, given) : new Replica(cluster, given);
    cluster.services.set(service.name, service);
    return service;
  }

  /** The next private IP address for a task's network interface. */
  drawAddress(): string {
    const n = this.addressesDrawn++;
    return `10.${(n >> 15) % 256}.${(n >> 7) % 256}.${4 + (n % 128)}`;
  }

  private startJobs(cluster: Cluster): void {
    const hosts = cluster.registered();
    const jobs = this.environment.world.jobs.filter((job) => lastName(job.cluster) === cluster.name);
    for (const [n, { seconds }] of jobs.entries()) {
      const host = hosts[n % hosts.length];
      if (!host) return;
      new Task(cluster, { definition: this.definitions.get('job') }).adopt(host, Date.now(), { seconds, exitCode: 0 });
    }
  }
}
