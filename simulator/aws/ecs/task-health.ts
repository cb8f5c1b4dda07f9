// A running task's checks: those of its containers, and those of its service's target groups.
import { NEVER, type Verdicts, verdictAt, verdictsOf } from '../elb/health-check.ts';
import type { Server, TargetGroup } from '../elb/target-groups.ts';
import { LONG_AGO } from '../environment.ts';
import type { Fault } from '../world/index.ts';
import type { Balancer } from './scheduler.ts';
import { STOPS, type Stop } from './stops.ts';
import type { Task } from './task.ts';

export class TaskHealth {
  private readonly task: Task;
  private readonly startedAt: number;
  private readonly byContainer = new Map<string, Verdicts>();
  /** The checks that decide the task's health, each with the stop reason that its failure leads to. */
  private readonly checks: (Verdicts & { stop: Stop })[] = [];
  private readonly targets: { group: TargetGroup; server: Server }[] = [];

  /** Registers the task's targets. */
  constructor(task: Task, startedAt: number) {
    this.task = task;
    this.startedAt = startedAt;
    for (const { name, essential, healthCheck } of task.request.definition.record.containerDefinitions) {
      if (!healthCheck) continue;
      const { interval = 30, retries = 3, startPeriod = 0 } = healthCheck;
      const check = {
        firstAt: startedAt + interval * 1000,
        interval: interval * 1000,
        failuresToFail: retries + Math.floor(startPeriod / interval),
        passesToRecover: 1,
      };
      const verdicts = verdictsOf(check, this.answersAt(task.faults.unhealthy));
      this.byContainer.set(name, verdicts);
      if (essential) this.checks.push({ ...verdicts, stop: STOPS.containerUnhealthy() });
    }
    for (const balancer of task.request.service?.balancers ?? []) this.register(balancer);
  }

  get hasChecks(): boolean {
    return this.checks.length > 0;
  }

  get healthyAt(): number {
    return Math.max(this.startedAt, ...this.checks.map((check) => check.healthyAt));
  }

  /**
   * When the scheduler stops the task as unhealthy, if it does. Failures within the health check grace period are
   * ignored.
   */
  get failure(): { at: number; stop: Stop } | undefined {
    const graceEndsAt = this.startedAt + (this.task.request.service?.given.healthCheckGracePeriodSeconds ?? 0) * 1000;
    return this.checks
      .map((check) => ({ ...check, at: Math.max(check.unhealthyAt, graceEndsAt) }))
      .filter(({ at, healthyAt }) => at < healthyAt)
      .sort((a, b) => a.at - b.at)[0];
  }

  statusOf(container: string): ReturnType<typeof verdictAt> | undefined {
    const verdicts = this.byContainer.get(container);
    return verdicts && verdictAt(verdicts, this.task.stoppingAt ?? Date.now());
  }

  /** Deregisters the targets. Gives the seconds for which their connections drain, if there were any. */
  withdraw(): number | undefined {
    const targets = this.targets.splice(0);
    for (const { group, server } of targets) group.withdraw(server);
    return targets.length > 0 ? Math.max(...targets.map(({ group }) => group.drainSeconds)) : undefined;
  }

  private register({ group, containerName, containerPort }: Balancer): void {
    const { host, address, bindings, faults } = this.task;
    const binding = bindings.find(
      (each) => each.containerPort === containerPort && each.container === (containerName ?? each.container),
    );
    const server = {
      id: address ?? host?.instanceId ?? '',
      // If the task definition maps no such port, the target uses the target group's own port.
      port: (address ? containerPort : binding?.hostPort) ?? group.settings.Port,
      machine: host?.machine,
      answersAt: group.checksHealth
        ? Math.max(this.answersAt(faults.unhealthy), this.answersAt(faults.unreachable))
        : 0,
    };
    const verdicts = group.serve(server, this.startedAt);
    this.targets.push({ group, server });
    if (group.checksHealth)
      this.checks.push({ ...verdicts, stop: STOPS.targetUnhealthy(group.settings.TargetGroupArn) });
  }

  /**
   * When the task begins to pass health checks. Called only for a task that has a check, so the fault is recorded only
   * then.
   */
  private answersAt(fault: Fault | undefined): number {
    if (!fault) return LONG_AGO;
    const { environment } = this.task.cluster;
    environment.context.faults.note(fault, this.task.host?.machine);
    return environment.startedAt + (fault.until ?? NEVER) * 1000;
  }
}
