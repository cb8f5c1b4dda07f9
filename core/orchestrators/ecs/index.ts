// The rollout's access to an ECS cluster: it reads hosts and tasks, drains hosts, and starts and stops tasks. Hosts are
// named by EC2 instance ID. `memory` is stored between polls, and holds each host's tasks and its container instance ID
// (`ref`). `recall` makes a copy of it, and `withinBounds` trims it to the size that may be stored.
import type { Aws } from '../../aws/connection.ts';
import { deregisterContainerInstance, setContainerInstanceStatus } from '../../aws/container-instances.ts';
import { describeTasks, isTaskProtected, startTask, stopTask } from '../../aws/tasks.ts';
import type { Orchestrator, TaskResult } from '../types.ts';
import { listTasks } from './inventory.ts';
import { recall, shorten, withinBounds } from './memory.ts';
import { observeCluster } from './observe.ts';

export function ecs(aws: Aws, cluster: string, stored: unknown): Orchestrator {
  let memory = recall(stored);
  const containerInstancesOf = (hosts: string[]): string[] => hosts.flatMap((id) => memory.hosts[id]?.ref ?? []);
  const setStatus = (hosts: string[], status: 'ACTIVE' | 'DRAINING'): Promise<void> =>
    setContainerInstanceStatus(aws, cluster, containerInstancesOf(hosts), status);
  /** A healthy task is remembered only by the end of its ID. Undefined if such a task has stopped since. */
  const fullIdOf = async (id: string): Promise<string | undefined> => {
    const host = Object.keys(memory.hosts).find((each) => memory.hosts[each]?.tasks.some(([known]) => known === id));
    if (!host) return id;
    return (await listTasks({ aws, cluster, memory }, [host])).running.find((each) => shorten(each) === id);
  };

  return {
    async observe(readPlan, read) {
      // A read that times out keeps running in the background. It works on a copy, so it cannot change what is saved.
      const draft = recall(memory);
      const workload = await observeCluster({ aws, cluster, memory: draft, readPlan, read });
      memory = withinBounds(recall(draft), new Set(readPlan.draining));
      return workload;
    },

    memory: () => memory,

    setDraining: (hosts, draining) => setStatus(hosts, draining ? 'DRAINING' : 'ACTIVE'),

    async remove(host, force) {
      for (const ref of containerInstancesOf([host])) await deregisterContainerInstance(aws, cluster, ref, force);
    },

    async startTask(host, definition, token) {
      const [ref] = containerInstancesOf([host]);
      if (!ref) return { refused: `${host} is not registered in ECS` };
      const first = await startTask(aws, cluster, ref, definition, token);
      if ('id' in first || !/DRAINING|INACTIVE/i.test(first.refused)) return first;
      // AWS does not say whether StartTask takes a draining instance. If it does not, the drain is lifted for one call.
      await setStatus([host], 'ACTIVE');
      try {
        return await startTask(aws, cluster, ref, definition, token);
      } finally {
        await setStatus([host], 'DRAINING');
      }
    },

    async findTask(host, token) {
      const { running, stopped } = await listTasks({ aws, cluster, memory }, [host]);
      const tasks = await describeTasks(aws, cluster, [...running, ...stopped]);
      return tasks.find((task) => task.token === token)?.id;
    },

    async readTasks(ids) {
      const tasks = await describeTasks(aws, cluster, ids);
      return new Map(
        tasks.map(({ id, status, succeeded, reason }): [string, TaskResult] => [
          id,
          status === 'STOPPED' ? { ended: true, succeeded, reason } : { ended: false },
        ]),
      );
    },

    async stopTask(id, reason) {
      const task = await fullIdOf(id);
      // Task protection holds back only the service's scheduler. StopTask would override it.
      if (task && !(await isTaskProtected(aws, cluster, task))) await stopTask(aws, cluster, task, reason);
    },
  };
}
