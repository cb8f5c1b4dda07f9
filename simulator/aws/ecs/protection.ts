// Task protection. The scheduler stops no protected task for a scale-in, a deployment or a drain.
import type * as sdk from '@aws-sdk/client-ecs';
import type { AwsService, Operation } from '../service.ts';
import type { Clusters } from './clusters.ts';
import { inCluster, invalidParameter, lookUp, RATES } from './requests.ts';
import type { Task } from './task.ts';

const MOST_MINUTES = 2880;

export function protect(task: Task, seconds: number): void {
  const { service } = task.request;
  task.protectedUntil = Date.now() + Math.round(seconds * 1000);
  service?.wake();
  task.cluster.environment.after(seconds, () => service?.wake());
}

export function protectionOperations(clusters: Clusters): AwsService {
  const { world } = clusters.environment;

  function serviceTasks(input: sdk.GetTaskProtectionRequest, most: number): { tasks: Task[]; failures: sdk.Failure[] } {
    const cluster = clusters.require(input.cluster);
    const { found, failures } = lookUp('tasks', input.tasks, most, (id) => cluster.findTask(id));
    const isValid = ({ request, stop }: Task): boolean => request.service !== undefined && !stop;
    const invalid = found.filter((task) => !isValid(task)).map(({ arn }) => ({ arn, reason: 'TASK_NOT_VALID' }));
    return { tasks: found.filter(isValid), failures: [...failures, ...invalid] };
  }

  return {
    GetTaskProtection: {
      fields: ['cluster', 'tasks'],
      writes: false,
      rate: RATES.taskProtection,
      needs: ({ cluster, tasks }) => inCluster(world, 'GetTaskProtection', cluster, 'task', tasks),
      run(input) {
        const { tasks, failures } = serviceTasks(input, 100);
        return { protectedTasks: tasks.map(describe), failures };
      },
    } satisfies Operation<sdk.GetTaskProtectionRequest, sdk.GetTaskProtectionResponse>,

    UpdateTaskProtection: {
      fields: ['cluster', 'tasks', 'protectionEnabled', 'expiresInMinutes'],
      writes: true,
      rate: RATES.taskProtection,
      needs: ({ cluster, tasks }) => inCluster(world, 'UpdateTaskProtection', cluster, 'task', tasks),
      run(input) {
        const { protectionEnabled, expiresInMinutes = 120 } = input;
        if (expiresInMinutes < 1 || expiresInMinutes > MOST_MINUTES)
          throw invalidParameter(`expiresInMinutes must be from 1 to ${MOST_MINUTES}.`);
        const { tasks, failures } = serviceTasks(input, 10);
        for (const task of tasks) protect(task, protectionEnabled ? expiresInMinutes * 60 : 0);
        return { protectedTasks: tasks.map(describe), failures };
      },
    } satisfies Operation<sdk.UpdateTaskProtectionRequest, sdk.UpdateTaskProtectionResponse>,
  };
}

function describe({ arn, isProtected, protectedUntil }: Task): sdk.ProtectedTask {
  return {
    taskArn: arn,
    protectionEnabled: isProtected,
    expirationDate: isProtected ? new Date(protectedUntil) : undefined,
  };
}
