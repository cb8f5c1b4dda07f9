// The world's faults that affect a task. They are looked up when the task is placed on its host.
import type { FaultOf } from '../faults.ts';
import type { Task } from './task.ts';

export interface TaskFaults {
  hang?: FaultOf<'tasks-hang'> | undefined;
  crash?: FaultOf<'tasks-crash'> | undefined;
  /** A fault that makes the task fail every health check. */
  unhealthy?: FaultOf<'tasks-unhealthy'> | undefined;
  /** A fault that makes the task fail only the load balancer's checks. */
  unreachable?: FaultOf<'target-unhealthy'> | undefined;
  /** True if the task may be one of an endless series of failures, so that the simulation does not wait for it. */
  mayFailForever?: boolean;
}

export function taskFaultsOf({ cluster, host, request }: Task): TaskFaults {
  const { faults } = cluster.environment.context;
  const on = host?.machine;
  const when = ({ service }: { service?: string | undefined }): boolean =>
    service === undefined || service === request.service?.name;
  const found = {
    hang: faults.find('tasks-hang', { on, when }),
    crash: faults.find('tasks-crash', { on, when }),
    unhealthy: faults.find('tasks-unhealthy', { on, when }),
    unreachable: request.service?.balancers.length ? faults.find('target-unhealthy', { on }) : undefined,
  };
  const causesOfFailure = [
    ...Object.values(found),
    request.definition.isBroken,
    faults.find('service-flaky', { when }),
  ];
  return { ...found, mayFailForever: causesOfFailure.some(Boolean) };
}
