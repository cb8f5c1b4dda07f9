// Why tasks stop: https://docs.aws.amazon.com/AmazonECS/latest/developerguide/stopped-task-error-codes.html
import type { TaskStopCode } from '@aws-sdk/client-ecs';

export interface Stop {
  code: TaskStopCode;
  reason: string;
  exitCode?: number;
}

export const EXIT_ON_SIGTERM = 143;

/** A stop by the service scheduler. A drain, a scale-in, a deployment and a failed health check share this one code. */
const byScheduler = (reason: string): Stop => ({ code: 'ServiceSchedulerInitiated', reason });

export const STOPS = {
  exited: (exitCode: number): Stop => ({
    code: 'EssentialContainerExited',
    reason: 'Essential container in task exited',
    exitCode,
  }),
  containerUnhealthy: (): Stop => byScheduler('Task failed container health checks'),
  targetUnhealthy: (arn: string): Stop => byScheduler(`Task failed ELB health checks in (target-group ${arn})`),
  scaled: (deploymentId: string): Stop => byScheduler(`Scaling activity initiated by (deployment ${deploymentId})`),
  drained: (service: string): Stop => byScheduler(`Service ${service}: container instance is in DRAINING state`),
  hostGone: (id: string): Stop => ({ code: 'TerminationNotice', reason: `Host EC2 (instance ${id}) terminated.` }),
  interrupted: (): Stop => ({ code: 'SpotInterruption', reason: 'Your Spot Task was interrupted.' }),
  byUser: (reason: string): Stop => ({ code: 'UserInitiated', reason }),
};
