import type { TargetHealth } from '@aws-sdk/client-elastic-load-balancing-v2';
import { faultOf, type Machine } from '../ec2/machines.ts';
import type { Environment } from '../environment.ts';
import type { World } from '../world/index.ts';
import { NEVER, type Verdicts, verdictAt, verdictsOf } from './health-check.ts';

/** A task behind a target. `id` is its instance's, or its own IP address. */
export interface Server {
  id: string;
  port: number;
  machine: Machine | undefined;
  answersAt: number;
}

interface Target extends Omit<Server, 'answersAt'> {
  registeredAt: number;
  servers: Set<Server>;
  /** When the target's connections have drained. Set once it is deregistered. */
  goneAt?: number;
}

const FIRST_CHECK_MS = 10_000;

/** Health is worked out from the clock when it is asked for, so a target costs no timer. */
export class TargetGroup {
  readonly settings: World['TargetGroups'][number];
  /** The deregistration delay. It is 0 unless the world sets one. */
  readonly drainSeconds: number;
  /** True if an ECS service uses the target group. Only a task then responds on a target's port. */
  isForTasks = false;
  private readonly targets = new Map<string, Target>();

  constructor(settings: TargetGroup['settings']) {
    this.settings = settings;
    const delay = settings.Attributes?.find(({ Key }) => Key === 'deregistration_delay.timeout_seconds');
    this.drainSeconds = Number(delay?.Value) || 0;
  }

  get checksHealth(): boolean {
    return this.settings.LoadBalancerArns?.length !== 0 && this.settings.HealthCheckEnabled !== false;
  }

  all(): { id: string; port: number }[] {
    return [...this.targets.values()].filter(({ id, port }) => this.find(id, port));
  }

  register(machine: Machine, registeredAt = Date.now(), port = this.settings.Port): void {
    const { id } = machine;
    if (!this.findActive(id, port))
      this.targets.set(keyOf(id, port), { id, port, machine, registeredAt, servers: new Set() });
  }

  deregister(id: string, port = this.settings.Port): void {
    const target = this.find(id, port);
    if (target) target.goneAt ??= Date.now() + this.drainSeconds * 1000;
  }

  /**
   * Registers an ECS task as a target. The first task on a port restarts the health checks, whoever registered that
   * port before.
   */
  serve(server: Server, registeredAt: number): Verdicts {
    const { id, port, machine } = server;
    const known = this.findActive(id, port);
    const target = known?.servers.size ? known : { id, port, machine, registeredAt, servers: new Set<Server>() };
    target.servers.add(server);
    this.targets.set(keyOf(id, port), target);
    return this.verdicts(registeredAt, server.answersAt);
  }

  withdraw(server: Server): void {
    const servers = this.find(server.id, server.port)?.servers;
    if (servers?.delete(server) && servers.size === 0) this.deregister(server.id, server.port);
  }

  healthOf(id: string, port = this.settings.Port): TargetHealth {
    const target = this.find(id, port);
    if (!target)
      return {
        State: 'unused',
        Reason: 'Target.NotRegistered',
        Description: 'Target is not registered to the target group',
      };
    if (target.goneAt !== undefined)
      return {
        State: 'draining',
        Reason: 'Target.DeregistrationInProgress',
        Description: 'Target deregistration is in progress',
      };
    if (this.settings.LoadBalancerArns?.length === 0)
      return {
        State: 'unused',
        Reason: 'Target.NotInUse',
        Description: 'Target group is not configured to receive traffic from the load balancer',
      };
    if (target.machine?.state === 'stopped')
      return { State: 'unused', Reason: 'Target.InvalidState', Description: 'Target is in the stopped state' };
    if (this.settings.HealthCheckEnabled === false)
      return { State: 'unavailable', Reason: 'Target.HealthCheckDisabled', Description: 'Health checks are disabled' };
    const verdicts = this.verdicts(target.registeredAt, this.answersAt(target));
    const verdict = Date.now() >= this.failsAt(target.machine) ? 'UNHEALTHY' : verdictAt(verdicts, Date.now());
    if (verdict === 'HEALTHY') return { State: 'healthy' };
    return verdict === 'UNHEALTHY'
      ? { State: 'unhealthy', Reason: 'Target.FailedHealthChecks', Description: 'Health checks failed' }
      : { State: 'initial', Reason: 'Elb.InitialHealthChecking', Description: 'Initial health checks in progress' };
  }

  /** When the health checks mark a machine unhealthy that responded at first and then stopped. */
  failsAt(machine: Machine | undefined): number {
    const { HealthCheckIntervalSeconds, UnhealthyThresholdCount = 2 } = this.settings;
    if (this.isForTasks || machine?.boot !== 'done') return NEVER;
    const after = faultOf(machine, 'target-unhealthy')?.after;
    return after ? machine.bootEndsAt + 1000 * (after + HealthCheckIntervalSeconds * UnhealthyThresholdCount) : NEVER;
  }

  private answersAt({ machine, servers }: Target): number {
    if (this.isForTasks) return Math.min(...[...servers].map((server) => server.answersAt));
    return machine?.boot === 'done' && !faultOf(machine, 'target-unhealthy', ({ after }) => !after)
      ? machine.bootEndsAt
      : NEVER;
  }

  private verdicts(registeredAt: number, answersAt: number): Verdicts {
    const { HealthCheckIntervalSeconds, UnhealthyThresholdCount = 2, HealthyThresholdCount = 5 } = this.settings;
    const check = {
      firstAt: registeredAt + FIRST_CHECK_MS,
      interval: HealthCheckIntervalSeconds * 1000,
      failuresToFail: UnhealthyThresholdCount,
      passesToRecover: HealthyThresholdCount,
    };
    return verdictsOf(check, answersAt);
  }

  private findActive(id: string, port: number): Target | undefined {
    const target = this.find(id, port);
    return target?.goneAt === undefined ? target : undefined;
  }

  private find(id: string, port: number): Target | undefined {
    const target = this.targets.get(keyOf(id, port));
    if (!target?.machine?.stateReason && (target?.goneAt ?? NEVER) > Date.now()) return target;
    this.targets.delete(keyOf(id, port));
    return undefined;
  }
}

function keyOf(id: string, port: number): string {
  return `${id}:${port}`;
}

export type TargetGroups = ReadonlyMap<string, TargetGroup>;

export function createTargetGroups({ world }: Environment): TargetGroups {
  return new Map(world.TargetGroups.map((given) => [given.TargetGroupArn, new TargetGroup(given)]));
}
