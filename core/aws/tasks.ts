import {
  type Task as AwsTask,
  DescribeTaskDefinitionCommand,
  DescribeTasksCommand,
  ECSClient,
  paginateListServices,
  paginateListTasks,
  StartTaskCommand,
  StopTaskCommand,
} from '@aws-sdk/client-ecs';
import { collect, forEachCall, inBatches } from './batches.ts';
import type { Aws } from './connection.ts';
import { idOfArn } from './container-instances.ts';
import { isDenied, unless } from './errors.ts';

export interface Task {
  id: string;
  containerInstanceId: string;
  /** Unset for a standalone task. */
  service?: string;
  family: string;
  /** It has really stopped, and is not only meant to. */
  stopped: boolean;
  /** It stopped by itself or failed its health check; nobody asked it to. */
  crashed: boolean;
  /** Every container exited with 0. In a step's task, every essential one. */
  succeeded: boolean;
  /** It was started for a `task` step. */
  isStep: boolean;
  createdAt?: number;
  stoppedAt?: number;
  reason: string;
}

const FEW_HOSTS = 4;
const STARTED_BY = 'fleet-refresh';

/**
 * IDs of at least the tasks on the given container instances. `STOPPED` covers those that are still stopping, and
 * the last hour's. One listing of the cluster serves many hosts, unless it has more pages than there are hosts.
 */
export async function listTaskIds(
  aws: Aws,
  cluster: string,
  desiredStatus: 'RUNNING' | 'STOPPED',
  containerInstanceIds: readonly string[],
): Promise<string[]> {
  const config = { client: aws.client(ECSClient), pageSize: 100 };
  if (containerInstanceIds.length > FEW_HOSTS) {
    const ids: string[] = [];
    let pagesLeft = containerInstanceIds.length;
    for await (const page of paginateListTasks(config, { cluster, desiredStatus })) {
      ids.push(...(page.taskArns ?? []).map(idOfArn));
      if (!page.nextToken) return ids;
      if (--pagesLeft === 0) break;
    }
  }
  const byHost = await forEachCall(containerInstanceIds, (containerInstance) =>
    collect(paginateListTasks(config, { cluster, desiredStatus, containerInstance }), (page) =>
      page.taskArns?.map(idOfArn),
    ),
  );
  return byHost.flat();
}

export async function describeTasks(aws: Aws, cluster: string, ids: readonly string[]): Promise<Task[]> {
  const found = await inBatches(
    ids,
    100,
    async (tasks) => (await aws.client(ECSClient).send(new DescribeTasksCommand({ cluster, tasks }))).tasks,
  );
  const definitions = new Set(found.filter(mayHaveKilledSidecar).flatMap((task) => task.taskDefinitionArn ?? []));
  const sidecars = new Map(
    await forEachCall([...definitions], async (arn) => [arn, await readSidecars(aws, arn)] as const),
  );
  return found.map((task) => toTask(task, sidecars.get(task.taskDefinitionArn ?? '')));
}

/** When an essential container exits, ECS kills the rest. Only the task definition tells which was which. */
function mayHaveKilledSidecar({ startedBy, lastStatus, containers = [] }: AwsTask): boolean {
  const clean = containers.filter(({ exitCode }) => exitCode === 0).length;
  return startedBy === STARTED_BY && lastStatus === 'STOPPED' && clean > 0 && clean < containers.length;
}

async function readSidecars(aws: Aws, taskDefinition: string): Promise<string[]> {
  // The right to this goes with the fleet file's last task step, whose tasks stay listed for another hour.
  const reply = await unless(
    isDenied,
    aws.client(ECSClient).send(new DescribeTaskDefinitionCommand({ taskDefinition })),
  );
  const containers = reply?.taskDefinition?.containerDefinitions ?? [];
  return containers.flatMap(({ name = '', essential }) => (essential === false ? name : []));
}

export function readDaemonNames(aws: Aws, cluster: string): Promise<string[]> {
  const config = { client: aws.client(ECSClient), pageSize: 100 };
  return collect(paginateListServices(config, { cluster, schedulingStrategy: 'DAEMON' }), (page) =>
    page.serviceArns?.map(idOfArn),
  );
}

/** The task's ID, or why ECS would not start it. */
export async function startTask(
  aws: Aws,
  cluster: string,
  containerInstanceId: string,
  taskDefinition: string,
): Promise<{ id: string } | { refused: string }> {
  const input = { cluster, containerInstances: [containerInstanceId], taskDefinition, startedBy: STARTED_BY };
  const { tasks, failures } = await aws.client(ECSClient).send(new StartTaskCommand(input));
  const arn = tasks?.[0]?.taskArn;
  return arn ? { id: idOfArn(arn) } : { refused: failures?.[0]?.reason ?? 'no reason given' };
}

export async function stopTask(aws: Aws, cluster: string, task: string, reason: string): Promise<void> {
  await aws.client(ECSClient).send(new StopTaskCommand({ cluster, task, reason }));
}

function toTask(task: AwsTask, sidecars: readonly string[] = []): Task {
  const containers = task.containers ?? [];
  const exits = containers.flatMap(({ name, exitCode, reason }) =>
    exitCode || reason ? [`${name}: ${[exitCode && `exit code ${exitCode}`, reason].filter(Boolean).join(', ')}`] : [],
  );
  return {
    id: idOfArn(task.taskArn ?? ''),
    containerInstanceId: idOfArn(task.containerInstanceArn ?? ''),
    service: task.group?.startsWith('service:') ? task.group.slice('service:'.length) : undefined,
    family: idOfArn(task.taskDefinitionArn ?? ''),
    stopped: task.lastStatus === 'STOPPED',
    // A failed health check has the same stop code as a drain or a scale-in; only its text differs.
    crashed:
      task.stopCode === 'TaskFailedToStart' ||
      task.stopCode === 'EssentialContainerExited' ||
      /failed .*health checks/i.test(task.stoppedReason ?? ''),
    succeeded:
      task.stopCode === 'EssentialContainerExited' &&
      containers.length > 0 &&
      containers.every(({ name = '', exitCode }) => exitCode === 0 || sidecars.includes(name)),
    isStep: task.startedBy === STARTED_BY,
    createdAt: task.createdAt?.getTime(),
    stoppedAt: (task.stoppedAt ?? task.stoppingAt)?.getTime(),
    reason: [task.stoppedReason, ...exits].filter(Boolean).join('; '),
  };
}
